package main

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

// A killer makes each call in a process that it may kill, and then repeats the call as an agent would.
type killer struct {
	t      *testing.T
	random *rand.Rand
	// lives says, by tool, how long a call took when it was last left to finish.
	lives         map[string]time.Duration
	calls, killed int
}

func (k *killer) call(tool, format string, args ...any) gjson.Result {
	k.t.Helper()
	k.calls++
	send := func(ctx context.Context) (out []byte, answered bool) {
		out, err := exec.CommandContext(ctx, "finecomb", "call", tool, fmt.Sprintf(format, args...)).Output()
		// JSON that was printed whole counts, even if the kill came before the exit.
		return out, err == nil || gjson.ValidBytes(out)
	}
	var out []byte
	var answered, wasKilled bool
	if life := k.lives[tool]; life > 0 {
		ctx, cancel := context.WithTimeout(k.t.Context(), time.Duration((0.2+0.9*k.random.Float64())*float64(life)))
		out, answered = send(ctx)
		cancel()
		wasKilled = !answered
	}
	if wasKilled {
		k.killed++
	}
	if answered {
		k.lives[tool] = k.lives[tool] * 9 / 10 // so that the kills land, however slow the timed call was
	} else {
		start := time.Now()
		out, answered = send(k.t.Context())
		k.lives[tool] = time.Since(start)
	}
	refusal := gjson.GetBytes(out, "refusals.0.code").Str
	doneAlready := wasKilled && (refusal == op.CodeAssignmentEnded || refusal == op.CodeRunEnded)
	if !answered || refusal != "" && !doneAlready {
		k.t.Fatalf("%s, after %d kills: %s", tool, k.killed, out)
	}
	return gjson.ParseBytes(out)
}

// review takes a branch of its own through a review with one finding, and returns the run.
func (k *killer) review(branch string) string {
	gitHere(k.t, "switch", "--quiet", "--create", branch)
	write(k.t, "calc.txt", "1\n"+branch+"\n")
	opened := k.call("open_change", `{"depth": "standard"}`)
	run := opened.Get("run").Str
	reviewer := opened.Get("assignments.0.assignment").Str
	k.call("read_source", `{"assignment": %q, "page": 1}`, reviewer)
	k.call("report_findings", `{"assignment": %q, "findings": [{"file": "calc.txt", "line": 2, "snippet": %[2]q, "severity": "high",
		"claim": %[2]q, "scenario": "It fails."}]}`, reviewer, branch)
	k.call("submit_report", `{"assignment": %q, "summary": "Read."}`, reviewer)
	verifier := gjson.Get(output(k.t, 0, "call", "prompt_for_role", `{"role": "verify", "run": "`+run+`"}`), "assignments.0.assignment").Str
	k.call("judge_findings", `{"assignment": %q, "verdicts": [{"id": "%s-001", "verdict": "confirmed", "evidence": "Traced it."}]}`, verifier, run)
	k.call("submit_report", `{"assignment": %q, "summary": "Judged."}`, verifier)
	k.call("finish_change", `{"run": %q}`, run)
	return run
}

func gitHere(t *testing.T, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), "git", args...).CombinedOutput(); err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
}

func TestKillsInAReviewLoseNothingAndLeaveNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	enterRepo(t)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	k := &killer{t: t, random: rand.New(rand.NewPCG(*seed, 1)), lives: map[string]time.Duration{}}
	claims := map[string]string{}
	for k.killed < *kills/5 {
		branch := fmt.Sprintf("topic-%d", len(claims))
		run := k.review(branch)
		claims[run] = branch
	}
	t.Logf("%d of %d calls were killed", k.killed, k.calls)
	for run, claim := range claims {
		listed := output(t, 0, "call", "list_findings", `{"run": "`+run+`", "status": "open"}`)
		if got := gjson.Get(listed, "findings.#.claim").Raw; got != `["`+claim+`"]` {
			t.Errorf("run %s has the findings %s, want %s", run, got, claim)
		}
	}

	// Two days later, one more review clears what the kills have left.
	later := time.Now().Add(48 * time.Hour)
	for _, name := range append(pathsUnder(t, temp), pathsUnder(t, ".git/finecomb")...) {
		_ = os.Chtimes(name, time.Time{}, time.Now().Add(-48*time.Hour)) // a git that outlived its caller may have removed it
	}
	w, err := state.Open(t.Context(), ".", state.Options{Now: func() time.Time { return later }})
	if err != nil {
		t.Fatal(err)
	}
	last, err := w.OpenChange(t.Context(), op.OpenChange{Depth: op.DepthQuick})
	if err != nil {
		t.Fatal(err)
	}
	output(t, 0, "call", "abandon", `{"run": "`+last.Run+`", "reason": "Done."}`)
	left := pathsUnder(t, temp)
	temporary := regexp.MustCompile(`\.finecomb-tmp-|-cache-\d+$|intent\.json$|staged-|r[0-9a-f]{8}\.lock$|worktrees/.|refs/finecomb/.*/`)
	for _, name := range pathsUnder(t, ".") {
		if temporary.MatchString(filepath.ToSlash(name)) {
			left = append(left, name)
		}
	}
	if len(left) > 0 {
		t.Errorf("these stay for good: %q", left)
	}
}

// pathsUnder lists all that a folder holds, at any depth.
func pathsUnder(t *testing.T, dir string) []string {
	var paths []string
	err := filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		if name != dir {
			paths = append(paths, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}
