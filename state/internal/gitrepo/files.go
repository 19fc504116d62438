package gitrepo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// FilesAt returns the content of the regular files of a commit whose paths keep
// accepts. Files with the same content share one slice.
func (r *Repo) FilesAt(ctx context.Context, commit string, keep func(path string) bool) (map[string][]byte, error) {
	out, err := r.listTree(ctx, commit)
	if err != nil {
		return nil, err
	}
	ids := make(map[string]string)
	for _, record := range split(out, "\x00") { // "mode kind id\tpath"
		about, path, _ := strings.Cut(record, "\t")
		if mode, id, ok := strings.Cut(about, " blob "); ok && mode != modeSymlink && keep(path) {
			ids[path] = id
		}
	}
	blobs, err := r.Blobs(ctx, slices.Collect(maps.Values(ids)))
	if err != nil {
		return nil, err
	}
	files := make(map[string][]byte, len(ids))
	for path, id := range ids {
		content, ok := blobs[id]
		if !ok {
			return nil, fmt.Errorf("%s: %w", path, ErrMissingContent)
		}
		files[path] = content
	}
	return files, nil
}

// listTree returns what ls-tree prints for all the entries of a commit.
func (r *Repo) listTree(ctx context.Context, commit string) (string, error) {
	return withTrees(ctx, r, []string{commit}, func(trees []string) (string, error) {
		return r.memo(ctx).listing(trees[0], func() (string, error) {
			return r.git("ls-tree", "-r", "-z", "--full-tree", trees[0]).output(ctx)
		})
	})
}

// MustHaveContent fails with ErrMissingContent if the clone lacks any file of a commit, given by its full id.
func (r *Repo) MustHaveContent(ctx context.Context, commit string) error {
	out, err := r.git("rev-list", "--objects", "--no-walk", "--missing=print", "--quiet", "--end-of-options", commit).output(ctx)
	if err == nil && out != "" {
		return fmt.Errorf("the files of %s: %w", commit, ErrMissingContent)
	}
	return err
}
