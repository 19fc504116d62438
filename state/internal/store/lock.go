package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/finecomb/finecomb/state/internal/filelock"
)

// Lock modes, as weights in the queue.
const (
	shared    = 1
	exclusive = math.MaxInt32
)

// crowdSlack is how much longer a long waiter at the turnstile may sleep.
const crowdSlack = 200 * time.Millisecond

// lock excludes other goroutines and processes. The operating system releases
// the lock of a process that dies.
func (s *Store) lock(ctx context.Context, mode int64) (unlock func(), err error) {
	ctx, cancel := filelock.WithDeadline(ctx, s.timeout)
	defer cancel()

	if err := s.queue.Acquire(ctx, mode); err != nil {
		return nil, context.Cause(ctx)
	}
	held, err := s.lockProcesses(ctx, mode)
	if err != nil {
		s.queue.Release(mode)
		return nil, err
	}
	return func() {
		held.Close()
		s.queue.Release(mode)
	}, nil
}

func (s *Store) lockProcesses(ctx context.Context, mode int64) (*flock.Flock, error) {
	if err := s.makeDirs(s.scratch); err != nil {
		return nil, fmt.Errorf("lock the record: %w", err)
	}
	// Polling alone would let a busy process retake the lock for ever. Holding
	// the turnstile while we wait makes it queue behind us.
	turnstile, err := s.lockFile(ctx, "turnstile", mode, crowdSlack)
	if err != nil {
		return nil, err
	}
	defer turnstile.Close()
	return s.lockFile(ctx, "lock", mode, 0)
}

func (s *Store) lockFile(ctx context.Context, name string, mode int64, slack time.Duration) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(s.scratch, name), flock.SetPermissions(newFileMode))
	try := lock.TryLock
	if mode == shared {
		try = lock.TryRLock
	}
	if err := filelock.Wait(ctx, slack, try); err != nil {
		return nil, fmt.Errorf("lock the record: %w", err)
	}
	return lock, nil
}

func cannotWrite(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) ||
		errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
