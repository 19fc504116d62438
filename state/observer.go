package state

import (
	"cmp"
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// Status says where the work stands and what comes next.
func (w *Workspace) Status(ctx context.Context, req op.Status) (op.StatusResult, error) {
	res := op.StatusResult{Root: w.Root()}
	shows := func(workflow op.Workflow, subject string) bool {
		return subject != "" || req.Run+req.Loop == "" && w.opts.Only.Has(workflow)
	}
	var err error
	if shows(op.WorkflowAudit, "") {
		res, err = transact(ctx, w, view, func(env audit.Env) (op.StatusResult, error) { return audit.Status(ctx, env, req) })
	}
	var steps []op.Step
	add := func(more []op.Step, failure error) {
		steps = append(steps, more...)
		err = cmp.Or(err, failure)
	}
	if shows(op.WorkflowChange, req.Run) {
		add(w.runs.Status(ctx, req.Run, &res))
	}
	if shows(op.WorkflowChange, "") && err == nil {
		err = w.reviews.AddRecent(ctx, &res)
	}
	if shows(op.WorkflowLoop, req.Loop) {
		add(w.loops().Status(ctx, req.Loop, &res))
	}
	if shows(op.WorkflowTask, "") {
		add(w.tasks().Status(ctx, &res))
	}
	if len(steps)+len(res.Tasks) > 0 && res.Audit == nil {
		res.Next = nil // nobody has asked for an audit
	}
	// A change waits for its review, and an audit does not.
	res.Next = slices.Concat(steps[:min(len(steps), assignment.MaxSteps)], res.Next)
	return refused(res, err)
}

// Check runs every gate.
func (w *Workspace) Check(ctx context.Context, req op.Check) (op.CheckResult, error) {
	return transact(ctx, w, view, func(env audit.Env) (op.CheckResult, error) { return audit.Check(ctx, env, req) })
}

// Coverage counts what is owned and what is read.
func (w *Workspace) Coverage(ctx context.Context, req op.Coverage) (op.CoverageResult, error) {
	return call(ctx, w, view, (*audit.Audit).Coverage, req)
}

// PlanBlocks proposes blocks for the unowned files.
func (w *Workspace) PlanBlocks(ctx context.Context, req op.PlanBlocks) (op.PlanResult, error) {
	return call(ctx, w, view, (*audit.Audit).PlanBlocks, req)
}

// ListFindings lists recorded and drafted findings, worst first.
func (w *Workspace) ListFindings(ctx context.Context, req op.ListFindings) (op.FindingsResult, error) {
	if req.Run+req.Loop+req.Task == "" && len(req.IDs) > 0 {
		req.Loop = w.loops().Holder(ctx, req.IDs[0])
		req.Task = w.tasks().Holder(ctx, req.IDs)
		if w.runs.Holds(req.IDs[0]) {
			req.Run = run.IDOf(req.IDs[0])
		}
	}
	switch {
	case req.Loop != "":
		return refused(w.loops().ListFindings(ctx, req))
	case req.Task != "":
		return refused(w.tasks().ListFindings(ctx, req))
	case req.Run != "":
		return refused(w.reviews.ListFindings(ctx, req))
	}
	return w.listWithDismissals(ctx, req)
}

// Hypotheses lists a block's hypotheses and their verdicts.
func (w *Workspace) Hypotheses(ctx context.Context, req op.Hypotheses) (op.HypothesesResult, error) {
	return call(ctx, w, view, (*audit.Audit).Hypotheses, req)
}

// DefectClasses groups findings by their root cause.
func (w *Workspace) DefectClasses(ctx context.Context, req op.DefectClasses) (op.ClassesResult, error) {
	return call(ctx, w, view, (*audit.Audit).DefectClasses, req)
}

// Blocks summarises every block, in the order of work.
func (w *Workspace) Blocks(ctx context.Context) ([]op.BlockSummary, error) {
	return withAudit(ctx, w, view, (*audit.Audit).Blocks)
}

// Manifest returns the Markdown of a block's manifest.
func (w *Workspace) Manifest(ctx context.Context, block string) (string, error) {
	return withAudit(ctx, w, view, func(a *audit.Audit) (string, error) { return a.Manifest(block) })
}

// Report returns the Markdown of a block's report: hunter, verify, fix-2.
func (w *Workspace) Report(ctx context.Context, block, name string) (string, error) {
	return withAudit(ctx, w, view, func(a *audit.Audit) (string, error) { return a.Report(block, name) })
}

// Invariants returns the Markdown that every brief carries.
func (w *Workspace) Invariants(ctx context.Context) (string, error) {
	return withAudit(ctx, w, view, (*audit.Audit).InvariantsText)
}

// Journal returns the journal's Markdown.
func (w *Workspace) Journal(ctx context.Context) (string, error) {
	return withAudit(ctx, w, view, (*audit.Audit).JournalText)
}

// Assignment returns an assignment and how far it has come.
func (w *Workspace) Assignment(ctx context.Context, id string) (op.AssignmentView, error) {
	return refused(w.engineOf(id).Assignment(ctx, id))
}

// Assignments returns every assignment, oldest first.
func (w *Workspace) Assignments(ctx context.Context) ([]op.AssignmentView, error) {
	return withAudit(ctx, w, view, func(a *audit.Audit) ([]op.AssignmentView, error) {
		views := make([]op.AssignmentView, len(a.Assignments))
		for i, work := range a.Assignments {
			views[i] = work.View(a.Now)
		}
		return views, nil
	})
}
