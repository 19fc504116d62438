package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// maxNamed bounds the findings that one step names.
const maxNamed = 30

// next returns what to do now. It is empty once the loop has ended.
func (s *session) next(ctx context.Context) []op.Step {
	if s.Receipt != nil {
		return nil
	}
	if s.unread {
		return []op.Step{s.owner().Step()}
	}
	steps, err := s.steps(ctx)
	if err != nil {
		s.note("The next step could not be worked out: %v", err)
		return []op.Step{op.Do(op.EndRound{Loop: s.Name},
			"Mend that and call status; or, if the user agrees, end the loop.", "stop").By(op.Person)}
	}
	return steps[:min(len(steps), assignment.MaxSteps)]
}

func (s *session) steps(ctx context.Context) ([]op.Step, error) {
	if err := s.mustBeLive(); err != nil {
		return nil, err
	}
	if s.current().reviewing() {
		if steps, err := s.reviewSteps(ctx); err != nil || len(steps) > 0 {
			return steps, err
		}
	}
	switch held := s.where(halting); {
	case s.current().over():
		return []op.Step{op.Do(op.EndRound{Loop: s.Name}, "Begin the round that was granted.")}, nil
	case len(held) > 0:
		return []op.Step{s.decideStep(held)}, nil
	case slices.ContainsFunc(s.reviewed(), s.wantsFixer):
		return append([]op.Step{s.fixStep()}, s.atWork()...), nil
	case len(s.atWork()) > 0:
		return s.atWork(), nil
	}
	var steps []op.Step
	for _, at := range s.reviewed() {
		checks, err := s.checksOf(ctx, at, at.review.Checked)
		if err != nil {
			return nil, err
		}
		if checks.owed && !checks.futile {
			step := op.Do(op.RunChecks{Checks: checks.unrun},
				"Run the checks on the fixed code of "+at.Name+"; without them the loop cannot be DONE.")
			if len(s.sites) > 1 || at.Path != "." {
				step.Repo = at.Repo.Root
			}
			steps = append(steps, step)
		}
	}
	return append(steps, op.Do(op.EndRound{Loop: s.Name}, "End the round: the server begins another or gives the receipt."+s.missing())), nil
}

// reviewSteps are those of a round that has not been triaged; none if it found nothing.
func (s *session) reviewSteps(ctx context.Context) ([]op.Step, error) {
	if why, err := s.void(ctx); err != nil {
		return nil, err
	} else if why != "" {
		step := s.voidStep()
		step.Why = "The round is void: " + why + ". " + step.Why
		return []op.Step{step}, nil
	}
	if steps := s.atWork(); len(steps) > 0 {
		return steps, nil
	}
	pending, err := s.pending(ctx)
	if err != nil || s.unreviewed() == "" && len(pending) == 0 && !slices.ContainsFunc(s.reviewed(), s.wantsFixer) {
		return nil, err
	}
	if s.unreviewed() != "" {
		return []op.Step{op.Do(op.EndRound{Loop: s.Name},
			"End the loop as BLOCKED, or assign the reviewers again first: "+s.unreviewed()+".")}, nil
	}
	return []op.Step{s.triageStep(pending)}, nil
}

// missing warns of the lenses that have not reported, while they can still be assigned.
func (s *session) missing() string {
	for _, at := range s.reviewed() {
		if len(at.review.Missing) > 0 && !s.current().Triaged {
			return fmt.Sprintf(" It leaves a gap, unless you first assign these again with prompt_for_role: %v.", at.review.Missing)
		}
	}
	return ""
}

func (s *session) voidStep() op.Step {
	return op.Do(op.EndRound{Loop: s.Name},
		"Once nobody is editing, have the code reviewed again; a void round does not count against the cap.")
}

func (s *session) triageStep(pending []*finding.Finding) op.Step {
	if len(pending) == 0 {
		return op.Do(op.Triage{Loop: s.Name, Verdicts: []op.TriageVerdict{}},
			"The review found nothing new. This assigns a fixer to the findings that were approved before.")
	}
	ids := finding.IDs(pending)
	named := strings.Join(ids[:min(len(ids), maxNamed)], ", ")
	if len(ids) > maxNamed {
		named += fmt.Sprintf(" and %d more", len(ids)-maxNamed)
	}
	return op.Do(op.Triage{Loop: s.Name}, "Read the findings with list_findings (loop, full), check each in the source, and give all a verdict: "+named+"."+s.missing(), "verdicts")
}

func (s *session) decideStep(held []*finding.Finding) op.Step {
	held = held[:min(len(held), maxNamed)]
	why := "Show the user these findings in full. They may have them fixed (apply), call them no defect (retain), put them off (defer) or stop the loop."
	if len(held) > 0 && held[0].Triage.Halts != "" {
		why = inert.Name(held[0].ID) + " halts the round: " + inert.Clip(inert.Line(held[0].Triage.Halts), 200) + ". " + why
	}
	step := op.Do(op.Decide{Loop: s.Name, IDs: finding.IDs(held)}, why, "action", "text").By(op.Person)
	if len(held) == 0 {
		step.Needs = append(step.Needs, "ids")
	}
	return step
}

func (s *session) fixStep() op.Step {
	return op.Do(op.PromptForRole{Role: op.RoleFix, Loop: s.Name}, "Have the approved findings fixed. Hand each dispatch to a fresh subagent.")
}

// result returns the loop as start_loop and end_round give it.
func (s *session) result(ctx context.Context) op.RoundResult {
	res := op.RoundResult{
		Loop: s.Name, Round: s.current().Number, Receipt: s.Receipt, Assignments: s.workers(), Escalations: finding.Views(s.where(escalated)),
	}
	for _, at := range s.reviewed() {
		res.Runs = append(res.Runs, at.review.RunSummary)
	}
	res.Rest = new(op.Do(op.ListFindings{Loop: s.Name, Status: op.Open, Full: true}, "List the escalations; status lists the assignments."))
	// The assignments are all in this result, and their steps would only repeat them.
	res.Next = s.next(ctx)
	if len(res.Next) > 0 && res.Next[0].Actor == op.Worker {
		res.Next = res.Next[:1]
	}
	res.Notes = s.notes
	return res
}
