package change

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/finecomb/finecomb/state/internal/dismissal"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// This file takes dismissals back.

// undismiss deletes dismissals, and opens the findings that they closed. Naming
// a repeat undoes the dismissal that it repeats. r is nil in another clone.
func (rs *Reviews) undismiss(ctx context.Context, r *review, ids []string) (op.SetFindingResult, error) {
	var res op.SetFindingResult
	folders := []dismissal.Folder{{Repo: rs.Runs.Repo}}
	if there := rs.folderOf(ctx, r); there.Repo != rs.Runs.Repo {
		folders = append(folders, there)
	}
	here, err := folders[0].Read(ctx)
	if err != nil {
		return res, err
	}
	var undone []string
	for _, id := range ids {
		f := finding.Find(here.Dismissals, id)
		if f == nil && r != nil {
			f = r.Finding(id)
		}
		switch {
		case f == nil:
			return res, unknownFinding(id)
		case f.DismissalID() != "":
			undone = appendNew(undone, f.DismissalID())
		case !f.IsOpen():
			return res, op.Refuse(op.CodeOutOfScope, op.Do(op.ListFindings{Run: r.ID, Full: true}, "See who ruled on it."),
				"%s is %s, and not by a dismissal", id, f.Status)
		}
		shown := finding.Brief(f.Finding)
		shown.Status = op.Open
		res.Findings = append(res.Findings, shown)
	}
	res.Next, err = rs.reopen(ctx, undone)
	if err != nil {
		return res, err
	}
	for _, folder := range folders {
		if err := rs.replaceDismissals(ctx, folder, undone, nil); err != nil {
			return res, err
		}
	}
	if len(undone) > 0 {
		res.Notes = []string{"If the dismissal was committed, commit its deletion from " + dismissal.Dir + " too."}
	}
	return res, nil
}

// reopen opens the findings that some dismissals have closed, in every run: a
// repeat that stayed closed would pass for a ruling. It returns those runs' steps.
func (rs *Reviews) reopen(ctx context.Context, dismissalIDs []string) ([]op.Step, error) {
	runs, err := rs.Runs.List(ctx, func(*run.Header) bool { return true })
	if err != nil {
		return nil, err
	}
	ids, err := rs.Runs.Unlisted(ctx)
	if err != nil {
		return nil, err
	}
	for _, listed := range runs {
		ids = append(ids, listed.Run)
	}
	wasClosed := func(f *finding.Finding) bool { return slices.Contains(dismissalIDs, f.DismissalID()) }
	// All runs are read before any is changed, so that a refusal changes nothing.
	var affected []*review
	for _, id := range ids {
		stored, damage := rs.load(ctx, id)
		if _, diskFailed := errors.AsType[*fs.PathError](damage); diskFailed {
			return nil, damage // the run may be sound, and its findings must not stay closed
		}
		if damage != nil {
			if err := rs.Runs.MustNotHold(ctx, id, damage, wasClosed); err != nil {
				return nil, err
			}
			continue
		}
		if slices.ContainsFunc(stored.Findings, wasClosed) {
			affected = append(affected, stored)
		}
	}
	var steps []op.Step
	for _, stored := range affected {
		changed, err := rs.edit(ctx, stored.ID, func(r *review) error {
			for _, f := range finding.Filter(r.Findings, wasClosed) {
				f.Undismiss()
			}
			r.reconsider()
			return nil
		})
		if err != nil {
			return nil, err
		}
		if !stored.Owned() {
			steps = append(steps, changed.Next...)
		}
	}
	return steps, nil
}
