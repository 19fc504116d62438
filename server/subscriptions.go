package server

import (
	"context"
	"maps"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/finecomb/finecomb/resources"
)

// subscribers records who wants to hear of what. mcp-go acknowledges
// subscriptions, but none of its sessions keeps them.
type subscribers struct {
	mu      sync.Mutex
	streams map[stream]*interest
}

// A stream is where notifications go: a subscriptions/listen request or, before
// 2026-07-28, the session itself.
type stream struct {
	session mcpserver.ClientSession
	listen  any // the request's id, or nil
}

type interest struct {
	list    bool
	watches map[string]resources.Watch // by URI
}

func (s *Server) addSubscriptions(hooks *mcpserver.Hooks) {
	subs := &s.subscribers
	subs.streams = map[stream]*interest{}

	// A stream is kept only while something is sure to drop it. Over HTTP, a
	// session is registered after its handshake, and only if that succeeds.
	hooks.AddOnRegisterSession(func(_ context.Context, session mcpserver.ClientSession) {
		subs.add(stream{session: session}, session.Initialized())
	})
	hooks.AddAfterInitialize(func(ctx context.Context, _ any, _ *mcp.InitializeRequest, _ *mcp.InitializeResult) {
		subs.update(streamOf(ctx, nil), func(in *interest) { in.list = true })
	})
	hooks.AddAfterSubscribe(func(ctx context.Context, _ any, req *mcp.SubscribeRequest, _ *mcp.EmptyResult) {
		s.subscribe(ctx, streamOf(ctx, nil), req.Params.URI)
	})
	hooks.AddAfterUnsubscribe(func(ctx context.Context, _ any, req *mcp.UnsubscribeRequest, _ *mcp.EmptyResult) {
		subs.update(streamOf(ctx, nil), func(in *interest) { delete(in.watches, req.Params.URI) })
	})
	hooks.AddBeforeSubscriptionsListen(func(ctx context.Context, id any, req *mcp.SubscriptionsListenRequest) {
		to := streamOf(ctx, id)
		filter := req.Params.Notifications
		subs.add(to, filter.ResourcesListChanged)
		s.subscribe(ctx, to, filter.ResourceSubscriptions...)
		context.AfterFunc(ctx, func() { subs.drop(func(st stream) bool { return st == to }) })
	})
	hooks.AddOnUnregisterSession(func(_ context.Context, session mcpserver.ClientSession) {
		subs.drop(func(st stream) bool { return st.session == session })
	})
}

func streamOf(ctx context.Context, listen any) stream {
	return stream{session: mcpserver.ClientSessionFromContext(ctx), listen: listen}
}

func (s *Server) subscribe(ctx context.Context, to stream, uris ...string) {
	watches := map[string]resources.Watch{}
	for _, uri := range uris {
		watches[uri] = s.library.Watch(ctx, uri)
	}
	s.subscribers.update(to, func(in *interest) { maps.Copy(in.watches, watches) })
}

func (subs *subscribers) add(st stream, list bool) {
	subs.mu.Lock()
	defer subs.mu.Unlock()
	subs.streams[st] = &interest{list: list, watches: map[string]resources.Watch{}}
}

func (subs *subscribers) update(st stream, change func(*interest)) {
	subs.mu.Lock()
	defer subs.mu.Unlock()
	if in := subs.streams[st]; in != nil {
		change(in)
	}
}

func (subs *subscribers) drop(gone func(stream) bool) {
	subs.mu.Lock()
	defer subs.mu.Unlock()
	maps.DeleteFunc(subs.streams, func(st stream, _ *interest) bool { return gone(st) })
}

// announce tells subscribers of a write. It never waits for a client.
func (s *Server) announce(root string, paths []string) {
	for _, peer := range s.peers {
		peer.tell(root, paths)
	}
}

func (s *Server) tell(root string, paths []string) {
	listChanged := s.library.ListChanges(paths)
	s.subscribers.mu.Lock()
	defer s.subscribers.mu.Unlock()
	for to, in := range s.subscribers.streams {
		if in.list && listChanged {
			s.notify(to, mcp.MethodNotificationResourcesListChanged, nil)
		}
		for uri, watch := range in.watches {
			if watch.Fires(root, paths) {
				s.notify(to, mcp.MethodNotificationResourceUpdated, map[string]any{"uri": uri})
			}
		}
	}
}

func (s *Server) notify(to stream, method string, params map[string]any) {
	n := mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION}
	n.Method = method
	n.Params.AdditionalFields = params
	if to.listen != nil {
		n.Params.Meta = map[string]any{mcp.MetaKeySubscriptionID: to.listen}
	}
	select {
	case to.session.NotificationChannel() <- n:
	default:
		s.log.Debug("dropped a notification, as the client is not reading", "method", method)
	}
}
