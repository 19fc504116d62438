package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// maxIdleSteps is how many steps in a row may start no agent before next is taken to go in circles.
const maxIdleSteps = 50

// A workflow is what differs between an audit, a change and a loop, for [Runner.follow].
type workflow interface {
	// status returns the next steps, and all the open assignments.
	status(ctx context.Context) (op.StatusResult, error)
	// stopsAt reports whether the runner is done, though status has a next step.
	stopsAt(status op.StatusResult) bool
	// supply returns the call of a step that needs arguments, or nil if those take judgement.
	supply(step op.Step, status op.StatusResult) op.Request
	// took is given the result of each call that the runner made as the lead.
	took(result any)
}

// follow takes a workflow's next step until there is none, or the workflow says
// to stop. It returns the status at which it ended.
func (r *Runner) follow(ctx context.Context, w workflow) (op.StatusResult, error) {
	for idle := 0; idle < maxIdleSteps; idle++ {
		status, err := w.status(ctx)
		if err != nil || len(status.Next) == 0 || w.stopsAt(status) {
			return status, err
		}
		agentsBefore := len(r.started)
		if err := r.takeStep(ctx, w, status); err != nil {
			return status, err
		}
		if len(r.started) > agentsBefore {
			idle = 0
		}
	}
	return op.StatusResult{}, stop(ExitFailed, "The next steps go in circles; see finecomb status.")
}

// reassignAbandoned asks again for the work of agents that died, in the run or the loop that
// req names. next would not: it takes an abandoned assignment for the lead's choice to go without it.
//
// Asking is harmless. Only missing work is assigned, and a role is refused if the
// workflow does not have it, if it has nothing left to do, or if its turn has not come.
func reassignAbandoned(ctx context.Context, box *tools.Box, req op.PromptForRole, roles ...op.Role) error {
	noSuchWork := []string{
		op.CodeArgumentInvalid, op.CodeNothingToDo, op.CodeRunInFlight, op.CodeRunEnded,
		op.CodeUntriaged, op.CodeLoopHalted, op.CodeLoopEnded,
	}
	for _, role := range roles {
		req.Role = role
		_, err := tools.Run[any](ctx, box, req)
		refused, ok := errors.AsType[*op.RefusedError](err)
		if !ok || !slices.Contains(noSuchWork, refused.Refusals[0].Code) {
			return err
		}
	}
	return nil
}

// takeStep takes the first of a status's steps, or stops for a person.
func (r *Runner) takeStep(ctx context.Context, w workflow, status op.StatusResult) error {
	step := status.Next[0]
	if step.Actor == op.Worker && len(status.Assignments) > 0 {
		// next names only the first few of the open assignments, so take them from the status.
		return r.workOpen(ctx, status.Assignments)
	}

	call := step.Call
	if len(step.Needs) > 0 {
		call = w.supply(step, status)
	}
	// A boundary is a person's step, but the workflow did not stop at it, so they have agreed.
	mayTake := step.Actor == op.Lead || step.Boundary
	if call == nil || !mayTake {
		return &StopError{Code: ExitPerson, Message: "This needs a person. Afterwards, run this again.", Step: &step}
	}
	if req, ok := call.(op.PromptForRole); ok {
		return r.assignAndWork(ctx, req)
	}

	r.emit(LeadStep{Call: call})
	result, err := tools.Run[any](ctx, r.Box, call)
	if err != nil {
		return err
	}
	w.took(result)
	return nil
}
