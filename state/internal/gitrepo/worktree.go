package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/finecomb/finecomb/state/internal/filelock"
	"github.com/finecomb/finecomb/state/internal/filename"
)

// AddWorktree checks out all of a commit, detached, in a new linked worktree at
// dir. It runs no filter, since the commit's attributes would choose which. If
// it fails, it leaves no worktree.
func (r *Repo) AddWorktree(ctx context.Context, dir, commit string) error {
	ids, err := r.resolveAll(ctx, "commit", commit)
	if err != nil {
		return err
	}
	dir = realPath(against(r.Root, dir))
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		return fmt.Errorf("add a worktree: %s is not empty", dir)
	}
	err = r.withRegistry(ctx, func() error {
		return r.git("worktree", "add", "--quiet", "--detach", "--no-checkout", "--end-of-options", filename.Spell(dir), ids[0]).
			with("core.sparseCheckout=false", "worktree.useRelativePaths=false"). // the latter would edit the config
			run(ctx)
	})
	if errors.Is(err, filelock.ErrBusy) {
		// Nothing was registered, and RemoveWorktree would wait for the same lock again.
		_ = os.Remove(dir)
		return err
	}
	if err == nil {
		err = (&Repo{Root: dir, GitDir: linkTarget(filepath.Join(dir, ".git"))}).checkOut(ctx, ids[0])
	}
	if err != nil {
		_ = r.RemoveWorktree(context.WithoutCancel(ctx), dir) // err says more
	}
	return err
}

// checkOut fills an empty working tree.
func (r *Repo) checkOut(ctx context.Context, id string) error {
	out, err := r.git("config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|smudge|process|required)$`).output(ctx)
	if err != nil && !exited(err, exitNo) {
		return err
	}
	c := r.git("read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules", id).
		with("core.sparseCheckout=false", "core.autocrlf=false", "core.eol=lf", "core.attributesFile=/dev/null")
	c.env = []string{"GIT_ATTR_NOSYSTEM=1", "FINECOMB_NOTHING="}
	for _, key := range split(filename.Raw(out), "\x00") {
		c.options = append(c.options, "--config-env="+key+"=FINECOMB_NOTHING") // -c cannot take a key with "="
	}
	return explainMissing(c.run(ctx))
}

// RemoveWorktree deletes the linked worktree at dir and its registration, in
// whatever state they are. It refuses a directory that holds anything else.
//
// It does without git, which refuses a damaged worktree and can prune only all
// the missing ones at once.
func (r *Repo) RemoveWorktree(ctx context.Context, dir string) error {
	dir = realPath(against(r.Root, dir))
	if within(dir, r.Root) || within(dir, r.CommonDir) {
		return fmt.Errorf("remove a worktree: %s holds the repository", dir)
	}
	registered, err := r.registrations()
	if err != nil {
		return err
	}
	link := linkTarget(filepath.Join(dir, ".git"))
	ours := func(g registration) bool { return g.describes(dir, link) }
	if slices.ContainsFunc(registered, func(g registration) bool { return g.root != "" && ours(g) }) || filepath.Dir(link) == r.registry() {
		err = removeTree(dir)
	} else if files, _ := os.ReadDir(dir); len(files) > 0 {
		err = fmt.Errorf("%s is not a worktree of this repository", dir)
	} else if _, missing := realDir(dir); missing == nil {
		err = os.Remove(dir)
	}
	if err != nil {
		return fmt.Errorf("remove a worktree: %w", err)
	}
	// The registration goes last, so that it leads to whatever a crash leaves.
	return r.withRegistry(ctx, func() error { return r.unregister(ours) })
}

// WorktreeDirs returns the sorted roots of all linked worktrees, even those
// that no longer exist.
func (r *Repo) WorktreeDirs(ctx context.Context) ([]string, error) {
	registered, err := r.registrations()
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, g := range registered {
		if g.root != "" {
			dirs = append(dirs, g.root)
		}
	}
	return sortedSet(dirs), ctx.Err()
}

// A registration is the git directory of a linked worktree.
type registration struct {
	gitDir string
	root   string // "" until git has recorded it
}

// describes reports whether g belongs to the worktree at dir, whose .git file
// points to link.
func (g registration) describes(dir, link string) bool {
	name := filepath.Base(g.gitDir)
	if g.root == "" { // git names it after the directory, and numbers a name that is taken
		number, ok := strings.CutPrefix(name, filepath.Base(dir))
		return ok && strings.Trim(number, "0123456789") == ""
	}
	// Moving a repository with the worktree inside it breaks the links both ways.
	return g.root == dir || link != "" && filepath.Base(link) == name && absent(link) && absent(g.root)
}

func (r *Repo) registry() string { return filepath.Join(r.CommonDir, "worktrees") }

func (r *Repo) registrations() ([]registration, error) {
	names, err := os.ReadDir(r.registry())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	registered := make([]registration, len(names))
	for i, name := range names {
		g := &registered[i]
		g.gitDir = filepath.Join(r.registry(), name.Name())
		if dotGit := linkTarget(filepath.Join(g.gitDir, "gitdir")); dotGit != "" {
			g.root = filepath.Dir(dotGit)
		}
	}
	return registered, nil
}

// unregister deletes the registrations that match.
func (r *Repo) unregister(match func(registration) bool) error {
	registered, err := r.registrations()
	if err != nil {
		return err
	}
	trash := filepath.Join(r.CommonDir, "finecomb", "worktree-trash")
	for _, g := range registered {
		if !match(g) {
			continue
		}
		// It is moved first, so that git never sees half of it.
		if err := errors.Join(os.RemoveAll(trash), robustio.Rename(g.gitDir, trash), os.RemoveAll(trash)); err != nil {
			return fmt.Errorf("unregister a worktree: %w", err)
		}
	}
	_ = os.Remove(r.registry()) // only if empty, as git does
	return nil
}

// withRegistry runs change while no other process of ours changes the list of
// worktrees: "worktree add" dies if it meets one that is half made.
func (r *Repo) withRegistry(ctx context.Context, change func() error) error {
	unlock, err := filelock.Lock(ctx, filepath.Join(r.CommonDir, "finecomb", "worktree-lock"))
	if err != nil {
		return fmt.Errorf("lock the list of worktrees: %w", err)
	}
	defer unlock()
	return change()
}

// linkTarget returns the path in a file that links a worktree with its git
// directory, either way, or "" if there is none.
func linkTarget(file string) string {
	data, _ := os.ReadFile(file)
	target := strings.TrimPrefix(strings.TrimRight(string(data), "\r\n"), "gitdir: ")
	if target == "" {
		return ""
	}
	return realPath(against(filepath.Dir(file), target))
}

// realPath resolves the symlinks above an absolute path, which need not exist.
func realPath(path string) string {
	path = filepath.Clean(path)
	dir := filepath.Dir(path)
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		if dir == path {
			return path
		}
		resolved = realPath(dir)
	}
	return filepath.Join(resolved, filepath.Base(path))
}

// within reports whether path is dir or lies under it.
func within(dir, path string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// removeTree is os.RemoveAll that also removes the read-only directories which
// some build tools leave.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
