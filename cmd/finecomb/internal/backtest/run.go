package backtest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// RunOptions say which reviews to work on.
type RunOptions struct {
	// Cases are names; none means all.
	Cases []string
	Arms  []string
	// Restart replaces the assignments that an agent with a shell began and did not submit.
	Restart bool
}

// Run takes every arm's review of every case as far as it can go. A fault in one
// review does not hold up the others.
func (s Set) Run(ctx context.Context, agents Agents, opts RunOptions) error {
	arms, err := parseArms(opts.Arms)
	if err != nil {
		return err
	}
	cases, err := s.chosenCases(opts.Cases)
	if err != nil {
		return err
	}
	var reviews []*review
	for _, c := range cases {
		for _, a := range arms {
			if a.suits(c) {
				reviews = append(reviews, s.newReview(c, a))
			}
		}
	}
	if len(reviews) == 0 {
		return errors.New("none of these arms suits these cases: a tree takes plain or audit, and a change plain or a depth")
	}

	var faults []error
	done := 0
	for _, r := range reviews {
		err := s.advance(ctx, r, agents, opts.Restart)
		switch {
		case stopsAll(ctx, err):
			return errors.Join(append(faults, err)...)
		case err != nil:
			faults = append(faults, fmt.Errorf("%s: %w", r, err))
		case r.Done:
			done++
		}
	}
	next := "Run this again when agents have finished."
	if done == len(reviews) {
		next = "Next: finecomb backtest score"
	}
	agents.logf("%d of %s done. %s", done, plural.Count(len(reviews), "review"), next)
	return errors.Join(faults...)
}

// advance works on one review until it is done or waits for agents with a shell.
func (s Set) advance(ctx context.Context, r *review, agents Agents, restart bool) error {
	checkout, release, err := s.claim(r.dir, r.of)
	if err != nil {
		return err
	}
	defer release()
	if err := r.load(); err != nil || r.Done {
		return err
	}
	lead, err := agents.Runner(ctx, checkout)
	if err != nil {
		return err
	}
	if lead.Launcher != nil {
		agents.logf("%s:", r)
	}

	if r.arm.kind == plainArm {
		err = r.runPlain(ctx, lead, agents)
	} else {
		err = r.runAssignments(ctx, lead, agents, restart)
	}
	// What was spent counts even if the work failed.
	r.Spend = r.Spend.plus(spendOf(lead.Spent()))
	if r.Done {
		agents.logf("%s: done, with %s filed", r, plural.Count(len(r.Findings), "finding"))
	}
	return errors.Join(err, r.save())
}

func (r *review) runPlain(ctx context.Context, lead *runner.Runner, agents Agents) error {
	if lead.Launcher == nil {
		agents.logf("%s: waits for its findings file", r)
		return agents.printJob(r.plainPrompt())
	}
	if _, err := lead.Prompt(ctx, runner.Prompt{Name: "plain reviewer", Text: r.plainPrompt(), Shell: true}); err != nil {
		return err
	}
	if err := r.collectPlain(); err != nil || r.Done {
		return err
	}
	return fmt.Errorf("the agent did not write %s; run this again", r.plainFile())
}

// runAssignments works on a review by finecomb.
func (r *review) runAssignments(ctx context.Context, lead *runner.Runner, agents Agents, restart bool) error {
	advance := r.advanceChange
	if r.arm.kind == auditArm {
		advance = r.advanceAudit
	}
	if restart {
		if err := r.abandonBegun(ctx, lead); err != nil {
			return err
		}
	}
	for {
		open, err := advance(ctx, lead)
		if err != nil || r.Done {
			return err
		}
		for _, work := range open {
			if !slices.Contains(r.Assignments, work.Assignment) {
				r.Assignments = append(r.Assignments, work.Assignment)
			}
		}
		if err := r.save(); err != nil {
			return err
		}
		if lead.Launcher == nil {
			return r.printWaiting(ctx, lead, agents, open)
		}
		if err := lead.Work(ctx, open); err != nil {
			return err
		}
	}
}

// printWaiting prints a job for each open assignment that no agent has begun.
func (r *review) printWaiting(ctx context.Context, lead *runner.Runner, agents Agents, open []op.AssignmentInfo) error {
	begun := 0
	for _, work := range open {
		view, err := lead.Workspace.Assignment(ctx, work.Assignment)
		if err != nil {
			return err
		}
		if view.Begun {
			begun++
		} else if err := agents.printJob(agents.workerPrompt(work, r.checkout())); err != nil {
			return err
		}
	}
	if begun == 0 {
		agents.logf("%s: %d waiting", r, len(open))
	} else {
		agents.logf("%s: %d waiting, %d begun (if their agents are gone, pass --restart)", r, len(open)-begun, begun)
	}
	return nil
}

// assignmentViews returns every assignment that the review has handed out, as it stands now.
func (r *review) assignmentViews(ctx context.Context, lead *runner.Runner) ([]op.AssignmentView, error) {
	var views []op.AssignmentView
	for _, id := range r.Assignments {
		view, err := lead.Workspace.Assignment(ctx, id)
		if err != nil {
			return nil, err
		}
		views = append(views, view)
	}
	return views, nil
}

// abandonBegun ends the assignments that were begun and not submitted. What they filed is kept.
func (r *review) abandonBegun(ctx context.Context, lead *runner.Runner) error {
	views, err := r.assignmentViews(ctx, lead)
	if err != nil {
		return err
	}
	for _, view := range views {
		if view.State != "open" || !view.Begun {
			continue
		}
		abandon := op.Abandon{Assignment: view.Assignment, Reason: "its agent is gone"}
		if _, err := tools.Run[any](ctx, lead.Box, abandon); err != nil {
			return err
		}
	}
	return nil
}

// countWork adds up the assignments that an agent worked on, and the bytes that they were served.
func (r *review) countWork(ctx context.Context, lead *runner.Runner) error {
	views, err := r.assignmentViews(ctx, lead)
	if err != nil {
		return err
	}
	for _, view := range views {
		if view.Begun || view.State == "submitted" {
			r.Agents++
		}
		r.Served += view.Served
	}
	return nil
}
