package gitrepo

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/finecomb/finecomb/state/internal/gittest"
)

func TestAddWorktreeRunsAndConvertsNothing(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	g.Write(".gitattributes", "one filter=a=trap\ntwo filter=daemon\n")
	g.Write("one", "1\n")
	g.Write("two", "2\n")
	commit := g.Commit("attributes")
	g.Git("config", "core.autocrlf", "true")
	checkTraps := setTraps(t, g)

	check(open(t, g.Dir).AddWorktree(t.Context(), filepath.Join(g.Dir, ".git/runs/a tree"), "main"))
	equal(t, "files", g.Read(".git/runs/a tree/one")+g.Read(".git/runs/a tree/two"), "1\n2\n")
	equal(t, "HEAD", g.Git("-C", ".git/runs/a tree", "rev-parse", "HEAD", "--symbolic-full-name", "HEAD"), commit+"\nHEAD")
	checkTraps()
}

func TestRemoveWorktreeInAnyState(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	needUnix(t)
	t.Parallel()
	g := gittest.New(t)
	g.Write("dir/file", "1\n")
	g.Commit("base")
	g.Git("worktree", "add", "unmounted/tree")
	g.Remove("unmounted")
	ctx, r, before := t.Context(), open(t, g.Dir), usersState(g)
	dir, users := filepath.Join(g.Dir, "runs/tree"), filepath.Join(g.Dir, "unmounted/tree")

	for state, damage := range map[string]func(){
		"dirty":        func() { g.Write("runs/tree/new", "") },
		"gone":         func() { g.Remove("runs") },
		"read-only":    func() { check(os.Chmod(filepath.Join(dir, "dir"), 0o500)) },
		"locked":       func() { g.Git("worktree", "lock", dir) },
		"unlinked":     func() { g.Remove("runs/tree/.git") },
		"unregistered": func() { g.Remove(".git/worktrees/tree1") },
		"removed":      func() { check(r.RemoveWorktree(ctx, dir)) },
		"half made": func() {
			g.Remove("runs/tree/dir")
			g.Remove("runs/tree/.git")
			g.Remove(".git/worktrees/tree1/gitdir")
		},
		"moved": func() {
			g.Write("runs/tree/.git", "gitdir: "+g.Dir+"/old/.git/worktrees/tree1\n")
			g.Write(".git/worktrees/tree1/gitdir", g.Dir+"/old/runs/tree/.git\n")
		},
	} {
		check(r.AddWorktree(ctx, dir, "HEAD"))
		equal(t, "listed", must(r.WorktreeDirs(ctx)), []string{dir, users})
		damage()
		check(r.RemoveWorktree(ctx, dir))
		equal(t, state+": gone", absent(dir), true)
		equal(t, state+": registrations", len(must(r.registrations())), 1)
		equal(t, state+": the user's state", usersState(g), before)
	}
}

func TestWorktreesSpareOtherDirectories(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	g.Write("dir/file", "1\n")
	g.Commit("base")
	ctx, r, before := t.Context(), open(t, g.Dir), usersState(g)
	for _, dir := range []string{"", g.Dir, r.GitDir, filepath.Join(g.Dir, "dir")} {
		if r.AddWorktree(ctx, dir, "HEAD") == nil || r.RemoveWorktree(ctx, dir) == nil {
			t.Errorf("%q was taken for a worktree", dir)
		}
	}
	failsWith(t, "unknown commit", r.AddWorktree(ctx, t.TempDir(), "--force"), ErrUnknownRevision)
	equal(t, "the user's state", usersState(g), before)
}

func TestRemoveWorktreeBringsNoDeletedRepositoryBack(t *testing.T) {
	if testing.Short() {
		t.Skip("a rare case")
	}
	t.Parallel()
	g := gittest.New(t)
	g.Write("file", "1\n")
	g.Commit("base")
	r := open(t, g.Dir)
	dir := filepath.Join(t.TempDir(), "tree")
	check(r.AddWorktree(t.Context(), dir, "HEAD"))
	g.Remove(".git")
	_ = r.RemoveWorktree(t.Context(), dir) // there is no registration to remove
	equal(t, "the worktree is gone", absent(dir), true)
	equal(t, "the repository is gone", absent(r.GitDir), true)
}
