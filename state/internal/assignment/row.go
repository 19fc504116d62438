package assignment

import (
	"iter"

	"github.com/finecomb/finecomb/state/internal/lines"
)

// A row is one line of a page: a line of the file, or a removed one.
type row struct {
	line    int
	removed bool
}

// A run is rows that follow each other on one side of a change.
type run struct {
	lines.Range
	removed bool
	// first is the number of the file's rows before the run.
	first int
}

func (r run) rowOf(line int) int { return r.first + line - r.From }

// runs returns the file's rows in the order of serving. Stored cursors count
// these rows, so the order and the context are part of the format.
func (s *Source) runs(context int) []run {
	var runs []run
	count := 0
	add := func(from, to int, removed bool) {
		if from <= to {
			runs = append(runs, run{lines.Range{From: from, To: to}, removed, count})
			count += to - from + 1
		}
	}
	var cuts []Cut
	if s.Base != nil {
		cuts = s.Base.Cuts
	}
	for _, r := range s.shown(context) {
		for ; len(cuts) > 0 && cuts[0].At <= r.To; cuts = cuts[1:] {
			add(r.From, cuts[0].At-1, false)
			add(cuts[0].From, cuts[0].To, true)
			r.From = max(r.From, cuts[0].At)
		}
		add(r.From, r.To, false)
	}
	for _, c := range cuts {
		add(c.From, c.To, true)
	}
	return runs
}

// rows yields the file's rows and their numbers, leaving out the first skip.
func (s *Source) rows(context, skip int) iter.Seq2[int, row] {
	return func(yield func(int, row) bool) {
		for _, r := range s.runs(context) {
			for line := r.From + max(skip-r.first, 0); line <= r.To; line++ {
				if !yield(r.rowOf(line), row{line, r.removed}) {
					return
				}
			}
		}
	}
}
