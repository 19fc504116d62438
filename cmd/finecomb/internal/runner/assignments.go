package runner

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// The usual caps on an agent's turns. Only a hunter does nothing but read.
const (
	hunterTurns = 110
	otherTurns  = 330
)

// assignAndWork opens the assignments of a role, and gives each to a fresh agent.
func (r *Runner) assignAndWork(ctx context.Context, req op.PromptForRole) error {
	if err := r.mustBeClean(ctx, req.Role); err != nil {
		return err
	}
	opened, err := tools.Run[op.PromptResult](ctx, r.Box, req)
	if err != nil {
		return err
	}
	abandoned, err := r.abandonBegun(ctx, opened.Assignments)
	if err != nil {
		return err
	}
	if abandoned {
		opened, err = tools.Run[op.PromptResult](ctx, r.Box, req)
		if err != nil {
			return err
		}
	}
	return r.workAll(ctx, opened.Assignments)
}

// workOpen gives agents the assignments that were open already. If any had been
// begun it only abandons those, and the next status leads to their replacements.
func (r *Runner) workOpen(ctx context.Context, open []op.AssignmentInfo) error {
	abandoned, err := r.abandonBegun(ctx, open)
	if err != nil || abandoned {
		return err
	}
	for _, a := range open {
		if err := r.mustBeClean(ctx, a.Role); err != nil {
			return err
		}
	}
	return r.workAll(ctx, open)
}

// abandonBegun abandons the assignments that another agent has begun, and reports
// whether there were any. A fresh agent must not inherit receipts for what it never saw.
func (r *Runner) abandonBegun(ctx context.Context, open []op.AssignmentInfo) (bool, error) {
	abandoned := false
	for _, a := range open {
		view, err := r.Workspace.Assignment(ctx, a.Assignment)
		if err != nil {
			return false, err
		}
		if !view.Begun {
			continue
		}
		r.emit(AgentReplaced{Agent: agentFor(a)})
		if err := r.abandon(ctx, a.Assignment, "an unattended run took over"); err != nil {
			return false, err
		}
		abandoned = true
	}
	return abandoned, nil
}

func (r *Runner) abandon(ctx context.Context, assignment, reason string) error {
	_, err := tools.Run[any](ctx, r.Box, op.Abandon{Assignment: assignment, Reason: reason})
	return err
}

// mustBeClean keeps a fix, and its review, apart from the user's uncommitted work.
func (r *Runner) mustBeClean(ctx context.Context, role op.Role) error {
	if r.AllowDirty || role != op.RoleFix && role != op.RoleFixReview {
		return nil
	}
	dirty, err := r.Workspace.Uncommitted(ctx)
	if err != nil || len(dirty) == 0 {
		return err
	}
	return stop(ExitDirty, "The role %s needs a clean tree. Commit or remove these, or pass --allow-dirty: %s",
		role, inert.Some(dirty))
}

// A batch is what the agents of one [Runner.workAll] share.
type batch struct {
	// stopAll ends the agents at work.
	stopAll context.CancelCauseFunc
	// failed is set as soon as an agent is known to have failed, before that is on record.
	failed atomic.Bool
}

// workAll gives each assignment to an agent, Jobs at a time. After a failure it
// starts no more, since a spent quota would fail them all, and lets the others finish.
func (r *Runner) workAll(ctx context.Context, waiting []op.AssignmentInfo) error {
	ctx, stopAll := context.WithCancelCause(ctx)
	defer stopAll(nil)
	b := &batch{stopAll: stopAll}

	var failure error
	ended := make(chan error)
	jobs := max(r.Jobs, 1)
	running := 0
	for len(waiting) > 0 && failure == nil && !b.failed.Load() {
		if running == jobs {
			failure = <-ended
			running--
			continue
		}
		startingNow := min(len(waiting), jobs-running)
		run, err := r.admit(agentFor(waiting[0]), startingNow)
		if err != nil {
			failure = err
			break
		}
		waiting = waiting[1:]
		running++
		go func() { ended <- r.work(ctx, b, run) }()
	}
	for range running {
		failure = cmp.Or(failure, <-ended)
	}
	return failure
}

// work runs one agent on its assignment, and settles that however the agent ends.
func (r *Runner) work(ctx context.Context, b *batch, run *agentRun) error {
	dirtyBefore, err := r.Workspace.Uncommitted(ctx)
	if err != nil {
		run.end(notStarted())
		return Interrupted(ctx, err)
	}
	a := run.agent.AssignmentInfo
	job := agent.Job{Agent: a.Role.Agent(a.Agent), Prompt: a.Dispatch, MaxTurns: otherTurns}
	if a.Role == op.RoleHunter {
		job.MaxTurns = hunterTurns
	}
	result, err := r.launch(ctx, run, job, b.stopAll)
	if err != nil {
		return err
	}
	// The record must be brought up to date even after a signal.
	return r.settle(context.WithoutCancel(ctx), b, run.agent, result, dirtyBefore)
}

// settle finds out whether an agent did its work, and records what it spent. It
// believes the record, not the agent: one that has not submitted a report has failed.
func (r *Runner) settle(ctx context.Context, b *batch, who Agent, result agent.Result, dirtyBefore []string) error {
	view, viewErr := r.Workspace.Assignment(ctx, who.Assignment)
	dirtyNow, dirtyErr := r.Workspace.Uncommitted(ctx)
	if err := cmp.Or(viewErr, dirtyErr); err != nil {
		result.Failure = err.Error()
		r.emit(AgentEnded{Agent: who, Usage: result.Usage})
		return err
	}
	result.Dirty = slices.DeleteFunc(dirtyNow, func(path string) bool { return slices.Contains(dirtyBefore, path) })

	var failure error
	submitted := view.State == "submitted"
	if !submitted {
		b.failed.Store(true)
		result.Failure = failureText(result, "it ended without a report")
		failure = stop(ExitFailed, "%s failed: %s. What it filed is kept; run this again to go on.", who.Name, result.Failure)
		if result.OverBudget {
			failure = r.Account.exhausted()
		}
	}
	r.emit(AgentEnded{Agent: who, Usage: result.Usage, Done: submitted, Findings: len(view.Findings)})

	if view.State == "open" {
		if err := r.abandon(ctx, who.Assignment, result.Failure); err != nil {
			r.emit(AssignmentLeftOpen{Agent: who, Err: err})
		}
	}
	// Only an audit has a journal.
	if who.Run == "" {
		if err := r.Workspace.LogUsage(ctx, who.Assignment, result.Usage); err != nil {
			failure = cmp.Or(failure, stop(ExitUnlogged, "%s: its spend could not be journalled: %v", who.Name, err))
		}
	}
	return cmp.Or(stopFor(result.Stopped), failure)
}
