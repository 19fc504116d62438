package state

import (
	"cmp"
	"context"
	"strings"

	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/worker"
	"github.com/finecomb/finecomb/state/op"
)

// RunChecks runs the project's checks, and compares them with a baseline. It
// holds no lock while they run.
func (w *Workspace) RunChecks(ctx context.Context, req op.RunChecks) (op.ChecksResult, error) {
	checks, err := w.checker()
	if err != nil {
		return op.ChecksResult{}, err
	}
	if req.Assignment == "" {
		return refused(w.checkWorkingTree(ctx, checks, req))
	}
	return refused(w.engineOf(req.Assignment).RunChecks(ctx, checks, req))
}

// ProveFinding tests that a check passes without a verifier's test and fails
// with it, and keeps that test on the finding. It holds no lock while the check runs.
func (w *Workspace) ProveFinding(ctx context.Context, req op.ProveFinding) (op.ReproductionResult, error) {
	checks, err := w.checker()
	if err != nil {
		return op.ReproductionResult{}, err
	}
	return refused(worker.ProveFinding(ctx, w.engineOf(req.Assignment), checks, req))
}

// ProveFix tests that a check passes with a finding's fix and fails without it,
// and records the proof. It holds no lock while the check runs.
func (w *Workspace) ProveFix(ctx context.Context, req op.ProveFix) (op.ProofResult, error) {
	req.ID = strings.TrimSpace(req.ID)
	if req.Assignment == "" {
		if name := w.loops().Holder(ctx, req.ID); name != "" {
			return refused(w.loops().ProveFix(ctx, name, req))
		}
	}
	checks, err := w.checker()
	if err != nil {
		return op.ProofResult{}, err
	}
	return refused(w.engineOf(cmp.Or(req.Assignment, req.ID)).ProveFix(ctx, checks, req))
}

func (w *Workspace) checker() (*check.Runner, error) {
	return check.Open(check.Env{Repo: w.repo, AllowExec: w.opts.AllowExec, PageBytes: w.opts.PageBytes})
}

// checkWorkingTree checks for the loops that have a round here. Without one it
// compares the uncommitted work with HEAD, and records nothing.
func (w *Workspace) checkWorkingTree(ctx context.Context, checks *check.Runner, req op.RunChecks) (res op.ChecksResult, err error) {
	rounds, err := w.runs.FixableRuns(ctx)
	if err != nil {
		return res, err
	}
	for _, round := range rounds { // each has a baseline of its own
		res, err = w.runs.RunChecksIn(ctx, checks, round.Run, req)
		if err != nil {
			return res, err
		}
	}
	if len(rounds) > 0 {
		return res, nil
	}
	head, _, err := w.repo.Head(ctx)
	if err != nil {
		return res, err
	}
	res, err = checks.Run(ctx, req, check.Target{Baseline: head})
	res.Next = []op.Step{op.Do(op.Status{}, "See what comes next.")}
	return res, err
}
