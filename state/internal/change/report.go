package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/internal/untracked"
	"github.com/finecomb/finecomb/state/op"
)

// This file gathers all that a person is shown of a finished review.

// Report returns a finished review: the one with this id or beginning of an id, or for "" the latest.
func (rs *Reviews) Report(ctx context.Context, typed string) (op.ChangeReport, error) {
	v, err := rs.viewerOf(ctx, typed)
	if err != nil {
		return op.ChangeReport{}, err
	}
	r := v.review
	report := op.ChangeReport{
		RunSummary:   r.Listing(),
		Of:           describe(r.Subject),
		Root:         rs.Runs.Repo.Root,
		Title:        r.Title,
		ReviewURL:    r.ResultURL,
		NotPosted:    rs.notPosted(ctx, r),
		Reviewers:    r.reviewers(),
		Gaps:         r.Gaps(),
		Limits:       slices.Concat(limits(r.Run), r.BaseNotes, r.LeftOpenNotes()),
		Unchecked:    r.unchecked(),
		Changes:      r.Changes(),
		LeftOutFiles: untracked.Report(r.LeftOut),
	}
	open := r.openForPeople()
	report.Open = countBySeverity(open)
	for _, f := range open {
		report.Findings = append(report.Findings, v.show(ctx, f))
	}
	for _, f := range run.Distinct(finding.Filter(r.Findings, func(f *finding.Finding) bool { return !f.IsOpen() })) {
		closed := op.ShownFinding{Finding: f.Finding, ShortID: v.shortID(f.ID)}
		switch {
		case f.Status == op.Fixed:
			report.Fixed = append(report.Fixed, closed)
		case f.DismissalID() != "":
			report.Dismissed = append(report.Dismissed, closed)
		case f.Status != op.Duplicate:
			report.Dropped = append(report.Dropped, closed)
		}
	}
	return report, nil
}

// notPosted says what of a review has not reached its pull request, and how to finish. It is "" if nothing waits.
func (rs *Reviews) notPosted(ctx context.Context, r *review) string {
	command := inert.Code(fmt.Sprintf(`finecomb call post_review '{"run":%q,"event":%q}'`, r.ID, op.EventComment))
	switch {
	case r.FailedAt == headMoved:
		return "The pull request got new commits before this review was wholly posted. Review it again; the findings are carried over."
	case r.talk.ThreadsLeft:
		return "The review is posted, but the threads of fixed findings are still open. To finish, run " + command
	case r.Phase != run.Ready:
		return ""
	case errors.Is(rs.Runs.ReadFile(ctx, r.ID, attemptFile, &attempt{}), fs.ErrNotExist):
		return "This review is not posted. To post it, run " + command
	}
	return "Posting failed, so the pull request may have only a part of this review, or none. To finish, with nothing sent twice, run " +
		command
}

// ShowFinding returns one finding of a finished review, open or not, and false if it is no review's.
func (rs *Reviews) ShowFinding(ctx context.Context, id string) (op.ShownFinding, bool, error) {
	if !rs.Runs.Holds(id) {
		return op.ShownFinding{}, false, nil
	}
	if h, err := rs.Runs.Header(ctx, run.IDOf(id)); err != nil || h.Owned() {
		return op.ShownFinding{}, false, err
	}
	v, err := rs.viewerOf(ctx, run.IDOf(id))
	if err != nil {
		return op.ShownFinding{}, true, err
	}
	for _, f := range v.review.openForPeople() {
		if f.ID == id {
			return v.show(ctx, f), true, nil
		}
	}
	f := v.review.Finding(id)
	if f == nil {
		fix := op.Do(op.Status{}, "See this branch's reviews.")
		return op.ShownFinding{}, true, op.Refuse(op.CodeFindingUnknown, fix, "there is no finding %.80q", id)
	}
	return v.show(ctx, op.ShownFinding{Finding: f.Finding}), true, nil
}

// openForPeople returns the open findings on one scale: worst first, and of one severity the established first.
func (r *review) openForPeople() []op.ShownFinding {
	s := r.sift()
	var list []op.ShownFinding
	for _, f := range s.shown() {
		// The panel's result gives a borderline finding no severity.
		f.Severity = cmp.Or(f.Severity, r.Finding(f.ID).Severity)
		list = append(list, op.ShownFinding{Finding: f, Borderline: s.isBorderline(f), History: r.historyOf(f)})
	}
	slices.SortStableFunc(list, func(a, b op.ShownFinding) int { return b.Severity.Rank() - a.Severity.Rank() })
	return list
}

// historyOf says whether an earlier review had a finding, or one that is merged into it.
func (r *review) historyOf(f op.Finding) op.PriorStatus {
	isEarlierForm := func(other *finding.Finding) bool {
		return other.Carried() && (other.ID == f.ID || r.originalOf(other) == r.originalOf(r.Finding(f.ID)))
	}
	switch {
	case f.CodeState == op.CitedFixGone || f.PriorStatus == op.PriorReopened:
		return op.PriorReopened
	case f.PriorStatus.Stands() || slices.ContainsFunc(r.Findings, isEarlierForm):
		return op.PriorStillOpen
	}
	return ""
}

func countBySeverity(list []op.ShownFinding) op.SeverityCounts {
	var c op.SeverityCounts
	for _, f := range list {
		switch f.Severity {
		case op.Critical:
			c.Critical++
		case op.High:
			c.High++
		case op.Medium:
			c.Medium++
		default:
			c.Low++
		}
	}
	return c
}

// unchecked returns what the review's workers said that they could not check.
func (r *review) unchecked() []string {
	var list []string
	for _, w := range r.Assignments {
		said := strings.TrimSpace(w.Report.CoverageLimits)
		if !slices.Contains([]string{"", "none", "nothing", "n/a"}, strings.ToLower(strings.TrimRight(said, "."))) {
			list = appendNew(list, said)
		}
	}
	return list
}

// describe says in a few words what was reviewed.
func describe(s op.Subject) string {
	head := cmp.Or(s.Branch, shortCommit(s.HeadSHA))
	switch {
	case s.PR != "":
		return s.PR
	case s.Source == op.SourceIndex:
		return "what is staged on " + head
	case s.Source == op.SourceCommit:
		return shortCommit(s.BaseSHA) + ".." + shortCommit(s.HeadSHA)
	case s.BaseSHA == s.HeadSHA:
		return "uncommitted work on " + head
	}
	return head + " against " + shortCommit(s.Base)
}

// shortCommit cuts a commit's whole id, and leaves any other name.
func shortCommit(name string) string {
	if len(name) >= 40 && strings.Trim(name, "0123456789abcdef") == "" {
		return name[:9]
	}
	return name
}
