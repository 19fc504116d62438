package instructions

import (
	"fmt"
	"maps"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
)

// files lists each file at its first use, with all the paths that its uses govern.
func (r *reader) files() []File {
	slices.SortFunc(r.uses, func(a, b *use) int { return slices.Compare(a.position, b.position) })
	var paths []string
	rulesOf := make(map[string][]*ruleFile)
	for _, u := range r.uses {
		if rulesOf[u.path] == nil {
			paths = append(paths, u.path)
		}
		rulesOf[u.path] = append(rulesOf[u.path], u.rule)
	}

	var files []File
	for _, path := range paths {
		file := File{Path: path, Text: r.contents[path].text, AppliesTo: r.governedBy(rulesOf[path])}
		// Projects keep copies of one text for several hosts.
		isCopy := slices.ContainsFunc(files, func(earlier File) bool {
			return earlier.Text == file.Text && slices.Equal(earlier.AppliesTo, file.AppliesTo)
		})
		if !isCopy {
			files = append(files, file)
		}
	}
	return files
}

// governedBy returns the changed paths that any of the rules governs, or nil for all.
func (r *reader) governedBy(rules []*ruleFile) []string {
	governed := make(map[string]bool)
	for _, rule := range rules {
		for _, file := range rule.governs {
			governed[file] = true
		}
		if len(governed) == len(r.changed) {
			return nil
		}
	}
	return slices.Sorted(maps.Keys(governed))
}

func (r *reader) allNotes() []string {
	notes := r.notes
	if len(notes) > maxNotes {
		notes[maxNotes] = "The rule files have further problems."
	}
	if names := r.leftOut(r.overLimit); len(names) > 0 {
		notes = append(notes, fmt.Sprintf("Rules are limited to %d files and %d characters. Left out: %s.",
			maxFiles, maxTotalChars, inert.Some(names)))
	}
	if names := r.leftOut(r.manualOnly); len(names) > 0 {
		notes = append(notes, fmt.Sprintf("Left out, because their front matter applies them to no path: %s.",
			inert.Some(names)))
	}
	return notes
}

// leftOut returns those of some paths that did not come to apply in another way, sorted.
func (r *reader) leftOut(paths []string) []string {
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return r.contents[path] != nil && r.contents[path].admitted
	})
}
