package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/host"
	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/op"
)

// codexServer is not "finecomb", since Codex would merge our settings with the project's.
const codexServer = "finecomb_run"

// codexExtras are the features that bring tools of their own.
var codexExtras = []string{"apps", "plugins", "goals", "image_generation", "browser_use", "computer_use", "view_image"}

type codex struct {
	Config
	// otherServers are those that the user and the project have configured.
	otherServers []string
	// noShell and deniedTools are what Config.Deny takes away.
	noShell     bool
	deniedTools []string
}

func newCodex(ctx context.Context, config Config) (codex, error) {
	c := codex{Config: config, deniedTools: []string{}}
	for _, rule := range config.Deny {
		tool, isOurs := strings.CutPrefix(rule, claudePrefix)
		switch {
		case rule == "Bash":
			c.noShell = true
		case isOurs && !strings.Contains(tool, "*"):
			c.deniedTools = append(c.deniedTools, tool)
		default:
			return c, fmt.Errorf("codex cannot be given the deny rule %q, only Bash or %sTOOL; "+
				"to forbid a command, put a prefix_rule in ~/.codex/rules", rule, claudePrefix)
		}
	}

	// No flag leaves the configured servers out, so each is switched off by name.
	var stderr strings.Builder
	list := config.command(ctx, []string{"mcp", "list", "--json", "--config", "features.plugins=false"})
	list.Stderr = &stderr
	out, err := list.Output()
	var servers []struct{ Name string }
	if err := cmp.Or(err, json.Unmarshal(out, &servers)); err != nil {
		return c, fmt.Errorf("ask codex for its MCP servers: %w\n%s", err, &stderr)
	}
	for _, server := range servers {
		c.otherServers = append(c.otherServers, server.Name)
	}
	return c, nil
}

// mcpServers returns the TOML table that gives the agent its finecomb server, if
// it has one, and switches off every other.
func (c codex) mcpServers(job Job) string {
	var servers []string
	if job.hasServer() {
		program, args := c.serveCommand(job)
		fields := []string{
			"command=" + toml(program),
			"args=" + toml(args),
			"env_vars=" + toml(host.GitVariables()),
			"disabled_tools=" + toml(c.deniedTools),
			"required=true",
			"tool_timeout_sec=3600",
			`default_tools_approval_mode="approve"`,
			`omit_tools_from=["deferred"]`,
		}
		servers = append(servers, codexServer+"={"+strings.Join(fields, ",")+"}")
	}
	for _, name := range c.otherServers {
		if name != codexServer || !job.hasServer() {
			servers = append(servers, toml(name)+"={enabled=false}")
		}
	}
	return "{" + strings.Join(servers, ",") + "}"
}

func (c codex) args(job Job) []string {
	settings := []string{
		"mcp_servers=" + c.mcpServers(job),
		`approval_policy="never"`,
		`web_search="disabled"`,
		"agents.enabled=false",
	}
	// Unlike --disable, a setting may name a feature that this version lacks.
	for _, feature := range codexExtras {
		settings = append(settings, "features."+feature+"=false")
	}
	if !job.Agent.Runs || c.noShell {
		settings = append(settings, "features.shell_tool=false")
	}

	sandbox := "read-only"
	if job.Agent.Runs {
		sandbox = "workspace-write" // builds and tests write
	}
	args := []string{"exec", "--json", "--ephemeral", "--sandbox", sandbox}
	for _, setting := range settings {
		args = append(args, "--config", setting)
	}
	if job.Agent.Edits {
		for _, dir := range c.GitDirs { // which the sandbox would keep read-only
			args = append(args, "--add-dir", dir)
		}
	}
	if c.Model != "" {
		args = append(args, "--model", c.Model)
	}
	return args
}

// toml encodes strings for TOML, which reads them as JSON does, except that DEL must be escaped.
func toml[T string | []string](v T) string {
	data, _ := op.Marshal(v) // strings always encode
	return strings.ReplaceAll(string(data), "\x7f", `\u007f`)
}

func (codex) reader(job Job) reader {
	return &codexReader{maxCalls: job.MaxTurns, calls: map[string]bool{}}
}

// A codexReader caps tool calls, since Codex neither caps nor reports its
// model's turns. It reports tokens once, at the end, and no cost.
type codexReader struct {
	maxCalls int
	calls    map[string]bool
}

func (r *codexReader) read(event gjson.Result, t *tally) error {
	switch event.Get("type").Str {
	case "item.started", "item.completed":
		return r.item(event.Get("item"), t)
	case "error": // the turn may yet recover
		t.Complaint = event.Get("message").Str
	case "turn.failed":
		t.Ended = true
		t.CutOff = "turn.failed"
		t.Complaint = cmp.Or(event.Get("error.message").Str, t.Complaint)
	case "turn.completed":
		t.Ended = true
		if t.CutOff == "" {
			t.Complaint = ""
		}
		r.usage(event.Get("usage"), t)
	}
	return nil
}

func (*codexReader) usage(usage gjson.Result, t *tally) {
	input := count(usage.Get("input_tokens"))
	if input == 0 {
		return // a provider that reports no usage comes out as zeros
	}
	t.Input = &input
	t.Output = figure[int](usage.Get("output_tokens"))
	t.Cached = min(count(usage.Get("cached_input_tokens")), input)
	t.Written = min(count(usage.Get("cache_write_input_tokens")), input-t.Cached)
}

func (r *codexReader) item(item gjson.Result, t *tally) error {
	switch item.Get("type").Str {
	case "agent_message":
		t.Text = item.Get("text").Str
	case "mcp_tool_call":
		r.call(item.Get("tool").Str, item, t)
	case "command_execution":
		r.call("shell", item, t)
	case "file_change":
		r.call("edit", item, t)
	}
	if t.ToolCalls > r.maxCalls {
		return fmt.Errorf("it went past its cap of %s", plural.Count(r.maxCalls, "tool call"))
	}
	return nil
}

// call counts a call once, though its item is sent when it starts and when it completes.
func (r *codexReader) call(tool string, item gjson.Result, t *tally) {
	id := item.Get("id").Str
	if !r.calls[id] {
		r.calls[id] = true
		t.countCall(tool, item.Get("arguments"))
	}
}
