package runner_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
)

const tokensPerTurn = agenttest.InputTokens + agenttest.OutputTokens

func TestDollarsAreSharedAmongTheAgentsAtWork(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	c := newChange(t)
	r := c.runner(func(s *agenttest.Session) {
		if want := 2 * agenttest.TurnDollars; s.Job.MaxDollars != want {
			t.Errorf("an agent may spend $%g, want $%g", s.Job.MaxDollars, want)
		}
		c.findsDefect(s) // it can pay for filing, but not for its report
	})
	r.Jobs = 2
	r.Account.Budget.Dollars = 4 * agenttest.TurnDollars
	_, err := r.Change(t.Context(), smallPanel(), false)
	wantStop(t, err, runner.ExitBudget, "The budget of $0.0625 does not cover the rest")
	c.wantAgents(firstReviewer, secondReviewer)
	if spent := r.Spent(); spent.Dollars != r.Account.Budget.Dollars {
		t.Errorf("spent %v", spent)
	}

	result, err := c.runner(c.findsNothing).Change(t.Context(), smallPanel(), false)
	wantDefect(t, result, err)
}

func TestTokensStopAnAgentAtWork(t *testing.T) {
	c := newChange(t)
	r := c.runner(c.findsDefect)
	r.Account.Budget.Tokens = 3 * tokensPerTurn
	_, err := r.Change(t.Context(), smallPanel(), false)
	wantStop(t, err, runner.ExitBudget, "The budget of 330 tokens does not cover the rest")
	c.wantAgents(firstReviewer)
	if got, want := r.Spent().String(), "330 tokens, cost unknown"; got != want {
		t.Errorf("spent %s, want %s", got, want)
	}
}

// promptRunner has no checkout, which a plain prompt does not need.
func promptRunner(t *testing.T, account *runner.Account, script func(*agenttest.Session)) *runner.Runner {
	return &runner.Runner{Account: account, Logs: t.TempDir(), Launcher: agenttest.Launcher{Script: script}}
}

func answers(s *agenttest.Session) { s.Result.Text = "Seen: " + s.Prompt }

var reviewThis = runner.Prompt{Name: "plain", Text: "Review this.", Shell: true}

func TestRunnersShareAnAccount(t *testing.T) {
	account := &runner.Account{Budget: runner.Budget{Dollars: 2 * agenttest.TurnDollars}}
	var shares []float64
	script := func(s *agenttest.Session) {
		shares = append(shares, s.Job.MaxDollars/agenttest.TurnDollars)
		if s.Job.Agent.Role != "" || !s.Job.Agent.Runs {
			t.Errorf("the agent is %+v, want a shell and no role", s.Job.Agent)
		}
		answers(s)
	}
	for range 2 {
		r := promptRunner(t, account, script)
		result, err := r.Prompt(t.Context(), reviewThis)
		if err != nil || result.Text != "Seen: Review this." || r.Spent().Tokens != tokensPerTurn {
			t.Fatalf("it answered %q, for %v: %v", result.Text, r.Spent(), err)
		}
	}
	_, err := promptRunner(t, account, script).Prompt(t.Context(), reviewThis)
	wantStop(t, err, runner.ExitBudget, "does not cover the rest")
	if !slices.Equal(shares, []float64{2, 1}) || account.Spent().Agents != 2 {
		t.Errorf("the agents could pay for %v turns; in all %+v", shares, account.Spent())
	}
}

func TestUnknownSpendEndsABudget(t *testing.T) {
	for _, budget := range []runner.Budget{{Dollars: 5}, {Tokens: 1e6}} {
		r := promptRunner(t, &runner.Account{Budget: budget}, func(s *agenttest.Session) { s.Crash(-1) })
		_, err := r.Prompt(t.Context(), reviewThis)
		wantStop(t, err, runner.ExitFailed, "plain failed")
		_, err = r.Prompt(t.Context(), reviewThis)
		wantStop(t, err, runner.ExitBudget, "cannot be held")
		if got, want := r.Spent().String(), "tokens unknown, cost unknown"; got != want {
			t.Errorf("spent %s, want %s", got, want)
		}
	}
}

func TestPromptNeedsAWholeAnswer(t *testing.T) {
	for want, script := range map[string]func(*agenttest.Session){
		"plain failed: it ended without an answer.": func(*agenttest.Session) {},
		"plain failed: it ended without an answer: Overloaded.": func(s *agenttest.Session) {
			s.Result.Text = "Let me look."
			s.Fail("Overloaded")
		},
	} {
		_, err := promptRunner(t, new(runner.Account), script).Prompt(t.Context(), reviewThis)
		wantStop(t, err, runner.ExitFailed, want)
	}
}

func TestProgressIsReportedWhileAnAgentWorks(t *testing.T) {
	seen := make(chan runner.AgentProgress, 1)
	r := promptRunner(t, new(runner.Account), func(s *agenttest.Session) {
		s.Call("grep", nil)
		e := <-seen
		if e.Agent.Name != "plain" || e.LastTool != "grep" || e.Total.Tokens != tokensPerTurn {
			t.Errorf("the progress is %+v", e)
		}
		answers(s)
	})
	r.Heartbeat = time.Millisecond
	var once sync.Once
	r.OnEvent = func(event runner.Event) {
		if e, ok := event.(runner.AgentProgress); ok && e.Usage.ToolCalls == 1 {
			once.Do(func() { seen <- e })
		}
	}
	if _, err := r.Prompt(t.Context(), reviewThis); err != nil {
		t.Fatal(err)
	}
}
