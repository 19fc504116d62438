package gitrepo

import "path/filepath"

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
	return filepath.Base(r.GitDir)
}
