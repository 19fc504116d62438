package lines

import (
	"bytes"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"
)

// diffBudget bounds one diff. What is left undiffed counts as changed.
const diffBudget = 2 * time.Second

// maxDistinct is how many different lines one diff may compare. The library
// makes a character of each, and panics when Unicode runs out.
const maxDistinct = 1_100_000

// Binary reports whether git takes data for binary. Package sourcetext knows better.
func Binary(data []byte) bool {
	return bytes.IndexByte(data[:min(len(data), 8192)], 0) >= 0
}

// Split returns the lines of a text as git counts them, fit to be shown: valid
// UTF-8, without a byte order mark or line ends. A stray carriage return is
// made visible, so that it cannot pass for the start of a line. A NUL, and each
// byte that is not UTF-8, is written as an escape such as \xe9.
func Split(data []byte) []string {
	if bytes.IndexByte(data, 0) < 0 && utf8.Valid(data) {
		return SplitUnescaped(data)
	}
	escaped := make([]byte, 0, len(data))
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == 0 || r == utf8.RuneError && size == 1 {
			escaped = fmt.Appendf(escaped, `\x%02x`, data[0])
		} else {
			escaped = append(escaped, data[:size]...)
		}
		data = data[size:]
	}
	return SplitUnescaped(escaped)
}

// SplitUnescaped is [Split], but leaves NULs and invalid bytes as they are.
func SplitUnescaped(data []byte) []string {
	if len(data) == 0 {
		return nil
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	list := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if strings.Contains(text, "\r") {
		for i, line := range list {
			list[i] = strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\r", "␍")
		}
	}
	return list
}

// A Hunk replaces Removed lines from line Old on with Added lines from line
// New on. Where a count is 0, its position is that of the line that follows.
type Hunk struct{ Old, Removed, New, Added int }

// Hunks are the differences between two texts, in order.
type Hunks []Hunk

// Diff compares two texts.
func Diff(before, after []string) Hunks { return diffWithin(before, after, diffBudget) }

func diffWithin(before, after []string, budget time.Duration) Hunks {
	same := 0
	for same < len(before) && same < len(after) && before[same] == after[same] {
		same++
	}
	before = before[same:]
	after = after[same:]
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before = before[:len(before)-1]
		after = after[:len(after)-1]
	}
	var hunks Hunks
	oldNext := 0
	newNext := 0
	match := func(oldAt, newAt int) {
		if oldAt > oldNext || newAt > newNext {
			h := Hunk{oldNext + 1, oldAt - oldNext, newNext + 1, newAt - newNext}.trimOmitted(before, after)
			if h.Removed+h.Added > 0 {
				hunks = append(hunks, Hunk{same + h.Old, h.Removed, same + h.New, h.Added})
			}
		}
		oldNext = oldAt + 1
		newNext = newAt + 1
	}
	// Lines of one side alone can match nothing. Leaving them out makes even a
	// rewrite quick, so that results seldom depend on the budget.
	inBoth := shared(before, after)
	oldText, oldAt := only(before, inBoth)
	newText, newAt := only(after, inBoth)
	for _, d := range diff.DoWithTimeout(oldText, newText, budget) {
		switch n := strings.Count(d.Text, "\n"); d.Type {
		case diffmatchpatch.DiffDelete:
			oldAt = oldAt[n:]
		case diffmatchpatch.DiffInsert:
			newAt = newAt[n:]
		case diffmatchpatch.DiffEqual:
			for i := range n {
				match(oldAt[i], newAt[i])
			}
			oldAt = oldAt[n:]
			newAt = newAt[n:]
		}
	}
	match(len(before), len(after))
	return hunks
}

// shared marks the lines that both texts have, up to maxDistinct of them.
func shared(a, b []string) map[string]bool {
	inBoth := make(map[string]bool, len(a))
	for _, line := range a {
		inBoth[line] = false
	}
	delete(inBoth, Omitted) // they are all alike, and would pull the other lines out of step
	count := 0
	for _, line := range b {
		if marked, inA := inBoth[line]; inA && !marked && count < maxDistinct {
			inBoth[line] = true
			count++
		}
	}
	return inBoth
}

// only returns the marked lines as a text, and the index of each in list.
func only(list []string, marked map[string]bool) (text string, at []int) {
	var b strings.Builder
	for i, line := range list {
		if marked[line] {
			b.WriteString(line)
			b.WriteByte('\n')
			at = append(at, i)
		}
	}
	return b.String(), at
}

// Added returns the lines that are new.
func (hs Hunks) Added() Set {
	var ranges []Range
	for _, h := range hs {
		ranges = append(ranges, Range{h.New, h.New + h.Added - 1})
	}
	return Of(ranges...)
}

// Changed returns what must be read again in the new text of total lines: the
// new lines, and the two lines that a deletion has brought together.
func (hs Hunks) Changed(total int) Set {
	var ranges []Range
	for _, h := range hs {
		if h.Added == 0 {
			ranges = append(ranges, Range{max(h.New-1, 1), min(h.New, total)})
		}
	}
	return Of(ranges...).Union(hs.Added())
}

// Carry returns the lines of s that came through the edit untouched, under
// their numbers in the new text of total lines.
func (hs Hunks) Carry(s Set, total int) Set {
	var moved []Range
	from := 1
	shift := 0
	keep := func(to int) {
		for _, r := range Span(from, to).Intersect(s) {
			moved = append(moved, Range{r.From + shift, min(r.To+shift, total)})
		}
	}
	for _, h := range hs {
		keep(h.Old - 1)
		from = h.Old + h.Removed
		shift += h.Added - h.Removed
	}
	keep(total - shift)
	return Of(moved...).Minus(hs.Changed(total))
}

// Follow returns where an old line stands in the new text. A line that is gone
// gives the place of what replaced it, which may be one past the end.
func (hs Hunks) Follow(line int) int {
	shift := 0
	for _, h := range hs {
		if line < h.Old {
			break
		}
		if line < h.Old+h.Removed {
			return h.New + min(line-h.Old, max(h.Added-1, 0))
		}
		shift += h.Added - h.Removed
	}
	return line + shift
}

// Reversed returns the differences from the new text to the old.
func (hs Hunks) Reversed() Hunks {
	back := make(Hunks, len(hs))
	for i, h := range hs {
		back[i] = Hunk{Old: h.New, Removed: h.Added, New: h.Old, Added: h.Removed}
	}
	return back
}
