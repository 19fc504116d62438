package record

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

// State is state.json: each block's progress.
type State struct {
	file    *ojson.Object
	order   []string
	entries map[string]*Entry
	// stored returns the blocks as they were read, to tell whether anything changed.
	stored func() string
	// read is the state as it was read, if this is a copy of it.
	read *State
}

// An Entry is one block's progress. A nil *Entry reads as a block not begun.
type Entry struct {
	// o is shared with copies, so a change copies it first.
	o *ojson.Object
}

// Fingerprints are the content that a verification stands for. One that was
// never taken is empty.
type Fingerprints struct{ Files, Refs, Hypotheses string }

// Or fills the fingerprints that were never taken from other.
func (f Fingerprints) Or(other Fingerprints) Fingerprints {
	return Fingerprints{cmp.Or(f.Files, other.Files), cmp.Or(f.Refs, other.Refs), cmp.Or(f.Hypotheses, other.Hypotheses)}
}

func readState(file *ojson.Object) (*State, error) {
	s := &State{file: file, entries: map[string]*Entry{}}
	if !file.Get("blocks").IsObject() {
		return nil, at("blocks", errors.New("blocks must be an object keyed by block id"))
	}
	for id, value := range ojson.From(file.Get("blocks")).All {
		if !value.IsObject() {
			return nil, at("blocks", at(id, fmt.Errorf("the entry of block %q must be an object", id)))
		}
		s.order = append(s.order, id)
		s.entries[id] = &Entry{ojson.From(value)}
	}
	s.stored = sync.OnceValue(s.blocks)
	return s, nil
}

// clone returns a copy to change. The original must stay as it was read.
func (s *State) clone() *State {
	c := &State{file: s.file, order: slices.Clone(s.order), entries: make(map[string]*Entry, len(s.entries)), stored: s.stored, read: s}
	for id, e := range s.entries {
		c.entries[id] = new(*e)
	}
	return c
}

// untouched reports whether no entry has been set, added or removed since the state was read.
func (s *State) untouched() bool {
	return s.read != nil && slices.Equal(s.order, s.read.order) &&
		maps.EqualFunc(s.entries, s.read.entries, func(a, b *Entry) bool { return a.o == b.o })
}

func newState(reviewID string) *State {
	file := new(ojson.Object)
	file.Set("review_id", reviewID)
	return &State{file: file, entries: map[string]*Entry{}, stored: func() string { return "" }}
}

// IDs returns the ids that have an entry, in the file's order.
func (s *State) IDs() []string { return slices.Clone(s.order) }

// Entry returns a block's entry, or nil.
func (s *State) Entry(id string) *Entry { return s.entries[id] }

// Ensure returns a block's entry, adding it if there is none.
func (s *State) Ensure(id string) *Entry {
	if s.entries[id] == nil {
		o := new(ojson.Object)
		o.Set("status", op.Todo)
		o.Set("started", nil)
		o.Set("finished", nil)
		o.Set("reports", []string{})
		o.Set("note", "")
		s.order = append(s.order, id)
		s.entries[id] = &Entry{o}
	}
	return s.entries[id]
}

// Remove deletes a block's entry.
func (s *State) Remove(id string) {
	s.order = slices.DeleteFunc(s.order, func(other string) bool { return other == id })
	delete(s.entries, id)
}

// Try gives a block a copy of its entry to change, and returns the function
// that puts the original back.
func (s *State) Try(id string) (undo func()) {
	old := s.entries[id]
	if old == nil {
		return func() { s.Remove(id) }
	}
	s.entries[id] = new(*old)
	return func() { s.entries[id] = old }
}

func (s *State) blocks() string {
	members := make([]string, len(s.order))
	for i, id := range s.order {
		members[i] = ojson.Line(id) + ":" + ojson.Line(s.entries[id].o)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// text returns the file, if any entry changed.
func (s *State) text(now string) (string, bool) {
	if s.untouched() {
		return "", false
	}
	blocks := s.blocks()
	if blocks == s.stored() {
		return "", false
	}
	s.stored = func() string { return blocks }
	s.read = nil
	s.file = s.file.Clone()
	s.file.Set("updated_at", now)
	s.file.Set("blocks", ojson.Raw(blocks))
	return ojson.Indented(s.file), true
}

func (e *Entry) object() *ojson.Object {
	if e == nil {
		return new(ojson.Object)
	}
	return e.o
}

// Status returns the status as stored, which may be outside the vocabulary.
func (e *Entry) Status() op.BlockStatus {
	if e == nil {
		return op.Todo
	}
	return op.BlockStatus(finding.Word(e.o.Get("status").String()))
}

// Started is when the block last began running, as stored.
func (e *Entry) Started() string { return e.object().Get("started").String() }

// Finished is when the block was last closed, as stored.
func (e *Entry) Finished() string { return e.object().Text("finished") }

// Note returns the note, trimmed.
func (e *Entry) Note() string { return strings.TrimSpace(e.object().Text("note")) }

// Reports returns the paths of the declared reports, however they were typed.
func (e *Entry) Reports() []string {
	paths := e.object().Texts("reports")
	for i, typed := range paths {
		paths[i] = strings.TrimPrefix(strings.ReplaceAll(strings.TrimSpace(typed), `\`, "/"), "./")
	}
	return paths
}

// ReadLines is the block's size when it was read.
func (e *Entry) ReadLines() (int, bool) { return finding.Integer(e.object().Get("read_lines")) }

// Fingerprints returns those that are stored.
func (e *Entry) Fingerprints() Fingerprints {
	o := e.object()
	return Fingerprints{o.Text("reviewed_sha"), o.Text("refs_sha"), o.Text("hypotheses_sha")}
}

// SetFingerprints stores all three.
func (e *Entry) SetFingerprints(f Fingerprints) {
	e.Set("reviewed_sha", f.Files)
	e.Set("refs_sha", f.Refs)
	e.Set("hypotheses_sha", f.Hypotheses)
}

// Set changes or adds a key.
func (e *Entry) Set(key string, value any) {
	e.o = e.o.Clone()
	e.o.Set(key, value)
}
