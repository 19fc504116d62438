package surround

import (
	"cmp"
	"slices"

	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/lines"
)

const (
	// maxWhole is the length of the longest function that is shown whole.
	maxWhole = 200
	// maxOuter is the same for a function or class that only holds a changed one.
	maxOuter = 80
	// window is how many lines of a longer function are shown on each side of a change.
	window = 20
)

// The steps by which a diff is widened. The budget goes to one step in all the
// files before the next, so that a single long function cannot use it up.
const (
	stepFirstLine = iota
	stepWindow
	stepWhole
	stepOuter
	// stepsForTests is added for a test file, which is widened after all other code.
	stepsForTests
)

// A widening is some lines that would help to read a change.
type widening struct {
	file  *file
	lines lines.Set
	step  int
}

// widen sets the Context of files, adding at most budget bytes to their pages.
func widen(files []*file, budget int) {
	var wanted []widening
	narrow := make(map[*file]lines.Set)
	for _, f := range files {
		narrow[f] = f.Shown()
		wanted = append(wanted, f.widenings()...)
	}
	slices.SortStableFunc(wanted, func(a, b widening) int {
		return cmp.Or(cmp.Compare(a.step, b.step), cmp.Compare(a.lines.Len(), b.lines.Len()))
	})
	for _, w := range wanted {
		extra := w.lines.Minus(narrow[w.file]).Minus(w.file.Context)
		if size := textBytes(w.file.text, extra, gutterBytes); size > 0 && size <= budget {
			w.file.Context = w.file.Context.Union(extra)
			budget -= size
		}
	}
}

// widenings returns all that could be added for the definitions that the file's changes touch.
func (f *file) widenings() []widening {
	later := 0
	if filekind.IsTest(f.Path) {
		later = stepsForTests
	}
	var wanted []widening
	for _, t := range f.touches() {
		whole := lines.Span(t.From, t.To)
		wanted = append(wanted, widening{f, lines.Span(t.Line, t.Line), stepFirstLine})
		if t.direct {
			wanted = append(wanted, widening{f, t.changed.Grow(window, f.Lines).Intersect(whole), stepWindow + later})
		}
		switch {
		case t.direct && whole.Len() <= maxWhole:
			wanted = append(wanted, widening{f, whole, stepWhole + later})
		case whole.Len() <= maxOuter:
			wanted = append(wanted, widening{f, whole, stepOuter + later})
		}
	}
	return wanted
}
