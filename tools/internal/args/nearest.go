package args

import (
	"strings"
	"unicode"
)

// Nearest returns the known name that name most likely stands for, or "" if
// none is close.
func Nearest(name string, known []string) string {
	name = fold(abridge(name))
	best := ""
	least := max(len(name)/3, 2) + 1
	for _, candidate := range known {
		folded := fold(candidate)
		d := distance(name, folded)
		// As in block_id for block, or start for start_line.
		if min(len(name), len(folded)) >= 4 && (strings.Contains(name, folded) || strings.Contains(folded, name)) {
			d = min(d, 2)
		}
		if d < least && d < len(folded) {
			best = candidate
			least = d
		}
	}
	return best
}

// fold drops what models vary freely in a name: its case and its separators.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}

// distance is the Levenshtein distance, in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
