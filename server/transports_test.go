package server_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

// onEveryTransport runs a test with a client of each transport and revision.
// The server has the further tool "long", and the client counts ids from "1".
func onEveryTransport(t *testing.T, opts server.Options, test func(t *testing.T, dial func(long func(context.Context)) agent)) {
	for _, path := range []string{"stdio", "mcp", "sse"} {
		for _, version := range mcp.ValidProtocolVersions {
			t.Run(path+"/"+version, func(t *testing.T) {
				t.Parallel()
				test(t, func(long func(context.Context)) (a agent) {
					var id atomic.Int64
					options := []client.ClientOption{
						client.WithProtocolVersion(version),
						client.WithRequestIDGenerator(func() string { return fmt.Sprint(id.Add(1)) }),
					}
					if path == "stdio" {
						s := must(server.New(opts))
						s.AddTool("long", long)
						a = agent{must(s.Connect(t.Context(), options...)), t}
						t.Cleanup(func() { a.Close() })
					} else {
						s := listen(t, opts, server.HTTPOptions{})
						s.AddTool("long", long)
						a = s.dial("/"+path, token, options...)
					}
					if got := a.ProtocolVersion(); got != version {
						t.Fatalf("the revision agreed is %s", got)
					}
					return a
				})
			})
		}
	}
}

func TestACallWorksOnEveryTransportInEveryRevision(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	onEveryTransport(t, in(repo), func(t *testing.T, dial func(func(context.Context)) agent) {
		a := dial(nil)
		if got := a.do(op.Status{}).Get("root").Str; got != repo {
			t.Errorf("the root is %q", got)
		}
		a.refusal("status", `{"colour":"red"}`, op.CodeArgumentUnknown)
		if !strings.Contains(a.read("review://guide/worker"), "briefing") {
			t.Error("the guide was not served")
		}
	})
}

func TestProgressAndCancellationOnEveryTransport(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	onEveryTransport(t, server.Options{}, func(t *testing.T, dial func(func(context.Context)) agent) {
		ended := make(chan struct{})
		a := dial(func(ctx context.Context) {
			op.Report(ctx, 1, 2, "half")
			<-ctx.Done()
			close(ended)
		})
		heard := make(chan mcp.JSONRPCNotification, 1)
		a.OnNotification(func(n mcp.JSONRPCNotification) { heard <- n })
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		go a.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "long", Meta: &mcp.Meta{ProgressToken: "p"}}}) //nolint:errcheck // It is cancelled.

		if got := (<-heard).Params.AdditionalFields; got["progressToken"] != "p" || got["progress"] != 1.0 || got["message"] != "half" {
			t.Errorf("heard %v", got)
		}
		must(a.ListTools(ctx, mcp.ListToolsRequest{})) // it does not wait for the long call

		if strings.HasSuffix(t.Name(), "mcp/"+mcp.ProtocolVersion20260728) {
			hangUp()
		} else {
			n := mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION}
			n.Method, n.Params.AdditionalFields = string(mcp.MethodNotificationCancelled), map[string]any{"requestId": "2"} // the handshake was 1
			if err := a.GetTransport().SendNotification(ctx, n); err != nil {
				t.Fatal(err)
			}
		}
		<-ended
	})
}

func TestOneClientCannotCancelAnothersCall(t *testing.T) {
	t.Parallel()
	s := listen(t, server.Options{}, server.HTTPOptions{})
	running, release := make(chan context.Context, 1), make(chan struct{})
	defer close(release)
	s.AddTool("long", func(ctx context.Context) {
		running <- ctx
		op.Report(ctx, 0, 0, "") // which sends the response's header
		<-release
	})
	const modern = "Mcp-Protocol-Version: " + mcp.ProtocolVersion20260728
	call := strings.Replace(request(7, "tools/call", `{"name":"long"}`), `"_meta":{`, `"_meta":{"progressToken":"p",`, 1)
	s.send(http.MethodPost, "/mcp", call, modern, "Mcp-Method: tools/call", "Mcp-Name: long")

	cancel := strings.Replace(request(0, "notifications/cancelled", `{"requestId":7}`), `,"id":0`, "", 1)
	if got := s.send(http.MethodPost, "/mcp", cancel, modern, "Mcp-Method: notifications/cancelled"); got.status != http.StatusAccepted {
		t.Fatalf("got %d: %s", got.status, got.text())
	}
	if (<-running).Err() != nil {
		t.Error("the call was cancelled")
	}
}
