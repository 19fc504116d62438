package gitrepo

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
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

// InUseLock names the file in a temporary directory that its user keeps locked.
const InUseLock = "lock"

// RemoveLeftovers deletes the temporary files of processes that were killed a
// day ago or more. What it cannot delete is in nobody's way.
func (r *Repo) RemoveLeftovers() {
	for path := range oldEntries(r.Scratch(), draftName().MatchString) {
		_ = removeTree(path)
	}
	isTemporary := func(name string) bool {
		return strings.HasPrefix(name, "finecomb-") && temporaryName().MatchString(name)
	}
	for path, info := range oldEntries(os.TempDir(), isTemporary) {
		// Anybody can write there, so another user's entry is not even looked into.
		if isOwn(info) && !inUse(path) {
			_ = removeTree(path)
		}
	}
}

// oldEntries describes the old entries of dir whose names match, by path.
func oldEntries(dir string, matches func(name string) bool) map[string]fs.FileInfo {
	old := map[string]fs.FileInfo{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !matches(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > leftoverAge {
			old[filepath.Join(dir, entry.Name())] = info
		}
	}
	return old
}

// inUse reports whether a temporary directory is still needed, however old it is.
func inUse(dir string) bool {
	// A worktree that its repository still knows is removed by its run.
	if gitDir := linkTarget(filepath.Join(dir, ".git")); gitDir != "" {
		return !absent(gitDir)
	}
	// A check can outlast a day, as on a laptop that was asleep.
	lock := flock.New(filepath.Join(dir, InUseLock), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}
