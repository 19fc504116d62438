package state_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

const shopJournal = "docs/review/journal.md"

// newSharedShop has one finding in each of H1 and H2, on adjacent lines of the register.
func newSharedShop(t *testing.T) *shop {
	t.Helper()
	s := newShop(t)
	s.imports(op.ImportDraft{Text: shopRow(1, "")}, "H1-001")
	s.ok(s.w.ImportDraft(t.Context(), op.ImportDraft{Block: "H2", Text: strings.Replace(shopRow(1, ""), "src/a", "lib/b", 1)}))
	s.set(op.SetFinding{Confidence: op.ConfidenceConfirmed}, "H1-001", "H2-001")
	return s
}

// work hunts a block, files a finding, defers the block's first one, and writes of it.
func (s *shop) work(block, file string) {
	s.t.Helper()
	ctx, id := s.t.Context(), s.hunter(block)
	s.ok(s.w.ReadSource(ctx, op.ReadSource{Assignment: id, Page: 1}))
	s.report(id, file, 9)
	s.ok(s.w.AnswerHypotheses(ctx, op.AnswerHypotheses{Assignment: id, Verdicts: []op.HypothesisVerdict{{ID: block + ".1", Verdict: op.AnswerRefuted, Evidence: "Amounts are unsigned."}}}))
	s.ok(s.w.SubmitReport(ctx, op.SubmitReport{Assignment: id, Summary: "One overflow.", CoverageLimits: "Nothing was run.", Acceptance: "1 and 1 give 2."}))
	s.ok(s.w.ImportDraft(ctx, op.ImportDraft{Block: block}))
	s.set(op.SetFinding{Status: op.Deferred, Reason: "rare in " + block}, block+"-001")
	s.ok(s.w.Decide(ctx, op.Decide{Block: block, Text: "Go on with " + block}))
}

// fork does some work on the branch other and some on main, and stays on main.
func (s *shop) fork(onMain, onOther func()) {
	s.t.Helper()
	s.Commit("base")
	s.Git("switch", "--quiet", "--create", "other")
	onOther()
	s.Commit("other")
	s.Git("switch", "--quiet", "main")
	onMain()
	s.Commit("main")
}

func (s *shop) forkWork() {
	s.t.Helper()
	s.fork(func() { s.work("H1", "src/a.go") }, func() { s.work("H2", "lib/b.go") })
}

// forkedShop is built once, and copied for each test.
var forkedShop struct {
	once  sync.Once
	files map[string]string
	now   time.Time
}

// newForkedShop has H1 worked on main, which is checked out, and H2 on the branch other.
func newForkedShop(t *testing.T) *shop {
	t.Helper()
	forkedShop.once.Do(func() {
		s := newSharedShop(t)
		s.forkWork()
		forkedShop.now = s.now
		forkedShop.files = filesOf(t, s.Repo)
	})
	if forkedShop.files == nil {
		t.Fatal("the forked shop could not be built")
	}
	s := emptyShop(t)
	s.now = forkedShop.now
	for path, content := range forkedShop.files {
		s.Write(path, content)
	}
	s.Git("update-index", "--refresh") // the copies have other times than the index knows
	return s
}

// conflict runs a git command that must stop at a conflict.
func (s *shop) conflict(args ...string) {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "git", args...)
	cmd.Dir = s.Dir
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") }), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	if out, err := cmd.CombinedOutput(); s.Git("ls-files", "--unmerged") == "" {
		s.t.Fatalf("git %q left no conflict: %v\n%s", args, err, out)
	}
}

// forget leaves the files as they are, in a repository that knows nothing of their past.
func (s *shop) forget() {
	s.t.Helper()
	s.Commit("markers")
	s.Git("switch", "--quiet", "--create", "copy", s.Git("commit-tree", "-m", "copy", "HEAD^{tree}"))
	s.Remove(".git/index")
	s.Git("read-tree", "HEAD")
}

func (s *shop) syncing() (any, error) { return s.w.Sync(s.t.Context(), op.Sync{}) }

// syncs runs sync, which must leave the index alone and say all that is to be staged.
func (s *shop) syncs() []string {
	s.t.Helper()
	index := s.Git("ls-files", "--stage")
	res, err := s.w.Sync(s.t.Context(), op.Sync{})
	s.ok(res, err)
	s.same("index", s.Git("ls-files", "--stage"), index)
	_, paths, _ := strings.Cut(res.Notes[len(res.Notes)-1], "git add ")
	s.Git(append([]string{"add"}, strings.Fields(paths)...)...)
	s.same("left to stage", s.Git("diff", "--name-only"), "")
	s.consistent()
	return res.Notes
}

func (s *shop) findingsByID(key string) []string {
	list := s.column(shopRegister, "[id,"+key+"]")
	slices.Sort(list)
	return list
}

func (s *shop) wantBothWorked() {
	s.t.Helper()
	s.same("findings", s.findingsByID("status"), `[["H1-001","deferred"] ["H1-002","open"] ["H2-001","deferred"] ["H2-002","open"]]`)
	s.same("blocks", gjson.Get(s.Read(shopState), "blocks.@values.#.status|@ugly"), `["hunted","hunted","todo"]`)
	s.same("decisions", slices.Sorted(slices.Values(s.column("docs/review/decisions.jsonl", "block"))), "[H1 H2]")
	journal := s.Read(shopJournal)
	if first, second := strings.Index(journal, "with H2"), strings.Index(journal, "with H1"); first < 0 || second < first || strings.Count(journal, "# Review") != 1 {
		s.t.Errorf("journal:\n%s", journal)
	}
	again, err := s.w.Sync(s.t.Context(), op.Sync{})
	s.same("a second sync", fmt.Sprint(again.Written, again.Notes, err), "[] [] <nil>")
}

func TestSyncMergesWorkOnDifferentBlocks(t *testing.T) {
	t.Parallel()
	merge := func(s *shop, style string) { s.conflict("-c", "merge.conflictStyle="+style, "merge", "other") }
	for name, join := range map[string]func(*shop){
		"merge":  func(s *shop) { merge(s, "merge") },
		"diff3":  func(s *shop) { merge(s, "diff3") },
		"rebase": func(s *shop) { s.conflict("rebase", "other") },
		"staged": func(s *shop) { merge(s, "merge"); s.Git("add", "--all") },
		"committed": func(s *shop) {
			merge(s, "merge")
			s.Commit("markers")
			s.Remove(".git/index")
			s.Git("read-tree", "HEAD")
		},
		"squashed":            func(s *shop) { s.conflict("merge", "--squash", "other"); s.Git("add", "--all") },
		"rebased":             func(s *shop) { s.conflict("rebase", "other"); s.Git("add", "--all"); s.Git("rebase", "--continue") },
		"diff3 markers alone": func(s *shop) { merge(s, "diff3"); s.forget() },
		"union": func(s *shop) {
			s.Write(".git/info/attributes", "*.jsonl merge=union\n")
			merge(s, "merge")
			s.same("rows", len(s.column(shopRegister, "id")), 6)
		},
		"CRLF and long markers": func(s *shop) {
			s.Write(".git/info/attributes", "docs/review/** text eol=crlf conflict-marker-size=12\n")
			merge(s, "merge")
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "merge" {
				skipIfShort(t)
			}
			t.Parallel()
			s := newForkedShop(t)
			join(s)
			s.syncs()
			s.wantBothWorked()
		})
	}
}

func TestSyncAtEachStopOfARebase(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newSharedShop(t)
	s.fork(func() {
		s.ok(s.w.SetStatus(t.Context(), op.SetStatus{Block: "H1", Status: op.Todo, Note: "next"}))
		s.set(op.SetFinding{Severity: op.Low}, "H1-001")
		s.Commit("triage")
		s.work("H1", "src/a.go")
	}, func() { s.work("H2", "lib/b.go") })
	s.conflict("rebase", "other")
	s.syncs()
	s.Git("commit", "--quiet", "--message", "triage")
	s.conflict("rebase", "--continue")
	s.syncs()
	s.wantBothWorked()
}

func TestSyncFromPlainMarkersAlone(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	t.Run("rows as imported are the older", func(t *testing.T) {
		t.Parallel()
		s := newShop(t)
		s.imports(op.ImportDraft{Text: shopRow(1, "")}, "H1-001")
		s.ok(s.w.ImportDraft(t.Context(), op.ImportDraft{Block: "H2", Text: strings.Replace(shopRow(1, ""), "src/a", "lib/b", 1)}))
		s.forkWork()
		s.conflict("merge", "other")
		s.forget()
		s.syncs()
		s.wantBothWorked()
	})
	t.Run("two edited versions are not guessed at", func(t *testing.T) {
		t.Parallel()
		s := newForkedShop(t)
		s.conflict("merge", "other")
		s.forget()
		s.refused(s.syncing, "finding H1-001 has two versions, and nothing shows which is the older")
	})
}

func TestOtherToolsPointAtSyncDuringAMerge(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newForkedShop(t)
	s.conflict("merge", "other")
	marked := map[string]string{}
	for _, path := range []string{shopState, shopRegister, shopJournal, "docs/review/decisions.jsonl", "docs/review/findings.md"} {
		marked[path] = s.Read(path)
	}
	marked["docs/review/blocks/H1-src.md"] = "<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> other\n"
	s.syncs()
	for path, text := range marked {
		s.Write(path, text)
		for _, call := range []func() (any, error){
			func() (any, error) { return s.w.Status(t.Context(), op.Status{}) },
			func() (any, error) { return s.w.Check(t.Context(), op.Check{}) },
			func() (any, error) { return s.w.Setup(t.Context(), op.Setup{Project: "shop"}) },
			s.importing(op.ImportDraft{Text: shopRow(5, "")}),
		} {
			s.same("fix", s.refused(call, op.CodeUnmerged, path+", line ", "merge conflict")[0].Fix.Call.Tool(), "sync")
		}
		s.Git("checkout", "--", path)
	}
}

func TestQuotedMarkersAreNoConflict(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	id, markers := s.hunter("H1"), "<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> other\n"
	s.ok(s.w.ReadSource(t.Context(), op.ReadSource{Assignment: id, Page: 1}))
	s.report(id, "src/a.go", 9)
	s.ok(s.w.AnswerHypotheses(t.Context(), op.AnswerHypotheses{Assignment: id, Verdicts: []op.HypothesisVerdict{{ID: "H1.1", Verdict: op.AnswerRefuted, Evidence: markers}}}))
	s.ok(s.w.SubmitReport(t.Context(), op.SubmitReport{Assignment: id, Summary: markers + "\n```\n" + markers + "```", CoverageLimits: markers, Acceptance: "```\n" + markers}))
	s.ok(s.syncing())
	s.consistent()
}

func TestSyncRefusesATrueConflict(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	status := func(s *shop, to op.BlockStatus, note string) {
		s.ok(s.w.SetStatus(s.t.Context(), op.SetStatus{Block: "H3", Status: to, Note: note}))
	}
	for name, c := range map[string]struct {
		main, other func(*shop)
		says        []string
		wayOut      func(*shop)
	}{
		"one finding": {
			func(s *shop) { s.set(op.SetFinding{Severity: op.Low}, "H1-001") },
			func(s *shop) { s.set(op.SetFinding{Status: op.Deferred, Reason: "rare"}, "H1-001") },
			[]string{"finding H1-001 was changed on both sides", `severity is "low" on one side and "high" on the other`, `defer_reason is absent on one side and "rare"`},
			func(s *shop) {
				s.replace(shopRegister, strings.Split(s.Git("show", "main:"+shopRegister), "\n")[0]+"\n", "")
			},
		},
		"one id": {
			func(s *shop) { s.imports(op.ImportDraft{Text: shopRow(5, "")}, "H1-002") },
			func(s *shop) { s.imports(op.ImportDraft{Text: shopRow(6, "")}, "H1-002") },
			[]string{"the id H1-002 was given to two findings", `claim is "Wrong sum at 5" in one and "Wrong sum at 6" in the other`},
			func(s *shop) { s.replace(shopRegister, "H1-002", "H1-003"); s.replace(shopDraft, "H1-002", "H1-003") },
		},
		"removed and changed": {
			func(s *shop) { s.imports(op.ImportDraft{Text: "[]", Mode: op.ImportForce}) },
			func(s *shop) { s.set(op.SetFinding{Severity: op.Low}, "H1-001") },
			[]string{"finding H1-001 was removed on one side and changed on the other", `severity is "high" before and "low" now`},
			func(s *shop) {
				s.replace(shopRegister, "=======\n", strings.Split(s.Git("show", "other:"+shopRegister), "\n")[0]+"\n=======\n")
			},
		},
		"one entry": {
			func(s *shop) { status(s, op.Blocked, "no access") },
			func(s *shop) { status(s, op.Blocked, "no time") },
			[]string{"the entry of block H3 was changed on both sides", `note is "no access" on one side and "no time" on the other`},
			func(s *shop) {
				s.replace(shopState, "no time", "no access")
				s.replace(shopState, `"blocked"`, `"todo"`) // a blocked block needs a manifest
			},
		},
		"one entry, on lines that git merges": {
			func(s *shop) { status(s, op.Todo, "next week") },
			func(s *shop) { s.hunter("H3") },
			[]string{"the entry of block H3 was changed on both sides", `status is "todo" on one side and "running" on the other`},
			func(s *shop) { s.replace(shopState, "next week", "") },
		},
		"one setting": {
			func(s *shop) { s.ok(s.w.Setup(s.t.Context(), op.Setup{Project: "shop"})) },
			func(s *shop) { s.ok(s.w.Setup(s.t.Context(), op.Setup{Project: "store"})) },
			[]string{shopBlocks, `project was changed on both sides: it is "shop" on one side and "store" on the other`},
			func(s *shop) { s.replace(shopBlocks, `"store"`, `"shop"`) },
		},
		"prose": {
			func(s *shop) { s.ok(s.w.Setup(s.t.Context(), op.Setup{Invariants: "One rule."})) },
			func(s *shop) { s.ok(s.w.Setup(s.t.Context(), op.Setup{Invariants: "Another."})) },
			[]string{"docs/review/invariants.md, line 1: both sides changed this text"},
			func(s *shop) { s.Write("docs/review/invariants.md", "One rule. Another.\n") },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSharedShop(t)
			s.fork(func() { c.main(s) }, func() { c.other(s) })
			s.conflict("merge", "other")
			fix := s.refused(s.syncing, append(c.says, op.CodeConflict)...)[0].Fix
			s.same("fix", fmt.Sprint(fix.Actor, " ", fix.Call.Tool()), "person sync")
			c.wayOut(s)
			s.syncs()
		})
	}
}

func TestSyncTakesTheSameChangeTwice(t *testing.T) {
	t.Parallel()
	s := newSharedShop(t)
	lower := func() { s.set(op.SetFinding{Severity: op.Low}, "H1-001") }
	s.fork(lower, lower)
	later := s.Read(shopRegister)
	s.conflict("merge", "other")
	s.syncs()
	s.same("register", s.Read(shopRegister), later)
}

func TestSyncKeepsRowsThatOneSideMoved(t *testing.T) {
	t.Parallel()
	s := newSharedShop(t)
	s.ok(s.w.ImportDraft(t.Context(), op.ImportDraft{Block: "H2", Text: shopRow(2, "") + shopRow(3, "") + shopRow(4, "")}))
	s.fork(func() { s.imports(op.ImportDraft{Mode: op.ImportReplace}, "H1-001") },
		func() { s.ok(s.w.ImportDraft(t.Context(), op.ImportDraft{Block: "H3", Text: shopRow(5, "")})) })
	s.conflict("merge", "other")
	s.syncs()
	s.same("ids", s.column(shopRegister, "id"), "[H2-001 H2-002 H2-003 H2-004 H1-001 H3-001]")
}

func TestSyncMergesDefinitions(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, style := range []string{"merge", "diff3"} {
		s := newShop(t)
		define := func(id, dir string, amended op.BlockDefinition) func() {
			return func() {
				s.Write(dir+"/x.go", "x\n")
				s.Write(dir+".lock", "x\n")
				s.Git("add", "--all")
				s.ok(s.w.DefineBlocks(t.Context(), op.DefineBlocks{
					Blocks: []op.BlockDefinition{shopBlock(id, dir), amended}, Exclusions: []op.Exclusion{{Pattern: dir + ".lock", Reason: "generated"}},
				}))
			}
		}
		s.fork(define("H4", "xa", op.BlockDefinition{ID: "H1", Goal: "Find races"}), define("H5", "xb", op.BlockDefinition{ID: "H1", Role: "security"}))
		s.conflict("-c", "merge.conflictStyle="+style, "merge", "other")
		if style == "diff3" {
			s.forget()
		}
		s.syncs()
		s.same("definition", gjson.Get(s.Read(shopBlocks), "[blocks.#.id,blocks.0.goal,blocks.0.role,exclusions.#.pattern]"),
			`[["H1","H2","H3","H4","H5"],"Find races","security",["docs/review/**","xa.lock","xb.lock"]]`)
		s.same("entries", gjson.Get(s.Read(shopState), "blocks.@keys"), `["H1","H2","H3","H4","H5"]`)
	}
}

func TestSyncRespectsAFileResolvedByHand(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newForkedShop(t)
	s.conflict("merge", "other")
	s.Git("checkout", "--ours", shopRegister)
	register := s.Read(shopRegister)
	s.says(s.syncs(), "resolved by hand, and lacks H2-002")
	s.same("register", s.Read(shopRegister), register)
}

func TestSyncMergesAFileThatGitTakesForBinary(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newSharedShop(t)
	s.Write(shopRegister, savedUTF16(s.Read(shopRegister)))
	s.forkWork()
	s.conflict("merge", "other")
	s.syncs()
	s.wantBothWorked()
}

func TestSyncDropsExactDuplicates(t *testing.T) {
	t.Parallel()
	s := newSharedShop(t)
	register := s.Read(shopRegister)
	s.Write(shopRegister, register+register)
	s.Commit("union")
	s.syncs()
	s.same("register", s.Read(shopRegister), register)

	s.Write(shopRegister, register+strings.Replace(register, "high", "low", 1))
	s.refused(s.syncing, "finding H1-001 has two versions", `severity is "high" on one side and "low"`)
}

func TestSyncNamesBrokenMarkers(t *testing.T) {
	t.Parallel()
	s := newSharedShop(t)
	register := s.Read(shopRegister)
	for text, cause := range map[string]string{
		register + "<<<<<<< HEAD\n":                         "line 3: the conflict that begins here has no end",
		register + ">>>>>>> other\n":                        "line 3: this conflict marker is out of place",
		register + "<<<<<<< HEAD\n=======\n{x\n>>>>>>> b\n": "line 5: invalid JSON",
	} {
		s.Write(shopRegister, text)
		s.refused(s.syncing, shopRegister, cause)
	}
}
