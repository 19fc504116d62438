package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
)

// errInIndex says that a tracked file is not on disk, so its blob stands in.
var errInIndex = errors.New("only in the index")

// Read returns the raw bytes of a tracked file, from the index if it is not on
// disk. It fails with fs.ErrNotExist for an untracked path, and with ErrNotText
// for a special file or a symlink at any level of the path.
func (t *Tree) Read(ctx context.Context, path string) ([]byte, error) {
	e := t.lookup(path)
	data, err := t.repo.disk().read(e, 0)
	if errors.Is(err, errInIndex) {
		err = t.repo.readIndexed(ctx, []entry{e}, 0, func(_ string, blob []byte) { data = blob })
	}
	return data, err
}

// Each calls fn with what Read returns for each path, cut to limit bytes if
// limit is positive. It skips the paths that Read refuses. fn is called
// concurrently, and must neither change nor keep data.
func (t *Tree) Each(ctx context.Context, paths []string, limit int, fn func(path string, data []byte)) error {
	indexed := make([]entry, len(paths))
	err := t.repo.parallel(ctx, len(paths), func(d *disk, i int) error {
		e := t.lookup(paths[i])
		switch data, err := d.read(e, limit); {
		case err == nil:
			fn(e.path, data)
		case errors.Is(err, errInIndex):
			indexed[i] = e
		case !noFile(err):
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.repo.readIndexed(ctx, slices.DeleteFunc(indexed, func(e entry) bool { return e.blob == "" }), limit, fn)
}

// read returns a tracked file's content, which is valid until d is next used.
func (d *disk) read(e entry, limit int) ([]byte, error) {
	err := fs.ErrNotExist
	if e.blob != "" && !e.frozen {
		err = d.checkRegular(e.path)
	}
	if err == nil {
		err = d.fill(e.path, limit)
	}
	if e.blob != "" && errors.Is(err, fs.ErrNotExist) {
		if !e.symlink {
			return nil, errInIndex
		}
		err = ErrNotText
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", e.path, err)
	}
	return d.buf, nil
}

// fill reads a regular file into d.buf.
func (d *disk) fill(name string, limit int) error {
	file, size, err := d.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	d.buf, err = readInto(d.buf, file, size, limit)
	return err
}

// readIndexed calls fn with the blob of each entry.
func (r *Repo) readIndexed(ctx context.Context, entries []entry, limit int, fn func(path string, data []byte)) error {
	var buf []byte
	return r.eachIndexed(ctx, entries, func(sharing []entry, size int64, content io.Reader) (err error) {
		buf, err = readInto(buf, content, size, limit)
		if err != nil {
			return err
		}
		for _, e := range sharing {
			fn(e.path, buf)
		}
		return nil
	})
}

// eachIndexed calls fn once for each blob of entries, with the entries that
// share it. A missing blob is an error.
func (r *Repo) eachIndexed(ctx context.Context, entries []entry, fn func(sharing []entry, size int64, content io.Reader) error) error {
	waiting := make(map[string][]entry, len(entries))
	for _, e := range entries {
		waiting[e.blob] = append(waiting[e.blob], e)
	}
	err := r.eachBlob(ctx, slices.Collect(maps.Keys(waiting)), func(id string, size int64, content io.Reader) error {
		defer delete(waiting, id)
		return fn(waiting[id], size, content)
	})
	if err != nil {
		return err
	}
	for _, e := range entries {
		if waiting[e.blob] != nil {
			return e.missingBlob()
		}
	}
	return nil
}

// readInto reads content of about size bytes, or its first limit bytes if limit
// is positive, reusing buf.
func readInto(buf []byte, content io.Reader, size int64, limit int) ([]byte, error) {
	if limit > 0 {
		content = io.LimitReader(content, int64(limit))
		size = min(size, int64(limit))
	}
	b := bytes.NewBuffer(buf[:0])
	b.Grow(int(size) + bytes.MinRead)
	_, err := b.ReadFrom(content)
	return b.Bytes(), err
}
