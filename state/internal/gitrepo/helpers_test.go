package gitrepo

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"

	"github.com/finecomb/finecomb/state/internal/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// must unwraps a result; the panic's trace points at the failed call.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func failsWith(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: error %v, want %v", what, err, want)
	}
}

func needUnix(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs a Unix file system")
	}
}

func open(t *testing.T, dir string) *Repo {
	return must(Open(t.Context(), dir))
}

// scanned returns a tree in which the tracked paths and extra are measured.
func scanned(t *testing.T, r *Repo, extra ...string) *Tree {
	tree := must(r.Tree(t.Context()))
	check(tree.Scan(t.Context(), append(tree.Paths(), extra...)))
	return tree
}

func fileOf(t *testing.T, tree *Tree, path string) File {
	t.Helper()
	file, ok := tree.File(path)
	if !ok {
		t.Fatalf("no file %q", path)
	}
	return file
}

func symlink(g *gittest.Repo, target, path string) {
	check(os.Symlink(target, filepath.Join(g.Dir, path)))
}

// clone clones g and returns the directory.
func clone(t *testing.T, g *gittest.Repo, options ...string) string {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	g.Git(append([]string{"clone", "--no-local", "--config=core.autocrlf=false", g.Dir, dir}, options...)...)
	return dir
}

// importCommit adds a commit with a chosen time to ref, which may be new.
func importCommit(g *gittest.Repo, ref, parent, seconds string) string {
	text := "tree " + g.Git("write-tree") + "\n"
	if parent != "" {
		text += "parent " + parent + "\n"
	}
	who := " Test <test@example.com> " + seconds + " +0000\n"
	g.Write(".git/draft", text+"author"+who+"committer"+who+"\n"+ref+"\n")
	id := g.Git("hash-object", "-w", "-t", "commit", ".git/draft")
	g.Git("update-ref", ref, id)
	return id
}
