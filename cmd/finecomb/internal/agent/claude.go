package agent

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/host"
	"github.com/finecomb/finecomb/state/op"
)

// claudeServer is the name by which a project's deny rules know the server.
const (
	claudeServer = "finecomb"
	claudePrefix = "mcp__" + claudeServer + "__"
)

// alwaysDenied keeps a shell from publishing, and from calling another role's tools.
var alwaysDenied = []string{"Bash(git push:*)", "Bash(gh:*)", "Bash(finecomb:*)"}

type claude struct{ Config }

func (c claude) args(job Job) []string {
	builtins := host.ClaudeBuiltins(job.Agent)
	allowed := slices.Concat([]string{"mcp__" + claudeServer}, builtins)
	args := []string{
		"--print", "--verbose",
		"--output-format", "stream-json",
		"--no-session-persistence",
		"--disable-slash-commands",
		"--strict-mcp-config", "--mcp-config", c.mcpConfig(job),
		"--tools", strings.Join(builtins, ","),
		"--permission-mode", "dontAsk",
		"--allowedTools", strings.Join(allowed, ","),
	}
	args = slices.Concat(args, []string{"--disallowedTools"}, alwaysDenied, c.Deny)
	args = append(args, "--max-turns", strconv.Itoa(job.MaxTurns))
	if !job.Agent.Runs {
		// A project's settings can run programs, and this agent must run none of its code.
		args = append(args, "--setting-sources", "user")
	}
	if job.MaxDollars > 0 {
		args = append(args, "--max-budget-usd", strconv.FormatFloat(job.MaxDollars, 'f', -1, 64))
	}
	if c.Model != "" {
		args = append(args, "--model", c.Model)
	}
	return args
}

// mcpConfig returns the JSON that lists the agent's MCP servers: finecomb alone, or none.
func (c claude) mcpConfig(job Job) string {
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	servers := map[string]server{}
	if job.hasServer() {
		program, args := c.serveCommand(job)
		servers[claudeServer] = server{Command: program, Args: args}
	}
	config, _ := op.Marshal(map[string]map[string]server{"mcpServers": servers}) // strings always encode
	return string(config)
}

func (claude) reader(Job) reader {
	return &claudeReader{messages: map[string]bool{}, calls: map[string]bool{}}
}

// A claudeReader reads the events of Claude Code's stream-json output.
type claudeReader struct {
	// messages and calls hold the ids that were counted. A message is sent once for
	// each of its blocks, with the same usage each time.
	messages, calls map[string]bool
	// The input tokens are reported twice: by each message, and by the result.
	fromMessages, fromResult inputTokens
}

// inputTokens counts a model's input. total includes what was read from the cache, or written to it.
type inputTokens struct{ total, cached, written int }

func (in *inputTokens) add(fresh, cached, written gjson.Result) {
	in.cached += count(cached)
	in.written += count(written)
	in.total += count(fresh) + count(cached) + count(written)
}

func (in *inputTokens) addUsage(usage gjson.Result) {
	in.add(usage.Get("input_tokens"), usage.Get("cache_read_input_tokens"), usage.Get("cache_creation_input_tokens"))
}

func (r *claudeReader) read(event gjson.Result, t *tally) error {
	switch event.Get("type").Str {
	case "system":
		return r.system(event, t)
	case "assistant":
		r.message(event.Get("message"), t)
	case "result":
		r.result(event, t)
	}
	// Take the larger count: behind some gateways messages carry no usage, and after a kill there is no result.
	input := r.fromMessages
	if r.fromResult.total > input.total {
		input = r.fromResult
	}
	if input.total > 0 {
		t.Input = &input.total
		t.Cached = input.cached
		t.Written = input.written
	}
	t.Partial = t.Turns != nil && len(r.messages) > *t.Turns
	return nil
}

func (r *claudeReader) system(event gjson.Result, t *tally) error {
	if event.Get("subtype").Str != "init" {
		return nil
	}
	t.Model = event.Get("model").Str
	// Without the server it would go on, spend and exit with 0.
	if event.Get(`mcp_servers.#(name=="`+claudeServer+`").status`).Str == "failed" {
		return errors.New("its finecomb server did not start")
	}
	return nil
}

func (r *claudeReader) message(m gjson.Result, t *tally) {
	if m.Get("model").Str == "<synthetic>" {
		return // the host's own words on an error, which the result repeats
	}
	messageID := m.Get("id").Str
	if messageID == "" || !r.messages[messageID] {
		r.messages[messageID] = true
		r.fromMessages.addUsage(m.Get("usage"))
	}
	for _, block := range m.Get("content").Array() {
		callID := block.Get("id").Str
		if block.Get("type").Str == "tool_use" && (callID == "" || !r.calls[callID]) {
			r.calls[callID] = true
			t.countCall(strings.TrimPrefix(block.Get("name").Str, claudePrefix), block.Get("input"))
		}
	}
}

// result reads a result event. A stream may have several: a failure in any of them
// counts, and the figures are those of the one with the most turns.
func (r *claudeReader) result(event gjson.Result, t *tally) {
	failure := claudeFailure(event)
	if failure == "" {
		t.Text = event.Get("result").Str
	} else {
		t.CutOff = failure
		t.Complaint = cmp.Or(event.Get("errors.0").Str, event.Get("result").Str, failure)
		t.OverBudget = t.OverBudget || failure == "error_max_budget_usd"
	}

	turns := figure[int](event.Get("num_turns"))
	if t.Turns != nil && (turns == nil || *turns < *t.Turns) {
		return
	}
	t.Ended = true
	t.Turns = turns
	t.Dollars = figure[float64](event.Get("total_cost_usd"))
	t.Took = time.Duration(count(event.Get("duration_ms"))) * time.Millisecond
	t.Output = figure[int](event.Get("usage.output_tokens"))
	r.fromResult = inputTokens{}
	r.fromResult.addUsage(event.Get("usage"))

	// Prefer modelUsage if it has more. usage lacks the last answer of a run that was
	// cut off, and the work of other models.
	var input inputTokens
	output := 0
	for _, model := range event.Get("modelUsage").ForEach {
		input.add(model.Get("inputTokens"), model.Get("cacheReadInputTokens"), model.Get("cacheCreationInputTokens"))
		output += count(model.Get("outputTokens"))
	}
	if input.total > r.fromResult.total {
		r.fromResult = input
		t.Output = &output
	}
}

// claudeFailure returns the kind of failure that a result event reports, or "".
func claudeFailure(result gjson.Result) string {
	subtype := cmp.Or(result.Get("subtype").Str, "success")
	switch {
	case subtype != "success":
		return subtype
	case result.Get("is_error").Bool():
		return cmp.Or(result.Get("terminal_reason").Str, "error")
	}
	return ""
}
