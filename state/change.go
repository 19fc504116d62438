package state

import (
	"context"

	"github.com/finecomb/finecomb/state/internal/audit"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// OpenChange freezes a branch or a pull request, and assigns its reviewers.
func (w *Workspace) OpenChange(ctx context.Context, req op.OpenChange) (op.OpenResult, error) {
	return refused(w.reviews.Open(ctx, req))
}

// FinishChange filters a run's findings and computes its verdict.
func (w *Workspace) FinishChange(ctx context.Context, req op.FinishChange) (op.ChangeResult, error) {
	return refused(w.reviews.Finish(ctx, req))
}

// PostReview posts a finished run's review, once.
func (w *Workspace) PostReview(ctx context.Context, req op.PostReview) (op.ChangeResult, error) {
	return refused(w.reviews.Post(ctx, req))
}

// Runs lists the repository's change reviews, oldest first.
func (w *Workspace) Runs(ctx context.Context) ([]op.RunSummary, error) {
	return refused(w.runs.List(ctx, func(*run.Header) bool { return true }))
}

// Run returns a change review in full.
func (w *Workspace) Run(ctx context.Context, id string) (op.RunView, error) {
	return refused(w.reviews.View(ctx, id))
}

// RunDiff returns a run's diff, as its reviewers are served it.
func (w *Workspace) RunDiff(ctx context.Context, id string) (string, error) {
	return refused(w.runs.DiffText(ctx, id))
}

func (w *Workspace) exportRun(ctx context.Context, req op.Export, render func(op.Format, op.Dossier) (op.Document, error)) (op.ExportResult, error) {
	var none op.ExportResult
	fallback := run.ExportPath(req.Format)
	if fallback == "" {
		return none, op.Refuse(op.CodeArgumentInvalid,
			op.Do(op.Export{Run: req.Run, Out: req.Out}, "Choose html, sarif, rdjson or codequality.", "format"),
			"a run has no %s export", req.Format)
	}
	d, err := w.reviews.Dossier(ctx, req.Run)
	if err != nil {
		return none, refusal(err)
	}
	d.Version = Version()
	if req.Format == op.FormatHTML {
		report, err := w.ChangeReport(ctx, req.Run)
		if err != nil {
			return none, err
		}
		d.Change = &report
	}
	doc, err := render(req.Format, d)
	if err != nil {
		return none, err
	}
	if d.Scope != nil {
		doc.Notes = append(doc.Notes, "This export is of an incomplete review: "+d.Scope.Reason+".")
	}
	status, err := w.Status(ctx, op.Status{Run: req.Run})
	if err != nil {
		return none, err
	}
	res := op.ExportResult{Progress: op.Progress{Next: status.Next, Notes: doc.Notes}}
	res.Path, err = transact(ctx, w, update, func(env audit.Env) (string, error) { return env.WriteExport(ctx, req, fallback, doc) })
	return refused(res, err)
}
