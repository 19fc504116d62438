package state

import (
	"context"

	"github.com/finecomb/finecomb/state/internal/assignment/desk"
	"github.com/finecomb/finecomb/state/internal/audit"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/lease"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/internal/worker"
	"github.com/finecomb/finecomb/state/op"
)

// This file runs the audit's operations in transactions of the checkout's store.

// A mode says whether a transaction's writes are kept.
type mode bool

const (
	view   mode = false
	update mode = true
)

// transact runs an operation under the record's lock.
func transact[Res any](ctx context.Context, w *Workspace, m mode, operation func(audit.Env) (Res, error)) (Res, error) {
	var res Res
	var written []string
	begin := w.store.View
	if m == update {
		begin = w.store.Update
	}
	err := begin(ctx, func(tx *store.Tx) (err error) {
		res, err = operation(w.auditEnv(tx))
		written = tx.Changed()
		return err
	})
	if err == nil && m == update {
		w.announce(written)
	}
	return refused(res, err)
}

func (w *Workspace) auditEnv(tx *store.Tx) audit.Env {
	return audit.Env{
		Files:     record.Files{Tx: tx, Memo: w.memo},
		Repo:      w.repo,
		Now:       w.now(),
		Role:      w.opts.Role,
		PageBytes: w.opts.PageBytes,
		Render:    w.render,
		Records:   w.records,
		AllowExec: w.opts.AllowExec,
		Owners:    w.owners,
	}
}

// withAudit is transact for what needs the audit's record loaded.
func withAudit[Res any](ctx context.Context, w *Workspace, m mode, operation func(*audit.Audit) (Res, error)) (Res, error) {
	return transact(ctx, w, m, func(env audit.Env) (none Res, err error) {
		a, err := audit.Load(ctx, env)
		if err != nil {
			return none, err
		}
		return operation(a)
	})
}

// call is withAudit for one of the audit's operations.
func call[Req, Res any](ctx context.Context, w *Workspace, m mode, method func(*audit.Audit, context.Context, Req) (Res, error), req Req) (Res, error) {
	return withAudit(ctx, w, m, func(a *audit.Audit) (Res, error) { return method(a, ctx, req) })
}

// assignInAudit opens an audit's assignment. A fixer must get the writer's lease first.
func (w *Workspace) assignInAudit(ctx context.Context, req op.PromptForRole) (res op.PromptResult, err error) {
	assign := func() (err error) {
		res, err = call(ctx, w, mode(!req.Preview), (*audit.Audit).PromptForRole, req)
		return err
	}
	if req.Role == op.RoleFix && !req.Preview {
		err = w.lease.Enter(ctx, lease.Newcomer{Role: op.RoleFix, Team: audit.Team(req.Block)}, assign)
	} else {
		err = assign()
	}
	return refused(res, err)
}

// auditEngine is the audit as an engine, and as a lease.Record.
type auditEngine struct{ w *Workspace }

func (e auditEngine) Workers(ctx context.Context) ([]lease.Worker, error) {
	return transact(ctx, e.w, view, audit.Env.Fixers)
}

func (e auditEngine) Visit(ctx context.Context, id string, req op.Request) (desk.Desk, error) {
	return transact(ctx, e.w, view, func(env audit.Env) (desk.Desk, error) { return env.Desk(id, req) })
}

func (e auditEngine) AtDesk(ctx context.Context, id string, req op.Request, use func(desk.Desk) error) error {
	_, err := transact(ctx, e.w, update, func(env audit.Env) (struct{}, error) { return struct{}{}, env.AtDesk(id, req, use) })
	return err
}

func (e auditEngine) AtWork(ctx context.Context, id string, req op.Request, use func(worker.Job) error) error {
	_, err := transact(ctx, e.w, update, func(env audit.Env) (none struct{}, err error) {
		a, err := audit.LoadFor(ctx, env, req)
		if err != nil {
			return none, err
		}
		return none, a.AtWork(id, req, use)
	})
	return err
}

func (e auditEngine) Assignment(ctx context.Context, id string) (op.AssignmentView, error) {
	return transact(ctx, e.w, view, func(env audit.Env) (op.AssignmentView, error) {
		work, err := env.Files.Assignment(id)
		if err != nil {
			return op.AssignmentView{}, err
		}
		return work.View(env.Now), nil
	})
}

func (e auditEngine) Abandon(ctx context.Context, req op.Abandon) (op.Progress, error) {
	return call(ctx, e.w, update, (*audit.Audit).Abandon, req)
}

func (e auditEngine) SetFinding(ctx context.Context, req op.SetFinding) (op.SetFindingResult, error) {
	return call(ctx, e.w, update, (*audit.Audit).SetFinding, req)
}

// RunChecks holds no lock while the checks run.
func (e auditEngine) RunChecks(ctx context.Context, checks *check.Runner, req op.RunChecks) (op.ChecksResult, error) {
	target, err := withAudit(ctx, e.w, view, func(a *audit.Audit) (check.Target, error) { return a.CheckTarget(ctx, checks, req) })
	if err != nil {
		return op.ChecksResult{}, err
	}
	res, err := checks.Run(ctx, req, target)
	if err != nil {
		return res, err
	}
	return withAudit(ctx, e.w, update, func(a *audit.Audit) (op.ChecksResult, error) { return a.RecordChecks(req, res) })
}

// ProveFix holds no lock while the check runs.
func (e auditEngine) ProveFix(ctx context.Context, checks *check.Runner, req op.ProveFix) (op.ProofResult, error) {
	fix, err := withAudit(ctx, e.w, view, func(a *audit.Audit) (check.Fix, error) { return a.FixToProve(ctx, checks, req) })
	if err != nil {
		return op.ProofResult{}, err
	}
	res, err := checks.Prove(ctx, req, fix)
	if err != nil {
		return res, err
	}
	return withAudit(ctx, e.w, update, func(a *audit.Audit) (op.ProofResult, error) { return a.RecordProof(ctx, req, res) })
}
