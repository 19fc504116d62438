package run

import (
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/op"
)

// findingsOf returns the open findings of a worker, and of those whom it replaces.
// It also returns those that were closed on arrival, as repeats of a dismissal.
func (r *Run) findingsOf(w *assignment.Assignment) []*finding.Finding {
	var ids []string
	for _, other := range r.Assignments {
		sameFixing := isFixer(w) && isFixer(other)
		sameReading := w.Lens != "" && other.Lens == w.Lens && other.Shard == w.Shard
		if other == w || sameFixing || sameReading {
			ids = append(ids, other.Findings...)
		}
	}
	return finding.Filter(r.Findings, func(f *finding.Finding) bool {
		return (f.IsOpen() || f.DismissalID() != "") && slices.Contains(ids, f.ID)
	})
}

// maxFindingsOf is how many findings a worker may file, or 0 for any number.
func (r *Run) maxFindingsOf(w *assignment.Assignment) int {
	if w.Role != op.RoleReviewer || lens.Find(w.Lens).Uncapped {
		return 0
	}
	return r.workflow.MaxFindings(r)
}

func (r *Run) addFinding(w *assignment.Assignment, f *finding.Finding) error {
	open := finding.Filter(r.findingsOf(w), (*finding.Finding).IsOpen)
	if limit := r.maxFindingsOf(w); limit > 0 && f.IsOpen() && len(open) >= limit {
		return op.Refuse(op.CodeReviewerFull, op.Step{},
			"a posted review takes %d findings from one reviewer; withdraw a lesser one with set_finding to make room", limit)
	}
	r.Findings = append(r.Findings, f)
	return nil
}

// SetFinding lets a reviewer withdraw or regrade its own findings, and a fixer
// record what it has done.
func (e *Engine) SetFinding(ctx context.Context, req op.SetFinding) (res op.SetFindingResult, err error) {
	req.Reason = strings.TrimSpace(req.Reason)
	err = e.editAsWorker(ctx, req.Assignment, req, func(j *job) error {
		set := j.run.amend
		if isFixer(j.work) {
			set = j.run.resolve
		}
		changed, err := set(j.work, req)
		res.Findings = changed
		res.Next = j.run.stepsOf(j.work)
		return err
	})
	return res, err
}

// amend withdraws or regrades a reviewer's findings, and returns them.
func (r *Run) amend(w *assignment.Assignment, req op.SetFinding) ([]op.Finding, error) {
	withdraw := w.Step(op.SetFinding{Assignment: w.ID, IDs: req.IDs, Status: op.Rejected}, "Withdraw it, saying why.", "reason")
	switch {
	case req.Status != "" && req.Status != op.Rejected, req.Commit+req.DupOf+req.Rule != "":
		return nil, op.Refuse(op.CodeRoleForbidden, withdraw,
			"a reviewer may withdraw a finding or change its severity; to correct its text, file it again with replaces")
	case req.Status == op.Rejected && req.Reason == "", req.Status == "" && req.Severity == "":
		return nil, op.Refuse(op.CodeArgumentMissing, withdraw, "give severity, or status rejected with a reason")
	}
	var changed []op.Finding
	for _, id := range req.IDs {
		f := finding.Find(r.findingsOf(w), id)
		if f == nil || !f.IsOpen() || f.Verified() {
			return nil, op.Refuse(op.CodeOutOfScope, showFindings(w), "%q is not an unverified finding of yours", id)
		}
		if req.Severity != "" {
			f.SetSeverity(req.Severity)
		}
		if req.Status == op.Rejected {
			f.Reject("withdrawn: " + req.Reason)
		}
		changed = append(changed, finding.Brief(f.Finding))
	}
	return changed, nil
}

func showFindings(w *assignment.Assignment) op.Step {
	return w.Step(op.Briefing{Assignment: w.ID}, "The brief lists your findings.")
}
