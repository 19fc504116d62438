package main

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/state/op"
)

func TestRunPrintsItsEvents(t *testing.T) {
	var out, log strings.Builder
	printer := runPrinter{out: &out, log: &log, budget: runner.Budget{Dollars: 5}, showLeadSteps: true}
	hunter := runner.Agent{Name: "H1 hunter", AssignmentInfo: op.AssignmentInfo{Pages: 2}}
	for _, event := range []runner.Event{
		runner.AuditEstimate{Blocks: 2, UnreadLines: 30, Tokens: 300},
		runner.Resumed{Run: "r1"},
		runner.Note{Text: "One line,\nwhatever it holds."},
		runner.AgentReplaced{Agent: hunter},
		runner.AgentStarted{Agent: hunter},
		runner.AgentProgress{Agent: hunter, Elapsed: 15100 * time.Millisecond, Total: runner.Spend{Tokens: 7}},
		runner.AgentEnded{Agent: hunter, Done: true, Findings: 1, Usage: op.Usage{ToolCalls: 4, Dirty: []string{"a.txt"}}},
		runner.AgentEnded{Agent: hunter},
		runner.AssignmentLeftOpen{Agent: hunter, Err: errors.New("disk full")},
		runner.LeadStep{Call: op.SetStatus{}},
		runner.AuditComplete{},
		runner.Finished{Spend: runner.Spend{Tokens: 9, Dollars: 0.5, DollarsMissing: true}, Logs: "logs"},
	} {
		printer.event(event)
	}

	const wantLog = `Estimate: 2 blocks, with 30 lines unread; about 300 tokens of source. ` +
		`An agent is sent what it has read again on every turn, so the spend will be many times that.
Budget: $5.
Going on with run r1.
One line,\u000awhatever it holds.
H1 hunter: replacing the agent that began it; what that one filed is kept
H1 hunter: started, with 2 pages to read
H1 hunter: 15s, 0 calls, last none; in all 7 tokens, $0.0000
H1 hunter: left uncommitted: a.txt
H1 hunter: reported, with 1 new finding, after 4 calls
H1 hunter: its assignment is still open: disk full
lead: set_status
Spent: 9 tokens, ≥ $0.5000. The agents' events are in logs
`
	if log.String() != wantLog || out.String() != "The audit is complete.\n" {
		t.Errorf("standard error:\n%s\nstandard output:\n%s", &log, &out)
	}
}
