package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/op"
)

// maxVoid is how many void rounds in a row end a loop.
const maxVoid = 3

// An ending is why a loop stops. status is set only if the host has named one.
type ending struct {
	reason op.StopReason
	detail string
	status op.LoopStatus
}

// EndRound ends the round, and opens the next one unless a stopping rule holds.
func (ls *Loops) EndRound(ctx context.Context, req op.EndRound) (op.RoundResult, error) {
	return edit(ctx, ls, req.Loop, func(s *session) (none op.RoundResult, err error) {
		if s.Receipt != nil {
			return s.result(ctx), nil
		}
		if req.Tokens > 0 && !s.current().over() {
			s.current().Tokens = &req.Tokens
		}
		end := ending{reason: op.StopRequested, detail: strings.TrimSpace(req.Stop), status: req.Status}
		if req.Status != "" {
			end.reason = op.StopHost
		} else if end.detail == "" {
			end, err = s.conclude(ctx)
			if err != nil {
				return none, err
			}
		}
		if end.reason == "" {
			if opened, err := s.openRound(ctx, op.EndRound{Loop: s.Name}, nil); err != nil {
				return none, err
			} else if opened {
				return s.publish(ctx)
			}
			end = ending{reason: op.StopEmpty, detail: "no change is left against the base"}
		}
		if err := s.stop(ctx, end); err != nil {
			return none, err
		}
		if err := s.commit(ctx); err != nil {
			return none, err
		}
		return s.result(ctx), nil
	})
}

// conclude ends a round whose work is done, and applies the stopping rule. A
// blank ending says that the loop goes on.
func (s *session) conclude(ctx context.Context) (none ending, err error) {
	if err := s.mustBeLive(); err != nil {
		return none, err
	}
	r := s.current()
	if r.reviewing() {
		r.Void, err = s.void(ctx)
		if err != nil {
			return none, err
		}
	}
	if !r.over() && r.Void == "" {
		if err := s.mustBeIdle(); err != nil {
			return none, err
		}
		if why := s.unreviewed(); why != "" && !r.Triaged {
			return ending{reason: op.StopNoReview, detail: why}, nil
		}
		if err := s.mustBeDone(ctx); err != nil {
			return none, err
		}
	}
	if err := s.closeRound(ctx); err != nil {
		return none, err
	}
	return s.verdict(), nil
}

// mustBeDone refuses to end a round that has findings to rule on or to fix.
func (s *session) mustBeDone(ctx context.Context) error {
	if !s.current().Triaged {
		pending, err := s.pending(ctx)
		if err != nil {
			return err
		}
		if len(pending) > 0 {
			return &op.RefusedError{Refusals: []op.Refusal{s.untriaged(pending, pending)}}
		}
		if slices.ContainsFunc(s.reviewed(), s.wantsFixer) {
			return op.Refuse(op.CodeUntriaged, s.triageStep(nil), "findings of earlier rounds wait for a fixer, whom triage assigns")
		}
		s.rule(nil, nil)
	}
	if err := s.mustNotHalt(); err != nil {
		return err
	}
	if slices.ContainsFunc(s.reviewed(), s.wantsFixer) {
		return op.Refuse(op.CodeUnresolved, s.fixStep(), "findings that were approved have had no fixer")
	}
	return nil
}

// verdict is the stopping rule, for a round that is over.
func (s *session) verdict() ending {
	r := s.current()
	rounds := s.ownRounds()
	changed := slices.ContainsFunc(slices.Concat(r.Passes, r.Idle), func(p *pass) bool { return len(p.Changed) > 0 })
	inRow := len(rounds) >= maxVoid && !slices.ContainsFunc(rounds[len(rounds)-maxVoid:], func(r *round) bool { return r.Void == "" })
	switch {
	case s.Granted && r.Void == "" && changed:
		// A person has allowed another round, whatever the rules below say.
	case inRow:
		return ending{reason: op.StopVoid, detail: r.Void}
	case r.Void == "" && s.ReviewOnly:
		return ending{reason: op.StopReviewOnly}
	case r.Void == "" && !changed && len(s.where(approved)) > 0:
		return ending{reason: op.StopNoProgress, detail: "findings were approved, and nothing was changed"}
	case r.Void == "" && !changed && !r.Unread:
		return ending{reason: op.StopConverged}
	case len(s.counted()) >= s.Cap:
		return ending{reason: op.StopCap, detail: plural.Of(s.Cap, "round is", "rounds are") + " allowed"}
	case s.overBudget() && !s.Granted:
		tokens, _ := s.spent()
		return ending{reason: op.StopBudget, detail: fmt.Sprintf("%d of %d tokens are spent", tokens, s.Budget)}
	}
	return ending{}
}

// closeRound writes down what became of the current round, in whatever state it is.
func (s *session) closeRound(ctx context.Context) error {
	r := s.current()
	if r.over() {
		return nil
	}
	// These are a fixer's, or those of a review that was cut short.
	left, err := s.pending(ctx)
	if err != nil {
		return err
	}
	if !r.Triaged {
		s.writeFindings(left)
	}
	if r.Void == "" {
		s.adopt(left)
	} else {
		s.note("Round %d is void, and does not count: %s.", r.Number, r.Void)
	}
	s.absorb()
	if err := s.reopenUndone(ctx); err != nil {
		return err
	}
	for _, at := range s.reachable() {
		now, err := s.snapshot(ctx, at)
		if err != nil {
			return err
		}
		if p := r.watched(at.Name); p != nil {
			p.Changed = now.Changed
		}
	}
	r.Ended = s.Home.Now()
	s.account()
	s.writeFixes()
	return nil
}

// account records who worked in the round, and what it cost if all have said.
func (s *session) account() {
	r := s.current()
	tokens := 0
	whole := len(s.reviewed()) == len(r.Passes)
	for _, at := range s.reviewed() {
		for _, w := range at.review.Assignments {
			use := op.AgentUse{ID: w.ID, Role: w.Role, Lens: w.Lens, State: string(w.State), Tokens: w.Report.Tokens}
			use.Seconds = int(cmp.Or(w.Ended, r.Ended).Sub(w.Opened).Seconds())
			if w.State == assignment.Open {
				use.State = string(assignment.Abandoned)
			}
			if e := at.review.External; e != nil && e.Lens == w.Lens {
				use.External = true
				use.Model = e.Model
			}
			r.Agents = append(r.Agents, use)
			tokens += use.Tokens
			whole = whole && use.Tokens > 0
		}
	}
	if r.Tokens == nil && whole {
		r.Tokens = &tokens
	}
}

// stop ends the loop, and gives it its receipt.
func (s *session) stop(ctx context.Context, end ending) (err error) {
	if err := s.closeRound(ctx); err != nil {
		return err
	}
	s.Receipt, err = s.receipt(ctx, end)
	if err == nil {
		s.Granted = false
		s.writeReceipt()
	}
	return err
}

// Abandon ends a loop where it stands.
func (ls *Loops) Abandon(ctx context.Context, req op.Abandon) (op.Progress, error) {
	return edit(ctx, ls, req.Loop, func(s *session) (none op.Progress, err error) {
		if s.Receipt != nil {
			return none, s.mustBeLive()
		}
		if err := s.stop(ctx, ending{reason: op.StopRequested, detail: strings.TrimSpace(req.Reason)}); err != nil {
			return none, err
		}
		err = s.commit(ctx)
		return op.Progress{Notes: append(s.notes,
			fmt.Sprintf("Loop %s has ended as %s; status shows its receipt.", s.Name, s.Receipt.Status))}, err
	})
}
