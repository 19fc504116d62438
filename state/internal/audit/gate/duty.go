package gate

import (
	"fmt"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// Duties returns what a worker still owes, given the report that it sends. They
// refuse the report, and their fixes are the worker's next steps. The block
// may be an outline.
func Duties(a *assignment.Assignment, b *snapshot.Block, report op.SubmitReport) []op.Refusal {
	var owed []op.Refusal
	owe := func(code string, fix op.Step, format string, args ...any) {
		owed = append(owed, op.Refusal{Code: code, Message: fmt.Sprintf(format, args...), Fix: fix})
	}
	var declared []string
	for _, u := range report.Unread {
		declared = append(declared, u.Path)
	}
	owed = a.Undelivered(declared)
	if a.Role == op.RolePlan && len(b.Hypotheses) == 0 {
		owe("manifest/missing", WriteManifest(a), "block %s has no manifest with hypotheses", b.ID)
	}
	if SweepDue(a, b) {
		owe(codeNoSweep, a.Step(op.SearchSource{Assignment: a.ID, Sweep: true},
			"Enumerate the places that the acceptance criterion asks for.", "pattern"),
			"block %s calls for a sweep, and none is recorded", b.ID)
	}
	if ids := HypothesisIDs(Unanswered(a, b)); len(ids) > 0 {
		owe(codeNoVerdict, a.Step(op.AnswerHypotheses{Assignment: a.ID}, "Answer "+inert.Some(ids)+".", "verdicts"),
			"these hypotheses have no verdict: %s", inert.Some(ids))
	}
	switch left := finding.IDs(Left(a, b)); {
	case len(left) == 0:
	case a.Role == op.RoleFix:
		owe(op.CodeUnresolved, a.Step(op.SetFinding{Assignment: a.ID, IDs: left[:1], Status: op.Fixed},
			"Reproduce, fix, test and commit it; or record it as rejected or deferred, with a reason.", "commit"),
			"these findings of the batch are still open: %s", inert.Some(left))
	default:
		owe(op.CodeUnjudged, a.Step(op.JudgeFindings{Assignment: a.ID}, "Judge "+inert.Some(left)+".", "verdicts"),
			"these findings have no verdict: %s", inert.Some(left))
	}
	if NeedsLimits(a) && report.CoverageLimits == "" {
		owe(codeNoLimits, Submit(a, b), "coverage_limits is needed: say what you could not check, even if that is little")
	}
	if NeedsLimits(a) && !b.Readable() && b.Manifest.HasAcceptance && report.Acceptance == "" {
		owe(codeNoArtifact, Submit(a, b),
			"acceptance is needed: block %s has no receipts, so the artifact that its criterion asks for is its only proof", b.ID)
	}
	return owed
}

// NeedsLimits reports whether the worker must state the limits of its coverage.
func NeedsLimits(a *assignment.Assignment) bool { return a.Role == op.RoleHunter && !a.CatchUp }

// SweepDue reports whether the worker must record a sweep.
func SweepDue(a *assignment.Assignment, b *snapshot.Block) bool {
	return b.NeedsSweep() && (NeedsLimits(a) || a.Role == op.RoleVerify)
}

// WriteManifest is a planner's main step.
func WriteManifest(a *assignment.Assignment) op.Step {
	return a.Step(op.WriteManifest{Assignment: a.ID, Block: a.Block}, "Write the block's manifest.", "why",
		"counts_as_finding", "hypotheses", "acceptance")
}

// Submit is a worker's last step.
func Submit(a *assignment.Assignment, b *snapshot.Block) op.Step {
	needs := []string{"summary"}
	if NeedsLimits(a) {
		needs = append(needs, "coverage_limits")
	}
	if NeedsLimits(a) && b.Manifest.HasAcceptance || a.Role == op.RoleVerify && lacksArtifact(b) {
		needs = append(needs, "acceptance")
	}
	return a.Step(op.SubmitReport{Assignment: a.ID}, "End the assignment with its report.", needs...)
}

// Unanswered returns the hypotheses that the worker has yet to answer.
func Unanswered(a *assignment.Assignment, b *snapshot.Block) []op.Hypothesis {
	return slices.DeleteFunc(slices.Clone(b.Hypotheses), func(h op.Hypothesis) bool { return !a.Owes(h.Text) })
}

// Batch returns the findings that a worker must judge or fix. A verifier's
// grows with any that are imported while it works.
func Batch(a *assignment.Assignment, b *snapshot.Block) []*finding.Finding {
	var late []*finding.Finding
	if a.Role == op.RoleVerify {
		late = b.Unjudged()
	}
	batch := finding.Filter(b.Findings, func(f *finding.Finding) bool { return a.Item(f.ID) != nil || slices.Contains(late, f) })
	slices.SortStableFunc(batch, finding.Compare)
	return batch
}

// Left returns the findings of the batch that the worker is not done with.
func Left(a *assignment.Assignment, b *snapshot.Block) []*finding.Finding {
	return finding.Filter(Batch(a, b), func(f *finding.Finding) bool {
		_, judged := a.Judgement(f.ID)
		if a.Role == op.RoleFixReview {
			return !judged && UnderReview(a, f)
		}
		return !judged && f.IsOpen() && (a.Role != op.RoleFix || !f.NeedsPerson)
	})
}

// UnderReview reports whether a finding still has the fix that a reviewer was handed.
func UnderReview(a *assignment.Assignment, f *finding.Finding) bool {
	item := a.Item(f.ID)
	return item != nil && f.Status == op.Fixed && f.FixCommit == item.Commit
}
