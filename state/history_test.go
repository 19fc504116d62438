package state_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/prompts"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/op"
)

// A pastAudit is an audit of blocks API and DB in a repository with a history.
type pastAudit struct {
	*gittest.Repo
	w *state.Workspace
	t *testing.T
}

func newPastAudit(t *testing.T) *pastAudit {
	p := &pastAudit{Repo: gittest.New(t), t: t}
	p.Write("api/a.go", "package api\n\nfunc Total() int { return price() }\n")
	p.Write("api/b.go", "package api\n\nfunc price() int { return 1 }\n")
	p.Write("api/c.go", "package api\n\nvar due = Total()\n")
	p.Write("db/schema.sql", "-- orders\n")
	p.Git("add", ".")
	p.w = p.openAt(p.Dir)
	p.ok(p.w.Setup(t.Context(), op.Setup{Gates: []string{"make lint && CI=1 go test ./..."}}))
	p.ok(p.w.DefineBlocks(t.Context(), op.DefineBlocks{Blocks: []op.BlockDefinition{
		{ID: "DB", Title: "Storage", Goal: "Defects", Paths: []string{"db/"}},
		{ID: "API", Title: "Handlers", Goal: "Defects", Paths: []string{"api/"}},
	}}))
	p.ok(p.w.WriteManifest(t.Context(), op.WriteManifest{
		Block:           "API",
		Why:             "Customers are charged whatever these handlers work out, so a wrong total costs money.",
		CountsAsFinding: "A total that differs from the sum of the prices, for any cart.",
		Hypotheses:      []string{"Total ignores the quantity of each item in the cart."},
		Acceptance:      "A table of carts, with the expected and the actual total of each.",
	}))
	return p
}

// withHistory commits a.go with b.go three times, and with the schema four times.
func (p *pastAudit) withHistory() *pastAudit {
	p.Commit("Start")
	p.change(3, "api/a.go", "api/b.go")
	p.change(4, "api/a.go", "db/schema.sql")
	return p
}

func (p *pastAudit) change(times int, paths ...string) {
	for range times {
		for _, path := range paths {
			p.Write(path, p.Read(path)+"\n")
		}
		p.Git("commit", "--quiet", "--all", "--message", "Change")
	}
}

func (p *pastAudit) openAt(dir string) *state.Workspace {
	w, err := state.Open(p.t.Context(), dir, state.Options{Brief: prompts.Brief, PageBytes: 1 << 20})
	p.ok(w, err)
	return w
}

func (p *pastAudit) shallowClone() *state.Workspace {
	dir := filepath.Join(p.t.TempDir(), "clone")
	p.Git("clone", "--quiet", "--no-local", "--depth=1", ".", dir)
	return p.openAt(dir)
}

func (p *pastAudit) ok(_ any, err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *pastAudit) same(what string, got, want any) {
	p.t.Helper()
	if !reflect.DeepEqual(got, want) {
		p.t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (p *pastAudit) refused(err error, code, cause string) {
	p.t.Helper()
	if r, ok := errors.AsType[*op.RefusedError](err); !ok || r.Refusals[0].Code != code || !strings.Contains(r.Refusals[0].Message, cause) {
		p.t.Errorf("got %v; want %s: %s", err, code, cause)
	}
}

func (p *pastAudit) brief(w *state.Workspace, role op.Role) string {
	p.t.Helper()
	res, err := w.PromptForRole(p.t.Context(), op.PromptForRole{Role: role, Block: "API", Preview: true})
	p.ok(res, err)
	return res.Brief
}

func (p *pastAudit) symlink(target, name string) {
	if err := os.Symlink(target, filepath.Join(p.Dir, name)); err != nil {
		p.t.Skip(err)
	}
}

func TestCouplingAcrossBlocks(t *testing.T) {
	t.Parallel()
	p := newPastAudit(t).withHistory()
	res, err := p.w.Coupling(t.Context(), op.Coupling{})
	p.ok(res, err)
	p.same("sample", res.Sample, op.Sample{Changes: 7, MassChanges: 1, Cutoff: 2})
	p.same("pairs", res.Pairs, []op.CoupledPair{{
		A: "api/a.go", BlocksA: []string{"API"}, B: "db/schema.sql", BlocksB: []string{"DB"}, Together: 4, ShareA: 0.57, ShareB: 1,
		Suggest: op.Suggestion{
			Block: "DB", RefPath: "api/a.go",
			Hypothesis: "`db/schema.sql` relies on something in `api/a.go` that nothing enforces, and the two no longer agree (joint changes: 4).",
		},
	}})
	p.same("changes without write", p.Git("status", "--porcelain"), "")

	res, err = p.w.Coupling(t.Context(), op.Coupling{Thresholds: op.Thresholds{MinTogether: new(5)}})
	p.ok(res, err)
	p.same("pairs above the threshold", len(res.Pairs), 0)

	res, err = p.w.Coupling(t.Context(), op.Coupling{Write: true})
	p.ok(res, err)
	p.same("table", p.Read(res.Path), "a\tblocks_a\tb\tblocks_b\ttogether\tshare_a\tshare_b\napi/a.go\tAPI\tdb/schema.sql\tDB\t4\t0.57\t1.00\n")
	p.same("changes with write", p.Git("status", "--porcelain"), "?? docs/review/coupling.tsv")
	p.same("steps", len(res.Next) > 0, true)

	res, err = p.openAt(p.Dir).Coupling(t.Context(), op.Coupling{Period: op.Period{Since: "1 year ago"}})
	p.ok(res, err)
	p.same("recent pairs", len(res.Pairs), 1)
}

func TestHistoryRefusesBadArguments(t *testing.T) {
	t.Parallel()
	p := newPastAudit(t)
	for cause, req := range map[string]op.Coupling{
		"min_together must be 1 or more": {Thresholds: op.Thresholds{MinTogether: new(0)}},
		"from 0 to 1, not 50":            {Thresholds: op.Thresholds{MinShare: new(50.0)}},
		"from 0 to 1, not -0.1":          {Thresholds: op.Thresholds{MinShare: new(-0.1)}},
		"from 0 to 1, not NaN":           {Thresholds: op.Thresholds{MinShare: new(math.NaN())}},
		`"banana"`:                       {Period: op.Period{Since: "banana"}},
	} {
		_, err := p.w.Coupling(t.Context(), req)
		p.refused(err, op.CodeArgumentInvalid, cause)
		_, err = p.w.Seams(t.Context(), op.Seams{Block: "API", Period: req.Period, Thresholds: req.Thresholds})
		p.refused(err, op.CodeArgumentInvalid, cause)
	}
	_, err := p.w.Seams(t.Context(), op.Seams{Block: "API", Top: new(0)})
	p.refused(err, op.CodeArgumentInvalid, "top must be 1 or more")
	_, err = p.w.Seams(t.Context(), op.Seams{Block: "UI"})
	p.refused(err, op.CodeBlockUnknown, "UI")
}

func TestSeamsOfABlock(t *testing.T) {
	t.Parallel()
	p := newPastAudit(t).withHistory()
	want := []op.Seam{
		{A: "api/a.go", B: "api/b.go", Together: 3, Linked: true, Names: []string{"price"}},
		{A: "api/a.go", B: "api/c.go", Linked: true, Names: []string{"Total"}},
	}
	res, err := p.w.Seams(t.Context(), op.Seams{Block: "API"})
	p.ok(res, err)
	p.same("seams", res.Seams, want)

	assign := func(role op.Role) string {
		res, err := p.w.PromptForRole(t.Context(), op.PromptForRole{Role: role, Block: "API", Restart: true})
		p.ok(res, err)
		return res.Assignments[0].Assignment
	}
	planner := assign(op.RolePlan)
	p.Commit("Plan")
	res, err = p.w.Seams(t.Context(), op.Seams{Block: "API", Top: new(1), Assignment: planner})
	p.ok(res, err)
	p.same("the top seam, of all", []any{res.Seams, res.Found}, []any{want[:1], 2})
	p.same("changes", p.Git("status", "--porcelain"), "")

	_, err = p.w.Seams(t.Context(), op.Seams{Block: "API", Assignment: assign(op.RoleHunter)})
	p.refused(err, op.CodeRoleForbidden, "seams")
}

func TestBlockOrderByRiskThenChange(t *testing.T) {
	t.Parallel()
	p := newPastAudit(t).withHistory()
	order := func(risk string) (places []string, err error) {
		const definition = "docs/review/blocks.json"
		p.Write(definition, strings.Replace(p.Git("show", "HEAD:"+definition), `"id": "DB",`, `"id": "DB", "risk": "`+risk+`",`, 1))
		res, err := p.w.BlockOrder(t.Context(), op.BlockOrder{})
		for _, b := range res.Blocks {
			places = append(places, fmt.Sprintf("%s %s %d %t", b.ID, b.Status, b.Changes, b.Moves))
		}
		return places, err
	}
	for risk, want := range map[string][]string{"": {"API todo 7 true", "DB todo 4 true"}, "low": {"DB todo 4 false", "API todo 7 false"}} {
		got, err := order(risk)
		p.ok(got, err)
		p.same("order with risk "+risk, got, want)
	}
	_, err := order("huge")
	p.refused(err, op.CodeUnreadable, `risk "huge"`)
}

func machineBlock(base string) string {
	return `<!-- finetooth-summary {"base": "` + base + `", "blocks": {"API": {"title": "a --> b", "paths": ["api/"]}, "DB": {"title": "Storage", "paths": ["db/"]}}} -->`
}

func TestDriftNeedsNoRecord(t *testing.T) {
	t.Parallel()
	p := newPastAudit(t)
	p.Remove("docs")
	base := p.Commit("Start")
	p.change(2, "api/a.go", "api/b.go")
	p.Remove("api/c.go")
	p.Commit("Remove")
	summary := "\ufeff# Summary\r\n" + machineBlock("abc123") + "\r\n" + machineBlock(base) + " \r\n| " + machineBlock("def456")
	p.Write("docs/review-summary.md", summary)
	p.Write("old/summary.md", summary)

	for _, file := range []string{"", `.\old\summary.md`, filepath.Join(p.Dir, "old", "summary.md")} {
		res, err := p.w.Drift(t.Context(), op.Drift{File: file})
		p.ok(res, err)
		p.same("base and commits", []any{res.Base, res.Commits}, []any{base, 3})
		p.same("blocks", res.Blocks, []op.BlockDrift{{ID: "API", Title: "a --> b", Commits: 3, Files: 3}, {ID: "DB", Title: "Storage"}})
	}
	p.Commit("Summarize")
	_, err := p.shallowClone().Drift(t.Context(), op.Drift{})
	p.refused(err, op.CodeRevision, base)
}

func TestDriftRefusesWithTheCause(t *testing.T) {
	t.Parallel()
	p := newPastAudit(t)
	good := machineBlock(p.Commit("Start"))
	for summary, cause := range map[string]string{
		"# Summary\n":                               "no machine block",
		"<!doctype html><html>\n" + good:            "it is HTML",
		"\n" + strings.TrimSuffix(good, "-->"):      "line 2: bad machine block: the line does not end with -->",
		good + "\n<!-- finetooth-summary {,} -->":   "line 2: bad machine block: invalid character",
		`<!-- finetooth-summary {"base": 1} -->`:    "unexpected number for base",
		`<!-- finetooth-summary {"base": "1a"} -->`: "blocks is missing",
		machineBlock("HEAD"):                        "base must be a commit id",
		strings.Replace(good, "db/", "../db", 1):    `paths of "DB"`,
	} {
		p.Write("s.md", summary)
		_, err := p.w.Drift(t.Context(), op.Drift{File: "s.md"})
		p.refused(err, op.CodeBadSummary, cause)
	}
	_, err := p.w.Drift(t.Context(), op.Drift{})
	p.refused(err, op.CodeNotFound, "docs/review-summary.md")

	outside := filepath.Join(t.TempDir(), "s.md")
	p.ok(nil, os.WriteFile(outside, []byte(good), 0o600))
	p.symlink(outside, "link.md")
	p.symlink(filepath.Dir(outside), "linked")
	for file, cause := range map[string]string{
		outside: "inside the repository", "../s.md": "inside the repository", ".git/HEAD": "enters .git",
		"link.md": "symbolic link", "linked/s.md": "symbolic link", "api": "not a regular file",
	} {
		_, err := p.w.Drift(t.Context(), op.Drift{File: file})
		p.refused(err, op.CodeBadSummary, cause)
	}
}

func TestSeamsReachBriefsWhateverTheHistory(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const seam = "- `api/a.go` and `api/b.go`: share price"
	p := newPastAudit(t)
	shown := func(when string, w *state.Workspace, want string) {
		t.Helper()
		for _, role := range []op.Role{op.RolePlan, op.RoleHunter} {
			if brief := p.brief(w, role); !strings.Contains(brief, want+"\n") {
				t.Errorf("%s, the brief of %s lacks %q:\n%s", when, role, want, brief)
			}
		}
	}
	shown("before the first commit", p.w, seam)
	shown("with a history", p.withHistory().w, seam+"; changed together 3 times")

	clone := p.shallowClone()
	shown("in a shallow clone", clone, seam)
	res, err := clone.Seams(t.Context(), op.Seams{Block: "API"})
	p.ok(res, err)
	p.same("a note on the clone", strings.Contains(strings.Join(res.Notes, ""), "shallow"), true)

	lost := p.Git("rev-parse", "HEAD~3^{tree}")
	p.change(1, "api/c.go")
	p.Remove(".git/objects/" + lost[:2] + "/" + lost[2:])
	shown("with a damaged history", p.w, seam)
}

func TestBriefsCarryWhatTheirRoleOrTemplateNeeds(t *testing.T) {
	t.Parallel()
	p := newPastAudit(t)
	p.Write("CONTRIBUTING.md", "Add a Signed-off-by line.\n")
	p.Commit("Start")
	p.ok(p.w.ImportDraft(t.Context(), op.ImportDraft{Block: "API", Text: `{"file": "api/a.go", "line": 3, "severity": "low", ` +
		`"confidence": "confirmed", "claim": "Total ignores the quantity.", "scenario": "Two items cost as much as one."}`}))
	carries := func(role op.Role) []bool {
		brief := p.brief(p.w, role)
		return []bool{strings.Contains(brief, "share price"), strings.Contains(brief, "`CONTRIBUTING.md` requires")}
	}
	p.same("a fixer's seams and sign-off", carries(op.RoleFix), []bool{false, true})
	p.Write("docs/review/prompts/fix.md", "{{SEAMS}}")
	p.same("a fixer's, by template", carries(op.RoleFix), []bool{true, false})
	p.Write("docs/review/prompts/hunter.md", "{{COMMIT_RULES}}")
	p.same("a hunter's, by template", carries(op.RoleHunter), []bool{false, true})
}

func TestDenyRulesAreNotedAndNeverChecked(t *testing.T) {
	t.Parallel()
	p := newPastAudit(t)
	p.Commit("Start")
	before, err := p.w.Check(t.Context(), op.Check{})
	p.ok(before, err)
	noted := func(want ...string) {
		t.Helper()
		status, err := p.w.Status(t.Context(), op.Status{})
		p.ok(status, err)
		setup, err := p.w.Setup(t.Context(), op.Setup{})
		p.ok(setup, err)
		if !slices.EqualFunc(status.Notes, want, strings.Contains) || !slices.Equal(setup.Notes, status.Notes) {
			t.Errorf("status notes %q and setup notes %q; want %q", status.Notes, setup.Notes, want)
		}
		after, err := p.w.Check(t.Context(), op.Check{})
		p.ok(after, err)
		p.same("check", after, before)
	}
	noted()
	const rules = `{"permissions": {"deny": ["Bash(git push:*)", "Bash(go test:*)", "mcp__finecomb__read_source", "mcp__other"]}}`
	p.Write(".claude/settings.local.json", rules)
	noted("read_source", "`Bash(go test:*)` in .claude/settings.local.json")

	p.Write(".claude/settings.json", "{\n,")
	noted(".claude/settings.json: line 2", "read_source", "go test ./...")

	p.Remove(".claude")
	p.Write("elsewhere/settings.json", rules)
	p.symlink("elsewhere", ".claude")
	noted("symbolic link")
}

func TestRussianScaffoldCountsAsNoInvariants(t *testing.T) {
	t.Parallel()
	p := newPastAudit(t)
	p.Remove("docs/review/README.md")
	p.Remove("docs/review/invariants.md")
	p.ok(p.w.Setup(t.Context(), op.Setup{Lang: "ru"}))
	for text, want := range map[string]string{
		p.Read("docs/review/README.md"):     "# Материалы код-ревью",
		p.Read("docs/review/invariants.md"): "# Инварианты",
		p.brief(p.w, op.RoleHunter):         "Они не записаны",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
