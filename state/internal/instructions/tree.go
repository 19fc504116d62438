package instructions

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/filename"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

// These are Linux's limits.
const (
	maxLinkBytes = 4096
	maxLinkHops  = 40
)

// A tree is a commit seen as a file system. Its root is ".".
type tree struct {
	entries []gitrepo.TreeEntry // sorted by path
	targets map[string]string   // of symlinks, by blob id
}

// A pathKind is what a path leads to.
type pathKind int

const (
	regularFile pathKind = iota
	directory
	absent
	outside
	inSubmodule
	linkLoop
)

// problem says why there is nothing to read, or is "" if there is something.
func (k pathKind) problem() string {
	switch k {
	case absent:
		return "leads to no file of the base"
	case outside:
		return "leads outside the repository"
	case inSubmodule:
		return "leads into a submodule"
	case linkLoop:
		return "leads to a circle of symlinks"
	default:
		return ""
	}
}

// listTree lists a commit, and reads all its symlinks at once.
func listTree(ctx context.Context, repo *gitrepo.Repo, commit string) (*tree, error) {
	entries, err := repo.EntriesAt(ctx, commit)
	if err != nil {
		return nil, err
	}
	var links []string
	for _, entry := range entries {
		if entry.Symlink {
			links = append(links, entry.ID)
		}
	}
	t := &tree{entries: entries, targets: make(map[string]string)}
	err = repo.EachBlobHead(ctx, links, maxLinkBytes, func(id string, target []byte) {
		t.targets[id] = filename.Spell(string(target))
	})
	return t, err
}

// resolve walks a path from the root as an operating system would, following
// symlinks in any part of it. It returns the real path of a file or a directory.
func (t *tree) resolve(name string) (string, pathKind, error) {
	dir := "."
	parts := strings.Split(name, "/")
	for hops := 0; len(parts) > 0; {
		next := path.Join(dir, parts[0])
		parts = parts[1:]
		entry, found := t.entry(next)
		switch {
		case next == "..":
			return "", outside, nil
		case !found && !t.isDir(next):
			return "", absent, nil
		case !found:
			dir = next
		case entry.Submodule:
			return "", inSubmodule, nil
		case !entry.Symlink && len(parts) > 0:
			return "", absent, nil
		case !entry.Symlink:
			return next, regularFile, nil
		case hops == maxLinkHops:
			return "", linkLoop, nil
		default:
			target, held := t.targets[entry.ID]
			if !held {
				return "", absent, fmt.Errorf("%s: %w", next, gitrepo.ErrMissingContent)
			}
			if path.IsAbs(target) {
				return "", outside, nil
			}
			parts = append(strings.Split(target, "/"), parts...)
			hops++
		}
	}
	return dir, directory, nil
}

func (t *tree) entry(name string) (gitrepo.TreeEntry, bool) {
	i, found := t.search(name)
	if !found {
		return gitrepo.TreeEntry{}, false
	}
	return t.entries[i], true
}

func (t *tree) isSymlink(name string) bool {
	entry, _ := t.entry(name)
	return entry.Symlink
}

func (t *tree) isDir(name string) bool {
	return len(t.below(name)) > 0
}

// below returns the entries in a directory, at any depth.
func (t *tree) below(dir string) []gitrepo.TreeEntry {
	if dir == "." {
		return t.entries
	}
	start, _ := t.search(dir + "/")
	end, _ := t.search(dir + "0") // "0" is the byte after "/"
	return t.entries[start:end]
}

func (t *tree) search(name string) (int, bool) {
	return slices.BinarySearchFunc(t.entries, name, func(entry gitrepo.TreeEntry, name string) int {
		return strings.Compare(entry.Path, name)
	})
}
