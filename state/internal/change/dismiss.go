package change

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/dismissal"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// This file lets the lead dismiss a finished run's findings, and undismiss.go takes that back.
// The dismissal's file and the run's record are in two stores. The file is
// written first and deleted last, so a call that a crash cut short can be repeated.

// maxReason bounds a dismissal's reason, in characters.
const maxReason = 2000

// SetFinding dismisses findings as rejected or deferred, or opens dismissed ones again.
func (rs *Reviews) SetFinding(ctx context.Context, req op.SetFinding) (op.SetFindingResult, error) {
	var none op.SetFindingResult
	req.Reason = strings.TrimSpace(req.Reason)
	req.IDs = appendNew(nil, req.IDs...)
	// Only the clone that made a run has its record.
	var r *review
	if rs.Runs.Holds(req.IDs[0]) {
		var err error
		r, err = rs.load(ctx, run.IDOf(req.IDs[0]))
		if err != nil {
			return none, err
		}
		if err := r.mustBeDismissable(); err != nil {
			return none, err
		}
	}
	if err := checkDismissal(req); err != nil {
		return none, err
	}
	if req.Status == op.Open {
		return rs.undismiss(ctx, r, req.IDs)
	}
	if r == nil {
		return none, unknownFinding(req.IDs[0])
	}
	return rs.dismiss(ctx, r, req)
}

func (r *review) mustBeDismissable() error {
	if err := r.MustNotBeOwned(); err != nil {
		return err
	}
	if r.Phase == run.Open {
		return op.Refuse(op.CodeOutOfScope, op.Do(op.Status{Run: r.ID}, "Finish the run; then dismiss what is wrong."),
			"until a run is finished, its findings are changed only by their reviewer and their verifier")
	}
	return nil
}

func checkDismissal(req op.SetFinding) error {
	again := op.Do(op.SetFinding{IDs: req.IDs},
		"Give rejected if it is no defect or deferred if it may stay, with the user's reason; or open, to undo that.", "status", "reason")
	asksMore := req.Severity != "" || req.Confidence != "" || req.Commit+req.DupOf+req.Rule != "" || req.ClearRule || len(req.FixedIn) > 0
	switch {
	case asksMore || !slices.Contains([]op.FindingStatus{op.Rejected, op.Deferred, op.Open}, req.Status):
		return op.Refuse(op.CodeOutOfScope, again, "the lead may only set a run's finding to rejected or deferred, or back to open")
	case req.Status != op.Open && req.Reason == "":
		return op.Refuse(op.CodeArgumentMissing, again, "reason is needed: later reviewers and teammates are shown it")
	case utf8.RuneCountInString(req.Reason) > maxReason:
		return op.Refuse(op.CodeArgumentInvalid, again, "reason may have %d characters", maxReason)
	}
	return nil
}

func unknownFinding(id string) error {
	fix := op.Do(op.ListFindings{Status: op.Rejected},
		"List the dismissals; status deferred lists the others. Name findings of one run at a time.")
	return op.Refuse(op.CodeFindingUnknown, fix, "there is no finding %.80q in this run or clone", id)
}

// folderOf returns the dismissals of the checkout in which a run was opened, or
// of this one if that is gone.
func (rs *Reviews) folderOf(ctx context.Context, r *review) dismissal.Folder {
	here := rs.Runs.Repo
	if r != nil && r.Checkout != here.Root {
		if there, err := gitrepo.Open(ctx, r.Checkout); err == nil && there.CommonDir == here.CommonDir {
			return dismissal.Folder{Repo: there}
		}
	}
	return dismissal.Folder{Repo: here}
}

func (rs *Reviews) dismiss(ctx context.Context, r *review, req op.SetFinding) (op.SetFindingResult, error) {
	var none op.SetFindingResult
	var dismissals []*finding.Finding
	closedBy := map[string]*finding.Finding{}
	for _, id := range req.IDs {
		f := r.Finding(id)
		if f == nil {
			return none, unknownFinding(id)
		}
		if !f.IsOpen() && f.DismissalID() == "" {
			fix := op.Do(op.ListFindings{Run: r.ID, Status: op.Open}, "List the findings that are open.")
			return none, op.Refuse(op.CodeOutOfScope, fix, "%s is %s already, so there is nothing to dismiss", id, f.Status)
		}
		merged := r.mergedInto(f)
		made, err := rs.newDismissal(ctx, r, f, merged, req)
		if err != nil {
			return none, err
		}
		dismissals = append(dismissals, made)
		for _, other := range merged {
			if !slices.Contains(req.IDs, other.ID) {
				closedBy[other.ID] = made
			}
		}
		closedBy[id] = made
	}
	folder := rs.folderOf(ctx, r)
	if err := rs.replaceDismissals(ctx, folder, req.IDs, dismissals); err != nil {
		return none, err
	}
	changed, err := rs.edit(ctx, r.ID, func(r *review) error {
		for id, made := range closedBy {
			r.Finding(id).Dismiss(made)
		}
		r.reconsider()
		return nil
	})
	if err != nil {
		return none, err
	}
	progress := op.Progress{Next: changed.Next, Notes: adviceOnSharing(ctx, r, folder)}
	return op.SetFindingResult{Findings: briefs(dismissals), Progress: progress}, nil
}

// mergedInto returns the other findings that the result shows as one with f,
// or that were dismissed with it. A worse one is not among them.
func (r *review) mergedInto(f *finding.Finding) []*finding.Finding {
	others := finding.Filter(r.Findings, func(other *finding.Finding) bool { return other.DismissalID() == f.ID })
	for _, group := range r.groups() {
		if slices.Contains(group, f) {
			others = append(others, group...)
		}
	}
	return finding.Filter(others, func(other *finding.Finding) bool {
		return other != f && other.Severity.Rank() <= f.Severity.Rank()
	})
}

func (rs *Reviews) newDismissal(
	ctx context.Context, r *review, f *finding.Finding, merged []*finding.Finding, req op.SetFinding,
) (*finding.Finding, error) {
	view := f.Finding
	view.Status = req.Status
	view.UpdatedAt = rs.Runs.Now().Format(time.RFC3339)
	view.RejectReason = req.Reason
	view.DeferReason = ""
	if req.Status == op.Deferred {
		view.RejectReason = ""
		view.DeferReason = req.Reason
	}
	for _, other := range merged {
		if !strings.EqualFold(other.Claim, f.Claim) {
			view.Also = appendNew(view.Also, other.Claim)
		}
	}
	if view.RegionSHA != "" {
		return finding.NewDismissal(view), nil
	}
	// A finding without a line is dismissed for as long as its whole file stays the same.
	code, err := rs.Runs.FrozenCode(ctx, &r.Header, f.File)
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return nil, op.Refuse(op.CodeSourceGone, op.Do(op.OpenChange{}, "Review the change again, and dismiss it there."),
			"%s is about a whole file, and git no longer has the code of run %s", f.ID, r.ID)
	}
	view.CodeSHA = code.Digest()
	return finding.NewDismissal(view), err
}

func adviceOnSharing(ctx context.Context, r *review, folder dismissal.Folder) []string {
	notes := []string{"Commit " + dismissal.Dir + " in " + inert.Name(folder.Repo.Root) + ", so that teammates and CI get the dismissal."}
	if ignored, _ := folder.Repo.Ignored(ctx, dismissal.Dir); len(ignored) > 0 { // advice is not worth failing for
		notes = append(notes, "git ignores "+inert.Some(ignored)+". Change the ignore rule, or add it with git add --force.")
	}
	if !r.Trusted() {
		notes = append(notes, "Later reviews of a pull request honour it only once it is on their base branch.")
	}
	return notes
}

func (rs *Reviews) replaceDismissals(ctx context.Context, folder dismissal.Folder, ids []string, with []*finding.Finding) error {
	written, err := folder.Replace(ctx, ids, with)
	if err == nil {
		rs.Runs.OnWrite(written)
	}
	return err
}

// reconsider brings a finished run's result in line with its findings. What was posted stays as it was.
func (r *review) reconsider() {
	s := r.sift()
	found := len(s.shown()) > 0
	switch {
	case r.Phase == run.Ready:
		event, _ := r.event(s)
		r.posted = r.compose(event, nil, true)
	case r.Outcome == op.OutcomeClean && found:
		r.Outcome = op.OutcomeFindings
	case r.Outcome == op.OutcomeFindings && !found && len(r.Gaps()) == 0:
		r.Outcome = op.OutcomeClean
	}
}

func briefs(list []*finding.Finding) []op.Finding {
	shown := make([]op.Finding, len(list))
	for i, f := range list {
		shown[i] = finding.Brief(f.Finding)
	}
	return shown
}
