package server_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// A team is a lead who follows the guide's short way, and its workers. The
// workers have a connection of their own, so every call on the lead's is counted.
type team struct {
	lead, workers agent
	follower
	// calls lists the tools that the lead has called, and roles the workers that it has started.
	calls, roles []string
}

func newTeam(t *testing.T, plant bool) *team {
	dir := newRepo(t)
	commit(t, dir, "other.md", numbered("other line %d\n", 5))
	m := &team{lead: connect(t, in(dir)), workers: connect(t, in(dir))}
	m.follower = follower{dir: dir, plant: plant, git: func(args ...string) string { return git(t, dir, args...) }}
	m.call = func(tool string, arguments any) (string, error) {
		text, refused := m.workers.send(tool, arguments)
		if refused {
			t.Fatalf("%s was refused: %s", tool, text)
		}
		return text, nil
	}
	m.workers.do(op.Setup{Invariants: "Each line of calc.txt holds its own number."})
	m.workers.do(op.DefineBlocks{Blocks: []op.BlockDefinition{
		{ID: "A", Title: "Table", Goal: "Wrong entries", Paths: []string{"calc.txt"}},
		{ID: "B", Title: "Other", Goal: "Wrong lines", Paths: []string{"other.md"}},
	}})
	return m
}

// work plays one worker, from its first step to its report.
func (m *team) work(step gjson.Result) {
	m.roles = append(m.roles, m.workers.do(op.Status{}).Get("assignments.0.role").Str)
	for step.Get("actor").Str == "worker" {
		must(m.take(step))
		step = m.workers.do(op.Status{}).Get("next.0")
	}
}

// leadBlock takes a first step, and goes on until a person is needed or no block is left. It returns the step that is due then.
func (m *team) leadBlock(step gjson.Result) gjson.Result {
	m.calls = nil
	m.roles = nil
	for range 20 {
		tool := step.Get("tool").Str
		arguments, _ := step.Get("arguments").Value().(map[string]any)
		for _, need := range step.Get("needs").Array() {
			arguments[need.Str] = "The reports meet the criterion."
		}
		m.calls = append(m.calls, tool)
		step = gjson.Parse(`{"actor": "lead", "tool": "advance"}`) // the guide's step after a worker, unless the result has one
		for _, next := range m.lead.call(tool, arguments).Get("next").Array() {
			if next.Get("dispatch").Exists() {
				m.work(next)
			} else {
				step = next
			}
		}
		if step.Get("actor").Str == "person" || step.Get("tool").Str == "export" {
			break
		}
	}
	return step
}

// leadBothBlocks checks that each block costs so many calls and these workers.
func (m *team) leadBothBlocks(t *testing.T, calls int, roles string) {
	step := gjson.Parse(`{"tool": "advance"}`)
	for _, block := range []string{"A", "B"} {
		step = m.leadBlock(step)
		if started := strings.Join(m.roles, " "); len(m.calls) != calls || started != roles {
			t.Errorf("block %s cost the calls %v and the workers %s; want %d and %s", block, m.calls, started, calls, roles)
		}
		if block == "A" && step.Get("actor").Str != "person" {
			t.Errorf("between the blocks, no person was asked: %s", step.Raw)
		}
	}
}

// expectComplete checks the record of two blocks that were judged and closed.
func (m *team) expectComplete(t *testing.T, findings string) {
	if check := m.workers.do(op.Check{}); !check.Get("complete").Bool() {
		t.Errorf("check says %s", check.Raw)
	}
	if got := m.workers.do(op.ListFindings{}).Get("findings.#.status").Raw; got != findings {
		t.Errorf("the findings ended as %s", got)
	}
	if journal := recordOf(m.dir)["docs/review/journal.md"]; strings.Count(journal, "The reports meet the criterion.") != 2 {
		t.Errorf("the journal is %s", journal)
	}
}

func TestABlockCostsTheLeadAtMostSixCalls(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name            string
		plant           bool
		roles, findings string
		calls           int
	}{
		{"nothing found", false, "plan hunter verify", `[]`, 4},
		{"a finding fixed", true, "plan hunter verify fix fixreview", `["fixed","fixed"]`, 6},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.plant {
				skipIfShort(t)
			}
			t.Parallel()
			m := newTeam(t, c.plant)
			m.leadBothBlocks(t, c.calls, c.roles)
			m.expectComplete(t, c.findings)
		})
	}
}

func TestAdvanceLeavesJudgementToTheLead(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	m := newTeam(t, false)
	a := m.lead
	a.do(manifest("A"))
	m.work(a.do(op.Advance{}).Get("next.0"))
	verifier := a.do(op.Advance{}).Get("next.0")

	before := recordOf(m.dir)["docs/review/journal.md"]
	a.refusal("advance", op.Advance{Block: "A", Judgement: "Too early."}, op.CodeBlockStatus, "verifier has reported")
	a.refusal("advance", op.Advance{Block: "Z", Judgement: "No such block."}, op.CodeBlockUnknown, `"Z"`)
	a.refusal("advance", op.Advance{Judgement: "Of which block?"}, op.CodeArgumentMissing, "block")
	a.refusal("advance", op.Advance{Block: "A", Judgement: " "}, op.CodeArgumentMissing, "judgement")
	if after := recordOf(m.dir)["docs/review/journal.md"]; after != before {
		t.Errorf("a refused judgement is in the journal: %s", after)
	}
	if again := a.do(op.Advance{}); again.Get("done.#").Int() != 0 || again.Get("next.0").Raw != verifier.Raw {
		t.Errorf("while the verifier is at work, advance gave %s", again.Raw)
	}

	m.work(verifier)
	const want = `{"tool":"advance","arguments":{"block":"A"},"needs":["judgement"]}`
	if res := a.do(op.Advance{}); res.Get("done.#").Int() != 0 || res.Get("next.0.{tool,arguments,needs}").Raw != want {
		t.Errorf("without a judgement, advance gave %s", res.Raw)
	}
	var done []string
	for _, step := range a.do(op.Advance{Block: "A", Judgement: "They hold."}).Get("done").Array() {
		done = append(done, step.Str)
	}
	if !slices.Equal(done, []string{"Journaled your judgement of block A.", "Moved block A to verified.", "Moved block A to closed."}) {
		t.Errorf("with a judgement, advance did %q", done)
	}
	if res := a.do(op.Advance{}); res.Get("done.#").Int() != 0 || res.Get("next.0.actor").Str != "person" {
		t.Errorf("between blocks, advance gave %s", res.Raw)
	}
}

// A step that is refused after another was done must not pass for a call that changed nothing.
func TestAdvanceSaysWhatItDidBeforeARefusal(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	m := newTeam(t, true)
	m.lead.do(manifest("A"))
	m.work(m.lead.do(op.Advance{}).Get("next.0"))
	writeFile(t, m.dir, "docs/review/prompts/verify.md", "{{UNKNOWN}}\n")
	res := m.lead.do(op.Advance{Block: "A", Judgement: "They hold."})
	if res.Get("done").Raw != `["Imported the draft of block A: A-001."]` || !strings.Contains(res.Get("notes").Raw, op.CodeTemplate) {
		t.Errorf("advance gave %s", res.Raw)
	}
	mentions(t, res.Get("notes"), "not in the journal: its step was not due")
	m.lead.refusal("advance", op.Advance{}, op.CodeTemplate, "UNKNOWN")
}

func TestAdvanceAssignsNoFixerWithoutAFixGate(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	m := newTeam(t, true)
	m.lead.do(op.Setup{FixGate: "none"})
	m.lead.do(manifest("A"))
	m.work(m.lead.do(op.Advance{}).Get("next.0"))
	m.work(m.lead.do(op.Advance{}).Get("next.0"))
	res := m.lead.do(op.Advance{Block: "A", Judgement: "They hold."})
	if res.Get("assignments.#").Int() != 0 || res.Get("next.0.arguments.role").Str != "fix" {
		t.Errorf("advance gave %s", res.Raw)
	}
}

// Block A's import is refused, and the steps of A to F fill next.
func TestAdvanceHoldsNoBlockUpForAnother(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	m := newTeam(t, false)
	a := m.lead
	var more []op.BlockDefinition
	for _, id := range []string{"C", "D", "E", "F", "Z"} {
		more = append(more, op.BlockDefinition{ID: id, Title: "Again " + id, Goal: "Wrong entries", Paths: []string{"calc.txt"}})
	}
	a.do(op.DefineBlocks{Blocks: more})
	work := func(role op.Role, block string) {
		m.work(a.do(op.PromptForRole{Role: role, Block: block}).Get("next.0"))
	}
	a.do(manifest("Z"))
	work(op.RoleHunter, "Z")
	work(op.RoleVerify, "Z")
	a.do(manifest("A"))
	work(op.RoleHunter, "A")
	writeFile(t, m.dir, "docs/review/reports/A-findings.jsonl", "{torn\n")
	a.do(manifest("B"))
	a.do(op.SetStatus{Block: "B", Status: op.Running})
	for _, block := range more[:4] {
		a.assign(op.RolePlan, block.ID)
	}

	res := a.do(op.Advance{Block: "Z", Judgement: "They hold."})
	const want = `["Journaled your judgement of block Z.","Moved block Z to verified.","Moved block Z to closed.","Assigned role hunter."]`
	if res.Get("done").Raw != want || res.Get("next.0.tool").Str != "import_draft" || !res.Get("next.1.dispatch").Exists() {
		t.Errorf("advance gave %s", res.Raw)
	}
	mentions(t, res.Get("notes"), op.CodeDraftRow)
}
