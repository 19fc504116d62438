package runner

import (
	"cmp"
	"context"

	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// Change reviews a change, or goes on with the run that is reviewing the same
// code. A pull request's review is posted only if post says so.
//
// The result is zero if nothing has changed, on a dry run, and if the run stopped
// before its verdict. It comes together with a StopError if the verdict is that
// the review failed, or if the review waits to be posted.
func (r *Runner) Change(ctx context.Context, req op.OpenChange, post bool) (op.ChangeResult, error) {
	var none op.ChangeResult
	unfinished, err := r.Workspace.Unfinished(ctx, req)
	if err != nil {
		return none, err
	}
	opened, err := r.openChange(ctx, req, unfinished)
	if err != nil || opened.Run == "" || r.DryRun {
		return none, err
	}

	change := &changeWorkflow{box: r.Box, run: opened.Run, resumed: unfinished != "", post: post}
	if _, err := r.follow(ctx, change); err != nil {
		return none, err
	}
	result, err := change.verdict(ctx)
	switch {
	case err != nil:
		return none, err
	case result.Outcome == op.OutcomeFailed:
		return result, stop(ExitFailed, "The review failed at %s.", result.FailedAt)
	case result.Outcome == op.OutcomeEmpty:
		return result, stop(ExitPerson, "No changed file could be served, so a person has to judge this change.")
	case result.Outcome == "":
		const message = "Nothing is posted without your word: pass --post, or do this."
		return result, &StopError{Code: ExitPerson, Message: message, Step: &result.Next[0]}
	}
	return result, nil
}

// Review is Change for a person: it posts nothing, and returns the whole result.
// existing is what [state.Workspace.ExistingRun] says of req. If that run is finished, no agent starts.
//
// The report has no Run if nothing has changed, and on a dry run.
func (r *Runner) Review(ctx context.Context, req op.OpenChange, existing op.RunSummary) (op.ChangeReport, error) {
	var none op.ChangeReport
	if existing.Outcome != "" {
		r.emit(Reused{Run: existing.Run})
		return r.Workspace.ChangeReport(ctx, existing.Run)
	}
	opened, err := r.openChange(ctx, req, existing.Run)
	if err != nil {
		return none, err
	}
	if opened.Run == "" || r.DryRun {
		return op.ChangeReport{RunSummary: op.RunSummary{Outcome: opened.Outcome, Subject: opened.Subject}}, nil
	}
	if _, err := r.follow(ctx, &changeWorkflow{box: r.Box, run: opened.Run, resumed: existing.Run != ""}); err != nil {
		return none, err
	}
	return r.Workspace.ChangeReport(ctx, opened.Run)
}

// Comment posts the review of a pull request, if it waits for that, and returns its report as it is then.
// It never approves: no person has seen the review, and its model has read whatever the author wrote.
func (r *Runner) Comment(ctx context.Context, report op.ChangeReport) (op.ChangeReport, error) {
	if report.Outcome != "" {
		return report, nil
	}
	result, err := tools.Run[op.ChangeResult](ctx, r.Box, op.PostReview{Run: report.Run, Event: op.EventComment})
	if err != nil {
		return report, err
	}
	for _, note := range result.Notes {
		r.emit(Note{Text: note})
	}
	return r.Workspace.ChangeReport(ctx, report.Run)
}

// openChange opens a run unless one is unfinished, and gives its estimate. The result has no Run if nothing has changed.
func (r *Runner) openChange(ctx context.Context, req op.OpenChange, unfinished string) (op.OpenResult, error) {
	if unfinished != "" {
		r.emit(Resumed{Run: unfinished})
		// The estimate counts open assignments, so those of agents that died must be open again.
		if err := r.ReassignAbandoned(ctx, unfinished); err != nil {
			return op.OpenResult{}, err
		}
		return op.OpenResult{Run: unfinished}, r.estimateChange(ctx, unfinished)
	}
	opened, err := tools.Run[op.OpenResult](ctx, r.Box, req)
	for _, note := range opened.Notes {
		r.emit(Note{Text: note})
	}
	if err != nil || opened.Run == "" {
		return opened, err
	}
	return opened, r.estimateChange(ctx, opened.Run)
}

// estimateChange reports how much the reviewers of a run have to read.
func (r *Runner) estimateChange(ctx context.Context, run string) error {
	view, err := r.Workspace.Run(ctx, run)
	if err != nil {
		return err
	}
	status, err := tools.Run[op.StatusResult](ctx, r.Box, op.Status{Run: run})
	if err != nil {
		return err
	}
	estimate := ChangeEstimate{Run: run, Files: len(view.Changes)}
	for _, file := range view.Changes {
		if file.Unserved == "" {
			estimate.ChangedLines += file.Added + file.Deleted
		}
	}
	estimate.Reviewers = len(status.Assignments)
	// A run of an older version has no estimate of its own.
	estimate.Tokens = cmp.Or(view.Estimate.Bytes/bytesPerToken, estimate.ChangedLines*estimate.Reviewers*tokensPerLine)
	r.emit(estimate)
	return nil
}

// A changeWorkflow takes one run to its verdict and, with post, to the pull request.
type changeWorkflow struct {
	box *tools.Box
	run string
	// resumed says that the run was opened earlier, so agents may have died in it.
	resumed bool
	post    bool
	// result is the latest that a step returned; its Run is "" until then.
	result op.ChangeResult
}

func (w *changeWorkflow) status(ctx context.Context) (op.StatusResult, error) {
	if w.resumed {
		if err := w.reassignAbandoned(ctx); err != nil {
			return op.StatusResult{}, err
		}
	}
	return tools.Run[op.StatusResult](ctx, w.box, op.Status{Run: w.run})
}

func (w *changeWorkflow) reassignAbandoned(ctx context.Context) error {
	return reassignAbandoned(ctx, w.box, op.PromptForRole{Run: w.run}, op.RoleReviewer, op.RoleVerify)
}

// stopsAt stops before posting without leave, and once the run has an outcome:
// what next offers then, such as a review of new commits, is another run.
func (w *changeWorkflow) stopsAt(status op.StatusResult) bool {
	_, posts := status.Next[0].Call.(op.PostReview)
	return posts && !w.post || status.Runs[0].Outcome != ""
}

// supply finishes a run without the summary, which only a model could write.
func (*changeWorkflow) supply(step op.Step, _ op.StatusResult) op.Request {
	if call, ok := step.Call.(op.FinishChange); ok {
		return call
	}
	return nil
}

func (w *changeWorkflow) took(result any) {
	if result, ok := result.(op.ChangeResult); ok {
		w.result = result
	}
}

// verdict returns the run's result. If the run was finished before this runner
// came to it, finishing it again returns the same.
func (w *changeWorkflow) verdict(ctx context.Context) (op.ChangeResult, error) {
	if w.result.Run != "" {
		return w.result, nil
	}
	return tools.Run[op.ChangeResult](ctx, w.box, op.FinishChange{Run: w.run})
}
