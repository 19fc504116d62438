package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/host"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

// patience is as long as Claude Code and Codex wait for a server.
const patience = 30 * time.Second

// A greeting is what a server said of itself.
type greeting struct {
	version, protocol string
	tools             int
}

func (g greeting) String() string {
	return fmt.Sprintf("handshake done with finecomb %s, MCP %s, %d tools", g.version, g.protocol, g.tools)
}

// handshake starts a server in dir, and talks to it as a host does.
func handshake(ctx context.Context, dir string, l host.Launch) (greeting, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stderr bytes.Buffer
	responses, stdout := io.Pipe()
	cmd := exec.CommandContext(ctx, l.Program, l.Args...)
	cmd.Dir = dir
	cmd.Env = l.Env
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	requests, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return greeting{}, fmt.Errorf("the server did not start: %w", err)
	}
	go func() {
		_ = cmd.Wait() // what it printed says more than its exit code
		_ = stdout.Close()
		cancel()
	}()

	c := client.NewClient(transport.NewIO(responses, requests, nil))
	g, err := greet(ctx, c)
	_ = c.Close() // the end of its input stops the server
	_, _ = io.Copy(io.Discard, responses)
	if said, _, _ := strings.Cut(stderr.String(), "\n"); err != nil && said != "" {
		return g, fmt.Errorf("the server stopped: %s", strings.TrimPrefix(said, "error: "))
	}
	return g, err
}

func greet(ctx context.Context, c *client.Client) (greeting, error) {
	if err := c.Start(ctx); err != nil {
		return greeting{}, err
	}
	hello := mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "finecomb doctor", Version: state.Version()}}
	server, err := c.Initialize(ctx, mcp.InitializeRequest{Params: hello})
	if err != nil {
		return greeting{}, fmt.Errorf("the handshake failed: %w", err)
	}
	listed, err := c.ListTools(ctx, mcp.ListToolsRequest{})
	if err != nil {
		return greeting{}, fmt.Errorf("the tools could not be listed: %w", err)
	}
	g := greeting{server.ServerInfo.Version, server.ProtocolVersion, len(listed.Tools)}

	// The handshake touches no repository, so only a call shows that one is found.
	status := op.Status{}.Tool()
	if !slices.ContainsFunc(listed.Tools, func(t mcp.Tool) bool { return t.Name == status }) {
		return g, nil
	}
	result, err := c.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: status}})
	if err != nil {
		return g, fmt.Errorf("a call failed: %w", err)
	}
	for _, content := range result.Content {
		if refusal := gjson.Get(mcp.GetTextFromContent(content), "refusals.0"); refusal.Get("code").Str == op.CodeRepoNotFound {
			return g, errors.New(refusal.Get("message").Str)
		}
	}
	return g, nil
}
