package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/assignment/desk"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/worker"
	"github.com/finecomb/finecomb/state/op"
)

// This file makes the Engine a worker.Engine.

// A job is a worker.Job: one worker of a loaded run.
type job struct {
	engine *Engine
	run    *Run
	work   *assignment.Assignment
	desk   desk.Desk
	// fix is what a fixer leaves, while its report is being submitted.
	fix fixResult
}

func (e *Engine) newJob(r *Run, w *assignment.Assignment) *job {
	return &job{engine: e, run: r, work: w, desk: e.deskOf(&r.Header, w)}
}

// deskOf serves a worker from the run's code. It opens that only when it is needed.
func (e *Engine) deskOf(h *Header, w *assignment.Assignment) desk.Desk {
	var tree *gitrepo.Tree
	openTree := func(ctx context.Context) (*gitrepo.Tree, error) {
		if tree != nil {
			return tree, nil
		}
		var err error
		tree, err = e.treeOf(ctx, h)
		return tree, err
	}
	return desk.Desk{Repo: e.Repo, Assignment: w, PageBytes: e.PageBytes, Tree: openTree}
}

// AtDesk implements worker.Engine.
func (e *Engine) AtDesk(ctx context.Context, id string, req op.Request, use func(desk.Desk) error) error {
	return e.update(ctx, func(f files) error {
		w, err := f.assignment(id)
		if err != nil {
			return err
		}
		if err := w.Admit(req, e.Role, e.Now()); err != nil {
			return err
		}
		h, err := f.header(w.Run)
		if err != nil {
			return err
		}
		if err := use(e.deskOf(&h, w)); err != nil {
			return err
		}
		w.Active = e.Now()
		f.saveAssignment(w)
		return nil
	})
}

// Visit implements worker.Engine. It opens the code while it holds the lock.
func (e *Engine) Visit(ctx context.Context, id string, req op.Request) (visited desk.Desk, err error) {
	err = e.AtDesk(ctx, id, req, func(d desk.Desk) error {
		visited = d
		_, err := d.Tree(ctx)
		return err
	})
	return visited, err
}

// AtWork implements worker.Engine.
func (e *Engine) AtWork(ctx context.Context, id string, req op.Request, use func(worker.Job) error) error {
	// These take locks that come before the runs'.
	var fix fixResult
	var err error
	switch req.(type) {
	case op.SubmitReport:
		fix, err = e.resultOfFixer(ctx, id, req)
	case op.Briefing:
		err = e.prepareBrief(ctx, id, req)
	}
	if err != nil {
		return err
	}
	return e.editAsWorker(ctx, id, req, func(j *job) error {
		j.fix = fix
		return use(j)
	})
}

// editAsWorker is Edit for the call of a worker that may make the request.
func (e *Engine) editAsWorker(ctx context.Context, id string, req op.Request, use func(*job) error) error {
	return e.update(ctx, func(f files) error {
		r, err := e.readFor(f, id, req)
		if err != nil {
			return err
		}
		w, err := e.admit(r, id, req)
		if err != nil {
			return err
		}
		w.Active = e.Now()
		err = use(e.newJob(r, w))
		if err := cmp.Or(r.loadFailure(), err); err != nil {
			return err
		}
		return f.saveLoaded(r)
	})
}

func (e *Engine) admit(r *Run, id string, req op.Request) (*assignment.Assignment, error) {
	w, err := r.assignment(id)
	if err != nil {
		return nil, err
	}
	return w, w.Admit(req, e.Role, e.Now())
}

// Desk implements worker.Job.
func (j *job) Desk() desk.Desk { return j.desk }

// Save implements worker.Job. The run itself is saved when the call ends.
func (j *job) Save(context.Context) (op.Progress, error) {
	return op.Progress{Next: j.run.stepsOf(j.work)}, nil
}

// Prepare implements worker.Job.
func (j *job) Prepare(ctx context.Context, reported op.ReportedFinding) (worker.Filing, error) {
	r := j.run
	tree, err := j.desk.Tree(ctx)
	if err != nil {
		return worker.Filing{}, err
	}
	name := tree.Name(j.engine.Repo.Relative(reported.File))
	if !tree.Has(name) {
		name = r.newName(name) // a finding under a file's old name belongs on the new one
	}
	reported.File = cmp.Or(name, reported.File)
	place, err := j.desk.Cite(ctx, reported)
	if err != nil {
		return worker.Filing{}, err
	}
	row := desk.Row("run", r.ID, reported, place)
	for _, key := range []string{"claim", "scenario"} {
		if excess := row.Excess(key); excess != "" {
			return worker.Filing{}, op.Refuse("finding/"+key+"-too-long", op.Step{}, "%s", excess)
		}
	}
	code, err := j.code(ctx, row.File)
	if err != nil {
		return worker.Filing{}, err
	}
	row.SetReviewer(cmp.Or(j.work.Lens, op.Lens(j.work.Role)))
	row.SetID(r.nextFindingID())
	row.Anchor(code, row.Line, "")
	return worker.Filing{
		Row:         row,
		Place:       place,
		Code:        code,
		Earlier:     slices.Concat(r.earlierVerdicts(), r.standingDismissals()),
		Known:       r.findingsOf(j.work),
		Correctable: finding.Filter(r.findingsOf(j.work), func(f *finding.Finding) bool { return !f.Verified() }),
		Add:         func() error { return r.addFinding(j.work, row) },
	}, nil
}

// code returns a frozen file as findings are anchored in it, or nil if it has no lines.
func (j *job) code(ctx context.Context, path string) (*finding.Code, error) {
	tree, err := j.desk.Tree(ctx)
	if err != nil {
		return nil, err
	}
	var code *finding.Code
	err = tree.Each(ctx, []string{path}, 0, func(_ string, data []byte) { code = finding.NewShownCode(path, data) })
	return code, err
}

// Submit implements worker.Job.
func (j *job) Submit(_ context.Context, report op.SubmitReport) (op.SubmitResult, error) {
	r := j.run
	w := j.work
	if owed := slices.Concat(r.unfinishedWork(w), r.missingFromReport(w, report)); len(owed) > 0 {
		return op.SubmitResult{}, &op.RefusedError{Refusals: owed}
	}
	res := op.SubmitResult{Run: r.ID, Independent: r.Independent}
	if !w.Solo {
		res.Notes = []string{assignment.Finished}
	}
	if isFixer(w) {
		notes, err := r.acceptFix(w, j.fix)
		if err != nil {
			return op.SubmitResult{}, err
		}
		res.Notes = append(res.Notes, notes...)
	}
	r.keepReport(w, report)
	r.foldRepeats(w)
	r.applyJudgements(w)
	w.End(assignment.Submitted, j.engine.Now(), "")
	if !w.Solo && r.othersAreAtWork() {
		res.Next = []op.Step{worker.WaitForOthers(r.ID)}
	} else {
		res.Next = r.Next()
	}
	return res, nil
}
