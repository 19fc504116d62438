package gittest

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Main runs a package's tests with a TMPDIR of their own, so that the worktrees
// of runs that they leave open go with them. It is in memory where that is
// possible, because small files on a disk cost a fifth of the tests' time.
// Setting TMPDIR chooses another place.
func Main(m *testing.M) {
	parent := ""
	if os.Getenv("TMPDIR") == "" && runsPrograms("/dev/shm") {
		parent = "/dev/shm"
	}
	dir, err := os.MkdirTemp(parent, "finecomb-test-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	os.Setenv("TMPDIR", dir)
	m.Run()
}

// runsPrograms reports whether a script in dir can be run. Containers often
// forbid that, and a test that a hook stays idle would then prove nothing.
func runsPrograms(dir string) bool {
	probe, err := os.MkdirTemp(dir, "finecomb-probe-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(probe)
	script := filepath.Join(probe, "script")
	err = os.WriteFile(script, []byte("#!/bin/sh\n"), 0o700)
	return err == nil && exec.CommandContext(context.Background(), script).Run() == nil
}
