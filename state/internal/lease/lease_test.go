package lease_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/finecomb/finecomb/state/internal/lease"
	"github.com/finecomb/finecomb/state/op"
)

// A record lists the workers that it was given.
type record struct {
	mu      sync.Mutex
	workers []lease.Worker
}

func (r *record) Workers(context.Context) ([]lease.Worker, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.workers, nil
}

// Each fixer takes a second to be recorded, so without the lock both would find the checkout free.
func TestASlowAssignmentKeepsOthersOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		scratch := t.TempDir()
		shared := new(record)
		errs := make([]error, 2)
		var race sync.WaitGroup
		for i, team := range []string{"a block", "a run"} {
			l := lease.New(scratch)
			l.Watch(shared)
			race.Go(func() {
				errs[i] = l.Enter(t.Context(), lease.Newcomer{Role: op.RoleFix, Team: team}, func() error {
					time.Sleep(time.Second)
					shared.mu.Lock()
					defer shared.mu.Unlock()
					shared.workers = append(shared.workers, lease.Worker{Role: op.RoleFix, Team: team})
					return nil
				})
			})
		}
		race.Wait()
		refused, ok := errors.AsType[*op.RefusedError](errors.Join(errs...))
		if len(shared.workers) != 1 || !ok || refused.Refusals[0].Code != op.CodeLeaseHeld {
			t.Errorf("got in: %v; errors: %v", shared.workers, errs)
		}
	})
}
