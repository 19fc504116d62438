package loop

import (
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// Decide records a person's ruling on findings, on one more round, or to stop.
func (ls *Loops) Decide(ctx context.Context, req op.Decide) (op.DecideResult, error) {
	return edit(ctx, ls, req.Loop, func(s *session) (none op.DecideResult, err error) {
		d := decision{At: s.Home.Now(), Round: s.current().Number, Action: req.Action, IDs: req.IDs, Text: strings.TrimSpace(req.Text)}
		again := op.Do(op.Decide{Loop: s.Name, Text: req.Text},
			"Name what was decided: apply, retain or defer with ids, or extra_round, or stop.", "action").By(op.Person)
		verdict, rules := verdictOfAction[req.Action]
		s.writeDecision(d)
		switch {
		case req.Block+req.Task != "" || req.Round != nil && *req.Round != d.Round:
			err = op.Refuse(op.CodeArgumentInvalid, again,
				"a decision on loop %s is about its current round, %d, and no block or task", s.Name, d.Round)
		case rules:
			err = s.overrule(d, verdict)
		case req.Action == op.ActionExtraRound:
			err = s.grant()
		case req.Action == op.ActionStop && s.Receipt != nil:
			err = s.mustBeLive()
		case req.Action == op.ActionStop:
			err = s.stop(ctx, ending{reason: op.StopRequested, detail: d.Text})
		case req.Action == "":
			err = op.Refuse(op.CodeArgumentMissing, again, "a decision on a loop needs an action: it lifts only what it names")
		default:
			err = op.Refuse(op.CodeArgumentInvalid, again, "action %s is for a task", req.Action)
		}
		if err != nil {
			return none, err
		}
		s.Decisions = append(s.Decisions, d)
		if err := s.commit(ctx); err != nil {
			return none, err
		}
		s.offerFixers(ctx)
		return op.DecideResult{Round: d.Round, Progress: op.Progress{Next: s.next(ctx), Notes: s.notes}}, nil
	})
}

// overrule puts a person's verdict in the place of the lead's.
func (s *session) overrule(d decision, verdict op.Verdict) error {
	if len(d.IDs) == 0 {
		return op.Refuse(op.CodeArgumentMissing, s.decideStep(s.where(escalated)), "%s needs ids: a decision lifts only what it names", d.Action)
	}
	list := op.Do(op.ListFindings{Loop: s.Name}, "List the loop's findings.")
	var ruled []*finding.Finding
	for _, id := range d.IDs {
		f := s.finding(id)
		switch {
		case f == nil || unjudged(f) && s.Receipt == nil:
			return op.Refuse(op.CodeFindingUnknown, list, "loop %s has no triaged finding %.80q", s.Name, id)
		case f.Status == op.Fixed || f.Status == op.Duplicate:
			return op.Refuse(op.CodeFindingNotLive, list, "%s is %s", id, f.Status)
		}
		dispose(f, verdict, d.Text)
		handle(f, func(h *op.Handling) { h.Decision = d.Text })
		ruled = append(ruled, f)
	}
	if s.writeNotes(ruled); s.Receipt != nil {
		s.note("The loop has ended, and its receipt stays as it was. This verdict counts when start_loop runs it again.")
	}
	return nil
}

// grant allows one round past the cap or the budget, also to a loop that ended for want of it.
func (s *session) grant() error {
	switch rounds := len(s.counted()); {
	case s.Receipt != nil && !slices.Contains([]op.StopReason{op.StopCap, op.StopBudget}, s.Receipt.StopReason):
		return s.mustBeLive()
	case s.Granted || rounds < s.Cap && !s.overBudget():
		return op.Refuse(op.CodeNothingToDo, s.owner().Step(), "loop %s may have another round already; they are granted one at a time", s.Name)
	default:
		s.Cap = max(s.Cap, rounds+1)
		s.Granted = true
		s.Receipt = nil
	}
	return nil
}

// verdictOfAction holds the decisions that rule on findings, and what each makes of them.
var verdictOfAction = map[op.Action]op.Verdict{
	op.ActionApply:  op.VerdictApply,
	op.ActionRetain: op.VerdictRetain,
	op.ActionDefer:  op.VerdictDefer,
}
