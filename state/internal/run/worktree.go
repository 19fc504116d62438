package run

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// A run is served from git's objects. Its worktree has a name from the start,
// but is checked out only when a program runs in it, or somebody is told of it.

// worktreePrefix begins the name of a run's temporary directory.
func worktreePrefix(id string) string { return "finecomb-" + id + "-" }

// newWorktreeName returns a directory that does not exist, and that nobody can guess.
func newWorktreeName(id string) string {
	temp := os.TempDir()
	if resolved, err := filepath.EvalSymlinks(temp); err == nil {
		temp = resolved
	}
	if absolute, err := filepath.Abs(temp); err == nil {
		temp = absolute
	}
	return filepath.Join(temp, worktreePrefix(id)+strings.ToLower(rand.Text()[:10]))
}

// promisesWorktree reports whether the run's view and all its briefs name a
// worktree. Clients rely on that in a panel, a loop and a task.
func (h *Header) promisesWorktree() bool { return h.Depth == "" || h.Depth == op.DepthPanel }

// namesWorktreeTo reports whether a worker's brief names the worktree.
func (h *Header) namesWorktreeTo(w *assignment.Assignment) bool {
	return h.Phase == Open && (h.promisesWorktree() || w.Role.Agent(w.Agent).Runs)
}

// ShownWorktree returns the worktree that a view of the run names, or "". It is there.
func (e *Engine) ShownWorktree(ctx context.Context, h *Header) (string, error) {
	if h.Phase != Open || !h.promisesWorktree() && !e.Repo.HasWorktree(h.Worktree) {
		return "", nil
	}
	err := e.provideWorktree(ctx, h)
	return h.Worktree, err
}

// provideWorktree checks out a saved run unless that is done, and brings h up to
// date. It can be slow, so it must not be called inside a transaction.
func (e *Engine) provideWorktree(ctx context.Context, h *Header) error {
	if e.Repo.HasWorktree(h.Worktree) {
		return nil
	}
	free, err := e.holdForCheckout(ctx, h.ID)
	if err != nil {
		return err
	}
	defer free()
	*h, err = e.Header(ctx, h.ID)
	if err != nil || h.Phase != Open {
		return err
	}
	named := h.Worktree
	if err := e.addWorktree(ctx, h); err != nil {
		return err
	}
	made := h.Worktree
	err = e.update(context.WithoutCancel(ctx), func(f files) error {
		*h, err = f.header(h.ID)
		if err == nil && h.Phase == Open && made != named {
			h.Worktree = made
			f.encode(headerPath(h.ID), h)
		}
		return err
	})
	if err == nil && h.Phase != Open {
		return e.removeWorktrees(ctx, h.ID) // the run has ended meanwhile
	}
	return err
}

// longestCheckout is how long a call waits for another to check a run out.
const longestCheckout = 10 * time.Minute

// holdForCheckout is Hold with more patience. A run's workers start together,
// and all wait for the first one's checkout, which is slow in a large repository.
func (e *Engine) holdForCheckout(ctx context.Context, id string) (free func(), err error) {
	return e.holdUpTo(ctx, id, longestCheckout)
}

// addWorktree checks out a run, whose lock the caller holds, in a directory that
// only this user can enter. If it can, it is the one that the header names.
func (e *Engine) addWorktree(ctx context.Context, h *Header) error {
	if e.Repo.HasWorktree(h.Worktree) {
		return nil
	}
	// One may have been left half made, or be linked to where the repository was.
	if err := e.removeWorktrees(ctx, h.ID); err != nil {
		return err
	}
	return e.fetching(ctx, "", h.Tip(), func() error {
		// A checkout that fails takes its directory with it, so each try makes its own.
		if os.Mkdir(h.Worktree, 0o700) != nil {
			h.Worktree = newWorktreeName(h.ID)
			if err := os.Mkdir(h.Worktree, 0o700); err != nil {
				return err
			}
		}
		return e.Repo.AddWorktree(ctx, h.Worktree, h.Tip())
	})
}

func (e *Engine) removeWorktrees(ctx context.Context, id string) error {
	dirs, err := e.Repo.WorktreeDirs(ctx)
	for _, dir := range dirs {
		if strings.HasPrefix(filepath.Base(dir), worktreePrefix(id)) {
			err = errors.Join(err, e.Repo.RemoveWorktree(ctx, dir))
		}
	}
	return err
}

// treeOf returns the code that a run's workers are served. An open run's comes
// from git's objects, since anybody with a shell can edit its worktree. The
// worker of a run that is over is a fixer, which gets the checkout itself.
func (e *Engine) treeOf(ctx context.Context, h *Header) (*gitrepo.Tree, error) {
	if h.Phase == Open {
		return e.Repo.TreeAt(ctx, h.Tip(), h.Worktree)
	}
	checkout, err := gitrepo.Open(ctx, h.Checkout)
	if err != nil {
		return nil, err
	}
	return checkout.Tree(ctx)
}
