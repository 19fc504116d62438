package assignment

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
)

// contextLines surround each listed range that is not a whole file.
const contextLines = 5

// A Reading is a frozen reading list and its paging.
type Reading struct {
	Files []Source `json:"files,omitempty"`
	// Pages holds where each page starts.
	Pages []Cursor `json:"pages,omitempty"`
	// Unserved names the files of the subject that have no lines to serve.
	Unserved []string `json:"unserved,omitempty"`
}

// A Source is one file of a reading list, at one content.
type Source struct {
	Path  string `json:"path"`
	Blob  string `json:"blob,omitzero"`
	Lines int    `json:"lines"`
	// Form says how the content becomes lines.
	Form sourcetext.Form `json:"form,omitzero"`
	// Listed is what the pages serve, apart from context.
	Listed lines.Set `json:"listed,omitempty"`
	// Context is further lines that the pages show, such as the rest of a changed
	// function. They are served but never owed.
	Context lines.Set `json:"context,omitempty"`
	// Read is the receipt: every line of this content read so far, by this
	// assignment or by earlier ones. It counts once the report is submitted.
	Read lines.Set `json:"read,omitempty"`
	Debt
	// Base is the earlier content, when the list shows a change.
	Base *Base `json:"base,omitzero"`
}

// A Debt is what must still be delivered before a report is accepted. Lines
// that are served for convenience are never pending, and so earn no receipt.
type Debt struct {
	Pending lines.Set `json:"pending,omitempty"`
	// Parts holds the bytes still owed of each line that was delivered in part.
	Parts map[int]lines.Set `json:"parts,omitempty"`
}

// A Base is the content before a change.
type Base struct {
	Path string          `json:"path"`
	Blob string          `json:"blob,omitzero"`
	Form sourcetext.Form `json:"form,omitzero"`
	// Added marks the new lines of the Source.
	Added lines.Set `json:"added,omitempty"`
	Cuts  []Cut     `json:"cuts,omitempty"`
	Debt
}

// A Cut is the lines From to To of the base, removed just before line At.
type Cut struct {
	At   int `json:"at"`
	From int `json:"from"`
	To   int `json:"to"`
}

// SetForms records the form in which each side of the file was read.
func (s *Source) SetForms(texts sourcetext.Texts) {
	s.Form = texts[s.Blob].Form
	if s.Base != nil {
		s.Base.Form = texts[s.Base.Blob].Form
	}
}

// FormsOf returns the form of each content of the files, by blob id.
func FormsOf(files []Source) map[string]sourcetext.Form {
	forms := make(map[string]sourcetext.Form)
	for _, s := range files {
		forms[s.Blob] = s.Form
		if s.Base != nil {
			forms[s.Base.Blob] = s.Base.Form
		}
	}
	return forms
}

// Require lists lines that the worker must be served.
func (s *Source) Require(set lines.Set) {
	s.Listed = set
	s.Pending = set
}

// Shown returns the lines of the file that the pages show: the listed ones, a
// few around them, and the Context.
func (s *Source) Shown() lines.Set { return s.shown(contextLines) }

func (s *Source) shown(around int) lines.Set {
	return s.Listed.Grow(around, s.Lines).Union(s.Context)
}

// Narrow returns a copy of a reading list without any Context. It owes the same lines.
func Narrow(files []Source) []Source {
	narrow := slices.Clone(files)
	for i := range narrow {
		narrow[i].Context = nil
	}
	return narrow
}

// ShowChange makes the pages mark added lines and show removed ones, wherever
// they touch the listed lines.
func (s *Source) ShowChange(path, blob string, hunks lines.Hunks) {
	s.Base = &Base{Path: path, Blob: blob, Added: hunks.Added()}
	for _, h := range hunks {
		if h.Removed > 0 && (s.Lines == 0 || s.Listed.Has(h.New) || s.Listed.Has(h.New-1)) {
			s.Base.Cuts = append(s.Base.Cuts, Cut{h.New, h.Old, h.Old + h.Removed - 1})
		}
	}
}

// RequireRemoved makes the removed lines part of what must be served.
func (s *Source) RequireRemoved() { s.Base.Pending = s.Base.removed() }

func (b *Base) removed() lines.Set {
	if b == nil {
		return nil
	}
	ranges := make([]lines.Range, len(b.Cuts))
	for i, c := range b.Cuts {
		ranges[i] = lines.Range{From: c.From, To: c.To}
	}
	return lines.Of(ranges...)
}

// Owed reports whether any of the file is still undelivered.
func (s *Source) Owed() bool { return len(s.Pending) > 0 || s.Base != nil && len(s.Base.Pending) > 0 }

// Source returns the list's entry for a path, old or new, or nil.
func (r *Reading) Source(path string) *Source {
	for _, old := range []bool{false, true} {
		for i, s := range r.Files {
			if !old && s.Path == path || old && s.Base != nil && s.Base.Path == path {
				return &r.Files[i]
			}
		}
	}
	return nil
}

// Split cuts a reading list into lists of at most ceiling listed lines. Only a
// file that is longer than that is divided. There is always at least one list.
func Split(files []Source, ceiling int) [][]Source {
	lists := [][]Source{nil}
	room := ceiling
	for _, file := range files {
		for _, s := range file.Divide(ceiling) {
			size := s.Listed.Len() + s.Base.removed().Len()
			if size > max(room, 0) && room < ceiling {
				lists = append(lists, nil)
				room = ceiling
			}
			lists[len(lists)-1] = append(lists[len(lists)-1], s)
			room -= size
		}
	}
	return lists
}

// Divide cuts a file into even parts of at most ceiling listed lines.
func (s *Source) Divide(ceiling int) []Source {
	total := s.Listed.Len()
	if total <= ceiling {
		return []Source{*s}
	}
	count := (total + ceiling - 1) / ceiling
	var parts []Source
	var cuts []Cut
	if s.Base != nil {
		cuts = s.Base.Cuts
	}
	contextFrom := 1
	for rest := s.Listed; len(rest) > 0; {
		part := *s
		part.Listed, rest = rest.Cut((total + count - 1) / count)
		part.Pending = s.Pending.Intersect(part.Listed)
		// A part keeps the context that lies between its neighbours' listed lines.
		contextTo := s.Lines
		if len(rest) > 0 {
			contextTo = rest[0].From - 1
		}
		part.Context = s.Context.Intersect(lines.Span(contextFrom, contextTo))
		contextFrom = part.Listed[len(part.Listed)-1].To + 1
		if s.Base != nil {
			n := slices.IndexFunc(cuts, func(c Cut) bool { return len(rest) > 0 && c.At >= rest[0].From })
			if n < 0 {
				n = len(cuts)
			}
			base := *s.Base
			base.Cuts = cuts[:n]
			cuts = cuts[n:]
			base.Pending = base.Pending.Intersect(base.removed())
			part.Base = &base
		}
		parts = append(parts, part)
	}
	return parts
}

// validate refuses a list that a hand or a merge has made impossible to serve.
func (r *Reading) validate() error {
	rows := make([]int, len(r.Files))
	for i := range r.Files {
		s := &r.Files[i]
		if !s.sound() {
			return fmt.Errorf("it has lines of %s that the file does not have", s.Path)
		}
		for _, run := range s.runs(contextLines) {
			rows[i] = run.rowOf(run.To) + 1
		}
		if rows[i] > 0 && len(r.Pages) == 0 {
			return errors.New("its reading list has no pages")
		}
	}
	for i, c := range r.Pages {
		if i == 0 && c != (Cursor{}) || i > 0 && r.Pages[i-1].compare(c) >= 0 {
			return errors.New("its pages do not cover its reading list in order")
		}
		if c.File >= len(r.Files) || i > 0 && c.Row >= rows[c.File] {
			return errors.New("a page starts beyond its reading list")
		}
	}
	return nil
}

// sound reports whether the file has every line that the entry names, and the
// pages serve every line that is owed.
func (s *Source) sound() bool {
	named := s.Listed.Union(s.Read).Union(s.Context)
	if s.Lines < 0 || s.Lines >= math.MaxInt32 || len(named.Minus(lines.Span(1, s.Lines))) > 0 {
		return false
	}
	if s.Base == nil {
		return s.within(s.Listed)
	}
	last := Cut{At: 1}
	for _, c := range s.Base.Cuts {
		if c.At < last.At || c.At > s.Lines+1 || c.From <= last.To || c.To < c.From || c.To >= math.MaxInt32 {
			return false
		}
		last = c
	}
	return s.within(s.Listed) && s.Base.within(s.Base.removed())
}

func (d *Debt) within(served lines.Set) bool {
	for _, owed := range d.Parts {
		if len(owed) == 0 {
			return false
		}
	}
	return len(d.Pending.Minus(served)) == 0
}
