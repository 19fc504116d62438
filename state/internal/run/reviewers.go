package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/assignment/desk"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/op"
)

// PromptForRole returns a run's open reviewers or verifiers, and opens those that are missing.
func (e *Engine) PromptForRole(ctx context.Context, req op.PromptForRole) (res op.PromptResult, err error) {
	err = e.editUnless(ctx, req.Preview, req.Run, func(r *Run) error {
		if err := cmp.Or(r.MustBeOpen(), r.checkRequest(req)); err != nil {
			return err
		}
		assign := e.assignReviewers
		if req.Role == op.RoleVerify {
			assign = e.assignVerifiers
		}
		list, err := assign(ctx, r, req)
		if err != nil {
			return err
		}
		if req.Preview {
			res, err = e.preview(ctx, r, list[0], req)
			return err
		}
		res = op.PromptResult{Assignments: infos(list)}
		res.Rest = new(op.Do(op.Status{Run: r.ID}, "List all the open assignments."))
		res.Next = r.Next()[:1]
		return nil
	})
	return res, err
}

// checkRequest refuses the arguments that a run has no use for.
func (r *Run) checkRequest(req op.PromptForRole) error {
	plain := op.Do(op.PromptForRole{Role: req.Role, Run: r.ID}, "Call again with these arguments alone.")
	switch {
	case req.Role != op.RoleReviewer && r.Owned():
		return r.MustNotBeOwned()
	case req.Role != op.RoleReviewer && req.Role != op.RoleVerify:
		fix := op.Do(op.Status{Run: r.ID}, "See what comes next.")
		return op.Refuse(op.CodeArgumentInvalid, fix, "a run has the roles reviewer and verify, not %s", req.Role)
	case req.Role == op.RoleVerify && r.verification() == Unverified:
		fix := op.Do(op.Status{Run: r.ID}, "See what comes next.")
		return op.Refuse(op.CodeArgumentInvalid, fix, "run %s is of depth %s, which has no verifiers", r.ID, r.Depth)
	case req.Block+req.Diff+req.Scope != "" || req.Round != 0:
		return op.Refuse(op.CodeArgumentInvalid, plain, "block, round, diff and scope are for an audit, not a run")
	case req.Lens != "" && (req.Role != op.RoleReviewer || !slices.Contains(r.Panel, req.Lens)):
		return op.Refuse(op.CodeArgumentInvalid, plain, "lens %q is not one of this run's reviewers: %v", req.Lens, r.Panel)
	}
	return nil
}

// assignPanel opens the first assignments of every lens.
func (d *Draft) assignPanel(context.Context) error {
	for _, name := range d.Panel {
		if lens.Find(name).Uses(lens.ProgramOutput) && d.Context.ACR == "" {
			continue // its program left nothing to translate
		}
		if _, err := d.engine.assignLens(d.Run, name, d.diff.texts, false); err != nil {
			return err
		}
	}
	d.Estimate = d.estimate()
	return nil
}

// assignReviewers returns the open reviewers, and replaces those that were abandoned.
func (e *Engine) assignReviewers(ctx context.Context, r *Run, req op.PromptForRole) ([]*assignment.Assignment, error) {
	texts, err := e.diffTexts(ctx, r)
	if err != nil {
		return nil, err
	}
	var all []*assignment.Assignment
	for _, name := range r.Panel {
		before := r.reviewersOf(name)
		if len(before) == 0 || r.isExternal(name) || req.Lens != "" && req.Lens != name {
			continue
		}
		for _, w := range before {
			if req.Restart && isOpen(w) {
				w.End(assignment.Replaced, e.Now(), "")
			}
		}
		// Only a lens that is named is made to redo work that it has finished.
		redo := req.Restart && req.Lens != "" && r.Reported(name)
		open, err := e.assignLens(r, name, texts, redo)
		if err != nil {
			return nil, err
		}
		all = append(all, open...)
	}
	if len(all) == 0 {
		return nil, op.Refuse(op.CodeNothingToDo, r.Next()[0],
			"those reviewers have reported; to have one review again, pass its lens and restart")
	}
	return all, nil
}

// assignLens returns a lens's open assignments. It opens one for each part of
// the diff that has none and, unless redo is set, no report.
func (e *Engine) assignLens(r *Run, name op.Lens, texts assignment.Texts, redo bool) ([]*assignment.Assignment, error) {
	parts := r.partsOf(name)
	for i, part := range parts {
		w := e.newAssignment(r, op.RoleReviewer, i, len(parts))
		w.Lens = name
		covered := slices.ContainsFunc(r.reviewersOf(name), func(other *assignment.Assignment) bool {
			return other.Shard == w.Shard && (isOpen(other) || other.State == assignment.Submitted && !redo)
		})
		if covered {
			continue
		}
		if err := e.addAssignment(r, w, part, texts); err != nil {
			return nil, err
		}
	}
	return r.assignmentsWhere(func(w *assignment.Assignment) bool { return w.Lens == name && isOpen(w) }), nil
}

// newAssignment returns the worker at an index among count that share some work.
func (e *Engine) newAssignment(r *Run, role op.Role, index, count int) *assignment.Assignment {
	w := &assignment.Assignment{
		ID:     r.ID + "-" + assignment.NewID(),
		Seq:    len(r.Assignments) + 1,
		Role:   role,
		Run:    r.ID,
		State:  assignment.Open,
		Opened: e.Now(),
		Solo:   r.Solo(),
	}
	if count > 1 {
		w.Shard = index + 1
		w.Shards = count
	}
	return w
}

// addAssignment gives a worker its reading list, and adds it to the run.
func (e *Engine) addAssignment(r *Run, w *assignment.Assignment, list []assignment.Source, texts assignment.Texts) error {
	reading, err := assignment.Freeze(list, texts, desk.Budget(e.PageBytes))
	if err != nil {
		return err
	}
	w.Reading = reading
	r.Assignments = append(r.Assignments, w)
	return nil
}

func (e *Engine) diffTexts(ctx context.Context, r *Run) (assignment.Texts, error) {
	return desk.Texts(ctx, e.Repo, r.Diff, assignment.BlobsOf(r.Diff))
}

func (r *Run) reviewersOf(name op.Lens) []*assignment.Assignment {
	return r.assignmentsWhere(func(w *assignment.Assignment) bool { return w.Lens == name })
}

// Reports returns what a lens's reviewers submitted: the latest for each part of the diff.
func (r *Run) Reports(name op.Lens) []assignment.Report {
	latest := map[int]assignment.Report{}
	for _, w := range r.reviewersOf(name) {
		if w.State == assignment.Submitted {
			latest[w.Shard] = w.Report
		}
	}
	var list []assignment.Report
	for _, shard := range slices.Sorted(maps.Keys(latest)) {
		list = append(list, latest[shard])
	}
	return list
}

// Reported reports whether a lens has a report on each of its parts. A lens
// that needed no worker has, unless its program failed.
func (r *Run) Reported(name op.Lens) bool {
	reviewers := r.reviewersOf(name)
	if len(reviewers) == 0 {
		return !r.programFailed(name)
	}
	return len(r.Reports(name)) == max(reviewers[0].Shards, 1)
}

func (r *Run) programFailed(name op.Lens) bool {
	return r.ProgramFailure != "" && lens.Find(name).Uses(lens.ProgramOutput)
}

// Missing returns the lenses that have not reported.
func (r *Run) Missing() []op.Lens { return slices.DeleteFunc(slices.Clone(r.Panel), r.Reported) }

// Gaps returns the parts of the review that were not done.
func (r *Run) Gaps() []string {
	gaps := r.readingGaps()
	for _, name := range r.Missing() {
		if r.programFailed(name) {
			gaps = append(gaps, fmt.Sprintf("%s failed: %s", name, r.ProgramFailure))
		} else {
			gaps = append(gaps, fmt.Sprintf("%s did not report", name))
		}
	}
	if n := len(r.AwaitingVerifier()); n > 0 {
		gaps = append(gaps, fmt.Sprintf("findings left unscored: %d", n))
	}
	if len(r.Missed) > 0 {
		gaps = append(gaps, "another review has filed findings since this one began, and nobody has ruled on them: "+inert.Some(r.Missed))
	}
	return gaps
}
