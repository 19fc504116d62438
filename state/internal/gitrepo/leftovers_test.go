package gitrepo

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state/internal/filelock"
)

func TestLeftoversAreNeitherInUseNorAnotherUsers(t *testing.T) {
	if testing.Short() {
		t.Skip("a rare case")
	}
	needUnix(t)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	lock := func(dir string) func() { return must(filelock.Lock(t.Context(), filepath.Join(dir, "lock"))) }
	killed := filepath.Join(temp, "finecomb-check-1")
	lock(killed)()
	running := filepath.Join(temp, "finecomb-check-2")
	defer lock(running)()
	foreign := filepath.Join(temp, "finecomb-git-3")
	check(os.Mkdir(foreign, 0o700))
	givenAway := os.Chown(foreign, os.Geteuid()+1, -1) == nil // only root may
	for _, dir := range []string{killed, running, foreign} {
		check(os.Chtimes(dir, time.Time{}, time.Now().Add(-2*leftoverAge)))
	}

	(&Repo{GitDir: temp}).RemoveLeftovers()
	equal(t, "a killed check's is removed", absent(killed), true)
	equal(t, "a running check's is removed", absent(running), false)
	equal(t, "another user's is removed", absent(foreign), !givenAway)
}
