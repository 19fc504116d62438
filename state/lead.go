package state

import (
	"cmp"
	"context"

	"github.com/finecomb/finecomb/state/internal/audit"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// Setup creates the audit's record, or amends what is given.
func (w *Workspace) Setup(ctx context.Context, req op.Setup) (op.WrittenResult, error) {
	return transact(ctx, w, update, func(env audit.Env) (op.WrittenResult, error) { return audit.Setup(ctx, env, req) })
}

// Sync brings the state and the derived files in line after a hand edit or a merge.
func (w *Workspace) Sync(ctx context.Context, req op.Sync) (op.WrittenResult, error) {
	return transact(ctx, w, update, func(env audit.Env) (op.WrittenResult, error) { return audit.Sync(ctx, env, req) })
}

// DefineBlocks accepts a plan, or adds, amends and removes blocks.
func (w *Workspace) DefineBlocks(ctx context.Context, req op.DefineBlocks) (op.DefineResult, error) {
	return call(ctx, w, update, (*audit.Audit).DefineBlocks, req)
}

// WriteManifest writes what a block's review must establish.
func (w *Workspace) WriteManifest(ctx context.Context, req op.WriteManifest) (op.ManifestResult, error) {
	return call(ctx, w, update, (*audit.Audit).WriteManifest, req)
}

// SetStatus moves a block, if the work that the status stands for was done.
func (w *Workspace) SetStatus(ctx context.Context, req op.SetStatus) (op.SetStatusResult, error) {
	return call(ctx, w, update, (*audit.Audit).SetStatus, req)
}

// PromptForRole opens an assignment, or returns the one that is open.
func (w *Workspace) PromptForRole(ctx context.Context, req op.PromptForRole) (op.PromptResult, error) {
	switch {
	case req.Solo && req.Task == "":
		req.Solo = false
		fix := op.Do(req, "Call again without it. A change review or a loop is made solo when it is opened.")
		return op.PromptResult{}, op.Refuse(op.CodeArgumentInvalid, fix, "solo is for a task here")
	case req.Loop != "":
		return refused(w.loops().PromptForRole(ctx, req))
	case req.Task != "":
		return refused(w.tasks().PromptForRole(ctx, req))
	case req.Run != "":
		return refused(w.runs.PromptForRole(ctx, req))
	}
	w.repo.RemoveLeftovers() // reviews do this as they open, and a user may run only audits
	return w.assignInAudit(ctx, req)
}

// Abandon ends an assignment without a report.
func (w *Workspace) Abandon(ctx context.Context, req op.Abandon) (op.Progress, error) {
	if req.Loop != "" && req.Assignment+req.Run == "" {
		return refused(w.loops().Abandon(ctx, req))
	}
	if req.Run != "" {
		return refused(w.runs.Abandon(ctx, req))
	}
	return refused(w.engineOf(req.Assignment).Abandon(ctx, req))
}

// ImportDraft takes a block's drafted findings into the register.
func (w *Workspace) ImportDraft(ctx context.Context, req op.ImportDraft) (op.ImportResult, error) {
	return call(ctx, w, mode(!req.DryRun), (*audit.Audit).ImportDraft, req)
}

// SetFinding changes findings: all of them, or none.
func (w *Workspace) SetFinding(ctx context.Context, req op.SetFinding) (op.SetFindingResult, error) {
	if req.Assignment == "" {
		if task := w.tasks().Holder(ctx, req.IDs); task != "" {
			return refused(w.tasks().SetFinding(ctx, task, req))
		}
	}
	if req.NeedsPerson {
		req.NeedsPerson = false
		return op.SetFindingResult{},
			op.Refuse(op.CodeArgumentInvalid, op.Do(req, "Call again without it."), "needs_person is for the lead of a task, and its findings")
	}
	var firstID string
	if len(req.IDs) > 0 {
		firstID = req.IDs[0]
	}
	if req.Assignment == "" && run.IDOf(firstID) != "" {
		return w.dismiss(ctx, req)
	}
	return refused(w.engineOf(cmp.Or(req.Assignment, firstID)).SetFinding(ctx, req))
}

// Restamp accepts today's content for a block or a finding.
func (w *Workspace) Restamp(ctx context.Context, req op.Restamp) (op.RestampResult, error) {
	if err := w.onlyInAudit(req.Assignment, op.CodeRoleForbidden, "only an audit's findings are restamped"); err != nil {
		return op.RestampResult{}, err
	}
	return call(ctx, w, update, (*audit.Audit).Restamp, req)
}

// WriteJournal adds an entry to the journal.
func (w *Workspace) WriteJournal(ctx context.Context, req op.WriteJournal) (op.Progress, error) {
	return call(ctx, w, update, (*audit.Audit).WriteJournal, req)
}

// Decide records a person's decision.
func (w *Workspace) Decide(ctx context.Context, req op.Decide) (op.DecideResult, error) {
	switch {
	case req.Loop != "":
		return refused(w.loops().Decide(ctx, req))
	case req.Task != "":
		return refused(w.tasks().Decide(ctx, req))
	}
	return call(ctx, w, update, (*audit.Audit).Decide, req)
}
