package run

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lease"
	"github.com/finecomb/finecomb/state/internal/records"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/op"
)

// Env is what the engine needs of its surroundings.
type Env struct {
	Repo *gitrepo.Repo
	Now  func() time.Time
	// Role, if set, is the only role whose assignments are accepted.
	Role      op.Role
	PageBytes int
	Render    func(op.Brief) (string, error)
	// AllowExec lets programs named in the project's configuration run.
	AllowExec bool
	// OnWrite is told the paths of each commit, from the common git directory.
	OnWrite func(paths []string)
	// Records knows what every workflow has ruled, and which files they generate.
	Records *records.Index
	// Keepers know what loops and tasks have made of their runs' findings.
	Keepers []Keeper
	// Lease guards Repo's checkout.
	Lease *lease.Lease
	// Workflow leads the runs that have no owner.
	Workflow Workflow
}

// A Workflow makes the choices that the engine needs while a run is under way.
type Workflow interface {
	// Next returns the lead's steps for a run in which no worker is at work.
	Next(r *Run) []op.Step
	// MaxFindings is how many findings one reviewer may file, or 0 for any number.
	MaxFindings(r *Run) int
	// Verification says how the run's findings are checked.
	Verification(h *Header) Verification
}

// An Engine keeps a repository's runs. It is safe for concurrent use.
type Engine struct {
	Env
	store *store.Store
}

// New returns a repository's engine, and touches nothing.
func New(env Env) *Engine {
	e := &Engine{Env: env}
	e.store = store.Open(env.Repo.CommonDir, e.scratch())
	return e
}

// scratch holds the locks. All worktrees of a repository share it.
func (e *Engine) scratch() string { return filepath.Join(e.Repo.CommonDir, "finecomb", "runs") }

// Holds reports whether id is of a run of this repository, or of one's assignment or finding.
func (e *Engine) Holds(id string) bool {
	if IDOf(id) == "" {
		return false
	}
	_, err := os.Lstat(filepath.Join(e.Repo.CommonDir, headerPath(IDOf(id))))
	return err == nil
}

func (e *Engine) view(ctx context.Context, read func(files) error) error {
	return e.store.View(ctx, func(tx *store.Tx) error { return read(files{tx, e.Repo}) })
}

func (e *Engine) update(ctx context.Context, write func(files) error) error {
	var written []string
	err := e.store.Update(ctx, func(tx *store.Tx) error {
		err := write(files{tx, e.Repo})
		written = tx.Changed()
		return err
	})
	if err == nil && len(written) > 0 {
		e.OnWrite(written)
	}
	return err
}

// read loads a run inside a transaction, with the leases that have run out written down.
func (e *Engine) read(f files, id string) (*Run, error) {
	r, err := f.load(id)
	if err != nil {
		return nil, err
	}
	r.workflow = e.workflowOf(&r.Header)
	for _, w := range r.assignmentsWhere(isOpen) {
		if w.StateAt(e.Now()) == assignment.Expired {
			w.End(assignment.Expired, e.Now(), "")
		}
	}
	return r, nil
}

func (e *Engine) workflowOf(h *Header) Workflow {
	if h.Owned() {
		return ownerLeads{}
	}
	return e.Workflow
}

// Load returns a run as it stands. Changes to it are not saved.
func (e *Engine) Load(ctx context.Context, id string) (r *Run, err error) {
	err = e.view(ctx, func(f files) error {
		r, err = e.read(f, id)
		return err
	})
	return r, err
}

// Header returns the small part of a run's record.
func (e *Engine) Header(ctx context.Context, id string) (h Header, err error) {
	err = e.view(ctx, func(f files) error {
		h, err = f.header(id)
		return err
	})
	return h, err
}

// Edit changes a run in one transaction. change may be called more than once.
func (e *Engine) Edit(ctx context.Context, id string, change func(*Run) error) error {
	return e.update(ctx, func(f files) error {
		r, err := e.read(f, id)
		if err != nil {
			return err
		}
		if err := change(r); err != nil {
			return err
		}
		f.save(r)
		return nil
	})
}

// editUnless is Edit, or for a preview the same on a copy that is dropped.
func (e *Engine) editUnless(ctx context.Context, preview bool, id string, change func(*Run) error) error {
	if !preview {
		return e.Edit(ctx, id, change)
	}
	r, err := e.Load(ctx, id)
	if err != nil {
		return err
	}
	return change(r)
}

// Abandon ends one assignment, or a whole run without a result.
func (e *Engine) Abandon(ctx context.Context, req op.Abandon) (op.Progress, error) {
	if req.Assignment != "" {
		return e.abandonAssignment(ctx, req.Assignment, req.Reason)
	}
	abandon := func(r *Run) error {
		if !r.Live() {
			return r.MustBeOpen()
		}
		r.Reason = req.Reason
		r.End(Abandoned, e.Now())
		return nil
	}
	err := e.Edit(ctx, req.Run, abandon)
	if isDamage(err) {
		err = e.abandonDamaged(ctx, req.Run, abandon)
	}
	if err != nil {
		return op.Progress{}, err
	}
	return op.Progress{Notes: e.Release(ctx, req.Run)}, nil
}

func (e *Engine) abandonAssignment(ctx context.Context, id, reason string) (res op.Progress, err error) {
	err = e.Edit(ctx, IDOf(id), func(r *Run) error {
		w, err := r.assignment(id)
		if err != nil {
			return err
		}
		if err := w.Abandon(e.Now(), reason); err != nil {
			return err
		}
		res.Next = r.Next()
		return nil
	})
	return res, err
}

func (r *Run) assignment(id string) (*assignment.Assignment, error) {
	for _, w := range r.Assignments {
		if w.ID == id {
			return w, nil
		}
	}
	return nil, assignment.Unknown(id)
}
