package desk

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/op"
)

// A suggestion is a small mend. GitLab takes none that replaces many more lines than this.
const (
	maxSuggestionBytes = 8000
	maxReplacedLines   = 100
)

// placeSuggestion adds to a citation the lines that the finding's suggestion
// replaces. One that cannot be applied as it is written is left out, and the
// citation says why: the finding is worth having without it.
func (d Desk) placeSuggestion(ctx context.Context, c *Citation, f op.ReportedFinding, quoted finding.Quotation) error {
	switch {
	case f.Suggestion == nil:
		return nil
	case c.BaseLine > 0:
		c.Unsuggested = "removed lines cannot be replaced"
		return nil
	case c.Line == 0:
		c.Unsuggested = "the finding cites no lines"
		return nil
	}
	tree, err := d.Tree(ctx)
	if err != nil {
		return err
	}
	text, err := tree.Text(ctx, c.File)
	if err != nil {
		return err
	}
	if quoted.Last > len(text.Lines) {
		c.Unsuggested = "the file has just changed"
		return nil
	}
	c.Unsuggested = whyUnfit(f, quoted, text)
	if c.Unsuggested == "" {
		c.Replaced = &op.Excerpt{Line: quoted.First, Lines: slices.Clone(text.Lines[quoted.First-1 : quoted.Last])}
	}
	return nil
}

// whyUnfit says why a suggestion cannot replace the quoted lines of a text, or "" if it can.
func whyUnfit(f op.ReportedFinding, quoted finding.Quotation, text sourcetext.Text) string {
	old := text.Lines[quoted.First-1 : quoted.Last]
	suggested := op.Finding{Suggestion: f.Suggestion}.SuggestedLines()
	switch {
	case text.Form.Notebook:
		return "a notebook's cells are not the lines of its file"
	case !text.IsVerbatim(quoted.First, quoted.Last):
		return "the cited lines hold bytes that are not text, or a carriage return that ends no line"
	case !quoted.Whole:
		return "it replaces whole lines, and the snippet is only a part of one"
	case len(*f.Suggestion) > maxSuggestionBytes || len(old) > maxReplacedLines:
		return fmt.Sprintf("it may have %d bytes, and replace %d lines", maxSuggestionBytes, maxReplacedLines)
	case strings.ContainsAny(strings.Join(suggested, ""), "\x00\r"):
		return "it holds a NUL or a stray carriage return"
	case slices.Equal(suggested, old):
		return "it changes nothing"
	case len(suggested) == 0:
		return ""
	case finding.HasGutter(suggested[0]) && !finding.HasGutter(old[0]):
		return "it has the line numbers of a page"
	case lostIndent(old[0], f.Snippet, suggested[0]):
		return "it is used as it is written, and like the snippet it lacks the source's indentation"
	}
	return ""
}

// lostIndent reports whether a snippet was typed with another indentation than its source's, and the suggestion like it.
func lostIndent(source, snippet, suggested string) bool {
	typed := indentOf(snippet)
	return typed != indentOf(source) && indentOf(suggested) == typed && strings.TrimSpace(suggested) != ""
}

func indentOf(line string) string {
	line = strings.TrimLeft(line, "\r\n")
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// explainSuggestion tells a worker what it might not expect of its suggestion.
func (c Citation) explainSuggestion(reported op.ReportedFinding) string {
	switch {
	case c.Unsuggested != "":
		return "The finding is filed without its suggestion: " + c.Unsuggested + "."
	case c.Replaced != nil && *reported.Suggestion == "":
		return "Its suggestion is empty, which deletes the cited lines. If you meant none, file it again with replaces and without one."
	}
	return ""
}
