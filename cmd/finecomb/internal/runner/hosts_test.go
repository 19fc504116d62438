//go:build hosts

package runner_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/hosttest"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/state/op"
)

func eachHost(t *testing.T, test func(t *testing.T, host string)) {
	for _, host := range []string{"claude", "codex"} {
		t.Run(host, func(t *testing.T) { test(t, host) })
	}
}

// machine is hosttest.New, with the name that the runner gives its server in that host.
func machine(t *testing.T, host string, script hosttest.Script) *hosttest.Machine {
	return hosttest.New(t, func(c *hosttest.Conversation) {
		if host == "codex" {
			c.Server = "finecomb_run"
		}
		script(c)
	})
}

// run runs finecomb run, which must exit with code and say each of words.
func run(t *testing.T, m *hosttest.Machine, code int, args string, words ...string) {
	t.Helper()
	cmd := m.Command("finecomb", strings.Fields("run "+args)...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(string(out), w) }) {
		t.Fatalf("run %s: exit %d, want %d and %q:\n%s", args, cmd.ProcessState.ExitCode(), code, words, out)
	}
}

func journal(t *testing.T, m *hosttest.Machine) string {
	data, err := os.ReadFile(filepath.Join(m.Repo, "docs/review/journal.md"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestHostRunsAnAudit(t *testing.T) {
	eachHost(t, func(t *testing.T, host string) {
		var m *hosttest.Machine
		m = machine(t, host, func(c *hosttest.Conversation) {
			switch _, role := c.Assignment(); role {
			case op.RoleHunter:
				offered := c.Request.Get("[tools,input.#.tools]").Raw
				for tool, want := range map[string]bool{"read_source": true, "set_status": false, "judge_findings": false, `"Bash"`: false, `"Edit"`: false} {
					if strings.Contains(offered, tool) != want {
						t.Errorf("a hunter is offered %s: %t", tool, !want)
					}
				}
				if host == "codex" && !c.Builtin("exec_command", map[string]string{"cmd": "true"}).IsError {
					t.Error("a hunter has a shell")
				}
			case op.RoleFix:
				m.Write(hosttest.Defect.File, "package calc\n\nfunc Add(a, b int) int { return a + b }\n")
				m.Run("git", "commit", "--quiet", "--message", "Add", "calc")
			}
			hosttest.Work(t, c, hosttest.Defect)
		})
		m.Block()
		m.Run("finecomb", "call", "define_blocks", `{"blocks":[{"id":"H2","title":"Again","goal":"Wrong sums","paths":["calc"]}]}`)
		m.Write("stray.txt", "The user's own.")
		run(t, m, 4, "--audit --agent "+host, "Estimate: 2 blocks", "stray.txt")
		if err := os.Remove(filepath.Join(m.Repo, "stray.txt")); err != nil {
			t.Fatal(err)
		}
		run(t, m, 0, "--audit --agent "+host, "H1 fixreview: reported", "1 of 2 blocks are closed")
		if got := gjson.Get(m.Run("finecomb", "call", "list_findings"), "findings.#.status").Raw; got != `["fixed"]` {
			t.Errorf("the findings are %s", got)
		}
		if text := journal(t, m); strings.Count(text, "spend: ") != 5 || strings.Contains(text, "input ? tokens") {
			t.Errorf("the journal lacks an agent's spend:\n%s", text)
		}
	})
}

func TestHostRunsAChangeAndGoesOnAfterAFailure(t *testing.T) {
	eachHost(t, func(t *testing.T, host string) {
		var agents atomic.Int32
		m := machine(t, host, func(c *hosttest.Conversation) {
			if id, _ := c.Assignment(); agents.Add(1) == 1 {
				c.Call("report_findings", op.ReportFindings{Assignment: id, Findings: []op.ReportedFinding{hosttest.Defect}})
				return // content with itself, but without a report
			}
			hosttest.Work(t, c)
		})
		m.Write("go.mod", "module calc\n")
		m.Commit()
		m.Write(hosttest.Defect.File, "package calc\n\n"+hosttest.Defect.Snippet+"\n")
		run(t, m, 1, "--change --jobs 1 --agent "+host, "ended without a report")
		if agents.Load() != 1 {
			t.Errorf("%d agents were started, though the first failed", agents.Load())
		}
		run(t, m, 0, "--change --agent "+host, "Going on with run", "calc/calc.go:3: high: Add subtracts", ": findings")
	})
}

func TestHostIsStopped(t *testing.T) {
	eachHost(t, func(t *testing.T, host string) {
		filed := make(chan struct{}, 1)
		var finish atomic.Bool
		m := machine(t, host, func(c *hosttest.Conversation) {
			id, role := c.Assignment()
			if role != op.RoleHunter || finish.Load() {
				hosttest.Work(t, c)
				return
			}
			c.Call("report_findings", op.ReportFindings{Assignment: id, Findings: []op.ReportedFinding{hosttest.Defect}})
			filed <- struct{}{}
			for {
				c.Call("briefing", op.Briefing{Assignment: id})
			}
		})
		m.Block()
		run(t, m, 6, "--audit --budget 50tokens --agent "+host, "budget of 50 tokens")
		finish.Store(true)
		run(t, m, 0, "H1 plan --restart --agent "+host)
		finish.Store(false)

		run(t, m, 1, "H1 hunter --max-turns 3 --agent "+host, "H1 hunter failed")
		<-filed
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			cmd := m.Command("finecomb", "run", "--audit", "--agent", host)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			<-filed
			_ = cmd.Process.Signal(signal)
			if _ = cmd.Wait(); signal == syscall.SIGTERM && (cmd.ProcessState.ExitCode() != 143 || !strings.Contains(journal(t, m), "RUN FAILED (stopped by a signal")) {
				t.Errorf("after SIGTERM: %v\n%s", cmd.ProcessState, journal(t, m))
			}
		}
		finish.Store(true)
		run(t, m, 0, "H1 hunter --agent "+host, "replacing the agent")
		if got := gjson.Get(m.Run("finecomb", "call", "list_findings"), "findings.#.claim").Raw; got != `["Add subtracts"]` {
			t.Errorf("the findings are %s", got)
		}
	})
}

func TestHostAnswersAPlainPrompt(t *testing.T) {
	eachHost(t, func(t *testing.T, host string) {
		m := machine(t, host, func(c *hosttest.Conversation) {
			if offered := c.Request.Get("[tools,input.#.tools]").Raw; strings.Contains(offered, "read_source") {
				t.Error("a plain agent is offered finecomb's tools")
			}
			var reply hosttest.Result
			if host == "codex" {
				reply = c.Builtin("exec_command", map[string]string{"cmd": "cat calc/calc.go"})
			} else {
				reply = c.Builtin("Bash", map[string]string{"command": "cat calc/calc.go"})
			}
			if !strings.Contains(reply.Text, hosttest.Defect.Snippet) {
				t.Errorf("its shell gave %+v", reply)
			}
		})
		m.Block()
		m.Run("finecomb", "connect", host) // a server in the project's settings must not reach it either
		m.Enter()
		launcher, err := agent.New(t.Context(), agent.Config{Host: host, Program: m.Program(host), Dir: m.Repo})
		if err != nil {
			t.Fatal(err)
		}
		r := runner.Runner{Launcher: launcher, Account: new(runner.Account), Logs: t.TempDir()}
		result, err := r.Prompt(t.Context(), runner.Prompt{Name: "plain", Text: "Review this.", Shell: true})
		const tokens = 2 * (hosttest.InputTokens + hosttest.OutputTokens)
		if err != nil || result.Text != "Done." || r.Spent().Tokens != tokens {
			t.Errorf("it answered %q, for %v: %v", result.Text, r.Spent(), err)
		}
	})
}
