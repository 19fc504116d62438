// Package store runs locked, atomic, synced transactions over the plain files
// of a checkout.
//
// A transaction keeps its writes in memory until its function returns. They are
// then staged in a scratch directory, and renamed into place. Several files are
// renamed under an intent, which holds what they contained before: whoever
// finds one left behind, with renames still to do, puts the old contents back.
package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/finecomb/finecomb/state/internal/filelock"
)

// Errors that a transaction may wrap.
var (
	ErrBusy       = filelock.ErrBusy
	ErrConflict   = errors.New("changed by another program while the record was being updated")
	ErrTooLarge   = errors.New("larger than the limit of 64 MiB")
	ErrUnsafePath = errors.New("unsafe path")
)

const (
	maxFileSize = 64 << 20
	maxAttempts = 5
	lockTimeout = filelock.Timeout
)

// A Store guards the files of one checkout. It is safe for concurrent use, but
// transactions must not be nested.
type Store struct {
	root    string
	scratch string
	disk    Disk
	queue   *semaphore.Weighted // serves this process's transactions in order
	timeout time.Duration
	dirs    *sync.Map // if set, the directories that stat need not check again
	memory  *memory
}

// Open returns the store of the checkout at root, without touching the disk.
// The lock and the intent live in scratch, which is made on demand and must be
// the same for everyone who shares the checkout.
func Open(root, scratch string) *Store {
	return &Store{
		root:    root,
		scratch: scratch,
		disk:    osDisk{},
		queue:   semaphore.NewWeighted(exclusive),
		timeout: lockTimeout,
	}
}

// View calls fn once, under a shared lock, and never shows it half of a
// transaction. Writes are checked as in [Store.Update], seen by fn's own reads
// and then dropped. On a read-only checkout View does without the lock.
func (s *Store) View(ctx context.Context, fn func(*Tx) error) error {
	s = s.on(ctx)
	unlock, err := s.lockForView(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	tx := newTx(s)
	if err := tx.maskLeftover(); err != nil {
		return err
	}
	return tx.run(fn)
}

// Update calls fn under an exclusive lock and commits all of its writes or
// none. They are synced when Update returns nil.
//
// An editor takes no lock, so if anything that fn looked at has changed by the
// time of the commit, fn runs again on a new Tx. After a few such attempts
// Update fails with [ErrConflict].
func (s *Store) Update(ctx context.Context, fn func(*Tx) error) error {
	s = s.on(ctx)
	unlock, err := s.lock(ctx, exclusive)
	if err != nil {
		return err
	}
	defer unlock()

	for attempt := 1; ; attempt++ {
		if err := s.finishLeftover(); err != nil {
			return err
		}
		tx := newTx(s)
		if err := tx.run(fn); err != nil {
			return err
		}
		changes := tx.changes()
		if len(changes) == 0 {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		err := s.commit(changes, tx.verify)
		if !errors.Is(err, ErrConflict) || errors.Is(err, errUnsettled) || attempt == maxAttempts {
			return err
		}
	}
}

// lockForView takes the shared lock, or the exclusive one if there is a crashed
// transaction to undo. It skips whatever a read-only or full disk forbids.
func (s *Store) lockForView(ctx context.Context) (unlock func(), err error) {
	unlock, err = s.lock(ctx, shared)
	if err == nil && s.hasIntent() {
		unlock()
		unlock, err = s.lock(ctx, exclusive)
		if err == nil {
			_ = s.finishLeftover() // failing that, the reader undoes it in memory
		}
	}
	if cannotWrite(err) {
		return func() {}, nil
	}
	return unlock, err
}
