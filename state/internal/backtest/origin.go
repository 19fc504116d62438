package backtest

import (
	"slices"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

// This file tells a new line from an old one that was moved, indented or
// reworded. Without that, every refactoring would take the blame for the
// defects in the code that it touched.

const (
	// distinctLength is how long a line must be, without its spaces, for an equal
	// line elsewhere to be more than chance.
	distinctLength = 24
	// maxComparisons bounds the pairs of lines that one hunk has compared.
	maxComparisons = 40_000
)

// removedLines maps each line that a commit removes, squeezed, to its origin.
type removedLines map[string]int

func (r removedLines) add(f *file, edit gitrepo.Edit) {
	for _, hunk := range edit.Hunks {
		for i, text := range hunk.OldText {
			r[squeeze(text)] = f.line(hunk.Old + i).origin
		}
	}
}

// newLines returns the lines that a hunk puts in the place of replaced.
func newLines(step int, hunk gitrepo.TextHunk, replaced []*line, removed removedLines) []*line {
	var oldWords [][]string
	if hunk.Added*hunk.Removed <= maxComparisons {
		for _, text := range hunk.OldText {
			oldWords = append(oldWords, words(text))
		}
	}
	added := make([]*line, len(hunk.NewText))
	inMovedCode := false
	for i, text := range hunk.NewText {
		added[i] = &line{text: text, written: step, origin: step}
		if !isCode(text) {
			continue
		}
		squeezed := squeeze(text)
		origin, wasRemoved := removed[squeezed]
		inMovedCode = wasRemoved && (inMovedCode || len(squeezed) >= distinctLength)
		if inMovedCode {
			added[i].origin = origin
		} else if like := indexOfSimilar(oldWords, text); like >= 0 {
			added[i].origin = replaced[like].origin
		}
	}
	return added
}

// indexOfSimilar returns the first of some lines, given as words, that shares
// most of its words with text, or -1.
func indexOfSimilar(others [][]string, text string) int {
	if len(others) == 0 {
		return -1
	}
	own := words(text)
	return slices.IndexFunc(others, func(other []string) bool {
		shared := 0
		for _, word := range own {
			if slices.Contains(other, word) {
				shared++
			}
		}
		return 5*shared >= 3*max(len(own), len(other))
	})
}
