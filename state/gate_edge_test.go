package state_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

const gateRussianHunt = `# Охота

Прочитано: src/a.txt, src/b.txt.

## Гипотезы
- Гипотеза №1 подтверждена: H1-001
- Гипотеза 2 не подтвердилась: сумма ограничена

## Критерий приёмки
Ввод -1 даёт -1.

## Ограничения охвата
Под Windows ничего не запускалось.
`

// gateNearMisses come close to tripping a gate, and must leave check silent.
func gateNearMisses() map[string]func(*gateAudit) {
	synced := func(rows ...gateKeys) func(*gateAudit) {
		return func(g *gateAudit) {
			g.rows(rows...)
			g.do(op.Sync{})
		}
	}
	class := func(rule string) gateKeys { return gateKeys{"root": "unchecked input", "rule": rule} }
	return map[string]func(*gateAudit){
		"a shifted region": func(g *gateAudit) {
			g.Write("src/a.txt", "top\n"+strings.ReplaceAll(g.Read("src/a.txt"), "\n", " \r\n"))
			g.do(op.Restamp{Target: "H1"})
			g.Write(gateTable, gateTableText)
		},
		"a line that only lone carriage returns reach": func(g *gateAudit) {
			g.add("lib/c.txt", strings.ReplaceAll(gateLines("a", 1, 20), "\n", "\r"))
			synced(gateKeys{"file": "lib/c.txt"})(g)
		},
		"a fix by a merge commit": func(g *gateAudit) {
			g.Git("switch", "--quiet", "--create", "topic")
			g.touch("lib/c.txt")
			g.Git("switch", "--quiet", "main")
			g.Git("merge", "--quiet", "--no-ff", "topic")
			synced(gateKeys{"file": "lib/c.txt", "status": "fixed", "fix_commit": "HEAD"})(g)
		},
		"a fix in other files": func(g *gateAudit) {
			synced(gateKeys{"status": "fixed", "fix_commit": g.touch("lib/c.txt"), "fixed_in": []string{"lib"}})(g)
		},
		"an external fix":             synced(gateKeys{"status": "fixed", "fix_commit": "other-repo:1a2b3c4"}),
		"external and tracked guards": synced(class("other-repo:tests/a.py::test_sum"), class("lib/#rule"), class("lib/d.txt:3")),
		"a class of two and a rejection": synced(class(""), class(""),
			gateKeys{"root": "unchecked input", "status": "rejected", "confidence": "rejected", "claim": "Отклонено: вызывающий проверяет"}),
		"a finding in no file":             synced(gateKeys{"file": "(the live system)", "line": nil, "region_sha": nil, "region_span": nil}),
		"a fixed finding in a lost file":   synced(gateKeys{"file": "gone.txt", "status": "fixed", "fix_commit": "other-repo:1a2b3c4"}),
		"an import date that is no date":   synced(gateKeys{"imported_at": "last year"}),
		"a declared report outside docs/":  gateEntry("H1", gateKeys{"reports": []string{"./lib/c.txt"}}),
		"a rewrapped, renumbered manifest": gateReplace(gateManifest, "2. The total overflows.", "7) The total\n   overflows."),
		"a one-file block above the ceiling": func(g *gateAudit) {
			g.add("big.txt", gateLines("x", 1, 31))
			g.do(op.Setup{ReadableLines: 30})
			g.do(op.DefineBlocks{Blocks: []op.BlockDefinition{{ID: "V2", Title: "Big", Goal: "Sums", Paths: []string{"big.txt"}}}})
		},
		"a measured block above the ceiling": func(g *gateAudit) {
			g.add("lib/c.txt", gateLines("c", 1, 6001))
			g.block("V1", gateKeys{"proof": "measured"})
		},
		"a block read in shards": func(g *gateAudit) {
			g.add("lib/e.txt", gateLines("e", 1, 20))
			g.do(op.Setup{ReadableLines: 30})
			g.do(op.PromptForRole{Role: op.RoleHunter, Block: "V1"})
			g.do(op.PromptForRole{Role: op.RoleVerify, Block: "V1"})
			g.do(op.SetStatus{Block: "V1", Status: op.Closed})
		},
		"could not be verified":  gateReplace(gateHunter, "refuted: the sum is bounded", "could not be verified.\n- H1.2 — not checked"),
		"could not be confirmed": gateReplace(gateHunter, "refuted: the sum is bounded", "could not be confirmed"),
		"a confirmation that names the id its draft will get": func(g *gateAudit) {
			g.entry("H1", gateKeys{"status": "hunted"})
			g.Write(gateDraft, gateRow(gateKeys{"id": nil}))
			g.replace(gateHunter, "H1-001", "H1-002")
		},
		"Russian reports": func(g *gateAudit) {
			g.Write(gateHunter, gateRussianHunt)
			g.Write(gateVerifier, "# Проверка\n\nH1-001 подтверждена запуском.\n\nОхват полный.\n")
		},
		"another command in findings.md": gateReplace(gateTable, "python3 ~/kit/scripts/review.py", "make review --"),
		"no derived files": func(g *gateAudit) {
			g.Remove(gateTable)
			g.Remove(gateMap)
		},
		"a path that starts with #": func(g *gateAudit) {
			g.add("#notes.txt", "n\n")
			g.do(op.DefineBlocks{Blocks: []op.BlockDefinition{{ID: "V1", Paths: []string{"lib", "#notes.txt"}}}})
		},
		"an unowned file outside the scope": func(g *gateAudit) {
			g.add("new/e.txt", "e\n")
			g.define(gateKeys{"scope": op.Scope{Paths: []string{"src"}, Reason: "the rest is frozen"}})
		},
		"a finding's id in a summary":  gateWrite("lib/c.txt", "H1-001\n<!-- finetooth-summary {} -->\n"),
		"a low finding in its own fix": func(g *gateAudit) { g.raise(gateKeys{"severity": "low", "line": 1}) },
		"a worse finding outside the fix": func(g *gateAudit) {
			g.raise(gateKeys{"severity": "medium", "line": 1}, gateKeys{"severity": "high", "line": 2})
		},
	}
}

func TestGateNearMissIsSilent(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, change := range gateNearMisses() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := gateByHand.open(t)
			change(g)
			g.wantProblems()
		})
	}
}

func TestGateSeesPastADamagedRow(t *testing.T) {
	t.Parallel()
	g := gateByHand.open(t)
	g.rows(gateKeys{"severity": "urgent"}, nil, gateKeys{"status": "deferred"})
	g.replace(gateRegister, `"id":"H1-002",`, `"id":"H1-002"`)
	// findings.md is not called stale: nothing can renew it before the row is mended.
	g.wantProblems("error record/unreadable", "error finding/severity-unknown", "error finding/deferred-without-reason")
	if message := g.problems()[0].Message; !strings.Contains(message, gateRegister+", line 2") {
		t.Errorf("the message %q does not name the row", message)
	}
}

// These values reach git or the disk, where an error would end the whole check.
func TestGateSeesPastOddValues(t *testing.T) {
	t.Parallel()
	g := gateByHand.open(t)
	rows := []gateKeys{{"severity": "urgent"}}
	for _, odd := range []any{"", "..", "../x", "/", "src", "src/a.txt/x", "--help", "a\nb", "a\x00b", "HEAD..", "@{", "@{9}", "@{u}", strings.Repeat("x", 5000), 7} {
		rows = append(rows, gateKeys{"file": odd}, gateKeys{"status": "fixed", "fix_commit": odd}, gateKeys{"region_span": odd},
			gateKeys{"root": "r", "rule": odd}, gateKeys{"severity": "high", "found_in": gateKeys{"role": "fixreview", "round": 1, "diff": odd}})
	}
	g.rows(rows...)
	if !slices.ContainsFunc(g.problems(), func(p op.Problem) bool { return p.Code == "finding/severity-unknown" }) {
		t.Error("the first row's problem is not reported")
	}
}

// A fix that needs no judgement must not change more than it says.
func TestGateFixKeepsTheMeaning(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, c := range map[string]struct {
		start             *gateStart
		damage            func(*gateAudit)
		path, query, want string
	}{
		"a line in quotes stays with its shifted code": {
			gateByHand, gateRows(gateKeys{"line": "4"}), gateRegister, "line", "10",
		},
		"context is not left with exclusions alone, which match everything": {
			gateByHand, gateBlock("V1", gateKeys{"ref_paths": []string{"gone", ":(exclude)gone/sub"}}), gateBlocks, "blocks.1.ref_paths", "[]",
		},
		"a scope is not either": {
			gateByHand, gateDefine(gateKeys{"scope": op.Scope{Paths: []string{"gone", ":(exclude)lib"}, Reason: "frozen"}}),
			gateBlocks, "scope.paths.0", `"src"`,
		},
		"a generated report is rendered again, not forgotten": {
			gateAssigned, gateRemove("docs/review/reports/V1-lib.fix.md"), gateState, "blocks.V1.reports.#", "4",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := c.start.open(t)
			c.damage(g)
			g.follow(g.problems("findings-md/stale")[0].Fix, gateKeys{"scope": op.Scope{Paths: []string{"src"}, Reason: "frozen"}})
			if got := gjson.Get(g.Read(c.path), c.query).Raw; got != c.want {
				t.Errorf("%s is %s, want %s", c.query, got, c.want)
			}
			g.wantProblems()
		})
	}
}

func TestGateRefusesEachKindOfWrite(t *testing.T) {
	t.Parallel()
	g := gateByHand.open(t)
	g.Remove("docs/review/blocks/V1-lib.md")
	g.replace("src/b.txt", "b5", "other")
	g.Commit("edit")
	for code, req := range map[string]op.Request{
		"state/blocked-without-note":      op.SetStatus{Block: "H1", Status: op.Blocked},
		"report/hunter-missing":           op.SetStatus{Block: "V1", Status: op.Hunted},
		"state/files-changed":             op.SetStatus{Block: "H1", Status: op.Closed},
		"manifest/missing":                op.PromptForRole{Role: op.RoleHunter, Block: "V1"},
		"manifest/too-short":              op.WriteManifest{Block: "V1", Why: "Sums.", CountsAsFinding: "Bugs.", Hypotheses: []string{"It fails."}, Acceptance: "None."},
		"paths/matches-nothing":           op.DefineBlocks{Blocks: []op.BlockDefinition{{ID: "V1", Paths: []string{"gone"}}}},
		"finding/file-missing":            op.ImportDraft{Block: "H1", Text: gateRow(gateKeys{"id": nil, "file": "gone.txt"})},
		"finding/deferred-without-reason": op.SetFinding{IDs: []string{"H1-001"}, Status: op.Deferred},
	} {
		g.refusal(req, code)
		if changed := g.Git("status", "--porcelain"); changed != "" {
			t.Fatalf("the refusal with %s changed files:\n%s", code, changed)
		}
	}
}

func TestGateOnFixDebt(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, c := range map[string]struct {
		row     gateKeys
		setting any
		status  op.BlockStatus
		// fix is the tool of the refusal's fix, or empty if V1 may start.
		fix string
	}{
		"high":                {row: gateKeys{"severity": "high", "confidence": "plausible"}, status: op.Verified, fix: "prompt_for_role"},
		"before verification": {row: gateKeys{"severity": "critical"}, status: op.Hunted, fix: "set_finding"},
		"lowered threshold":   {setting: "low", status: op.Verified, fix: "prompt_for_role"},
		"medium":              {row: gateKeys{"severity": "medium"}, status: op.Verified},
		"deferred":            {row: gateKeys{"severity": "high", "status": "deferred", "defer_reason": "rare"}, status: op.Verified},
		"its own":             {row: gateKeys{"severity": "high", "block": "V1"}, status: op.Verified},
		"off":                 {row: gateKeys{"severity": "critical"}, setting: json.RawMessage("null"), status: op.Verified},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := gateByHand.open(t)
			g.rows(c.row)
			g.define(gateKeys{"fix_gate": c.setting})
			g.entry("H1", gateKeys{"status": c.status})
			g.Remove(gateTable)
			g.wantProblems()
			start := op.SetStatus{Block: "V1", Status: op.Running}
			if c.fix != "" {
				g.refusal(op.PromptForRole{Role: op.RoleHunter, Block: "V1"}, "fix-gate/open-findings")
				fix := g.refusal(start, "fix-gate/open-findings").Fix
				if fix.Call.Tool() != c.fix {
					t.Errorf("the fix is %s, want %s", fix.Call.Tool(), c.fix)
				}
				g.follow(fix, nil)
			}
			g.do(start)
		})
	}
}

func TestGateOnALoopRefusesTheNextFixer(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	g := gateByHand.open(t)
	g.raise(gateKeys{"severity": "medium", "line": 1})
	next := op.PromptForRole{Role: op.RoleFix, Block: "H1"}
	fix := g.refusal(next, "loop/top-finding-in-own-diff").Fix
	if fix.Actor != op.Person {
		t.Errorf("the decision is left to the %s", fix.Actor)
	}
	g.follow(fix, nil)
	g.do(next)
}

// A worker that submits at once is told all that it owes.
func TestGateOnAWorkersReport(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const unanswered, noSweep = "report/hypothesis-without-verdict", "sweep/no-script"
	for _, c := range []struct {
		role    op.Role
		block   string
		arrange func(*gateAudit)
		owed    []string
	}{
		{op.RolePlan, "V1", gateRemove("docs/review/blocks/V1-lib.md"), []string{"manifest/missing"}},
		{
			op.RoleHunter, "V1", gateBlock("V1", gateKeys{"sweep": []string{"."}}),
			[]string{op.CodeUndelivered, noSweep, unanswered, "report/no-coverage-limits"},
		},
		{
			op.RoleVerify, "H1", func(g *gateAudit) {
				g.entry("H1", gateKeys{"status": "hunted"})
				g.block("H1", gateKeys{"sweep": []string{"."}})
				g.replace(gateHunter, "- H1.2", "> H1.2")
			},
			[]string{noSweep, unanswered, op.CodeUnjudged},
		},
		{op.RoleFix, "H1", gateRows(nil), []string{op.CodeUnresolved}},
		{
			op.RoleFixReview, "H1", func(g *gateAudit) { g.rows(gateKeys{"status": "fixed", "fix_commit": g.touch("src/a.txt")}) },
			[]string{op.CodeUndelivered, op.CodeUnjudged},
		},
	} {
		t.Run(string(c.role), func(t *testing.T) {
			t.Parallel()
			g := gateByHand.open(t)
			c.arrange(g)
			opened, err := g.w.PromptForRole(t.Context(), op.PromptForRole{Role: c.role, Block: c.block})
			g.must(err)
			submit := op.SubmitReport{Assignment: opened.Assignments[0].Assignment, Summary: "Done."}
			for _, code := range c.owed {
				if fix := g.refusal(submit, code).Fix; fix.Actor != op.Worker {
					t.Errorf("%s is left to the %s", code, fix.Actor)
				}
			}
			g.work(nil)
			g.refusal(submit, op.CodeAssignmentEnded)
		})
	}
}

// The values are those that Finetooth stores for the same files.
func TestGateFingerprintVectors(t *testing.T) {
	t.Parallel()
	g := gateByHand.open(t)
	g.Remove("src")
	g.Write("src/a.txt", "l1\nl2  \r\n\tl3\nl4\rl5\n\nl7\nl8\nl9")
	g.Write("src/b.bin", "\x00\x01\x02")
	if err := os.Symlink("a.txt", filepath.Join(g.Dir, "src", "link")); err != nil {
		t.Skipf("no symlinks here: %v", err)
	}
	g.Write("ref.txt", "hello\n")
	g.Git("add", "--all")
	g.Write(gateManifest, "## Hypotheses\n1. First  check\n   wraps here.\n   - detail\n7) Второй **пункт**\n\nClosing note.\n## Next\n")
	g.block("H1", gateKeys{"ref_paths": []string{"ref.txt"}})
	g.entry("H1", gateKeys{"status": "running", "read_lines": nil, "reviewed_sha": nil, "refs_sha": nil, "hypotheses_sha": nil})
	g.do(op.SetStatus{Block: "H1", Status: op.Verified})

	g.block("V1", gateKeys{"paths": nil})
	g.Remove("docs/review/blocks/V1-lib.md")
	g.Write("docs/review/reports/V1-lib.hunter.md", "Nothing was found.\n")
	g.Write("docs/review/reports/V1-lib.verify.md", "Coverage is complete.\n")
	g.do(op.SetStatus{Block: "V1", Status: op.Verified})

	const ofNothing = "e3b0c44298fc1c14"
	for key, want := range map[string]string{
		"H1.reviewed_sha": "ed0e3c9325d79cda", "H1.refs_sha": "f28a2905cc33818d", "H1.hypotheses_sha": "5e62d7811b90b284", "H1.read_lines": "9",
		"V1.reviewed_sha": ofNothing, "V1.refs_sha": ofNothing, "V1.hypotheses_sha": ofNothing, "V1.read_lines": "",
	} {
		if got := gjson.Get(g.Read(gateState), "blocks."+key).String(); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
}
