package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// This file takes a verifier's rulings, and gives them their effect.

// A Verification is the way in which a run's findings are checked.
type Verification int

const (
	// Unverified findings get no verifier.
	Unverified Verification = iota
	// ByScore has one number say whether a finding is true, and below minScore drops it.
	ByScore
	// ByVerdict asks apart whether a finding is true and how much it matters.
	// Only a refutation drops it.
	ByVerdict
)

const minScore = 60

func (r *Run) verification() Verification { return r.workflow.Verification(&r.Header) }

// Judge implements worker.Job.
func (j *job) Judge(_ context.Context, verdicts []op.Judgement) ([]string, error) {
	r := j.run
	w := j.work
	again := w.Step(op.JudgeFindings{Assignment: w.ID}, "Send these verdicts again, corrected.", "verdicts")
	check := checkScore
	if r.verification() == ByVerdict {
		check = r.checkVerdict
	}
	batch := r.batchOf(w)
	for _, v := range verdicts {
		if finding.Find(batch, v.ID) == nil {
			return nil, op.Refuse(op.CodeOutOfScope, again,
				"%q is not yours to judge; yours are %s", v.ID, strings.Join(finding.IDs(batch), ", "))
		}
		ruling, err := check(v)
		if err != nil {
			return nil, op.Refuse(op.CodeArgumentInvalid, again, "%s: %v", v.ID, err)
		}
		w.Judge(ruling)
	}
	return r.unjudgedBy(w), nil
}

// checkScore returns the part of a ruling that counts in a run with scores.
func checkScore(v op.Judgement) (op.Judgement, error) {
	if v.Score == nil || *v.Score < 0 || *v.Score > 100 {
		return v, errors.New("this run's verifier gives a score from 0 to 100")
	}
	return op.Judgement{ID: v.ID, Score: v.Score, Severity: v.Severity, Evidence: v.Evidence}, nil
}

// checkVerdict returns the part of a ruling that counts in a run with verdicts.
func (r *Run) checkVerdict(v op.Judgement) (op.Judgement, error) {
	v.Score = nil
	v.DupOf = strings.TrimSpace(v.DupOf)
	switch v.Verdict {
	case op.RulingConfirmed, op.RulingPlausible, op.RulingRejected, op.RulingDuplicate:
	default:
		return v, errors.New("this run's verifier gives a verdict: confirmed, plausible, rejected or duplicate")
	}
	switch {
	case v.Evidence == "":
		return v, errors.New("evidence is needed: what you read or ran, and what it showed")
	case v.Verdict == op.RulingDuplicate && v.DupOf == "":
		return v, errors.New("duplicate needs dup_of")
	case v.DupOf != "" && (v.DupOf == v.ID || r.Finding(v.DupOf) == nil):
		return v, fmt.Errorf("dup_of must be another finding of this run, not %.80q", v.DupOf)
	}
	return v, nil
}

// applyJudgements gives a verifier's rulings their effect. A concern of an
// earlier review is never dropped here: only its thread can settle it.
func (r *Run) applyJudgements(w *assignment.Assignment) {
	for _, f := range r.batchOf(w) {
		ruling, _ := w.Judgement(f.ID)
		f.SetSeverity(cmp.Or(ruling.Severity, f.Severity))
		drop := ruling.Verdict == op.RulingRejected
		if ruling.Score != nil {
			f.SetScore(*ruling.Score)
			drop = *ruling.Score < minScore
		} else {
			f.SetVerdict(ruling.Verdict)
			f.SetDupOf(ruling.DupOf)
		}
		f.SetReasoning(ruling.Evidence)
		switch {
		case !drop || f.PriorStatus != "":
		case f.Carried() && f.CodeState != op.CitedUnchanged && f.CodeState != op.CitedFixGone:
			f.RuleFixed(r.Tip(), ruling.Evidence) // what it refuted is today's code, and not the finding as it was filed
		default:
			f.Reject(ruling.Evidence)
		}
	}
}

// isRefuted reports whether a verifier showed a finding to be false. Neither a
// low score nor a withdrawal says that, so neither stands as a rejection.
func isRefuted(f *finding.Finding) bool {
	return f.Status == op.Rejected && f.Verdict == op.RulingRejected
}

// isScoredDown reports whether a finding was dropped for its score.
func isScoredDown(f *finding.Finding) bool { return f.Status == op.Rejected && f.Score != nil }

// isDropped reports whether a verifier's ruling is what closed a finding.
func isDropped(f *finding.Finding) bool {
	return isRefuted(f) || isScoredDown(f) && *f.Score < minScore
}
