package task

import (
	"cmp"
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/internal/assignment/desk"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// An order is one call for a task's reviewers.
type order struct {
	*Tasks
	req      op.PromptForRole
	task     *task
	types    catalogue
	snapshot lazySnapshot
}

// PromptForRole returns the open reviewers of a task, and opens those that its gate wants.
func (ts *Tasks) PromptForRole(ctx context.Context, req op.PromptForRole) (op.PromptResult, error) {
	var res op.PromptResult
	o := &order{Tasks: ts, req: req, snapshot: ts.lazySnapshot(ctx)}
	if err := o.check(ctx); err != nil {
		return res, err
	}
	if req.Preview {
		return o.preview(ctx)
	}
	rounds := len(o.task.reviews.rows)
	var err error
	o.task, err = ts.collect(ctx, o.task)
	if err != nil {
		return res, err
	}
	o.task, err = ts.reopenUndone(ctx, o.task, o.snapshot)
	if err != nil {
		return res, err
	}
	s, err := ts.survey(ctx, o.task, o.snapshot)
	if err != nil {
		return res, err
	}
	for _, kind := range o.wanted(s) {
		part, err := o.assign(ctx, kind, s.runs)
		if err != nil {
			return res, err
		}
		res.Assignments = append(res.Assignments, part.Assignments...)
		res.Notes = append(res.Notes, part.Notes...)
	}
	if len(res.Assignments) == 0 && len(o.task.reviews.rows) == rounds {
		return res, op.Refuse(op.CodeNothingToDo, op.Owner{Task: o.task.ID}.Step(),
			"those reviews are of today's code; to have one done again, pass its lens and restart")
	}
	// The assignments are all in this result, and their steps would only repeat them.
	next := ts.progress(ctx, o.task, o.snapshot).Next
	if i := slices.IndexFunc(next, func(s op.Step) bool { return s.Actor == op.Worker }); i >= 0 {
		next = next[:i+1]
	}
	res.Rest = new(op.Do(op.Status{}, "List all the open assignments."))
	res.Next = next
	return res, nil
}

func (o *order) check(ctx context.Context) (err error) {
	o.task, err = o.existing(ctx, o.req.Task)
	if err != nil {
		return err
	}
	o.types, err = o.catalogue()
	if err != nil {
		return err
	}
	wrong := &faults{fix: op.Do(op.PromptForRole{Role: op.RoleReviewer, Task: o.task.ID}, "Call again with these arguments alone.")}
	switch req := o.req; {
	case req.Role != op.RoleReviewer:
		wrong.invalid("a task has the role reviewer, not %s", req.Role)
	case req.Block+req.Run+req.Loop+req.Diff+req.Scope != "" || req.Round != 0:
		wrong.invalid("block, run, loop, round, diff and scope are not for a task")
	case req.Solo && o.task.Strict:
		wrong.invalid("task %s is strict, so only reviews by other agents count, and not solo ones", o.task.ID)
	case req.Lens != "":
		o.req.Lens = lens.TypeOf(string(req.Lens))
		o.types.check(o.req.Lens, "lens", wrong)
	default:
		for _, kind := range o.task.required() {
			wrong.fix = op.Do(op.Decide{Task: o.task.ID, Action: op.ActionWaive, IDs: []string{string(kind)}},
				"Ask the user to put that type back in the configuration, or to waive it.", "text").By(op.Person)
			o.types.check(kind, "task "+o.task.ID, wrong)
		}
	}
	return wrong.err()
}

// wanted returns the types to assign. Only one that is named is made to redo a review that stands.
func (o *order) wanted(s *survey) []op.Lens {
	if kind := o.req.Lens; kind != "" {
		running := slices.ContainsFunc(s.runs, func(view *run.View) bool { return kindOf(view) == kind })
		if running || o.req.Restart || s.mark(kind, s.now).wantsRound() || slices.Contains(s.kinds(mark.wantsRound), kind) {
			return []op.Lens{kind}
		}
		return nil
	}
	kinds := s.kinds(mark.wantsRound)
	for _, view := range s.runs {
		if len(view.Steps) > 0 && !slices.Contains(kinds, kindOf(view)) {
			kinds = append(kinds, kindOf(view))
		}
	}
	return kinds
}

// assign returns the reviewers of one type: those of its run, if it has one worth finishing.
func (o *order) assign(ctx context.Context, kind op.Lens, runs []*run.View) (op.PromptResult, error) {
	i := slices.IndexFunc(runs, func(view *run.View) bool { return kindOf(view) == kind })
	if i < 0 {
		return o.openRun(ctx, kind)
	}
	view := runs[i]
	now, err := o.snapshot()
	if err != nil {
		return op.PromptResult{}, err
	}
	frozen, err := o.Repo.Fingerprint(ctx, view.SnapshotSHA, now.counts)
	if err != nil {
		return op.PromptResult{}, err
	}
	worthFinishing := frozen == now.fingerprint || len(view.Steps) > 0 && !o.req.Restart
	if worthFinishing && !o.changesHands(view) {
		res, err := o.runs.PromptForRole(ctx, op.PromptForRole{Role: op.RoleReviewer, Run: view.Run, Restart: o.req.Restart})
		if frozen != now.fingerprint {
			res.Notes = append(res.Notes, "The source has changed since the "+string(kind)+
				" review began, so it will be stale. To review today's code instead, pass restart.")
		}
		return res, err
	}
	// What its reviewers filed goes on record, to be checked against today's code.
	o.task, err = o.edit(ctx, o.task.ID, func(t *task) error {
		for _, f := range finding.Filter(view.Findings, func(f *finding.Finding) bool { return t.finding(f.ID) == nil }) {
			f.SetReviewer(kind) // one that the run took over names another review's lens
			t.revive(f)
			t.findings = append(t.findings, f)
		}
		return nil
	})
	if err != nil {
		return op.PromptResult{}, err
	}
	res, err := o.openRun(ctx, kind)
	if err != nil {
		return res, err
	}
	notes, err := o.runs.Close(ctx, view.Run)
	res.Notes = append(res.Notes, notes...)
	return res, err
}

// changesHands reports whether a run must be replaced for the record to say who did the work:
// the lead takes it over from subagents, or a strict task would not count the lead's.
func (o *order) changesHands(view *run.View) bool {
	if view.Independent != nil && !*view.Independent {
		return o.task.Strict
	}
	return o.req.Solo && o.Role == "" // a server of one role gives its lead no worker's tools
}

func (o *order) openRun(ctx context.Context, kind op.Lens) (op.PromptResult, error) {
	c, err := o.specOf(ctx, kind)
	if err != nil {
		return op.PromptResult{}, err
	}
	open := o.runs.OpenOwned
	if !slices.Contains(o.task.required(), kind) {
		open = o.runs.OpenAside
	}
	view, err := open(ctx, c, []op.Lens{kind})
	if err != nil {
		return op.PromptResult{}, err
	}
	if view.Run == "" {
		return op.PromptResult{}, op.Refuse(op.CodeEmptyDiff, baseStep(o.task.ID),
			"task %s has no change against %.12s, so there is nothing to review. If its work is committed already, name an earlier base", o.task.ID, c.Base)
	}
	return op.PromptResult{Assignments: view.Workers, Progress: op.Progress{Notes: view.Notes}}, nil
}

func (o *order) specOf(ctx context.Context, kind op.Lens) (run.Spec, error) {
	t := o.task
	base, err := o.baseOf(ctx, t)
	if err != nil {
		return run.Spec{}, err
	}
	now, err := o.snapshot()
	if err != nil {
		return run.Spec{}, err
	}
	earlier := t.foundBy(kind)
	c := run.Spec{
		Owner: op.Owner{Task: t.ID, Round: t.nextRound(kind)},
		Code:  run.Code{Base: base},
		Retry: op.RequireReviews{Task: t.ID},
		Solo:  o.req.Solo,
		Own:   t.findings,
		Charge: op.Charge{
			Title: t.Title, Criteria: t.criteriaText(), Focus: o.types[kind],
			History: o.today(ctx, earlier, o.snapshot), Concerns: finding.IDs(finding.Filter(earlier, unsettled)),
		},
	}
	last := t.latest(kind, t.Strict)
	if last == nil {
		return c, nil
	}
	c.Charge.LastFix = o.changedSince(ctx, now, last.SnapshotSHA, last.ReviewedSHA, base)
	// Only what an assignment has read may be skipped. Criteria are met or not by the whole.
	wasRead := !last.claimed() && last.BaseSHA == base && len(last.readingGaps()) == 0
	kept, _ := o.Repo.Commits(ctx, []string{last.SnapshotSHA})
	if wasRead && len(kept) > 0 && len(c.Charge.LastFix) > 0 && !checksCriteria(kind) {
		c.From = last.SnapshotSHA
	}
	return c, nil
}

// unsettled reports whether the next reviewer is asked for a verdict on a finding.
func unsettled(f *finding.Finding) bool { return f.IsOpen() && !f.NeedsPerson || f.Unreviewed }

// preview returns the brief of a reviewer that has no assignment, and so answers with a packet.
func (o *order) preview(ctx context.Context) (op.PromptResult, error) {
	s, err := o.survey(ctx, o.task, o.snapshot)
	if err != nil {
		return op.PromptResult{}, err
	}
	o.req.Lens = cmp.Or(o.req.Lens, cmp.Or(s.kinds(mark.wantsRound)...), cmp.Or(s.required()...), lens.DefaultTaskType)
	c, err := o.specOf(ctx, o.req.Lens)
	if err != nil {
		return op.PromptResult{}, err
	}
	now, _ := o.snapshot() // specOf has seen it work
	frozen, err := o.runs.Snapshot(ctx, "")
	if err != nil {
		return op.PromptResult{}, err
	}
	head, branch, err := o.Repo.Head(ctx)
	if err != nil {
		return op.PromptResult{}, err
	}
	patches, err := o.Repo.Patches(ctx, c.Base, frozen.Commit)
	if err != nil {
		return op.PromptResult{}, err
	}
	b := &op.ChangeBrief{
		Lens: o.req.Lens, Owner: c.Owner, Charge: c.Charge,
		Subject: op.Subject{Mode: op.ModeSelf, Branch: branch, Base: c.Base, BaseSHA: c.Base, HeadSHA: head},
	}
	for _, p := range patches {
		if !now.skips(p.Path) {
			b.Changes = append(b.Changes, op.ChangedFile{Path: p.Path, OldPath: p.OldPath, Added: p.Added, Deleted: p.Deleted})
		}
	}
	opener := op.PromptForRole{Role: op.RoleReviewer, Task: o.task.ID, Lens: o.req.Lens}
	text, err := o.Render(op.Brief{Role: op.RoleReviewer, Lang: "en", Opener: opener, Change: b})
	if err != nil {
		return op.PromptResult{}, err
	}
	return desk.Preview(o.req, text, o.PageBytes)
}
