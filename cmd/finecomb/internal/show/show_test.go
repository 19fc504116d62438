package show

import (
	"regexp"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

// reportWith returns a review that has a text in every place that takes one.
func reportWith(text string) op.ChangeReport {
	f := op.ShownFinding{
		Finding: op.Finding{
			Run: "r1", File: "dir/" + text, Line: 2, Severity: op.High, Status: op.Open,
			Claim: text, Scenario: text, Fix: text, Reasoning: text, Also: []string{text}, PriorURL: text,
			Suggestion: new("new " + text), Replaced: &op.Excerpt{Line: 2, Lines: []string{text}},
			Reproduced:   true,
			Reproduction: &op.Reproduction{Command: []string{text}, Files: []op.TestFile{{Path: text, Text: text}}, Log: text},
		},
		ShortID: "1", Code: &op.Excerpt{Line: 1, Lines: []string{text, text}}, CitedFrom: 2, CitedTo: 2,
	}
	both := []op.ShownFinding{f, f}
	return op.ChangeReport{
		Root: "/repo", Of: text, ReviewURL: text, Findings: both, Fixed: both, Dismissed: both, Open: op.SeverityCounts{High: 2},
		Gaps: []string{text}, Unchecked: []string{text}, Changes: []op.ChangedFile{{Path: text, Unserved: text}},
	}
}

// ours matches the colours and the links that the printer writes itself.
var ours = regexp.MustCompile("\x1b\\[[0-9;]+m|\x1b\\]8;;(file:///repo/dir/[!-~]*)?\x1b\\\\")

func TestHostileTextStaysText(t *testing.T) {
	r := reportWith("a\x1b[2J\x1b]8;;https://example.com\x1b\\\x07\u009b\u202e\rb\nNo findings")
	for _, style := range []Style{{}, {Width: 60}, {Width: 60, Colour: true}} {
		out := style.Report(r) + style.Finding(r.Root, r.Findings[0]) + style.Applied(r.Root, r.Findings[0])
		if strings.Contains(out, "\x1b") != style.Colour {
			t.Errorf("%+v: escape sequences and Colour disagree", style)
		}
		out = ours.ReplaceAllString(out, "")
		if strings.ContainsAny(out, "\x1b\x07\u009b\u202e\r") || strings.Contains(out, "\nNo findings") {
			t.Errorf("%+v lets text act:\n%q", style, out)
		}
	}
}

func TestLinesFitTheTerminal(t *testing.T) {
	r := reportWith("a.go")
	long := strings.Repeat("日本語 and\t`some code`, ", 20)
	r.Findings[0].Claim = long
	r.Findings[0].Scenario = long
	r.Findings[0].Suggestion = &long
	out := Style{Width: 60}.Report(r)
	for line := range strings.SplitSeq(out, "\n") {
		if columns := len([]rune(line)) + 3*strings.Count(line, "日本語"); columns > 60 {
			t.Errorf("%d columns: %s", columns, line)
		}
	}
	if n := strings.Count(Style{Width: 60}.Finding("", r.Findings[0]), "日"); n != 3*20 {
		t.Errorf("breaking the lines left %d of 60 words", n)
	}
	if piped := (Style{}).Report(r); !strings.Contains(piped, "+   | "+long+"\n") {
		t.Errorf("a pipe does not get the suggestion as it was written:\n%s", piped)
	}
}

func TestPlacesAreLinksFromTheUsersDirectory(t *testing.T) {
	f := reportWith("a b#.go").Findings[0]
	f.LineNow = 7
	out := Style{Width: 80, Colour: true, Dir: "/repo/docs"}.Finding("/repo", f)
	if want := "\x1b]8;;file:///repo/dir/a%20b%23.go\x1b\\\x1b[36m../dir/a b#.go:7\x1b[0m\x1b]8;;\x1b\\"; !strings.Contains(out, want) {
		t.Errorf("%q lacks %q", out, want)
	}
}

func TestAReproducedFindingHasItsTest(t *testing.T) {
	f := reportWith("x").Findings[0]
	f.Reproduction = &op.Reproduction{
		Command: []string{"go", "test", "-run", "^TestA$"},
		Files:   []op.TestFile{{Path: "a_test.go", Text: "package a\n"}},
		Log:     "--- FAIL: TestA\n",
	}
	out := Style{}.Finding("", f)
	for _, want := range []string{"reproduced by a test", "a_test.go added, `go test -run '^TestA$'` fails", "| --- FAIL: TestA", "+ 1 | package a\n"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
}
