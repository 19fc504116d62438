package state_test

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/resources/export"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/op"
)

const (
	shopBlocks   = "docs/review/blocks.json"
	shopState    = "docs/review/state.json"
	shopRegister = "docs/review/findings.jsonl"
	shopDraft    = "docs/review/reports/H1-findings.jsonl"
)

// A shop is a repository with three blocks and no work done. Each call takes a second.
type shop struct {
	*gittest.Repo
	t   *testing.T
	w   *state.Workspace
	now time.Time
}

// emptyShop opens a repository that has no files yet.
func emptyShop(t *testing.T) *shop {
	t.Helper()
	s := &shop{Repo: gittest.New(t), t: t, now: time.Date(2026, 9, 24, 12, 0, 0, 0, time.UTC)}
	var err error
	s.w, err = state.Open(t.Context(), s.Dir, state.Options{
		Now:   func() time.Time { s.now = s.now.Add(time.Second); return s.now },
		Brief: func(op.Brief) (string, error) { return "Review.", nil },
	})
	s.ok(nil, err)
	return s
}

func newShop(t *testing.T) *shop {
	t.Helper()
	s := emptyShop(t)
	for _, file := range []string{"src/a.go", "src/my file.go", "lib/b.go", "web/c.go"} {
		var text strings.Builder
		for n := 1; n <= 30; n++ {
			fmt.Fprintf(&text, "line %d of %s\n", n, file)
		}
		s.Write(file, text.String())
	}
	s.Commit("code")
	s.ok(s.w.Setup(t.Context(), op.Setup{Invariants: "Money is never lost.", FixGate: "none"}))
	s.ok(s.w.DefineBlocks(t.Context(), op.DefineBlocks{Blocks: []op.BlockDefinition{shopBlock("H1", "src"), shopBlock("H2", "lib"), shopBlock("H3", "web")}}))
	return s
}

func shopBlock(id, dir string) op.BlockDefinition {
	return op.BlockDefinition{ID: id, Slug: dir, Title: "The " + dir, Goal: "Find wrong sums", Paths: []string{dir}}
}

// shopRow is a sound row on a line of src/a.go, with more keys at its end.
func shopRow(line int, more string) string {
	return fmt.Sprintf(`{"severity": "high", "file": "src/a.go", "line": %d, "claim": "Wrong sum at %d", "scenario": "1 and 1 give 3"%s}`, line, line, more)
}

func (s *shop) ok(_ any, err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shop) same(what string, got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (s *shop) says(text any, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			s.t.Errorf("%q is not in: %v", part, text)
		}
	}
}

// refused makes a call that must be refused, saying each part, and write nothing.
func (s *shop) refused(call func() (any, error), parts ...string) []op.Refusal {
	s.t.Helper()
	files := func() string {
		paths := strings.Split(s.Git("ls-files", "--cached", "--others", "docs"), "\n")
		return strings.Join(paths, " ") + s.Git(append([]string{"hash-object"}, paths...)...)
	}
	before := files()
	res, err := call()
	refused, ok := errors.AsType[*op.RefusedError](err)
	if !ok {
		s.t.Fatalf("got %+v, %v; want a refusal that says %q", res, err, parts)
	}
	s.says(err, parts...)
	s.same("the files after a refusal", files(), before)
	return refused.Refusals
}

func (s *shop) importing(req op.ImportDraft) func() (any, error) {
	req.Block = "H1"
	return func() (any, error) { return s.w.ImportDraft(s.t.Context(), req) }
}

// imports imports into H1, and checks the ids.
func (s *shop) imports(req op.ImportDraft, want ...string) op.ImportResult {
	s.t.Helper()
	req.Block = "H1"
	res, err := s.w.ImportDraft(s.t.Context(), req)
	s.ok(res, err)
	s.same("imported", res.Imported, want)
	return res
}

func (s *shop) set(req op.SetFinding, ids ...string) {
	s.t.Helper()
	req.IDs = ids
	s.ok(s.w.SetFinding(s.t.Context(), req))
}

// column returns one key of each row of a file.
func (s *shop) column(path, key string) []string {
	var values []string
	for line := range strings.Lines(s.Read(path)) {
		values = append(values, gjson.Get(line, key).String())
	}
	return values
}

func (s *shop) replace(path, from, to string) {
	s.t.Helper()
	s.says(s.Read(path), from)
	s.Write(path, strings.Replace(s.Read(path), from, to, 1))
}

func (s *shop) consistent() {
	s.t.Helper()
	res, err := s.w.Check(s.t.Context(), op.Check{})
	if err != nil || !res.OK {
		s.t.Errorf("check: %+v, %v", res.Problems, err)
	}
}

// hunter opens a hunter's assignment on a block.
func (s *shop) hunter(block string) string {
	s.t.Helper()
	s.ok(s.w.WriteManifest(s.t.Context(), op.WriteManifest{
		Block: block, Why: "This code adds up what customers owe, so a wrong sum is money lost or taken.",
		CountsAsFinding: "Any input for which the total is wrong.", Hypotheses: []string{"A negative amount is added as it is."},
		Acceptance: "A table of the inputs tried and the totals seen.",
	}))
	res, err := s.w.PromptForRole(s.t.Context(), op.PromptForRole{Role: op.RoleHunter, Block: block})
	s.ok(res, err)
	return res.Assignments[0].Assignment
}

func (s *shop) report(assignment, file string, line int) op.ReportResult {
	s.t.Helper()
	res, err := s.w.ReportFindings(s.t.Context(), op.ReportFindings{Assignment: assignment, Findings: []op.ReportedFinding{{
		File: file, Line: line, Snippet: fmt.Sprintf("line %d of %s", line, file), Severity: op.Medium,
		Claim: fmt.Sprintf("Overflow at %d", line), Scenario: "A large amount gives a negative total",
	}}})
	s.ok(res, err)
	return res
}

func TestImportCompletesRowsInKeyOrder(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Write(shopDraft, shopRow(5, `, "ticket": 7`)+"\n"+`{"block": "H1", "severity": "low", "file": "(the cluster)", "claim": "c", "scenario": "s"}`)
	s.imports(op.ImportDraft{}, "H1-001", "H1-002")
	s.same("keys", s.column(shopRegister, "@keys"), []string{
		`["severity","file","line","claim","scenario","ticket","block","id","status","confidence","fix_commit","dup_of","imported_at","region_sha","region_span"]`,
		`["block","severity","file","claim","scenario","id","status","confidence","fix_commit","dup_of","imported_at","code_sha"]`,
	})
	s.says(s.Read(shopRegister), `"status": "open", "confidence": "plausible", "fix_commit": null, "dup_of": null`, `"code_sha": null}`)
	s.same("draft", s.Read(shopDraft), s.Read(shopRegister))
	s.imports(op.ImportDraft{})
	s.consistent()
}

func TestImportRefusesBadRows(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newShop(t)
	s.refused(s.importing(op.ImportDraft{}), op.CodeDraftMissing)
	with := func(from, to string) string { return strings.Replace(shopRow(2, ""), from, to, 1) }
	for row, cause := range map[string]string{
		"not json":                                      "invalid JSON",
		"[1]":                                           "object",
		with(`}`, ``):                                   "invalid JSON",
		with("Wrong", strings.Repeat("я", 220)):         "the limit is 220",
		with("give", strings.Repeat("x", 700)):          "the limit is 700",
		with(`"src/a.go"`, "null"):                      "no file",
		with(`"src/a.go"`, `" "`):                       "no file",
		with(`"src/a.go"`, `["src/a.go"]`):              "not a path",
		with("a.go", "gone.go"):                         "not tracked",
		with(": 2,", `: "2-4",`):                        "not a whole number",
		with(": 2,", ": 31,"):                           "has 30",
		with("high", "urgent"):                          "none of critical",
		shopRow(2, `, "id": "R1-001"`):                  "not one of block H1",
		shopRow(2, `, "block": "H2"`):                   `of block "H2"`,
		shopRow(2, `, "id": "H1-004"`):                  "an earlier row",
		shopRow(2, `, "status": "deferred"`):            "without a reason",
		shopRow(2, `, "status": "fixed", "dup_of": ""`): "without a commit",
	} {
		s.Write(shopDraft, shopRow(1, `, "id": "H1-004"`)+"\n"+row+"\n")
		for _, mode := range []op.ImportMode{op.ImportAppend, op.ImportReplace} {
			s.refused(s.importing(op.ImportDraft{Mode: mode}), shopDraft+", line 2: ", cause)
		}
	}
}

func TestImportAppends(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Write(shopDraft, shopRow(1, "")+"\n"+shopRow(2, `, "id": "H1-007"`)+"\n"+shopRow(3, `, "id": "first"`))
	s.imports(op.ImportDraft{}, "H1-008", "H1-007", "H1-009")

	s.replace(shopDraft, "Wrong sum at 1", "Another thing")
	s.says(s.imports(op.ImportDraft{}).Notes, "H1-008 is recorded already")
	s.same("claim", s.column(shopRegister, "claim")[0], "Wrong sum at 1")

	// A text's ids lie above a draft's that wait, and never take one of them.
	s.Write(shopDraft, shopRow(4, `, "id": "H1-020"`))
	s.imports(op.ImportDraft{Text: shopRow(5, `, "id": "H1-020"`)}, "H1-021")
	s.says(s.imports(op.ImportDraft{Text: shopRow(5, "")}).Notes, "H1-021 (open)")
	s.imports(op.ImportDraft{}, "H1-020")

	s.imports(op.ImportDraft{Text: shopRow(6, `, "confidence": "rejected", "reject_reason": "bounded"`)}, "H1-022")
	s.consistent()
}

func TestImportReplaces(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	replace, force := op.ImportDraft{Mode: op.ImportReplace}, op.ImportDraft{Mode: op.ImportForce}
	s.Write(shopDraft, shopRow(10, "")+"\n"+shopRow(20, "")+"\n")
	s.imports(replace, "H1-001", "H1-002")
	s.ok(s.w.ImportDraft(t.Context(), op.ImportDraft{Block: "H2", Text: strings.Replace(shopRow(1, ""), "src/a", "lib/b", 1)}))
	s.set(op.SetFinding{Severity: op.Low, Rule: "lib/b.go"}, "H1-001")
	s.replace(shopRegister, `"block": "H1"`, `"block": "H1", "ticket": 7`)
	first, _, _ := strings.Cut(s.Read(shopRegister), "\n")

	// The code moves, and the draft gains an edit and a row.
	s.Write("src/a.go", "new\n"+s.Read("src/a.go"))
	s.replace(shopDraft, `"line": 10`, `"line": 11`)
	s.replace(shopDraft, `"plausible", "fix_commit": null, "dup_of": null, "imported_at"`, `"plausible", "fix_commit": null, "dup_of": null, "root": "sums", "imported_at"`)
	s.Write(shopDraft, s.Read(shopDraft)+shopRow(5, `, "confidence": "rejected", "reject_reason": "bounded"`))
	s.says(s.imports(replace, "H1-001", "H1-002", "H1-003").Notes, "H1-001 keeps the severity")
	s.same("ids", s.column(shopRegister, "id"), []string{"H2-001", "H1-001", "H1-002", "H1-003"})
	for _, key := range []string{"severity", "rule", "ticket", "imported_at", "updated_at", "line", "region_sha"} {
		s.same(key, s.column(shopRegister, key)[1], gjson.Get(first, key))
	}
	s.same("root", s.column(shopRegister, "root")[1], "sums")
	s.same("status", s.column(shopRegister, "status")[3], "rejected")

	s.set(op.SetFinding{Status: op.Deferred, Reason: "rare"}, "H1-002")
	s.refused(s.importing(replace), op.CodeDraftConflict, `status "deferred" for H1-002`, `defer_reason "rare"`)
	s.imports(force, "H1-001", "H1-002", "H1-003")
	s.same("status", s.column(shopRegister, "status")[2], "open")

	s.Write(shopDraft, shopRow(6, ""))
	s.refused(s.importing(replace), "H1-003 is in the register, and not in")
	s.imports(force, "H1-004")
	s.Write(shopDraft, "")
	s.says(s.imports(force).Notes, "is empty")
	s.same("empty draft", s.Read(shopDraft), "\n")
	s.same("ids", s.column(shopRegister, "id"), []string{"H2-001"})
	s.consistent()
}

func TestImportPinsAFixReview(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newShop(t)
	base := s.Commit("base")
	s.Git("branch", "fork")
	tip := s.Commit("tip")
	for _, req := range []op.ImportDraft{{Round: 1}, {Diff: "fork.."}, {Round: -1, Diff: "fork.."}, {Round: 1, Diff: "fork..", Mode: op.ImportReplace}} {
		req.Text = shopRow(1, "")
		s.refused(s.importing(req), op.CodeArgumentInvalid)
	}
	for _, diff := range []string{"fork", "nowhere..HEAD"} {
		s.refused(s.importing(op.ImportDraft{Text: shopRow(1, ""), Round: 1, Diff: diff}), "diff")
	}
	s.imports(op.ImportDraft{Text: shopRow(1, ""), Round: 2, Diff: "fork.."}, "H1-001")
	s.Git("switch", "--quiet", "fork")
	aside := s.Commit("aside")
	s.imports(op.ImportDraft{Text: shopRow(2, ""), Round: 3, Diff: "main...fork"}, "H1-002")
	s.says(s.Read(shopRegister), `"dup_of": null, "found_in": {"role": "fixreview", "round": 2, "diff": "`+base+".."+tip+`"}, "imported_at"`, base+".."+aside)
}

func TestImportDryRun(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.imports(op.ImportDraft{Text: shopRow(1, "")}, "H1-001")
	s.Write(shopDraft, shopRow(99, "")+"\n\n{\n"+shopRow(2, `, "block": "H2"`)+"\n")
	s.refused(s.importing(op.ImportDraft{DryRun: true, Mode: op.ImportReplace}), "line 1: its line is 99", "line 3: invalid JSON", "line 4: the row is of block")

	s.Write(shopDraft, shopRow(2, ""))
	s.Commit("draft")
	res := s.imports(op.ImportDraft{DryRun: true, Mode: op.ImportReplace}, "H1-002")
	s.says(res.Notes, "checked as an append")
	s.same("changes", s.Git("status", "--porcelain"), "")
	s.same("next", res.Next[0].Call, op.ImportDraft{Block: "H1", Mode: op.ImportAppend})
}

func TestImportTakesEachShapeAsTextAndAsDraft(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.Commit("record")
	a, b := shopRow(1, ""), shopRow(2, "")
	pretty := strings.NewReplacer("{", "{\n  ", `, "`, ",\n  \"", "}", "\n}")
	for _, text := range []string{
		"[" + a + "," + b + "]",
		pretty.Replace(a + "\n" + b),
		`{"findings": [` + a + ",\n" + b + "]}",
		"I looked at the change.\n```json\n[" + a + "]\n```\nAnd:\n```\n" + b + "\n```\nAsk if you want more [details].",
	} {
		for _, req := range []op.ImportDraft{{Text: text}, {}} {
			s.Git("checkout", "--quiet", "docs")
			s.Git("clean", "--quiet", "--force", "docs")
			if req.Text == "" {
				s.Write(shopDraft, text)
			}
			s.imports(req, "H1-001", "H1-002")
			s.says(s.Read(shopRegister), strings.TrimSuffix(a, "}"), strings.TrimSuffix(b, "}"))
			s.same("draft", s.Read(shopDraft), s.Read(shopRegister))
		}
		s.Write(shopDraft, text)
		s.imports(op.ImportDraft{})
	}
	s.imports(op.ImportDraft{Text: "Nothing found.\n```json\n[]\n```"})
}

func TestImportNeverSucceedsOnWhatItCannotRead(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	refusals := s.refused(s.importing(op.ImportDraft{Text: "I looked at the change.\n```json\n" +
		`[{"file":"src/a.go","line":20,"claim":"Wrong value"}]` + "\n```\nAsk if you want more [details].\n"}),
		"text, line 3, item 1: it has no severity", "text, line 3, item 1: it has no scenario")
	s.same("needs", refusals[0].Fix.Needs, []string{"text"})
	s.says(refusals[0].Fix.Why, "severity (critical, high, medium or low)")

	s.refused(s.importing(op.ImportDraft{Text: " \n# none\n"}), "holds no finding")
	for text, cause := range map[string]string{
		"I found nothing in []string.":                                      "holds no findings",
		"[\n" + shopRow(1, "") + ",\n" + shopRow(2, ""):                     "line 1: the JSON that begins here is cut short",
		"```json\n" + shopRow(1, "") + "\n```\n```json\n[{'file': 1}]\n```": "line 5: invalid JSON",
	} {
		s.refused(s.importing(op.ImportDraft{Text: text}), cause)
		s.Write(shopDraft, text)
		s.refused(s.importing(op.ImportDraft{}), shopDraft, cause)
		s.Remove(shopDraft)
	}
}

func TestDraftInAnotherShapeReadsTheSameEverywhere(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	hunter, cut := s.hunter("H1"), "[\n"+shopRow(1, `, "id": "H1-003"`)
	s.Write(shopDraft, cut)
	res, err := s.w.ReportFindings(t.Context(), op.ReportFindings{Assignment: hunter, Findings: []op.ReportedFinding{{
		File: "src/a.go", Line: 9, Snippet: "line 9 of src/a.go", Severity: op.Low, Claim: "c", Scenario: "s",
	}}})
	s.says(fmt.Sprint(res.Refused, err), "cut short")
	s.same("draft", s.Read(shopDraft), cut)

	s.Write(shopDraft, cut+"\n]\n")
	list, err := s.w.ListFindings(t.Context(), op.ListFindings{})
	s.ok(list, err)
	s.same("listed", fmt.Sprint(len(list.Findings), list.Findings[0].Draft), "1 true")
	s.replace(shopState, `"running"`, `"verified"`)
	check, err := s.w.Check(t.Context(), op.Check{})
	s.says(fmt.Sprint(check.Problems, err), "1 of its drafted findings is not in the register")
	s.replace(shopState, `"verified"`, `"running"`)

	s.same("id", s.report(hunter, "src/a.go", 9).Accepted[0].ID, "H1-004")
	s.same("draft", s.column(shopDraft, "id"), []string{"H1-003", "H1-004"})
	s.imports(op.ImportDraft{}, "H1-003", "H1-004")
}

func TestImportALintersResults(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(s.Dir), "/") + "/src/my file.go"}
	result := func(uri string, line int, more string) string {
		return fmt.Sprintf(`{"ruleId": "errcheck", "locations": [{"physicalLocation": {"artifactLocation": {"uri": %q}, "region": {"startLine": %d}}}], %s}`, uri, line, more)
	}
	sarif := func(results ...string) op.ImportDraft {
		return op.ImportDraft{Text: `{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": [` + strings.Join(results, ",\n") + `]}]}`}
	}
	short := result(uri.String(), 3, `"level": "error", "message": {"text": "Error is dropped"}`)
	run := sarif(short, short,
		result("./src/a.go", 4, `"message": {"text": "`+strings.Repeat("слово ", 400)+`"}`),
		result("src/a.go", 5, `"message": {"text": "m"}, "suppressions": [{"kind": "inSource"}]`))
	s.says(s.imports(run, "H1-001", "H1-002").Notes, "suppressed or passing: 1")
	s.says(s.Read(shopRegister), `{"severity": "high", "file": "src/my file.go", "line": 3, "claim": "Error is dropped", "scenario": "Reported by lint under errcheck.", "root": "errcheck"`)
	s.same("scenario", utf8.RuneCountInString(s.column(shopRegister, "scenario")[1]), op.MaxScenario)

	s.set(op.SetFinding{Status: op.Rejected, Reason: "it cannot fail"}, "H1-001")
	s.says(s.imports(run).Notes, "H1-001 (rejected)")
	s.imports(sarif())
	s.refused(s.importing(sarif(short, result("/elsewhere/a.go", 1, `"message": {"text": "m"}`))), `line 2, item 2: its file "/elsewhere/a.go" is not tracked`)
	s.imports(op.ImportDraft{Text: `{"message": "m", "location": {"path": "src\\a.go", "range": {"start": {"line": 7}}}, "severity": "INFO"}`}, "H1-003")
	s.consistent()
}

func TestImportOfOurExportsAddsNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.imports(op.ImportDraft{Text: shopRow(1, "") + "\n" + shopRow(2, `, "status": "deferred", "defer_reason": "rare"`) + "\n" +
		`{"severity": "low", "file": "(the cluster)", "claim": "A <b>|*", "scenario": "s"}`}, "H1-001", "H1-002", "H1-003")
	s.ok(s.w.ImportDraft(t.Context(), op.ImportDraft{Block: "H2", Text: strings.Replace(shopRow(1, ""), "src/a", "lib/b", 1)}))
	register := s.Read(shopRegister)
	for _, format := range []op.Format{op.FormatSARIF, op.FormatRDJSON, op.FormatCodeQuality} {
		res, err := s.w.Export(t.Context(), op.Export{Format: format}, export.Render)
		s.ok(res, err)
		notes := s.imports(op.ImportDraft{Text: s.Read(res.Path)}).Notes
		if !slices.Contains(notes, "Results that are exports of recorded findings, and add nothing: 3.") {
			t.Errorf("%s: notes %q", format, notes)
		}
		s.same("register", s.Read(shopRegister), register)
	}
}
