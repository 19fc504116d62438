package change

import (
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/internal/untracked"
	"github.com/finecomb/finecomb/state/op"
)

// event returns what the review may do, and each reason why it may not approve.
func (r *review) event(s sifted) (op.Event, []string) {
	withheld := slices.Concat(r.Gaps(), limits(r.Run))
	withholdIf := func(failed bool, reason string) {
		if failed {
			withheld = append(withheld, reason)
		}
	}
	counts := s.counts()
	prior := r.threadCounts()
	// A run that reads only new lines may have no verdict on a concern that it carries.
	carriesConcern := slices.ContainsFunc(s.kept, func(f op.Finding) bool { return f.PriorStatus.Stands() })
	_, feedbackJudged := r.ReportsWith(lens.Prior)

	withholdIf(!r.pull.Open, "the pull request is not open")
	withholdIf(r.pull.Draft, "the pull request is a draft")
	withholdIf(counts.Block > 0, "there is a Block")
	withholdIf(counts.ShouldFix > 0, "there is a Should Fix")
	withholdIf(r.mayHaveBlock(), "a borderline finding would be a Block if it is true")
	withholdIf(prior.StillOpen+prior.Reopened > 0 || carriesConcern, "an earlier concern stands")
	withholdIf(r.Facts.Feedback && !feedbackJudged, "the earlier feedback was not judged")
	withholdIf(r.pull.Viewer != "" && strings.EqualFold(r.pull.Viewer, r.pull.Author), "the token's user is the author")
	withholdIf(len(r.Paths) > 0, "only some paths were reviewed")
	withholdIf(r.Base != r.pull.Base, "it was compared with another base than the pull request's")
	if len(withheld) > 0 {
		return op.EventComment, withheld
	}
	return op.EventApprove, nil
}

// mayHaveBlock reports whether a finding that is not established would be a Block,
// even if it is shown as one with a lesser finding. At the panel none has a severity.
func (r *review) mayHaveBlock() bool {
	if depthOf(&r.Header) == op.DepthPanel {
		return false
	}
	return slices.ContainsFunc(r.groups(), func(group []*finding.Finding) bool {
		serious := finding.Filter(group, func(f *finding.Finding) bool { return grade(f.Finding) == gradeBlock })
		return len(serious) > 0 && !slices.ContainsFunc(serious, r.isFirm)
	})
}

// concerns returns the verdicts on earlier feedback.
func (r *review) concerns() []op.PriorConcern {
	var all []op.PriorConcern
	reports, _ := r.ReportsWith(lens.Prior)
	for _, report := range reports {
		all = append(all, report.Prior...)
	}
	return slices.DeleteFunc(all, func(c op.PriorConcern) bool {
		return !slices.ContainsFunc(r.Context.Feedback, func(t op.Thread) bool { return t.URL == c.URL })
	})
}

// priorCounts says what has become of earlier feedback and earlier findings. A finding that has a thread counts once.
func (r *review) priorCounts() op.PriorCounts {
	c := r.threadCounts()
	concerns := r.concerns()
	for _, f := range run.Distinct(finding.Filter(r.Findings, (*finding.Finding).Carried)) {
		counted := slices.ContainsFunc(concerns, func(c op.PriorConcern) bool { return c.URL == f.Thread() || c.URL == f.PriorURL })
		switch {
		case counted:
		case f.Status == op.Fixed:
			c.Fixed++
		case f.IsOpen() && f.CodeState == op.CitedFixGone:
			c.Reopened++
		case f.IsOpen() || f.Status == op.Duplicate:
			c.StillOpen++
		}
	}
	return c
}

// fixed returns the earlier findings that were ruled fixed, each with the evidence.
func (r *review) fixed() []op.Finding {
	var list []op.Finding
	for _, f := range run.Distinct(finding.Filter(r.Findings, func(f *finding.Finding) bool { return f.Status == op.Fixed })) {
		shown := finding.Brief(f.Finding)
		shown.FirstID = f.FirstID
		shown.Reasoning = f.Reasoning
		list = append(list, shown)
	}
	return list
}

func (r *review) threadCounts() op.PriorCounts {
	var c op.PriorCounts
	for _, concern := range r.concerns() {
		switch concern.Status {
		case op.PriorFixed:
			c.Fixed++
		case op.PriorStillOpen, op.PriorDisputed:
			c.StillOpen++
		case op.PriorReopened:
			c.Reopened++
		}
	}
	return c
}

// The statuses of an op.Ticket.
const (
	ticketNone   = "no_ticket"
	ticketRead   = "ok"
	ticketUnread = "fetch_failed"
)

// ticket joins what the ticket's reviewers made of it. Each saw a part of the
// change, so an item is left only if none of them saw it done.
func (r *review) ticket() op.Ticket {
	if r.Facts.TicketKey == "" && r.Context.TicketText == "" {
		return op.Ticket{Status: ticketNone}
	}
	t := op.Ticket{Status: ticketUnread, Key: r.Facts.TicketKey, Reason: "no reviewer reported on it"}
	reports, _ := r.ReportsWith(lens.TicketScope)
	for _, report := range reports {
		scope := report.TicketScope
		if scope.Unreadable != "" {
			t.Reason = inert.Line(scope.Unreadable)
			continue
		}
		t.Status = ticketRead
		t.Covered = appendNew(t.Covered, scope.Covered...)
		t.Partial = appendNew(t.Partial, scope.Partial...)
		t.Left = appendNew(t.Left, scope.Left...)
		t.OutOfScope = appendNew(t.OutOfScope, scope.OutOfScope...)
	}
	if t.Status == ticketRead {
		t.Reason = ""
	}
	begun := slices.Concat(t.Covered, t.Partial)
	t.Left = slices.DeleteFunc(t.Left, func(item string) bool { return slices.Contains(begun, item) })
	return t
}

// reviewers returns the lenses that have reported.
func (r *review) reviewers() []op.Lens {
	return slices.DeleteFunc(slices.Clone(r.Panel), func(name op.Lens) bool { return !r.Reported(name) })
}

// result returns the run's final object.
func (r *review) result() op.ChangeResult {
	s := r.sift()
	rest := r.restOfResult()
	res := op.ChangeResult{
		Run:          r.ID,
		Subject:      r.Subject,
		Reviewers:    r.reviewers(),
		Skipped:      r.Skipped,
		Outcome:      r.Outcome,
		ReviewURL:    r.ResultURL,
		FailedAt:     r.FailedAt,
		Headline:     s.headline(),
		Ticket:       r.ticket(),
		Counts:       s.counts(),
		Prior:        r.priorCounts(),
		Gaps:         r.Gaps(),
		Findings:     s.kept,
		Borderline:   s.borderline,
		Unserved:     run.Unserved(r.Changes()),
		Fixed:        r.fixed(),
		Dropped:      s.dropped,
		Served:       r.Served(),
		LeftOutFiles: untracked.Report(r.LeftOut),
		Page:         op.Page{Rest: &rest},
		Progress:     op.Progress{Next: r.Next(), Notes: limitNotes(r.Run)},
	}
	res.Notes = slices.Concat(res.Notes, r.BaseNotes, r.AddedDismissalNotes(), r.LeftOpenNotes(), r.threadNotes())
	if r.posted != nil {
		_, res.Withheld = r.event(s)
		res.Event = r.posted.Event
		res.Review = &op.Review{Commit: r.HeadSHA, Body: r.posted.Body}
		res.Comments = r.posted.Comments
	}
	if r.Mode == op.ModeSelf && len(s.borderline) > 0 {
		res.Notes = append(res.Notes, "Fix each borderline finding, or dismiss it in a sentence.")
	}
	return res
}
