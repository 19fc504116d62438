// Package resources serves the record as read-only review:// views. It knows
// nothing of any transport.
package resources

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/finecomb/finecomb/resources/wire"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

// A Library serves the views to one role. It is safe for concurrent use.
type Library struct {
	Locator *state.Locator
	// Role, if it is a worker's, is served only the guides: a worker gets the
	// record through its brief, which leaves out what might sway it.
	Role op.Role
	// PageBytes bounds a message; 0 means op.DefaultPageBytes.
	PageBytes int
}

// Content is one page of a resource.
type Content struct {
	MIMEType string
	Text     string
}

// Read returns the page that a URI names. A page of JSON is whole JSON, with a
// member "next_page" if more follows; a page of text ends with a line that
// says so. The error is always an *op.RefusedError.
func (l *Library) Read(ctx context.Context, uri string, roots state.Roots) (Content, error) {
	if isApp(uri) {
		content, err := l.readApp(ctx, uri, roots)
		if err != nil {
			return Content{}, wire.Refused(err)
		}
		return content, nil
	}
	a, at, err := l.resolve(ctx, uri, roots)
	if err != nil {
		return Content{}, wire.Refused(err)
	}
	content := Content{MIMEType: a.view.mime}
	value, err := a.view.read(ctx, at.Workspace, a.vars)
	if err == nil {
		// The message repeats the URI. Every page allows for the longest, so
		// that pages break at the same places whichever is asked for.
		room := l.room() - op.EncodedLen(a.at(math.MaxInt32))
		if text, ok := value.(string); ok {
			content.Text, err = textPage(text, a, room)
		} else {
			content.Text, err = jsonPage(wire.Bind(value, at.Name), a, room)
		}
	}
	if err != nil {
		return Content{}, wire.Bind(wire.Refused(err), at.Name)
	}
	return content, nil
}

// resolve parses a URI, checks the role and finds the repository.
func (l *Library) resolve(ctx context.Context, uri string, roots state.Roots) (address, state.Location, error) {
	a, err := parse(uri)
	if err != nil || a.view.builtIn {
		return a, state.Location{}, err
	}
	if !l.serves(a.view) {
		fix := op.Do(op.Briefing{}, "Your brief holds what you need of the record.", "assignment").By(op.Worker)
		return a, state.Location{}, op.Refuse(op.CodeRoleForbidden, fix, "the role %s may read only the guides", l.Role)
	}
	target := state.Target{Repo: a.repo, Roots: roots}
	switch kind, _, _ := strings.Cut(a.view.path, "/"); kind {
	case "assignments", "runs":
		target.Assignment = a.vars["id"]
	case "loops":
		target.Loop = a.vars["name"]
	}
	at, err := l.Locator.Locate(ctx, target)
	return a, at, err
}

func (l *Library) serves(v *view) bool { return v.builtIn || !op.Known(l.Role) }

func (l *Library) room() int { return cmp.Or(l.PageBytes, op.DefaultPageBytes) - wire.Envelope }

func textPage(text string, a address, room int) (string, error) {
	footer := func(page, pages int) string {
		return fmt.Sprintf("\n[Page %d of %d. Continue with %s]\n", page, pages, a.at(page+1))
	}
	pages := op.SplitPages(text, room-op.EncodedLen(footer(math.MaxInt32-1, math.MaxInt32)))
	switch page := max(a.page, 1); {
	case page > len(pages):
		return "", pastEnd(a, len(pages))
	case page < len(pages):
		return pages[page-1] + footer(page, len(pages)), nil
	default:
		return pages[page-1], nil
	}
}

func jsonPage(value any, a address, room int) (string, error) {
	for number, from := 1, 0; ; number++ {
		pager := wire.Pager{
			Room: room,
			Size: wire.AsText,
			More: func(int, int) (string, any) { return "next_page", a.at(number + 1) },
		}
		page, err := pager.Page(value, from)
		switch {
		case err != nil, number >= a.page:
			return string(page.JSON), err
		case page.End == page.Total:
			return "", pastEnd(a, number)
		}
		from = page.End
	}
}

func pastEnd(a address, pages int) error {
	return notFound("there is no page %d; %s ends with page %d", a.page, a.at(1), pages)
}
