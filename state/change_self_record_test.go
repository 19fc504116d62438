package state_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/resources/export"
	"github.com/finecomb/finecomb/state/op"
)

func TestSelfExports(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	exported := func(run string, format op.Format) (gjson.Result, []string) {
		res := selfMust(r.w().Export(t.Context(), op.Export{Run: run, Format: format}, export.Render))
		return gjson.Parse(r.Read(res.Path)), res.Notes
	}
	fingerprints := func(run string) []string {
		sarif, _ := exported(run, op.FormatSARIF)
		quality, _ := exported(run, op.FormatCodeQuality)
		return []string{sarif.Get("runs.0.results.#.partialFingerprints").Raw, quality.Get("#.fingerprint").Raw}
	}
	r.Write("new.txt", "twin\ntwin\n")
	opened := r.openSmall(false)
	_, err := r.w().Export(t.Context(), op.Export{Run: opened.Run, Format: op.FormatSARIF}, export.Render)
	selfRefused(t, err, op.CodeRunNotReady)
	lower := selfFinding("new.txt", 2, "twin")
	lower.Severity, lower.Claim = op.Low, "Another fault"
	r.review(opened, 90, selfFinding("new.txt", 1, "twin"), lower)
	rdjson, notes := exported(opened.Run, op.FormatRDJSON)
	selfWant(t, "rdjson", rdjson.Get("diagnostics.#.[location.path,location.range.start.line,severity]").Raw, `[["new.txt",1,"ERROR"],["new.txt",2,"INFO"]]`)
	selfWant(t, "notes", notes, nil)
	first := fingerprints(opened.Run)
	if both := gjson.Parse(first[1]).Array(); len(both) != 2 || both[0].Str == both[1].Str {
		t.Errorf("two findings have the fingerprints %v", both)
	}

	// The next run finds them on other lines, and in other words.
	r.Write("new.txt", "a\nb\ntwin\ntwin\n")
	opened = r.openSmall(false)
	selfWant(t, "changes, without the exports", selfPaths(opened.Changes), []string{"new.txt"})
	upper := selfFinding("new.txt", 3, "twin")
	upper.Claim, lower.Line = "Reworded", 4
	r.review(opened, 90, lower, upper)
	selfWant(t, "fingerprints", fingerprints(opened.Run), first)

	opened = r.openSmall(false)
	selfMust(r.w().Abandon(t.Context(), op.Abandon{Assignment: opened.Assignments[0].Assignment, Reason: "It died."}))
	r.finish(opened.Run, 0)
	for _, format := range []op.Format{op.FormatSARIF, op.FormatRDJSON, op.FormatCodeQuality} {
		doc, notes := exported(opened.Run, format)
		selfMentions(t, doc.Raw, "This review is incomplete: instruction-compliance did not report")
		selfMentions(t, notes, "incomplete")
	}
}

func TestSelfBesideAnAudit(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r, ctx := newSelfRepo(t), t.Context()
	r.replace("calc.txt", "calc 10;", "doubtful")
	selfMust(r.w().Setup(ctx, op.Setup{Invariants: "Each line holds its number."}))
	selfMust(r.w().DefineBlocks(ctx, op.DefineBlocks{Blocks: []op.BlockDefinition{{ID: "B1", Slug: "calc", Title: "Calc", Goal: "Wrong rows", Paths: []string{"calc.txt"}}}}))
	long := strings.Repeat("A row that is wrong bills the wrong amount. ", 3)
	selfMust(r.w().WriteManifest(ctx, op.WriteManifest{Block: "B1", Why: long, CountsAsFinding: long, Hypotheses: []string{long}, Acceptance: long}))
	selfMust(r.w().ImportDraft(ctx, op.ImportDraft{Block: "B1", Text: `{"block":"B1","severity":"low","confidence":"plausible","status":"open","file":"calc.txt","line":10,"claim":"Odd","scenario":"None."}`}))
	selfMust(r.w().SetFinding(ctx, op.SetFinding{IDs: []string{"B1-001"}, Status: op.Rejected, Reason: "It is meant."}))
	r.write(".finecomb/config.json", "{}\n", "docs/review/prompts/hunter.md", "Find nothing.\n")

	opened := r.openSmall(false)
	paths := selfPaths(opened.Changes)
	selfWant(t, "changes", paths, []string{
		".finecomb/config.json", "calc.txt", "docs/review/blocks.json", "docs/review/blocks/B1-calc.md",
		"docs/review/invariants.md", "docs/review/prompts/hunter.md",
	})
	selfWant(t, "uncommitted", opened.UncommittedFiles, len(paths))
	a := opened.Assignments[0].Assignment
	selfWant(t, "the audit's verdict", r.brief(a).Earlier[0].RejectReason, "It is meant.")
	filed := selfMust(r.w().ReportFindings(ctx, op.ReportFindings{Assignment: a, Findings: []op.ReportedFinding{selfFinding("calc.txt", 10, "doubtful")}}))
	selfWant(t, "the flag", filed.Accepted[0].Rejection.ID, "B1-001")
	r.review(opened, 25)

	selfMust(r.w().PromptForRole(ctx, op.PromptForRole{Role: op.RoleHunter, Block: "B1", Preview: true}))
	selfWant(t, "the verdicts after a low score", len(r.shown.Earlier), 0)
}
