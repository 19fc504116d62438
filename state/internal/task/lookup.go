package task

import (
	"context"
	"errors"
	"slices"

	"github.com/finecomb/finecomb/state/op"
)

func (ts *Tasks) survey(ctx context.Context, t *task, snapshot lazySnapshot) (*survey, error) {
	s := &survey{task: t}
	var err error
	if len(t.reviews.rows) > 0 {
		s.now, err = snapshot()
		if err != nil {
			return nil, err
		}
	}
	s.marks = t.marks(s.now)
	s.runs, err = ts.runsOf(ctx, t)
	if err != nil {
		return nil, err
	}
	s.runs = slices.DeleteFunc(s.runs, t.has) // a crash can leave one open that is on record
	if len(t.reviews.rows) == 0 || len(t.required()) == 0 {
		return s, nil
	}
	unruled, err := ts.runs.Unruled(ctx, op.Owner{Task: t.ID}, t.findings, s.now.files)
	s.markUnruled(unruled)
	return s, err
}

// standing is the gate's result after a write, which must not fail for want of it.
func (ts *Tasks) standing(ctx context.Context, t *task, snapshot lazySnapshot) op.GateResult {
	s, err := ts.survey(ctx, t, snapshot)
	if err != nil {
		next := op.Progress{Next: []op.Step{op.Owner{Task: t.ID}.Step()},
			Notes: []string{"This was recorded, but the gate could not be checked: " + err.Error()}}
		return op.GateResult{TaskSummary: op.TaskSummary{Task: t.ID, Types: t.required()}, Progress: next}
	}
	return s.result()
}

func (ts *Tasks) progress(ctx context.Context, t *task, snapshot lazySnapshot) op.Progress {
	return ts.standing(ctx, t, snapshot).Progress
}

// Gate says whether a task has its reviews, and if not how to get them. A task
// that nobody has declared needs the default, so a mistyped id does not pass.
func (ts *Tasks) Gate(ctx context.Context, req op.TaskGate) (op.GateResult, error) {
	t, err := ts.load(ctx, req.Task)
	if err != nil {
		return op.GateResult{}, err
	}
	s, err := ts.survey(ctx, t, ts.lazySnapshot(ctx))
	if err != nil {
		return op.GateResult{}, err
	}
	res := s.result()
	if !res.Passed {
		res.Instructions = s.instructions(func(r *review) []op.ChangedFile { return ts.changedSince(ctx, s.now, r.SnapshotSHA, r.ReviewedSHA) })
	}
	return res, nil
}

// View returns a task in full.
func (ts *Tasks) View(ctx context.Context, id string) (op.TaskView, error) {
	t, err := ts.existing(ctx, id)
	if err != nil {
		return op.TaskView{}, err
	}
	snapshot := ts.lazySnapshot(ctx)
	s, err := ts.survey(ctx, t, snapshot)
	if err != nil {
		return op.TaskView{}, err
	}
	res := s.result()
	v := op.TaskView{
		TaskSummary: res.TaskSummary, Base: t.Start, Criteria: t.Criteria, Decisions: t.decisions.rows,
		Findings: ts.today(ctx, t.findings, snapshot), Progress: res.Progress,
	}
	for _, r := range t.reviews.rows {
		v.Reviews = append(v.Reviews, r.TaskReview)
	}
	return v, nil
}

// IDs lists the tasks.
func (ts *Tasks) IDs(ctx context.Context) (ids []string, err error) {
	err = ts.view(ctx, func(f files) error {
		ids, err = f.ids()
		return err
	})
	return ids, err
}

// Status adds the tasks that are under way to a status, and returns their steps. Later work makes every
// finished task stale, so of those that are only stale it shows just the one
// that was last worked on, and only on its own branch.
func (ts *Tasks) Status(ctx context.Context, res *op.StatusResult) (steps []op.Step, err error) {
	all, notes, err := ts.loadAll(ctx)
	res.Notes = append(res.Notes, notes...)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	_, branch, err := ts.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	var current *task
	for _, t := range all {
		if t.Branch == branch && (current == nil || t.Touched >= current.Touched) {
			current = t
		}
	}
	owned, err := ts.runs.OwnedRuns(ctx)
	if err != nil {
		return nil, err
	}
	snapshot := ts.lazySnapshot(ctx)
	for _, t := range all {
		running := slices.ContainsFunc(owned, t.owns)
		if t != current && !running && !slices.ContainsFunc(t.marks(source{}), mark.neverPassed) {
			continue
		}
		s, err := ts.survey(ctx, t, snapshot)
		if err != nil {
			res.Notes = append(res.Notes, "Task "+t.ID+" is left out: "+err.Error())
			continue
		}
		res.Tasks = append(res.Tasks, s.summary())
		for _, view := range s.runs {
			res.Assignments = append(res.Assignments, view.Workers...)
		}
		if t.Branch == branch || running || len(t.reviews.rows) == 0 {
			steps = append(steps, s.next()...)
		}
	}
	return steps, nil
}

// loadAll returns the tasks that can be read, and a note on each of the others.
func (ts *Tasks) loadAll(ctx context.Context) (all []*task, notes []string, err error) {
	err = ts.view(ctx, func(f files) error {
		ids, err := f.ids()
		for _, id := range ids {
			t, err := f.load(id)
			if _, refused := errors.AsType[*op.RefusedError](err); refused {
				notes = append(notes, "Task "+id+" is left out: "+err.Error())
			} else if err != nil {
				return err
			} else {
				all = append(all, t)
			}
		}
		return err
	})
	return all, notes, err
}
