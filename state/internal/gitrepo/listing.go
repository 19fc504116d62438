package gitrepo

import (
	"context"
	"io"
	"slices"
	"strings"
)

// A TreeEntry is a file, a symlink or a submodule of a commit.
type TreeEntry struct {
	Path      string
	ID        string // of its blob, or of a submodule's commit
	Symlink   bool
	Submodule bool
}

// EntriesAt lists a commit's entries by path, in byte order. It needs no blob.
func (r *Repo) EntriesAt(ctx context.Context, commit string) ([]TreeEntry, error) {
	out, err := r.listTree(ctx, commit)
	if err != nil {
		return nil, err
	}
	records := split(out, "\x00")
	entries := make([]TreeEntry, len(records))
	for i, record := range records { // "mode kind id\tpath"
		about, path, _ := strings.Cut(record, "\t")
		mode, about, _ := strings.Cut(about, " ")
		_, id, _ := strings.Cut(about, " ")
		entries[i] = TreeEntry{Path: path, ID: id, Symlink: mode == modeSymlink, Submodule: mode == modeSubmodule}
	}
	// git sorts the raw names, and a few are spelled otherwise.
	slices.SortFunc(entries, func(a, b TreeEntry) int { return strings.Compare(a.Path, b.Path) })
	return entries, nil
}

// EachBlobHead calls fn with the first limit bytes of each blob among ids, in
// one git process. Like [Repo.Blobs], it skips what the repository does not hold.
func (r *Repo) EachBlobHead(ctx context.Context, ids []string, limit int64, fn func(id string, head []byte)) error {
	return r.eachBlob(ctx, ids, func(id string, size int64, content io.Reader) error {
		head := make([]byte, min(size, limit))
		if _, err := io.ReadFull(content, head); err != nil {
			return err
		}
		fn(id, head)
		return nil
	})
}
