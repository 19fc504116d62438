package state

import (
	"context"

	"github.com/finecomb/finecomb/state/internal/backtest"
	"github.com/finecomb/finecomb/state/op"
)

// MineCases finds past changes whose defects were later fixed, and writes a
// sealed checkout of each. The case at index i is in req.Dirs[i]; there may be
// fewer cases than directories. No tool offers it.
func (w *Workspace) MineCases(ctx context.Context, req op.MineCases) ([]op.MinedCase, error) {
	return backtest.Mine(ctx, w.repo, req)
}
