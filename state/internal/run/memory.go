package run

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/op"
)

// This file compares a draft with an earlier run: which lines are new since.

// A memory is what a later run needs to tell which lines are new. It holds
// digests, not commits: those are gone after a rebase and a garbage collection.
type memory struct {
	Format int                       `json:"format"`
	Files  map[string]rememberedFile `json:"files"`
}

type rememberedFile struct {
	// Lines has a digest for each line, joined by spaces.
	Lines string `json:"lines"`
	// Reviewed holds the lines that were part of the change.
	Reviewed lines.Set `json:"reviewed"`
	// Removed has a digest for each stretch of lines that the change took out.
	Removed []string `json:"removed,omitempty"`
}

func lineDigests(text []string) []string {
	list := make([]string, len(text))
	for i, line := range text {
		list[i] = finding.Digest([]byte(line))
	}
	return list
}

func fingerprint(text []string) string { return strings.Join(lineDigests(text), " ") }

func (d *Draft) digestOfRemoved(oldBlob string, from, to int) string {
	return finding.Digest([]byte(strings.Join(d.diff.texts[oldBlob][from-1:to], "\n")))
}

func (d *Draft) memory() memory {
	m := memory{Format: format, Files: map[string]rememberedFile{}}
	for i, p := range d.diff.patches {
		if d.Files[i].Unserved != "" {
			continue
		}
		text := d.diff.texts[p.Blob]
		hunks := d.diff.hunks(p)
		file := rememberedFile{Lines: fingerprint(text), Reviewed: hunks.Changed(len(text))}
		for _, h := range hunks {
			if h.Removed > 0 {
				file.Removed = append(file.Removed, d.digestOfRemoved(p.OldBlob, h.Old, h.Old+h.Removed-1))
			}
		}
		m.Files[p.Path] = file
	}
	return m
}

// A Sequel is a draft seen as the continuation of an earlier run.
type Sequel struct {
	// Last is that earlier run.
	Last Header
	// Undone lists the files whose change it saw, and which has been taken back since.
	Undone []string
	// Fresh is the part of the diff that it did not see, and NewLines counts the lines of that.
	Fresh    []assignment.Source
	NewLines int
}

// Follow compares the draft with the latest finished run that accept takes, and
// marks each file's new lines. It returns nil if there is no such run.
func (d *Draft) Follow(ctx context.Context, accept func(*Header) bool) (*Sequel, error) {
	var sequel *Sequel
	var seen memory
	err := d.engine.view(ctx, func(f files) error {
		recent, err := f.recent()
		for _, h := range slices.Backward(recent) {
			if !accept(&h) {
				continue
			}
			// A damaged run is not worth stopping a new one for, and what was decoded of it does not count.
			seen = memory{}
			if f.decode(memoryPath(h.ID), &seen) == nil {
				sequel = &Sequel{Last: h}
				break
			}
		}
		return err
	})
	if err != nil || sequel == nil {
		return nil, err
	}
	return sequel, d.compareWith(ctx, sequel, seen)
}

func (d *Draft) compareWith(ctx context.Context, sequel *Sequel, seen memory) (err error) {
	sequel.Undone, err = d.undone(ctx, seen)
	if err != nil {
		return err
	}
	for _, s := range d.Diff {
		s = d.unseenPart(s, seen)
		sequel.NewLines += s.Listed.Len()
		d.File(s.Path).NewLines = s.Listed.String()
		if s.Owed() {
			sequel.Fresh = append(sequel.Fresh, s)
		}
	}
	return nil
}

// undone lists the files that the last run served and this one does not, unless they are still
// as they were reviewed. A file is so if the base has taken its change in.
func (d *Draft) undone(ctx context.Context, seen memory) ([]string, error) {
	left := maps.Clone(seen.Files)
	maps.DeleteFunc(left, func(name string, _ rememberedFile) bool { return !d.diff.covers(name) })
	for _, s := range d.Diff {
		delete(left, s.Path)
		delete(left, s.Base.Path)
	}
	if len(left) == 0 {
		return nil, nil
	}
	var paths []string
	for name := range left {
		paths = append(paths, d.newName(name))
	}
	texts, err := d.linesAtTip(ctx, paths)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(left, func(name string, file rememberedFile) bool { return fingerprint(texts[d.newName(name)]) == file.Lines })
	return slices.Sorted(maps.Keys(left)), nil
}

// linesAtTip returns the lines of some files as a diff shows them: in their encoding, and a symlink as its target.
func (d *Draft) linesAtTip(ctx context.Context, paths []string) (map[string][]string, error) {
	repo := d.engine.Repo
	entries, err := repo.EntriesAt(ctx, d.Tip())
	if err != nil {
		return nil, err
	}
	wanted := map[string]bool{}
	for _, path := range paths {
		wanted[path] = true
	}
	entries = slices.DeleteFunc(entries, func(e gitrepo.TreeEntry) bool { return e.Submodule || !wanted[e.Path] })
	var ids []string
	for _, e := range entries {
		ids = append(ids, e.ID)
	}
	var blobs map[string][]byte
	err = d.engine.fetching(ctx, "", d.Tip(), func() (err error) {
		blobs, err = repo.ComparableBlobs(ctx, ids)
		if err == nil && len(blobs) < len(ids) {
			err = repo.MustHaveContent(ctx, d.Tip())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if sourcetext.AllPlain(blobs) {
		paths = nil
	}
	encodings, err := repo.EncodingsAt(ctx, d.Tip(), paths)
	if err != nil {
		return nil, err
	}
	texts := map[string][]string{}
	for _, e := range entries {
		text, _ := sourcetext.Read(e.Path, blobs[e.ID], encodings[e.Path])
		texts[e.Path] = text.Lines
	}
	return texts, nil
}

// unseenPart narrows a file's change to what the last run did not see, and the
// places of open findings whose code has changed.
func (d *Draft) unseenPart(s assignment.Source, seen memory) assignment.Source {
	name := s.Path
	if _, ok := seen.Files[name]; !ok {
		name = s.Base.Path
	}
	old, ok := seen.Files[name]
	if !ok {
		return s
	}
	before := strings.Fields(old.Lines)
	edits := lines.Diff(before, lineDigests(d.diff.texts[s.Blob]))
	fresh := s.Listed.Minus(edits.Carry(old.Reviewed, s.Lines))
	// Taking back a part of the change leaves no line in the diff, and is a change all the same.
	for _, h := range edits {
		edit := lines.Hunks{h}
		if len(edit.Reversed().Changed(len(before)).Intersect(old.Reviewed)) > 0 {
			fresh = fresh.Union(edit.Changed(s.Lines))
		}
	}
	for _, f := range d.Carried {
		if f.Edited && f.CodeState == op.CitedChanged && f.File == s.Path && f.Line > 0 && f.Line <= s.Lines {
			fresh = fresh.Union(lines.Span(f.Line, f.Line))
		}
	}
	// Removed lines are shown again only if they are new, or lie beside what is.
	base := *s.Base
	base.Cuts = nil
	for _, cut := range s.Base.Cuts {
		beside := lines.Span(cut.At-1, cut.At)
		if !slices.Contains(old.Removed, d.digestOfRemoved(base.Blob, cut.From, cut.To)) {
			fresh = fresh.Union(beside.Intersect(s.Listed))
		} else if len(fresh.Intersect(beside)) == 0 {
			continue
		}
		base.Cuts = append(base.Cuts, cut)
	}
	s.Base = &base
	s.Require(fresh)
	s.RequireRemoved()
	return s
}
