package gitrepo

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/finecomb/finecomb/state/internal/filename"
)

// A Stamp identifies one version of a file or a directory on disk.
type Stamp [4]int64

// StampOf returns the stamp of a file that was described after some moment,
// and whether every change since that moment would show in it.
func StampOf(info fs.FileInfo, since time.Time) (Stamp, bool) {
	s := stampOf(info)
	return Stamp{s.size, s.mtime, s.ctime, int64(s.inode)}, s.settled(since)
}

// A keptAnswer is an answer, with all that it was worked out from.
type keptAnswer struct {
	Root  string
	Index Stamp
	// Names are files and directories, as the system spells them. The stamp of an absent one is zero.
	Names     []string
	Stamps    []Stamp
	Questions []question
	Answer    []byte
}

func (r *Repo) answerFile(name string) string { return filepath.Join(r.Scratch(), name+"-cache") }

// realIndex returns the file that git rewrites, which is another if the index is a symlink.
func (r *Repo) realIndex() string {
	if target, err := filepath.EvalSymlinks(r.indexFile()); err == nil {
		return target
	}
	return r.indexFile()
}

// Keep saves an answer for [Repo.Recall], unless anything that it rests on has
// changed since the witness began. It rests on the index, on every file that
// the tree tracks or has scanned, and on others, which may be directories or absent.
func (w *Witness) Keep(ctx context.Context, name string, t *Tree, others []string, answer []byte) {
	if w.blind || len(t.paths) < manyFiles {
		return
	}
	index, err := settledStamp(w.repo.realIndex(), w.started)
	if err != nil {
		return
	}
	kept := keptAnswer{Root: w.repo.Root, Index: index, Names: namesBehind(t, others), Questions: w.questions, Answer: answer}
	kept.Stamps = make([]Stamp, len(kept.Names))
	err = w.repo.parallel(ctx, len(kept.Names), func(_ *disk, i int) (err error) {
		kept.Stamps[i], err = settledStamp(kept.abs(i), w.started)
		return err
	})
	var data bytes.Buffer
	if err == nil && gob.NewEncoder(&data).Encode(kept) == nil {
		writeCache(w.repo.answerFile(name), data.Bytes())
	}
}

// namesBehind returns others, the tree's files, and the directories above them
// all. A directory's stamp shows that a file in it has come, gone or moved.
func namesBehind(t *Tree, others []string) []string {
	names := slices.DeleteFunc(slices.Clone(others), t.Has)
	for name := range t.files {
		if !t.Has(name) {
			names = append(names, filename.Raw(name))
		}
	}
	for _, name := range t.paths {
		names = append(names, filename.Raw(name))
	}
	dirs := map[string]bool{"": true}
	for _, name := range names {
		for dir := parent(name); !dirs[dir]; dir = parent(dir) {
			dirs[dir] = true
		}
	}
	// Most ways to save a file change its directory, so those come first, and a miss is quick.
	return append(slices.Sorted(maps.Keys(dirs)), names...)
}

func (k *keptAnswer) abs(i int) string { return k.Root + "/" + k.Names[i] }

// settledStamp returns the stamp of what is at a path, or the zero stamp if nothing is.
func settledStamp(path string, since time.Time) (Stamp, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return Stamp{}, nil
	}
	if err != nil {
		return Stamp{}, err
	}
	s, settled := StampOf(info, since)
	if !settled {
		return s, errChanged
	}
	return s, nil
}

// Recall returns the answer that was kept under a name, if its files are
// unchanged and git gives the same replies to its questions.
func (r *Repo) Recall(ctx context.Context, name string) ([]byte, bool) {
	now := time.Now()
	unchanged := func(path string, want Stamp) error {
		if got, err := settledStamp(path, now); err != nil || got != want {
			return errChanged
		}
		return nil
	}
	var kept keptAnswer
	err := gob.NewDecoder(bytes.NewReader(readCache(r.answerFile(name)))).Decode(&kept)
	// Only a cache that this program wrote, in this checkout, gets to ask git anything.
	if err != nil || kept.Root != r.Root || unchanged(r.realIndex(), kept.Index) != nil {
		return nil, false
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for _, q := range kept.Questions {
			if err := r.askAgain(ctx, q); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		return r.parallel(ctx, len(kept.Names), func(_ *disk, i int) error { return unchanged(kept.abs(i), kept.Stamps[i]) })
	})
	return kept.Answer, group.Wait() == nil
}
