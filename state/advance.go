package state

import (
	"context"
	"errors"

	"github.com/finecomb/finecomb/state/internal/audit"
	"github.com/finecomb/finecomb/state/op"
)

// Advance takes the audit's steps that need no judgement, until a worker, the lead or a person is needed.
func (w *Workspace) Advance(ctx context.Context, req op.Advance) (op.AdvanceResult, error) {
	errand, err := audit.NewErrand(req)
	if err != nil {
		return op.AdvanceResult{}, err
	}
	for {
		turn, err := w.takeTurn(ctx, errand)
		if err != nil && len(errand.Result.Done) > 0 {
			errand.Stopped(asRefusal(err))
			return errand.Result, nil
		}
		if err != nil || turn.Over {
			return refused(turn.Errand.Result, err)
		}
		errand = turn.Errand
	}
}

// asRefusal gives any error the form of a refusal, so that a result can tell of it.
func asRefusal(err error) *op.RefusedError {
	if known, ok := errors.AsType[*op.RefusedError](err); ok {
		return known
	}
	fix := op.Do(op.Advance{}, "Try the rest again. If the error comes back, show it to a person.")
	return &op.RefusedError{Refusals: []op.Refusal{{Code: op.CodeInternal, Message: err.Error(), Fix: fix}}}
}

func (w *Workspace) takeTurn(ctx context.Context, errand audit.Errand) (audit.Turn, error) {
	turn, err := call(ctx, w, update, (*audit.Audit).TakeTurn, errand)
	if err != nil || turn.Fixer == nil {
		return turn, err
	}
	res, err := w.assignInAudit(ctx, *turn.Fixer)
	turn.Errand.Assigned(res)
	return turn, err
}
