package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/finecomb/finecomb/state/internal/filename"
)

// A Tree is the list of tracked files at one moment, and what has since been
// measured of the working tree. It goes stale, so take one for each operation.
// A Tree from [Repo.TreeAt] is a commit instead, and reads nothing from any
// working tree. Either kind is safe for concurrent use.
type Tree struct {
	repo *Repo
	*listing
	// commit and copyDir are set by TreeAt.
	commit  string
	copyDir string

	mu    sync.RWMutex
	files map[string]File // the zero File where there was nothing to hash
}

// An entry is a file in the index, or in a commit.
type entry struct {
	path    string
	blob    string
	symlink bool
	// frozen says that the blob is the content, whatever the disk holds.
	frozen bool
}

// missingBlob is the error for an entry whose content git does not have.
func (e entry) missingBlob() error {
	return fmt.Errorf("%s: %w: its blob %s is not in this clone, and nothing is fetched", e.path, ErrMissingContent, e.blob)
}

// Tree lists the index. A file in conflict appears once, as our side has it.
func (r *Repo) Tree(ctx context.Context) (*Tree, error) {
	var now stamp
	if info, err := os.Stat(filepath.Join(r.GitDir, "index")); err == nil && stampOf(info).settled(time.Now()) {
		now = stampOf(info)
	}
	known := r.listed.Load()
	if known == nil || known.stamp != now || now == (stamp{}) {
		entries, err := r.list(ctx)
		if err != nil {
			return nil, err
		}
		known = &listing{stamp: now, entries: entries, paths: make([]string, len(entries))}
		for i, e := range entries {
			known.paths[i] = e.path
		}
		r.listed.Store(known)
	}
	return &Tree{repo: r, listing: known}, nil
}

// TreeAt lists a commit, given by its full id. Its files are read from git's
// objects, so nobody can edit them. copyDir is a checkout of it that callers may
// use in absolute paths, or ""; it need not exist.
func (r *Repo) TreeAt(ctx context.Context, commit, copyDir string) (*Tree, error) {
	all, err := r.EntriesAt(ctx, commit)
	if err != nil {
		return nil, err
	}
	files := new(listing)
	for _, e := range all {
		if e.Submodule {
			files.submodules = append(files.submodules, e.Path)
			continue
		}
		files.entries = append(files.entries, entry{path: e.Path, blob: e.ID, symlink: e.Symlink, frozen: true})
		files.paths = append(files.paths, e.Path)
	}
	return &Tree{repo: r, listing: files, commit: commit, copyDir: copyDir}, nil
}

// Head returns the revision that the tree's history begins at.
func (t *Tree) Head() string { return cmp.Or(t.commit, "HEAD") }

// relative is [Repo.Relative] that also knows the tree's own directory.
func (t *Tree) relative(name string) string {
	if t.copyDir != "" {
		name = (&Repo{Root: t.copyDir}).Relative(name)
	}
	return t.repo.Relative(name)
}

// Drivers returns the diff drivers of some paths, by the tree's own attributes.
func (t *Tree) Drivers(ctx context.Context, paths []string) (map[string]string, error) {
	if t.commit != "" {
		return t.repo.DriversAt(ctx, t.commit, paths)
	}
	return t.repo.Drivers(ctx, paths)
}

// largeIndex is the size from which listing the index costs more than starting git.
const largeIndex = 256 << 10

// ListAhead has a large index listed for the next Tree, while its caller does other work.
func (r *Repo) ListAhead(ctx context.Context) (wait func()) {
	var listing sync.WaitGroup
	if info, err := os.Stat(filepath.Join(r.GitDir, "index")); err == nil && info.Size() >= largeIndex && stampOf(info).settled(time.Now()) {
		listing.Go(func() { _, _ = r.Tree(ctx) }) // the next call reports a failure
	}
	return listing.Wait
}

// A listing is one version of the index. Trees share it, so it never changes.
type listing struct {
	stamp   stamp
	entries []entry // sorted by path
	paths   []string
	// submodules is filled only for a commit.
	submodules []string
}

func (r *Repo) list(ctx context.Context) ([]entry, error) {
	out, err := r.git("ls-files", "-z", "--stage").output(ctx)
	if err != nil {
		return nil, err
	}
	records := split(out, "\x00")
	entries := make([]entry, 0, len(records))
	for _, record := range records { // "mode blob stage\tpath", by path and then stage
		mode, record, _ := strings.Cut(record, " ")
		blob, record, _ := strings.Cut(record, " ")
		stage, name, _ := strings.Cut(record, "\t")
		e := entry{path: name, blob: blob, symlink: mode == modeSymlink}
		switch last := len(entries) - 1; {
		case mode == modeSubmodule:
		case last < 0 || entries[last].path != name:
			entries = append(entries, e)
		case stage == "2":
			entries[last] = e
		}
	}
	// git sorts the raw names, and a few are spelled otherwise.
	if filename.Spelled(out) {
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	}
	return entries, nil
}

// Paths returns the tracked paths in byte order. The caller must not change them.
func (t *Tree) Paths() []string { return slices.Clip(t.paths) }

// Has reports whether name is exactly the path of a tracked file.
func (t *Tree) Has(name string) bool {
	_, found := t.search(name)
	return found
}

// Holds reports whether name is a tracked file or a directory with tracked files.
func (t *Tree) Holds(name string) bool {
	if name == "" {
		return false
	}
	dir := strings.TrimPrefix(path.Clean(name)+"/", "./")
	i, _ := t.search(dir)
	return t.Has(path.Clean(name)) || i < len(t.entries) && strings.HasPrefix(t.entries[i].path, dir)
}

// lookup returns the entry for name, which has no blob if name is untracked.
func (t *Tree) lookup(name string) entry {
	if i, found := t.search(name); found {
		return t.entries[i]
	}
	return entry{path: name}
}

func (t *Tree) search(name string) (int, bool) {
	return slices.BinarySearchFunc(t.entries, name, func(e entry, name string) int { return strings.Compare(e.path, name) })
}
