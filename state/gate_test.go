package state_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/op"
)

// A gateCase trips one gate, and then clears it by the problem's own fix.
type gateCase struct {
	code, name string
	// start is gateByHand unless given.
	start *gateStart
	// arrange prepares what the gate needs, without tripping it.
	arrange func(*gateAudit)
	damage  func(*gateAudit)
	// softened says that an error's gate only warns here.
	softened bool
	// also are the other gates that the damage trips, the derived files' aside.
	also []string
	// edit is what the fix asks of an editor or a shell, before its call.
	edit    func(*gateAudit)
	answers gateKeys
	// steps is how many fixes in a row it takes, if more than one.
	steps int
}

func gateCases() []gateCase {
	return slices.Concat(gateRecordCases(), gateReportCases(), gatePrintCases(), gateDefinitionCases(),
		gateRowCases(), gateOutcomeCases(), gateAnchorCases(), gateWorkCases(), gateUpkeepCases())
}

func TestGateTripsAndItsFixClearsIt(t *testing.T) {
	t.Parallel()
	for i, c := range gateCases() {
		t.Run(strings.TrimSpace(c.code+" "+c.name), func(t *testing.T) {
			if i%24 != 0 { // a sample
				skipIfShort(t)
			}
			t.Parallel()
			c.run(cmp.Or(c.start, gateByHand).open(t))
		})
	}
}

func (c gateCase) run(g *gateAudit) {
	mine := func(p op.Problem) bool { return p.Code == c.code }
	if c.arrange != nil {
		if c.arrange(g); slices.ContainsFunc(g.problems(), mine) {
			g.t.Fatal("the gate fires before the damage")
		}
	}
	c.damage(g)
	problems := g.problems()
	c.wantTripped(g.t, problems)
	if c.edit != nil {
		c.edit(g)
	}
	for step := range max(c.steps, 1) {
		i := slices.IndexFunc(problems, mine)
		if i < 0 {
			g.t.Fatalf("cleared after %d fixes, want %d", step, c.steps)
		}
		g.follow(problems[i].Fix, c.answers)
		problems = g.problems()
	}
	if i := slices.IndexFunc(problems, mine); i >= 0 {
		g.t.Errorf("after its fix: %s", problems[i].Message)
	}
}

func (c gateCase) wantTripped(t *testing.T, problems []op.Problem) {
	t.Helper()
	level := gateLevels()[c.code]
	if c.softened {
		level = op.LevelWarning
	}
	got := map[string]string{}
	for _, p := range problems {
		if p.Code == c.code && p.Level != level {
			t.Errorf("level %s, want %s: %s", p.Level, level, p.Message)
		}
		if p.Code == c.code || p.Code != "findings-md/stale" && p.Code != "coverage/stale" {
			got[p.Code] = p.Message
		}
	}
	if want := slices.Sorted(slices.Values(append([]string{c.code}, c.also...))); !slices.Equal(slices.Sorted(maps.Keys(got)), want) {
		t.Fatalf("check reports %q, want the codes %q", got, want)
	}
}

func TestGateHasACase(t *testing.T) {
	t.Parallel()
	cases := gateCases()
	for _, g := range gate.All() {
		if !slices.ContainsFunc(cases, func(c gateCase) bool { return c.code == g.Code && !c.softened }) {
			t.Errorf("no case trips %s at its level", g.Code)
		}
	}
}

// Clients match on codes, and a record that Finetooth accepts must stay green.
func TestGateCodesAndLevels(t *testing.T) {
	t.Parallel()
	if e, w := len(strings.Fields(gateFinetoothErrors)), len(strings.Fields(gateFinetoothWarnings)); e != 66 || w != 11 {
		t.Errorf("listed %d errors and %d warnings, but Finetooth has 66 and 11", e, w)
	}
	want := gateLevels()
	for _, g := range gate.All() {
		if g.Level != want[g.Code] {
			t.Errorf("%s is at level %q, want %q (empty: unknown, or declared twice)", g.Code, g.Level, want[g.Code])
		}
		delete(want, g.Code)
	}
	for code := range want {
		t.Errorf("there is no gate %s", code)
	}
}

func gateLevels() map[string]op.Level {
	levels := map[string]op.Level{}
	for code := range strings.FieldsSeq(gateFinetoothErrors + gateOwnErrors) {
		levels[code] = op.LevelError
	}
	for code := range strings.FieldsSeq(gateFinetoothWarnings + gateOwnWarnings) {
		levels[code] = op.LevelWarning
	}
	return levels
}

const (
	gateOwnErrors   = "record/unreadable finding/unverified finding/fix-unreviewed coverage/unread-lines"
	gateOwnWarnings = "finding/open-in-closed-block"
)

const gateFinetoothErrors = `
	blocks/phase-order blocks/proof-unknown blocks/too-big-to-read coverage/stale coverage/unowned-files
	finding/claim-too-long finding/code-changed finding/commit-does-not-touch finding/commit-missing
	finding/confidence-unknown finding/deferred-without-reason finding/duplicate-id finding/duplicate-target-unusable
	finding/duplicate-without-target finding/empty-field finding/external-fix-malformed finding/file-missing
	finding/file-not-a-string finding/fixed-without-commit finding/line-not-a-number finding/line-past-end
	finding/no-code-fingerprint finding/region-changed finding/rejected-but-open finding/rejected-without-confidence
	finding/rejected-without-reason finding/scenario-too-long finding/severity-unknown finding/status-unknown
	finding/unknown-block findings-md/stale findings/draft-not-imported freshness/tree-behind manifest/missing
	manifest/no-hypotheses manifest/too-short paths/matches-nothing paths/only-untracked
	report/confirmed-without-finding report/declared-missing report/empty-coverage-limits report/files-not-named
	report/hunter-missing report/hypothesis-without-verdict report/no-coverage-limits report/verdicts-conflict
	report/verify-missing report/verify-weak root/guard-unusable root/no-guard scope/matches-nothing scope/no-reason
	state/block-not-in-definition state/blocked-without-note state/closed-without-fix-review state/files-changed
	state/hypotheses-changed state/no-hypotheses-fingerprint state/no-record state/no-reviewed-fingerprint
	state/running-too-long state/running-without-timestamp state/status-unknown state/timestamp-unparsable
	sweep/no-script sweep/undeclared
`

const gateFinetoothWarnings = `
	blocks/grew-past-ceiling coverage/multiple-owners findings/fix-debt-age freshness/inert
	loop/top-finding-in-own-diff refs/findings-named-in-code report/no-acceptance-artifacts root/guard-due
	root/guard-partial state/no-refs-fingerprint state/refs-changed
`
