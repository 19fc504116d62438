package state

import (
	"context"
	"errors"
	"slices"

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
		if why, ok := errors.AsType[*op.RefusedError](err); ok && turn.Step != nil && !isAboutAllSteps(why) {
			errand.PassOver(*turn.Step, why)
			continue
		}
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

// isAboutAllSteps reports whether the other steps would only wait as long, and be refused alike.
func isAboutAllSteps(why *op.RefusedError) bool {
	return slices.ContainsFunc(why.Refusals, func(r op.Refusal) bool { return r.Code == op.CodeBusy })
}

// asRefusal gives any error the form of a refusal, so that a result can tell of it.
func asRefusal(err error) *op.RefusedError {
	if known, ok := errors.AsType[*op.RefusedError](err); ok {
		return known
	}
	fix := op.Do(op.Advance{}, "Try the rest again. If the error comes back, show it to a person.")
	return &op.RefusedError{Refusals: []op.Refusal{{Code: op.CodeInternal, Message: err.Error(), Fix: fix}}}
}

// takeTurn takes an errand's next step. Even if that fails, the turn says which step it was.
func (w *Workspace) takeTurn(ctx context.Context, errand audit.Errand) (audit.Turn, error) {
	var turn audit.Turn
	_, err := withAudit(ctx, w, update, func(a *audit.Audit) (none struct{}, err error) {
		turn, err = a.TakeTurn(ctx, errand)
		return none, err
	})
	if err != nil || turn.Fixer == nil {
		return turn, err
	}
	res, err := w.assignInAudit(ctx, *turn.Fixer)
	turn.Errand.Assigned(res)
	return turn, err
}
