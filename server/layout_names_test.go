package server_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// oddNames maps the names that this system allows to their spellings in results.
func oddNames() map[string]string {
	names := map[string]string{}
	same := []string{"two words.txt", "-rf", "it's.txt", "größe.txt", "[id]/#1 `a`.txt", "(group)/page.txt"}
	if runtime.GOOS != "windows" {
		same = append(same, `"quoted"`, "new\nline.txt", " padded\t", `back\slash|bar`, ":(glob)*")
	}
	for _, name := range same {
		names[name] = name
	}
	if runtime.GOOS == "linux" {
		// The first two differ only in a byte that JSON cannot hold; the third sorts between their spellings and them.
		names["caf\xe8.txt"], names["caf\xe9.txt"], names["caf한.txt"] = "caf�e8.txt", "caf�e9.txt", "caf한.txt"
		names["\xff/caf�e9.txt"] = "�ff/caf�ef�bf�bde9.txt"
	}
	return names
}

// withOddNames returns a checkout in which each odd name holds two lines of its
// own, and the spellings of those names.
func withOddNames(t *testing.T) (c checkout, spelled []string) {
	t.Helper()
	c = serveCheckout(t, tempDir(t))
	c.git("init", "--quiet", "--initial-branch=main")
	for name, spelling := range oddNames() {
		writeFile(t, c.dir, name, "first\n"+strings.ToUpper(strings.Join(strings.Fields(spelling), ""))+"\n")
		spelled = append(spelled, spelling)
	}
	c.commitAll()
	slices.Sort(spelled)
	return c, spelled
}

func (c checkout) editOddNames(from, to string) {
	for name := range oddNames() {
		c.replace(name, from, to)
	}
}

var pageHeader = regexp.MustCompile(`(?m)^=== (.+) \(\d+ lines?\)$`)

// citeHeaders returns a finding on the first line of each file of a page, named
// as the page names it.
func citeHeaders(page, snippet string) (findings []op.ReportedFinding) {
	for _, m := range pageHeader.FindAllStringSubmatch(page, -1) {
		findings = append(findings, op.ReportedFinding{File: m[1], Line: 1, Snippet: snippet})
	}
	return asDefects(findings)
}

func sameNames(t *testing.T, what string, got gjson.Result, want []string) {
	t.Helper()
	var names []string
	for _, name := range got.Array() {
		names = append(names, name.Str)
	}
	if slices.Sort(names); !slices.Equal(names, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, names, want)
	}
}

func TestAuditOfOddNames(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	c, names := withOddNames(t)
	c.do(op.Setup{Invariants: "None.", ReadableLines: 2})
	sameNames(t, "unowned", c.do(op.Coverage{}).Get("unowned_files"), names)

	// A block for each file makes the planner write a pattern for each.
	c.do(op.DefineBlocks{Plan: c.do(op.PlanBlocks{}).Get("plan").Str})
	coverage := c.do(op.Coverage{})
	if coverage.Get("unowned").Int() != 0 || len(coverage.Get("blocks.#(files==1)#").Array()) != len(names) {
		t.Errorf("the plan does not give each file a block: %s", coverage.Raw)
	}
	c.git("clean", "--quiet", "--force", "-d")

	c.do(op.Setup{Invariants: "None."})
	c.do(op.DefineBlocks{Blocks: []op.BlockDefinition{{ID: "A", Title: "All", Goal: "Wrong lines", Paths: []string{"."}}}})
	c.do(manifest("A"))
	hunter := c.assign(op.RoleHunter, "A")
	page, _ := c.send("read_source", op.ReadSource{Assignment: hunter})
	sameNames(t, "filed", c.do(op.ReportFindings{Assignment: hunter, Findings: citeHeaders(page, "first")}).Get("accepted.#.file"), names)
	sameNames(t, "found", c.do(op.SearchSource{Assignment: hunter, Pattern: "first"}).Get("matches.#.file"), names)
	c.do(op.AnswerHypotheses{Assignment: hunter, Verdicts: []op.HypothesisVerdict{{ID: "A.1", Verdict: op.AnswerRefuted, Evidence: "Read it."}}})
	c.do(op.SubmitReport{Assignment: hunter, Summary: "Read them.", CoverageLimits: "Ran nothing.", Acceptance: "Compared."})
	c.do(op.ImportDraft{Block: "A"})
	sameNames(t, "unread after the hunt", c.do(op.Coverage{Block: "A"}).Get("unread.#.path"), nil)
	if check := c.do(op.Check{}); !check.Get("ok").Bool() {
		t.Errorf("check says %s", check.Raw)
	}
	listed := c.do(op.ListFindings{Full: true})
	sameNames(t, "anchored", listed.Get(`findings.#(region_sha!="")#.file`), names)

	c.editOddNames("first", "fixed")
	sameNames(t, "unread after an edit", c.do(op.Coverage{Block: "A"}).Get(`unread.#(lines=="1")#.path`), names)
	fixes := op.SetFinding{Status: op.Fixed, Commit: c.commitAll()}
	for _, id := range listed.Get("findings.#.id").Array() {
		fixes.IDs = append(fixes.IDs, id.Str)
	}
	c.do(fixes)
	if page, _ = c.send("read_source", op.ReadSource{Assignment: c.assign(op.RoleFixReview, "A")}); strings.Count(page, "-1\tfirst\n+1\tfixed\n") != len(names) {
		t.Errorf("the fixes are served as\n%s", page)
	}
	for _, format := range op.FormatSummary.Values() {
		path := c.do(op.Export{Format: op.Format(format)}).Get("path").Str
		if !utf8.Valid(must(os.ReadFile(filepath.Join(c.dir, path)))) {
			t.Errorf("%s is not UTF-8", path)
		}
	}
}

func TestChangeReviewOfOddNames(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	c, names := withOddNames(t)
	c.git("switch", "--quiet", "--create", "topic")
	c.editOddNames("first", "edited")
	opened := c.do(op.OpenChange{})
	sameNames(t, "changes", opened.Get("changes.#.path"), names)
	if notes := opened.Get("notes").Raw; strings.Contains(notes, "incomplete") {
		t.Errorf("blame failed: %s", notes)
	}
	page, _ := c.send("read_source", op.ReadSource{Assignment: opened.Get("assignments.0.assignment").Str})
	said := c.reviewChange(citeHeaders(page, "edited")...)
	sameNames(t, "findings", gjson.Get(said[len(said)-1], "findings.#.file"), names)

	// What the first review saw is remembered under the same names.
	c.replace("-rf", "edited", "again")
	again := c.do(op.OpenChange{Tier: op.TierDocs, SinceLast: true})
	if page, _ = c.send("read_source", op.ReadSource{Assignment: again.Get("assignments.0.assignment").Str}); len(citeHeaders(page, "")) != 1 {
		t.Errorf("one file has changed since, but the page is\n%s", page)
	}
}
