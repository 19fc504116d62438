//go:build hosts

package hosttest

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// Defect is the one in the file that Block commits.
var Defect = agenttest.Defect

// Block commits a file and an audit, whose one block H1 has no manifest yet.
func (m *Machine) Block() {
	m.t.Helper()
	m.Write(Defect.File, agenttest.DefectSource)
	m.Commit()
	m.Run("finecomb", "call", "setup",
		`{"invariants":"Sums are right.","scope":{"paths":["calc"],"reason":"The rest is settings."}}`)
	m.Run("finecomb", "call", "define_blocks",
		`{"blocks":[{"id":"H1","title":"Sums","goal":"Wrong sums","paths":["calc"]}]}`)
	m.Commit()
}

// worker makes its calls through the real host.
func (c *Conversation) worker() agenttest.Worker {
	return agenttest.Worker{Prompt: c.Prompt, Call: c.Call}
}

// Assignment returns what the prompt dispatches, if it dispatches anything.
func (c *Conversation) Assignment() (id string, role op.Role) { return c.worker().Assignment() }

// Take makes a step's call, and makes up the arguments that it needs.
func (c *Conversation) Take(step gjson.Result) Result { return c.worker().Take(step) }

// Work completes the dispatched assignment, as [agenttest.Worker.Work] does.
func Work(t *testing.T, c *Conversation, findings ...op.ReportedFinding) {
	c.worker().Work(t, findings...)
}

// PullRequest starts a stand-in for GitHub, whose pull request 1 adds the defect.
// The repository stays on main, and programs get a token that can post.
func (m *Machine) PullRequest() *githubtest.Server {
	m.t.Helper()
	hub := githubtest.New(m.t)
	m.Env = append(m.Env, "GITHUB_API_URL="+hub.APIURL, "GH_TOKEN="+githubtest.AppToken)
	m.Write("go.mod", "module calc\n")
	m.Commit()
	m.Write(Defect.File, agenttest.DefectSource)
	m.Commit()
	m.Run("git", "push", "--quiet", hub.Dir, "HEAD~:refs/heads/main", "HEAD:refs/heads/topic")
	m.Run("git", "reset", "--quiet", "--hard", "HEAD~")
	m.Run("git", "remote", "add", "origin", hub.CloneURL)
	hub.OpenPull("main", "topic", "Add sums", "", "author")
	return hub
}
