package report

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"unicode"

	"github.com/finecomb/finecomb/internal/shown"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// A findingRow is a finding on the page of a change review.
type findingRow struct {
	op.ShownFinding
	// Group is open, fixed, dismissed or dropped.
	Group    string
	Unfolded bool
	InApp    bool
}

// A listing is lines of code under a caption.
type listing struct {
	Path    string
	Caption string
	Lines   []op.DiffLine
	// TwoSided says that the lines have their old and their new number.
	TwoSided bool
}

// Place is the finding's file and line in the checkout.
func (f findingRow) Place() string {
	file := cmp.Or(f.FileNow, f.File)
	if line := cmp.Or(f.LineNow, f.Line); line > 0 {
		return fmt.Sprint(file, ":", line)
	}
	return file
}

// Marks leave out a status that the row's Group says better.
func (f findingRow) Marks() []shown.Mark {
	marks := shown.Marks(f.ShownFinding)
	for i, mark := range marks {
		switch {
		case mark.Tone != shown.Closed:
		case f.Group == "dropped":
			marks[i].Text = "ruled out"
		case f.Status == op.Rejected:
			marks[i].Text = "dismissed"
		}
	}
	return marks
}

// Evidence is Markdown.
func (f findingRow) Evidence() string { return shown.Evidence(f.Finding) }

// Reason says why it was closed.
func (f findingRow) Reason() string { return cmp.Or(f.RejectReason, f.DeferReason) }

// Listing returns the finding's diff or, failing that, what is known of its code. It may be nil.
func (f findingRow) Listing() *listing {
	l := &listing{Path: f.File}
	switch {
	case slices.ContainsFunc(f.Diff, func(l op.DiffLine) bool { return l.Old == 0 || l.New == 0 }):
		l.Caption = "The change"
		l.Lines = f.Diff
		l.TwoSided = true
	case len(f.Diff) > 0:
		l.Caption = "Not changed here"
		l.Lines = f.Diff
	case f.Code != nil:
		l.Caption = "As reviewed"
		l.Lines = numbered(f.Code.Lines, f.Code.Line)
		for i, line := range l.Lines {
			l.Lines[i].Cited = line.New >= f.CitedFrom && line.New <= f.CitedTo
		}
	case f.Snippet != "":
		l.Caption = "As quoted"
		l.Lines = numbered(shown.Lines(f.Snippet), cmp.Or(f.BaseLine, f.Line, 1))
	default:
		return nil
	}
	return l
}

// Edit returns the suggestion as a diff, or nil.
func (f findingRow) Edit() *listing {
	if f.Suggestion == nil {
		return nil
	}
	return &listing{Path: f.File, Caption: "Suggested edit", Lines: shown.Suggestion(f.Finding), TwoSided: true}
}

// Tests returns the files that reproduced it.
func (f findingRow) Tests() []listing {
	var tests []listing
	for _, file := range f.Reproduction.Files {
		tests = append(tests, listing{Path: file.Path, Caption: "New test", Lines: numbered(shown.Lines(file.Text), 1)})
	}
	return tests
}

// numbered returns lines that are no part of a change.
func numbered(lines []string, first int) []op.DiffLine {
	var list []op.DiffLine
	for i, text := range lines {
		list = append(list, op.DiffLine{Old: first + i, New: first + i, Text: inert.Clip(text, longestLine)})
	}
	return list
}

var textFunctions = template.FuncMap{
	"visible": visible,
	"join":    strings.Join,
	"spans":   spans,
	"isEven":  func(n int) bool { return n%2 == 0 },
	"pair":    func(heading, text string) [2]string { return [2]string{heading, text} },
}

// visible spells out the controls that could make text read in another order than it has.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&out, "‹U+%04X›", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// spans splits prose at its backticks, so that every second part is code. If they
// are not in plain pairs, it stays whole. Markdown would take the stars out of a*b*c.
func spans(prose string) []string {
	prose = visible(strings.TrimSpace(prose))
	if strings.Count(prose, "`")%2 == 1 || strings.Contains(prose, "``") {
		return []string{prose}
	}
	return strings.Split(prose, "`")
}
