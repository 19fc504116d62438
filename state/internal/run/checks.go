package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/op"
)

// untrustedCode is the reason for every refusal to run a program on a fetched head.
const untrustedCode = "no program runs on a pull request's tree"

// Checked is how a project's checks ended on one snapshot.
type Checked struct {
	Snapshot string        `json:"snapshot_sha"`
	Runs     []op.CheckRun `json:"runs"`
	// Left is the snapshot after them, if they changed the source.
	Left string `json:"left_sha,omitzero"`
	// Start is the code that the run's owner began with, if this run is a later one.
	Start string `json:"start_sha,omitzero"`
}

// beforeFixes returns the code that no fixer had touched.
func (r *Run) beforeFixes() string { return cmp.Or(r.Checked.Start, r.Tip()) }

// A checkCall is a call that runs a project's checks for a run. Those can take
// long, so it loads the run, lets go of the lock, and records the result later.
type checkCall struct {
	engine *Engine
	run    *Run
	// worker is the caller's assignment, or "" for the lead.
	worker string
	req    op.Request
}

// beginCheckCall admits the caller, and holds it to the checks that the run's fixer began with.
func (e *Engine) beginCheckCall(ctx context.Context, checks *check.Runner, id, worker string, req op.Request) (*checkCall, error) {
	r, err := e.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	if worker != "" {
		if _, err := e.admit(r, worker, req); err != nil {
			return nil, err
		}
	}
	if err := r.mayRunChecks(checks, worker); err != nil {
		return nil, err
	}
	return &checkCall{engine: e, run: r, worker: worker, req: req}, nil
}

// mayRunChecks refuses someone else's code, and checks that are not those which the run's fixer began with.
func (r *Run) mayRunChecks(checks *check.Runner, worker string) error {
	if !r.Trusted() {
		fix := op.Do(op.Briefing{Assignment: worker}, "Judge by reading the source.").By(op.Worker)
		return op.Refuse(op.CodeExecUntrusted, fix, untrustedCode)
	}
	for _, w := range r.assignmentsWhere(isOpen) {
		if !isFixer(w) {
			continue
		}
		if err := checks.Pin(w.Checks); err != nil {
			return err
		}
	}
	return nil
}

// end changes the run as it stands by now, and returns the caller's next steps.
func (c *checkCall) end(ctx context.Context, record func(*Run)) (next []op.Step, err error) {
	if c.worker == "" {
		err = c.engine.Edit(ctx, c.run.ID, func(r *Run) error {
			record(r)
			next = r.Next()
			return nil
		})
		return next, err
	}
	err = c.engine.editAsWorker(ctx, c.worker, c.req, func(j *job) error {
		record(j.run)
		next = j.run.stepsOf(j.work)
		return nil
	})
	return next, err
}

// RunChecks runs a worker's checks.
func (e *Engine) RunChecks(ctx context.Context, checks *check.Runner, req op.RunChecks) (op.ChecksResult, error) {
	return e.RunChecksIn(ctx, checks, IDOf(req.Assignment), req)
}

// RunChecksIn runs checks against a run's merge base. Those of a fixable run use
// the checkout, and are recorded. Others get a worktree of their own, since the
// run's is what workers read.
func (e *Engine) RunChecksIn(ctx context.Context, checks *check.Runner, id string, req op.RunChecks) (op.ChecksResult, error) {
	call, err := e.beginCheckCall(ctx, checks, id, req.Assignment, req)
	if err != nil {
		return op.ChecksResult{}, err
	}
	if call.run.Fixable {
		return call.checkInPlace(ctx, checks, req)
	}
	res, err := checks.Run(ctx, req, check.Target{Commit: call.run.Tip(), Baseline: call.run.BaseSHA})
	if err != nil {
		return res, err
	}
	res.Next, err = call.end(ctx, func(*Run) {})
	return res, err
}

func (c *checkCall) checkInPlace(ctx context.Context, checks *check.Runner, req op.RunChecks) (op.ChecksResult, error) {
	e := c.engine
	before, err := e.Snapshot(ctx, "")
	if err != nil {
		return op.ChecksResult{}, err
	}
	res, err := checks.Run(ctx, req, check.Target{Baseline: c.run.BaseSHA, Start: c.run.beforeFixes()})
	if err != nil {
		return res, err
	}
	after, err := e.Snapshot(ctx, before.Commit)
	if err != nil {
		return res, err
	}
	checked := Checked{Snapshot: before.Commit, Runs: check.Outcomes(res.Checks), Start: c.run.Checked.Start}
	if len(after.Changed) > 0 {
		checked.Left = after.Commit
		res.Notes = append(res.Notes,
			"These files changed while the checks ran, so the result is not of today's code: "+inert.Some(after.Changed)+".")
	}
	// Earlier runs of other checks still count, if they were of the same code.
	if same, err := e.Same(ctx, c.run.Checked.Snapshot, before.Commit); same && err == nil {
		checked.Runs = check.Outcomes(slices.Concat(c.run.Checked.Runs, res.Checks))
	}
	res.Next, err = c.end(ctx, func(r *Run) { r.Checked = checked })
	return res, err
}
