package server_test

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

var soak = flag.Duration("soak", 0, "how long the HTTP clients keep calling; without it each connects once")

const soakClients = 64

// Clients connect, read, write and leave, on every transport. A long run also shows that nothing is left behind.
func TestManyHTTPClients(t *testing.T) {
	skipIfShort(t)
	dir := newRepo(t)
	lead := connect(t, in(dir))
	lead.prepare("H1")
	hunter := lead.assign(op.RoleHunter, "H1")
	s := listen(t, in(dir), server.HTTPOptions{})
	var calls atomic.Int64
	load := func(length time.Duration) (heap uint64, goroutines int) {
		group, ctx := errgroup.WithContext(t.Context())
		end := time.Now().Add(length)
		for n := range soakClients {
			group.Go(func() error {
				for first := true; first || time.Now().Before(end); first = false {
					if err := s.visit(ctx, n, hunter, &calls); err != nil {
						return err
					}
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		s.client.CloseIdleConnections()
		time.Sleep(min(length, time.Second)) // for the server to see them go
		runtime.GC()
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc, runtime.NumGoroutine()
	}
	heap, goroutines := load(*soak / 6)
	if *soak == 0 {
		return
	}
	heapAfter, goroutinesAfter := load(*soak)
	t.Logf("%d calls; heap %d KB, then %d KB; %d goroutines, then %d", calls.Load(), heap>>10, heapAfter>>10, goroutines, goroutinesAfter)
	if heapAfter > heap+1<<20 || goroutinesAfter > goroutines+2 {
		t.Error("the server has grown")
	}
}

// visit is one session of the n-th client.
func (s site) visit(ctx context.Context, n int, hunter string, calls *atomic.Int64) error {
	path := []string{"/mcp", "/sse", "/mcp/hunter", "/sse/hunter"}[n%4]
	c, err := s.open(ctx, path, token)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer c.Client.Close()
	requests := []op.Request{
		op.ReadSource{Assignment: hunter},
		op.AnswerHypotheses{Assignment: hunter, Verdicts: []op.HypothesisVerdict{{ID: "H1.1", Verdict: op.AnswerRefuted, Evidence: fmt.Sprint("Call ", calls.Load())}}},
	}
	if n%4 < 2 {
		requests[0] = op.Status{}
	}
	for _, req := range requests {
		result, err := c.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: req.Tool(), Arguments: req}})
		if calls.Add(1); err != nil || result.IsError {
			return fmt.Errorf("%s %s: %v %w", path, req.Tool(), result, err)
		}
	}
	return nil
}
