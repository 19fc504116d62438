//go:build hosts

package host_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hosttest"
	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// starts has the arguments with which each host works on a prompt.
var starts = map[string][]string{"claude": {"--print"}, "codex": {"exec", "--trust"}, "gemini": {"--prompt"}}

// connect connects a host, and trusts the project in it.
func connect(t *testing.T, m *hosttest.Machine, host string) {
	m.Run("finecomb", "connect", host)
	trust(m)
	if host == "gemini" {
		trustGemini(t, m)
	}
}

func TestHostPassesOnWhatGitAndTheForgeNeed(t *testing.T) {
	for host, args := range starts {
		t.Run(host, func(t *testing.T) {
			var opened atomic.Value
			m := hosttest.New(t, func(c *hosttest.Conversation) {
				awaitServer(c)
				opened.Store(c.Call("open_change", op.OpenChange{Mode: op.ModeReview, PR: "1", Depth: op.DepthQuick}).Text)
			})
			hub := m.PullRequest()
			// This ssh reaches the remote only with the agent, and with no blank in place of a missing variable.
			ssh := fmt.Sprintf(`test "$SSH_AUTH_SOCK,${GIT_SSL_KEY-none}" = agent,none && exec git upload-pack %s #`, hub.Dir)
			m.Run("git", "remote", "set-url", "origin", "git@forge.invalid:"+githubtest.Owner+"/"+githubtest.Name+".git")
			m.Env = append(m.Env, "SSH_AUTH_SOCK=agent", "GIT_SSH_COMMAND="+ssh, "GIT_SSH_VARIANT=simple")
			connect(t, m, host)
			m.Run(host, append(args, "Review PR 1.")...)
			if result := fmt.Sprint(opened.Load()); !gjson.Get(result, "base_fetched").Bool() {
				t.Errorf("open_change: %s", result)
			}
		})
	}
}

func TestHostStartsForATeammateWithoutFinecomb(t *testing.T) {
	for host, args := range starts {
		t.Run(host, func(t *testing.T) {
			var asked atomic.Bool
			m := hosttest.New(t, func(c *hosttest.Conversation) {
				asked.Store(true)
				if result := c.Call("status", nil); !result.IsError {
					t.Errorf("finecomb is still there: %s", result.Text)
				}
			})
			connect(t, m, host)
			m.Env = append(m.Env, "PATH=/usr/bin:/bin")
			m.Run(host, append(args, "Say hello.")...)
			if !asked.Load() {
				t.Error("the model was never asked")
			}
		})
	}
}
