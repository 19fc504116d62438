package run

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/records"
	"github.com/finecomb/finecomb/state/op"
)

// This file holds the calls that only read.

// List returns the runs that keep accepts, oldest first.
func (e *Engine) List(ctx context.Context, keep func(*Header) bool) (list []op.RunSummary, err error) {
	err = e.view(ctx, func(f files) error {
		all, err := f.headers()
		for _, h := range all {
			if keep(&h) {
				list = append(list, h.Listing())
			}
		}
		return err
	})
	return list, err
}

// UnderWay lists this checkout's live runs that have no owner, oldest first.
func (e *Engine) UnderWay(ctx context.Context) ([]op.RunSummary, error) {
	return e.List(ctx, func(h *Header) bool { return h.Live() && !h.Owned() && h.Checkout == e.Repo.Root })
}

// Status adds to a status one run, or with no id all that are under way. It returns their steps.
func (e *Engine) Status(ctx context.Context, id string, res *op.StatusResult) (steps []op.Step, err error) {
	wanted := []op.RunSummary{{Run: id}}
	if id == "" {
		wanted, err = e.UnderWay(ctx)
		if err != nil {
			return nil, err
		}
	}
	for _, listed := range wanted {
		r, err := e.Load(ctx, listed.Run)
		if id == "" && isDamage(err) {
			// One damaged run must not hide the other work.
			res.Runs = append(res.Runs, listed)
			res.Notes = append(res.Notes, DamageNote(err))
			steps = append(steps, op.Do(op.Abandon{Run: listed.Run}, "End this run, whose record is damaged.", "reason"))
			continue
		}
		if err != nil {
			return nil, err
		}
		res.Runs = append(res.Runs, r.Listing())
		res.Assignments = append(res.Assignments, r.OpenAssignments()...)
		steps = append(steps, r.Next()...)
	}
	return steps, nil
}

// DiffText returns a run's whole diff, laid out as its reviewers are served it.
func (e *Engine) DiffText(ctx context.Context, id string) (string, error) {
	r, err := e.Load(ctx, id)
	if err != nil || len(r.Diff) == 0 {
		return "", err
	}
	texts, err := e.diffTexts(ctx, r)
	if errors.Is(err, assignment.ErrContentGone) {
		fix := op.Do(op.ListFindings{Run: id, Full: true}, "Its findings are kept.")
		return "", op.Refuse(op.CodeSourceGone, fix, "git no longer has the code of run %s", id)
	}
	if err != nil {
		return "", err
	}
	reading, err := assignment.Freeze(r.Diff, texts, math.MaxInt32)
	if err != nil {
		return "", err
	}
	pages, err := reading.Serve(1, texts, math.MaxInt32)
	if err != nil {
		return "", err
	}
	return pages[0].Text(), nil
}

// Assignment returns one of a run's assignments.
func (e *Engine) Assignment(ctx context.Context, id string) (view op.AssignmentView, err error) {
	err = e.view(ctx, func(f files) error {
		w, err := f.assignment(id)
		if err == nil {
			view = w.View(e.Now())
		}
		return err
	})
	return view, err
}

// ListFindings lists a run's findings as they were filed and judged, before any are merged.
func (e *Engine) ListFindings(ctx context.Context, req op.ListFindings) (op.FindingsResult, error) {
	r, err := e.Load(ctx, req.Run)
	if err != nil {
		return op.FindingsResult{}, err
	}
	for _, id := range req.IDs {
		if r.Finding(id) == nil {
			fix := op.Do(op.ListFindings{Run: r.ID}, "List the run's findings.")
			return op.FindingsResult{}, op.Refuse(op.CodeFindingUnknown, fix, "there is no finding %q", id)
		}
	}
	slices.SortStableFunc(r.Findings, finding.Compare)
	return op.FindingsResult{Findings: finding.Listed(r.Findings, req, e.Repo.Name(req.File))}, nil
}

// Verdicts implements records.Source: the findings that verifiers of recent runs have refuted.
func (e *Engine) Verdicts(ctx context.Context, _ records.Checkout) []*finding.Finding {
	var rejected []*finding.Finding
	_ = e.view(ctx, func(f files) error { // runs that cannot be read give none
		recent, err := f.recent()
		for _, h := range slices.Backward(recent) {
			rows, _ := f.findings(h.ID)
			rejected = append(rejected, finding.Filter(rows, isRefuted)...)
		}
		return err
	})
	return rejected
}

// exportPaths holds the default file of each format that a run can be exported in.
var exportPaths = map[op.Format]string{
	op.FormatHTML:        "finecomb-change.html",
	op.FormatSARIF:       "finecomb-change.sarif",
	op.FormatRDJSON:      "finecomb-change.rdjson",
	op.FormatCodeQuality: "gl-code-quality-report.json",
}

// ExportPath is the default file of a run's export, or "" for a format that runs lack.
func ExportPath(format op.Format) string { return exportPaths[format] }

// Generated implements records.Source. Of a run, only its exports lie in the checkout.
func (*Engine) Generated(records.Checkout) []string { return slices.Sorted(maps.Values(exportPaths)) }
