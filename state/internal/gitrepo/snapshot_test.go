package gitrepo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/finecomb/finecomb/state/internal/gittest"
)

func everyPath(string) bool { return true }

// textsAt returns the regular files of a commit.
func textsAt(t *testing.T, r *Repo, commit string) map[string]string {
	texts := make(map[string]string)
	for path, content := range must(r.FilesAt(t.Context(), commit, everyPath)) {
		texts[path] = string(content)
	}
	return texts
}

// usersState returns all of a checkout that must never change.
func usersState(g *gittest.Repo) []string {
	return []string{
		g.Git("--no-optional-locks", "status", "--porcelain=v2", "--branch"), g.Git("for-each-ref"), g.Git("worktree", "list"),
		g.Read(".git/index"), g.Read(".git/config"),
		fmt.Sprint(filepath.Glob(filepath.Join(g.Dir, ".git", "*[A-Z]"))), // FETCH_HEAD and its kin
		fmt.Sprint(filepath.Glob(filepath.Join(g.Dir, ".git", "sharedindex*"))),
	}
}

// setTraps installs hooks, a filter and a signing program that leave a mark, and
// returns a function that fails the test if one ran.
func setTraps(t *testing.T, g *gittest.Repo) (checkTraps func()) {
	mark := filepath.Join(t.TempDir(), "mark")
	for _, name := range []string{"post-checkout", "post-index-change", "reference-transaction", "pre-auto-gc", "trap"} {
		check(os.WriteFile(filepath.Join(g.Dir, ".git/hooks", name), []byte("#!/bin/sh\necho \"$0\" >>'"+mark+"'\n"), 0o755))
	}
	for _, key := range []string{"gpg.program", "filter.a=trap.smudge", "filter.daemon.process"} {
		g.Git("config", key, filepath.ToSlash(g.Dir)+"/.git/hooks/trap")
	}
	g.Git("config", "filter.daemon.required", "true")
	g.Git("config", "commit.gpgSign", "true")
	return func() {
		t.Helper()
		ran, _ := os.ReadFile(mark)
		equal(t, "programs run", string(ran), "")
	}
}

func TestSnapshot(t *testing.T) {
	needUnix(t)
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		g := gittest.New(t, "--object-format="+format)
		ctx, r := t.Context(), open(t, g.Dir)
		_, _, err := r.Snapshot(ctx, Selection{})
		failsWith(t, "no commit", err, ErrUnknownRevision)

		for _, path := range []string{"edited", "gone", "undone", "to-dir", "to-file/a", "to-link/a", "own/edited", "own/gone"} {
			g.Write(path, "old\n")
		}
		g.Write(".gitignore", "*.log\n")
		head := g.Commit("base")
		g.Write("undone", "staged\n")
		g.Write("own/edited", "staged\n")
		g.Write("own/staged", "staged\n")
		g.Git("add", ".")
		g.Write("undone", "old\n")
		g.Write("own/untracked", "")
		g.Remove("own/gone")
		g.Write("ignored.log", "")
		g.Git("init", "--quiet", "nested")
		g.Write("nested/file", "")
		commit, changed, err := r.Snapshot(ctx, Selection{LeaveOut: []string{"own"}})
		equal(t, "nothing to keep", []any{commit, changed, err}, []any{head, []string(nil), nil})

		want := map[string]string{".gitignore": "*.log\n", "undone": "old\n", "own/edited": "old\n", "own/gone": "old\n"}
		for _, path := range []string{"gone", "to-dir", "to-file", "to-link"} {
			g.Remove(path)
		}
		symlink(g, "to-dir", "to-link")
		for _, path := range []string{"-a \"b\"\n*", "edited", "forced.log", "intended", "to-dir/a", "to-file"} {
			g.Write(path, "new\r\n")
			want[path] = "new\n"
		}
		for key, value := range map[string]string{
			"core.autocrlf": "true", "core.safecrlf": "false", "core.splitIndex": "true", "splitIndex.maxPercentChange": "0",
			"user.name": "", "user.useConfigOnly": "true", "status.showUntrackedFiles": "no",
		} {
			g.Git("config", key, value)
		}
		g.Git("add", "--force", "forced.log")
		g.Git("add", "--intent-to-add", "intended")
		checkTraps := setTraps(t, g)
		before := usersState(g)

		objects := g.Git("count-objects")
		manifest := must(r.WorkingManifest(ctx, Selection{LeaveOut: []string{"own"}}))
		equal(t, "objects after a manifest", g.Git("count-objects"), objects)

		commit, changed, err = r.Snapshot(ctx, Selection{LeaveOut: []string{"own"}})
		check(err)
		equal(t, "the manifest", manifest.Fingerprint(everyPath), must(r.Fingerprint(ctx, commit, everyPath)))
		equal(t, "changed by the manifest", must(manifest.ChangedSince(ctx, head)), changed)
		equal(t, "files", textsAt(t, r, commit), want)
		equal(t, "changed", changed, []string{
			"-a \"b\"\n*", "edited", "forced.log", "gone", "intended", "to-dir", "to-dir/a", "to-file", "to-file/a", "to-link", "to-link/a",
		})
		equal(t, "parents", g.Git("rev-parse", commit+"^@"), head)
		equal(t, "the user's state", usersState(g), before)
		checkTraps()
	}
}

func TestSnapshotRecordsASubmodulesCommitNotItsEdits(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	g.Git("init", "--quiet", "module")
	advance := func() {
		g.Git("-C", "module", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "--message=next")
	}
	advance()
	g.Commit("base")
	g.Write("module/untracked", "")
	ctx, r := t.Context(), open(t, g.Dir)
	_, changed, err := r.Snapshot(ctx, Selection{})
	equal(t, "edited", []any{changed, err}, []any{[]string(nil), nil})

	advance()
	commit, _, err := r.Snapshot(ctx, Selection{})
	check(err)
	equal(t, "moved", must(r.Patches(ctx, "HEAD", commit)), []Patch{{Change: Change{Path: "module"}, Submodule: true, Added: 1, Deleted: 1}})
}

func TestReadingASparseIndexStoresNothing(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	g.Write("here/file", "old\n")
	g.Write("away/file", "old\n")
	head := g.Commit("base")
	g.Git("sparse-checkout", "set", "--cone", "--sparse-index", "here")
	g.Write("here/file", "staged\n")
	g.Git("add", "here")
	g.Write("here/untracked", "new\n")
	objects := g.Git("count-objects")

	r := open(t, g.Dir)
	equal(t, "tracked", must(r.Tree(t.Context())).Paths(), []string{"away/file", "here/file"})
	equal(t, "dirty", must(r.Dirty(t.Context())), []string{"here/file"})
	manifest := must(r.WorkingManifest(t.Context(), Selection{}))
	equal(t, "changed", must(manifest.ChangedSince(t.Context(), head)), []string{"here/file", "here/untracked"})
	equal(t, "objects", g.Git("count-objects"), objects)
}

func TestSnapshotDuringAConflict(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	g.Write("kept", "ours\n")
	g.Write("own", "ours\n")
	ours := g.Commit("ours")
	g.Write("kept", "theirs\n")
	g.Write("own", "theirs\n")
	theirs := g.Commit("theirs")
	g.Git("reset", "--hard", ours)
	g.Git("read-tree", "-m", g.Git("mktree"), ours, theirs)
	g.Write("kept", "resolved\n")
	g.Write("own", "resolved\n")

	r := open(t, g.Dir)
	commit, _, err := r.Snapshot(t.Context(), Selection{LeaveOut: []string{"own"}})
	check(err)
	equal(t, "stages", strings.Count(g.Git("ls-files", "--unmerged"), "\t"), 4)
	equal(t, "files", textsAt(t, r, commit), map[string]string{"kept": "resolved\n", "own": "ours\n"})
}

func TestSparseLinkedCheckoutIsFrozenWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	t.Parallel()
	for _, index := range []string{"--sparse-index", "--no-sparse-index"} {
		g := gittest.New(t)
		want := map[string]string{"in/a": "a\n", "out/b": "b\n", "far/c": "c\n"}
		for path, text := range want {
			g.Write(path, text)
		}
		g.Commit("base")
		g.Git("worktree", "add", "side")
		g.Git("-C", "side", "sparse-checkout", "set", "--cone", index, "in")
		for _, path := range []string{"in/a", "out/new"} {
			g.Write("side/"+path, "new\n")
			want[path] = "new\n"
		}
		ctx, r, dir := t.Context(), open(t, filepath.Join(g.Dir, "side")), t.TempDir()
		before := append(usersState(g), g.Read(".git/worktrees/side/index"))

		commit, changed, err := r.Snapshot(ctx, Selection{})
		check(err)
		equal(t, "changed", changed, []string{"in/a", "out/new"})
		check(r.AddWorktree(ctx, dir, commit))
		for path, text := range want {
			equal(t, path, string(must(os.ReadFile(filepath.Join(dir, path)))), text)
		}
		equal(t, "status of the copy", g.Git("-C", dir, "status", "--porcelain"), "")
		check(r.RemoveWorktree(ctx, dir))
		equal(t, "the user's state", append(usersState(g), g.Read(".git/worktrees/side/index")), before)
	}
}

func TestEightAtOnceWhileFilesAreEdited(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	needUnix(t)
	t.Parallel()
	upstream, g := gittest.New(t), gittest.New(t)
	upstream.Write("theirs", "1\n")
	theirs := upstream.Commit("theirs")
	g.Write("busy", "old\n")
	g.Commit("base")
	g.Git("remote", "add", "origin", upstream.Dir)
	g.Git("pack-refs", "--all")
	before := usersState(g)

	var editor, runs sync.WaitGroup
	done := make(chan struct{})
	editor.Go(func() {
		for i := 0; ; i++ {
			select {
			case <-done:
				g.Write("busy", "old\n")
				return
			default:
				g.Write("draft/file", "soon gone\n")
				g.Write("busy", strings.Repeat(fmt.Sprintln(i), 10_000))
				g.Remove("draft")
			}
		}
	})
	for i := range 8 {
		runs.Go(func() {
			ctx, r := t.Context(), open(t, g.Dir)
			dir, prefix := filepath.Join(r.CommonDir, "runs", fmt.Sprint(i), "tree"), fmt.Sprintf("refs/runs/%d/", i)
			commit, _, err := r.Snapshot(ctx, Selection{})
			check(err)
			check(r.SetRefs(ctx, map[string]string{prefix + "head": commit}))
			check(r.AddWorktree(ctx, dir, commit))
			check(r.Fetch(ctx, "origin", map[string]string{"refs/heads/main": prefix + "base"}))
			equal(t, "refs", must(r.Refs(ctx, prefix)), map[string]string{prefix + "head": commit, prefix + "base": theirs})
			equal(t, "frozen file", string(must(os.ReadFile(filepath.Join(dir, "busy")))), textsAt(t, r, commit)["busy"])
			check(r.RemoveWorktree(ctx, dir))
			check(r.SetRefs(ctx, map[string]string{prefix + "head": "", prefix + "base": ""}))
		})
	}
	runs.Wait()
	close(done)
	editor.Wait()
	equal(t, "the user's state", usersState(g), before)
}
