// Package state runs finecomb's operations on a repository. Each method of
// Workspace loads the record, applies the rules and commits, as one
// transaction. It knows nothing of MCP.
//
// The rules live in the internal packages, one for each workflow. Workspace only
// connects them (workspace.go) and sends each call to the one that it is for:
// by its arguments for the lead (lead.go, observer.go), and by its assignment
// for a worker (worker.go). A [Locator] picks the Workspace.
//
// A method that turns a call down returns an *op.RefusedError and has changed
// nothing.
package state

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/change"
	"github.com/finecomb/finecomb/state/internal/dismissal"
	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/github"
	"github.com/finecomb/finecomb/state/internal/forge/gitlab"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lease"
	"github.com/finecomb/finecomb/state/internal/loop"
	"github.com/finecomb/finecomb/state/internal/records"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/internal/task"
	"github.com/finecomb/finecomb/state/op"
)

// Options configure a Workspace. The zero value serves every role.
type Options struct {
	// Role, if set, is the only role whose assignments are accepted.
	Role op.Role
	// Only limits a status that names no subject to some workflows.
	Only op.Workflows
	// PageBytes bounds an encoded result; 0 means op.DefaultPageBytes.
	PageBytes int
	// Brief turns a brief into text. Without it no assignment can be opened.
	Brief func(op.Brief) (string, error)
	// OnWrite, if set, is told the checkout and the files after each commit.
	OnWrite func(root string, paths []string)
	// AllowExec lets the programs named in .finecomb/config.json run.
	AllowExec bool
	// Getenv supplies the forges' tokens and addresses; nil means os.Getenv.
	Getenv func(string) string
	// Now is the clock; nil means time.Now.
	Now func() time.Time
}

// A Workspace is one checkout and its record. It is safe for concurrent use.
type Workspace struct {
	repo  *gitrepo.Repo
	store *store.Store
	opts  Options

	runs    *run.Engine
	reviews *change.Reviews
	records *records.Index
	lease   *lease.Lease

	// memo and owners are the audit's caches.
	memo   *record.Memo
	owners *atomic.Pointer[snapshot.Ownership]
	// peers, if set, returns the checkouts that the call at hand may reach.
	peers func(context.Context) ([]*Workspace, error)
}

// Open returns the workspace of the repository that holds dir.
func Open(ctx context.Context, dir string, opts Options) (*Workspace, error) {
	repo, err := gitrepo.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Getenv == nil {
		opts.Getenv = os.Getenv
	}
	opts.PageBytes = max(cmp.Or(opts.PageBytes, op.DefaultPageBytes), op.MinPageBytes)
	w := &Workspace{
		repo:    repo,
		store:   store.Open(repo.Root, repo.Scratch()).Remembering(record.OftenRead),
		opts:    opts,
		records: new(records.Index),
		lease:   lease.New(repo.Scratch()),
		memo:    new(record.Memo),
		owners:  new(atomic.Pointer[snapshot.Ownership]),
	}
	w.connectWorkflows()
	return w, nil
}

// connectWorkflows builds the run engine, and tells what all workflows share of each of them.
func (w *Workspace) connectWorkflows() {
	w.runs = run.New(run.Env{
		Repo:      w.repo,
		Now:       w.now,
		Role:      w.opts.Role,
		PageBytes: w.opts.PageBytes,
		Render:    w.render,
		AllowExec: w.opts.AllowExec,
		OnWrite:   w.announce,
		Records:   w.records,
		Keepers:   []run.Keeper{loop.Source{}, task.Source{}},
		Lease:     w.lease,
		Workflow:  change.Workflow{},
	})
	forges := []forge.Forge{github.Forge{Getenv: w.opts.Getenv}, gitlab.Forge{Getenv: w.opts.Getenv}}
	w.reviews = &change.Reviews{Runs: w.runs, Forges: forges}
	w.records.Add(audit.Source{}, loop.Source{}, task.Source{}, dismissal.Source{}, w.runs)
	w.lease.Watch(auditEngine{w}, w.runs)
}

// now is the time as the record holds it.
func (w *Workspace) now() time.Time { return w.opts.Now().UTC().Truncate(time.Second) }

func (w *Workspace) render(b op.Brief) (string, error) {
	if w.opts.Brief == nil {
		return "", errors.New("this workspace was opened without a way to render briefs")
	}
	return w.opts.Brief(b)
}

func (w *Workspace) announce(written []string) {
	if len(written) > 0 && w.opts.OnWrite != nil {
		w.opts.OnWrite(w.repo.Root, written)
	}
}

// Root is the top directory of the checkout.
func (w *Workspace) Root() string { return w.repo.Root }

// holds reports whether the checkout has an assignment or a run with this id.
func (w *Workspace) holds(id string) bool {
	_, err := os.Lstat(filepath.Join(w.repo.Root, record.AssignmentPath(id)))
	return assignment.ValidID(id) && err == nil || w.runs.Holds(id)
}

// refused passes on a result, or an error with the store's and git's turned into refusals.
func refused[Res any](res Res, err error) (Res, error) {
	if err != nil {
		var none Res
		return none, refusal(err)
	}
	return res, nil
}

// refusal turns the errors of the store and of git that a caller can mend into refusals.
func refusal(err error) error {
	again := func(why string) op.Step { return op.Do(op.Status{}, why) }
	switch {
	case errors.Is(err, store.ErrBusy), errors.Is(err, store.ErrConflict):
		return op.Refuse(op.CodeBusy, again("Wait a moment, then make the call again."), "%v", err)
	case errors.Is(err, store.ErrTooLarge):
		return op.Refuse(op.CodeLimit, again("Shorten the file, or restore it from git.").By(op.Person), "%v", err)
	case errors.Is(err, store.ErrUnsafePath):
		return op.Refuse(op.CodeUnsafePath, again("The record must be plain files and directories inside the checkout.").By(op.Person), "%v", err)
	case errors.Is(err, gitrepo.ErrMissingContent):
		return op.Refuse(op.CodeSourceGone,
			again("If the clone is partial, complete it with git fetch --refetch --no-filter; then make the call again."), "%v", err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return op.Refuse(op.CodePermission,
			again("Grant access, or work in a writable clone. Calls that only read need no write access.").By(op.Person),
			"the checkout is read-only, or part of it is closed to this user: %v", err)
	}
	return err
}
