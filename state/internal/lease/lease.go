// Package lease keeps a writer alone in its checkout.
//
// A fixer edits the checkout, and a loop's reviewers need it to stay as it is.
// So a fixer may start only when no other such worker is there, and those
// reviewers only when no fixer is. The lease stores nothing: it is held by an
// open assignment, and each workflow's record says which of its own are open.
package lease

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/finecomb/finecomb/state/internal/filelock"
	"github.com/finecomb/finecomb/state/op"
)

// A Worker is an open assignment that depends on the checkout itself.
type Worker struct {
	ID   string
	Role op.Role
	// Team is the block or the run that it works on.
	Team string
	// For says in words whose worker it is, such as "loop checkout".
	For string
}

// A Record is a workflow's record. If it cannot tell who is at work, it must fail.
type Record interface {
	Workers(ctx context.Context) ([]Worker, error)
}

// A Newcomer is a worker that is about to be assigned.
type Newcomer struct {
	Role op.Role
	// Team is as in Worker. Its members do not bar each other here, since a
	// newcomer may be their replacement.
	Team string
}

// A Lease guards one checkout.
type Lease struct {
	lockPath string
	records  []Record
}

// New returns the lease of the checkout that keeps its locks in scratch.
func New(scratch string) *Lease {
	return &Lease{lockPath: filepath.Join(scratch, "writer.lock")}
}

// Watch adds the records whose workers count. Call it before the first use.
func (l *Lease) Watch(records ...Record) { l.records = append(l.records, records...) }

// Check refuses if a worker in the checkout bars the newcomer. It takes the
// records' locks, so it must not be called inside a transaction.
func (l *Lease) Check(ctx context.Context, newcomer Newcomer) error {
	for _, record := range l.records {
		workers, err := record.Workers(ctx)
		if err != nil {
			return err
		}
		for _, w := range workers {
			if w.Team != newcomer.Team && (w.Role == op.RoleFix || newcomer.Role == op.RoleFix) {
				return Held(w)
			}
		}
	}
	return nil
}

// Enter calls assign if Check allows it. Nobody else enters in between.
func (l *Lease) Enter(ctx context.Context, newcomer Newcomer, assign func() error) error {
	unlock, err := filelock.Lock(ctx, l.lockPath)
	if err != nil {
		return fmt.Errorf("lock the writer's lease: %w", err)
	}
	defer unlock()
	if err := l.Check(ctx, newcomer); err != nil {
		return err
	}
	return assign()
}

// Held returns the refusal that names a worker who is in the way.
func Held(w Worker) error {
	fix := op.Do(op.Abandon{Assignment: w.ID}, "Wait for its report; if it has died, end its assignment.", "reason")
	return op.Refuse(op.CodeLeaseHeld, fix,
		"%s has %s at work in this checkout (role %s), and a writer works alone", w.For, w.ID, w.Role)
}
