package backtest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// maxLeadSteps is how many steps in a row a run may ask of its lead.
const maxLeadSteps = 20

// advanceChange takes the lead's steps of a change review. It returns the open
// assignments, or none once the review is done.
func (r *review) advanceChange(ctx context.Context, lead *runner.Runner) ([]op.AssignmentInfo, error) {
	if err := r.openChange(ctx, lead); err != nil {
		return nil, err
	}
	views, err := r.assignmentViews(ctx, lead)
	if err != nil {
		return nil, err
	}
	// Otherwise the run would go on without the work of an agent that died.
	if slices.ContainsFunc(views, func(view op.AssignmentView) bool { return view.State == "abandoned" }) {
		if err := lead.ReassignAbandoned(ctx, r.Run); err != nil {
			return nil, err
		}
	}
	for range maxLeadSteps {
		status, err := tools.Run[op.StatusResult](ctx, lead.Box, op.Status{Run: r.Run})
		if err != nil {
			return nil, err
		}
		if len(status.Assignments) > 0 {
			return status.Assignments, nil
		}
		if len(status.Next) == 0 || status.Runs[0].Outcome != "" {
			return nil, r.collectChange(ctx, lead)
		}
		step := status.Next[0]
		if _, finishes := step.Call.(op.FinishChange); finishes {
			return nil, r.collectChange(ctx, lead)
		}
		if step.Actor != op.Lead || len(step.Needs) > 0 {
			return nil, fmt.Errorf("run %s in %s needs a person: %s", r.Run, r.checkout(), step.Why)
		}
		if _, err := tools.Run[any](ctx, lead.Box, step.Call); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the run's next steps go in circles")
}

// openChange opens the review's only run. A second would recall the first.
func (r *review) openChange(ctx context.Context, lead *runner.Runner) error {
	if r.Run != "" {
		return nil
	}
	req := op.OpenChange{Depth: op.Depth(r.arm.kind), Base: "main"}
	// An earlier call may have stopped between opening the run and saving its id.
	run, err := lead.Workspace.Unfinished(ctx, req)
	if err != nil {
		return err
	}
	if run == "" {
		opened, err := tools.Run[op.OpenResult](ctx, lead.Box, req)
		if err != nil {
			return err
		}
		run = opened.Run
	}
	if run == "" {
		return errors.New("finecomb found nothing to review in this case")
	}
	r.Run = run
	return r.save()
}

// collectChange finishes the run, which gives the same result if it was finished before.
func (r *review) collectChange(ctx context.Context, lead *runner.Runner) error {
	result, err := tools.Run[op.ChangeResult](ctx, lead.Box, op.FinishChange{Run: r.Run})
	if err != nil {
		return err
	}
	if result.Outcome == op.OutcomeFailed {
		return fmt.Errorf("the review failed at %s; delete %s to begin it again", result.FailedAt, r.dir)
	}
	filed, err := tools.Run[op.FindingsResult](ctx, lead.Box, op.ListFindings{Run: r.Run, Full: true})
	if err != nil {
		return err
	}
	if err := r.countWork(ctx, lead); err != nil {
		return err
	}
	shown := slices.Concat(result.Findings, result.Borderline)
	for _, f := range shown {
		r.Findings = append(r.Findings, findingOf(f, true))
	}
	for _, f := range filed.Findings {
		if !slices.ContainsFunc(shown, func(s op.Finding) bool { return s.ID == f.ID }) {
			r.Findings = append(r.Findings, findingOf(f, false))
		}
	}
	r.Served = result.Served
	r.Gaps = result.Gaps
	r.Done = true
	return nil
}
