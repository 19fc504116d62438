package backtest

import (
	"cmp"
	"slices"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
)

// beforeHistory is the step of all that is older than the commits being mined.
const beforeHistory = -1

// A history is the source files of the first-parent line, replayed line by line.
type history struct {
	landings []gitrepo.Landing // by step
	files    map[string]*file  // by their name at the step being replayed
	defects  []*defect
	isSource func(path string) bool
}

// A file is one source file, followed through its renames.
type file struct {
	firstPath string
	// lines reach only as far as the last line that an edit has come near.
	lines []*line
	edits []fileEdit
	// removals count the lines that were written at one step and removed at another.
	removals map[lifetime]int
}

type lifetime struct{ written, removed int }

// A fileEdit is what one step did to a file.
type fileEdit struct {
	step  int
	path  string // afterwards; "" if it deleted the file
	hunks lines.Hunks
	added int
}

// A line is one line of a file, for as long as no edit touches it.
type line struct {
	text    string // "" if it is older than the history
	written int    // the step that put it here
	// origin is the step that first wrote its substance. It is older than written
	// if the line was only moved, or reworded a little.
	origin int
}

// unknownLine stands for every line that is older than the history.
var unknownLine = &line{written: beforeHistory, origin: beforeHistory}

// replay applies every landing in turn, and collects the defects that they fix.
func replay(landings []gitrepo.Landing) *history {
	h := &history{landings: landings, files: make(map[string]*file), isSource: sourceFilter(landings)}
	for step, landing := range landings {
		var edits []gitrepo.Edit
		for _, edit := range landing.Edits {
			// A file that is renamed out of the source has left it, as if deleted.
			if h.isSource(cmp.Or(edit.Path, edit.OldPath)) {
				edits = append(edits, edit)
			} else {
				delete(h.files, edit.OldPath)
			}
		}
		if d := h.defectFixedAt(step, edits); d != nil {
			h.defects = append(h.defects, d)
		}
		h.apply(step, edits)
	}
	return h
}

// fileBefore returns the file that an edit is about to change.
func (h *history) fileBefore(edit gitrepo.Edit) *file {
	f := h.files[edit.OldPath]
	if f == nil {
		f = &file{firstPath: edit.OldPath, removals: make(map[lifetime]int)}
	}
	if edit.OldPath != "" {
		h.files[edit.OldPath] = f
	}
	return f
}

func (h *history) apply(step int, edits []gitrepo.Edit) {
	files := make([]*file, len(edits))
	removed := make(removedLines)
	for i, edit := range edits {
		files[i] = h.fileBefore(edit)
		removed.add(files[i], edit)
	}
	for _, edit := range edits {
		delete(h.files, edit.OldPath)
	}
	for i, edit := range edits {
		files[i].apply(step, edit, removed)
		if edit.Path != "" {
			h.files[edit.Path] = files[i]
		}
	}
}

func (f *file) apply(step int, edit gitrepo.Edit, removed removedLines) {
	record := fileEdit{step: step, path: edit.Path}
	for _, hunk := range edit.Hunks {
		record.hunks = append(record.hunks, hunk.Hunk)
		record.added += hunk.Added
	}
	f.edits = append(f.edits, record)

	// From the end, so that the numbers of the hunks still to come stay true.
	for _, hunk := range slices.Backward(edit.Hunks) {
		start := hunk.Old - 1
		end := start + hunk.Removed
		for len(f.lines) < end {
			f.lines = append(f.lines, unknownLine)
		}
		replaced := f.lines[start:end]
		for _, old := range replaced {
			f.removals[lifetime{written: old.written, removed: step}]++
		}
		f.lines = slices.Replace(f.lines, start, end, newLines(step, hunk, replaced, removed)...)
	}
}

// line returns the line with a number, as of the step being replayed.
func (f *file) line(number int) *line {
	if number < 1 || number > len(f.lines) {
		return unknownLine
	}
	return f.lines[number-1]
}

// pathAt returns the file's name after a step, or "" if it did not exist then.
func (f *file) pathAt(step int) string {
	for _, edit := range slices.Backward(f.edits) {
		if edit.step <= step {
			return edit.path
		}
	}
	return f.firstPath
}

// numberAt returns where a line stood after the step earlier, given its number
// just before the step later. The line must have existed all that time.
func (f *file) numberAt(earlier, later, number int) int {
	for _, edit := range slices.Backward(f.edits) {
		if earlier < edit.step && edit.step < later {
			number = edit.hunks.Reversed().Follow(number)
		}
	}
	return number
}

// changedLines estimates the size of the file's diff between two steps. A line
// that was written and removed again between them does not show in it.
func (f *file) changedLines(base, head int) int {
	changed := 0
	for _, edit := range f.edits {
		if base < edit.step && edit.step <= head {
			changed += edit.added
		}
	}
	for life, count := range f.removals {
		switch {
		case life.removed <= base || life.removed > head:
		case life.written <= base:
			changed += count
		default:
			changed -= count
		}
	}
	return changed
}
