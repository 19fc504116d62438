// Package server offers finecomb's tools, resources and prompts over MCP.
package server

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/finecomb/finecomb/prompts"
	"github.com/finecomb/finecomb/resources"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// Options configure a Server. The zero value serves every role on the working
// directory's repository.
type Options struct {
	// Repos are the repositories to serve; see state.NewLocator.
	Repos []string
	// Role, if set, limits the server to one of tools.Roles.
	Role op.Role
	// Only, if set, limits the tools and prompts to those of some workflows.
	Only op.Workflows
	// PageBytes bounds each message; 0 means op.DefaultPageBytes.
	PageBytes int
	// AllowExec lets the programs named in .finecomb/config.json run.
	AllowExec bool
	// ExecApproved says that a person has approved those programs beforehand, as for
	// a headless agent, whose host has nobody to ask. Role must then be a worker's.
	ExecApproved bool
	// Getenv supplies the forges' tokens and addresses; nil means os.Getenv.
	Getenv func(string) string
	// Version is reported to clients.
	Version string
	// Log is told of each call at level Debug, and of faults; nil means no log.
	Log *slog.Logger
	// Now is the record's clock; nil means time.Now.
	Now func() time.Time
}

// A Server serves any number of clients at once.
type Server struct {
	mcp         *mcpserver.MCPServer
	box         *tools.Box
	library     *resources.Library
	subscribers subscribers
	running     chan struct{}
	log         *slog.Logger
	// peers are the servers that hear of its writes, itself included.
	peers map[op.Role]*Server
	// remote says that clients may be on other machines. Their roots are ignored,
	// since they would name any repository on this one.
	remote bool
	// execApproved is as in Options.
	execApproved bool
}

// New assembles a server. Neither it nor the handshake touches a repository.
func New(opts Options) (*Server, error) {
	if opts.Role != "" && !slices.Contains(tools.Roles(), opts.Role) {
		return nil, fmt.Errorf("unknown role %q; the roles are %v", opts.Role, tools.Roles())
	}
	if opts.ExecApproved && !op.Known(opts.Role) {
		return nil, fmt.Errorf("programs can be approved beforehand only for one of the roles %v", opts.Role.Values())
	}
	for _, w := range opts.Only {
		if !op.Known(w) {
			return nil, fmt.Errorf("unknown workflow %q; the workflows are %v", w, w.Values())
		}
	}
	if opts.PageBytes != 0 && opts.PageBytes < op.MinPageBytes {
		return nil, fmt.Errorf("a page of %d bytes is too small; the least is %d", opts.PageBytes, op.MinPageBytes)
	}
	s := &Server{
		running:      make(chan struct{}, maxRunning),
		execApproved: opts.ExecApproved,
		log:          cmp.Or(opts.Log, slog.New(slog.DiscardHandler)),
	}
	s.peers = map[op.Role]*Server{opts.Role: s}
	locator := state.NewLocator(opts.Repos, state.Options{
		Role:      opts.Role,
		Only:      opts.Only,
		PageBytes: opts.PageBytes,
		Brief:     prompts.Brief,
		OnWrite:   s.announce,
		Now:       opts.Now,
		AllowExec: opts.AllowExec,
		Getenv:    opts.Getenv,
	})
	s.box = &tools.Box{Locator: locator, Role: opts.Role, Only: opts.Only, PageBytes: opts.PageBytes, Log: s.log}
	s.library = &resources.Library{Locator: locator, Role: opts.Role, PageBytes: opts.PageBytes}

	hooks := &mcpserver.Hooks{}
	s.mcp = mcpserver.NewMCPServer("finecomb", cmp.Or(opts.Version, "unknown"),
		mcpserver.WithInstructions(opts.instructions()),
		mcpserver.WithToolCapabilities(false),
		mcpserver.WithResourceCapabilities(true, true),
		mcpserver.WithCompletions(),
		mcpserver.WithExtensions(map[string]any{appExtension: struct{}{}}),
		mcpserver.WithResourceCompletionProvider(completer{s}),
		mcpserver.WithToolHandlerMiddleware(s.pace),
		mcpserver.WithHooks(hooks),
	)
	s.addTools(hooks)
	s.addResources(hooks)
	s.addSubscriptions(hooks)
	if opts.leads() {
		s.addPrompts(opts.Only)
	}
	return s, nil
}

// Tools returns the server's tools, to be run without a connection.
func (s *Server) Tools() *tools.Box { return s.box }
