package state_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

// These tests hold what keeps a review cheap: no needless checkout, no needless reading, and no growth without end.

func (r *selfRepo) checkouts() int { return strings.Count(r.Git("worktree", "list"), "finecomb-r") }

func (r *selfRepo) wantCheckedOut(dir string) {
	r.t.Helper()
	selfWant(r.t, "the worktree's file", string(selfMust(os.ReadFile(filepath.Join(dir, "new.txt")))), "new\n")
}

func TestOnlyAShellGetsAWorktree(t *testing.T) {
	t.Parallel()
	r := newSelfRepo(t)
	r.Write("new.txt", "new\n")
	opened := r.open(op.OpenChange{Depth: op.DepthStandard})
	selfWant(t, "the reviewer's worktree", r.brief(opened.Assignments[0].Assignment).Change.Worktree, "")
	r.report(opened.Assignments[0], selfFinding("new.txt", 1, "new"))
	selfWant(t, "the view's worktree", selfMust(r.w().Run(t.Context(), opened.Run)).Worktree, "")
	verifier := selfMust(r.w().PromptForRole(t.Context(), op.PromptForRole{Role: op.RoleVerify, Run: opened.Run})).Assignments[0]
	selfWant(t, "checkouts", r.checkouts(), 0)

	dir := r.brief(verifier.Assignment).Change.Worktree
	r.wantCheckedOut(dir)
	selfWant(t, "the view's worktree", selfMust(r.w().Run(t.Context(), opened.Run)).Worktree, dir)
}

func TestEveryWorktreeThatAPanelNamesIsThere(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	r.Write("new.txt", "new\n")
	opened := r.openSmall(false)
	selfWant(t, "checkouts", r.checkouts(), 0)
	view := func() string { return selfMust(r.w().Run(t.Context(), opened.Run)).Worktree }
	brief := func() string { return r.brief(opened.Assignments[0].Assignment).Change.Worktree }
	preview := func() string {
		selfMust(r.w().PromptForRole(t.Context(), op.PromptForRole{Role: op.RoleReviewer, Run: opened.Run, Preview: true}))
		return r.shown.Change.Worktree
	}
	for _, name := range []func() string{preview, brief, view} {
		dir := name()
		r.wantCheckedOut(dir)
		// This is how a kill during the checkout leaves it.
		selfWant(t, "removal", os.Remove(filepath.Join(dir, "new.txt")), nil)
		selfWant(t, "removal", os.Remove(filepath.Join(r.Dir, ".git", "worktrees", filepath.Base(dir), "index")), nil)
	}

	taken := view()
	r.Git("worktree", "remove", taken)
	selfWant(t, "another's directory", os.Mkdir(taken, 0o777), nil)
	defer os.Remove(taken)
	moved := brief()
	selfWant(t, "the same directory", moved == taken, false)
	r.wantCheckedOut(moved)
	selfWant(t, "the view's worktree", view(), moved)
}

func TestARunSurvivesARenamedCheckout(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	r.Write("new.txt", "new\n")
	opened := r.openSmall(false)
	r.brief(opened.Assignments[0].Assignment)
	renamed := filepath.Join(t.TempDir(), "renamed")
	selfWant(t, "renaming", os.Rename(r.Dir, renamed), nil)
	r.Dir = renamed

	selfWant(t, "runs under way", len(selfMust(r.w().Status(t.Context(), op.Status{})).Runs), 1)
	dir := r.brief(opened.Assignments[0].Assignment).Change.Worktree
	selfWant(t, "the worktree's commit", strings.TrimSpace(r.Git("-C", dir, "rev-parse", "HEAD")), opened.SnapshotSHA)
	selfWant(t, "outcome", r.review(opened, 90, selfFinding("new.txt", 1, "new")).Outcome, op.OutcomeFindings)
	selfWant(t, "checkouts", r.checkouts(), 0)
}

func TestANewWorktreeHasNoRunOfAnOldOneWithItsName(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	main := r.Dir
	first := filepath.Join(t.TempDir(), "work")
	moved := filepath.Join(t.TempDir(), "moved")
	second := filepath.Join(t.TempDir(), "work")
	r.Git("worktree", "add", "--quiet", first)
	r.Dir = first
	r.Write("new.txt", "new\n")
	r.openSmall(false)

	r.Dir = main
	r.Git("worktree", "move", first, moved)
	r.Dir = moved
	selfWant(t, "runs after a move", len(selfMust(r.w().Status(t.Context(), op.Status{})).Runs), 1)

	r.Dir = main
	r.Git("worktree", "remove", "--force", moved)
	r.Git("worktree", "add", "--quiet", "-b", "other", second)
	r.Dir = second
	selfWant(t, "runs of the new one", len(selfMust(r.w().Status(t.Context(), op.Status{})).Runs), 0)
}

func TestAWorkerReadsNoOtherPartOfItsRun(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	r.write("a/a.txt", selfLines("a", 1300), "b/b.txt", selfLines("b", 1300))
	opened := r.open(op.OpenChange{Depth: op.DepthQuick})
	record := ".git/finecomb-runs/" + opened.Run
	others := []string{record + "/detail.json", record + "/assignments/" + opened.Assignments[1].Assignment + ".json"}
	var texts []string
	for _, name := range others {
		texts = append(texts, r.Read(name))
		r.Write(name, "unreadable")
	}
	r.report(opened.Assignments[0], selfFinding("a/a.txt", 1, "a 1;"))
	_, err := r.w().Briefing(t.Context(), op.Briefing{Assignment: opened.Assignments[0].Assignment})
	selfRefused(t, err, op.CodeAssignmentEnded)
	r.Write(others[1], texts[1])
	_, err = r.w().Briefing(t.Context(), op.Briefing{Assignment: opened.Assignments[1].Assignment})
	selfRefused(t, err, op.CodeUnreadable) // a brief needs the list of files
	r.Write(others[0], texts[0])

	// The outline is only derived, so the run does without it.
	r.Write(record+"/outline.json", "unreadable")
	r.report(opened.Assignments[1], selfFinding("b/b.txt", 1, "b 1;"))
	selfWant(t, "findings", len(r.finish(opened.Run, 0).Findings), 2)
}

// repeatRun copies a finished run's record until the latest has the number last.
func (r *selfRepo) repeatRun(id string, seq, last int) {
	runs := filepath.Join(r.Dir, ".git", "finecomb-runs")
	for next := seq + 1; next <= last; next++ {
		as := strings.NewReplacer(id, fmt.Sprintf("r%08d", next), fmt.Sprintf(`"seq": %d,`, seq), fmt.Sprintf(`"seq": %d,`, next))
		selfWant(r.t, "copying", fs.WalkDir(os.DirFS(runs), ".", func(name string, d fs.DirEntry, err error) error {
			switch {
			case d.IsDir() && name != "." && !strings.HasPrefix(name, id):
				return fs.SkipDir
			case !d.IsDir() && strings.HasPrefix(name, id):
				r.Write(".git/finecomb-runs/"+as.Replace(name), as.Replace(r.Read(".git/finecomb-runs/"+name)))
			}
			return err
		}), nil)
	}
}

func TestOldRunsArePruned(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	branch := func(name string) {
		r.Git("checkout", "--quiet", "-B", name, "main")
		r.Write("new.txt", "new\nold\n"+name+"\n") // branches with the same code would share its findings
		r.Commit("Work on " + name)
	}
	branch("deleted")
	cleanOfDeleted := r.review(r.openSmall(false), 0).Run

	// Of two findings one is rejected, and the other is carried from run to run.
	branch("topic")
	filed := r.review(r.openSmall(false), 90, selfFinding("new.txt", 1, "new"), selfFinding("new.txt", 2, "old")).Run
	stillOpen := r.openSmall(false).Run // it has both as open, so the ruling must stay with it
	second := r.openSmall(false)
	ruling := second.Run
	worker := second.Assignments[0].Assignment
	selfMust(r.w().ReadSource(t.Context(), op.ReadSource{Assignment: worker, Page: 1}))
	declined := op.PriorConcern{URL: filed + "-002", Status: op.PriorDeclined, Evidence: "It is meant so."}
	selfMust(r.w().SubmitReport(t.Context(), op.SubmitReport{Assignment: worker, Summary: "Read.", Prior: []op.PriorConcern{declined}}))
	r.finish(ruling, 90)
	superseded := r.review(r.openSmall(false), 90).Run
	latestRow := r.openSmall(false).Run
	selfMust(r.w().Abandon(t.Context(), op.Abandon{Run: latestRow, Reason: "Enough."}))
	r.Git("branch", "--move", "topic", "away") // only its open finding keeps a run of it

	branch("kept")
	olderOfBranch := r.review(r.openSmall(false), 0).Run
	lastOfBranch := r.review(r.openSmall(false), 0).Run
	branch("busy")
	r.Git("branch", "--delete", "--force", "deleted")
	r.repeatRun(r.review(r.openSmall(false), 0).Run, 9, 119)

	// While a run's findings cannot be read, there is no telling which rulings they need.
	rows := ".git/finecomb-runs/" + filed + "/findings.jsonl"
	intact := r.Read(rows)
	r.Write(rows, "unreadable")
	stopped := r.openSmall(false)
	selfMentions(t, stopped.Notes, "could not be deleted", filed+"/findings.jsonl")
	r.Write(rows, intact)
	r.Remove(".git/finecomb-runs/" + stopped.Run + ".json") // so the next run has its turn
	r.openSmall(false)

	var left []string
	for _, run := range selfMust(r.w().Runs(t.Context())) {
		left = append(left, run.Run)
	}
	selfWant(t, "the old runs that are left", left[:len(left)-100], []string{filed, stillOpen, ruling, latestRow, lastOfBranch})
	for _, id := range []string{cleanOfDeleted, superseded, olderOfBranch} {
		selfWant(t, "files of a pruned run", selfMust(filepath.Glob(filepath.Join(r.Dir, ".git", "finecomb-runs", id+"*"))), nil)
	}
	r.Git("checkout", "--quiet", "-b", "topic", "away")
	found := r.review(r.openSmall(false), 90).Findings
	selfWant(t, "open findings", len(found), 1)
	selfMentions(t, found, "Wrong: new")
}

func TestAReviewClearsWhatKillsHaveLeft(t *testing.T) {
	r := newSelfRepo(t)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	r.Write("new.txt", "new\n")
	inUse := selfMust(r.w().Run(t.Context(), r.openSmall(false).Run)).Worktree
	r.Write(".git/finecomb/scan-cache-123", "half")
	old := []string{inUse, filepath.Join(r.Dir, ".git", "finecomb", "scan-cache-123")}
	for _, name := range []string{"index-1", "objects-2", "git-3", "check-4", "r0000dead-abc", "demo-5", "index-notes"} {
		old = append(old, filepath.Join(temp, "finecomb-"+name))
		selfWant(t, "making", os.MkdirAll(filepath.Join(temp, "finecomb-"+name, "inside"), 0o700), nil)
	}
	for _, path := range old {
		selfWant(t, "ageing", os.Chtimes(path, time.Time{}, time.Now().Add(-25*time.Hour)), nil)
	}
	recent := filepath.Join(temp, "finecomb-index-6")
	selfWant(t, "making", os.Mkdir(recent, 0o700), nil)

	r.openSmall(false)
	left := slices.DeleteFunc(append(old, recent), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	selfWant(t, "what is left", left, []string{inUse, filepath.Join(temp, "finecomb-demo-5"), filepath.Join(temp, "finecomb-index-notes"), recent})
}

// A search that went on would take many minutes, and so fail by the test's own time limit.
func TestACancelledSearchStops(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t, "line.txt", strings.Repeat("ab", 4<<20)+"\n", "lines.txt", strings.Repeat(strings.Repeat("ab", 4000)+"\n", 1000))
	r.Write("new.txt", "new\n")
	worker := r.openSmall(false).Assignments[0].Assignment
	w := selfMust(state.Open(t.Context(), r.Dir, state.Options{}))
	for _, file := range []string{"line.txt", "lines.txt"} {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		slow := strings.Repeat("[ab]{1000}", 7) + "[cd]"
		_, err := w.SearchSource(ctx, op.SearchSource{Assignment: worker, Pattern: slow, Paths: []string{file}})
		cancel()
		selfWant(t, "a search of "+file+" ended by its deadline", errors.Is(err, context.DeadlineExceeded), true)
	}
}
