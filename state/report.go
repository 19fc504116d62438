package state

import (
	"context"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// ChangeReport returns all that a person is shown of a finished change review.
// run is its id or the beginning of it, or "" for the latest review of the current branch.
func (w *Workspace) ChangeReport(ctx context.Context, run string) (op.ChangeReport, error) {
	return refused(w.reviews.Report(ctx, run))
}

// ShowFinding returns a finding of any workflow, with its code. id may be a ShortID.
func (w *Workspace) ShowFinding(ctx context.Context, id string) (op.ShownFinding, error) {
	id, err := w.reviews.FindingMeant(ctx, id)
	if err != nil {
		return op.ShownFinding{}, refusal(err)
	}
	if shown, found, err := w.reviews.ShowFinding(ctx, id); found || err != nil {
		return refused(shown, err)
	}
	listed, err := w.ListFindings(ctx, op.ListFindings{IDs: []string{id}, Full: true})
	if isRefusal(err, op.CodeNoAudit) || err == nil && len(listed.Findings) == 0 {
		err = op.Refuse(op.CodeFindingUnknown, op.Do(op.Status{}, "See this branch's reviews."), "there is no finding %.80q", id)
	}
	if err != nil {
		return op.ShownFinding{}, err
	}
	shown := op.ShownFinding{Finding: listed.Findings[0], ShortID: id}
	now, _ := w.repo.WorkingText(ctx, shown.File) // without the file, the snippet is shown
	if shown.Side == op.SideBase {
		now.Lines = nil
	}
	finding.AddCode(&shown, now.Lines)
	if shown.Suggestion != nil {
		line, fit := finding.FromView(shown.Finding).PlaceSuggestion(nil, now.Lines)
		shown.Applied = fit == finding.Applied
		shown.Edited = fit != finding.Fits
		if fit == finding.Fits {
			shown.Replaced = &op.Excerpt{Line: line, Lines: shown.Replaced.Lines}
		}
	}
	return shown, nil
}
