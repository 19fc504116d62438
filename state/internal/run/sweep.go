package run

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/finecomb/finecomb/state/internal/filelock"
)

// This file holds a run's refs and its lock, and clears what a crash has left of them.

// A run's refs are made before its worktree and removed after it, so they are
// the list of what a crash can leave behind.
const refPrefix = "refs/finecomb/"

// longestRun is how long a run may lie untouched before it is taken for forgotten.
const longestRun = 24 * time.Hour

func baseRef(id string) string { return refPrefix + id + "/base" }
func headRef(id string) string { return refPrefix + id + "/head" }

const lockSuffix = ".lock"

// tryHold is Hold that does not wait: it returns nil if another has the lock.
// The system frees the lock of a holder that dies.
func (e *Engine) tryHold(id string) (free func(), err error) {
	if err := os.MkdirAll(e.scratch(), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(e.scratch(), id+lockSuffix), flock.SetPermissions(0o666))
	if got, err := lock.TryLock(); !got {
		return nil, err
	}
	// Each holder deletes the file, so the one that we locked may be gone.
	locked, _ := lock.Stat()
	if named, _ := os.Stat(lock.Path()); !os.SameFile(locked, named) {
		return nil, lock.Close()
	}
	return func() {
		err := os.Remove(lock.Path())
		_ = lock.Close()
		if err != nil {
			_ = os.Remove(lock.Path()) // Windows deletes only what nobody has open
		}
	}, nil
}

// Hold takes the lock that keeps two calls from opening, checking out or publishing
// the same run, and returns the function that frees it.
func (e *Engine) Hold(ctx context.Context, id string) (free func(), err error) {
	return e.holdUpTo(ctx, id, filelock.Timeout)
}

// holdUpTo is Hold that gives up after a timeout of the caller's.
func (e *Engine) holdUpTo(ctx context.Context, id string, timeout time.Duration) (free func(), err error) {
	err = filelock.WaitUpTo(ctx, timeout, filelock.DefaultSlack, func() (bool, error) {
		free, err = e.tryHold(id)
		return free != nil, err
	})
	return free, err
}

// Release removes a run's worktree and refs, also for a caller that has gone.
// A failure is only worth a note: the next run's sweep tries again.
func (e *Engine) Release(ctx context.Context, id string) []string {
	ctx = context.WithoutCancel(ctx)
	err := e.removeWorktrees(ctx, id)
	if err == nil {
		err = e.Repo.SetRefs(ctx, map[string]string{baseRef(id): "", headRef(id): ""})
	}
	if err != nil {
		return []string{"The worktree of run " + id + " could not be removed yet: " + err.Error()}
	}
	return nil
}

// sweep ends the runs that were forgotten, and removes what crashes left.
func (e *Engine) sweep(ctx context.Context) ([]string, error) {
	e.Repo.RemoveLeftovers()
	ids, err := e.traces(ctx)
	if err != nil {
		return nil, err
	}
	var notes []string
	for id := range ids {
		// A run that is being opened has refs and no record yet, but its lock is held.
		free, _ := e.tryHold(id)
		if free == nil {
			continue
		}
		if e.leftOver(ctx, id) {
			notes = append(notes, e.Release(ctx, id)...)
		}
		free()
	}
	return notes, nil
}

// traces returns the runs that have refs or a lock file.
func (e *Engine) traces(ctx context.Context) (map[string]bool, error) {
	refs, err := e.Repo.Refs(ctx, refPrefix)
	ids := map[string]bool{}
	for name := range refs {
		id, _, _ := strings.Cut(strings.TrimPrefix(name, refPrefix), "/")
		ids[IDOf(id)] = true
	}
	entries, _ := os.ReadDir(e.scratch()) // there is none before the first run
	for _, entry := range entries {
		ids[IDOf(strings.TrimSuffix(entry.Name(), lockSuffix))] = true
	}
	delete(ids, "")
	return ids, err
}

// leftOver reports whether a run needs its code no more. It abandons one that
// nobody has touched for a day.
func (e *Engine) leftOver(ctx context.Context, id string) bool {
	_, err := os.Lstat(filepath.Join(e.Repo.CommonDir, headerPath(id)))
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) // any other failure may hide an open run
	}
	over := false
	err = e.Edit(ctx, id, func(r *Run) error {
		if r.Phase == Open && e.Now().Sub(r.lastTouched()) > longestRun {
			r.Reason = "nobody touched it for a day"
			r.End(Abandoned, e.Now())
		}
		over = r.Phase != Open
		return nil
	})
	return over && err == nil
}

// lastTouched is when the run was opened, or a worker of it was last assigned, made a call or ended.
func (r *Run) lastTouched() time.Time {
	times := []time.Time{r.Opened}
	for _, w := range r.Assignments {
		times = append(times, w.Opened, w.Active, w.Ended)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
