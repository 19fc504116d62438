// Package gitrepo reads a git repository: its history and index through the git
// program, its working tree directly.
//
// The repository and all arguments are untrusted. Nothing here runs a hook or
// changes the user's index, files, branches or configuration: it adds only
// objects, private refs and linked worktrees. Only [Repo.Fetch],
// [Repo.FetchContent] and [Repo.RemoteHead] reach the network.
//
// Paths are relative to the root, slash-separated and spelled by package filename,
// so they are always UTF-8. Submodules are left out, except from snapshots and patches.
package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/finecomb/finecomb/state/internal/filename"
)

var (
	// ErrNotRepository reports a directory that is not in a git working tree.
	ErrNotRepository = errors.New("not a git working tree")
	// ErrUnknownRevision reports a revision or range that git cannot resolve.
	ErrUnknownRevision = errors.New("unknown revision")
	// ErrNotText reports a path that is a special file, is a symlink or lies behind one.
	ErrNotText = errors.New("not a regular file")
)

// A Repo is one working tree of a repository. It is safe for concurrent use and
// does not go stale. Its paths are absolute, with symlinks resolved.
type Repo struct {
	Root      string // top of the working tree
	GitDir    string // private to this working tree
	CommonDir string // shared by all working trees

	format objectFormat
	cache  cache
	listed atomic.Pointer[listing]
}

// Open returns the working tree that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	dir, err := realDir(dir)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotRepository, err)
	}
	facts, err := revParse(ctx, dir, "--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--show-object-format")
	if err != nil {
		return nil, explainOpen(ctx, dir, err)
	}
	r := &Repo{format: objectFormat(facts[3])}
	if r.format != formatSHA1 && r.format != formatSHA256 {
		// rev-parse answers a question that it does not know with the question.
		return nil, blameVersion(ctx, fmt.Errorf("%s: unsupported object format %q", dir, r.format))
	}
	for i, field := range []*string{&r.Root, &r.GitDir, &r.CommonDir} {
		*field, err = realDir(against(dir, facts[i]))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotRepository, err)
		}
	}
	r.cache.file = filepath.Join(r.Scratch(), "scan-cache")
	return r, nil
}

// revParse returns the answer of rev-parse to each question.
func revParse(ctx context.Context, dir string, questions ...string) ([]string, error) {
	ask := func(questions ...string) (string, error) {
		out, err := command{dir: dir, args: append([]string{"rev-parse"}, questions...)}.output(ctx)
		return filename.Raw(strings.TrimSuffix(out, "\n")), err
	}
	out, err := ask(questions...)
	if err != nil {
		return nil, err
	}
	if answers := strings.Split(out, "\n"); len(answers) == len(questions) {
		return answers, nil
	}
	// A path holds a newline, and rev-parse has no -z.
	answers := make([]string, len(questions))
	for i, question := range questions {
		answers[i], err = ask(question)
		if err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// explainOpen names the reason why git found no working tree at dir. Where git's
// own message says it best, as for dubious ownership, err is kept.
func explainOpen(ctx context.Context, dir string, err error) error {
	switch {
	case said(err, "not a git repository"):
		return fmt.Errorf("%w: %s is not in a git repository", ErrNotRepository, dir)
	case said(err, "must be run in a work tree"):
		if bare, _ := revParse(ctx, dir, "--is-bare-repository"); slices.Contains(bare, "true") {
			return fmt.Errorf("%w: %s is a bare repository", ErrNotRepository, dir)
		}
		return fmt.Errorf("%w: %s is inside a git directory", ErrNotRepository, dir)
	}
	return fmt.Errorf("open %s: %w", dir, err)
}

// Scratch returns the directory for this working tree's locks and caches. It
// may not exist yet.
func (r *Repo) Scratch() string {
	return filepath.Join(r.GitDir, "finecomb")
}

// Worktrees returns the roots of the repository's working trees that still
// exist, this one included.
func (r *Repo) Worktrees(ctx context.Context) ([]string, error) {
	end := "\x00"
	out, err := r.git("worktree", "list", "--porcelain", "-z").output(ctx)
	if exited(err, exitUsage) { // -z came with git 2.36
		end = "\n"
		out, err = r.git("worktree", "list", "--porcelain").output(ctx)
	}
	if err != nil {
		return nil, err
	}
	var roots []string
	for _, record := range split(filename.Raw(out), end+end) {
		fields := strings.Split(record, end)
		root, err := realDir(strings.TrimPrefix(fields[0], "worktree "))
		if err == nil && !slices.Contains(fields, "bare") && r.owns(root) {
			roots = append(roots, root)
		}
	}
	// For a submodule or a separate git directory, git lists that directory instead.
	if !slices.Contains(roots, r.Root) {
		roots = slices.Insert(roots, 0, r.Root)
	}
	return roots, nil
}

// owns reports whether root's .git leads back to this repository. git goes on
// listing a deleted worktree even after something else has taken its place.
func (r *Repo) owns(root string) bool {
	gitDir := filepath.Join(root, ".git")
	gitDir, err := realDir(cmp.Or(linkTarget(gitDir), gitDir))
	return err == nil && (gitDir == r.CommonDir || filepath.Dir(gitDir) == filepath.Join(r.CommonDir, "worktrees"))
}

// realDir returns the absolute, symlink-free name of an existing directory.
func realDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	switch info, err := os.Stat(dir); {
	case errors.Is(err, os.ErrNotExist):
		return "", fmt.Errorf("directory %s does not exist", dir)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s is not a directory", dir)
	}
	return filepath.EvalSymlinks(dir)
}

// against interprets path as a process working in dir would.
func against(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
