package surround

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/outline"
)

// A touch is a definition at the tip that the diff changes inside.
type touch struct {
	outline.Definition
	// changed is its added lines, and the places of its removed ones.
	changed lines.Set
	// direct says that some change lies in it and not in a definition within it.
	direct bool
}

// touches returns the definitions that hold the file's changes, in the order of their lines.
func (f *file) touches() []*touch {
	byLine := make(map[int]*touch)
	note := func(enclosing []outline.Definition, line int) {
		for depth, d := range enclosing {
			if byLine[d.Line] == nil {
				byLine[d.Line] = &touch{Definition: d}
			}
			t := byLine[d.Line]
			t.changed = t.changed.Union(lines.Span(line, line))
			t.direct = t.direct || depth == 0
		}
	}
	for line := range f.Base.Added.All {
		if strings.TrimSpace(f.text[line-1]) != "" {
			note(f.outline.Enclosing(line), line)
		}
	}
	for _, cut := range f.Base.Cuts {
		noted := 0
		for line := cut.From; line <= cut.To; line++ {
			// The lines beside a removal may be another function's, so ask the old text.
			old := f.oldOutline.Enclosing(line)
			if len(old) == 0 || old[0].Line == noted || strings.TrimSpace(f.oldText[line-1]) == "" {
				continue
			}
			noted = old[0].Line
			if now, ok := f.survivor(old[0], cut.At); ok {
				note(f.outline.Enclosing(now.Line), min(max(cut.At, now.From), now.To))
			}
		}
	}
	var touches []*touch
	for _, d := range f.outline {
		if t := byLine[d.Line]; t != nil {
			touches = append(touches, t)
		}
	}
	return touches
}

// survivor returns what became of an old definition that lost lines just before
// the line at: the nearest one above with the same first line.
func (f *file) survivor(old outline.Definition, at int) (outline.Definition, bool) {
	if f.removes(old.Line) {
		return outline.Definition{}, false
	}
	for _, d := range slices.Backward(f.outline) {
		if d.From <= at && d.Header == old.Header {
			return d, true
		}
	}
	return outline.Definition{}, false
}

// removes reports whether the diff removes a line of the old text.
func (f *file) removes(line int) bool {
	for _, cut := range f.Base.Cuts {
		if cut.From <= line && line <= cut.To {
			return true
		}
	}
	return false
}

// A changeKind says what happened to a definition. The lower, the likelier its users break.
type changeKind int

const (
	removed changeKind = iota
	newSignature
	newBody
)

// A change is a definition that existed before the diff, and that the diff alters.
type change struct {
	name string
	kind changeKind
	// file and definition are those at the tip, or the old ones if it is removed.
	file       *file
	definition outline.Definition
}

// rank orders changes by their kind, and within a kind puts those in tests last.
func (c change) rank() int {
	if filekind.IsTest(c.file.Path) {
		return 2*int(c.kind) + 1
	}
	return 2 * int(c.kind)
}

// A definedAt is a definition and its file.
type definedAt struct {
	file       *file
	definition outline.Definition
}

// changes returns the definitions that the diff removes or alters, the most
// dangerous first. A name appears at most once for each file.
func changes(files []*file) []change {
	// A definition that leaves one file and enters another has only moved.
	added := make(map[string]definedAt)
	for _, f := range files {
		for _, d := range f.outline {
			if f.Base.Added.Has(d.Line) {
				added[outline.Name(d.Header)] = definedAt{f, d}
			}
		}
	}
	var all []change
	for _, f := range files {
		all = append(all, f.changes(added)...)
	}
	slices.SortStableFunc(all, func(a, b change) int { return cmp.Compare(a.rank(), b.rank()) })

	type key struct{ path, name string }
	seen := make(map[key]bool)
	return slices.DeleteFunc(all, func(c change) bool {
		repeat := seen[key{c.file.Path, c.name}]
		seen[key{c.file.Path, c.name}] = true
		return repeat
	})
}

// changes compares each old definition of the file with those of its name at the
// tip. added holds the definitions that the whole diff adds, by name.
func (f *file) changes(added map[string]definedAt) []change {
	byName := make(map[string][]outline.Definition)
	for _, d := range f.outline {
		name := outline.Name(d.Header)
		byName[name] = append(byName[name], d)
	}
	edited := make(map[int]bool)
	for _, t := range f.touches() {
		edited[t.Line] = t.direct
	}
	var found []change
	for _, old := range f.oldOutline {
		name := outline.Name(old.Header)
		if name == "" {
			continue
		}
		signature := old.Signature(f.oldText)
		now := byName[name]
		same := slices.IndexFunc(now, func(d outline.Definition) bool { return d.Signature(f.text) == signature })
		moved, isMoved := added[name]
		switch {
		case same >= 0:
			for _, d := range now[same:] {
				if edited[d.Line] && d.Signature(f.text) == signature {
					found = append(found, change{name, newBody, f, d})
				}
			}
		case len(now) > 0:
			found = append(found, change{name, newSignature, f, now[0]})
		case !isMoved:
			found = append(found, change{name, removed, f, old})
		case moved.definition.Signature(moved.file.text) == signature:
			found = append(found, change{name, newBody, moved.file, moved.definition})
		default:
			found = append(found, change{name, newSignature, moved.file, moved.definition})
		}
	}
	return found
}
