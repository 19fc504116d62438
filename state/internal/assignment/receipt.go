package assignment

import (
	"maps"
	"math"
	"slices"

	"github.com/finecomb/finecomb/state/internal/lines"
)

// Deliver records that a page of the reading list reached the worker.
func (r *Reading) Deliver(p *Page) {
	for rest := p.pieces; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].file == rest[0].file {
			n++
		}
		s := &r.Files[rest[0].file]
		s.earn(s.complete(rest[:n], false))
		if s.Base != nil {
			s.Base.settle(s.Base.complete(rest[:n], true))
		}
		rest = rest[n:]
	}
}

// DeliverExcerpt records an excerpt of the working-tree file. If that has
// changed since it was frozen, toFrozen says how, and only the lines that both
// have count.
func (s *Source) DeliverExcerpt(p *Page, toFrozen lines.Hunks) {
	if len(toFrozen) == 0 {
		s.earn(s.complete(p.pieces, false))
		return
	}
	s.earn(toFrozen.Carry(new(Debt).complete(p.pieces, false), s.Lines))
}

// DeliverExcerpt records an excerpt of the base.
func (b *Base) DeliverExcerpt(p *Page) { b.settle(b.complete(p.pieces, false)) }

// earn turns the delivered lines that were owed into a receipt.
func (s *Source) earn(delivered lines.Set) {
	s.Read = s.Read.Union(delivered.Intersect(s.Pending))
	s.settle(delivered)
}

func (d *Debt) settle(delivered lines.Set) {
	d.Pending = d.Pending.Minus(delivered)
	maps.DeleteFunc(d.Parts, func(line int, _ lines.Set) bool { return delivered.Has(line) })
}

// complete returns the lines of one side that are whole with these pieces, and
// notes what is left of those that are not yet.
func (d *Debt) complete(pieces []piece, removed bool) lines.Set {
	var whole []lines.Range
	for _, p := range pieces {
		if p.removed != removed {
			continue
		}
		owed, begun := d.Parts[p.line]
		if !begun {
			owed = lines.Span(1, p.length)
		}
		owed = owed.Intersect(lines.Span(1, p.length)).Minus(lines.Span(p.from+1, p.to))
		if len(owed) == 0 {
			whole = append(whole, lines.Range{From: p.line, To: p.line})
		} else if d.Pending.Has(p.line) {
			if d.Parts == nil {
				d.Parts = map[int]lines.Set{}
			}
			d.Parts[p.line] = owed
		}
	}
	return lines.Of(whole...)
}

// PendingPages returns the pages that hold undelivered lines, leaving out the
// files that skip names.
func (r *Reading) PendingPages(skip ...string) lines.Set {
	var pages []lines.Range
	need := func(first, last Cursor) {
		pages = append(pages, lines.Range{From: r.pageOf(first), To: r.pageOf(last)})
	}
	for i := range r.Files {
		s := &r.Files[i]
		if !s.Owed() || slices.Contains(skip, s.Path) {
			continue
		}
		for _, run := range s.runs(contextLines) {
			debt := &s.Debt
			if run.removed {
				debt = &s.Base.Debt
			}
			whole := lines.Set{run.Range}.Intersect(debt.Pending)
			for line, owed := range debt.Parts {
				if !whole.Has(line) {
					continue
				}
				whole = whole.Minus(lines.Span(line, line))
				for _, bytes := range owed {
					need(Cursor{i, run.rowOf(line), bytes.From - 1}, Cursor{i, run.rowOf(line), bytes.To - 1})
				}
			}
			for _, span := range whole {
				need(Cursor{i, run.rowOf(span.From), 0}, Cursor{i, run.rowOf(span.To), math.MaxInt})
			}
		}
	}
	return lines.Of(pages...)
}

func (r *Reading) pageOf(c Cursor) int {
	i, exact := slices.BinarySearchFunc(r.Pages, c, Cursor.compare)
	if exact {
		return i + 1
	}
	return i
}
