package gitrepo

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"path/filepath"
	"slices"
	"time"
)

// A Sieve is a question about files, to which most give no answer.
type Sieve struct {
	// Name names its cache. Give it another when Catch changes its meaning.
	Name string
	// Key spells out all that Catch asks of a file, besides its content.
	Key func(path string) string
	// Catch is called as Each calls its function, and reports whether the file has an answer.
	Catch func(path string, data []byte) bool
}

// A pass says that one version of a file went through a sieve.
type pass [16]byte

// Sift is Each, but skips the files that went through the sieve before and are
// unchanged. It returns the paths of all that went through, then or now.
func (t *Tree) Sift(ctx context.Context, paths []string, s Sieve) (through []string, err error) {
	file := filepath.Join(t.repo.Scratch(), s.Name+"-cache")
	cached := len(paths) >= manyFiles
	var stored []byte
	passes := make([]pass, len(paths))
	if cached {
		stored = readCache(file)
		if err := t.fillPasses(ctx, passes, paths, s); err != nil {
			return nil, err
		}
	}
	known := make(map[pass]bool, len(stored)/len(pass{}))
	for rest := stored; len(rest) >= len(pass{}); rest = rest[len(pass{}):] {
		known[pass(rest)] = true
	}
	went := make([]bool, len(paths))
	places := map[string]int{}
	for i, p := range passes {
		went[i] = known[p] && t.Has(paths[i])
		if !went[i] {
			places[paths[i]] = i
		}
	}
	// The stamps were taken first, so a file that has changed meanwhile never shows its pass again.
	err = t.Each(ctx, slices.Sorted(maps.Keys(places)), 0, func(path string, data []byte) { went[places[path]] = !s.Catch(path, data) })
	var kept []byte
	for i, p := range passes {
		if went[i] {
			through = append(through, paths[i])
		}
		if went[i] && p != (pass{}) {
			kept = append(kept, p[:]...)
		}
	}
	if err == nil && !slices.Equal(kept, stored) {
		writeCache(file, kept)
	}
	return through, err
}

// fillPasses gives each file the pass that it would get, if a stamp can vouch for its content.
func (t *Tree) fillPasses(ctx context.Context, passes []pass, paths []string, s Sieve) error {
	started := time.Now()
	return t.repo.parallel(ctx, len(paths), func(d *disk, i int) error {
		if info, err := d.find(paths[i]); err == nil && info.Mode().IsRegular() && stampOf(info).settled(started) {
			now := stampOf(info)
			d.buf = append(append(append(d.buf[:0], paths[i]...), 0), s.Key(paths[i])...)
			for _, n := range [...]int64{now.size, now.mtime, now.ctime, int64(now.inode)} {
				d.buf = binary.LittleEndian.AppendUint64(d.buf, uint64(n))
			}
			sum := sha256.Sum256(d.buf)
			passes[i] = pass(sum[:])
		}
		return nil
	})
}
