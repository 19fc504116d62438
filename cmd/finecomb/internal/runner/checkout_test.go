package runner_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// A checkout is a real repository, in which runners start fake agents.
type checkout struct {
	t       *testing.T
	dir     string
	options server.Options
	// events are those of the latest runner.
	events []runner.Event
}

// newCheckout returns a repository with one commit on main. It makes the test parallel.
func newCheckout(t *testing.T) *checkout {
	t.Parallel()
	c := &checkout{t: t, dir: t.TempDir()}
	c.options = server.Options{Repos: []string{c.dir}, Getenv: func(string) string { return "" }}
	c.git("init", "--quiet", "--template=", "--initial-branch=main")
	c.commit("go.mod", "module calc\n")
	return c
}

// git, write and commit do not call t.Fatal, so that agents can use them.
func (c *checkout) git(args ...string) {
	cmd := exec.CommandContext(c.t.Context(), "git", args...)
	cmd.Dir = c.dir
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com")
	if out, err := cmd.CombinedOutput(); err != nil {
		c.t.Errorf("git %v: %v\n%s", args, err, out)
	}
}

func (c *checkout) write(path, text string) {
	path = filepath.Join(c.dir, path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		c.t.Error(err)
	}
}

func (c *checkout) commit(path, text string) {
	c.write(path, text)
	c.git("add", path)
	c.git("commit", "--quiet", "--message", "Change "+path)
}

// runner returns a new runner, as a new command would have, whose agents play script.
func (c *checkout) runner(script func(*agenttest.Session)) *runner.Runner {
	c.t.Helper()
	s, err := server.New(c.options)
	if err != nil {
		c.t.Fatal(err)
	}
	r, err := runner.New(c.t.Context(), s.Tools())
	if err != nil {
		c.t.Fatal(err)
	}
	r.Launcher = agenttest.Launcher{Server: c.options, Script: script}
	c.events = nil
	r.OnEvent = func(event runner.Event) { c.events = append(c.events, event) }
	return r
}

// findsNothing is an agent that does its assignment, and files no finding.
func (c *checkout) findsNothing(s *agenttest.Session) { s.Work(c.t) }

// findsDefect is an agent that does its assignment, and files the defect if it is a reader.
func (c *checkout) findsDefect(s *agenttest.Session) { s.Work(c.t, agenttest.Defect) }

func (c *checkout) mustNotStart(s *agenttest.Session) {
	c.t.Errorf("an agent was started on %q", s.Prompt)
}

// fileDefect begins an assignment and files the defect, but submits no report.
func fileDefect(s *agenttest.Session) {
	id, _ := s.Assignment()
	s.Call("briefing", op.Briefing{Assignment: id})
	s.Call("report_findings", op.ReportFindings{Assignment: id, Findings: []op.ReportedFinding{agenttest.Defect}})
}

// eventsOf returns the latest runner's events of one type.
func eventsOf[E runner.Event](c *checkout) []E {
	var found []E
	for _, event := range c.events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// wantAgents checks the names of the agents that the latest runner started, in any order.
func (c *checkout) wantAgents(want ...string) {
	c.t.Helper()
	var got []string
	for _, e := range eventsOf[runner.AgentStarted](c) {
		// A run's id is random.
		got = append(got, strings.TrimPrefix(e.Agent.Name, e.Agent.Run+" "))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		c.t.Fatalf("the agents were %q, want %q", got, want)
	}
	if ended := len(eventsOf[runner.AgentEnded](c)); ended != len(got) {
		c.t.Fatalf("%d agents started, and %d ended", len(got), ended)
	}
}

// wantStop checks that err is a StopError with this code, and this text in its message.
// It returns the step for a person, if there is one.
func wantStop(t *testing.T, err error, code int, text string) *op.Step {
	t.Helper()
	stopped, ok := errors.AsType[*runner.StopError](err)
	if !ok || stopped.Code != code || !strings.Contains(stopped.Message, text) {
		t.Fatalf("got %#v, want a stop with code %d and %q", err, code, text)
	}
	return stopped.Step
}

// leadCall makes a call as a lead would, which must succeed.
func leadCall[Result any](t *testing.T, r *runner.Runner, req op.Request) Result {
	t.Helper()
	result, err := tools.Run[Result](t.Context(), r.Box, req)
	if err != nil {
		t.Fatalf("%s: %v", req.Tool(), err)
	}
	return result
}
