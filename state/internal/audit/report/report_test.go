package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/prose"
	"github.com/finecomb/finecomb/state/internal/audit/report"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

type testingT interface {
	Fatalf(format string, args ...any)
}

var (
	langs = []string{"en", "ru"}
	roles = []op.Role{op.RoleHunter, op.RoleVerify, op.RoleFix, op.RoleFixReview}
	paths = []string{"src/a.go", "app/[id]/__init__.py", "#a b`c.md", "док/<T>.txt", "logo.png"}

	beginMark, endMark, _ = strings.Cut(report.Splice("", "x"), "x\n")

	hostile = []string{
		"\n", "\n", "\n\n", "\r", "\u2028", "\u0085", "\x1c", " ", "    ", "\u00a0", "a", "`", "```", "\n```\n", "~~~", `\`,
		"<script>", "<!--", "-->", "# ", "===", "---", "- ", "1. ", "> ", "|", "| 2 | confirmed |", beginMark, endMark,
		"H1.2 — confirmed", "H1.9 not checked", "hypothesis 4: refuted", "Гипотеза №7 подтверждена",
		"## Coverage limits", "## Hypotheses", "## Acceptance criterion", "## Гипотезы", "complete / incomplete",
	}
)

func drawHostile(t *rapid.T) func() string {
	return func() string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(hostile), 1, 5).Draw(t, "text"), "")
	}
}

func tame() string { return "text" }

// input fills every field of a report with text.
func input(lang string, role op.Role, block string, text func() string) report.Input {
	id := text()
	a := &assignment.Assignment{
		ID: text(), Role: role, Block: block, Round: 2, Diff: assignment.Range{Base: text(), Tip: text()},
		Batch: []assignment.Item{{ID: id, Commit: text()}}, Findings: []string{id},
		Judgements: []op.Judgement{{ID: id, Verdict: op.RulingDuplicate, DupOf: text(), Severity: op.Severity(text()), Evidence: text()}},
		Report: assignment.Report{
			Summary: text(), CoverageLimits: text(), Acceptance: text(), Unread: []op.UnreadFile{{Path: text(), Reason: text()}},
		},
	}
	for _, path := range paths[:4] {
		a.Files = append(a.Files, assignment.Source{Path: path, Lines: 9, Read: lines.Span(1, 9)})
	}
	a.Unserved = paths[4:]
	in := report.Input{Lang: lang, Passes: []*assignment.Assignment{a}, Findings: map[string]op.Finding{id: {
		File: text(), Line: 3, Severity: op.Severity(text()), Status: op.Rejected, Claim: text(), Scenario: text(), RejectReason: text(),
	}}}
	for i, answer := range op.AnswerRefuted.Values() {
		in.Hypotheses = append(in.Hypotheses, op.Hypothesis{
			ID: fmt.Sprint(block, ".", i+1), Text: text(), Verdict: op.Answer(answer), Evidence: text(), Findings: []string{block + "-001", text()},
		})
	}
	return in
}

// headings returns the lines that a reader takes for headings.
func headings(text string) (list []string) {
	demoted := strings.Split(prose.Demote(text), "\n")
	for i, line := range strings.Split(text, "\n") {
		if line != demoted[i] {
			list = append(list, line)
		}
	}
	return list
}

// readsBack fails unless the report says exactly what its input does.
func readsBack(t testingT, in report.Input) {
	role, block := in.Passes[0].Role, in.Passes[0].Block
	text := report.Splice("", report.Render(in))
	got := prose.ReadReport(block, text)
	want := []prose.Outcome{prose.Confirmed, prose.Refuted, prose.NotChecked, prose.NotApplicable}
	if len(got.Verdicts) != len(want) {
		t.Fatalf("verdicts %+v in\n%s", got.Verdicts, text)
	}
	for i, v := range got.Verdicts {
		if v.Hypothesis != i+1 || v.Outcome != want[i] {
			t.Fatalf("verdict %+v in\n%s", v, text)
		}
	}
	if !slices.Contains(prose.FindingIDs(got.Verdicts[0].Passage, []string{block}), block+"-001") {
		t.Fatalf("the confirmation %q names no finding", got.Verdicts[0].Passage)
	}
	if got.CoverageLimits != prose.Filled || got.Acceptance != prose.Filled ||
		role == op.RoleVerify && (!got.HasFindingVerdict || !got.HasCoverageWord) {
		t.Fatalf("%+v is read from\n%s", got, text)
	}
	if !slices.Equal(headings(text), headings(report.Render(input(in.Lang, role, block, tame)))) || strings.Contains(text, "%!") {
		t.Fatalf("headings %q in\n%s", headings(text), text)
	}
	if strings.Count(text, "<!--") != 2 || report.ByHand(text) != "" || strings.ContainsAny(text, "\r\x1c\u0085\u2028") {
		t.Fatalf("a mark or a line end is forged in %q", text)
	}
}

func TestReportsReadBack(t *testing.T) {
	for _, lang := range langs {
		for _, role := range roles {
			for _, block := range []string{"H1", "T.1", "Б1", "unchecked-casts", "confirmed", "hypothesis-tests"} {
				readsBack(t, input(lang, role, block, tame))
			}
		}
		text := report.Render(input(lang, op.RoleHunter, "H1", tame))
		for _, path := range paths {
			if !prose.Names(text, path) {
				t.Errorf("%s is not named in\n%s", path, text)
			}
		}
	}
}

func TestHostileReports(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, role := range roles {
			readsBack(t, input(rapid.SampledFrom(langs).Draw(t, "lang"), role, "H1", drawHostile(t)))
		}
	})
}

func TestBareVerifierReport(t *testing.T) {
	for _, c := range []struct {
		lang   string
		unread int
		says   string
	}{{"en", 0, "is complete"}, {"en", 7, "is incomplete: 7"}, {"ru", 0, "Охват полный"}, {"ru", 7, "Охват неполный"}} {
		a := &assignment.Assignment{ID: "a1", Role: op.RoleVerify, Block: "H1"}
		a.Report.Summary = "## Acceptance criterion\nH1.1 — confirmed"
		text := report.Render(report.Input{Lang: c.lang, Passes: []*assignment.Assignment{a}, Unread: c.unread})
		got := prose.ReadReport("H1", text)
		if !got.HasFindingVerdict || !got.HasCoverageWord || got.Acceptance != prose.Missing || got.Verdicts != nil || !strings.Contains(text, c.says) {
			t.Errorf("%+v is read from\n%s", got, text)
		}
	}
}

func TestShardsOfAFileAddUp(t *testing.T) {
	in := report.Input{}
	for _, read := range []lines.Set{lines.Span(1, 5), lines.Span(6, 8)} {
		a := &assignment.Assignment{Role: op.RoleHunter, Block: "H1"}
		a.Files = []assignment.Source{{Path: "a.go", Blob: "b", Lines: 9, Read: read}}
		in.Passes = append(in.Passes, a)
	}
	if text := report.Render(in); !strings.Contains(text, "`a.go`: 1-8 / 9\n") {
		t.Errorf("got\n%s", text)
	}
}

func manifestReadsBack(t testingT, lang string, text func() string) {
	block := op.BlockDefinition{ID: "H1", Title: text(), Goal: text()}
	m := op.WriteManifest{Why: text(), CountsAsFinding: text(), Acceptance: "First.\n" + text() + "\n\nLast."}
	for i := range 11 {
		m.Hypotheses = append(m.Hypotheses, fmt.Sprint(text(), " end", i))
	}
	out := report.Manifest(lang, block, m)
	got := prose.ReadManifest(out)
	if len(got.Hypotheses) != len(m.Hypotheses) || len(headings(out)) != 5 || strings.Contains(out, "<!--") {
		t.Fatalf("%d hypotheses and the headings %q in\n%s", len(got.Hypotheses), headings(out), out)
	}
	for i, h := range got.Hypotheses {
		if !strings.HasSuffix(h.Text, fmt.Sprint("end", i)) {
			t.Fatalf("hypothesis %d is %q in\n%s", i+1, h.Text, out)
		}
	}
	if !got.HasAcceptance || !strings.HasPrefix(got.Acceptance, "First.") || !strings.HasSuffix(got.Acceptance, "Last.") {
		t.Fatalf("the criterion is %q in\n%s", got.Acceptance, out)
	}
}

func TestHostileManifests(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { manifestReadsBack(t, rapid.SampledFrom(langs).Draw(t, "lang"), drawHostile(t)) })
}

func FuzzEveryField(f *testing.F) {
	for _, seed := range hostile {
		f.Add("a\n" + seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if strings.Contains(s, "%!") {
			t.Skip("in a report, that would pass for the trace of a bad format")
		}
		text := func() string { return "a" + s }
		for i, role := range roles {
			readsBack(t, input(langs[i%2], role, "H1", text))
			manifestReadsBack(t, langs[i%2], text)
		}
	})
}

func TestSplice(t *testing.T) {
	marks := strings.NewReplacer("[\n", beginMark, "]\n", endMark, "]", strings.TrimSpace(endMark)).Replace
	for name, c := range map[string]struct{ old, want, byHand string }{
		"no file":             {"", "[\nnew\n]\n", ""},
		"only space":          {" \n ", "[\nnew\n]\n", ""},
		"written by hand":     {"mine", "mine\n\n[\nnew\n]\n", "mine\n\n"},
		"text on both sides":  {"above\n[\nold\n]\n\nbelow", "above\n[\nnew\n]\n\nbelow", "above\n\nbelow"},
		"no final newline":    {"[\nold\n]", "[\nnew\n]\n", ""},
		"space after a mark":  {"[\nold\n] \nbelow\n", "[\nnew\n]\nbelow\n", "below\n"},
		"end mark deleted":    {"[\nold\nmine\n", "[\nold\nmine\n\n[\nnew\n]\n", "[\nold\nmine\n\n"},
		"begin mark deleted":  {"old\n]\nmine\n", "old\n]\nmine\n\n[\nnew\n]\n", "old\n]\nmine\n\n"},
		"marks in a sentence": {"see [\nand ]\n", "see [\nand ]\n\n[\nnew\n]\n", "see [\nand ]\n\n"},
	} {
		got := report.Splice(marks(c.old), "new\n")
		if got != marks(c.want) || report.ByHand(got) != marks(c.byHand) {
			t.Errorf("%s: got %q, of which %q is by hand", name, got, report.ByHand(got))
		}
		if again := report.Splice(report.Splice(got, "other"), "new\n"); again != got {
			t.Errorf("%s: repeated, it is %q", name, again)
		}
	}
}

func TestDigest(t *testing.T) {
	got := report.Digest("\nMine.\n", []*assignment.Assignment{
		{Report: assignment.Report{Summary: "One.", Acceptance: "A", CoverageLimits: "L", Unread: []op.UnreadFile{{Path: "a.go", Reason: "long"}}}},
		{Report: assignment.Report{Summary: "Two."}},
	})
	if want := "Mine.\n\nOne.\n\nAcceptance artifact:\nA\n\nCoverage limits:\nL\n\nLeft unread: a.go: long\n\nTwo."; got != want {
		t.Errorf("got %q", got)
	}
}
