package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

// A session is the server's side of one connection.
type session struct {
	id            string
	notifications chan mcp.JSONRPCNotification
	initialized   atomic.Bool
	info          atomic.Pointer[mcp.Implementation]
	capabilities  atomic.Pointer[mcp.ClientCapabilities]

	// input lasts as long as the client can still answer.
	input    context.Context
	endInput context.CancelFunc
	// awaited holds a chan []byte for each request to the client, by its id.
	awaited sync.Map

	// messages holds what is not a notification, on its way to out.
	messages chan any
	out      io.Writer
	writeErr error
	abort    context.CancelCauseFunc
}

var (
	_ mcpserver.SessionWithClientInfo = (*session)(nil)
	_ mcpserver.SessionWithRoots      = (*session)(nil)
)

// newSession returns a session that calls abort if it cannot write to out.
func newSession(out io.Writer, abort context.CancelCauseFunc) *session {
	s := &session{id: rand.Text(), notifications: make(chan mcp.JSONRPCNotification, 256), messages: make(chan any), out: out, abort: abort}
	s.input, s.endInput = context.WithCancel(context.Background())
	s.info.Store(&mcp.Implementation{})
	s.capabilities.Store(&mcp.ClientCapabilities{})
	return s
}

func (s *session) SessionID() string                                   { return s.id }
func (s *session) Initialize()                                         { s.initialized.Store(true) }
func (s *session) Initialized() bool                                   { return s.initialized.Load() }
func (s *session) NotificationChannel() chan<- mcp.JSONRPCNotification { return s.notifications }
func (s *session) GetClientInfo() mcp.Implementation                   { return *s.info.Load() }
func (s *session) SetClientInfo(info mcp.Implementation)               { s.info.Store(&info) }
func (s *session) GetClientCapabilities() mcp.ClientCapabilities       { return *s.capabilities.Load() }
func (s *session) SetClientCapabilities(c mcp.ClientCapabilities)      { s.capabilities.Store(&c) }

// send has a message written after the notifications that came before it, so
// that a call's progress never trails its result.
func (s *session) send(message any) { s.messages <- message }

// forward writes messages and notifications, until messages is closed.
func (s *session) forward() {
	for {
		select {
		case n := <-s.notifications:
			s.write(n)
		case message, open := <-s.messages:
			for range len(s.notifications) {
				s.write(<-s.notifications)
			}
			if !open {
				return
			}
			s.write(message)
		}
	}
}

// write writes one message. After a failed write the stream is broken, and
// nothing more is written.
func (s *session) write(message any) {
	if s.writeErr != nil {
		return
	}
	data, err := json.Marshal(message)
	if err == nil {
		_, err = s.out.Write(append(data, '\n'))
	}
	if err != nil {
		s.writeErr = fmt.Errorf("write a message: %w", err)
		s.abort(s.writeErr)
	}
}

// ListRoots asks the client, and waits for its answer.
func (s *session) ListRoots(ctx context.Context, _ mcp.ListRootsRequest) (*mcp.ListRootsResult, error) {
	id := mcp.NewRequestId(rand.Text())
	answer := make(chan []byte, 1)
	s.awaited.Store(id.String(), answer)
	defer s.awaited.Delete(id.String())
	s.send(struct {
		JSONRPC string `json:"jsonrpc"`
		header
	}{mcp.JSONRPC_VERSION, header{id, mcp.MethodListRoots}})

	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.input.Done():
		if len(answer) == 0 {
			return nil, errors.New("the input ended")
		}
		return parseRoots(<-answer)
	case message := <-answer:
		return parseRoots(message)
	}
}

func parseRoots(message []byte) (*mcp.ListRootsResult, error) {
	var response struct {
		Result *mcp.ListRootsResult     `json:"result"`
		Error  *mcp.JSONRPCErrorDetails `json:"error"`
	}
	if err := json.Unmarshal(message, &response); err != nil {
		return nil, err
	}
	if response.Error != nil {
		return nil, errors.New(response.Error.Message)
	}
	return response.Result, nil
}

// deliver hands a response to the request that awaits it, if one does.
func (s *session) deliver(id mcp.RequestId, message []byte) bool {
	answer, ok := s.awaited.LoadAndDelete(id.String())
	if ok {
		answer.(chan []byte) <- message
	}
	return ok
}
