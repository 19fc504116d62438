package backtest

import (
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

// A large fix also changes lines that were not at fault. A commit that names
// what it fixes is trusted further, and a revert at any size.
const (
	maxBlamedLines = 40
	maxBlamedFiles = 3
	maxNamedLines  = 150
	// reach is how far from a fix's hunk, in lines, the faulty line is looked for.
	reach = 3
)

// A defect is the lines that one commit found at fault.
type defect struct {
	fixed   int // the step of the fix
	minedBy string
	faults  []fault
	// paths are the source files of the fix, under their old and new names.
	paths []string
}

// A fault is one faulty line.
type fault struct {
	file   *file
	number int // just before the fix
	line
}

// defectFixedAt returns the defect that a step fixes, or nil. The edits are
// those that it makes to source, and must not have been applied yet.
func (h *history) defectFixedAt(step int, edits []gitrepo.Edit) *defect {
	if len(edits) == 0 {
		return nil
	}
	claim, isFix := readClaim(h.landings[step])
	if !isFix {
		return nil
	}
	d := &defect{fixed: step, minedBy: claim.minedBy}
	var nearby []fault
	size := 0
	for _, edit := range edits {
		d.paths = append(d.paths, edit.OldPath, edit.Path)
		for _, hunk := range edit.Hunks {
			if codeOf(hunk.OldText) == codeOf(hunk.NewText) {
				continue
			}
			size += hunk.Added + hunk.Removed
			if edit.OldPath == "" {
				continue
			}
			f := h.fileBefore(edit)
			changed := f.changedBy(hunk)
			if len(changed) == 0 {
				changed = f.around(hunk)
			}
			d.faults = append(d.faults, changed...)
			nearby = append(nearby, f.around(hunk)...)
		}
	}
	d.paths = slices.DeleteFunc(d.paths, func(name string) bool { return name == "" })

	switch {
	case claim.minedBy == byBlame && (size > maxBlamedLines || len(edits) > maxBlamedFiles):
		return nil
	case claim.minedBy != byRevert && size > maxNamedLines:
		return nil
	case claim.minedBy != byBlame:
		d.faults = h.writtenBy(claim.accused, d.faults)
		if len(d.faults) == 0 {
			d.faults = h.writtenBy(claim.accused, nearby)
		}
	}
	if len(d.faults) == 0 {
		return nil
	}
	return d
}

// changedBy returns the lines of code that a hunk removes or changes.
func (f *file) changedBy(hunk gitrepo.TextHunk) []fault {
	var faults []fault
	for i, text := range hunk.OldText {
		if isCode(text) {
			faults = append(faults, fault{file: f, number: hunk.Old + i, line: *f.line(hunk.Old + i)})
		}
	}
	return faults
}

// around returns the nearest line of code on each side of a hunk. For a fix that
// only adds lines, they mark the place where something was missing.
func (f *file) around(hunk gitrepo.TextHunk) []fault {
	var faults []fault
	look := func(number, direction int) {
		for range reach {
			// The length of a file is known only if the history saw it created.
			if number < 1 || number > len(f.lines) && f.firstPath == "" {
				return
			}
			l := f.line(number)
			if l == unknownLine || isCode(l.text) {
				faults = append(faults, fault{file: f, number: number, line: *l})
				return
			}
			number += direction
		}
	}
	look(hunk.Old-1, -1)
	look(hunk.Old+hunk.Removed, +1)
	return faults
}

// writtenBy returns the faults that come from the accused commits. The fix's
// author has said that the defect began there, even if the line is older.
func (h *history) writtenBy(accused []string, faults []fault) []fault {
	var kept []fault
	for _, f := range faults {
		if h.isOneOf(f.written, accused) {
			f.origin = f.written
		}
		if h.isOneOf(f.origin, accused) {
			kept = append(kept, f)
		}
	}
	return kept
}

// isOneOf reports whether a step landed one of some commits, given by short ids.
func (h *history) isOneOf(step int, ids []string) bool {
	if step == beforeHistory {
		return false
	}
	landing := h.landings[step]
	return slices.ContainsFunc(ids, func(id string) bool {
		isIt := func(commit gitrepo.Message) bool { return strings.HasPrefix(commit.ID, id) }
		return isIt(landing.Message) || slices.ContainsFunc(landing.Merged, isIt)
	})
}

// faultsIn returns the faulty lines that came in after base and stand at head.
// It returns none unless they are most of the defect, and the fix came later.
func (d *defect) faultsIn(base, head int) []fault {
	if d.fixed <= head {
		return nil
	}
	var inside []fault
	for _, f := range d.faults {
		if base < f.origin && f.written <= head {
			inside = append(inside, f)
		}
	}
	if 3*len(inside) < 2*len(d.faults) {
		return nil
	}
	return inside
}
