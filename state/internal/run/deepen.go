package run

import (
	"cmp"
	"context"
	"fmt"

	"github.com/finecomb/finecomb/state/op"
)

// This file deepens a shallow clone, as CI makes them, until it holds the start of a change.

// deepenings are the generations of history that are fetched, step by step.
var deepenings = []int{50, 500, 5000}

// deepenToStart is findStart for a change whose start this clone lacks. It refuses if none is found.
func (d *Draft) deepenToStart(ctx context.Context) (string, error) {
	var failure error
	for _, generations := range deepenings {
		var deepened bool
		deepened, failure = d.deepen(ctx, generations)
		if !deepened {
			break
		}
		start, err := d.findStart(ctx)
		if start != "" || err != nil {
			d.Note("This shallow clone was deepened to reach where the change left %s.", d.Base)
			return start, err
		}
	}
	if !d.engine.Repo.Shallow() {
		return "", op.Refuse(op.CodeNoMergeBase, d.askForBase(), "the change and %s have no commit in common", d.Base)
	}
	why := "this clone is shallow, and its history does not reach where the change left " + d.Base
	if failure != nil {
		why += fmt.Sprintf("; more of it could not be fetched: %v", failure)
	}
	fix := op.Do(d.spec.Retry, "Run git fetch --unshallow, or deepen the clone; then call again.")
	return "", op.Refuse(op.CodeNoMergeBase, fix, "%s", why)
}

// deepen fetches more of both sides' history from the first remote that has it, and reports whether there was any.
func (d *Draft) deepen(ctx context.Context, generations int) (bool, error) {
	repo := d.engine.Repo
	if target := d.spec.Target; target != nil {
		return repo.Deepen(ctx, cmp.Or(target.URL, target.Remote), generations, d.baseTip, d.HeadSHA)
	}
	remotes, err := repo.Remotes(ctx)
	if err != nil {
		return false, err
	}
	var failure error
	for _, remote := range remotes {
		deepened, err := repo.Deepen(ctx, remote.Name, generations, d.baseTip, d.HeadSHA)
		if err == nil {
			return deepened, nil
		}
		failure = cmp.Or(failure, err)
	}
	return false, failure
}
