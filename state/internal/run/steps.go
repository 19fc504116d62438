package run

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// Next returns what to do now. It is empty once the run is over.
func (r *Run) Next() []op.Step {
	r.loadAll()
	if steps := r.stepsOfWorkers(); len(steps) > 0 {
		return steps[:min(len(steps), assignment.MaxSteps)]
	}
	return r.workflow.Next(r)
}

// stepsOfWorkers returns the next step of each worker that has not ended.
func (r *Run) stepsOfWorkers() []op.Step {
	var steps []op.Step
	for _, w := range r.assignmentsWhere(isOpen) {
		step := r.stepsOf(w)[0]
		if !w.Solo {
			step.Dispatch = w.Dispatch()
		}
		steps = append(steps, step)
	}
	return steps
}

// stepsOf returns all that one worker has left to do.
func (r *Run) stepsOf(w *assignment.Assignment) []op.Step {
	return w.Steps(r.unfinishedWork(w), r.submitStep(w))
}

func (r *Run) submitStep(w *assignment.Assignment) op.Step {
	needs := append([]string{"summary"}, r.owedArguments(w)...)
	why := "End the assignment with its report."
	// A report without these verdicts is accepted, so prior is not among its needs.
	if asked := slices.Concat(finding.IDs(Distinct(r.carriedTo(w))), r.concernsOf(w)); len(asked) > 0 {
		why += " In prior, rule on " + inert.Some(asked) + ": silence closes no finding."
	}
	return w.Step(op.SubmitReport{Assignment: w.ID}, why, needs...)
}

// MustHaveReported refuses while any of these workers is still at work.
func MustHaveReported(open []op.AssignmentInfo) error {
	if len(open) == 0 {
		return nil
	}
	var names []string
	for _, w := range open {
		names = append(names, cmp.Or(string(w.Lens), string(w.Role)))
	}
	const why = "Wait for them. If one has died, restart it with prompt_for_role, or abandon it: the review then has a gap, and cannot be clean."
	fix := op.Do(op.Abandon{Assignment: open[0].Assignment}, why, "reason")
	return op.Refuse(op.CodeRunInFlight, fix, "these have not reported: %s", strings.Join(slices.Compact(names), ", "))
}
