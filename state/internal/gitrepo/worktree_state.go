package gitrepo

import (
	"fmt"
	"os"
	"path/filepath"
)

// HasWorktree reports whether dir is a linked worktree of r that [Repo.AddWorktree]
// has finished. git writes the index last, so one that was interrupted has none.
func (r *Repo) HasWorktree(dir string) bool {
	if dir == "" {
		return false
	}
	gitDir := linkTarget(filepath.Join(dir, ".git"))
	return filepath.Dir(gitDir) == r.registry() && !absent(filepath.Join(gitDir, "index"))
}

// WorktreeName tells r from the repository's other working trees, wherever they are moved.
// It is "." for the main one.
func (r *Repo) WorktreeName() string {
	if r.GitDir == r.CommonDir {
		return "."
	}
	// git gives the name of a removed worktree to a new one. It writes commondir only once, so its time tells them apart.
	name := filepath.Base(r.GitDir)
	info, err := os.Stat(filepath.Join(r.GitDir, "commondir"))
	if err != nil {
		return name
	}
	return fmt.Sprintf("%s@%d", name, info.ModTime().UnixNano())
}
