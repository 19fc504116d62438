package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/internal/surround"
	"github.com/finecomb/finecomb/state/op"
)

// This file cuts a diff into slices, each as much as one reviewer reads with care.

const (
	// SliceLines is the size that a slice aims at, in changed lines.
	SliceLines = 1300
	// longestSlice is the size above which one more slice is made, or a file is divided.
	longestSlice = 1600
	// longestWhole is the most changed lines that one reader of a whole change is given.
	longestWhole = 12000
)

// Slice makes the run's reviewers read it slice by slice, with the rest of each
// changed function, and finds the uses of what it changes. Call it once the Diff is final.
func (d *Draft) Slice(ctx context.Context) error {
	var around surround.Result
	err := d.engine.fetching(ctx, "", d.Tip(), func() (err error) {
		around, err = surround.Gather(ctx, d.engine.Repo, d.Tip(), d.Diff, d.diff.texts)
		return err
	})
	d.Slices = slicesOf(around.Diff)
	d.Context.Uses = around.Uses
	return err
}

// partsOf returns the reading lists of a lens, one for each of its reviewers.
func (r *Run) partsOf(name op.Lens) [][]assignment.Source {
	r.loadLists()
	if paths, ok := r.Shares[name]; ok {
		share := slices.DeleteFunc(slices.Clone(r.Diff), func(s assignment.Source) bool { return !slices.Contains(paths, s.Path) })
		return assignment.Split(share, assignment.DefaultCeiling)
	}
	if lens.Find(name).ReadsWhole {
		return assignment.Split(r.Diff, longestWhole)
	}
	if r.Slices != nil {
		return r.Slices
	}
	return assignment.Split(r.Diff, assignment.DefaultCeiling)
}

// answersFor reports whether a reviewer is the one of its lens that deals with
// a file. The first deals with the files that are in no part.
func (r *Run) answersFor(w *assignment.Assignment, path string) bool {
	return w.Shards == 0 || assignment.ShardOf(r.partsOf(w.Lens), path) == w.Shard-1
}

// changedLines counts the new and the removed lines of a reading list.
func changedLines(list ...assignment.Source) int {
	n := 0
	for _, s := range list {
		n += s.Listed.Len()
		for _, cut := range s.Base.Cuts {
			n += cut.To - cut.From + 1
		}
	}
	return n
}

// sliceCount is how many slices that many changed lines make.
func sliceCount(lines int) int {
	nearest := (lines + SliceLines/2) / SliceLines
	return max(nearest, fewestSlices(lines), 1)
}

func fewestSlices(lines int) int { return (lines + longestSlice - 1) / longestSlice }

// slicesOf cuts a diff into slices of even size. It keeps the files in the order
// of their directories, and each with its tests. There is always at least one slice.
func slicesOf(diff []assignment.Source) [][]assignment.Source {
	linesLeft := changedLines(diff...)
	slicesLeft := sliceCount(linesLeft)
	var all [][]assignment.Source
	var current []assignment.Source
	size := 0
	for _, piece := range piecesOf(diff) {
		pieceSize := changedLines(piece...)
		// End the slice if that leaves it nearer to its share than taking the piece would.
		full := slicesLeft > 1 && size+pieceSize/2 > linesLeft/slicesLeft
		sameFile := len(current) > 0 && current[len(current)-1].Path == piece[0].Path
		if len(current) > 0 && (full || sameFile) {
			all = append(all, current)
			linesLeft -= size
			// A slice that came out short is made up for by the others, unless that would make them much too long.
			slicesLeft = max(slicesLeft-1, fewestSlices(linesLeft-SliceLines/4))
			current = nil
			size = 0
		}
		current = append(current, piece...)
		size += pieceSize
	}
	return append(all, current)
}

// piecesOf returns what must not be parted, in order: a file with its tests, or
// where those are too long for a slice, one file or a part of one.
func piecesOf(diff []assignment.Source) [][]assignment.Source {
	var pieces [][]assignment.Source
	for _, family := range familiesOf(diff) {
		if changedLines(family...) <= longestSlice {
			pieces = append(pieces, family)
			continue
		}
		for _, file := range family {
			parts := sliceCount(changedLines(file))
			linesOfPart := max((file.Listed.Len()+parts-1)/parts, 1)
			for _, part := range file.Divide(linesOfPart) {
				pieces = append(pieces, []assignment.Source{part})
			}
		}
	}
	return pieces
}

// familiesOf groups each file with its tests and its header, and orders the groups by directory.
func familiesOf(diff []assignment.Source) [][]assignment.Source {
	type placed struct {
		assignment.Source
		filekind.Place
	}
	var paths []string
	for _, s := range diff {
		paths = append(paths, s.Path)
	}
	var files []placed
	for i, place := range filekind.Places(paths) {
		files = append(files, placed{diff[i], place})
	}
	byPlace := func(a, b placed) int {
		return cmp.Or(strings.Compare(a.Home, b.Home), strings.Compare(a.Subject, b.Subject))
	}
	slices.SortStableFunc(files, byPlace)

	var families [][]assignment.Source
	for i, file := range files {
		if i == 0 || byPlace(files[i-1], file) != 0 {
			families = append(families, nil)
		}
		last := len(families) - 1
		families[last] = append(families[last], file.Source)
	}
	return families
}
