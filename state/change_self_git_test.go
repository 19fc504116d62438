package state_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/op"
)

func TestSelfFreezesAllWork(t *testing.T) {
	t.Parallel()
	r := newSelfRepo(t, ".gitignore", "*.log\n", "gone.txt", "gone\n")
	base := r.Git("rev-parse", "HEAD")
	r.Write("committed.txt", "one\n")
	head := r.Commit("Add one")
	r.Write("staged.txt", "two\n")
	r.Git("add", "staged.txt")
	r.write("dir/untracked.txt", "three\n", "ignored.log", "four\n")
	r.replace("calc.txt", "calc 20;", "edited")
	r.Remove("gone.txt")
	before := r.traces()

	opened := r.openSmall(false)
	selfWant(t, "changes", selfPaths(opened.Changes), []string{"calc.txt", "committed.txt", "dir/untracked.txt", "gone.txt", "staged.txt"})
	selfWant(t, "subject", opened.Subject, op.Subject{
		Mode: op.ModeSelf, Source: op.SourceWorkspace, Branch: "topic", Depth: op.DepthPanel, Tier: op.TierDocs, Base: "main",
		BaseSHA: base, HeadSHA: head, SnapshotSHA: opened.SnapshotSHA, FilesChanged: 1, UncommittedFiles: 4,
	})
	selfWant(t, "the snapshot's parent", r.Git("rev-parse", opened.SnapshotSHA+"^"), head)
	selfMentions(t, opened.Notes, "no remote")
	selfMentions(t, r.report(opened.Assignments[0]), "one", "two", "three", "edited", "calc 20;", "gone")
	selfWant(t, "outcome", r.finish(opened.Run, 0).Outcome, op.OutcomeClean)
	selfWant(t, "git's state", r.traces(), before)
}

func TestSelfBaseOnARemote(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	remote := gittest.New(t, "--bare")
	r.Git("remote", "add", "origin", remote.Dir)
	r.Git("push", "--quiet", "origin", "main")
	r.Write("merged.txt", "merged\n")
	merged := r.Commit("Merged since the last fetch")
	remote.Git("fetch", "--quiet", r.Dir, "topic:main")
	r.Write("new.txt", "new\n")
	tracking := r.Git("rev-parse", "origin/main")

	fetched := r.openSmall(false)
	selfWant(t, "fetched", []any{fetched.Base, fetched.BaseFetched, fetched.BaseSHA, selfPaths(fetched.Changes)}, []any{"origin/main", true, merged, []string{"new.txt"}})
	selfWant(t, "the user's origin/main", r.Git("rev-parse", "origin/main"), tracking)

	r.Git("remote", "set-url", "origin", filepath.Join(t.TempDir(), "absent"))
	offline := r.openSmall(false)
	selfWant(t, "offline", []any{offline.Base, offline.BaseFetched, offline.BaseSHA}, []any{"origin/main", false, tracking})
	selfMentions(t, offline.Notes, "origin could not be reached")
}

func TestSelfBadBase(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	r.Write("new.txt", "new\n")
	r.Commit("Add")
	r.Git("branch", "lone", r.Git("commit-tree", "-m", "Unrelated", "HEAD^{tree}"))
	before := r.traces()
	for base, code := range map[string]string{"nowhere": op.CodeBaseUnknown, "--all": op.CodeBaseUnknown, "main..topic": op.CodeBaseUnknown, "lone": op.CodeNoMergeBase} {
		_, err := r.w().OpenChange(t.Context(), op.OpenChange{Base: base})
		selfWant(t, base, selfRefused(t, err, code).Fix.Needs, []string{"base"})
	}
	selfWant(t, "git's state", r.traces(), before)

	clone := &selfRepo{Repo: gittest.New(t), t: t}
	clone.Git("remote", "add", "origin", r.Dir)
	clone.Git("fetch", "--quiet", "--depth=1", "origin")
	clone.Git("checkout", "--quiet", "topic")
	clone.Git("remote", "set-url", "origin", r.Dir+"-gone")
	before = clone.traces()
	_, err := clone.w().OpenChange(t.Context(), op.OpenChange{})
	selfMentions(t, selfRefused(t, err, op.CodeNoMergeBase).Message, "shallow", "origin/main", "could not be fetched")
	selfWant(t, "the clone's state", clone.traces(), before)
}

func TestSelfIgnoresGitConfiguration(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t, "other.txt", selfLines("other", 30))
	r.Git("mv", "calc.txt", "größe.txt")
	r.replace("größe.txt", "calc 20;", "edited")
	r.Commit("Rename")
	r.replace("other.txt", "other 9;\n", "")
	r.Write("dir/new.txt", "new\n\n")
	look := func() []any {
		opened := r.open(op.OpenChange{})
		b := r.brief(opened.Assignments[2].Assignment).Change
		opened.SnapshotSHA = ""
		return []any{opened.Subject, *opened.Facts, opened.Changes, b.Description, b.Blame, b.History, selfMust(r.w().RunDiff(t.Context(), opened.Run))}
	}
	want := look()

	r.Write(".git/config", r.Read(".git/config")+`[diff]
	renames = false
	noprefix = true
	context = 0
	interHunkContext = 50
	algorithm = patience
	external = false
	orderFile = absent
	suppressBlankEmpty = true
[diff "text"]
	textconv = false
[color]
	ui = always
[status]
	showUntrackedFiles = no
[log]
	showSignature = true
	decorate = full
[blame]
	ignoreRevsFile = absent
[core]
	abbrev = 5
	bigFileThreshold = 1
	fsmonitor = false-program
[commit]
	gpgSign = true
[i18n]
	logOutputEncoding = UTF-16
`)
	r.Write(".git/info/attributes", "*.txt diff=text\nother.txt -diff\n")
	for _, hook := range []string{"post-checkout", "reference-transaction", "post-index-change"} {
		selfWant(t, hook, os.WriteFile(filepath.Join(r.Dir, ".git", "hooks", hook), []byte("#!/bin/sh\nexit 1\n"), 0o755), nil)
	}
	selfWant(t, "the run", look(), want)
}

func TestSelfEightRunsAtOnce(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	r.Write("edited.txt", "version 0\n")
	before := r.traces()

	var editor, openers sync.WaitGroup
	done := make(chan struct{})
	editor.Go(func() {
		for n := 1; ; n++ {
			select {
			case <-done:
				return
			case <-time.After(2 * time.Millisecond):
				r.Write(".git/draft", fmt.Sprintf("version %d\n", n))
				_ = os.Rename(filepath.Join(r.Dir, ".git", "draft"), filepath.Join(r.Dir, "edited.txt")) // Windows refuses while git reads
			}
		}
	})
	runs := make([]op.OpenResult, 8)
	for i := range runs {
		openers.Go(func() { runs[i] = r.openSmall(false) })
	}
	openers.Wait()
	close(done)
	editor.Wait()
	r.Write("edited.txt", "version last\n")

	selfWant(t, "worktrees", strings.Count(r.Git("worktree", "list"), "finecomb-r"), 0)
	selfWant(t, "runs", len(selfMust(r.w().Runs(t.Context()))), len(runs))
	for _, run := range runs {
		openers.Go(func() {
			frozen, a := r.Git("show", run.SnapshotSHA+":edited.txt"), run.Assignments[0]
			selfMentions(t, selfMust(r.w().ReadSource(t.Context(), op.ReadSource{Assignment: a.Assignment, Path: "edited.txt"})), frozen+"\n")
			selfMentions(t, r.report(a), frozen+"\n")
			selfWant(t, "outcome", r.finish(run.Run, 0).Outcome, op.OutcomeClean)
		})
	}
	openers.Wait()
	selfWant(t, "git's state", r.traces(), before)
}

func TestSelfSweepsLeftovers(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	r.Write("new.txt", "new\n")
	before := r.traces()
	leave := func(id string) string {
		dir := filepath.Join(t.TempDir(), "finecomb-"+id+"-1")
		r.Git("update-ref", "refs/finecomb/"+id+"/head", "HEAD")
		r.Git("worktree", "add", "--quiet", "--detach", dir)
		return dir
	}
	finished := r.review(r.openSmall(false), 0).Run
	forgotten := r.openSmall(false)
	recent := r.openSmall(false)
	r.later = 23 * time.Hour
	restart := op.PromptForRole{Role: op.RoleReviewer, Run: recent.Run, Restart: true}
	recent.Assignments = selfMust(r.w().PromptForRole(t.Context(), restart)).Assignments
	dirs := []string{leave(finished), leave("r0000dead"), selfMust(r.w().Run(t.Context(), forgotten.Run)).Worktree}
	r.Write(".git/finecomb/runs/r0001dead.lock", "")

	r.later = 25 * time.Hour
	selfWant(t, "outcome", r.open(op.OpenChange{Head: "HEAD..HEAD"}).Outcome, op.OutcomeEmpty)
	for _, dir := range dirs {
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s is still there", dir)
		}
	}
	selfWant(t, "the forgotten run", selfMust(r.w().Run(t.Context(), forgotten.Run)).State, "abandoned")

	// The run with a recent assignment was spared, and survives the loss of its worktree.
	worktree := selfMust(r.w().Run(t.Context(), recent.Run)).Worktree
	selfWant(t, "removal", os.RemoveAll(worktree), nil)
	found := selfMust(r.w().SearchSource(t.Context(), op.SearchSource{Assignment: recent.Assignments[0].Assignment, Pattern: "new"}))
	selfWant(t, "matches", len(found.Matches), 1)
	selfMust(r.w().Briefing(t.Context(), op.Briefing{Assignment: recent.Assignments[0].Assignment}))
	selfWant(t, "the file, once a brief has named it", string(selfMust(os.ReadFile(filepath.Join(worktree, "new.txt")))), "new\n")
	selfMust(r.w().Abandon(t.Context(), op.Abandon{Run: recent.Run, Reason: "Enough."}))
	selfWant(t, "git's state", r.traces(), before)
}
