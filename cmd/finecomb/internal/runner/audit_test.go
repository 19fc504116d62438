package runner_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// newAudit returns a checkout with an audit of some blocks, each of the file that has the defect.
func newAudit(t *testing.T, blocks ...string) *checkout {
	c := newCheckout(t)
	c.commit(agenttest.Defect.File, agenttest.DefectSource)
	box := c.runner(c.mustNotStart).Box
	call := func(tool, arguments string) {
		if reply := box.Call(t.Context(), tool, []byte(arguments), nil); reply.Outcome != tools.Done {
			t.Fatal(reply.Text)
		}
	}
	call("setup", `{"invariants":"Sums are right.","scope":{"paths":["calc"],"reason":"The rest is settings."}}`)
	for _, id := range blocks {
		call("define_blocks", `{"blocks":[{"id":"`+id+`","title":"Sums","goal":"Wrong sums","paths":["calc"]}]}`)
	}
	return c
}

func (c *checkout) journal() string {
	data, err := os.ReadFile(filepath.Join(c.dir, "docs/review/journal.md"))
	if err != nil {
		c.t.Fatal(err)
	}
	return string(data)
}

func (c *checkout) wantLastEvent(want runner.Event) {
	c.t.Helper()
	if got := c.events[len(c.events)-1]; got != want {
		c.t.Fatalf("the last event is %#v, want %#v", got, want)
	}
}

func TestAuditStopsAfterEachBlock(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	c := newAudit(t, "H1", "H2")
	if err := c.runner(c.findsNothing).Audit(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	c.wantAgents("H1 plan", "H1 hunter", "H1 verify")
	c.wantLastEvent(runner.AuditPaused{Closed: 1, Blocks: 2})

	// After the last block, a person says which rules are to last, and whether the record stays.
	for _, agents := range [][]string{{"H2 plan", "H2 hunter", "H2 verify"}, nil} {
		r := c.runner(c.findsNothing)
		step := wantStop(t, r.Audit(t.Context(), false), runner.ExitPerson, "This needs a person")
		c.wantAgents(agents...)
		entry, ok := step.Call.(op.WriteJournal)
		if !ok {
			t.Fatalf("the step is %+v", step)
		}
		entry.Text = "All of it stays."
		leadCall[any](t, r, entry)
	}

	if err := c.runner(c.mustNotStart).Audit(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	c.wantLastEvent(runner.AuditComplete{})
}

func TestAuditAll(t *testing.T) {
	if testing.Short() {
		t.Skip("plays many agents")
	}
	c := newAudit(t, "H1", "H2")
	script := func(s *agenttest.Session) {
		if s.Job.Agent.Role == op.RoleFix {
			c.commit(agenttest.Defect.File, agenttest.FixedSource)
		}
		if strings.Contains(s.Prompt, "H1") {
			c.findsDefect(s)
		} else {
			c.findsNothing(s)
		}
	}
	c.write("stray.txt", "The user's own.")
	wantStop(t, c.runner(script).Audit(t.Context(), true), runner.ExitDirty, "stray.txt")
	c.wantAgents("H1 plan", "H1 hunter", "H1 verify")

	r := c.runner(script)
	r.AllowDirty = true
	wantStop(t, r.Audit(t.Context(), true), runner.ExitPerson, "This needs a person")
	c.wantAgents("H1 fix", "H1 fixreview", "H2 plan", "H2 hunter", "H2 verify")
	if audit := leadCall[op.StatusResult](t, r, op.Status{}).Audit; audit.Closed != 2 {
		t.Errorf("%d of 2 blocks are closed", audit.Closed)
	}
	if journal := c.journal(); strings.Count(journal, "spend: ") != 8 || strings.Count(journal, "Run unattended") != 2 {
		t.Errorf("want the spend of 8 agents, and a note on 2 blocks:\n%s", journal)
	}
}

func TestAuditLeavesTheInvariantsToAPerson(t *testing.T) {
	c := newCheckout(t)
	err := c.runner(c.mustNotStart).Audit(t.Context(), true)
	step := wantStop(t, err, runner.ExitPerson, "This needs a person")
	if step.Call.Tool() != "setup" {
		t.Errorf("the step is %+v", step)
	}
}

func TestOnePassesOnTheAgentsExitCode(t *testing.T) {
	c := newAudit(t, "H1")
	err := c.runner(func(s *agenttest.Session) {
		c.write("scratch.txt", "Left behind.")
		s.Crash(42)
	}).One(t.Context(), op.PromptForRole{Block: "H1", Role: op.RolePlan})
	wantStop(t, err, 42, "H1 plan failed")
	c.wantAgents("H1 plan")
	if dirty := eventsOf[runner.AgentEnded](c)[0].Usage.Dirty; !slices.Equal(dirty, []string{"scratch.txt"}) {
		t.Errorf("it left %q", dirty)
	}
	if journal := c.journal(); !strings.Contains(journal, "RUN FAILED") {
		t.Errorf("the journal lacks the failure:\n%s", journal)
	}
}

func TestOneRunnerAtATime(t *testing.T) {
	c := newCheckout(t)
	err := c.runner(c.mustNotStart).Do(func() error {
		return c.runner(c.mustNotStart).Do(func() error { return nil })
	})
	if err == nil || !strings.Contains(err.Error(), "another finecomb run is at work") {
		t.Errorf("a second runner got %v", err)
	}
}
