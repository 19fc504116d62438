package finding

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

const (
	// contextLines is how many lines a person is shown on each side of the cited ones.
	contextLines = 2
	// maxShownLine bounds a line of code, in characters: a minified file has only one.
	maxShownLine = 400
)

// AddCode gives a finding the lines around it in its file. If that
// does not have the cited ones, the snippet stands for them.
func AddCode(f *op.ShownFinding, text []string) {
	line := cmp.Or(f.BaseLine, f.Line)
	if line == 0 {
		return
	}
	quoted, wrong := Quote(text, line, f.Snippet)
	switch {
	case wrong == nil:
		f.CitedFrom = quoted.First
		f.CitedTo = quoted.Last
	case line <= len(text) && (f.Snippet == "" || strings.HasSuffix(f.Snippet, "…")):
		f.CitedFrom = line
		f.CitedTo = line
	case f.Snippet != "":
		f.Code = &op.Excerpt{Line: line, Lines: shownLines(snippetLines(f.Snippet))}
		f.CitedFrom = line
		f.CitedTo = f.Code.EndLine()
		return
	default:
		return
	}
	first := max(f.CitedFrom-contextLines, 1)
	last := min(f.CitedTo+contextLines, len(text))
	f.Code = &op.Excerpt{Line: first, Lines: shownLines(text[first-1 : last])}
}

func shownLines(text []string) []string { return mapLines(text, shownLine) }

func shownLine(line string) string {
	if line == lines.Omitted {
		return ""
	}
	return inert.Clip(line, maxShownLine)
}

// AddEdits says of a finding that has its code what has become of the cited lines
// between two versions of its file.
func AddEdits(f *op.ShownFinding, reviewed, now []string) {
	if f.CitedFrom == 0 || f.CitedTo > len(reviewed) || slices.Equal(reviewed, now) {
		return
	}
	cited := reviewed[f.CitedFrom-1 : f.CitedTo]
	first := followLines(reviewed, now, cited, f.CitedFrom)
	f.Edited = !standsAt(now, cited, first)
	line := first + f.Line - f.CitedFrom
	if f.Edited {
		line = min(lines.Diff(reviewed, now).Follow(f.Line), len(now))
	}
	if line != f.Line {
		f.LineNow = line
	}
	if f.Suggestion != nil {
		_, fit := FromView(f.Finding).PlaceSuggestion(reviewed, now)
		f.Applied = fit == Applied
		f.Edited = f.Edited || f.Applied
	}
}
