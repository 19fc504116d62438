package disktest

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A node is a file or a directory; nil is neither.
type node struct {
	dir    bool
	data   []byte
	synced int // how much of data
}

// An entry is an atomic change to names, which lasts once dir is synced.
type entry struct {
	names  map[string]*node
	dir    string
	synced bool
}

// A journal knows what a power cut can take back.
type journal struct {
	first, now map[string]*node // of each name that was changed
	entries    []entry
}

// at returns what is at a name. What was there from the start counts as synced.
func (j *journal) at(name string) *node {
	if n, ok := j.now[name]; ok {
		return n
	}
	info, err := os.Lstat(name)
	if err != nil {
		return nil
	}
	data, _ := os.ReadFile(name) // a directory has none
	return &node{dir: info.IsDir(), data: data, synced: len(data)}
}

// set runs an operation that changes names. It lasts once the directory of
// target is synced.
func (j *journal) set(names map[string]*node, target string, run func() error) error {
	if j.first == nil {
		j.first = map[string]*node{}
		j.now = map[string]*node{}
	}
	before := map[string]*node{}
	for name := range names {
		if _, known := j.first[name]; !known {
			before[name] = j.at(name)
		}
	}
	if err := run(); err != nil {
		return err
	}
	maps.Copy(j.first, before)
	maps.Copy(j.now, names)
	j.entries = append(j.entries, entry{names: names, dir: filepath.Dir(target)})
	return nil
}

func (j *journal) sync(dir string) {
	for i, e := range j.entries {
		j.entries[i].synced = e.synced || e.dir == dir
	}
}

// Lose leaves the files as a power cut could: without the bytes that were not
// synced, and without some of the changes to directories that were not. The
// i-th of those is kept if bit i of keep is set. It returns their number.
func (d *Disk) Lose(keep uint64) (unsynced int, err error) {
	j := &d.journal
	left := maps.Clone(j.first)
	for _, e := range j.entries {
		if e.synced || keep>>unsynced&1 == 1 {
			maps.Copy(left, e.names)
		}
		if !e.synced {
			unsynced++
		}
	}
	// Children come first, so that they go with a directory that is lost.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(left))) {
		switch n := left[name]; {
		case n == nil && j.now[name] == nil && j.first[name] != nil && j.first[name].dir:
			_ = os.Remove(name) // it was empty then, but may have got a file back
		case n == nil:
			err = errors.Join(err, os.RemoveAll(name))
		case n.dir:
			err = errors.Join(err, os.MkdirAll(name, 0o777))
		case n != j.now[name] || n.synced < len(n.data):
			_ = os.Remove(name) // it may be a hard link by now, and writing through it would change another file
			err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, n.data[:n.synced], 0o666))
		}
	}
	return unsynced, err
}
