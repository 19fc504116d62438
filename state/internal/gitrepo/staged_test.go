package gitrepo

import (
	"path/filepath"
	"testing"

	"github.com/finecomb/finecomb/state/internal/gittest"
)

// git commit -a stages into .git/index.lock, and names that to the pre-commit hook.
func TestSnapshotStagedTakesTheIndexOfAHook(t *testing.T) {
	g := gittest.New(t)
	g.Write("a.txt", "old\n")
	head := g.Commit("base")
	unstaged := g.Read(".git/index")
	g.Write("a.txt", "new\n")
	g.Git("add", "a.txt")
	g.Write(".git/index.lock", g.Read(".git/index"))
	g.Write("elsewhere/index", g.Read(".git/index"))
	g.Write(".git/index", unstaged)
	r := open(t, g.Dir)

	for named, want := range map[string]string{
		"":                "old\n",
		".git/index.lock": "new\n",
		filepath.Join(g.Dir, ".git", "index.lock"): "new\n",
		filepath.Join(g.Dir, "elsewhere", "index"): "old\n",
	} {
		t.Setenv("GIT_INDEX_FILE", named)
		commit, _, err := r.SnapshotStaged(t.Context(), head)
		check(err)
		equal(t, "with the index "+named, textsAt(t, r, commit)["a.txt"], want)
	}
	equal(t, "the user's index", g.Read(".git/index"), unstaged)
}
