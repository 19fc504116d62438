package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// A Tx is one transaction's view of the checkout. It is safe for concurrent
// use, and valid until the function that it was given to returns.
//
// Paths are slash-separated and relative to the root. One that leaves the root,
// enters .git or passes through a symlink is refused with [ErrUnsafePath].
// Methods that return no error report theirs by failing the transaction.
type Tx struct {
	store *Store

	mu      sync.Mutex
	files   map[string]*file    // read or written
	written map[string]*file    // those of files that were set
	probes  map[string]bool     // answers of Exists
	dirs    map[string][]string // listings, as found on disk
	err     error               // the first failure that could not be returned
	diskErr error               // the first read that the disk failed
	partial bool                // some file or directory could not be read
}

// A file is a path's version on disk and its version in the transaction.
type file struct{ before, after version }

func (f *file) changed() bool { return !f.before.sameContent(f.after) }

func newTx(s *Store) *Tx {
	return &Tx{
		store:   s.forOnePass(),
		files:   map[string]*file{},
		written: map[string]*file{},
		probes:  map[string]bool{},
		dirs:    map[string][]string{},
	}
}

// Read returns a file's content, as first read or last written in this
// transaction. The caller must not change it. The error wraps
// [io/fs.ErrNotExist] if the file is absent and [ErrTooLarge] if it exceeds 64 MiB.
func (t *Tx) Read(path string) ([]byte, error) {
	f, err := t.open(path)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()

	if !f.after.Exists {
		return nil, notExist(path)
	}
	return slices.Clip(f.after.Data), nil
}

// ReadString is Read without a copy: a large record would otherwise be in memory twice.
func (t *Tx) ReadString(path string) (string, error) {
	data, err := t.Read(path)
	return unsafe.String(unsafe.SliceData(data), len(data)), err // nobody changes what Read returns
}

// Exists reports whether a regular file is at path. None is at an unsafe path.
func (t *Tx) Exists(path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()

	name, err := clean(path)
	if err != nil {
		return false
	}
	if f, ok := t.files[name]; ok {
		return f.after.Exists
	}
	exists, ok := t.probes[name]
	if !ok {
		exists, err = t.store.isFile(name)
		t.err = cmp.Or(t.err, err)
		t.probes[name] = exists
	}
	return exists
}

// List returns the sorted names of the regular files in dir, taking this
// transaction's writes into account. A missing directory is empty.
func (t *Tx) List(dir string) ([]string, error) { return t.ListPrefix(dir, "") }

// ListPrefix is List for the names that begin with prefix. Once the directory
// has been read, it takes no longer in a large one.
func (t *Tx) ListPrefix(dir, prefix string) ([]string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	dir, err := clean(dir)
	if err != nil {
		return nil, err
	}
	onDisk, ok := t.dirs[dir]
	if !ok {
		onDisk, err = t.store.list(dir)
		if err != nil {
			t.partial = true
			return nil, err
		}
		t.dirs[dir] = onDisk
	}

	var names []string
	first, _ := slices.BinarySearch(onDisk, prefix)
	for _, name := range onDisk[first:] {
		if !strings.HasPrefix(name, prefix) {
			break
		}
		names = append(names, name)
	}
	for name, f := range t.written {
		if path.Dir(name) != dir || !strings.HasPrefix(path.Base(name), prefix) {
			continue
		}
		switch i, listed := slices.BinarySearch(names, path.Base(name)); {
		case f.after.Exists && !listed:
			names = slices.Insert(names, i, path.Base(name))
		case !f.after.Exists && listed:
			names = slices.Delete(names, i, i+1)
		}
	}
	return names, nil
}

// Write sets a file's content to data, which the caller must not change. The
// commit makes missing directories, keeps an existing file's mode and leaves
// identical content alone. It fails with [ErrTooLarge] if the old or new content
// exceeds 64 MiB.
func (t *Tx) Write(path string, data []byte) {
	t.set(path, version{Exists: true, Data: data})
}

// WriteString is Write without a copy.
func (t *Tx) WriteString(path, text string) {
	t.Write(path, unsafe.Slice(unsafe.StringData(text), len(text))) // nobody changes what was written
}

// Remove deletes a file, if it exists, and the directories that this empties.
func (t *Tx) Remove(path string) {
	t.set(path, version{})
}

// Seen returns the paths of the files and directories that the transaction has
// looked at, present or not, and whether all of them could be read.
func (t *Tx) Seen() (paths []string, sound bool) {
	t.mu.Lock()
	defer t.mu.Unlock()

	paths = slices.AppendSeq(paths, maps.Keys(t.dirs))
	paths = slices.AppendSeq(paths, maps.Keys(t.probes))
	paths = slices.AppendSeq(paths, maps.Keys(t.files))
	return paths, !t.partial && t.err == nil
}

// Changed returns the sorted paths that the commit will change.
func (t *Tx) Changed() []string {
	t.mu.Lock()
	defer t.mu.Unlock()

	var names []string
	for name, f := range t.written {
		if f.changed() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (t *Tx) set(path string, v version) {
	f, err := t.open(path)
	t.mu.Lock()
	defer t.mu.Unlock()

	if err != nil {
		t.err = cmp.Or(t.err, err)
		return
	}
	v.Mode = f.before.Mode
	name, _ := clean(path) // open has accepted it
	f.after = v
	t.written[name] = f
}

// open returns the transaction's entry for path, loading it on first use. It
// does not hold the mutex meanwhile, so that files can be read in parallel.
func (t *Tx) open(path string) (*file, error) {
	name, err := clean(path)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	f := t.files[name]
	t.mu.Unlock()
	if f != nil {
		return f, nil
	}

	v, err := t.store.load(name)
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.partial = true
		// A caller may take the file for damaged, and go on without it.
		if !isUnusable(err) && !errors.Is(err, fs.ErrPermission) {
			t.diskErr = cmp.Or(t.diskErr, err)
		}
		return nil, err
	}
	if t.files[name] == nil {
		t.files[name] = &file{before: v, after: v}
	}
	return t.files[name], nil
}

// run calls fn, and reports why its work cannot be committed, if it cannot.
func (t *Tx) run(fn func(*Tx) error) error {
	err := fn(t)
	if err = cmp.Or(t.diskErr, err, t.err); err != nil {
		return err
	}
	for _, name := range t.Changed() {
		if len(t.files[name].after.Data) > maxFileSize {
			return tooLarge(name)
		}
	}
	return nil
}

func (t *Tx) changes() []change {
	var changes []change
	for _, name := range t.Changed() {
		f := t.files[name]
		changes = append(changes, change{Path: name, Before: f.before, after: f.after})
	}
	return changes
}

// verify fails with [ErrConflict] unless all that the transaction saw is still
// on disk. It compares contents, since a quick edit can keep a file's size and
// time. A file that is about to be replaced is read whatever its stamp says.
func (t *Tx) verify() error {
	s := t.store.forOnePass()
	buf := make([]byte, compareSize)
	for _, dir := range slices.Sorted(maps.Keys(t.dirs)) {
		if names, err := s.list(dir); err != nil || !slices.Equal(names, t.dirs[dir]) {
			return conflict(dir, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.probes)) {
		if exists, err := s.isFile(name); err != nil || exists != t.probes[name] {
			return conflict(name, err)
		}
	}
	for _, name := range t.Changed() {
		s.memory.expect(name, t.files[name].after)
	}
	for _, name := range slices.Sorted(maps.Keys(t.files)) {
		if same, err := s.holds(name, t.files[name].before, buf); !same {
			return conflict(name, err)
		}
	}
	return nil
}

func conflict(name string, cause error) error {
	return errors.Join(fmt.Errorf("%s: %w", name, ErrConflict), cause)
}
