package backtest

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestASetIsRefusedInsideTheRepositoryByAnyPath(t *testing.T) {
	t.Parallel()
	workspace := faultyRepo(t)
	links := t.TempDir()
	if err := os.Symlink(workspace.Root(), filepath.Join(links, "root")); err != nil {
		t.Skip("this system makes no symlinks:", err)
	}
	must(t, os.Symlink(filepath.Join(workspace.Root(), "calc"), filepath.Join(links, "calc")))
	for _, dir := range []string{workspace.Root(), filepath.Join(links, "root", "new", "cases"), filepath.Join(links, "calc")} {
		err := Set{Dir: dir}.AddCases(t.Context(), workspace, bothDefects("commit"), 1, io.Discard)
		wantError(t, err, "inside the repository")
	}
}

func TestANewCaseDoesNotTakeTheWorkOnADeletedOne(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	t.Parallel()
	set := Set{Dir: t.TempDir()}
	must(t, os.MkdirAll(filepath.Join(set.Dir, "reviews", "case-01", "plain"), 0o777))
	must(t, os.MkdirAll(filepath.Join(set.Dir, "judging", "case-02"), 0o777))
	must(t, set.AddCases(t.Context(), faultyRepo(t), bothDefects("commit"), 1, io.Discard))
	cases, err := set.cases()
	must(t, err)
	if len(cases) != 1 || cases[0].name != "case-03" {
		t.Errorf("got %+v, want only case-03", cases)
	}
}
