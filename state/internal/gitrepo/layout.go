package gitrepo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Shallow reports whether the clone is known to lack the start of its history.
func (r *Repo) Shallow() bool {
	commits, _ := r.shallowCommits()
	return len(commits) > 0
}

// cutAt reports whether a shallow clone's history ends at a commit.
func (r *Repo) cutAt() func(id string) bool {
	commits, _ := r.shallowCommits()
	return func(id string) bool { return slices.Contains(commits, id) }
}

// shallowCommits returns the sorted commits whose parents the clone lacks. git
// shows them as adding every file.
func (r *Repo) shallowCommits() ([]string, error) {
	data, err := os.ReadFile(filepath.Join(r.CommonDir, "shallow"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return sortedSet(strings.Fields(string(data))), nil
}

// Partial reports whether the clone was made with a filter, and so may lack
// the content of its commits.
func (r *Repo) Partial() bool {
	packs, _ := os.ReadDir(filepath.Join(r.CommonDir, "objects", "pack"))
	return slices.ContainsFunc(packs, func(e fs.DirEntry) bool { return strings.HasSuffix(e.Name(), ".promisor") })
}

// NotCheckedOut returns the tracked files below dir that a sparse checkout keeps off the disk.
func (r *Repo) NotCheckedOut(ctx context.Context, dir string) ([]string, error) {
	if absent(filepath.Join(r.GitDir, "info", "sparse-checkout")) {
		return nil, nil
	}
	out, err := r.git("ls-files", "-z", "-t", "--", dir).output(ctx)
	var paths []string
	d := r.disk()
	for _, record := range split(out, "\x00") {
		if path, skipped := strings.CutPrefix(record, "S "); skipped && absent(d.abs(path)) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// Submodules returns the sorted paths of the submodules.
func (t *Tree) Submodules(ctx context.Context) ([]string, error) {
	if t.commit != "" || !t.Has(".gitmodules") {
		return t.submodules, nil
	}
	out, err := t.repo.git("ls-files", "-z", "--stage").output(ctx)
	var paths []string
	for _, record := range split(out, "\x00") { // "mode id stage\tpath"
		if about, path, _ := strings.Cut(record, "\t"); strings.HasPrefix(about, modeSubmodule) {
			paths = append(paths, path)
		}
	}
	return sortedSet(paths), err
}

// DirtySubmodules returns the sorted submodules that hold uncommitted work,
// which no snapshot of r includes.
func (r *Repo) DirtySubmodules(ctx context.Context) ([]string, error) {
	if absent(filepath.Join(r.Root, ".gitmodules")) {
		return nil, nil
	}
	out, err := r.git("status", "--porcelain=v2", "-z", "--untracked-files=normal", "--no-renames", "--ignore-submodules=none").output(ctx)
	var paths []string
	for _, record := range split(out, "\x00") { // "1 XY S<commit><modified><untracked> mH mI mW hH hI path"
		if f := strings.SplitN(record, " ", 9); len(f) == 9 && f[0] == "1" && strings.ContainsAny(f[2], "MU") {
			paths = append(paths, f[8])
		}
	}
	return sortedSet(paths), err
}

// Merging reports whether a merge is in progress.
func (r *Repo) Merging() bool { return len(r.mergeHeads()) > 0 }

// mergeHeads returns the commits that a merge in progress is bringing in.
func (r *Repo) mergeHeads() []string {
	data, _ := os.ReadFile(filepath.Join(r.GitDir, "MERGE_HEAD")) // a file under every ref backend
	return slices.DeleteFunc(strings.Fields(string(data)), func(id string) bool { return !r.format.isID(id) })
}
