package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/finecomb/finecomb/state/op"
)

// sessionLife is how long a session outlasts its last request or heartbeat.
const sessionLife = time.Hour

// An httpTransport answers an HTTP request whose body has been read.
type httpTransport interface {
	serve(w http.ResponseWriter, r *http.Request, body []byte)
}

// withBody holds every transport to the limit on a request's size.
func withBody(t httpTransport) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, op.MaxRequestBytes))
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			_ = json.NewEncoder(w).Encode(tooLarge(mcp.RequestId{})) // the client may be gone
			return
		}
		if err != nil {
			http.Error(w, "read the request: "+err.Error(), http.StatusBadRequest)
			return
		}
		t.serve(w, r, bytes.TrimPrefix(body, []byte("\ufeff")))
	})
}

// A streamable is mcp-go's streamable HTTP transport, for one role.
type streamable struct {
	inner *mcpserver.StreamableHTTPServer
}

func newStreamable(serving context.Context, s *Server, heartbeat time.Duration) streamable {
	inner := mcpserver.NewStreamableHTTPServer(s.mcp,
		// Owners make it refuse a session that it did not open, and are forgotten
		// with their sessions. WithStateful would remember each one for ever.
		mcpserver.WithSessionOwner(func(*http.Request) string { return "" }),
		mcpserver.WithSessionIdleTTL(sessionLife),
		mcpserver.WithHeartbeatInterval(heartbeat),
		mcpserver.WithMaxRequestBodyBytes(op.MaxRequestBytes),
		mcpserver.WithDisableLocalhostProtection(true), // the guard checks Host
		mcpserver.WithStreamableHTTPLogger(s.log),
	)
	// This ends its streams and its sweeper. Having no socket, it cannot fail.
	context.AfterFunc(serving, func() { _ = inner.Shutdown(context.WithoutCancel(serving)) })
	return streamable{inner}
}

func (t streamable) serve(w http.ResponseWriter, r *http.Request, body []byte) {
	if cancelsWithoutSession(r, body) {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	t.inner.ServeHTTP(w, r)
}

// cancelsWithoutSession picks out a cancellation in revision 2026-07-28, where a
// client cancels by hanging up. The notification would not say whose request it
// means, and mcp-go would cancel any client's that has the same id.
func cancelsWithoutSession(r *http.Request, body []byte) bool {
	var h header
	return mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion)) &&
		json.Unmarshal(body, &h) == nil && h.Method == mcp.MethodNotificationCancelled
}
