package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// fixLoopPrefix and a run's id name the loop that fixes that run's findings.
const fixLoopPrefix = "fix-"

// Fix has a finished review's findings fixed in the checkout, and the fixes reviewed.
// It goes on with that run's loop if there is one, and returns the loop as it ended.
func (r *Runner) Fix(ctx context.Context, run string) (op.LoopView, error) {
	var none op.LoopView
	loop := &loopWorkflow{runner: r, name: fixLoopPrefix + run}
	loop.resumed = slices.Contains(r.Workspace.Loops(), loop.name)
	if _, err := tools.Run[any](ctx, r.Box, op.StartLoop{Name: loop.name, Run: run, Preset: op.PresetLight}); err != nil {
		return none, err
	}
	r.emit(Fixing{Loop: loop.name})
	if _, err := r.follow(ctx, loop); err != nil {
		return none, err
	}
	if loop.view.Receipt == nil {
		// It has halted. Ending it leaves its findings open, and the checkout free.
		end := op.EndRound{Loop: loop.name, Stop: "a finding needs a person, and the run is unattended"}
		if _, err := tools.Run[any](ctx, r.Box, end); err != nil {
			return none, err
		}
	}
	return r.Workspace.Loop(ctx, loop.name)
}

// EndEarlierFixes ends the loops that Fix began for other runs, and that were
// interrupted. run has taken over all that they left open.
func (r *Runner) EndEarlierFixes(ctx context.Context, run op.RunSummary) error {
	for _, name := range r.Workspace.Loops() {
		id, isOurs := strings.CutPrefix(name, fixLoopPrefix)
		if !isOurs || id == run.Run {
			continue
		}
		// A name that leads to no run of this branch is somebody else's.
		if source, err := r.Workspace.Run(ctx, id); err != nil || source.Branch != run.Branch {
			continue
		}
		if view, err := r.Workspace.Loop(ctx, name); err != nil || view.Receipt != nil {
			continue
		}
		if _, err := tools.Run[any](ctx, r.Box, op.Abandon{Loop: name, Reason: "run " + run.Run + " has taken over"}); err != nil {
			return err
		}
	}
	return nil
}

// A loopWorkflow takes a loop to its receipt, or to a halt.
type loopWorkflow struct {
	runner *Runner
	name   string
	// resumed says that the loop was started earlier, so agents may have died in it.
	resumed bool
	// view is the loop as of the latest status.
	view op.LoopView
}

func (w *loopWorkflow) status(ctx context.Context) (op.StatusResult, error) {
	if w.resumed {
		if err := reassignAbandoned(ctx, w.runner.Box, op.PromptForRole{Loop: w.name}, op.RoleReviewer, op.RoleFix); err != nil {
			return op.StatusResult{}, err
		}
	}
	var err error
	w.view, err = w.runner.Workspace.Loop(ctx, w.name)
	if err != nil {
		return op.StatusResult{}, err
	}
	return tools.Run[op.StatusResult](ctx, w.runner.Box, op.Status{Loop: w.name})
}

func (w *loopWorkflow) stopsAt(status op.StatusResult) bool {
	_, halted := status.Next[0].Call.(op.Decide)
	return halted
}

// supply triages by rule, since there is no model to judge.
func (w *loopWorkflow) supply(step op.Step, _ op.StatusResult) op.Request {
	call, ok := step.Call.(op.Triage)
	if !ok {
		return nil
	}
	pending := slices.DeleteFunc(slices.Clone(w.view.Findings), func(f op.Finding) bool { return f.Triage.Verdict != "" })
	for _, f := range pending {
		call.Verdicts = append(call.Verdicts, w.verdictOn(f, pending))
	}
	return call
}

// verdictOn hands a finding to the fixer, who must reproduce it first. In the last round
// it leaves it open instead, since nobody would review that fix. It never closes one.
func (w *loopWorkflow) verdictOn(f op.Finding, pending []op.Finding) op.TriageVerdict {
	// A duplicate is closed, so its original must be as grave, and have a test if it has one.
	standsForIt := func(other op.Finding) bool {
		saysAsMuch := other.Severity.Rank() >= f.Severity.Rank() && (other.Reproduced || !f.Reproduced)
		return other.ID == f.DupOf && other.DupOf == "" && saysAsMuch
	}
	switch {
	case slices.ContainsFunc(pending, standsForIt):
		return op.TriageVerdict{ID: f.ID, Verdict: op.VerdictDuplicate, DupOf: f.DupOf, Evidence: "Its verifier called it the same."}
	case w.view.Reviews >= w.view.Cap:
		const why = "Found in the last round of an unattended run. Nobody has judged it."
		return op.TriageVerdict{ID: f.ID, Verdict: op.VerdictEscalate, Evidence: why}
	}
	evidence := "An unattended run passes it on unjudged, and no verifier has confirmed it."
	if f.Verdict == op.RulingConfirmed {
		evidence = "An unattended run passes it on. Its verifier confirmed it: " + cmp.Or(f.Reasoning, "no reason was kept.")
	}
	// Nobody has seen that the fix keeps behaviour, so it is not green.
	return op.TriageVerdict{ID: f.ID, Verdict: op.VerdictApply, Class: op.Amber, Evidence: evidence}
}

func (*loopWorkflow) took(any) {}
