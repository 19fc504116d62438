package github

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/finecomb/finecomb/state/internal/forge/transport"
)

func TestWritesAreASecondApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := &Client{pacer: pacer{sleep: transport.Sleep}}, time.Now()
		for i := range 3 {
			err := c.do(t.Context(), request{write: true, send: func() (*gh.Response, error) { return nil, nil }})
			if got := time.Since(start); err != nil || got != time.Duration(i)*time.Second {
				t.Errorf("write %d was sent at %v: %v", i, got, err)
			}
		}
	})
}

func TestTimeoutsUseUpPatienceUntilItReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &Client{pacer: pacer{sleep: transport.Sleep}}
		for range 2 {
			start := time.Now()
			err := c.do(t.Context(), request{send: func() (*gh.Response, error) {
				time.Sleep(transport.RequestTimeout)
				return nil, os.ErrDeadlineExceeded
			}})
			if got := time.Since(start); err == nil || got != 41*time.Second {
				t.Errorf("gave up after %v with %v", got, err)
			}
			time.Sleep(transport.PatienceWindow)
		}
	})
}
