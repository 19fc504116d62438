package check

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/finecomb/finecomb/state/internal/command"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// A throwaway worktree lies in a temporary directory of the same name, beside a
// file that its user keeps locked. The system frees the lock of one who dies.
const (
	worktreePrefix = "finecomb-check-"
	lockName       = gitrepo.InUseLock
)

// at calls use in a fresh, prepared checkout of a commit, and then removes it.
// No two commits share one: what a check builds must not outlive its source.
func (r *Runner) at(ctx context.Context, commit, where string, use func(site)) error {
	r.report(ctx, "Checking out the code "+where)
	home, err := os.MkdirTemp("", worktreePrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	lock := flock.New(filepath.Join(home, lockName))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	dir := filepath.Join(home, filepath.Base(home))
	if err := r.Repo.AddWorktree(ctx, dir, commit); err != nil {
		return err
	}
	revoke := func() {}
	defer func() {
		_ = r.Repo.RemoveWorktree(context.WithoutCancel(ctx), dir) // the next sweep tries again
		revoke()
	}()
	checkout, err := gitrepo.Open(ctx, dir)
	if err != nil {
		return err
	}
	revoke = command.RemoveOnDeath(home, checkout.GitDir)

	s := site{dir: checkout.Root, where: where}
	if len(r.conf.Prepare) > 0 {
		if run := r.exec(ctx, s, "prepare", r.conf.Prepare); run.Outcome != op.EndPassed {
			s.unready = describe(run) + "\n" + run.Log
		}
	}
	// Only now, or prepare could install into the user's virtual environment.
	s.userRoot = r.Repo.Root
	use(s)
	return ctx.Err()
}

// sweep removes the worktrees that a crash has left. What it cannot remove is
// in nobody's way.
func (r *Runner) sweep(ctx context.Context) {
	dirs, _ := r.Repo.WorktreeDirs(ctx)
	for _, dir := range dirs {
		home := filepath.Dir(dir)
		name := filepath.Base(dir)
		if !strings.HasPrefix(name, worktreePrefix) || filepath.Base(home) != name {
			continue
		}
		lock := flock.New(filepath.Join(home, lockName))
		free, err := lock.TryLock()
		_ = lock.Close()
		if (free || errors.Is(err, fs.ErrNotExist)) && r.Repo.RemoveWorktree(ctx, dir) == nil {
			_ = os.RemoveAll(home)
		}
	}
}
