package assignment

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

// ErrContentGone says that git no longer has a frozen file's content.
var ErrContentGone = errors.New("git no longer has the content that was frozen")

// Texts holds the lines of files by blob id.
type Texts map[string][]string

// A Cursor is a place in a reading list, written "file:row:byte" from 0.
type Cursor struct{ File, Row, Byte int }

func (c Cursor) compare(d Cursor) int {
	return cmp.Or(cmp.Compare(c.File, d.File), cmp.Compare(c.Row, d.Row), cmp.Compare(c.Byte, d.Byte))
}

// MarshalText implements encoding.TextMarshaler.
func (c Cursor) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%d:%d:%d", c.File, c.Row, c.Byte), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Cursor) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%d:%d:%d", &c.File, &c.Row, &c.Byte)
	if again, _ := c.MarshalText(); err != nil || min(c.File, c.Row, c.Byte) < 0 || !bytes.Equal(again, text) {
		return fmt.Errorf("%q is not the start of a page", text)
	}
	return nil
}

// A Page is served text, and what exactly it holds.
type Page struct {
	start  Cursor
	text   []byte
	size   int
	pieces []piece
	// skipping says that the text ends in a mark for omitted rows.
	skipping bool
}

// skipMark stands for lines that a page does not show.
const skipMark = "...\n"

// A piece is the bytes from..to of a row that is length bytes long.
type piece struct {
	file int
	row
	from, to, length int
}

// Text returns the page as the worker sees it.
func (p *Page) Text() string { return string(p.text) }

// Freeze returns the reading list of files, in pages of budget encoded bytes.
func Freeze(files []Source, texts Texts, budget int) (Reading, error) {
	r := Reading{Files: files}
	pages, err := layout{files, texts, budget, contextLines}.flow(Cursor{}, Cursor{File: len(files)})
	for _, p := range pages {
		r.Pages = append(r.Pages, p.start)
	}
	if len(pages) > 0 {
		// The list may begin with files that have nothing to serve.
		r.Pages[0] = Cursor{}
	}
	return r, err
}

func (r *Reading) bounds(page int) (from, until Cursor) {
	until = Cursor{File: len(r.Files)}
	if page < len(r.Pages) {
		until = r.Pages[page]
	}
	return r.Pages[page-1], until
}

// Blobs returns the ids of the contents that a page, counted from 1, needs.
func (r *Reading) Blobs(page int) []string {
	from, until := r.bounds(page)
	if until.Row > 0 || until.Byte > 0 {
		until.File++
	}
	return BlobsOf(r.Files[from.File:until.File])
}

// BlobsOf returns the ids of the contents that the files need.
func BlobsOf(files []Source) []string {
	var ids []string
	for _, s := range files {
		if s.Blob != "" {
			ids = append(ids, s.Blob)
		}
		if s.Base != nil && len(s.Base.Cuts) > 0 {
			ids = append(ids, s.Base.Blob)
		}
	}
	return ids
}

// Serve returns a page, counted from 1. It comes in several parts only when
// budget is below the one that the list was frozen with.
func (r *Reading) Serve(page int, texts Texts, budget int) ([]Page, error) {
	return layout{r.Files, texts, budget, contextLines}.flow(r.bounds(page))
}

// Excerpt returns some lines of any text, in pages.
func Excerpt(path string, text []string, set lines.Set, budget int) []Page {
	file := Source{Path: path, Lines: len(text), Listed: set.Intersect(lines.Span(1, len(text)))}
	// The text is at hand and the lines are in it, so nothing can be missing.
	pages, _ := layout{[]Source{file}, Texts{"": text}, budget, 0}.flow(Cursor{}, Cursor{File: 1})
	return pages
}

type layout struct {
	files   []Source
	texts   Texts
	budget  int
	context int
}

// flow fills pages with the rows from one cursor up to another.
func (l layout) flow(from, until Cursor) ([]Page, error) {
	var pages []Page
	for at := from; at.compare(until) < 0; at = (Cursor{File: at.File + 1}) {
		s := &l.files[at.File]
		for n, r := range s.rows(l.context, at.Row) {
			if n > at.Row {
				at.Row = n
				at.Byte = 0
			}
			if at.compare(until) >= 0 {
				break
			}
			text, ok := l.text(s, r)
			if !ok || at.Byte > len(text) {
				return nil, fmt.Errorf("%s: %w", s.Path, ErrContentGone)
			}
			end := len(text)
			if at.File == until.File && at.Row == until.Row {
				end = max(min(until.Byte, end), at.Byte)
			}
			pages = l.place(pages, at, r, text, end)
		}
	}
	return pages, nil
}

func (l layout) text(s *Source, r row) (string, bool) {
	blob := s.Blob
	if r.removed {
		blob = s.Base.Blob
	}
	if text := l.texts[blob]; r.line >= 1 && r.line <= len(text) {
		return text[r.line-1], true
	}
	return "", false
}

// place adds text[at.Byte:end] to the last page if it fits, else to new ones.
func (l layout) place(pages []Page, at Cursor, r row, text string, end int) []Page {
	if text == lines.Omitted {
		return l.omit(pages, at, r)
	}
	if len(pages) > 0 && end-at.Byte <= l.budget {
		last := &pages[len(pages)-1]
		line := l.lead(last, at, r) + text[at.Byte:end] + "\n"
		if last.size+op.EncodedLen(line) <= l.budget {
			last.add(line, piece{at.File, r, at.Byte, end, len(text)})
			return pages
		}
	}
	for {
		page := Page{start: at}
		lead := l.lead(&page, at, r)
		to := at.Byte + op.Fit(text[at.Byte:end], max(l.budget-op.EncodedLen(lead+"\n"), 64))
		page.add(lead+text[at.Byte:to]+"\n", piece{at.File, r, at.Byte, to, len(text)})
		pages = append(pages, page)
		at.Byte = to
		if to == end {
			return pages
		}
	}
}

// omit adds a row that is not shown. It counts as delivered with its page, on
// which one mark stands for each stretch of such rows.
func (l layout) omit(pages []Page, at Cursor, r row) []Page {
	omitted := piece{file: at.File, row: r}
	if len(pages) > 0 {
		last := &pages[len(pages)-1]
		mark := ""
		if last.pieces[len(last.pieces)-1].file != at.File {
			mark = header(&l.files[at.File]) + skipMark
		} else if !last.skipping {
			mark = skipMark
		}
		if last.size+op.EncodedLen(mark) <= l.budget {
			last.add(mark, omitted)
			last.skipping = true
			return pages
		}
	}
	page := Page{start: at}
	page.add(header(&l.files[at.File])+skipMark, omitted)
	page.skipping = true
	return append(pages, page)
}

func (p *Page) add(line string, pc piece) {
	p.text = append(p.text, line...)
	p.size += op.EncodedLen(line)
	p.pieces = append(p.pieces, pc)
	p.skipping = false
}

// lead returns what stands before a row's text: a header for a file that is
// new to the page, a mark for skipped lines, and the gutter.
func (l layout) lead(page *Page, at Cursor, r row) string {
	s := &l.files[at.File]
	var lead string
	if n := len(page.pieces); n == 0 || page.pieces[n-1].file != at.File {
		lead = header(s)
	} else if last := page.pieces[n-1]; !last.removed && !r.removed && r.line > last.line+1 && !page.skipping {
		lead = skipMark
	}
	if r.removed {
		lead += "-"
	} else if s.Base != nil && s.Base.Added.Has(r.line) {
		lead += "+"
	}
	lead += strconv.Itoa(r.line)
	if at.Byte > 0 {
		lead += "…"
	}
	return lead + "\t"
}

func header(s *Source) string {
	note := plural.Count(s.Lines, "line")
	switch {
	case s.Base == nil:
	case s.Blob == "":
		note = "deleted"
	case s.Base.Blob == "":
		note += ", new"
	case s.Base.Path != s.Path:
		note += ", renamed from " + headerName(s.Base.Path)
	}
	if form := s.Form.Note(); form != "" {
		note += "; " + form
	}
	return "=== " + headerName(s.Path) + " (" + note + ")\n"
}

// headerName shortens a path by its encoded size, so that the smallest page
// has room for text.
func headerName(path string) string {
	name := inert.Name(path)
	if n := op.Fit(name, 600); n < len(name) {
		return name[:n] + "…"
	}
	return name
}
