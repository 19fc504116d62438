package gitrepo

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
)

// leftoverAge is longer than any call keeps a temporary file.
const leftoverAge = 24 * time.Hour

var (
	// temporaryName matches what a call makes in the system's temporary directory:
	// copies of the index, stand-ins for a repository, and the worktrees of checks and runs.
	temporaryName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^finecomb-((index|objects|git|check)-\d+|r[0-9a-f]{8}-[0-9a-z]+)$`)
	})
	// draftName matches a cache that was being written.
	draftName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-cache-\d+$`) })
)

// RemoveLeftovers deletes the temporary files of processes that were killed a
// day ago or more. What it cannot delete is in nobody's way.
func (r *Repo) RemoveLeftovers() {
	removeOld(r.Scratch(), draftName().MatchString)
	removeOld(os.TempDir(), func(name string) bool {
		if !strings.HasPrefix(name, "finecomb-") || !temporaryName().MatchString(name) {
			return false
		}
		// A worktree that its repository still knows is removed by its run.
		gitDir := linkTarget(filepath.Join(os.TempDir(), name, ".git"))
		return gitDir == "" || absent(gitDir)
	})
}

// removeOld deletes the old entries of dir whose names match.
func removeOld(dir string, matches func(name string) bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !matches(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > leftoverAge {
			_ = removeTree(filepath.Join(dir, entry.Name()))
		}
	}
}
