package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

// An Errand is one call of advance. It takes those steps of next that need no
// judgement, by the very operations that the lead would call, and so through
// the same gates. Each step is a transaction of its own.
type Errand struct {
	Request op.Advance
	Result  op.AdvanceResult
	// taken holds the steps so far. None is taken twice, so an errand ends.
	taken []string
	// refused holds the steps that were refused. The errand goes on, since other blocks do not depend on them.
	refused []refusedStep
	// judged says that the request's judgement is in the journal.
	judged bool
}

type refusedStep struct {
	key string
	why *op.RefusedError
}

// NewErrand returns an errand that has done nothing yet, or refuses.
func NewErrand(req op.Advance) (Errand, error) {
	req.Judgement = strings.TrimSpace(req.Judgement)
	if req.Block == "" && req.Judgement != "" {
		return Errand{}, op.Refuse(op.CodeArgumentMissing, op.Do(req, "Name the block that you have judged.", "block"),
			"judgement needs block")
	}
	if req.Block != "" && req.Judgement == "" {
		return Errand{}, op.Refuse(op.CodeArgumentMissing, op.Do(op.Advance{}, "With no reports to judge, call it without arguments."),
			"block needs judgement")
	}
	return Errand{Request: req}, nil
}

// A Turn is what one transaction of an errand came to.
type Turn struct {
	// Errand is the errand after it.
	Errand Errand
	// Step is the step that it chose, if any. It is set even if that step has failed.
	Step *op.Step
	// Fixer, if set, is the step that is due. It needs the writer's lease, so
	// the caller takes it, outside any transaction, and tells Errand.Assigned.
	Fixer *op.PromptForRole
	// Over says that no step was left, and that the errand's result is complete.
	Over bool
}

// TakeTurn takes the errand's next step. It leaves e as it is, since a transaction may be run again.
func (a *Audit) TakeTurn(ctx context.Context, e Errand) (Turn, error) {
	if e.Request.Block != "" {
		if _, err := a.block(e.Request.Block); err != nil {
			return Turn{}, err
		}
	}
	next, err := a.nextFrom(ctx, e.Request.Block)
	if err != nil {
		return Turn{}, err
	}
	i := slices.IndexFunc(next, func(step op.Step) bool {
		// Without a fix gate the user may want a report only, so a fixer is the lead's choice.
		return e.takes(step) && (a.Def.FixGate != "" || !asksFor(step, op.RoleFix))
	})
	if i < 0 {
		err = a.finish(&e, next)
		return Turn{Errand: e, Over: true}, err
	}
	e.taken = append(e.taken, stepKey(next[i]))
	if call, ok := next[i].Call.(op.PromptForRole); ok && call.Role == op.RoleFix {
		return Turn{Errand: e, Step: &next[i], Fixer: &call}, nil
	}
	err = a.perform(ctx, &e, next[i].Call)
	return Turn{Errand: e, Step: &next[i]}, err
}

func stepKey(step op.Step) string { return step.Call.Tool() + ojson.Line(step.Call) }

// takes reports whether a step is the errand's to take.
func (e *Errand) takes(step op.Step) bool {
	if step.Actor != op.Lead || slices.Contains(e.taken, stepKey(step)) || e.wasRefused(step) {
		return false
	}
	if call, ok := step.Call.(op.WriteJournal); ok {
		return call.Block == e.Request.Block
	}
	return routine(step)
}

// routine reports whether a step needs no judgement. To redo finished work, to
// go back, or to give up a report that has gone missing does need some.
func routine(step op.Step) bool {
	if step.Actor != op.Lead || len(step.Needs) > 0 {
		return false
	}
	switch call := step.Call.(type) {
	case op.ImportDraft:
		return true
	case op.SetStatus:
		return call.Status.IsHunted() && call.Reports == nil
	case op.PromptForRole:
		return !call.Restart
	}
	return false
}

// perform makes the call of a step that the errand takes.
func (a *Audit) perform(ctx context.Context, e *Errand, call op.Request) error {
	switch call := call.(type) {
	case op.WriteJournal:
		call.Text = e.Request.Judgement
		res, err := a.WriteJournal(ctx, call)
		e.judged = true
		e.did(res, "Journaled your judgement of block %s.", call.Block)
		return err
	case op.ImportDraft:
		res, err := a.ImportDraft(ctx, call)
		e.did(res.Progress, "Imported the draft of block %s: %s.", call.Block, inert.Some(res.Imported))
		return err
	case op.SetStatus:
		res, err := a.SetStatus(ctx, call)
		if call.Status == op.Closed {
			res.Notes = append(res.Notes, "Block "+call.Block+" is closed: commit "+record.Dir+".")
		}
		e.did(res.Progress, "Moved block %s to %s.", call.Block, call.Status)
		return err
	case op.PromptForRole:
		res, err := a.PromptForRole(ctx, call)
		e.Assigned(res)
		return err
	}
	return fmt.Errorf("advance cannot call %s", call.Tool())
}

func (e *Errand) did(progress op.Progress, format string, args ...any) {
	e.Result.Done = append(e.Result.Done, fmt.Sprintf(format, args...))
	e.Result.Notes = append(e.Result.Notes, progress.Notes...)
}

// Assigned adds the assignments that a step has opened to the result.
func (e *Errand) Assigned(res op.PromptResult) {
	if len(res.Assignments) > 0 {
		e.did(res.Progress, "Assigned role %s.", res.Assignments[0].Role)
		e.Result.Assignments = append(e.Result.Assignments, res.Assignments...)
		e.Result.Rest = res.Rest
	}
}

// PassOver has the errand go on without a step that was refused.
func (e *Errand) PassOver(step op.Step, why *op.RefusedError) {
	e.refused = append(e.refused, refusedStep{key: stepKey(step), why: why})
}

func (e *Errand) wasRefused(step op.Step) bool {
	return slices.ContainsFunc(e.refused, func(r refusedStep) bool { return r.key == stepKey(step) })
}

// Stopped ends an errand that cannot go on after some steps were done. That
// is no refusal of the call, which has changed something; the fixes come next.
func (e *Errand) Stopped(why *op.RefusedError) {
	e.refused = append(e.refused, refusedStep{why: why})
	e.reportRefused()
	e.noteUnjudged("the call stopped before it was written. Give it again when next asks for it")
}

// reportRefused puts the refusals in the result's notes, and their fixes in its next.
func (e *Errand) reportRefused() {
	var refusals []op.Refusal
	for _, step := range e.refused {
		refusals = append(refusals, step.why.Refusals...)
	}
	for _, r := range refusals[:min(len(refusals), assignment.MaxSteps)] {
		e.Result.Notes = append(e.Result.Notes, fmt.Sprintf("A step was refused: %s (%s).", r.Message, r.Code))
		e.Result.Next = append(e.Result.Next, r.Fix)
	}
	e.Result.Next = distinct(e.Result.Next)
}

func (e *Errand) unjudged() bool { return e.Request.Judgement != "" && !e.judged }

func (e *Errand) noteUnjudged(why string) {
	if e.unjudged() {
		e.Result.Notes = append(e.Result.Notes, "Your judgement is not in the journal: "+why+".")
	}
}

// finish completes the result of an errand that has no step of next left to take.
func (a *Audit) finish(e *Errand, next []op.Step) error {
	if len(e.refused) > 0 {
		if len(e.Result.Done) == 0 {
			return e.refused[0].why
		}
		e.reportRefused()
		e.noteUnjudged("its step was not due, or was refused. Give it again if next asks for it")
		e.Result.Next = append(e.Result.Next, a.byAdvance(slices.DeleteFunc(next, e.wasRefused))...)
		return nil
	}
	if e.unjudged() && len(e.Result.Done) == 0 {
		return op.Refuse(op.CodeBlockStatus, op.Do(op.Advance{}, "See what is due. For any other remark, use write_journal."),
			"block %s awaits no judgement now: one is due once its verifier has reported, and only once", e.Request.Block)
	}
	e.noteUnjudged("block " + e.Request.Block + " did not await one")
	e.Result.Next = a.byAdvance(next)
	return nil
}

// byAdvance returns next for a lead who uses advance. It ends with the call
// that is due once the workers have reported, which spares asking for it.
func (a *Audit) byAdvance(next []op.Step) []op.Step {
	steps := slices.Clone(next)
	for i, step := range steps {
		if call, ok := step.Call.(op.WriteJournal); ok && a.Def.Block(call.Block) != nil {
			steps[i] = op.Do(op.Advance{Block: call.Block}, step.Why, "judgement")
		}
	}
	if !slices.ContainsFunc(steps, func(step op.Step) bool { return step.Dispatch != "" }) {
		return steps
	}
	for _, work := range a.open() {
		if work.Role == op.RoleVerify && a.State.Entry(work.Block).Status() == op.Hunted {
			def := a.Def.Block(work.Block)
			why := appraisal(def, def.ReportPath(record.ReportName{Role: op.RoleHunter}), a.reportPath(work))
			return append(steps, op.Do(op.Advance{Block: def.ID}, "Wait for the verifier. "+why, "judgement"))
		}
	}
	return append(steps, op.Do(op.Advance{}, "Once the workers have reported."))
}
