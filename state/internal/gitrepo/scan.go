package gitrepo

import (
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// A File is what [Tree.Scan] found at a path: the file on disk, or failing that
// the one in the index. A binary file has 0 lines and a symlink has 1.
type File struct {
	Path string
	// Hash is the blob id of the content after filters and end-of-line
	// conversion. For a symlink it is "link:" and the SHA-1 of the target text.
	Hash string
	// IndexLines counts the index's blob. It equals Lines for a path that is
	// untracked or only intended to be added. It is 0 for all that git calls binary.
	IndexLines int
	Lines      int
	Size       int64
	Binary     bool // by the rule of package sourcetext, or by git's if it is untracked
	// HiddenText says that git calls it binary, though it has text.
	HiddenText bool
	Symlink    bool
}

func regularFile(name, blob string, s shape) File {
	return File{Path: name, Hash: blob, IndexLines: s.lines, Lines: s.lines, Size: s.size, Binary: s.binary}
}

func symlinkFile(name string, target []byte) File {
	hash := fmt.Sprintf("link:%x", sha1.Sum(target))
	return File{Path: name, Hash: hash, IndexLines: 1, Lines: 1, Size: int64(len(target)), Symlink: true}
}

// Scan measures the paths, tracked or not, that it has not measured before. It
// ignores paths outside the working tree or in .git. A file that lies behind a
// symlink counts as not on disk, as it does for git.
func (t *Tree) Scan(ctx context.Context, paths []string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := scan{repo: t.repo, started: time.Now(), items: make([]item, 0, len(paths))}
	for _, name := range paths {
		name = path.Clean(name)
		if _, done := t.files[name]; !done && inWorktree(name) {
			s.items = append(s.items, item{entry: t.lookup(name)})
		}
	}
	if len(s.items) == 0 {
		return nil
	}
	if len(s.items) >= manyFiles {
		t.repo.cache.load()
	}
	for _, step := range []func(context.Context) error{s.readDisk, s.applyFilters, s.dropIntents, s.readIndex} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := s.countHiddenText(ctx, t); err != nil {
		return err
	}
	if t.files == nil {
		t.files = make(map[string]File, len(s.items))
	}
	for _, it := range s.items {
		t.files[it.path] = it.file
	}
	t.repo.cache.save(t.Has)
	return nil
}

// File returns what Scan found at a path, without any I/O. It reports false if
// the path was not scanned or there is nothing to hash.
func (t *Tree) File(name string) (File, bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	file := t.files[path.Clean(name)]
	return file, file.Hash != ""
}

// Keep stores the scanned regular files that differ from the index in the object
// database, so that [Repo.Blobs] finds them by Hash until git prunes them. It
// fails if one has changed since Scan.
func (t *Tree) Keep(ctx context.Context, paths []string) error {
	var names, want []string
	d := t.repo.disk()
	for _, name := range paths {
		file, ok := t.File(name)
		if !ok || file.Symlink || file.Hash == t.lookup(file.Path).blob {
			continue
		}
		if err := d.checkRegular(file.Path); err != nil {
			return fmt.Errorf("%s has changed since it was scanned: %w", file.Path, err)
		}
		names = append(names, file.Path)
		want = append(want, file.Hash)
	}
	stored, err := t.repo.hashFiles(ctx, names, "-w")
	for i, id := range stored {
		if id != want[i] {
			return fmt.Errorf("%s has changed since it was scanned", names[i])
		}
	}
	return err
}

// A scan is one call of [Tree.Scan]. Only its first step touches every file;
// the others ask git, once each, about those that differ from the index.
type scan struct {
	repo    *Repo
	started time.Time
	items   []item
}

// An item is one path on its way through a scan.
type item struct {
	entry
	file       File
	unfiltered bool // file.Hash is of the raw bytes, and git has yet to confirm it
	asIndexed  bool // the disk holds exactly the index's blob
}

// needsBlob reports whether the item is incomplete without its index blob.
func (it *item) needsBlob() bool {
	return it.blob != "" && !it.asIndexed && (!it.symlink || !it.file.Symlink)
}

func (s *scan) readDisk(ctx context.Context) error {
	return s.repo.parallel(ctx, len(s.items), func(d *disk, i int) error {
		it := &s.items[i]
		if it.frozen {
			return nil
		}
		info, err := d.find(it.path)
		switch {
		case err != nil && it.blob == "":
			return nil // any text can be offered as a path, even one that the system rejects
		case err != nil:
		case info.Mode().IsRegular():
			err = s.readRegular(d, it, info)
		case info.Mode()&fs.ModeSymlink != 0:
			var target string
			target, err = os.Readlink(d.abs(it.path))
			if err == nil {
				it.file = symlinkFile(it.path, []byte(filepath.ToSlash(target)))
			}
		}
		if noFile(err) {
			return nil
		}
		return err
	})
}

func (s *scan) readRegular(d *disk, it *item, info fs.FileInfo) error {
	cache := &s.repo.cache
	now := stampOf(info)
	if info.Size() >= largeFile {
		cache.load()
	}
	if known, ok := cache.get(it.entry); ok && known.stamp == now && now != (stamp{}) {
		it.file = regularFile(it.path, it.blob, known.shape)
		it.asIndexed = true
		return nil
	}

	file, size, err := d.open(it.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if d.buf == nil {
		d.buf = make([]byte, bufferSize)
	}
	id := s.repo.format.hasher("blob", size)
	found, err := shapeOf(file, d.buf, id)
	if err != nil {
		return err
	}
	it.file = regularFile(it.path, hex.EncodeToString(id.Sum(nil)), found)
	it.asIndexed = it.file.Hash == it.blob
	it.unfiltered = !it.asIndexed
	if it.asIndexed && now.settled(s.started) {
		cache.put(it.path, record{blob: it.blob, shape: found, stamp: now})
	}
	return nil
}

// applyFilters has git hash the files that differ from the index. Its answers
// are never cached: they depend on configuration, attributes and other programs.
func (s *scan) applyFilters(ctx context.Context) error {
	items := s.where(func(it *item) bool { return it.unfiltered })
	paths := make([]string, len(items))
	for i, it := range items {
		paths[i] = it.path
	}
	ids, err := s.repo.hashFiles(ctx, paths)
	for i, id := range ids {
		items[i].file.Hash = id
	}
	return err
}

// dropIntents treats the files on disk that are only intended to be added as
// untracked. In the list of the index they look like empty files.
func (s *scan) dropIntents(ctx context.Context) error {
	empty := s.repo.format.emptyID("blob")
	items := s.where(func(it *item) bool { return it.blob == empty && it.file.Size > 0 })
	if len(items) == 0 {
		return nil
	}
	out, err := s.repo.git("diff-files", "-z", "--name-only", "--no-renames", "--ignore-submodules",
		"--ita-invisible-in-index", "--diff-filter=A").output(ctx)
	intended := sortedSet(split(out, "\x00"))
	for _, it := range items {
		if _, found := slices.BinarySearch(intended, it.path); found {
			it.blob = ""
		}
	}
	return err
}

// readIndex completes the items whose index blob is not what the disk holds.
func (s *scan) readIndex(ctx context.Context) error {
	items := s.where((*item).needsBlob)
	if len(items) == 0 {
		return nil
	}
	indexed := make(map[string]File, len(items))
	var unknown []entry
	for _, it := range items {
		if known, ok := s.repo.cache.get(it.entry); ok && !it.symlink {
			indexed[it.path] = regularFile(it.path, it.blob, known.shape)
		} else {
			unknown = append(unknown, it.entry)
		}
	}
	buf := make([]byte, bufferSize)
	err := s.repo.eachIndexed(ctx, unknown, func(sharing []entry, _ int64, content io.Reader) error {
		var target bytes.Buffer
		if slices.ContainsFunc(sharing, func(e entry) bool { return e.symlink }) {
			content = io.TeeReader(content, &target)
		}
		found, err := shapeOf(content, buf, nil)
		if err != nil {
			return err
		}
		for _, e := range sharing {
			if e.symlink {
				indexed[e.path] = symlinkFile(e.path, target.Bytes())
				continue
			}
			indexed[e.path] = regularFile(e.path, e.blob, found)
			s.repo.cache.put(e.path, record{blob: e.blob, shape: found})
		}
		return nil
	})
	for _, it := range items {
		if it.file.Hash == "" {
			it.file = indexed[it.path]
		}
		it.file.IndexLines = indexed[it.path].Lines
	}
	return err
}

func (s *scan) where(keep func(*item) bool) []*item {
	var items []*item
	for i := range s.items {
		if keep(&s.items[i]) {
			items = append(items, &s.items[i])
		}
	}
	return items
}
