package server_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

// hunted returns a shop whose audit is committed, with one open finding on line
// 20 of calc.txt.
func hunted(t *testing.T) (c checkout, finding string) {
	t.Helper()
	c = serveCheckout(t, newShop(t))
	commit(t, c.dir, "calc.txt", numbered("%d\n", 40))
	c.prepare("A")
	_, finding = c.hunt("A")
	c.commitAll()
	return c, finding
}

func (c checkout) commitAll() string {
	c.git("add", "--all")
	c.git("commit", "--quiet", "--message", "Change")
	return c.git("rev-parse", "HEAD")
}

func TestASubmoduleIsNamedWhereItIsLeftOut(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	c := serveCheckout(t, newShop(t))
	c.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", newRepo(t), "lib")
	c.commitAll()
	c.replace("lib/calc.txt", "20", "twenty")

	opened := c.do(op.OpenChange{Tier: op.TierDocs})
	mentions(t, opened.Get(`changes.#(path=="lib")`), "a submodule")
	mentions(t, opened.Get("notes"), "inside a submodule", "lib")
	mentions(t, c.do(op.OpenChange{Base: "HEAD"}), `"outcome":"empty"`, "inside a submodule")

	c.do(op.Setup{Invariants: "None."})
	plan := c.do(op.PlanBlocks{})
	mentions(t, plan.Get("notes"), "Submodules are not part", "lib")
	mentions(t, plan.Get("blocks"), `"files":3`)
	c.do(op.DefineBlocks{Plan: plan.Get("plan").Str})
	for _, id := range []string{c.assign(op.RolePlan, "B1"), opened.Get("assignments.0.assignment").Str} {
		c.refusal("read_source", op.ReadSource{Assignment: id, Path: "lib/calc.txt"}, op.CodeSourceUnknown, "lib is a submodule")
	}
}

func TestASparseCheckoutCannotHideTheRecord(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	c, _ := hunted(t)
	whole := c.do(op.Coverage{}).Raw
	for _, patterns := range [][]string{{"/api/"}, {"/docs/", "!findings.jsonl"}} {
		c.git(append([]string{"sparse-checkout", "set", "--no-cone"}, patterns...)...)
		for _, tool := range []string{"status", "check", "setup", "sync"} {
			c.refusal(tool, "{}", op.CodeSparse, "docs/review/")
		}
	}
	c.do(op.OpenChange{Tier: op.TierDocs})
	c.git("sparse-checkout", "set", "--cone", "api")
	c.git("sparse-checkout", "add", "docs/review")
	sameAnswers(t, []string{c.do(op.Coverage{}).Raw}, []string{whole})
}

func TestAFixIsNotReviewedWithoutItsDiff(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	origin, finding := hunted(t)
	origin.replace("calc.txt", "20", "twenty")
	origin.do(op.SetFinding{IDs: []string{finding}, Status: op.Fixed, Commit: origin.commitAll()})
	origin.commitAll()
	for _, clone := range []struct{ option, code, why, fetch string }{
		{"--depth=2", op.CodeRevision, "shallow", "--deepen=1"},
		{"--filter=blob:none", op.CodeSourceGone, "calc.txt", "--refetch --no-filter"},
		{"--filter=tree:0", op.CodeSourceGone, "could not fetch", "--refetch --no-filter"},
	} {
		c := serveCheckout(t, cloneOf(t, origin.dir, clone.option))
		refused := c.refusal("prompt_for_role", op.PromptForRole{Role: op.RoleFixReview, Block: "A"}, clone.code, clone.why)
		mentions(t, refused.Get("fix.why"), "git fetch "+clone.fetch)
		c.git(strings.Fields("fetch " + clone.fetch)...)
		if page, _ := c.send("read_source", op.ReadSource{Assignment: c.assign(op.RoleFixReview, "A")}); strings.Count(page, "\n+") != 1 || !strings.Contains(page, "-20\t20\n+20\ttwenty\n") {
			t.Errorf("%s: the fix is served as\n%s", clone.option, page)
		}
	}
}

func TestAPartialCloneSaysWhatItLacks(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	c := serveCheckout(t, cloneOf(t, newShop(t), "--filter=blob:none", "--sparse"))
	c.refusal("inventory", "{}", op.CodeSourceGone, "api/pay.txt", "not in this clone")
	c.git("remote", "set-url", "origin", filepath.Join(c.dir, "absent"))
	c.refusal("open_change", "{}", op.CodeSourceGone, "could not be fetched", "absent")
}

func TestAWorktreeThatNeedsAFetchIsPrivate(t *testing.T) {
	skipIfShort(t)
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	t.Parallel()
	c := serveCheckout(t, cloneOf(t, newShop(t), "--filter=blob:none", "--no-checkout"))
	packs := filepath.Join(c.dir, ".git", "objects", "pack")
	blobless := t.TempDir()
	must(0, os.CopyFS(blobless, os.DirFS(packs)))
	c.git("reset", "--quiet", "--hard")
	opened := c.do(op.OpenChange{Tier: op.TierDocs})
	must(0, os.RemoveAll(packs))
	must(0, os.CopyFS(packs, os.DirFS(blobless)))

	view := must(must(state.Open(t.Context(), c.dir, state.Options{})).Run(t.Context(), opened.Get("run").Str))
	defer os.RemoveAll(view.Worktree)
	if mode := must(os.Stat(view.Worktree)).Mode().Perm(); mode != 0o700 {
		t.Errorf("the worktree has mode %o", mode)
	}
}

func TestAShallowCloneBlamesNothingOnItsOldestCommit(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	origin := newShop(t)
	git(t, origin, "branch", "--force", "main", "topic")
	commit(t, origin, "api/pay.txt", "pay nothing\n")
	c := serveCheckout(t, cloneOf(t, origin, "--depth=2"))
	opened := c.do(op.OpenChange{Base: "HEAD^"})
	mentions(t, opened.Get("notes"), "shallow")
	brief, refused := c.send("briefing", op.Briefing{Assignment: opened.Get(`assignments.#(lens=="git-history").assignment`).Str})
	if refused || strings.Contains(brief, "Merge branch") {
		t.Errorf("the brief names the commit at which the clone ends:\n%s", brief)
	}
}

func TestFilesInConflictAreReadAsTheyStand(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	c := serveCheckout(t, newShop(t))
	c.git("switch", "--quiet", "main")
	commit(t, c.dir, "api/pay.txt", strings.Replace(numbered("pay %d\n", 30), "pay 20\n", "pay thrice\n", 1))
	commit(t, c.dir, "web/other.txt", "other\n")
	c.git("switch", "--quiet", "topic")
	c.git("-c", "alias.try=!git merge main || true", "try")

	opened := c.do(op.OpenChange{Tier: op.TierDocs})
	mentions(t, opened.Get("notes"), "in conflict", "api/pay.txt")
	mentions(t, opened.Get("changes.#.{path,added,deleted}"), `[{"path":"api/pay.txt","added":4,"deleted":0}]`)
	c.prepare("A")
	mentions(t, c.do(op.Coverage{}), `"files":3,"lines":47`)
	for _, id := range []string{c.assign(op.RoleHunter, "A"), opened.Get("assignments.0.assignment").Str} {
		if page, _ := c.send("read_source", op.ReadSource{Assignment: id}); !strings.Contains(page, "20\t<<<<<<< HEAD\n") {
			t.Errorf("the conflict is served as\n%s", page)
		}
	}
}

func TestARepositoryWithoutACommit(t *testing.T) {
	t.Parallel()
	c := serveCheckout(t, newShop(t))
	want := c.do(op.Inventory{}).Raw
	c.git("checkout", "--quiet", "--orphan", "unborn")
	c.git("branch", "--quiet", "--delete", "--force", "main", "topic")
	sameAnswers(t, []string{c.do(op.Inventory{}).Raw}, []string{want})
	c.refusal("open_change", "{}", op.CodeBaseUnknown, "no commit")
	c.prepare("A")
	for _, req := range []op.Request{op.Coupling{}, op.BlockOrder{}, op.Seams{Block: "A"}, op.Export{Format: op.FormatSummary}, op.Export{Format: op.FormatHTML}} {
		c.do(req)
	}
	c.refusal("drift", "{}", op.CodeBadSummary, "commit")
}

func TestAFilteredFileIsNotServedAsItsPointer(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	c := serveCheckout(t, newShop(t))
	c.git("config", "filter.pointer.clean", "git hash-object --stdin")
	writeFile(t, c.dir, ".git/info/attributes", "big.txt filter=pointer\n")
	commit(t, c.dir, "big.txt", numbered("%d\n", 40))
	c.prepare("A")
	fix := c.refusal("prompt_for_role", op.PromptForRole{Role: op.RoleHunter, Block: "A"}, op.CodeSourceNotText, "big.txt", "filter").Get("fix")
	c.call(fix.Get("tool").Str, fix.Get("arguments").Raw)
	c.assign(op.RoleHunter, "A")
}
