package gitlab

import (
	"cmp"
	"crypto/sha1" //nolint:gosec // GitLab names a line by it
	"fmt"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/forge"
)

// maxLinesAbove is how far a suggestion may reach above the line that it is on.
const maxLinesAbove = 100

// positionOf places a comment on its last line, in one version of the diff.
func positionOf(c forge.Comment, version gl.MergeRequestDiffRefs) *gl.PositionOptions {
	end := lineOf(c.Path, c.End)
	at := &gl.PositionOptions{
		PositionType: new("text"),
		BaseSHA:      &version.BaseSha,
		StartSHA:     &version.StartSha,
		HeadSHA:      &version.HeadSha,
		NewPath:      &c.Path,
		OldPath:      new(cmp.Or(c.OldPath, c.Path)),
		OldLine:      end.OldLine,
		NewLine:      end.NewLine,
	}
	if c.Start != c.End {
		at.LineRange = &gl.LineRangeOptions{Start: lineOf(c.Path, c.Start), End: end}
	}
	return at
}

// lineOf gives a line a number only on the sides that have it. Its code has both.
func lineOf(path string, p forge.Position) *gl.LinePositionOptions {
	code := fmt.Sprintf("%x_%d_%d", sha1.Sum([]byte(path)), p.Old, p.New) //nolint:gosec // no secret depends on it
	line := &gl.LinePositionOptions{LineCode: &code, Type: new("new")}
	if p.Kind != forge.Added {
		line.Type = new("old")
		line.OldLine = new(int64(p.Old))
	}
	if p.Kind != forge.Removed {
		line.NewLine = new(int64(p.New))
	}
	return line
}

// inlineText is a comment as it reads on its last line.
func inlineText(c forge.Comment) string {
	above := c.End.New - c.Start.New
	if c.Suggestion == nil || above > maxLinesAbove {
		return c.Body + plainSuggestion(c)
	}
	return c.Body + "\n\n" + forge.Fence(fmt.Sprintf("suggestion:-%d+0", above), *c.Suggestion)
}

// looseText is a comment as it reads away from the diff.
func looseText(c forge.Comment) string {
	place := inert.Code(fmt.Sprintf("%s:%d", c.Path, c.Start.New))
	if c.Start.Kind == forge.Removed {
		place = inert.Code(fmt.Sprintf("%s:%d", c.Path, c.Start.Old)) + " (before the change)"
	}
	return c.Body + "\n\nThis is about " + place + "." + plainSuggestion(c)
}

// plainSuggestion shows a suggestion that GitLab could not apply, if there is one.
func plainSuggestion(c forge.Comment) string {
	if c.Suggestion == nil {
		return ""
	}
	return fmt.Sprintf("\n\nIn place of lines %d to %d:\n\n%s", c.Start.New, c.End.New, forge.Fence("", *c.Suggestion))
}
