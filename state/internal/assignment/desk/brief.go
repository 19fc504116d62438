package desk

import (
	"cmp"
	"fmt"

	"github.com/finecomb/finecomb/state/op"
)

// Brief returns a page of the worker's brief, counted from 1.
func (d Desk) Brief(text string, page int) (op.Text, error) {
	pages := op.SplitPages(text, Budget(d.PageBytes))
	n := cmp.Or(page, 1)
	if n < 1 || n > len(pages) {
		fix := d.Assignment.Step(op.Briefing{Assignment: d.Assignment.ID}, "Start from the first page.")
		return "", op.Refuse(op.CodeArgumentInvalid, fix, "page is %d, but the last one is %d", n, len(pages))
	}
	text = fmt.Sprintf("Brief, page %d of %d.\n\n%s", n, len(pages), pages[n-1])
	if n < len(pages) {
		text += fmt.Sprintf("\nThis is partial: call briefing again with page %d before you begin.\n", n+1)
	}
	return op.Text(text), nil
}

// Preview returns the page of a brief that a lead's preview asks for.
func Preview(req op.PromptForRole, brief string, pageBytes int) (op.PromptResult, error) {
	// A typed result is sent twice, and its text copy is escaped twice.
	pages := op.SplitPages(brief, (Budget(pageBytes)-800)/3)
	page := cmp.Or(req.Page, 1)
	if page < 1 || page > len(pages) {
		req.Page = 0
		return op.PromptResult{},
			op.Refuse(op.CodeArgumentInvalid, op.Do(req, "Start from the first page."), "page is %d, but the last one is %d", page, len(pages))
	}
	next := req
	why := "Read on: this brief is partial."
	next.Page = page + 1
	if page == len(pages) {
		next.Page = 0
		next.Preview = false
		why = "Open the assignment."
	}
	return op.PromptResult{Brief: pages[page-1], BriefPages: len(pages), Progress: op.Progress{Next: []op.Step{op.Do(next, why)}}}, nil
}
