package run

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/finecomb/finecomb/state/internal/filelock"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

func TestAWorkerWaitsForASlowCheckout(t *testing.T) {
	if testing.Short() {
		t.Skip("a rare case")
	}
	e := &Engine{}
	e.Repo = &gitrepo.Repo{CommonDir: t.TempDir()}
	synctest.Test(t, func(t *testing.T) {
		for worker := range 2 {
			free, err := e.holdForCheckout(t.Context(), "r00000001")
			if err != nil {
				t.Errorf("worker %d: %v", worker, err)
				break
			}
			time.AfterFunc(2*filelock.Timeout, free)
		}
		time.Sleep(3 * filelock.Timeout) // until the lock is free
	})
}
