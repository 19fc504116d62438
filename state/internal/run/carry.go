package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// This file brings a branch's open findings (ledger.go) into a new run, and
// takes its reviewers' rulings on them. One that gets no ruling stays open.

// A Carried finding is a draft's copy of an open finding of an earlier review.
type Carried struct {
	*finding.Finding
	// From is the review that had it last.
	From *Header
	// Edited says that its code, or what is near it, has changed since.
	Edited bool
	// Runs are the ids of all the reviews that have had it.
	Runs []string
}

// carryOpenFindings adds to the draft a copy of each finding that is still open, where its code is now.
func (d *Draft) carryOpenFindings(ctx context.Context) error {
	t := d.engine.newTracer(nil, d.Tip(), d.baseTip)
	l := &ledger{tracer: t, inquiry: inquiryOf(&d.Header)}
	l.own = d.spec.Own
	l.wants = d.takes
	open, err := l.openFindings(ctx, d.checkout())
	if err != nil {
		return err
	}
	d.Fixed = l.fixed
	newIDs := map[string]string{}
	for _, o := range open {
		last := o.latest()
		moved, edited, err := t.follow(ctx, last.Finding, last.run.Tip())
		if err != nil {
			return err
		}
		lags, err := d.lagsIn(ctx, last.File, moved.File)
		if err != nil {
			return err
		}
		// An older commit lacks the code that came later, and the index lacks what is not
		// staged. A reviewer would take that for a fix.
		lacksCode := edited && moved.CodeState != op.CitedEditedNearby
		if lags && lacksCode && !d.comesAfter(ctx, last.run) {
			d.LeftOpen = append(d.LeftOpen, last.ID)
			continue
		}
		f := moved.CarryTo(d.ID, d.nextFindingID(), cmp.Or(o.history[0].FirstID, o.history[0].ID))
		// A fix that is only newer than this code has not been lost.
		if len(o.lostFixes) > 0 && !lags {
			f.SetLostFixes(o.lostFixes)
		}
		if !last.IsOpen() && !last.Unreviewed {
			f.SetCodeState(op.CitedFixGone)
			f.ClearVerification()
		} else if edited {
			f.ClearVerification() // the edit may have mended it, or not
		}
		if f.Side == op.SideBase {
			d.relocateInBase(f)
		}
		newIDs[last.ID] = f.ID
		d.Findings = append(d.Findings, f)
		d.Carried = append(d.Carried, Carried{Finding: f, From: last.run, Edited: edited, Runs: o.runs()})
	}
	d.Notes = append(d.Notes, d.LeftOpenNotes()...)
	for _, f := range d.Findings {
		if f.DupOf != "" && newIDs[f.DupOf] == "" {
			f.ClearVerification() // its verdict may have rested on a finding that is closed
		}
		f.SetDupOf(newIDs[f.DupOf])
	}
	return d.followConcerns(ctx, t)
}

// takes reports whether an open finding is this run's business. A narrowed or partial
// run leaves the lesser ones of other files for later, and a task, whose gate only
// asks about serious ones, leaves them all. A task's low ones stay with it.
func (d *Draft) takes(h history) bool {
	f := h.latest()
	switch {
	case h.isOfOtherTask(d.Owner) && !d.touches(f.File), slices.ContainsFunc(h, d.isBeside):
		return false
	case finding.Serious(f.Severity):
		return true
	case f.Severity == op.Low && h[0].run.Owner.Task != "":
		return false
	case d.Partial() && !d.touches(f.File):
		return false
	}
	return d.Owner.Task == "" && d.diff.covers(d.newName(f.File))
}

// isBeside reports whether a row is open in another run of the same task. Those
// run side by side, and it is enough that one of them has the finding.
func (d *Draft) isBeside(e entry) bool {
	return d.Owner.Task != "" && strings.EqualFold(e.run.Owner.Task, d.Owner.Task) && e.run.Live() && e.IsOpen()
}

// followConcerns says of the findings that the run's owner asks about what has happened to their code.
func (d *Draft) followConcerns(ctx context.Context, t *tracer) error {
	for i, shown := range d.Charge.History {
		if !slices.Contains(d.Charge.Concerns, shown.ID) {
			continue
		}
		if err := t.listFiles(ctx); err != nil {
			return err
		}
		now, _, err := t.follow(ctx, finding.FromView(shown), "")
		if err != nil {
			return err
		}
		d.Charge.History[i].File = now.File
		d.Charge.History[i].Line = now.Line
		d.Charge.History[i].CodeState = now.CodeState
	}
	return nil
}

// relocateInBase finds the removed code that a finding cites, which a rebase may have moved.
func (d *Draft) relocateInBase(f *finding.Finding) {
	for _, p := range d.diff.patches {
		if p.Path != f.File {
			continue
		}
		if line, wrong := finding.Cite(d.diff.texts[p.OldBlob], f.BaseLine, f.Snippet); wrong == nil {
			f.SetBaseLine(line)
		}
	}
}

// carriedTo returns the carried findings that a worker is asked to rule on.
// They all go to the first lens, each to the reviewer whose part has its file.
func (r *Run) carriedTo(w *assignment.Assignment) []*finding.Finding {
	if len(r.Panel) == 0 || w.Lens != r.Panel[0] {
		return nil
	}
	return finding.Filter(r.Findings, func(f *finding.Finding) bool {
		return f.Carried() && f.IsOpen() && r.answersFor(w, f.File)
	})
}

// SaysTheSame reports whether two findings make one claim at one place.
func SaysTheSame(a, b *finding.Finding) bool {
	return a.File == b.File && a.Line == b.Line && a.BaseLine == b.BaseLine && strings.EqualFold(a.Claim, b.Claim)
}

// Distinct leaves out each finding that says what an earlier one of the list does.
func Distinct(list []*finding.Finding) []*finding.Finding {
	var distinct []*finding.Finding
	for _, f := range list {
		if !slices.ContainsFunc(distinct, func(other *finding.Finding) bool { return SaysTheSame(f, other) }) {
			distinct = append(distinct, f)
		}
	}
	return distinct
}

// carriedAs returns the carried findings that have, or had, an id, with those that say the same.
func (r *Run) carriedAs(id string) []*finding.Finding {
	carried := finding.Filter(r.Findings, (*finding.Finding).Carried)
	i := slices.IndexFunc(carried, func(f *finding.Finding) bool { return f.ID == id || f.CarriedFrom() == id || f.FirstID == id })
	if i < 0 {
		return nil
	}
	return finding.Filter(carried, func(f *finding.Finding) bool { return SaysTheSame(f, carried[i]) })
}

// applyRuling gives effect to a reviewer's verdict on a carried finding, or on the thread in which one stands.
func (r *Run) applyRuling(w *assignment.Assignment, ruling op.PriorConcern) {
	evidence := strings.TrimSpace(cmp.Or(ruling.Evidence, w.Report.Summary))
	named := r.carriedAs(ruling.URL)
	inThread := finding.Filter(r.Findings, func(f *finding.Finding) bool {
		// A thread that stands is filed again in each run, and the new finding replaces the last.
		return f.Carried() && (f.PriorURL == ruling.URL || f.Thread() == ruling.URL && !ruling.Status.Stands())
	})
	for _, f := range finding.Filter(slices.Concat(named, inThread), (*finding.Finding).IsOpen) {
		switch {
		case ruling.Status == op.PriorDeclined:
			f.Reject(evidence)
		case !ruling.Status.Stands():
			f.RuleFixed(r.Tip(), evidence)
		case ruling.Finding != "":
			f.SetStatus(op.Duplicate)
			f.SetDupOf(ruling.Finding)
			if len(named) > 0 && f.PostedIn() != "" {
				r.Finding(ruling.Finding).MarkPosted(f.PostedIn())
			}
			if len(named) > 0 && f.Thread() != "" {
				r.Finding(ruling.Finding).SetThread(f.Thread())
			}
		}
	}
}

// foldRepeats lets a finding that a reviewer has filed again take the place of
// the carried one, so that the run's owner has to deal with it only once.
func (r *Run) foldRepeats(w *assignment.Assignment) {
	if !r.Owned() || w.Role != op.RoleReviewer {
		return // a change review merges them in its result
	}
	for _, filed := range r.findingsOf(w) {
		for _, f := range r.Findings {
			if f.Carried() && f.IsOpen() && SaysTheSame(f, filed) && f.Severity.Rank() <= filed.Severity.Rank() {
				f.SetStatus(op.Duplicate)
				f.SetDupOf(filed.ID)
			}
		}
	}
}
