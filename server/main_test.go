package server_test

import (
	"context"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"
)

// dropRoot is the variable that tells a child process to give up root's rights.
const dropRoot = "FINECOMB_TEST_DROP_ROOT"

func TestMain(m *testing.M) {
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); strings.HasPrefix(name, "GIT_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	debug.SetGCPercent(400) // the heap is small, and collecting it often only costs time

	if os.Getenv(dropRoot) == "" { // such a child could not use a directory that it made as root
		// The worktrees of runs that the tests leave open go with this directory.
		dir := must(os.MkdirTemp(fastTempDir(), "finecomb-test-"))
		defer os.RemoveAll(dir)
		os.Setenv("TMPDIR", dir)
	}
	m.Run()
}

// fastTempDir returns a directory in memory, unless TMPDIR names another or
// programs cannot be run from it, as in many containers.
func fastTempDir() string {
	const probe = `f=$(mktemp -p /dev/shm) && trap 'rm "$f"' EXIT && chmod +x "$f" && "$f"`
	if os.Getenv("TMPDIR") == "" && exec.CommandContext(context.Background(), "sh", "-c", probe).Run() == nil {
		return "/dev/shm"
	}
	return os.TempDir()
}

// skipIfShort leaves a long trial to the whole suite.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("a long trial")
	}
}
