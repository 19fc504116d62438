package gitrepo

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// A Manifest lists the names, modes and content ids of a commit's files, or of
// the working tree's, symlinks and submodules among them. It depends on no
// history and needs no blob, so any clone gives the same for the same files.
type Manifest struct {
	repo    *Repo
	entries []manifestEntry // in git's order
	// onDisk holds the paths whose content git may not have, since it was never stored.
	onDisk map[string]bool
}

type manifestEntry struct{ mode, id, path string }

// Manifest lists the files of a commit.
func (r *Repo) Manifest(ctx context.Context, commit string) (*Manifest, error) {
	out, err := r.listTree(ctx, commit)
	if err != nil {
		return nil, err
	}
	m := &Manifest{repo: r}
	for _, record := range split(out, "\x00") { // "mode kind id\tpath"
		about, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about)
		if len(fields) != 3 {
			return nil, fmt.Errorf("git ls-tree: unexpected record %q", record)
		}
		m.entries = append(m.entries, manifestEntry{mode: fields[0], id: fields[2], path: path})
	}
	return m, nil
}

// Fingerprint is that of a commit's manifest.
func (r *Repo) Fingerprint(ctx context.Context, commit string, keep func(path string) bool) (string, error) {
	m, err := r.Manifest(ctx, commit)
	if err != nil {
		return "", err
	}
	return m.Fingerprint(keep), nil
}

// Fingerprint digests the entries whose paths keep accepts. Records hold the
// result, so what is digested must stay as ls-tree prints it.
func (m *Manifest) Fingerprint(keep func(path string) bool) string {
	sum := sha256.New()
	for _, e := range m.entries {
		if !keep(e.path) {
			continue
		}
		kind := "blob"
		if e.mode == modeSubmodule {
			kind = "commit"
		}
		fmt.Fprintf(sum, "%s %s %s\t%s\x00", e.mode, kind, e.id, e.path)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// ChangedSince returns the sorted paths that differ from a commit. A file that
// was renamed is there under both names.
func (m *Manifest) ChangedSince(ctx context.Context, commit string) ([]string, error) {
	before, err := m.repo.Manifest(ctx, commit)
	if err != nil {
		return nil, err
	}
	sides := make(map[manifestEntry]int, len(m.entries))
	for _, e := range slices.Concat(before.entries, m.entries) {
		sides[e]++
	}
	var paths []string
	for e, count := range sides {
		if count == 1 {
			paths = append(paths, e.path)
		}
	}
	return sortedSet(paths), nil
}

// Files returns the content of the regular files whose paths keep accepts. One
// that git has not stored comes from the working tree, as it is there now.
func (m *Manifest) Files(ctx context.Context, keep func(path string) bool) (map[string][]byte, error) {
	var wanted []manifestEntry
	var ids []string
	for _, e := range m.entries {
		if isFile(e.mode) && e.mode != modeSymlink && keep(e.path) {
			wanted = append(wanted, e)
			ids = append(ids, e.id)
		}
	}
	blobs, err := m.repo.Blobs(ctx, ids)
	if err != nil {
		return nil, err
	}
	files := make(map[string][]byte, len(wanted))
	for _, e := range wanted {
		content, stored := blobs[e.id]
		switch {
		case stored:
			files[e.path] = content
		case !m.onDisk[e.path]:
			return nil, fmt.Errorf("%s: %w", e.path, ErrMissingContent)
		default:
			content, err = m.repo.disk().readRegular(e.path, 0)
			if err == nil {
				files[e.path] = content
			} else if !errors.Is(err, fs.ErrNotExist) { // it may have been deleted since
				return nil, err
			}
		}
	}
	return files, nil
}

// readRegular returns a regular file's content, cut to limit bytes if limit is
// positive. It is valid until d is next used.
func (d *disk) readRegular(name string, limit int) ([]byte, error) {
	if err := d.checkRegular(name); err != nil {
		return nil, err
	}
	if err := d.fill(name, limit); err != nil {
		return nil, err
	}
	return d.buf, nil
}
