package desk

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

// maxNote bounds a finding's snippet and its other optional texts in the record.
const maxNote = 2000

// FileEach hands findings to file one by one, so that a refused one never
// costs another.
func (d Desk) FileEach(list []op.ReportedFinding, file func(op.ReportedFinding) (op.AcceptedFinding, error)) (op.ReportResult, error) {
	var res op.ReportResult
	a := d.Assignment
	if len(list) > op.MaxFindings {
		return res, op.Refuse(op.CodeLimit, a.Step(op.ReportFindings{Assignment: a.ID}, "Send them in several calls.", "findings"),
			"findings has %d items, and the limit is %d a call", len(list), op.MaxFindings)
	}
	for i, reported := range list {
		if wrong := reported.Malformed; wrong != nil {
			res.Refused = append(res.Refused, op.RefusedFinding{Index: i, Code: wrong.Code, Message: wrong.Message})
			continue
		}
		accepted, err := file(reported)
		if refused, ok := errors.AsType[*op.RefusedError](err); ok {
			res.Refused = append(res.Refused, op.RefusedFinding{Index: i, Code: refused.Refusals[0].Code, Message: refused.Refusals[0].Message})
			continue
		}
		if err != nil {
			return res, err
		}
		res.Accepted = append(res.Accepted, accepted)
		if accepted.Rejection != nil {
			res.Notes = append(res.Notes,
				fmt.Sprintf("%s stands where %s was rejected. Keep it only if you have new evidence.", accepted.ID, accepted.Rejection.ID))
		}
	}
	a.Reported = a.Reported || len(res.Accepted) > 0 || len(res.Refused) == 0
	res.Rest = new(a.Step(op.Briefing{Assignment: a.ID},
		"The brief ends with all that you have filed; send the others again, fewer at a time."))
	return res, nil
}

// Row builds a finding's row, in the key order of a draft. It belongs to the
// subject named under key: a block or a run.
func Row(key, subject string, r op.ReportedFinding, place Citation) *finding.Finding {
	row := new(ojson.Object)
	row.Set(key, subject)
	row.Set("severity", r.Severity)
	row.Set("confidence", cmp.Or(r.Confidence, op.ConfidencePlausible))
	row.Set("status", op.Open)
	row.Set("file", place.File)
	if place.Line > 0 {
		row.Set("line", place.Line)
	}
	row.Set("claim", inert.Line(r.Claim))
	row.Set("scenario", strings.TrimSpace(r.Scenario))
	for _, field := range [][2]string{
		{"invariant", strings.TrimSpace(r.Invariant)}, {"root", inert.Line(r.Root)}, {"fix", strings.TrimSpace(r.Fix)},
		{"snippet", place.Snippet},
	} {
		if field[1] != "" {
			row.Set(field[0], inert.Clip(field[1], maxNote))
		}
	}
	if place.BaseLine > 0 {
		row.Set("side", op.SideBase)
		row.Set("base_line", place.BaseLine)
	}
	f := finding.New(row)
	if place.Replaced != nil {
		f.SetSuggestion(*r.Suggestion, *place.Replaced)
	}
	return f
}

// Accepted tells the worker where its finding was filed.
func (c Citation) Accepted(f *finding.Finding, reported op.ReportedFinding) op.AcceptedFinding {
	accepted := op.AcceptedFinding{ID: f.ID, File: f.File, Line: f.Line, BaseLine: c.BaseLine}
	accepted.Note = strings.TrimSpace(c.explain() + " " + c.explainSuggestion(reported))
	if cmp.Or(c.BaseLine, c.Line) != reported.Line {
		accepted.CorrectedFrom = reported.Line
	}
	return accepted
}
