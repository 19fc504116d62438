// Package agenttest has agents for tests, which need no host and no model.
//
// A [Launcher] runs a script in this process for each agent. The script's
// [Session] is connected over MCP to a real server for the agent's role, and its
// [Worker] can do a whole assignment through those tools. The tests with the real
// hosts use the same Worker.
package agenttest

import (
	"context"
	"runtime"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/server"
)

// What each turn of a fake agent costs. A tool call is a turn, and so is the final answer.
const (
	InputTokens  = 100
	OutputTokens = 10
	// TurnDollars is a power of two, so that sums of it are exact.
	TurnDollars = 1.0 / 64
)

// A Launcher is an [agent.Launcher] whose agents are a script. Like a host, it
// reports usage as it goes, and ends an agent that is cancelled or out of dollars.
type Launcher struct {
	// Server says which repository to serve. Each agent gets it with its own role.
	Server server.Options
	// Script plays one agent, in a goroutine of its own, so it must not call t.Fatal.
	Script func(*Session)
}

// A Session is one fake agent.
type Session struct {
	// Worker calls finecomb's tools. An agent on a plain prompt has none, so its calls fail.
	Worker
	Job agent.Job
	// Result is what the launcher will return. A script sets Text to answer a prompt.
	Result agent.Result

	ctx    context.Context
	client *server.Client
	turns  int
}

// Run implements [agent.Launcher].
func (l Launcher) Run(ctx context.Context, job agent.Job) (agent.Result, error) {
	s := &Session{Job: job, ctx: ctx}
	s.Worker = Worker{Prompt: job.Prompt, Call: s.call}
	if job.Agent.Role != "" {
		options := l.Server
		options.Role = job.Agent.Role
		own, err := server.New(options)
		if err != nil {
			return agent.Result{}, err
		}
		s.client, err = own.Connect(context.WithoutCancel(ctx))
		if err != nil {
			return agent.Result{}, err
		}
		defer s.client.Close()
	}

	done := make(chan struct{})
	go func() {
		defer close(done)
		l.Script(s)
		s.takeTurn()
		s.reportCost()
	}()
	<-done
	return s.Result, nil
}

// Fail ends the agent as a host does that reports an error, such as a spent quota. It does not return.
func (s *Session) Fail(complaint string) {
	s.reportCost()
	s.Result.CutOff = "error"
	s.Result.Complaint = complaint
	s.Result.ExitCode = 1
	runtime.Goexit()
}

// Crash ends the agent with an exit code, before it has reported its cost. It does not return.
func (s *Session) Crash(exitCode int) {
	s.Result.ExitCode = exitCode
	runtime.Goexit()
}

func (s *Session) call(tool string, arguments any) Reply {
	s.takeTurn()
	s.Result.ToolCalls++
	if s.Job.Watch != nil {
		s.Job.Watch(s.Result.Usage, tool)
	}
	if s.ctx.Err() != nil {
		s.Result.Stopped = context.Cause(s.ctx)
		s.Crash(-1)
	}
	if s.client == nil {
		return Reply{Text: "there is no tool " + tool, IsError: true}
	}
	// The agent is stopped only between calls, so that a test knows what was filed.
	text, refused, err := s.client.Call(context.WithoutCancel(s.ctx), tool, arguments)
	if err != nil {
		return Reply{Text: err.Error(), IsError: true}
	}
	return Reply{Text: text, IsError: refused}
}

// takeTurn pays for one more turn, or ends the agent if it has no dollars left.
func (s *Session) takeTurn() {
	if s.Job.MaxDollars > 0 && s.dollars() >= s.Job.MaxDollars {
		s.Result.OverBudget = true
		s.Fail("it reached its budget")
	}
	s.turns++
	s.countTokens()
}

func (s *Session) dollars() float64 { return float64(s.turns) * TurnDollars }

func (s *Session) countTokens() {
	s.Result.Input = new(s.turns * InputTokens)
	s.Result.Output = new(s.turns * OutputTokens)
}

// reportCost gives the figures that a host reports only at the end.
func (s *Session) reportCost() {
	s.countTokens()
	s.Result.Ended = true
	s.Result.Turns = new(s.turns)
	s.Result.Dollars = new(s.dollars())
}
