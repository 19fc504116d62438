package lines

import "slices"

// Omitted stands for a line that keeps its number but is not shown, such as a
// notebook's output. [Split] never returns it, and it passes for a blank line.
const Omitted = "\r"

// OmittedIn returns the numbers of a text's omitted lines.
func OmittedIn(text []string) Set {
	var ranges []Range
	for i, line := range text {
		if line == Omitted {
			ranges = append(ranges, Range{i + 1, i + 1})
		}
	}
	return Of(ranges...)
}

// Visible returns the hunks that add or remove a line which is shown.
func (hs Hunks) Visible(before, after []string) Hunks {
	return slices.DeleteFunc(slices.Clone(hs), func(h Hunk) bool {
		added, removed := Hunks{h}.Count(before, after)
		return added+removed == 0
	})
}

// Count returns how many shown lines the hunks add and remove.
func (hs Hunks) Count(before, after []string) (added, removed int) {
	for _, h := range hs {
		added += countShown(after, h.New, h.Added)
		removed += countShown(before, h.Old, h.Removed)
	}
	return added, removed
}

func countShown(text []string, from, count int) int {
	return count - OmittedIn(text[from-1:from-1+count]).Len()
}

// trimOmitted drops the omitted lines that both sides of a hunk begin or end with.
func (h Hunk) trimOmitted(before, after []string) Hunk {
	bothOmitted := func(oldLine, newLine int) bool {
		return h.Removed > 0 && h.Added > 0 && before[oldLine-1] == Omitted && after[newLine-1] == Omitted
	}
	for bothOmitted(h.Old, h.New) {
		h = Hunk{Old: h.Old + 1, Removed: h.Removed - 1, New: h.New + 1, Added: h.Added - 1}
	}
	for bothOmitted(h.Old+h.Removed-1, h.New+h.Added-1) {
		h.Removed--
		h.Added--
	}
	return h
}
