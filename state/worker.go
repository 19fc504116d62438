package state

import (
	"context"

	"github.com/finecomb/finecomb/state/internal/audit"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/worker"
	"github.com/finecomb/finecomb/state/op"
)

// An engine keeps assignments and their findings: the audit, or the runs. The
// methods beyond worker.Engine are the calls whose rules differ between the two.
type engine interface {
	worker.Engine
	Assignment(ctx context.Context, id string) (op.AssignmentView, error)
	Abandon(ctx context.Context, req op.Abandon) (op.Progress, error)
	SetFinding(ctx context.Context, req op.SetFinding) (op.SetFindingResult, error)
	RunChecks(ctx context.Context, checks *check.Runner, req op.RunChecks) (op.ChecksResult, error)
	ProveFix(ctx context.Context, checks *check.Runner, req op.ProveFix) (op.ProofResult, error)
}

// engineOf returns the engine that has an assignment or a finding. An id that
// nobody has goes to the audit, which refuses it.
func (w *Workspace) engineOf(id string) engine {
	if w.runs.Holds(id) {
		return w.runs
	}
	return auditEngine{w}
}

// onlyInAudit refuses a run's worker a call that only audits have. why says what it asked for.
func (w *Workspace) onlyInAudit(assignment, code, why string) error {
	if !w.runs.Holds(assignment) {
		return nil
	}
	fix := op.Do(op.Briefing{Assignment: assignment}, "The brief lists your tools.").By(op.Worker)
	return op.Refuse(code, fix, "%s", why)
}

// Briefing returns a page of a worker's brief.
func (w *Workspace) Briefing(ctx context.Context, req op.Briefing) (op.Text, error) {
	return refused(worker.Briefing(ctx, w.engineOf(req.Assignment), req))
}

// ReadSource serves numbered lines, and records their delivery.
func (w *Workspace) ReadSource(ctx context.Context, req op.ReadSource) (op.Text, error) {
	return refused(worker.ReadSource(ctx, w.engineOf(req.Assignment), req))
}

// SearchSource searches the tracked files.
func (w *Workspace) SearchSource(ctx context.Context, req op.SearchSource) (op.SearchResult, error) {
	if !req.Sweep {
		return refused(worker.SearchSource(ctx, w.engineOf(req.Assignment), req))
	}
	if err := w.onlyInAudit(req.Assignment, op.CodeOutOfScope, "only an audit's blocks have sweeps; search without sweep"); err != nil {
		return op.SearchResult{}, err
	}
	return call(ctx, w, update, (*audit.Audit).Sweep, req)
}

// ReportFindings files findings whose citations hold.
func (w *Workspace) ReportFindings(ctx context.Context, req op.ReportFindings) (op.ReportResult, error) {
	return refused(worker.ReportFindings(ctx, w.engineOf(req.Assignment), req))
}

// AnswerHypotheses saves a worker's verdicts on hypotheses.
func (w *Workspace) AnswerHypotheses(ctx context.Context, req op.AnswerHypotheses) (op.VerdictsResult, error) {
	if err := w.onlyInAudit(req.Assignment, op.CodeRoleForbidden, "a change review has no hypotheses"); err != nil {
		return op.VerdictsResult{}, err
	}
	return call(ctx, w, update, (*audit.Audit).AnswerHypotheses, req)
}

// JudgeFindings saves rulings on findings or their fixes.
func (w *Workspace) JudgeFindings(ctx context.Context, req op.JudgeFindings) (op.VerdictsResult, error) {
	return refused(worker.JudgeFindings(ctx, w.engineOf(req.Assignment), req))
}

// SubmitReport ends an assignment whose duties are done.
func (w *Workspace) SubmitReport(ctx context.Context, req op.SubmitReport) (op.SubmitResult, error) {
	res, err := worker.SubmitReport(ctx, w.engineOf(req.Assignment), req)
	if err == nil && res.Run != "" {
		w.tellTask(ctx, &res)
	}
	res.Next = worker.WithoutDispatches(res.Next, res.Run)
	return refused(res, err)
}

// Inventory sizes the repository by directory. A worker is shown the code that it reviews.
func (w *Workspace) Inventory(ctx context.Context, req op.Inventory) (op.InventoryResult, error) {
	var code *gitrepo.Tree
	if req.Assignment != "" {
		var err error
		code, err = worker.Code(ctx, w.engineOf(req.Assignment), req.Assignment, req)
		if err != nil {
			return op.InventoryResult{}, refusal(err)
		}
	}
	return transact(ctx, w, view, func(env audit.Env) (op.InventoryResult, error) {
		return audit.Inventory(ctx, env, code, req)
	})
}
