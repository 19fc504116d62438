package state

import (
	"context"
	"errors"
	"slices"

	"github.com/finecomb/finecomb/state/internal/audit"
	"github.com/finecomb/finecomb/state/internal/dismissal"
	"github.com/finecomb/finecomb/state/op"
)

// dismiss is SetFinding for the lead of a change review.
func (w *Workspace) dismiss(ctx context.Context, req op.SetFinding) (op.SetFindingResult, error) {
	if op.Known(w.opts.Role) {
		fix := op.Do(req, "Name your assignment.", "assignment").By(op.Worker)
		return op.SetFindingResult{}, op.Refuse(op.CodeRoleForbidden, fix, "only the lead may dismiss a finding")
	}
	return refused(w.reviews.SetFinding(ctx, req))
}

// listWithDismissals is ListFindings for a call that names no run, loop or task.
// It lists the audit's findings, and adds the dismissals if the call asks for
// them by status or id, or if there is no audit.
func (w *Workspace) listWithDismissals(ctx context.Context, req op.ListFindings) (op.FindingsResult, error) {
	res, err := call(ctx, w, view, (*audit.Audit).ListFindings, req)
	noAudit := isRefusal(err, op.CodeNoAudit)
	byID := isRefusal(err, op.CodeFindingUnknown)
	byStatus := err == nil && (req.Status == op.Rejected || req.Status == op.Deferred)
	if req.Block != "" || !noAudit && !byID && !byStatus {
		return res, err
	}
	folder := dismissal.Folder{Repo: w.repo}
	set, failure := folder.Read(ctx)
	if failure != nil {
		return res, refusal(failure)
	}
	lacksID := slices.ContainsFunc(req.IDs, func(id string) bool { return !set.Has(id) })
	if lacksID || len(set.Dismissals)+len(set.Notes) == 0 {
		return res, err
	}
	dismissed, err := folder.List(ctx, set, req)
	res.Findings = append(res.Findings, dismissed.Findings...)
	res.Notes = append(res.Notes, dismissed.Notes...)
	return refused(res, err)
}

func isRefusal(err error, code string) bool {
	refused, ok := errors.AsType[*op.RefusedError](err)
	return ok && refused.Refusals[0].Code == code
}
