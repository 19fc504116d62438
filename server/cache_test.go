package server_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state/op"
)

// cachedFiles is enough for every cache to be used.
const cachedFiles = 120

func cachedFile(i int) string { return fmt.Sprintf("src/f%03d.txt", i) }

// huntCached hunts a block of cachedFiles, with a finding in each.
func huntCached(warm agent, dir string) (hunter string) {
	t := warm.t
	var findings []op.ReportedFinding
	for i := range cachedFiles {
		writeFile(t, dir, cachedFile(i), numbered("row %d000\n", 12))
		findings = append(findings, op.ReportedFinding{File: cachedFile(i), Line: 6, Snippet: "row 6000"})
	}
	git(t, dir, "add", "src")
	warm.do(op.Setup{Invariants: "None."})
	warm.do(op.DefineBlocks{Blocks: []op.BlockDefinition{{ID: "A", Title: "All", Goal: "Wrong rows", Paths: []string{"."}}}})
	warm.do(manifest("A"))
	hunter = warm.assign(op.RoleHunter, "A")
	warm.send("read_source", op.ReadSource{Assignment: hunter})
	warm.do(op.ReportFindings{Assignment: hunter, Findings: asDefects(findings)})
	warm.do(op.AnswerHypotheses{Assignment: hunter, Verdicts: []op.HypothesisVerdict{{ID: "A.1", Verdict: op.AnswerRefuted, Evidence: "Read it."}}})
	warm.do(op.SubmitReport{Assignment: hunter, Summary: "Read them.", CoverageLimits: "Ran nothing.", Acceptance: "Compared."})
	warm.do(op.ImportDraft{Block: "A"})
	return hunter
}

// editQuietly replaces a text in a file, and keeps its modification time.
func editQuietly(t *testing.T, dir, name, from, to string) {
	path := filepath.Join(dir, name)
	info := must(os.Stat(path))
	writeFile(t, dir, name, strings.Replace(string(must(os.ReadFile(path))), from, to, 1))
	must(0, os.Chtimes(path, time.Time{}, info.ModTime()))
}

// settle waits until a stamp can vouch for a file.
func settle() { time.Sleep(120 * time.Millisecond) }

// A running server with warm caches answers as a new one with none does,
// whatever is done to the files, the record and the caches.
func TestCachesChangeNoAnswer(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	dir, random := newRepo(t), rand.New(rand.NewPCG(7, 7))
	warm := connect(t, in(dir))
	hunter := huntCached(warm, dir)

	// Each edit keeps the file's size too.
	edit := func(name, from, to string) { editQuietly(t, dir, name, from, to) }
	scratch := filepath.Join(dir, ".git", "finecomb")
	changes := []func(file string){
		func(file string) { edit(file, "row 5000", "row five") },
		func(file string) { edit(file, "row 12000", "see A-007") },
		func(file string) { edit(file, "row 1000", "row\n1000") },
		func(file string) { git(t, dir, "rm", "--quiet", "--cached", "--force", file) },
		func(string) { edit("docs/review/findings.jsonl", `"severity": "high"`, `"severity":  "low"`) },
		func(string) { edit("docs/review/assignments/"+hunter+".json", `"read": "1-12"`, `"read": "1-11"`) },
		func(string) { edit("docs/review/state.json", `"hunted"`, `"fixing"`) },
		func(string) { edit("docs/review/blocks.json", `"."`, `"c"`) },
		func(string) {
			for _, cache := range must(filepath.Glob(filepath.Join(scratch, "*-cache"))) {
				data := must(os.ReadFile(cache))
				data[random.IntN(len(data))] ^= 1
				must(0, os.WriteFile(cache, data, 0o644))
			}
		},
	}
	answers := func(a agent) string {
		all := []string{a.do(op.Check{}).Raw, a.do(op.Status{}).Raw, a.do(op.Coverage{}).Raw}
		a.do(op.Sync{})
		return strings.Join(append(all, string(must(os.ReadFile(filepath.Join(dir, "docs/review/findings.md"))))), "\n")
	}
	for step, change := range changes {
		settle()
		before := answers(warm)
		if caches := must(filepath.Glob(filepath.Join(scratch, "*-cache"))); len(caches) < 4 {
			t.Fatalf("the caches are only %v", caches)
		}
		change(cachedFile(random.IntN(cachedFiles)))
		warm.do(op.Sync{})
		got := answers(warm)
		must(0, os.RemoveAll(scratch))
		if want := answers(connect(t, in(dir))); got != want || (got == before) != (step == len(changes)-1) {
			t.Fatalf("after change %d:\n got %.2000s\nwant %.2000s", step, got, want)
		}
	}
}

// check keeps its whole result. Whatever that rests on, in the files, in git or
// on the clock, a change of it is seen by the very next call.
func TestAKeptCheckChangesNoAnswer(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	dir, random := newRepo(t), rand.New(rand.NewPCG(8, 8))
	now := time.Date(2026, 9, 24, 7, 0, 0, 0, time.UTC)
	opts := in(dir)
	opts.Now = func() time.Time { return now }
	warm := connect(t, opts)
	huntCached(warm, dir)
	now = now.Add(time.Hour)
	warm.do(op.DefineBlocks{Blocks: []op.BlockDefinition{{ID: "A", RefPaths: []string{"calc.txt"}}}})

	edit := func(name, from, to string) func() { return func() { editQuietly(t, dir, name, from, to) } }
	anyFile := func() string { return cachedFile(random.IntN(cachedFiles)) }
	wait := func(d time.Duration) func() { return func() { now = now.Add(d) } }
	changes := []func(){
		func() {
			git(t, dir, "rm", "--quiet", "--cached", "--force", anyFile())
			must(0, os.Rename(filepath.Join(dir, ".git", "index"), filepath.Join(dir, ".git", "linked-index")))
			must(0, os.Symlink("linked-index", filepath.Join(dir, ".git", "index")))
		},
		func() { git(t, dir, "rm", "--quiet", "--cached", "--force", anyFile()) },
		edit(anyFile(), "row 12000", "see A-007"),
		edit("docs/review/findings.jsonl", `"severity": "high"`, `"severity":  "low"`),
		edit("docs/review/blocks.json", `"calc.txt"`, `"out/*.go"`),
		func() { writeFile(t, dir, "out/new.go", "package out\n") },
		func() { writeFile(t, dir, ".git/info/exclude", "out\n") },
		func() {
			git(t, dir, "update-ref", "refs/remotes/origin/main", "HEAD")
			git(t, dir, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
		},
		func() { must(0, os.Remove(must(filepath.Glob(filepath.Join(dir, "docs/review/reports/*.md")))[0])) },
		wait(7*24*time.Hour + 22*time.Hour),
		wait(2 * time.Hour),
		wait(-2 * time.Hour),
		func() {
			must(0, os.Rename(filepath.Join(dir, "src"), filepath.Join(dir, "moved")))
			must(0, os.Symlink("moved", filepath.Join(dir, "src")))
		},
	}
	scratch := filepath.Join(dir, ".git", "finecomb")
	cache := filepath.Join(scratch, "check-cache")
	for step, change := range changes {
		// A file system with a coarse clock needs longer.
		var kept os.FileInfo
		var before string
		for tries := 0; kept == nil; tries++ {
			if tries == 40 {
				t.Fatalf("before change %d, no check is kept", step)
			}
			settle()
			before = warm.do(op.Check{}).Raw
			kept, _ = os.Stat(cache)
		}
		// A miss would replace the file.
		if again := warm.do(op.Check{}).Raw; again != before || !os.SameFile(kept, must(os.Stat(cache))) {
			t.Fatalf("before change %d, the kept check was not used, or differs:\n got %.2000s\nwant %.2000s", step, again, before)
		}
		change()
		got := warm.do(op.Check{}).Raw
		must(0, os.RemoveAll(scratch))
		if want := connect(t, opts).do(op.Check{}).Raw; got != want || got == before {
			t.Fatalf("after change %d:\n got %.2000s\nwant %.2000s, and not as before", step, got, want)
		}
	}
}
