// Package filelock waits for locks, and gives up in time. Every lock that a
// call may wait for goes through Wait, so no call hangs behind a stuck one.
//
// The locks are the operating system's, which frees them when their holder dies.
package filelock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Timeout is how long a call waits for one lock.
const Timeout = 30 * time.Second

// ErrBusy says that another operation held a lock for longer than Timeout.
var ErrBusy = errors.New("the record is locked by another operation")

// pollInterval is the shortest pause between two tries.
const pollInterval = 2 * time.Millisecond

// WithDeadline returns a context that ends after timeout, with ErrBusy as its cause.
func WithDeadline(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w: gave up after %v", ErrBusy, timeout))
}

// Wait calls try until it gets its lock or fails, for at most Timeout. The
// pauses grow by up to slack, since a crowd that polled eagerly would take the
// processor from the lock's holder.
func Wait(ctx context.Context, slack time.Duration, try func() (bool, error)) error {
	return WaitUpTo(ctx, Timeout, slack, try)
}

// WaitUpTo is Wait for a lock whose holder may need longer than Timeout.
func WaitUpTo(ctx context.Context, timeout, slack time.Duration, try func() (bool, error)) error {
	ctx, cancel := WithDeadline(ctx, timeout)
	defer cancel()
	start := time.Now()
	for {
		if got, err := try(); got || err != nil {
			return err
		}
		pause := pollInterval + rand.N(1+min(time.Since(start)/2, slack))
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// DefaultSlack suits a lock that few calls wait for at once.
const DefaultSlack = 40 * time.Millisecond

// Lock takes the exclusive lock of a file, which it creates if need be, and
// returns the function that frees it.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	// Only the last directory is made, or a repository that was deleted would come back.
	if err := os.Mkdir(filepath.Dir(path), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	lock := flock.New(path, flock.SetPermissions(0o666))
	if err := Wait(ctx, DefaultSlack, lock.TryLock); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}
