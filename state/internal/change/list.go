package change

import (
	"context"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// This file lists the findings of a result that is too long for one page.

// ListFindings lists a run's findings. Asked for the open ones of a finished
// review, it gives them as the result does, with repeats merged. The panel's
// are always listed as they were filed.
func (rs *Reviews) ListFindings(ctx context.Context, req op.ListFindings) (op.FindingsResult, error) {
	if req.Status != op.Open || len(req.IDs) > 0 {
		return rs.Runs.ListFindings(ctx, req)
	}
	stored, err := rs.Runs.Load(ctx, req.Run)
	if err != nil {
		return op.FindingsResult{}, err
	}
	if stored.Owned() || !stored.Finished() || depthOf(&stored.Header) == op.DepthPanel {
		return rs.Runs.ListFindings(ctx, req)
	}
	r, err := reviewOf(stored)
	if err != nil {
		return op.FindingsResult{}, err
	}
	var merged []*finding.Finding
	for _, f := range r.sift().shown() {
		merged = append(merged, &finding.Finding{Finding: f})
	}
	listed := finding.Listed(merged, req, rs.Runs.Repo.Name(req.File))
	for i, f := range listed {
		// Even a short entry must say whether it is borderline, and whether it is new.
		whole := finding.Find(merged, f.ID)
		listed[i].Verdict = whole.Verdict
		listed[i].Unverified = whole.Unverified
		listed[i].FirstID = whole.FirstID
	}
	return op.FindingsResult{Findings: listed}, nil
}

// restOfResult is the call that gives the findings for which a result had no room.
func (r *review) restOfResult() op.Step {
	if depthOf(&r.Header) == op.DepthPanel {
		return op.Do(op.ListFindings{Run: r.ID, Full: true}, "List all the findings; review://runs/"+r.ID+" has the whole review.")
	}
	return op.Do(op.ListFindings{Run: r.ID, Status: op.Open},
		"List every finding of this result in short, worst first; a plausible one is borderline. Add full for their fixes.")
}
