// Package gittest builds real git repositories for tests.
package gittest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// localConfig lives in the repository, so that it also shields the code under
// test, which inherits the user's environment, from the user's settings.
const localConfig = `[user]
	name = Test
	email = test@example.com
[core]
	autocrlf = false
	eol = lf
	safecrlf = false
	attributesFile = /dev/null
	excludesFile = /dev/null
	fsync = none
[commit]
	gpgSign = false
[tag]
	gpgSign = false
[gc]
	auto = 0
[maintenance]
	auto = false
`

// A Repo is a repository that lasts as long as its test. Its methods take
// slash-separated paths relative to Dir and fail the test on any error.
type Repo struct {
	Dir string // absolute, with symlinks resolved

	t testing.TB
}

// New creates an empty repository on branch main, passing initArgs to git init.
// It leaves the process's environment alone, so parallel tests can use it.
func New(t testing.TB, initArgs ...string) *Repo {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	r := &Repo{Dir: dir, t: t}
	r.must(err)
	r.Git(append([]string{"init", "--quiet", "--template=", "--initial-branch=main"}, initArgs...)...)

	gitDir := filepath.Join(dir, ".git")
	if len(initArgs) > 0 { // they may have put it elsewhere
		gitDir = r.Git("rev-parse", "--absolute-git-dir")
	}
	config := filepath.Join(gitDir, "config")
	initial, err := os.ReadFile(config)
	r.must(err)
	r.must(os.WriteFile(config, append(initial, localConfig...), 0o644))
	r.must(os.Mkdir(filepath.Join(gitDir, "info"), 0o755))
	r.must(os.Mkdir(filepath.Join(gitDir, "hooks"), 0o755))
	return r
}

// Write creates or replaces a file, and any directories above it.
func (r *Repo) Write(path, content string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.abs(path)), 0o755))
	r.must(os.WriteFile(r.abs(path), []byte(content), 0o644))
}

// Read returns a file's content.
func (r *Repo) Read(path string) string {
	r.t.Helper()
	content, err := os.ReadFile(r.abs(path))
	r.must(err)
	return string(content)
}

// Remove deletes a file or a whole directory, which must exist, from disk.
func (r *Repo) Remove(path string) {
	r.t.Helper()
	_, err := os.Lstat(r.abs(path))
	r.must(err)
	r.must(os.RemoveAll(r.abs(path)))
}

// Git runs git in Dir and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(r.t.Context(), "git", args...)
	cmd.Dir = r.Dir
	cmd.Stderr = &stderr
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=:", "LC_ALL=C")
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s%s", args, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Commit commits the whole working tree, changed or not, and returns the id.
func (r *Repo) Commit(message string) string {
	r.t.Helper()
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return r.Git("rev-parse", "HEAD")
}

func (r *Repo) abs(path string) string {
	return filepath.Join(r.Dir, filepath.FromSlash(path))
}

func (r *Repo) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
