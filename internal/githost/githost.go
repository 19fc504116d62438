// Package githost serves a bare repository over git's smart HTTP, for the stand-ins of the forges.
package githost

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// gitEnv keeps the user's configuration out.
var gitEnv = []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C"}

// A Repo is a bare repository that lasts as long as its test.
type Repo struct {
	Dir string

	t testing.TB
}

// New creates an empty repository, with main as its default branch.
func New(t testing.TB) *Repo {
	t.Helper()
	r := &Repo{Dir: t.TempDir(), t: t}
	for _, args := range [][]string{
		{"init", "--quiet", "--bare", "--template=", "--initial-branch=main"},
		{"config", "receive.autoGC", "false"},
		{"config", "core.fsync", "none"},
	} {
		if _, err := r.Git(args...); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

// Handler serves the repository below the path root, through git's own CGI program. Anyone
// may fetch and push, except to the refs below readOnly. before runs ahead of each request.
func (r *Repo) Handler(root, readOnly string, before func() error) http.HandlerFunc {
	r.t.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		r.t.Fatal(err)
	}
	backend := &cgi.Handler{
		Path: git,
		Args: []string{
			"-c", "http.receivepack=true",
			"-c", "receive.hideRefs=" + readOnly,
			"-c", "uploadpack.allowAnySHA1InWant=true",
			"http-backend",
		},
		Root:   root,
		Dir:    r.Dir,
		Env:    append([]string{"GIT_PROJECT_ROOT=" + r.Dir, "GIT_HTTP_EXPORT_ALL=1"}, gitEnv...),
		Stderr: io.Discard, // the client hears of every failure
	}
	return func(w http.ResponseWriter, req *http.Request) {
		// git sends a large push in chunks, which CGI cannot take.
		body, err := io.ReadAll(req.Body)
		if err == nil {
			err = before()
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		req = req.Clone(req.Context())
		req.Body = io.NopCloser(bytes.NewReader(body))
		req.ContentLength = int64(len(body))
		req.TransferEncoding = nil
		backend.ServeHTTP(w, req)
	}
}

// Git runs git, and returns its output without the last line break.
func (r *Repo) Git(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(r.t.Context(), "git", append([]string{"--git-dir", r.Dir}, args...)...)
	cmd.Dir = r.Dir
	cmd.Stderr = &stderr
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, gitEnv...)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %q: %w: %s", args, err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// Branches returns the commit of each branch.
func (r *Repo) Branches() (map[string]string, error) {
	out, err := r.Git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[name] = id
	}
	return tips, err
}
