package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

func (t *task) owns(view op.RunSummary) bool { return strings.EqualFold(view.Task, t.ID) }

func (t *task) has(view *run.View) bool {
	return slices.ContainsFunc(t.reviews.rows, func(r review) bool { return r.Run == view.Run })
}

// runsOf returns a task's runs that are not over, oldest first.
func (ts *Tasks) runsOf(ctx context.Context, t *task) ([]*run.View, error) {
	all, err := ts.runs.OwnedRuns(ctx)
	var runs []*run.View
	for _, summary := range all {
		if t.owns(summary) {
			view, err := ts.runs.View(ctx, summary.Run)
			if err != nil {
				return nil, err
			}
			runs = append(runs, view)
		}
	}
	return runs, err
}

// kindOf returns a run's one lens.
func kindOf(view *run.View) op.Lens {
	if len(view.Assignments) == 0 {
		return ""
	}
	return view.Assignments[0].Lens
}

// reported reports whether every part of a run's diff has its report.
func reported(view *run.View) bool { return len(view.Missing)+len(view.Steps) == 0 }

// Collect takes the reviews that have come in into a task's record, and says what comes next.
func (ts *Tasks) Collect(ctx context.Context, id string) (op.Progress, error) {
	t, err := ts.existing(ctx, id)
	if err != nil {
		return op.Progress{}, err
	}
	t, err = ts.collect(ctx, t)
	if err != nil {
		return op.Progress{}, err
	}
	return ts.progress(ctx, t, ts.lazySnapshot(ctx)), nil
}

// collect returns the task with its reported runs on record. A run is closed
// only after that, and none is recorded twice, so it can be repeated after a crash.
func (ts *Tasks) collect(ctx context.Context, t *task) (*task, error) {
	runs, err := ts.runsOf(ctx, t)
	if err != nil || !t.exists() {
		return t, err
	}
	snapshot := ts.lazySnapshot(ctx)
	for _, view := range slices.DeleteFunc(runs, func(view *run.View) bool { return !reported(view) }) {
		now, err := snapshot()
		if err != nil {
			return nil, err
		}
		frozen, err := ts.sourceAt(ctx, view.SnapshotSHA, now)
		if err != nil && !errors.Is(err, gitrepo.ErrUnknownRevision) { // without its code, it is stale
			return nil, err
		}
		t, err = ts.edit(ctx, t.ID, func(t *task) error {
			if !t.has(view) {
				t.take(view, frozen.fingerprint, ts.stamp())
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		// A worktree that stays is removed by the next run.
		if _, err := ts.runs.Close(ctx, view.Run); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// take adds a run as a round, and applies its verdicts on the earlier findings.
// A P0 or P1 that got no verdict is carried over: silence clears nothing.
func (t *task) take(view *run.View, source, now string) {
	var summaries, limits []string
	var verdicts []op.PriorConcern
	for _, w := range view.Assignments {
		if w.State == assignment.Submitted {
			summaries = append(summaries, w.Report.Summary)
			limits = append(limits, w.Report.CoverageLimits)
			for _, v := range w.Report.Prior {
				v.Evidence = cmp.Or(strings.TrimSpace(v.Evidence), w.Report.Summary)
				verdicts = append(verdicts, v)
			}
		}
	}
	for _, v := range verdicts {
		t.applyVerdict(view, v, now)
	}
	carried := t.stillOpen(kindOf(view))
	unserved, nothingServed := t.unservedAfter(view)
	t.add(review{
		TaskReview: op.TaskReview{
			Type: kindOf(view), Severity: gradeOf(slices.Concat(view.Findings, carried)), Run: view.Run, ReviewedAt: now, ReviewedSHA: view.HeadSHA,
			Independent: view.Independent,
			Summary:     strings.Join(summaries, "\n\n"), CoverageLimits: strings.TrimSpace(strings.Join(limits, "\n\n")),
		},
		BaseSHA: view.Base, SnapshotSHA: view.SnapshotSHA, Source: source, Findings: finding.IDs(carried),
		Unserved: unserved, NothingServed: nothingServed,
	}, view.Findings)
}

// applyVerdict gives effect to a reviewer's verdict on a finding of the task's record.
func (t *task) applyVerdict(view *run.View, v op.PriorConcern, now string) {
	f := t.finding(v.URL)
	if f == nil || !unsettled(f) || v.Status.Stands() && v.Finding == "" {
		return // it was never on record, was ruled on meanwhile, or stays as it is
	}
	reason := fmt.Sprintf("the reviewer of round %d judged it %s: %s", t.nextRound(kindOf(view)), v.Status, v.Evidence)
	to := op.SetFinding{Status: op.Fixed, Commit: f.FixCommit, Reason: reason}
	if v.Status.Stands() {
		to.Status = op.Duplicate
		to.DupOf = v.Finding
	} else if v.Status == op.PriorDeclined {
		to.Status = op.Rejected
	}
	dispose(f, to, now)
	f.SetUnreviewed(false)
	if to.Status == op.Fixed {
		f.SetFixSeenIn(view.SnapshotSHA)
	}
}

// gradeOf computes the verdict that a packet states.
func gradeOf(found []*finding.Finding) op.Grade {
	if len(found) == 0 {
		return op.GradeClean
	}
	worst := slices.MinFunc(found, finding.Compare).Severity
	return cmp.Or(map[op.Severity]op.Grade{op.Critical: op.GradeCritical, op.High: op.GradeMajor}[worst], op.GradeMinor)
}

// recall ends the runs of the types that are no longer wanted as they were asked for.
func (ts *Tasks) recall(ctx context.Context, t *task, unwanted func(op.Lens) bool) (notes []string) {
	runs, err := ts.runsOf(ctx, t)
	for _, view := range runs {
		if unwanted(kindOf(view)) {
			left, failure := ts.runs.Close(ctx, view.Run)
			notes = append(append(notes, "The "+string(kindOf(view))+" review that was under way has been ended."), left...)
			err = cmp.Or(err, failure)
		}
	}
	if err != nil {
		notes = append(notes, "The reviews under way could not all be checked: "+err.Error())
	}
	return notes
}
