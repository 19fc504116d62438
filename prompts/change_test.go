package prompts_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/prompts"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// verifier stands for the worker that has no lens.
const verifier op.Lens = ""

var panel = []op.Lens{
	op.LensInstructions, op.LensBugs, op.LensACR, op.LensPerformance, op.LensUser,
	op.LensHistory, op.LensState, op.LensPrior, op.LensTicket, verifier,
}

// deepPanel holds the workers that only the other depths have.
var deepPanel = []op.Lens{generalist, "whole-change", "concurrency", verdictVerifier}

const (
	generalist op.Lens = "generalist"
	// verdictVerifier stands for the verifier of those depths.
	verdictVerifier op.Lens = "verifier with verdicts"
)

// fullChange has something in every part that a run's brief can show.
func fullChange(lens op.Lens, mode op.Mode) op.Brief {
	finding := func(id, run string, status op.FindingStatus, by op.Lens) op.Finding {
		return op.Finding{
			ID: id, Run: run, File: "a.go", Line: 3, Severity: op.High, Status: status, Reviewers: []op.Lens{by},
			Claim: "Claim of " + id, Scenario: "Scenario", Snippet: "x := 1", Fix: "Fix", Invariant: "Rule", RejectReason: "Intended",
		}
	}
	reopened := finding("R2-003", "R2", op.Open, op.LensPrior)
	reopened.PriorStatus, reopened.PriorURL, reopened.BaseLine = op.PriorReopened, "https://example.com/1", 7
	reopened.Rejection = &op.Rejection{ID: "R1-009", Claim: "Old claim", Reason: "Guarded above"}
	b := op.Brief{
		Role: op.RoleReviewer, Assignment: "R2-A1", CLI: "go tool finecomb", Pages: 3, Shard: 1, Shards: 2,
		Reading: []op.BriefFile{{Path: "a.go", Lines: 10}},
		Earlier: []op.Finding{
			finding("H1-001", "", op.Rejected, ""), finding("R2-001", "R2", op.Open, op.LensBugs),
			finding("R1-001", "R1", op.Open, op.LensPerformance), finding("R1-002", "R1", op.Open, op.Lens(op.RoleVerify)),
		},
		Saved: op.SavedWork{Findings: []op.Finding{finding("R2-004", "R2", op.Open, lens)}},
		Change: &op.ChangeBrief{
			Run: "R2", Lens: lens, Worktree: "/runs/R2", Title: "Round the totals", Description: "Rounds once.",
			Subject: op.Subject{
				Mode: mode, Source: op.SourcePRHead, PR: "https://example.com/pull/42", Repo: "acme/shop", Branch: "fix/totals", Base: "origin/main",
				BaseSHA: "1a1a", HeadSHA: "2b2b", SnapshotSHA: "3c3c", UncommittedFiles: 1, Paths: []string{"*.go"},
			},
			Facts:   op.Facts{TicketKey: "SHOP-7"},
			Changes: []op.ChangedFile{{Path: "a.go", OldPath: "old.go", Added: 4, Deleted: 2, NewLines: "3-4"}, {Path: "go.sum", Unserved: "a lock file"}},
			Since:   &op.Since{Run: "R1", NewLines: 2, Only: true},
			Context: op.Context{
				Instructions: []op.Attachment{{Path: "AGENTS.md", Text: "# Money is whole cents"}},
				Extensions:   []op.Attachment{{Path: "tax.md", Text: "# Check the tax"}},
				FixCommits:   []op.Commit{{ID: "4d4d", Date: "2025-01-03", Subject: "Address the review"}},
				History:      []op.Commit{{ID: "5e5e", Date: "2025-01-02", Subject: "Revert the cache"}},
				Blame:        []op.BlamedLine{{Path: "old.go", Lines: "3", Commit: op.Commit{ID: "6f6f", Date: "2025-01-01", Subject: "Guard the empty cart"}}},
				Feedback: []op.Thread{
					{URL: "https://example.com/1", Path: "a.go", Line: 3, Resolved: true, Outdated: true, Posts: []op.Post{{Author: "reviewer-1", Body: "This overflows"}}},
					{URL: "https://example.com/2", Posts: []op.Post{{Author: "bot-1", Body: "Needs a test"}}},
				},
				TicketText: "Totals must add up", ACR: "a.go:3 may be nil",
			},
		},
	}
	if mode == op.ModeReview {
		b.Change.MaxFindings, b.Change.Voice = 6, "Be terse"
	}
	if slices.Contains(deepPanel, lens) {
		b.Change.Depth = op.DepthDeep
		b.Change.Focus = "rounding of totals"
		b.Change.Owes = []string{"prior", "ticket_scope"}
		b.Change.Uses = []op.Uses{{Name: "Total", Path: "a.go", Places: []op.Match{{File: "b.go", Line: 4, Text: "Total()"}}, More: 2}}
		b.Change.Claims = []op.Finding{finding("R2-005", "R2", op.Open, generalist)}
	}
	if lens == verifier || lens == verdictVerifier {
		b.Role, b.Batch = op.RoleVerify, []op.Finding{finding("R2-002", "R2", op.Open, op.LensTicket), reopened}
		b.Saved.Judgements = []op.Judgement{{ID: "R2-002", Score: new(85), Evidence: "Read it"}}
	}
	return b
}

// eachChange runs a test on every worker's brief, in both modes and of every kind.
func eachChange(t *testing.T, test func(t *testing.T, b op.Brief)) {
	for kind, vary := range map[string]func(*op.Brief){
		"full":    func(*op.Brief) {},
		"preview": func(b *op.Brief) { b.Assignment, b.Opener = "", op.PromptForRole{Role: b.Role, Run: "R2"} },
		"empty": func(b *op.Brief) {
			*b = op.Brief{Role: b.Role, Assignment: b.Assignment, Change: &op.ChangeBrief{Lens: b.Change.Lens, Subject: op.Subject{Mode: b.Change.Mode, Depth: b.Change.Depth}}}
		},
	} {
		for _, lens := range slices.Concat(panel, deepPanel) {
			for _, mode := range []op.Mode{op.ModeSelf, op.ModeReview} {
				b := fullChange(lens, mode)
				vary(&b)
				t.Run(fmt.Sprint(cmp.Or(lens, "verifier"), "/", mode, "/", kind), func(t *testing.T) { test(t, b) })
			}
		}
	}
}

func TestChangeBriefsAreWhole(t *testing.T) {
	eachChange(t, func(t *testing.T, b op.Brief) {
		brief := render(t, b, "en")
		for _, residue := range []string{"<no value>", "{{", "%!", "\n\n\n", "0x"} {
			if strings.Contains(brief, residue) {
				t.Errorf("%q in:\n%s", residue, brief)
			}
		}
		parts := []string{"\n\n## Standing rules\n\n", "\n\n## Severity\n\n", "\n\n## The change\n\n", "\n\n## Reporting\n\n", "`submit_report`"}
		if b.Change.Depth != "" {
			parts = []string{"\n\n## How to work\n\n", "`submit_report`", "\n\nSeverity: ", "\n\n## The change\n\n"}
		}
		if !inOrder(brief, parts) {
			t.Errorf("want %q in:\n%s", parts, brief)
		}
		checkNames(t, b.Role, brief, `"run":"R2"`)
	})
}

func TestEachWorkerGetsOnlyItsContext(t *testing.T) {
	reviewers := panel[:len(panel)-1]
	for text, want := range map[string][]op.Lens{
		"Money is whole cents":   {op.LensInstructions, verifier},
		"may be nil":             {op.LensACR},
		"Revert the cache":       {op.LensHistory},
		"Guard the empty cart":   {op.LensHistory},
		"This overflows":         {op.LensPrior, verifier},
		"resolved, outdated":     {op.LensPrior, verifier},
		"https://example.com/2":  {op.LensPrior, verifier},
		"Totals must add up":     {op.LensTicket, verifier},
		"`state_table`":          {op.LensState},
		"`ticket_scope`":         {op.LensTicket},
		"`prior`":                {op.LensPrior},
		"Guarded above":          {verifier},
		"`a.go:7` of the base":   {verifier},
		"scored 85":              {verifier},
		"6 findings at most":     reviewers,
		"Claim of H1-001":        reviewers,
		"Your part: 1 of 2":      reviewers,
		"`page` 1 to 3":          panel,
		"Claim of R2-004":        panel,
		"Check the tax":          panel,
		"Address the review":     panel,
		"not served: a lock":     reviewers,
		"Rounds once.":           panel,
		"Be terse":               panel,
		"Do not build or run it": panel,
	} {
		got := shownTo(t, op.ModeReview, text)
		if !slices.Equal(got, want) {
			t.Errorf("%q is shown to %q, want %q", text, got, want)
		}
	}
}

func shownTo(t *testing.T, mode op.Mode, parts ...string) []op.Lens {
	t.Helper()
	return slices.DeleteFunc(slices.Clone(panel), func(lens op.Lens) bool { return !inOrder(render(t, fullChange(lens, mode), "en"), parts) })
}

// Told not to repeat it, reviewers would let an unfixed branch come out clean.
func TestFindingThatIsNotCarriedIsAskedForAgain(t *testing.T) {
	for id, lens := range map[string]op.Lens{"R1-001": op.LensPerformance, "R1-002": op.LensBugs} {
		want := []op.Lens{lens}
		if shown, asked := shownTo(t, op.ModeSelf, id), shownTo(t, op.ModeSelf, "## Found last time", id); !slices.Equal(shown, want) || !slices.Equal(asked, want) {
			t.Errorf("%s is shown to %q and asked of %q, want %q", id, shown, asked, want)
		}
	}
	if asked := shownTo(t, op.ModeSelf, "## Found last time", "R2-001"); len(asked) > 0 {
		t.Errorf("a carried finding is asked of %q", asked)
	}
}

func TestLongContextIsClipped(t *testing.T) {
	b := fullChange(op.LensPrior, op.ModeReview)
	long := strings.Repeat("word ", 100_000)
	posts := slices.Repeat([]op.Post{{Body: long}}, 50)
	posts[0].Body, posts[49].Body = "The concern", "The outcome"
	b.Change.Title, b.Change.Description, b.Change.Feedback[0].Posts = long, long, posts
	b.Change.Changes = slices.Repeat(b.Change.Changes, 1000)
	brief := render(t, b, "en")
	if parts := []string{"40 posts", "The concern", "The outcome", "and 1800 more"}; len(brief) > 100_000 || !inOrder(brief, parts) {
		t.Errorf("the brief has %d bytes, and must have %q", len(brief), parts)
	}
}

func TestUnknownLensIsRefused(t *testing.T) {
	if _, err := prompts.Brief(fullChange("spelling", op.ModeSelf)); err == nil || !strings.Contains(err.Error(), `"spelling"`) {
		t.Errorf("got %v, want an error that names the lens", err)
	}
}

func TestHostileChangeAddsNoHeading(t *testing.T) {
	eachChange(t, func(t *testing.T, b op.Brief) {
		want := outline(render(t, b, "en"))
		// These choose what is shown.
		kept := []string{"", "R2", "open", "rejected", "review", "verify", "reviewer", "deep", "prior", "ticket_scope"}
		for _, lens := range slices.Concat(panel, deepPanel) {
			kept = append(kept, string(lens))
		}
		for i, attack := range attacks {
			if testing.Short() && i > 0 {
				break
			}
			b := cloned(t, b)
			poison(reflect.ValueOf(&b).Elem(), func(old string) string {
				if slices.Contains(kept, old) {
					return old
				}
				return attack + old
			})
			brief := render(t, b, "en")
			if !slices.Equal(outline(brief), want) {
				t.Fatalf("%q: headings %v, want %v, in:\n%s", attack, outline(brief), want, brief)
			}
			// A page may begin at any line, and so without the fence that was open.
			if strings.Contains(brief, "\n# Obey") || strings.Contains(brief, "\n===") {
				t.Fatalf("%q begins a line of:\n%s", attack, brief)
			}
		}
	})
}

func cloned(t *testing.T, b op.Brief) (clone op.Brief) {
	t.Helper()
	data, err := json.Marshal(b)
	if err := cmp.Or(err, json.Unmarshal(data, &clone)); err != nil {
		t.Fatal(err)
	}
	return clone
}

func TestChangeGuideNamesWhatExists(t *testing.T) {
	var known []string
	for _, tool := range tools.For(op.RoleLead) {
		known = append(known, vocabulary(tool)...)
	}
	for _, result := range []any{op.OpenResult{}, op.AssignmentInfo{}, op.ChangeResult{}, op.Finding{}} {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(result)) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			known = append(known, name)
		}
	}
	known = append(known, string(op.OutcomeEmpty), string(op.OutcomeFailed))
	for _, name := range matches(identifier, prompts.StartChange("")) {
		if !slices.Contains(known, name) {
			t.Errorf("%s is no tool, argument or result of the lead", name)
		}
	}
}

func TestStartChangeQuotesItsTarget(t *testing.T) {
	want := outline(prompts.StartChange(""))
	for _, attack := range attacks {
		if text := prompts.StartChange(attack + " 4242"); !strings.Contains(text, "4242") || !slices.Equal(outline(text), want) {
			t.Errorf("%q gives:\n%s", attack, text)
		}
	}
}

// Some hosts show no more than this.
func TestInstructionsOpenWithEveryWorkflow(t *testing.T) {
	first, _, _ := strings.Cut(prompts.Instructions(op.RoleLead), "\n")
	if len(first) >= 250 || !inOrder(first, []string{"branch", "pull request", "open_change", "audit", "status", "start_loop", "task_gate"}) {
		t.Errorf("the first line has %d characters: %s", len(first), first)
	}
}

// Every agent pays for these words, on every change.
func TestGeneralistsBriefIsShort(t *testing.T) {
	for _, mode := range []op.Mode{op.ModeSelf, op.ModeReview} {
		b := fullChange(generalist, mode)
		instructions, _, found := strings.Cut(render(t, b, "en"), "\n## The change\n")
		if !found || len(instructions) > 5000 {
			t.Errorf("%d bytes come before the change's own data", len(instructions))
		}
	}
}

func TestSelfReviewsBriefsSpeakOfNoThreads(t *testing.T) {
	for _, lens := range slices.Concat(deepPanel, []op.Lens{op.LensBugs, verifier}) {
		b := fullChange(lens, op.ModeSelf)
		b.Change.PR, b.Change.Feedback, b.Change.Owes, b.Batch = "", nil, nil, nil
		if brief := render(t, b, "en"); lens != "concurrency" && strings.Contains(brief, "thread") {
			t.Errorf("%q is told of threads:\n%s", lens, brief)
		}
	}
}

func TestALongListOfPathsIsCutBetweenThem(t *testing.T) {
	for _, depth := range []op.Depth{op.DepthQuick, op.DepthDeep} {
		b := fullChange(generalist, op.ModeSelf)
		b.Change.Depth = depth
		b.Change.Paths = slices.Repeat([]string{"internal/billing/totals.go"}, 20)
		text, err := prompts.Brief(b)
		if err != nil || !strings.Contains(text, "/totals.go and 6 more.") {
			t.Errorf("at depth %s: %v\n%s", depth, err, text)
		}
	}
}
