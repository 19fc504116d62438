package state

import (
	"context"

	"github.com/finecomb/finecomb/state/internal/loop"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

func (w *Workspace) loops() *loop.Loops {
	return &loop.Loops{Home: w.runs, Store: w.store, Peers: w.enginesOfPeers}
}

// enginesOfPeers returns the run engine of each checkout that the call at hand may reach.
func (w *Workspace) enginesOfPeers(ctx context.Context) ([]*run.Engine, error) {
	if w.peers == nil {
		return []*run.Engine{w.runs}, nil
	}
	peers, err := w.peers(ctx)
	var engines []*run.Engine
	for _, peer := range peers {
		engines = append(engines, peer.runs)
	}
	return engines, err
}

// StartLoop begins a loop of review, triage and fix, or returns the one that is under way.
func (w *Workspace) StartLoop(ctx context.Context, req op.StartLoop) (op.RoundResult, error) {
	return refused(w.loops().Start(ctx, req))
}

// Triage rules on every finding of a loop's round, and assigns its fixers unless it halts.
func (w *Workspace) Triage(ctx context.Context, req op.Triage) (op.TriageResult, error) {
	return refused(w.loops().Triage(ctx, req))
}

// EndRound ends a loop's round, and returns the next one or the receipt.
func (w *Workspace) EndRound(ctx context.Context, req op.EndRound) (op.RoundResult, error) {
	return refused(w.loops().EndRound(ctx, req))
}

// Loops names the checkout's loops.
func (w *Workspace) Loops() []string { return loop.Names(w.Root()) }

// Loop returns a loop in full.
func (w *Workspace) Loop(ctx context.Context, name string) (op.LoopView, error) {
	return refused(w.loops().View(ctx, name))
}
