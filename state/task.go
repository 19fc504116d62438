package state

import (
	"context"

	"github.com/finecomb/finecomb/state/internal/task"
	"github.com/finecomb/finecomb/state/op"
)

func (w *Workspace) tasks() *task.Tasks { return task.New(w.runs, w.store) }

// RequireReviews says which reviews a task needs, or amends what is given.
func (w *Workspace) RequireReviews(ctx context.Context, req op.RequireReviews) (op.GateResult, error) {
	return refused(w.tasks().Require(ctx, req))
}

// StoreReview appends packets to a task's reviews: all of them, or none.
func (w *Workspace) StoreReview(ctx context.Context, req op.StoreReview) (op.StoreResult, error) {
	return refused(w.tasks().Store(ctx, req))
}

// TaskGate says whether a task has the reviews that it needs.
func (w *Workspace) TaskGate(ctx context.Context, req op.TaskGate) (op.GateResult, error) {
	return refused(w.tasks().Gate(ctx, req))
}

// Tasks lists the ids of the checkout's tasks.
func (w *Workspace) Tasks(ctx context.Context) ([]string, error) { return refused(w.tasks().IDs(ctx)) }

// Task returns a task in full.
func (w *Workspace) Task(ctx context.Context, id string) (op.TaskView, error) {
	return refused(w.tasks().View(ctx, id))
}

// tellTask follows a report on a run. If that completes a task's review, the
// review goes on the task's record, and the task says what comes next.
func (w *Workspace) tellTask(ctx context.Context, res *op.SubmitResult) {
	next, ours, err := w.collectReview(ctx, res.Run)
	if err != nil {
		res.Notes = append(res.Notes, "The report is saved, but what follows from it is not: "+err.Error())
	} else if ours {
		res.Next = next
	}
}

// collectReview records a run with its task, in the checkout that was reviewed.
// ours says that it has a task, and that the task is this checkout's.
func (w *Workspace) collectReview(ctx context.Context, id string) (next []op.Step, ours bool, err error) {
	header, err := w.runs.Header(ctx, id)
	if err != nil || header.Owner.Task == "" {
		return nil, false, err
	}
	home := w
	if header.Checkout != w.Root() {
		home, err = Open(ctx, header.Checkout, w.opts)
		if err != nil {
			return nil, false, err
		}
	}
	progress, err := home.tasks().Collect(ctx, header.Owner.Task)
	return progress.Next, home == w, err
}
