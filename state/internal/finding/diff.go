package finding

import (
	"slices"

	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

const (
	// diffContext is how many lines of its own file stand on each side of a finding in its diff.
	diffContext = 3
	// maxDiffContext bounds those together with the other file's lines among them.
	maxDiffContext = 12
)

// WholeDiff returns every line of two versions of a file, in the order of a unified diff.
func WholeDiff(before, after []string) []op.DiffLine {
	var diff []op.DiffLine
	oldLine := 1
	newLine := 1
	keepUntil := func(end int) {
		for newLine < end {
			diff = append(diff, op.DiffLine{Old: oldLine, New: newLine, Text: after[newLine-1]})
			oldLine++
			newLine++
		}
	}
	for _, h := range lines.Diff(before, after) {
		keepUntil(h.New)
		for range h.Removed {
			diff = append(diff, op.DiffLine{Old: oldLine, Text: before[oldLine-1]})
			oldLine++
		}
		for range h.Added {
			diff = append(diff, op.DiffLine{New: newLine, Text: after[newLine-1]})
			newLine++
		}
	}
	keepUntil(len(after) + 1)
	return diff
}

// AddDiff gives a finding that has its code the part of its file's WholeDiff around the
// cited lines. It gives none if the file does not have those lines.
func AddDiff(f *op.ShownFinding, whole []op.DiffLine) {
	if f.Code == nil {
		return
	}
	numberOf := func(l op.DiffLine) int {
		if f.Side == op.SideBase {
			return l.Old
		}
		return l.New
	}
	first := slices.IndexFunc(whole, func(l op.DiffLine) bool { return numberOf(l) == f.CitedFrom })
	last := slices.IndexFunc(whole, func(l op.DiffLine) bool { return numberOf(l) == f.CitedTo })
	if first < 0 || last < 0 || shownLine(whole[first].Text) != f.Code.Lines[f.CitedFrom-f.Code.Line] {
		return
	}
	// widen moves an end of the excerpt outwards, by steps of 1 or -1.
	widen := func(end, step int) int {
		own := 0
		for range maxDiffContext {
			if own == diffContext || end+step < 0 || end+step == len(whole) {
				break
			}
			end += step
			if numberOf(whole[end]) > 0 {
				own++
			}
		}
		return end
	}
	for _, l := range whole[widen(first, -1) : widen(last, 1)+1] {
		l.Text = shownLine(l.Text)
		l.Cited = numberOf(l) >= f.CitedFrom && numberOf(l) <= f.CitedTo
		f.Diff = append(f.Diff, l)
	}
}
