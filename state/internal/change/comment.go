package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// This file makes a finding an inline comment: its lines in the diff, its words and its suggestion.

// The sides of an op.Comment: the new file, and the old.
const (
	sideRight = "RIGHT"
	sideLeft  = "LEFT"
)

// quotedLines returns, by id, the lines of each finding that quotes several.
// It reads the frozen code, and so is for a run that is still open.
func (rs *Reviews) quotedLines(ctx context.Context, id string) (map[string]lines.Set, error) {
	r, err := rs.load(ctx, id)
	if err != nil || r.Phase != run.Open || r.Mode != op.ModeReview {
		return nil, err
	}
	quoted := map[string]lines.Set{}
	for _, f := range r.Findings {
		file := r.File(f.File)
		if !f.IsOpen() || file == nil || !strings.Contains(strings.TrimSpace(f.Snippet), "\n") {
			continue
		}
		version := &r.Header
		path := f.File
		if f.Side == op.SideBase {
			version = &run.Header{Subject: op.Subject{HeadSHA: r.BaseSHA}}
			path = cmp.Or(file.OldPath, f.File)
		}
		code, err := rs.Runs.FrozenCode(ctx, version, path)
		if err != nil {
			return nil, err
		}
		if place, wrong := finding.Quote(code.Lines(), citedLine(f.Finding), f.Snippet); wrong == nil {
			quoted[f.ID] = lines.Span(place.First, place.Last)
		}
	}
	return quoted, nil
}

// inlineComment returns a finding as a comment on its lines, if its own line is in the diff.
// A forge takes no range that leaves a hunk, so a longer one is cut to fit.
func (r *review) inlineComment(f op.Finding) (op.Comment, bool) {
	file := r.File(f.File)
	if file == nil {
		return op.Comment{}, false
	}
	c := op.Comment{Finding: f.ID, Path: f.File, Side: sideRight, Body: commentBody(f)}
	hunks := file.Right
	if f.Side == op.SideBase {
		c.Side = sideLeft
		hunks = file.Left
	}
	line := citedLine(f)
	hunk, ok := rangeWith(hunks, line)
	if !ok {
		return op.Comment{}, false
	}
	span, ok := rangeWith(r.talk.Quoted[f.ID].Intersect(lines.Of(hunk)), line)
	if !ok {
		span = lines.Range{From: line, To: line}
	}

	if f.Suggestion != nil {
		replaced := lines.Range{From: f.Replaced.Line, To: f.Replaced.EndLine()}
		suggested := f.SuggestedLines()
		// A forge takes one empty line for a deletion.
		fits := c.Side == sideRight && hunk.From <= replaced.From && replaced.To <= hunk.To && !slices.Equal(suggested, []string{""})
		if fits {
			span = replaced
			c.Suggestion = new(strings.Join(suggested, "\n"))
		} else {
			c.Body += fmt.Sprintf("\n\nIn place of lines %s:\n\n%s", lines.Of(replaced), forge.Fence("", strings.Join(suggested, "\n")))
		}
	}
	c.Line = span.To
	if span.From < span.To {
		c.StartLine = span.From
	}
	return c, true
}

// rangeWith returns the range of a set that holds a line.
func rangeWith(set lines.Set, line int) (lines.Range, bool) {
	for _, r := range set {
		if r.From <= line && line <= r.To {
			return r, true
		}
	}
	return lines.Range{}, false
}

func commentBody(f op.Finding) string {
	var parts []string
	switch f.PriorStatus {
	case op.PriorReopened:
		parts = append(parts, "Reopened: "+f.PriorURL)
	case op.PriorDisputed:
		parts = append(parts, "Disputed: "+f.PriorURL)
	}
	parts = append(parts, label(f)+" · "+lensList(f.Reviewers), safeBlocks(f.Claim), safeBlocks(f.Scenario))
	for _, also := range f.Also {
		parts = append(parts, safeBlocks("Also:\n"+also))
	}
	if f.Fix != "" {
		parts = append(parts, safeBlocks("Fix:\n"+f.Fix))
	}
	return strings.Join(parts, "\n\n")
}

// forgeComment returns a comment in a forge's terms.
func (r *review) forgeComment(c op.Comment, secret string) forge.Comment {
	file := r.File(c.Path)
	return forge.Comment{
		Key:        secret + c.Finding,
		Path:       c.Path,
		OldPath:    cmp.Or(file.OldPath, c.Path),
		Start:      positionOf(file.Hunks, c.Side, cmp.Or(c.StartLine, c.Line)),
		End:        positionOf(file.Hunks, c.Side, c.Line),
		Body:       r.threadMarker(c.Finding) + "\n\n" + c.Body,
		Suggestion: c.Suggestion,
	}
}

// positionOf numbers a line of a diff on both sides. A diff lists a hunk's removed lines before its added ones.
func positionOf(hunks lines.Hunks, side string, line int) forge.Position {
	for _, h := range hunks {
		switch {
		case side == sideLeft && h.Old <= line && line < h.Old+h.Removed:
			return forge.Position{Kind: forge.Removed, Old: line, New: h.New}
		case side == sideRight && h.New <= line && line < h.New+h.Added:
			return forge.Position{Kind: forge.Added, Old: h.Old + h.Removed, New: line}
		}
	}
	if side == sideLeft {
		return forge.Position{Kind: forge.Removed, Old: line} // an older version kept no hunks
	}
	return forge.Position{Kind: forge.Unchanged, Old: hunks.Reversed().Follow(line), New: line}
}
