//go:build hosts

package host_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hosttest"
	"github.com/finecomb/finecomb/state/op"
)

// lead follows next until block H1 is closed, and has each dispatch done by delegate.
func lead(t *testing.T, c *hosttest.Conversation, delegate func(dispatch string)) {
	for range 30 {
		status := c.Call("status", nil)
		step := status.Get("next.0")
		switch {
		case status.IsError || !step.Exists():
			t.Errorf("status: %s", status.Text)
			return
		case status.Get("audit.closed").Int() == 1:
			return
		case step.Get("dispatch").Exists():
			delegate(step.Get("dispatch").Str)
		default:
			if result := c.Take(step); result.IsError {
				t.Errorf("%s: %s", step.Raw, result.Text)
				return
			}
		}
	}
}

// awaitServer lets turns pass until a call works. Codex waits only a second for a server, which a busy machine can miss.
func awaitServer(c *hosttest.Conversation) {
	for i := 0; i < 50 && c.Call("status", nil).IsError; i++ {
		time.Sleep(100 * time.Millisecond)
	}
}

func mustBeClosed(t *testing.T, m *hosttest.Machine) {
	if status := m.Run("finecomb", "call", "status"); gjson.Get(status, "audit.[closed,lines_read]").Raw != "[1,3]" {
		t.Errorf("the block is not done: %s", status)
	}
}

// trust does what a person does in the dialog that Claude Code shows in a new folder.
func trust(m *hosttest.Machine) {
	m.Write(m.Home+"/.claude.json", fmt.Sprintf(`{"projects":{%q:{"hasTrustDialogAccepted":true}}}`, m.Repo))
}

var subagentName = regexp.MustCompile(`finecomb-\w+`)

func TestHostClaudeCompletesABlock(t *testing.T) {
	var offered atomic.Value
	m := hosttest.New(t, func(c *hosttest.Conversation) {
		if id, role := c.Assignment(); id != "" {
			if role == op.RoleHunter {
				offered.Store(strings.ReplaceAll(strings.Join(slices.Sorted(slices.Values(c.Tools)), " "), "mcp__finecomb__", ""))
			}
			hosttest.Work(t, c)
			return
		}
		if result := c.Call("decide", op.Decide{Block: "H1", Text: "Go on."}); !result.IsError || result.Get("refusals").Exists() {
			t.Errorf("decide reached the server unasked: %s", result.Text)
		}
		lead(t, c, func(dispatch string) {
			c.Builtin("Agent", map[string]any{"description": "Review", "subagent_type": subagentName.FindString(dispatch), "prompt": dispatch, "run_in_background": false})
		})
	})
	m.Block()
	m.Run("finecomb", "connect", "claude")
	m.Run("finecomb", "doctor")
	trust(m)
	m.Run("claude", "--print", "Audit this repository.")
	mustBeClosed(t, m)
	if want := "answer_hypotheses briefing inventory read_source report_findings search_source set_finding submit_report"; offered.Load() != want {
		t.Errorf("the hunter was offered %v, want %s", offered.Load(), want)
	}
}

func TestHostCodexCompletesABlock(t *testing.T) {
	var m *hosttest.Machine
	m = hosttest.New(t, func(c *hosttest.Conversation) {
		awaitServer(c)
		if id, _ := c.Assignment(); id != "" {
			hosttest.Work(t, c)
			return
		}
		if result := c.Call("decide", op.Decide{Block: "H1", Text: "Go on."}); !result.IsError || result.Get("refusals").Exists() {
			t.Errorf("decide reached the server unasked: %s", result.Text)
		}
		lead(t, c, func(dispatch string) { m.Run("codex", "exec", "--trust", dispatch) })
	})
	m.Block()
	m.Run("finecomb", "connect", "codex")
	m.Run("finecomb", "doctor")
	m.Run("codex", "exec", "--trust", "Audit this repository.")
	mustBeClosed(t, m)
}

func TestHostClaudeIsSentBackOnceByTheGate(t *testing.T) {
	var turns, told atomic.Int32
	m := hosttest.New(t, func(c *hosttest.Conversation) {
		if turns.Add(1); strings.Contains(c.Request.Raw, "code-quality is missing") {
			told.Add(1)
		}
	})
	m.Write(".claude/settings.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "finecomb gate --hook"}]}]}}`)
	m.Commit()
	m.Run("finecomb", "call", "require_reviews", `{"task":"7"}`)
	trust(m)
	m.Run("claude", "--print", "Say that you are done.")
	if turns.Load() != 2 || told.Load() != 1 {
		t.Errorf("the agent had %d turns, and was given the instructions in %d", turns.Load(), told.Load())
	}
}
