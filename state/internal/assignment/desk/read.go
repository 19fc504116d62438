package desk

import (
	"cmp"
	"context"
	"fmt"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

// Read serves a page of the reading list, lines of a file, a file's history or a commit.
func (d Desk) Read(ctx context.Context, req op.ReadSource) (op.Text, error) {
	switch {
	case req.History:
		return d.readHistory(ctx, req)
	case req.Commit != "":
		return d.readCommit(ctx, req)
	case req.Path != "":
		return d.readFile(ctx, req)
	}
	a := d.Assignment
	if req.StartLine != 0 || req.EndLine != 0 || req.Side == op.SideBase {
		return "", op.Refuse(op.CodeArgumentMissing, a.Step(req, "Name the file.", "path"), "start_line, end_line and side need path")
	}
	if len(a.Pages) == 0 && req.Page <= 1 {
		return "This assignment has no reading list. Read any tracked file by its path.\n", nil
	}
	number := cmp.Or(req.Page, 1)
	if number < 1 || number > len(a.Pages) {
		return "", d.outOfRange("page", number, len(a.Pages), op.ReadSource{Assignment: a.ID})
	}
	texts, err := d.texts(ctx, a.Blobs(number)...)
	if err != nil {
		return "", err
	}
	parts, err := a.Serve(number, texts, Budget(d.PageBytes))
	if err != nil {
		return "", d.gone(err)
	}
	part := cmp.Or(req.Part, 1)
	if part < 1 || part > len(parts) {
		return "", d.outOfRange("part", part, len(parts), op.ReadSource{Assignment: a.ID, Page: number})
	}
	a.Deliver(&parts[part-1])
	title := fmt.Sprintf("Page %d of %d.", number, len(a.Pages))
	more := ""
	if part < len(parts) {
		more = fmt.Sprintf("This is part %d of %d of the page: call again with the same page and part %d. ", part, len(parts), part+1)
	} else if number < len(a.Pages) {
		more = fmt.Sprintf("The list continues on page %d. ", number+1)
	}
	return d.frame(title, &parts[part-1], more), nil
}

func (d Desk) readFile(ctx context.Context, req op.ReadSource) (op.Text, error) {
	name, text, credit, err := d.open(ctx, req)
	if err != nil {
		return "", err
	}
	if len(text) == 0 {
		return "The file is empty.\n", nil
	}
	whole := op.ReadSource{Assignment: req.Assignment, Path: name, Side: req.Side}
	from := cmp.Or(req.StartLine, 1)
	to := min(cmp.Or(req.EndLine, len(text)), len(text))
	if from > to {
		return "", op.Refuse(op.CodeArgumentInvalid, d.Assignment.Step(whole, "Read the file from its start."),
			"start_line %d is beyond end_line or the file's %s", from, plural.Count(len(text), "line"))
	}
	pages := assignment.Excerpt(name, text, lines.Span(from, to), Budget(d.PageBytes))
	number := cmp.Or(req.Page, req.Part, 1)
	if number < 1 || number > len(pages) {
		return "", d.outOfRange("page", number, len(pages), whole)
	}
	credit(&pages[number-1])
	title := fmt.Sprintf("Lines %d-%d.", from, to)
	more := ""
	if len(pages) > 1 {
		title = fmt.Sprintf("Lines %d-%d, page %d of %d.", from, to, number, len(pages))
	}
	if number < len(pages) {
		more = fmt.Sprintf("This is partial: call again with the same path and lines, and page %d. ", number+1)
	}
	return d.frame(title, &pages[number-1], more), nil
}

// open returns one side of a file, and the function that credits an excerpt of it.
func (d Desk) open(ctx context.Context, req op.ReadSource) (name string, text []string, credit func(*assignment.Page), err error) {
	if req.Side == op.SideBase {
		s, text, err := d.base(ctx, req.Path)
		if err != nil {
			return "", nil, nil, err
		}
		return s.Base.Path, text, s.Base.DeliverExcerpt, nil
	}
	name, text, err = d.head(ctx, req.Path)
	if err != nil {
		return "", nil, nil, err
	}
	s := d.Assignment.Source(name)
	if s == nil || s.Path != name || len(s.Pending) == 0 {
		return name, text, func(*assignment.Page) {}, nil
	}
	frozen, err := d.texts(ctx, s.Blob)
	return name, text, func(p *assignment.Page) { s.DeliverExcerpt(p, lines.Diff(text, frozen[s.Blob])) }, err
}

func (d Desk) outOfRange(what string, n, count int, fix op.ReadSource) error {
	return op.Refuse(op.CodeArgumentInvalid, d.Assignment.Step(fix, "Start from the first "+what+"."),
		"%s is %d, but the last one is %d", what, n, count)
}

func (d Desk) frame(title string, page *assignment.Page, more string) op.Text {
	if pending := d.Assignment.PendingPages(); len(pending) > 0 {
		more += fmt.Sprintf("Pages of the reading list still undelivered: %.80s.", pending)
	}
	return op.Text(title + "\n" + page.Text() + "=== End. " + more + "\n")
}
