package disktest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/internal/disktest"
	"github.com/finecomb/finecomb/state/internal/store"
)

// These tests follow a review from day to day: what it finds is carried, fixed, dismissed and kept.

const (
	standard  = `{"depth": "standard"}`
	quick     = `{"depth": "quick"}`
	suggested = `{"assignment": %q, "findings": [{"file": "calc.txt", "line": 2, "snippet": "2", "severity": "high",
		"claim": "The entry is wrong", "scenario": "It bills too much.", "suggestion": "2.0"}]}`
	confirmed = `{"assignment": %q, "verdicts": [{"id": %q, "verdict": "confirmed", "score": 90, "evidence": "Traced it."}]}`
)

// findFault has an opened run's one reviewer find the fault in line 2, and returns the finding's id.
func (r *rig) findFault(call func(string, string, ...any) gjson.Result, opened gjson.Result) string {
	reviewer := opened.Get(first).Str
	call("read_source", `{"assignment": %q, "page": 1}`, reviewer)
	finding := call("report_findings", suggested, reviewer).Get("accepted.0.id").Str
	call("submit_report", report, reviewer)
	return finding
}

// quickReview makes a whole review that finds the fault, on a disk that works.
func (r *rig) quickReview() (run, finding string) {
	opened := r.plain("open_change", quick)
	run = opened.Get("run").Str
	finding = r.findFault(r.plain, opened)
	r.plain("finish_change", `{"run": %q}`, run)
	return run, finding
}

// mustCarry fails unless a run has one finding, which is open.
func (r *rig) mustCarry(opened gjson.Result) {
	r.t.Helper()
	listed := r.plain("list_findings", `{"run": %q}`, opened.Get("run").Str)
	if listed.Get("findings.#.status").Raw != `["open"]` {
		r.t.Fatalf("the run does not carry the open finding: %s", listed)
	}
}

func TestStandardReviewSurvivesFaults(t *testing.T) {
	r := newRig(t)
	// The check fails once the new test is there, and so the two folders differ.
	r.Write(".finecomb/config.json", `{"checks": {"test": ["git", "diff", "--no-index", "--quiet", "tests", "expected"]}}`)
	r.Write("tests/old.txt", "one\n")
	r.Write("expected/old.txt", "one\n")
	r.Commit("Add a check")
	r.branch()
	opened := r.write("open_change", standard)
	run := opened.Get("run").Str
	finding := r.findFault(r.write, opened)
	verifier := r.write("prompt_for_role", `{"role": "verify", "run": %q}`, run).Get(first).Str
	const prove = `{"assignment": %q, "id": %q, "check": "test", "files": [{"path": "tests/new.txt", "text": "two\n"}]}`
	if proof := r.write("prove_finding", prove, verifier, finding); !proof.Get("reproduced").Bool() {
		t.Fatalf("it is not reproduced: %s", proof)
	}
	r.write("judge_findings", confirmed, verifier, finding)
	r.write("submit_report", report, verifier)
	r.write("finish_change", `{"run": %q}`, run)
}

func TestReReviewSurvivesFaults(t *testing.T) {
	r := newRig(t)
	r.branch()
	_, finding := r.quickReview()
	r.write("set_finding", `{"ids": [%q], "status": "deferred", "reason": "Not today."}`, finding)
	r.write("set_finding", `{"ids": [%q], "status": "open"}`, finding)
	r.write("apply", "%s", finding)

	opened := r.write("open_change", standard)
	r.mustCarry(opened)
	reviewer := opened.Get(first).Str
	r.plain("read_source", `{"assignment": %q, "page": 1}`, reviewer)
	r.write("submit_report", `{"assignment": %q, "summary": "Read it.", "prior": [{"url": %q, "status": "fixed"}]}`, reviewer, finding)
	r.write("finish_change", `{"run": %q}`, opened.Get("run").Str)
}

func TestLoopFromARunSurvivesFaults(t *testing.T) {
	r := newRig(t)
	r.spanning = true
	r.branch()
	run, _ := r.quickReview()
	r.write("start_loop", `{"name": "l", "run": %q, "preset": "light"}`, run)
}

func TestAdvanceSurvivesFaults(t *testing.T) {
	r := newRig(t)
	r.plain("setup", `{"invariants": "Each line names its own number."}`)
	r.plain("define_blocks", `{"blocks": [{"id": "H1", "title": "Table", "goal": "Wrong entries", "paths": ["calc.txt"]}]}`)
	r.plain("write_manifest", manifest)
	hunter := r.write("advance", `{}`).Get(first).Str
	r.plain("read_source", `{"assignment": %q, "page": 1}`, hunter)
	r.plain("report_findings", reported, hunter, "two")
	r.plain("answer_hypotheses", `{"assignment": %q, "verdicts": [{"id": "H1.1", "verdict": "refuted", "evidence": "Read it."}]}`, hunter)
	r.plain("submit_report", report, hunter)

	verifier := r.write("advance", `{}`).Get(first).Str
	r.plain("judge_findings", `{"assignment": %q, "verdicts": [{"id": "H1-001", "verdict": "confirmed", "evidence": "Ran it."}]}`, verifier)
	r.plain("submit_report", report, verifier)
	r.write("advance", `{"block": "H1", "judgement": "Both reports hold."}`)
}

func TestTakingInAPostedReviewSurvivesFaults(t *testing.T) {
	r := newRig(t)
	hub := githubtest.New(t)
	r.getenv = hub.Getenv
	r.branch()
	r.Git("remote", "add", "origin", hub.CloneURL)
	r.Git("push", "--quiet", hub.Dir, "main", "topic")
	hub.OpenPull("main", "topic", "Use a digit", "", "author")
	const open = `{"mode": "review", "pr": "1", "depth": "quick"}`
	opened := r.plain("open_change", open)
	run := opened.Get("run").Str
	r.findFault(r.plain, opened)
	r.plain("finish_change", `{"run": %q, "summary": "One entry is wrong."}`, run)
	r.plain("post_review", `{"run": %q, "event": "COMMENT"}`, run)

	// Without its runs, this is as good as another clone.
	must(0, os.RemoveAll(filepath.Join(r.Dir, runsDir)))
	r.Write("calc.txt", "one\n2\nthree\nfour\n")
	r.Commit("Add an entry")
	r.Git("push", "--quiet", hub.Dir, "topic", "topic:refs/pull/1/head")
	r.mustCarry(r.write("open_change", open))
}

const runsDir = ".git/finecomb-runs/"

// Pruning may fail without failing the call that began it. So the record need
// not be old or new: each run is whole or gone, and the open finding stays.
func TestPruningSurvivesFaults(t *testing.T) {
	r := newRig(t)
	r.branch()
	r.quickReview()
	r.Git("switch", "--quiet", "--create", "busy", "main")
	r.Write("busy.txt", "busy\n")
	old := r.plain("open_change", quick).Get("run").Str
	r.plain("abandon", `{"run": %q, "reason": "Not needed."}`, old)
	r.copySecondRun(old, 119)
	r.Remove("busy.txt")
	r.Git("switch", "--quiet", "topic")

	start := r.image()
	_, _, ops := r.watch("open_change", quick)
	if _, kept := r.image()[runsDir+old+".json"]; kept {
		t.Fatal("nothing was pruned")
	}
	r.calls++
	for _, d := range r.disks(ops) {
		r.restore(start)
		r.send(store.WithDisk(t.Context(), d), "open_change", quick)
		if d.Fault == disktest.PowerCut {
			must(d.Lose(r.random.Uint64()))
		}
		r.mustCarry(r.plain("open_change", quick))
		got := r.image()
		for name, content := range start {
			rest, ofRun := strings.CutPrefix(name, runsDir)
			run, _, _ := strings.Cut(rest, "/")
			if ofRun && got[runsDir+run+".json"] != "" && got[name] != content {
				t.Fatalf("after a %s at operation %d, a run that is kept has lost %s", d.Fault, d.At, name)
			}
		}
		r.trials++
	}
}

// copySecondRun repeats that run until there are count runs.
func (r *rig) copySecondRun(id string, count int) {
	for name, content := range r.image() {
		if !strings.HasPrefix(name, runsDir+id) || strings.HasSuffix(name, "/") {
			continue
		}
		for seq := 3; seq <= count; seq++ {
			as := strings.NewReplacer(id, fmt.Sprintf("r%08d", seq), `"seq": 2,`, fmt.Sprintf(`"seq": %d,`, seq))
			r.Write(as.Replace(name), as.Replace(content))
		}
	}
}
