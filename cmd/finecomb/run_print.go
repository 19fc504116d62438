package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hint"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/shell"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// A runPrinter turns what a runner reports into lines of text.
type runPrinter struct {
	// out takes the result, and log the progress.
	out, log io.Writer
	// repo is the --repo that suggested commands repeat.
	repo   string
	budget runner.Budget
	// showLeadSteps is for an audit. A change has few, and its result speaks for them.
	showLeadSteps bool
}

func (p runPrinter) logf(format string, args ...any) {
	fmt.Fprintln(p.log, term.Line(fmt.Sprintf(format, args...)))
}

func (p runPrinter) event(event runner.Event) {
	switch e := event.(type) {
	case runner.AuditEstimate:
		p.estimate(fmt.Sprintf("%s, with %s unread", plural.Count(e.Blocks, "block"), plural.Count(e.UnreadLines, "line")), e.Tokens)
	case runner.ChangeEstimate:
		size := fmt.Sprintf("%s in %s, for %s",
			plural.Count(e.ChangedLines, "changed line"), plural.Count(e.Files, "file"), plural.Count(e.Reviewers, "reviewer"))
		p.estimate(size, e.Tokens)
	case runner.Resumed:
		p.logf("Going on with run %s.", e.Run)
	case runner.Reused:
		p.logf("Nothing has changed since run %s, so its result stands.", e.Run)
	case runner.Fixing:
		p.logf("Fixing the findings, in loop %s.", e.Loop)
	case runner.Note:
		p.logf("%s", e.Text)
	case runner.LeadStep:
		if p.showLeadSteps {
			p.logf("lead: %s", e.Call.Tool())
		}
	case runner.AgentReplaced:
		p.logf("%s: replacing the agent that began it; what that one filed is kept", e.Agent.Name)
	case runner.AgentStarted:
		p.logf("%s: started, with %s to read", e.Agent.Name, plural.Count(e.Agent.Pages, "page"))
	case runner.AgentProgress:
		p.logf("%s: %v, %s, last %s; in all %s",
			e.Agent.Name, e.Elapsed.Round(time.Second), plural.Count(e.Usage.ToolCalls, "call"), cmp.Or(e.LastTool, "none"), e.Total)
	case runner.AgentEnded:
		// A failure ends the run, so explain prints it.
		if len(e.Usage.Dirty) > 0 {
			p.logf("%s: left uncommitted: %s", e.Agent.Name, inert.Some(e.Usage.Dirty))
		}
		if e.Done {
			p.logf("%s: reported, with %s, after %s",
				e.Agent.Name, plural.Count(e.Findings, "new finding"), plural.Count(e.Usage.ToolCalls, "call"))
		}
	case runner.AssignmentLeftOpen:
		p.logf("%s: its assignment is still open: %v", e.Agent.Name, e.Err)
	case runner.AuditComplete:
		fmt.Fprintln(p.out, "The audit is complete.")
	case runner.AuditPaused:
		fmt.Fprintf(p.out, "%d of %s closed. Read the reports and commit docs/review; "+
			"run this again for the next block, or pass --all.\n", e.Closed, plural.Of(e.Blocks, "block is", "blocks are"))
	case runner.Finished:
		p.logf("Spent: %s. The agents' events are in %s", e.Spend, e.Logs)
	}
}

func (p runPrinter) estimate(size string, tokens int) {
	p.logf("Estimate: %s; about %d tokens of source. "+
		"An agent is sent what it has read again on every turn, so the spend will be many times that.", size, tokens)
	if p.budget != (runner.Budget{}) {
		p.logf("Budget: %s.", &p.budget)
	}
}

func (p runPrinter) changeResult(result op.ChangeResult) error {
	var page term.Page
	for _, f := range slices.Concat(result.Findings, result.Borderline) {
		page.Linef("%s:%d: %s: %s", f.File, f.Line, cmp.Or(string(f.Severity), "borderline"), f.Claim)
		page.Linef("    %s", f.Scenario)
	}
	for _, note := range slices.Concat(result.Gaps, result.Notes) {
		page.Linef("note: %s", note)
	}
	for _, f := range result.Unserved {
		page.Linef("not served: %s: %s", f.Path, f.Reason)
	}
	outcome := cmp.Or(string(result.Outcome), "not posted")
	page.Linef("Run %s against %s: %s %s", result.Run, result.Base, outcome, result.ReviewURL)
	_, err := io.WriteString(p.out, page.String())
	return err
}

// explain prints why a run stopped and what to do about it, and returns the exit
// code as an error. An error that is neither a stop nor a refusal is passed on.
func (p runPrinter) explain(err error) error {
	if stopped, ok := errors.AsType[*runner.StopError](err); ok {
		p.logf("%s", stopped.Message)
		if stopped.Step != nil {
			p.step(*stopped.Step)
		}
		return shell.ExitError(stopped.Code)
	}
	if refused, ok := errors.AsType[*op.RefusedError](err); ok {
		for _, refusal := range refused.Refusals {
			p.logf("error: %s [%s]", refusal.Message, refusal.Code)
			p.step(refusal.Fix)
		}
		return shell.ExitError(tools.Refused)
	}
	return err
}

func (p runPrinter) step(step op.Step) {
	p.logf("  %s", step.Why)
	p.logf("    %s", hint.Style{Repo: p.repo}.Line(step))
}
