//go:build hosts

package host_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/hosttest"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// trustGemini does what a person does in the dialogs that Gemini CLI shows for a new folder and its agents.
func trustGemini(t *testing.T, m *hosttest.Machine) {
	m.Write(m.Home+"/.gemini/trustedFolders.json", fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, m.Repo))
	digests := map[string]string{}
	for _, a := range op.Agents() {
		content, err := os.ReadFile(m.Repo + "/.gemini/agents/" + a.Name + ".md")
		if err != nil {
			t.Fatal(err)
		}
		digests[a.Name] = fmt.Sprintf("%x", sha256.Sum256(content))
	}
	accepted, _ := json.Marshal(map[string]map[string]string{m.Repo: digests}) // strings always encode
	m.Write(m.Home+"/.gemini/acknowledgments/agents.json", string(accepted))
}

// leadChange takes a review to its end with Gemini CLI's subagents, and returns the last result.
func leadChange(c *hosttest.Conversation) string {
	result := c.Call("open_change", op.OpenChange{Depth: op.DepthStandard})
	run := result.Get("run").Str
	for i := 0; i < 10 && run != "" && !result.Get("outcome").Exists(); i++ {
		step := c.Call("status", op.Status{Run: run}).Get("next.0")
		if dispatch := step.Get("dispatch").Str; dispatch != "" {
			result = c.Builtin("invoke_agent", map[string]any{"agent_name": subagentName.FindString(dispatch), "prompt": dispatch})
		} else {
			result = c.Take(step)
		}
	}
	return result.Text
}

func TestHostGeminiCompletesAReview(t *testing.T) {
	var reviewerTools, verifierTools, verdict atomic.Value
	m := hosttest.New(t, func(c *hosttest.Conversation) {
		if id, role := c.Assignment(); id != "" {
			offered := strings.ReplaceAll(strings.Join(c.Tools, " "), "mcp_finecomb_", "")
			if role == op.RoleReviewer {
				reviewerTools.Store(offered)
				// Gemini CLI's own limit is 30 turns.
				for page := range 32 {
					c.Call("search_source", op.SearchSource{Assignment: id, Pattern: fmt.Sprint("word", page)})
				}
			} else {
				verifierTools.Store(offered)
			}
			hosttest.Work(t, c, hosttest.Defect)
			return
		}
		if !strings.Contains(c.Request.Raw, "Runs a code review with finecomb") {
			t.Error("the lead is not told of the skill")
		}
		if result := c.Call("decide", op.Decide{Block: "H1", Text: "Go on."}); !result.IsError || result.Get("refusals").Exists() {
			t.Errorf("decide reached the server unasked: %s", result.Text)
		}
		verdict.Store(leadChange(c))
	})
	m.Run("finecomb", "connect", "gemini")
	m.Commit()
	m.Write(hosttest.Defect.File, agenttest.DefectSource)
	m.Run("finecomb", "doctor")
	trustGemini(t, m)
	m.Run("gemini", "--prompt", "Review my branch.")

	if result := fmt.Sprint(verdict.Load()); gjson.Get(result, "[outcome,findings.#.claim]").Raw != `["findings",["Add subtracts"]]` {
		t.Errorf("the review ended with %s", result)
	}
	want := []string{"complete_task"}
	for _, tool := range tools.For(op.RoleReviewer) {
		want = append(want, tool.Name)
	}
	offered := strings.Fields(fmt.Sprint(reviewerTools.Load()))
	slices.Sort(offered)
	slices.Sort(want)
	if !slices.Equal(offered, want) {
		t.Errorf("the reviewer was offered %v, want %v", offered, want)
	}
	if !strings.Contains(fmt.Sprint(verifierTools.Load()), "read_file") {
		t.Errorf("the verifier was offered %v", verifierTools.Load())
	}
}
