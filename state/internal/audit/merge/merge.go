// Package merge resolves the conflicts that git leaves in an audit's files. Git
// merges lines; this package merges findings, blocks and keys.
//
// It works on the file as it stands, markers and all, so whatever a person has
// already resolved stays. What git knows of the merge only says which side
// made a change.
package merge

import (
	"fmt"
	"slices"
	"strings"
)

// A File is a file to resolve.
type File struct {
	Text string
	// Origin is nil if git no longer knows the merge.
	Origin *Origin
}

// An Origin is a file before a merge. A side that lacked it is empty.
type Origin struct {
	Base, Ours, Theirs string
	// Guessed says that it is the file's last merge, which may not be the one
	// that left the markers.
	Guessed bool
}

// A ConflictError lists the changes of the two sides that cannot both stand.
type ConflictError []string

func (c ConflictError) Error() string { return strings.Join(c, "; ") }

// versions holds one thing as each party has it.
type versions[T any] [5]T

// Ours and theirs are the file with one side of each conflict, so each includes
// the changes of the other that git could merge. The last two are the sides as
// they were before the merge, as far as that is known.
const (
	base = iota
	ours
	theirs
	oursBefore
	theirsBefore
)

func convert[T, U any](v versions[T], f func(T) U) (out versions[U]) {
	for i := range v {
		out[i] = f(v[i])
	}
	return out
}

// sidesOf returns what the markers alone say. The base is empty unless they give it.
func sidesOf(hunks []hunk) versions[string] {
	var b, o, t strings.Builder
	for _, h := range hunks {
		b.WriteString(h.base)
		o.WriteString(h.ours)
		t.WriteString(h.theirs)
	}
	if !haveBase(hunks) {
		b.Reset()
	}
	return versions[string]{b.String(), o.String(), t.String(), o.String(), t.String()}
}

func haveBase(hunks []hunk) bool {
	return slices.ContainsFunc(hunks, func(h hunk) bool { return h.hasBase }) &&
		!slices.ContainsFunc(hunks, func(h hunk) bool { return h.conflict && !h.hasBase })
}

// inform adds what git knows to what the markers say.
func (f File) inform(v versions[string]) versions[string] {
	if o := f.Origin; o != nil && (!o.Guessed || v[base] == "") && Marked(o.Base+o.Ours+o.Theirs) == 0 {
		v[base] = o.Base
		v[oursBefore] = o.Ours
		v[theirsBefore] = o.Theirs
	}
	return v
}

// A table is texts by key. A key has several if git kept both sides' lines.
type table struct {
	keys  []string
	texts map[string][]string
}

func (t *table) add(key, text string) {
	if t.texts == nil {
		t.texts = map[string][]string{}
	}
	if !t.has(key) {
		t.keys = append(t.keys, key)
	}
	t.texts[key] = append(t.texts[key], text)
}

func (t *table) has(key string) bool { return len(t.texts[key]) > 0 }

// one returns the text of a key that has exactly one, or "".
func (t *table) one(key string) string {
	if texts := distinct(t.texts[key]); len(texts) == 1 {
		return texts[0]
	}
	return ""
}

// A merger merges one file, and gathers its conflicts.
type merger struct {
	conflicts ConflictError
	// blind says that the common ancestor is unknown.
	blind bool
}

func (m *merger) conflict(format string, args ...any) {
	m.conflicts = append(m.conflicts, fmt.Sprintf(format, args...))
}

func (m *merger) result(text string) (string, error) {
	if len(m.conflicts) > 0 {
		return "", m.conflicts
	}
	return text, nil
}

// A settler is given a key that the sides changed differently, with two of its
// texts, and returns the text that stands.
type settler func(key, a, b string) string

// table merges three ways. noun says what a key names.
func (m *merger) table(v versions[*table], noun string, settle settler) *table {
	merged := new(table)
	for _, key := range order(v) {
		was := v[base].one(key)
		all := distinct(slices.Concat(v[ours].texts[key], v[theirs].texts[key]))
		changed := slices.DeleteFunc(slices.Clone(all), func(text string) bool { return equal(text, was) })
		// A side that merely seems to lack the key moved it, or was edited by hand.
		deleted := was != "" && (!v[ours].has(key) && !v[oursBefore].has(key) || !v[theirs].has(key) && !v[theirsBefore].has(key))
		switch {
		case deleted && len(changed) > 0:
			m.conflict("%s %s was removed on one side and changed on the other: %s", noun, name(key), differences(was, changed[0], "before", "now"))
		case deleted:
		case len(changed) == 0:
			merged.add(key, all[0])
		default:
			text := changed[0]
			for _, other := range changed[1:] {
				text = settle(key, text, other)
			}
			merged.add(key, text)
		}
	}
	return merged
}

// order returns the keys of both sides: in our order, unless only theirs moved
// any, with the other side's own keys before those that follow them there.
func order(v versions[*table]) []string {
	lead := v[ours]
	other := v[theirs]
	shared := func(t *table) []string {
		return slices.DeleteFunc(slices.Clone(t.keys), func(key string) bool { return !v[base].has(key) || !v[ours].has(key) || !v[theirs].has(key) })
	}
	if was := shared(v[base]); slices.Equal(shared(lead), was) && !slices.Equal(shared(other), was) {
		lead, other = other, lead
	}
	before := map[string][]string{}
	var keys, own []string
	for _, key := range other.keys {
		if lead.has(key) {
			before[key] = own
			own = nil
		} else {
			own = append(own, key)
		}
	}
	for _, key := range lead.keys {
		keys = append(append(keys, before[key]...), key)
	}
	return append(keys, own...)
}

// whole settles a thing that is changed as a whole. The same change, made at
// two times, is no conflict: the later stands.
func (m *merger) whole(subject, a, b string) string {
	diff := differences(a, b, "on one side", "on the other")
	switch {
	case diff == "" && latest(b) > latest(a):
		return b
	case diff == "":
	case m.blind:
		m.conflict("%s has two versions, and nothing shows which is the older: %s", subject, diff)
	default:
		m.conflict("%s was changed on both sides: %s", subject, diff)
	}
	return a
}
