// Package worker implements the tools of a worker, once for audits and runs.
//
// A call names its assignment, and package state resolves that to the [Engine]
// that keeps it. A tool that needs only the code is written against a
// desk.Desk, which the engine hands over with the assignment admitted. A tool
// that needs the block or the run too is written against a [Job].
package worker

import (
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment/desk"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// An Engine keeps assignments: the audit, or the runs. Each method refuses a
// request that the assignment may not make, and keeps nothing of a call that fails.
type Engine interface {
	// Visit returns the worker's desk, for use without the record's lock.
	// What is changed through it is not saved.
	Visit(ctx context.Context, id string, req op.Request) (desk.Desk, error)
	// AtDesk loads only the assignment, calls use and saves the assignment.
	AtDesk(ctx context.Context, id string, req op.Request, use func(desk.Desk) error) error
	// AtWork loads the assignment with its subject, and calls use in one transaction.
	AtWork(ctx context.Context, id string, req op.Request, use func(Job) error) error
}

// A Job is an open assignment and its subject, for the length of one call.
type Job interface {
	Desk() desk.Desk
	// Brief returns the worker's whole brief.
	Brief(ctx context.Context) (string, error)
	// Prepare checks a reported finding and builds its row. It changes nothing.
	Prepare(ctx context.Context, reported op.ReportedFinding) (Filing, error)
	// Judge keeps rulings until the report, and returns the ids that still need one.
	Judge(ctx context.Context, verdicts []op.Judgement) (remaining []string, err error)
	// Reproducible returns a finding that the worker may reproduce with these checks, or refuses it.
	Reproducible(ctx context.Context, checks *check.Runner, id string) (Reproducible, error)
	// Save ends a call that leaves the assignment open, and says what the worker does next.
	Save(ctx context.Context) (op.Progress, error)
	// Submit ends the assignment, if its duties are done.
	Submit(ctx context.Context, report op.SubmitReport) (op.SubmitResult, error)
}

// Briefing returns a page of a worker's brief.
func Briefing(ctx context.Context, e Engine, req op.Briefing) (op.Text, error) {
	var page op.Text
	err := e.AtWork(ctx, req.Assignment, req, func(job Job) error {
		brief, err := job.Brief(ctx)
		if err != nil {
			return err
		}
		page, err = job.Desk().Brief(brief, req.Page)
		if err != nil {
			return err
		}
		job.Desk().Assignment.Served += len(page)
		_, err = job.Save(ctx)
		return err
	})
	return page, err
}

// ReadSource serves source, and saves the receipt.
func ReadSource(ctx context.Context, e Engine, req op.ReadSource) (op.Text, error) {
	if req.History || req.Commit != "" {
		return readHistory(ctx, e, req)
	}
	var page op.Text
	err := e.AtDesk(ctx, req.Assignment, req, func(d desk.Desk) (err error) {
		page, err = d.Read(ctx, req)
		d.Assignment.Served += len(page)
		return err
	})
	return page, err
}

// readHistory can be slow and earns no receipt, so it holds no lock meanwhile.
func readHistory(ctx context.Context, e Engine, req op.ReadSource) (op.Text, error) {
	d, err := e.Visit(ctx, req.Assignment, req)
	if err != nil {
		return "", err
	}
	page, err := d.Read(ctx, req)
	if err != nil {
		return "", err
	}
	return page, countServed(ctx, e, req.Assignment, req, len(page))
}

// SearchSource searches the code. That can be slow, so it holds no lock meanwhile.
func SearchSource(ctx context.Context, e Engine, req op.SearchSource) (op.SearchResult, error) {
	d, err := e.Visit(ctx, req.Assignment, req)
	if err != nil {
		return op.SearchResult{}, err
	}
	matches, err := d.Search(ctx, req)
	if err != nil {
		return op.SearchResult{}, err
	}
	encoded, err := op.Marshal(matches)
	if err != nil {
		return op.SearchResult{}, err
	}
	// The worker gets one page of them.
	return op.SearchResult{Matches: matches}, countServed(ctx, e, req.Assignment, req, min(len(encoded), d.PageBytes))
}

func countServed(ctx context.Context, e Engine, id string, req op.Request, bytes int) error {
	return e.AtDesk(ctx, id, req, func(d desk.Desk) error {
		d.Assignment.Served += bytes
		return nil
	})
}

// JudgeFindings saves rulings, which apply when the worker submits.
func JudgeFindings(ctx context.Context, e Engine, req op.JudgeFindings) (op.VerdictsResult, error) {
	verdicts := make([]op.Judgement, len(req.Verdicts))
	for i, j := range req.Verdicts {
		j.ID = strings.TrimSpace(j.ID)
		j.Evidence = strings.TrimSpace(j.Evidence)
		verdicts[i] = j
	}
	res := op.VerdictsResult{Recorded: len(verdicts)}
	err := e.AtWork(ctx, req.Assignment, req, func(job Job) (err error) {
		res.Remaining, err = job.Judge(ctx, verdicts)
		if err != nil {
			return err
		}
		res.Progress, err = job.Save(ctx)
		return err
	})
	return res, err
}

// SubmitReport ends an assignment whose duties are done.
func SubmitReport(ctx context.Context, e Engine, req op.SubmitReport) (op.SubmitResult, error) {
	req.Summary = strings.TrimSpace(req.Summary)
	req.CoverageLimits = strings.TrimSpace(req.CoverageLimits)
	req.Acceptance = strings.TrimSpace(req.Acceptance)
	var res op.SubmitResult
	err := e.AtWork(ctx, req.Assignment, req, func(job Job) (err error) {
		res, err = job.Submit(ctx, req)
		return err
	})
	return res, err
}

// Code returns the files that a worker reviews.
func Code(ctx context.Context, e Engine, id string, req op.Request) (*gitrepo.Tree, error) {
	d, err := e.Visit(ctx, id, req)
	if err != nil {
		return nil, err
	}
	return d.Tree(ctx)
}

// WithoutDispatches returns the steps that a worker may see once it has
// reported. One that was shown another's dispatch might take up that work.
func WithoutDispatches(steps []op.Step, run string) []op.Step {
	kept := slices.DeleteFunc(slices.Clone(steps), func(s op.Step) bool { return s.Dispatch != "" })
	if len(kept) == len(steps) {
		return steps
	}
	return append(kept, WaitForOthers(run))
}

// WaitForOthers is the step after a report that is not the last.
func WaitForOthers(run string) op.Step {
	return op.Do(op.Status{Run: run}, "Others are still at work. For the lead: see what is left once they have reported.")
}
