package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// DefaultIdle is how long a connection may be silent, unless HTTPOptions say otherwise.
const DefaultIdle = 2 * time.Minute

const (
	headerTimeout  = 10 * time.Second
	maxHeaderBytes = 64 << 10
	// shutdownGrace is how long calls may go on once the server is told to stop.
	shutdownGrace = 5 * time.Second
)

// HTTPOptions say where a Listener listens, and whom it lets in.
type HTTPOptions struct {
	// Addr is host:port. Port 0 takes a free one.
	Addr string
	// Token lets its bearer take any role; see RoleToken for a lesser one.
	Token string
	// NoAuth lets everyone in without a token. Addr must be a loopback address.
	NoAuth bool
	// Hosts are further names under which clients reach the server.
	Hosts []string
	// Certificate, if set, turns on TLS.
	Certificate *tls.Certificate
	// Idle bounds the wait for a request, for its body, and for a client to take
	// what is sent; 0 means DefaultIdle.
	Idle time.Duration
}

// A Listener serves MCP over HTTP: streamable at /mcp and as SSE at /sse, and
// for one role at /mcp/ROLE and /sse/ROLE.
type Listener struct {
	socket *net.TCPListener
	web    HTTPOptions
	guard  guard
	log    *slog.Logger
	// role is that of the paths that name none.
	role    op.Role
	servers map[op.Role]*Server
}

// Listen opens the address. The caller must then call Serve.
func Listen(opts Options, web HTTPOptions) (*Listener, error) {
	web.Idle = cmp.Or(web.Idle, DefaultIdle)
	if web.Idle < time.Millisecond {
		return nil, fmt.Errorf("an idle time of %v is too short", web.Idle)
	}
	servers, err := serversByRole(opts)
	if err != nil {
		return nil, err
	}
	addr, err := net.ResolveTCPAddr("tcp", web.Addr)
	if err != nil {
		return nil, fmt.Errorf("%w; give an address such as 127.0.0.1:8080", err)
	}
	l := &Listener{web: web, role: opts.Role, servers: servers, log: servers[opts.Role].log}
	l.guard, err = newGuard(web, addr.IP.IsLoopback())
	if err != nil {
		return nil, err
	}
	l.socket, err = net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, err
	}
	if web.Certificate == nil && !addr.IP.IsLoopback() {
		l.log.Warn("without TLS, tokens and source cross the network in the clear")
	}
	return l, nil
}

// serversByRole gives each role that opts allow a server of its own, so that
// nothing opened under one role exists under another. They share the limit on
// calls at work, and hear of each other's writes.
func serversByRole(opts Options) (map[op.Role]*Server, error) {
	roles := []op.Role{opts.Role}
	if opts.Role == "" {
		roles = append(roles, tools.Roles()...)
	}
	servers := map[op.Role]*Server{}
	running := make(chan struct{}, maxRunning)
	for _, opts.Role = range roles {
		s, err := New(opts)
		if err != nil {
			return nil, err
		}
		s.remote = true
		s.running = running
		s.peers = servers
		servers[opts.Role] = s
	}
	return servers, nil
}

// URL returns the scheme, address and port, without a path.
func (l *Listener) URL() string {
	if l.web.Certificate != nil {
		return "https://" + l.socket.Addr().String()
	}
	return "http://" + l.socket.Addr().String()
}

// Serve serves until ctx ends. It then takes no more requests, ends the
// streams, gives the calls at work a few seconds, and cancels those that remain.
func (l *Listener) Serve(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	calls, cancelCalls := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelCalls()

	web := &http.Server{
		Handler:           l.routes(ctx),
		BaseContext:       func(net.Listener) context.Context { return calls },
		ReadHeaderTimeout: min(headerTimeout, l.web.Idle),
		ReadTimeout:       l.web.Idle,
		IdleTimeout:       l.web.Idle,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(l.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		defer stop()
		socket := impatientListener{l.socket, l.web.Idle}
		if l.web.Certificate == nil {
			failed <- web.Serve(socket)
			return
		}
		web.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*l.web.Certificate}}
		failed <- web.ServeTLS(socket, "", "")
	}()
	<-ctx.Done()

	defer time.AfterFunc(min(shutdownGrace, l.web.Idle), cancelCalls).Stop()
	limit, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*shutdownGrace)
	defer cancel()
	if web.Shutdown(limit) != nil {
		_ = web.Close() // only a client that has stopped reading is left
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// routes returns the handler of every path. Its streams end when serving does.
func (l *Listener) routes(serving context.Context) http.Handler {
	mux := http.NewServeMux()
	heartbeat := min(l.web.Idle, DefaultIdle) / 4
	for role, s := range l.servers {
		for path, transport := range map[string]httpTransport{
			"/mcp": newStreamable(serving, s, heartbeat),
			"/sse": &sse{server: s, serving: serving, heartbeat: heartbeat},
		} {
			handler := l.guard.admit(role, withBody(transport))
			if role == l.role {
				mux.Handle(path, handler)
			}
			if role != "" {
				mux.Handle(path+"/"+string(role), handler)
			}
		}
	}
	mux.Handle("/", l.guard.admit(anyRole, http.HandlerFunc(l.notFound)))
	return mux
}

func (l *Listener) notFound(w http.ResponseWriter, _ *http.Request) {
	roles := tools.Roles()
	if l.role != "" {
		roles = []op.Role{l.role}
	}
	http.Error(w, fmt.Sprintf("the paths are /mcp, /sse, /mcp/ROLE and /sse/ROLE, with ROLE in %v", roles), http.StatusNotFound)
}

// An impatientListener drops a client that takes nothing of what it is sent.
// http.Server's WriteTimeout would also end a stream that is merely long.
type impatientListener struct {
	*net.TCPListener
	patience time.Duration
}

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return impatientConn{conn, l.patience}, nil
}

type impatientConn struct {
	*net.TCPConn
	patience time.Duration
}

func (c impatientConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.patience)); err != nil {
		return 0, err
	}
	return c.TCPConn.Write(p)
}
