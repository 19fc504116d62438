package plan

import (
	"path"
	"strings"

	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/pathspec"
)

// reasonOrder is the order in which exclusions are proposed.
var reasonOrder = []filekind.Reason{
	filekind.Vendored, filekind.LockFile, filekind.Generated, filekind.Minified, filekind.Binary, filekind.Ignored,
}

// exclude proposes exclusions for files and returns the files that remain.
func exclude(files []File, others []string) (exclusions []Exclusion, kept []File) {
	e := excluder{
		all:     allPaths(files, others),
		classes: make(map[string]filekind.Class),
		done:    make(map[string]bool),
	}
	byReason := make(map[filekind.Reason][]string)
	for _, f := range files {
		class := filekind.Classify(f, e.all)
		if class.Reason == "" {
			kept = append(kept, f)
			continue
		}
		e.classes[f.Path] = class
		byReason[class.Reason] = append(byReason[class.Reason], f.Path)
	}
	for _, why := range reasonOrder {
		e.tried = make(map[string]bool)
		for _, file := range byReason[why] {
			if !e.done[file] {
				exclusions = append(exclusions, e.widest(file))
			}
		}
	}
	return exclusions, kept
}

// An excluder finds few patterns for the files that are left out.
type excluder struct {
	all     []string // sorted; every file that a pattern could match
	classes map[string]filekind.Class
	done    map[string]bool // files that an exclusion already matches
	tried   map[string]bool // patterns, for the current reason
}

// A candidate is a pattern with the number of files that justifies it. A wider
// pattern also hides files yet to be written, so it has to save some lines.
type candidate struct {
	pattern string
	least   int
}

// widest excludes file, along with as many like it as one pattern can.
func (e *excluder) widest(file string) Exclusion {
	why := e.classes[file].Reason
	pattern := pathspec.Literal(file)
	matches := []string{file}
	for _, c := range e.candidates(file) {
		if m := e.try(c.pattern, why); len(m) >= c.least && contains(m, file) {
			pattern = c.pattern
			matches = m
			break
		}
	}
	for _, m := range matches {
		e.done[m] = true
	}
	return Exclusion{Pattern: pattern, Reason: string(why), Files: len(matches)}
}

// candidates lists patterns that match file, widest first.
func (e *excluder) candidates(file string) []candidate {
	class := e.classes[file]
	var list []candidate
	if class.Reason == filekind.LockFile {
		list = append(list, candidate{":(glob)**/" + path.Base(file), 2})
	}
	for dir := range ancestors(file) {
		whole := pathspec.Literal(strings.TrimSuffix(dir, "/"))
		switch {
		case class.Reason == filekind.Vendored:
			if len(dir) >= len(class.VendorRoot) {
				list = append(list, candidate{whole, 1})
			}
		case dir != "" && !e.isCorridor(dir, file):
			list = append(list, candidate{whole, 2})
		}
		if class.Suffix != "" {
			list = append(list, candidate{escape(dir) + "*" + escape(class.Suffix), 2})
		}
	}
	if class.Reason == filekind.Generated {
		list = append(list, families(file)...)
	}
	return list
}

// families lists patterns for the neighbours of file that begin with the same
// words, which is how generators name their output: zsyscall_*.go.
func families(file string) []candidate {
	var list []candidate
	for i := len(dirOf(file)) + 1; i < len(file); i++ {
		if file[i] == '_' {
			list = append(list, candidate{":(glob)" + escape(file[:i]) + "_*" + escape(path.Ext(file)), 3})
		}
	}
	return list
}

// isCorridor reports whether dir holds only the subdirectory that leads to file.
func (e *excluder) isCorridor(dir, file string) bool {
	child := childOf(dir, file)
	return child != dir && len(withPrefix(e.all, child)) == len(withPrefix(e.all, dir))
}

// try returns the files that pattern would newly exclude, or none if any of
// them lacks this reason. Each pattern gets one try.
func (e *excluder) try(pattern string, why filekind.Reason) []string {
	if e.tried[pattern] {
		return nil
	}
	e.tried[pattern] = true
	set, err := pathspec.Compile([]string{pattern})
	if err != nil {
		return nil
	}
	var fresh []string
	for _, file := range set.Select(e.all) {
		if e.done[file] {
			continue
		}
		if e.classes[file].Reason != why {
			return nil
		}
		fresh = append(fresh, file)
	}
	return fresh
}
