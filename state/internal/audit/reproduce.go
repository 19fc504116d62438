package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/worker"
	"github.com/finecomb/finecomb/state/op"
)

// Reproducible implements worker.Job. The test runs on HEAD, where an audit's fixes begin.
func (j job) Reproducible(ctx context.Context, checks *check.Runner, id string) (worker.Reproducible, error) {
	var none worker.Reproducible
	a := j.audit
	if err := cmp.Or(a.Intact(), a.pinChecks(checks)); err != nil {
		return none, err
	}
	byReading := j.work.Step(op.Briefing{Assignment: j.work.ID}, "The brief lists your findings. Judge this one by reading.")
	f := a.judged(j.work, j.block, id)
	switch {
	case f == nil:
		return none, op.Refuse(op.CodeOutOfScope, byReading, "%.80q is no open finding of block %s", id, j.block.ID)
	case a.Register.Find(id) == nil:
		return none, op.Refuse(op.CodeOutOfScope, byReading, "%s is a draft, and only a finding of the register can keep a test", id)
	}
	dirty, err := a.dirty(ctx)
	if err != nil {
		return none, err
	}
	if slices.Contains(dirty, f.File) {
		return none, op.Refuse(op.CodeDirtyTree, byReading, "%s has uncommitted changes, and an audit's tests run on HEAD", inert.Name(f.File))
	}
	head, _, err := a.Repo.Head(ctx)
	save := func(ctx context.Context) (op.Progress, error) { return a.commit(ctx, j.work) }
	return worker.Reproducible{Row: f, Commit: head, All: a.Register.Findings(), Save: save}, err
}
