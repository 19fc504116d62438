package runner_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// The agents of smallPanel, in the order in which they start.
const (
	firstReviewer  = "instruction-compliance reviewer"
	secondReviewer = "bug-scan reviewer"
	verifier       = "verify"
)

// smallPanel asks for two reviewers.
func smallPanel() op.OpenChange { return op.OpenChange{Tier: op.TierSmall, TouchesState: new(false)} }

func pullRequest() op.OpenChange {
	req := smallPanel()
	req.Mode = op.ModeReview
	req.PR = "1"
	return req
}

// newChange returns a checkout on a branch that adds the defect.
func newChange(t *testing.T) *checkout {
	c := newCheckout(t)
	c.git("switch", "--quiet", "--create", "topic")
	c.commit(agenttest.Defect.File, agenttest.DefectSource)
	return c
}

// newPullRequest is newChange, with the branch as pull request 1 on a stand-in for GitHub.
func newPullRequest(t *testing.T) (*checkout, *githubtest.Server) {
	c := newChange(t)
	hub := githubtest.New(t)
	c.options.Getenv = hub.Getenv
	c.git("remote", "add", "origin", hub.CloneURL)
	c.git("push", "--quiet", hub.Dir, "main", "topic")
	hub.OpenPull("main", "topic", "Add sums", "", "author")
	return c, hub
}

// wantDefect checks for a whole review that shows the defect, verified.
func wantDefect(t *testing.T, result op.ChangeResult, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Findings) != 1 || result.Findings[0].Claim != agenttest.Defect.Claim || len(result.Gaps) > 0 {
		t.Fatalf("findings %+v, gaps %q; want the defect and no gap", result.Findings, result.Gaps)
	}
}

func TestReviewOfAPullRequestIsNotRepeated(t *testing.T) {
	if testing.Short() {
		t.Skip("the command's own tests have a branch that is not reviewed twice")
	}
	c, hub := newPullRequest(t)
	req := op.OpenChange{Depth: op.DepthQuick, PR: "1", Source: op.SourcePRHead}
	review := func(wantAgents ...string) {
		t.Helper()
		r := c.runner(c.findsDefect)
		existing, err := r.Workspace.ExistingRun(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		report, err := r.Review(t.Context(), req, existing)
		if err != nil || report.Open.High == 0 {
			t.Fatalf("the open findings are %+v: %v", report.Open, err)
		}
		c.wantAgents(wantAgents...)
	}
	review("generalist reviewer")
	review()
	c.commit("notes.txt", "Sums.\n")
	c.git("push", "--quiet", hub.Dir, "topic", "topic:refs/pull/1/head")
	review("generalist reviewer")
}

func TestChange(t *testing.T) {
	c := newChange(t)
	r := c.runner(c.findsDefect)
	r.Jobs = 2
	var result op.ChangeResult
	err := r.Do(func() (err error) {
		result, err = r.Change(t.Context(), smallPanel(), false)
		return err
	})
	wantDefect(t, result, err)
	c.wantAgents(firstReviewer, secondReviewer, verifier)

	view, err := r.Workspace.Run(t.Context(), result.Run)
	if err != nil || view.Estimate.Bytes == 0 {
		t.Fatalf("the run has no estimate: %v", err)
	}
	want := runner.ChangeEstimate{Run: result.Run, Files: 1, ChangedLines: 3, Reviewers: 2, Tokens: view.Estimate.Bytes / 4}
	if got := eventsOf[runner.ChangeEstimate](c); len(got) != 1 || got[0] != want {
		t.Errorf("the estimates are %+v, want %+v", got, want)
	}
	turns := 0
	for _, e := range eventsOf[runner.AgentEnded](c) {
		turns += *e.Usage.Turns
	}
	spend := runner.Spend{Agents: 3, Tokens: turns * tokensPerTurn, Dollars: float64(turns) * agenttest.TurnDollars}
	if last, _ := c.events[len(c.events)-1].(runner.Finished); last.Spend != spend {
		t.Errorf("the last event is %+v, want a spend of %v", last, spend)
	}
}

// next lists at most six of the open assignments, and a run without findings has no verifier.
func TestChangeWithManyReviewersAndNoVerifier(t *testing.T) {
	if testing.Short() {
		t.Skip("plays many agents")
	}
	c := newChange(t)
	c.commit("long.go", "package calc\n"+strings.Repeat("//\n", 6500)) // too long for one reviewer of a lens
	r := c.runner(c.findsNothing)
	r.Jobs = 3
	result, err := r.Change(t.Context(), op.OpenChange{Depth: op.DepthPanel}, false)
	if err != nil || result.Outcome != op.OutcomeClean {
		t.Fatalf("the outcome is %q, with gaps %q: %v", result.Outcome, result.Gaps, err)
	}
	started := eventsOf[runner.AgentStarted](c)
	if len(started) <= 6 {
		t.Errorf("only %d agents were needed", len(started))
	}
	for _, e := range started {
		if e.Agent.Role != op.RoleReviewer {
			t.Errorf("%s was started", e.Agent.Name)
		}
	}
}

func TestChangeStartsNoAgentWithoutNeed(t *testing.T) {
	c := newCheckout(t)
	result, err := c.runner(c.mustNotStart).Change(t.Context(), smallPanel(), false)
	if notes := fmt.Sprint(eventsOf[runner.Note](c)); err != nil || result.Run != "" || !strings.Contains(notes, "no change") {
		t.Errorf("with no change: run %q, notes %s, %v", result.Run, notes, err)
	}

	c.write(agenttest.Defect.File, agenttest.DefectSource)
	r := c.runner(c.mustNotStart)
	r.DryRun = true
	if _, err := r.Change(t.Context(), smallPanel(), false); err != nil || len(eventsOf[runner.ChangeEstimate](c)) != 1 {
		t.Errorf("a dry run: events %+v, %v", c.events, err)
	}
}

func TestChangeWithNothingToServeNeedsAPerson(t *testing.T) {
	c := newCheckout(t)
	c.git("switch", "--quiet", "--create", "topic")
	c.commit("uv.lock", "version = 1\n")
	result, err := c.runner(c.findsNothing).Change(t.Context(), smallPanel(), false)
	wantStop(t, err, runner.ExitPerson, "No changed file could be served")
	if result.Outcome != op.OutcomeEmpty {
		t.Errorf("the outcome is %q", result.Outcome)
	}
}

func TestChangeGoesOnAfterAgentsDie(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	c := newChange(t)
	_, err := c.runner(func(s *agenttest.Session) {
		fileDefect(s)
		s.Crash(7)
	}).Change(t.Context(), smallPanel(), false)
	wantStop(t, err, runner.ExitFailed, firstReviewer+" failed: it ended without a report, and with exit code 7")
	c.wantAgents(firstReviewer)

	// The reviewers now report, but the verifier ends, content, without having done so.
	_, err = c.runner(func(s *agenttest.Session) {
		if s.Job.Agent.Role == op.RoleReviewer {
			s.Work(t)
		}
	}).Change(t.Context(), smallPanel(), false)
	wantStop(t, err, runner.ExitFailed, "verify failed: it ended without a report")
	c.wantAgents(firstReviewer, secondReviewer, verifier)

	result, err := c.runner(c.findsNothing).Change(t.Context(), smallPanel(), false)
	wantDefect(t, result, err)
	c.wantAgents(verifier)
	if resumed := eventsOf[runner.Resumed](c); len(resumed) != 1 || resumed[0].Run != result.Run {
		t.Errorf("resumed %v, want run %s", resumed, result.Run)
	}
}

// A runner that is killed leaves its agent's assignment open, with receipts in it.
func TestChangeReplacesAnAgentThatHadBegun(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	c := newChange(t)
	r := c.runner(c.findsNothing)
	begun := leadCall[op.OpenResult](t, r, smallPanel()).Assignments[0]
	leadCall[any](t, r, op.Briefing{Assignment: begun.Assignment})
	leadCall[any](t, r, op.ReportFindings{Assignment: begun.Assignment, Findings: []op.ReportedFinding{agenttest.Defect}})

	result, err := r.Change(t.Context(), smallPanel(), false)
	wantDefect(t, result, err)
	c.wantAgents(firstReviewer, secondReviewer, verifier)
	if replaced := eventsOf[runner.AgentReplaced](c); len(replaced) != 1 || replaced[0].Agent.Assignment != begun.Assignment {
		t.Errorf("replaced %+v, want %s", replaced, begun.Assignment)
	}
}

// Once one agent fails no more are started, but the one beside it may finish.
func TestSpentQuota(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	c := newChange(t)
	var first sync.Once
	failed := make(chan struct{})
	r := c.runner(func(s *agenttest.Session) {
		first.Do(func() { s.Fail("You have hit your usage limit.") })
		<-failed
		s.Work(t)
	})
	r.Jobs = 2
	record := r.OnEvent
	r.OnEvent = func(event runner.Event) {
		record(event)
		if e, ok := event.(runner.AgentEnded); ok && !e.Done {
			close(failed)
		}
	}
	fullPanel := op.OpenChange{Depth: op.DepthPanel}
	_, err := r.Change(t.Context(), fullPanel, false)
	wantStop(t, err, runner.ExitFailed, "You have hit your usage limit. What it filed is kept")
	reviewers := eventsOf[runner.ChangeEstimate](c)[0].Reviewers
	if ended := eventsOf[runner.AgentEnded](c); reviewers <= 2 || len(ended) != 2 || !ended[1].Done {
		t.Fatalf("of %d reviewers, these ended: %+v", reviewers, ended)
	}

	result, err := c.runner(c.findsNothing).Change(t.Context(), fullPanel, false)
	started := len(eventsOf[runner.AgentStarted](c))
	if err != nil || result.Outcome != op.OutcomeClean || started != reviewers-1 {
		t.Errorf("going on took %d agents of %d, and ended %q: %v", started, reviewers, result.Outcome, err)
	}
}

func TestSignalEndsTheAgentsAssignment(t *testing.T) {
	c := newChange(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	r := c.runner(func(s *agenttest.Session) {
		cancel(agent.SignalError{Signal: syscall.SIGTERM})
		s.Work(t)
	})
	_, err := r.Change(ctx, smallPanel(), false)
	wantStop(t, err, 128+int(syscall.SIGTERM), "Stopped by a signal")
	c.wantAgents(firstReviewer)
	view, err := r.Workspace.Assignment(t.Context(), eventsOf[runner.AgentStarted](c)[0].Agent.Assignment)
	if err != nil || view.State != "abandoned" {
		t.Errorf("its assignment is %s: %v", view.State, err)
	}
}

func TestPullRequestIsPostedOnlyWithPost(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	c, hub := newPullRequest(t)
	// The second time, the run is finished already.
	for _, script := range []func(*agenttest.Session){c.findsDefect, c.mustNotStart} {
		result, err := c.runner(script).Change(t.Context(), pullRequest(), false)
		step := wantStop(t, err, runner.ExitPerson, "pass --post")
		wantDefect(t, result, nil)
		if _, posts := step.Call.(op.PostReview); !posts || len(hub.Posted(1)) > 0 {
			t.Fatalf("the step is %+v, and %d reviews are posted", step, len(hub.Posted(1)))
		}
	}

	result, err := c.runner(c.mustNotStart).Change(t.Context(), pullRequest(), true)
	wantDefect(t, result, err)
	posted := hub.Posted(1)
	showsDefect := strings.Contains(fmt.Sprint(posted), agenttest.Defect.Claim)
	if result.Outcome != op.OutcomeCommented || len(posted) != 1 || !showsDefect {
		t.Errorf("the outcome is %q, and posted is %+v", result.Outcome, posted)
	}
}

// next then offers to review the new commits, which nobody has asked to pay for.
func TestPullRequestThatMovesIsNotReviewedAgain(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	c, hub := newPullRequest(t)
	var push sync.Once
	result, err := c.runner(func(s *agenttest.Session) {
		push.Do(func() {
			c.commit(agenttest.Defect.File, agenttest.FixedSource)
			c.git("push", "--quiet", hub.Dir, "topic")
		})
		s.Work(t)
	}).Change(t.Context(), pullRequest(), true)
	wantStop(t, err, runner.ExitFailed, "The review failed at")
	c.wantAgents(firstReviewer, secondReviewer)
	if result.Outcome != op.OutcomeFailed || len(hub.Posted(1)) > 0 {
		t.Errorf("the outcome is %q, and %d reviews are posted", result.Outcome, len(hub.Posted(1)))
	}
}
