package runner

import (
	"cmp"
	"fmt"
	"time"

	"github.com/finecomb/finecomb/state/op"
)

// An Event is something that happened in a run: one of the types in this file.
// Its text may come from the repository or an agent, so escape it to show it.
type Event interface{ isEvent() }

// Estimates take source at 4 bytes a token, and 40 a line.
const (
	bytesPerToken = 4
	tokensPerLine = 10
)

// AuditEstimate says how much of an audit, or of one block, is left to read.
type AuditEstimate struct {
	Blocks, UnreadLines int
	// Tokens is the size of that source. The spend will be many times as much.
	Tokens int
}

// ChangeEstimate says how large a change review is, before any agent starts.
type ChangeEstimate struct {
	Run                 string
	Files, ChangedLines int
	// Reviewers counts the lenses that have yet to read the change.
	Reviewers int
	// Tokens is the size of the source that they read. The spend will be many times as much.
	Tokens int
}

// Resumed says that an unfinished run of the same code is carried on.
type Resumed struct{ Run string }

// Reused says that a finished run of the same code stands for a new one.
type Reused struct{ Run string }

// Fixing says that a loop has taken over a review's findings.
type Fixing struct{ Loop string }

// Note passes on a remark that was made when a run was opened.
type Note struct{ Text string }

// LeadStep says that the runner is about to make a call as the lead.
type LeadStep struct{ Call op.Request }

// AgentReplaced says that an assignment which another agent had begun goes to a fresh one.
type AgentReplaced struct{ Agent Agent }

// AgentStarted says that an agent is being started. An [AgentEnded] always follows.
type AgentStarted struct{ Agent Agent }

// AgentProgress is sent at every heartbeat while an agent works.
type AgentProgress struct {
	Agent   Agent
	Elapsed time.Duration
	Usage   op.Usage
	// LastTool is "" before the first call.
	LastTool string
	// Total is what all the agents on the account have used.
	Total Spend
}

// AgentEnded says how an agent ended, and what it cost.
type AgentEnded struct {
	Agent Agent
	// Usage has its spend, its Failure, and the Dirty files that it left uncommitted.
	Usage op.Usage
	// Done says that it submitted its report, or answered its plain prompt.
	Done bool
	// Findings counts those that it filed.
	Findings int
}

// AssignmentLeftOpen says that a failed agent's assignment could not be abandoned.
type AssignmentLeftOpen struct {
	Agent Agent
	Err   error
}

// AuditComplete says that the audit has nothing left to do.
type AuditComplete struct{}

// AuditPaused says that the run stops between two blocks.
type AuditPaused struct{ Closed, Blocks int }

// Finished is the last event of [Runner.Do], if any agent was started.
type Finished struct {
	Spend Spend
	// Logs is the directory that holds the agents' prompts and output.
	Logs string
}

func (AuditEstimate) isEvent()      {}
func (ChangeEstimate) isEvent()     {}
func (Resumed) isEvent()            {}
func (Reused) isEvent()             {}
func (Fixing) isEvent()             {}
func (Note) isEvent()               {}
func (LeadStep) isEvent()           {}
func (AgentReplaced) isEvent()      {}
func (AgentStarted) isEvent()       {}
func (AgentProgress) isEvent()      {}
func (AgentEnded) isEvent()         {}
func (AssignmentLeftOpen) isEvent() {}
func (AuditComplete) isEvent()      {}
func (AuditPaused) isEvent()        {}
func (Finished) isEvent()           {}

// Agent says which agent an event is about.
type Agent struct {
	// Name is for people, such as "H1 hunter". Shards of one role share it.
	Name string
	// AssignmentInfo is zero for an agent on a plain prompt.
	op.AssignmentInfo
}

func agentFor(a op.AssignmentInfo) Agent {
	subject := cmp.Or(a.Block, string(a.Lens), a.Run, "all blocks")
	return Agent{Name: fmt.Sprintf("%s %s", subject, a.Role), AssignmentInfo: a}
}
