package desk

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

// A Citation is a finding's place, checked against the source.
type Citation struct {
	File string
	// Line is in today's file, or 0 if that has no lines. For removed code it is
	// the place of the removal, and BaseLine is the line that was cited.
	Line, BaseLine int
	Snippet        string
	// Gone says that the change removed the whole file.
	Gone bool
	// Replaced holds the lines that the finding's suggestion replaces. If that
	// is left out, Unsuggested says why.
	Replaced    *op.Excerpt
	Unsuggested string
}

// explain tells a worker that cited the earlier side of a file why its finding
// has another line, or none.
func (c Citation) explain() string {
	switch {
	case c.BaseLine == 0:
		return ""
	case c.Line == 0:
		return fmt.Sprintf("You cited line %d before the change. "+
			"No line of that file is left, so the finding is filed on the file as a whole.", c.BaseLine)
	}
	return fmt.Sprintf("You cited line %d before the change. "+
		"The finding keeps that, and is filed at line %d, the same place in the file as it is now.", c.BaseLine, c.Line)
}

// Cite checks where a finding says it stands. A wrong citation is a refusal.
func (d Desk) Cite(ctx context.Context, f op.ReportedFinding) (Citation, error) {
	if f.Side == op.SideBase {
		return d.citeBase(ctx, f)
	}
	name, text, err := d.head(ctx, f.File)
	if err != nil && !refusedAs(err, op.CodeSourceNotText) {
		return Citation{}, err
	}
	if len(text) == 0 && strings.TrimSpace(f.Snippet) == "" {
		c := Citation{File: name}
		err = d.placeSuggestion(ctx, &c, f, finding.Quotation{})
		return c, err
	}
	quoted, err := d.check(text, f)
	c := Citation{File: name, Line: quoted.Line, Snippet: quoted.Text}
	if err == nil {
		err = d.placeSuggestion(ctx, &c, f, quoted)
	}
	return c, err
}

func (d Desk) citeBase(ctx context.Context, f op.ReportedFinding) (Citation, error) {
	s, before, err := d.base(ctx, f.File)
	if err != nil {
		return Citation{}, err
	}
	quoted, err := d.check(before, f)
	if err != nil {
		return Citation{}, err
	}
	c := Citation{File: s.Path, BaseLine: quoted.Line, Snippet: quoted.Text}
	_, now, err := d.head(ctx, s.Path)
	if refusedAs(err, op.CodeSourceUnknown) {
		c.Gone = true
	} else if err != nil && !refusedAs(err, op.CodeSourceNotText) {
		return Citation{}, err
	}
	c.Line = min(lines.Diff(before, now).Follow(c.BaseLine), len(now))
	err = d.placeSuggestion(ctx, &c, f, quoted)
	return c, err
}

func (d Desk) check(text []string, f op.ReportedFinding) (finding.Quotation, error) {
	quoted, wrong := finding.Quote(text, f.Line, f.Snippet)
	if wrong != nil {
		fix := op.ReadSource{Assignment: d.Assignment.ID, Path: f.File, Side: f.Side}
		return quoted, op.Refuse(wrong.Code, d.Assignment.Step(fix, "Read the lines, and cite them as they are."), "%s: %s",
			f.File, wrong.Message)
	}
	return quoted, nil
}

func refusedAs(err error, code string) bool {
	refused, ok := errors.AsType[*op.RefusedError](err)
	return ok && refused.Refusals[0].Code == code
}
