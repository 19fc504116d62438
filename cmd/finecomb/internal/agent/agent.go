// Package agent runs a coding agent without a person, on one prompt, and finds
// out what it did and what that cost.
//
// Callers hand a [Job] to a [Launcher]. The real one is [Headless], which starts
// Claude Code or Codex as a process. What differs between those two, the command
// line and the events, is in claude.go and codex.go; stream.go adds the events
// up. Package agenttest has a Launcher for tests.
package agent

import (
	"context"
	"syscall"

	"github.com/finecomb/finecomb/state/op"
)

// A Launcher starts agents, each fresh and all in the same checkout. Several may run at once.
type Launcher interface {
	// Run runs an agent to its end, or to that of ctx. It fails only if the agent
	// cannot be started: how the agent fared is in the result.
	Run(ctx context.Context, job Job) (Result, error)
}

// A Job is one agent's work.
type Job struct {
	// Agent says which tools it gets. Without a Role it gets none of finecomb's.
	Agent    op.Agent
	Prompt   string
	MaxTurns int
	// MaxDollars, if positive, is the most that it may cost.
	MaxDollars float64
	// Files begins the paths of the files that keep its prompt and its output.
	Files string
	// Watch, if set, is told the usage so far after each event, and the latest tool that was called.
	Watch func(usage op.Usage, lastTool string)
	// Kill ends the agent without grace when it is closed.
	Kill <-chan struct{}
}

// hasServer reports whether the agent is given a finecomb server.
func (j Job) hasServer() bool { return j.Agent.Role != "" }

// A Result says how an agent ended. Whether it finished an assignment only the record knows.
type Result struct {
	op.Usage
	// Text is the agent's final message.
	Text string
	// ExitCode is -1 if a signal ended it.
	ExitCode int
	// Stopped is why we ended it, if we did.
	Stopped error
	// Complaint is the host's own word on what went wrong.
	Complaint string
	// OverBudget says that it stopped at Job.MaxDollars.
	OverBudget bool
}

// A SignalError is the cause of a context that a signal ended. The agent is sent the same signal.
type SignalError struct{ Signal syscall.Signal }

func (e SignalError) Error() string { return "stopped by a signal: " + e.Signal.String() }
