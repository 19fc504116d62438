package bench

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// goSource is a repository of Go's own src, so these benchmarks need no -repo.
var goSource = sync.OnceValue(func() workload {
	w := kept("go-review", func(w workload) {
		check(os.CopyFS(w.dir, os.DirFS(filepath.Join(run(".", "go", "env", "GOROOT"), "src"))))
		git(w.dir, "init", "--quiet", "--initial-branch=main")
		w.commit(bareTag)
		git(w.dir, "repack", "-adq", "--window=0")
	})
	git(w.dir, "reset", "--quiet", "--hard")
	return w
})

// BenchmarkReviewOneLine opens and closes a review of one edited line, each in a new process.
// The line is in a function that other files use, so the depth standard has to search for those.
func BenchmarkReviewOneLine(b *testing.B) {
	w := goSource()
	const file, function = "net/url/url.go", "func QueryEscape(s string) string {\n"
	before := read(w.dir, file)
	if !strings.Contains(before, function) {
		b.Fatalf("%s lacks %q", file, function)
	}
	write(w.dir, file, strings.Replace(before, function, function+"\ts += \"\"\n", 1))
	defer write(w.dir, file, before)
	time.Sleep(1100 * time.Millisecond) // git does not trust the time of a file that has just been written
	git(w.dir, "status")
	statusAndDiff := func() {
		w.git("status")()
		w.git("diff")()
	}
	for _, depth := range []op.Depth{"", op.DepthStandard} {
		review := func(call caller) (worktrees int) {
			opened := call.json(op.OpenChange{Depth: depth}).Get("run").Str
			checkedOut, _ := os.ReadDir(filepath.Join(w.dir, ".git", "worktrees"))
			call(op.Abandon{Run: opened, Reason: "Timed."})
			return len(checkedOut)
		}
		b.Run(cmp.Or(string(depth), "default"), func(b *testing.B) {
			check(os.RemoveAll(filepath.Join(w.dir, ".git", "finecomb-runs")))
			contest{nil, func() { review(w.shell) }, []baseline{{"status+diff", 4, statusAndDiff}}}.run(b)
			s := serve(w.dir)
			defer s.close()
			b.ReportMetric(float64(review(s.call)), "checkouts")
			b.ReportMetric(s.peakMB(), "peak-MB")
		})
	}
}

// A wideRun is an open review of many new files of ten lines each, in a running server.
type wideRun struct {
	dir      string
	call     caller
	id       string
	reviewer string
	// unreported is a copy of the record from when the first reviewer had read its pages.
	unreported string
	filed      int
}

func newWideRun(b *testing.B, files int) *wideRun {
	r := &wideRun{dir: b.TempDir(), unreported: b.TempDir()}
	git(r.dir, "init", "--quiet", "--initial-branch=main")
	git(r.dir, "commit", "--quiet", "--allow-empty", "--message", "Start")
	git(r.dir, "checkout", "--quiet", "-b", "topic")
	for i := range files {
		write(r.dir, fmt.Sprintf("dir%03d/file%04d.txt", i/50, i), strings.Repeat(fmt.Sprintf("entry %d\n", i), 9)+"the last entry\n")
	}
	workload{r.dir}.commit("wide")
	s := serve(r.dir)
	b.Cleanup(s.close)
	r.call = s.call
	opened := r.call.json(op.OpenChange{Depth: op.DepthStandard})
	r.id = opened.Get("run").Str
	first := opened.Get("assignments.0")
	r.reviewer = first.Get("assignment").Str
	auditor{r.dir, r.call}.readAll(first)
	check(os.CopyFS(r.unreported, os.DirFS(r.record())))
	return r
}

func (r *wideRun) record() string { return filepath.Join(r.dir, ".git", "finecomb-runs") }

// rewind puts back the files that a report has changed.
func (r *wideRun) rewind() {
	for _, name := range []string{"/assignments/" + r.reviewer + ".json", "/outline.json"} {
		if data, err := os.ReadFile(filepath.Join(r.unreported, r.id+name)); err == nil {
			write(r.record(), r.id+name, string(data))
		}
	}
}

func (r *wideRun) reportFinding() {
	r.filed++
	f := op.ReportedFinding{
		File: fmt.Sprintf("dir000/file%04d.txt", r.filed%50), Line: 10, Snippet: "the last entry",
		Severity: op.Low, Claim: fmt.Sprint("Claim ", r.filed), Scenario: "It fails.",
	}
	if res := r.call(op.ReportFindings{Assignment: r.reviewer, Findings: []op.ReportedFinding{f}}); !gjson.Get(res, "accepted.0.id").Exists() {
		panic(res)
	}
}

func (r *wideRun) submit() { r.call(op.SubmitReport{Assignment: r.reviewer, Summary: "Read it."}) }

// BenchmarkWideRun times a reviewer's calls in a run of 5,000 files, against one of 500.
func BenchmarkWideRun(b *testing.B) {
	small := newWideRun(b, 500)
	large := newWideRun(b, 5000)
	rewind := func() {
		small.rewind()
		large.rewind()
	}
	b.Run("report_findings", contest{nil, large.reportFinding, []baseline{{"500-files", 2, small.reportFinding}}}.run)
	b.Run("submit_report", contest{rewind, large.submit, []baseline{{"500-files", 2, small.submit}}}.run)
}
