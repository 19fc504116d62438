package run

import (
	"slices"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/op"
)

// A specialist reads only the files in which the change shows signs of its subject.

const (
	// minSigns is how many changed lines must show a sign before a specialist is called.
	minSigns = 3
	// minShare is the least that a specialist may read, in changed lines.
	minShare = 400
)

// CallsFor reports whether the change has enough signs of a specialist's subject.
func (d *Draft) CallsFor(l lens.Lens) bool {
	total := 0
	for _, file := range d.filesWithSigns(l) {
		total += file.signs
	}
	return total >= minSigns
}

// Share gives each specialist the files with most signs of its subject. Between
// them, they read no more than about the size of the diff.
func (d *Draft) Share(specialists []lens.Lens) {
	d.Shares = map[op.Lens][]string{}
	for _, l := range specialists {
		room := min(max(changedLines(d.Diff...)/len(specialists), minShare), longestSlice)
		var paths []string
		for _, file := range d.filesWithSigns(l) {
			size := changedLines(file.Source)
			if size <= room || len(paths) == 0 {
				paths = append(paths, file.Path)
				room -= size
			}
		}
		d.Shares[l.Name] = paths
	}
}

// A signedFile is a changed file, and how many of its changed lines show a sign.
type signedFile struct {
	assignment.Source
	signs int
}

// filesWithSigns returns the files that have any, those with most first. Tests and documents do not count.
func (d *Draft) filesWithSigns(l lens.Lens) []signedFile {
	var files []signedFile
	for _, s := range d.Diff {
		if filekind.IsTest(s.Path) || filekind.IsDocument(s.Path) {
			continue
		}
		file := signedFile{Source: s}
		for _, line := range d.changedText(s) {
			if l.Sign(s.Path, line) {
				file.signs++
			}
		}
		if file.signs > 0 {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b signedFile) int { return b.signs - a.signs })
	return files
}

// changedText returns a file's new and removed lines.
func (d *Draft) changedText(s assignment.Source) []string {
	var text []string
	for line := range s.Listed.All {
		text = append(text, d.diff.texts[s.Blob][line-1])
	}
	for _, cut := range s.Base.Cuts {
		text = append(text, d.diff.texts[s.Base.Blob][cut.From-1:cut.To]...)
	}
	return text
}
