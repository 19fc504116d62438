package worker

import (
	"context"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment/desk"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// A Filing is a reported finding that has passed its checks, and is not on record yet.
type Filing struct {
	// Row has the id that the finding gets if it is new, and its anchor.
	Row   *finding.Finding
	Place desk.Citation
	// Code is the cited file, or nil if that has no lines.
	Code *finding.Code
	// Earlier holds the verdicts that may stand on the same region.
	Earlier []*finding.Finding
	// Known holds the findings that would make this one a repeat.
	Known []*finding.Finding
	// Correctable holds the worker's own findings on which nobody has ruled yet.
	Correctable []*finding.Finding
	// Add puts Row on record, or refuses it.
	Add func() error
}

// ReportFindings checks each finding's citation, and files the good ones.
func ReportFindings(ctx context.Context, e Engine, req op.ReportFindings) (op.ReportResult, error) {
	var res op.ReportResult
	err := e.AtWork(ctx, req.Assignment, req, func(job Job) (err error) {
		res, err = FileAll(ctx, job, req.Findings)
		if err != nil {
			return err
		}
		progress, err := job.Save(ctx)
		res.Next = progress.Next
		return err
	})
	return res, err
}

// FileAll files findings one by one, so that a refused one never costs another.
func FileAll(ctx context.Context, job Job, list []op.ReportedFinding) (op.ReportResult, error) {
	return job.Desk().FileEach(list, func(reported op.ReportedFinding) (op.AcceptedFinding, error) {
		return file(ctx, job, reported)
	})
}

// file puts one finding on record, or refuses it and changes nothing.
func file(ctx context.Context, job Job, reported op.ReportedFinding) (op.AcceptedFinding, error) {
	filing, err := job.Prepare(ctx, reported)
	if err != nil {
		return op.AcceptedFinding{}, err
	}
	row := filing.Row
	accepted := filing.Place.Accepted(row, reported)
	accepted.Rejection = row.StandingRejection(filing.Earlier, filing.Code, row.Line)
	if dismissal := row.RepeatedDismissal(filing.Earlier, filing.Code); dismissal != nil {
		row.Dismiss(dismissal)
		accepted.Rejection = &op.Rejection{ID: dismissal.ID, Claim: dismissal.Claim, Reason: dismissal.WhyDismissed()}
		accepted.Note = strings.TrimSpace(accepted.Note + " It repeats a finding that the lead has dismissed, so it does not count.")
	}
	if id := strings.TrimSpace(reported.Replaces); id != "" {
		old := finding.Find(filing.Correctable, id)
		if old == nil {
			return op.AcceptedFinding{}, op.Refuse(op.CodeOutOfScope, op.Step{},
				"replaces: %.80q is not an open finding of yours that still awaits its check", id)
		}
		old.ReplaceWith(row)
		accepted.ID = id
		return accepted, nil
	}
	for _, known := range filing.Known {
		if row.Repeats(known, filing.Code) {
			accepted.ID = known.ID
			accepted.Repeat = true
			return accepted, nil
		}
	}
	if err := filing.Add(); err != nil {
		return op.AcceptedFinding{}, err
	}
	work := job.Desk().Assignment
	work.Findings = append(work.Findings, row.ID)
	return accepted, nil
}
