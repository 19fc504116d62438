package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/op"
)

// This file says what a worker owes before its report is accepted.

// unfinishedWork returns a refusal for each thing that must be done before any
// report: the reading, a fixer's findings and a verifier's rulings.
func (r *Run) unfinishedWork(w *assignment.Assignment) []op.Refusal {
	owed := w.Undelivered(nil)
	if left := r.unresolvedBy(w); len(left) > 0 {
		record := op.SetFinding{Assignment: w.ID, IDs: left[:1], Status: op.Fixed}
		owed = append(owed, op.Refusal{
			Code:    op.CodeUnresolved,
			Message: "these findings are neither fixed, rejected nor deferred: " + inert.Some(left),
			Fix:     w.Step(record, "Fix it, then record it; or reject or defer it, with a reason."),
		})
	}
	if left := r.unjudgedBy(w); len(left) > 0 {
		names := strings.Join(left, ", ")
		lack := "score"
		task := "Score "
		if r.verification() == ByVerdict {
			lack = "verdict"
			task = "Judge "
		}
		owed = append(owed, op.Refusal{
			Code:    op.CodeUnjudged,
			Message: "these findings have no " + lack + ": " + names,
			Fix:     w.Step(op.JudgeFindings{Assignment: w.ID}, task+names+".", "verdicts"),
		})
	}
	return owed
}

// dutiesOf returns what a lens's reports must hold in this run.
func (r *Run) dutiesOf(name op.Lens) []lens.Duty {
	hasTicket := r.Facts.TicketKey != "" || r.Context.TicketText != ""
	return slices.DeleteFunc(slices.Clone(lens.Find(name).Owes), func(duty lens.Duty) bool {
		return duty == lens.TicketScope && !hasTicket || duty == lens.Prior && !r.Facts.Feedback
	})
}

// owedArguments returns a worker's duties as the arguments of its report.
func (r *Run) owedArguments(w *assignment.Assignment) []string {
	var names []string
	for _, duty := range r.dutiesOf(w.Lens) {
		names = append(names, string(duty))
	}
	return names
}

func (r *Run) owes(name op.Lens, duty lens.Duty) bool { return slices.Contains(r.dutiesOf(name), duty) }

// ReportsWith returns the reports of the lenses that had a duty, and whether any lens had it.
func (r *Run) ReportsWith(duty lens.Duty) (reports []assignment.Report, assigned bool) {
	for _, name := range r.Panel {
		if r.owes(name, duty) {
			reports = append(reports, r.Reports(name)...)
			assigned = true
		}
	}
	return reports, assigned
}

// missingFromReport returns a refusal for each duty that a report leaves out.
func (r *Run) missingFromReport(w *assignment.Assignment, report op.SubmitReport) []op.Refusal {
	var faults []string
	if r.owes(w.Lens, lens.StateTable) && strings.TrimSpace(report.StateTable) == "" {
		faults = append(faults,
			"state_table is needed: a row for each stored value that the change writes or reads, or a line saying that there is none")
	}
	if r.owes(w.Lens, lens.TicketScope) && isBlank(report.TicketScope) {
		faults = append(faults, "ticket_scope is needed: the ticket's items as covered, partial and left, or why it was unreadable")
	}
	if r.takesPrior(w) {
		faults = append(faults, r.faultsOfPrior(w, report.Prior)...)
	}
	var owed []op.Refusal
	for _, fault := range faults {
		owed = append(owed, op.Refusal{Code: op.CodeLensDuty, Message: fault, Fix: r.submitStep(w)})
	}
	return owed
}

func isBlank(scope *op.TicketScope) bool {
	return scope == nil || scope.Unreadable == "" && len(scope.Covered)+len(scope.Partial)+len(scope.Left) == 0
}

// keepReport stores what the worker owed, and ties its findings to the concerns that they answer.
func (r *Run) keepReport(w *assignment.Assignment, report op.SubmitReport) {
	w.Report = assignment.Report{Summary: report.Summary, CoverageLimits: report.CoverageLimits, Tokens: report.Tokens}
	if r.owes(w.Lens, lens.StateTable) {
		w.Report.StateTable = report.StateTable
	}
	if r.owes(w.Lens, lens.TicketScope) {
		w.Report.TicketScope = report.TicketScope
	}
	if !r.takesPrior(w) {
		return
	}
	w.Report.Prior = report.Prior
	for _, concern := range report.Prior {
		if concern.Status.Stands() && len(r.carriedAs(concern.URL)) == 0 {
			r.Finding(concern.Finding).SetPrior(concern.Status, concern.URL)
		}
		r.applyRuling(w, concern)
	}
}

// takesPrior reports whether a worker's report may rule on earlier feedback or findings.
// Any reviewer may rule on a carried finding, though only one is asked to.
func (r *Run) takesPrior(w *assignment.Assignment) bool {
	mayRule := w.Role == op.RoleReviewer && slices.ContainsFunc(r.Findings, (*finding.Finding).Carried)
	return mayRule || r.owes(w.Lens, lens.Prior) || len(r.concernsOf(w)) > 0
}

// faultsOfPrior wants a verdict on every thread on a file, and a finding for each
// concern that stands. Feedback on the whole change may hold no concern at all.
func (r *Run) faultsOfPrior(w *assignment.Assignment, prior []op.PriorConcern) []string {
	var faults []string
	known := r.concernsOf(w)
	for _, thread := range r.Context.Feedback {
		known = append(known, thread.URL)
	}
	judged := map[string]bool{}
	for _, c := range prior {
		judged[c.URL] = true
		carried := len(r.carriedAs(c.URL)) > 0
		switch {
		case carried && c.Finding == "":
			// It stands as it is, and need not be filed again.
		case !carried && !slices.Contains(known, c.URL):
			faults = append(faults,
				fmt.Sprintf("prior: %q is not the URL of any feedback in the brief, nor the id of a finding that it asks about", c.URL))
		case c.Status.Stands() && finding.Find(r.findingsOf(w), c.Finding) == nil:
			faults = append(faults, fmt.Sprintf("prior: %s is %s, so file it with report_findings and give its id in finding", c.URL, c.Status))
		}
	}
	for _, thread := range r.threadsOf(w) {
		if r.owes(w.Lens, lens.Prior) && thread.Path != "" && !judged[thread.URL] {
			faults = append(faults, "prior has no verdict on "+thread.URL)
		}
	}
	return faults
}

// threadsOf returns the earlier feedback on the files that a reviewer answers for.
func (r *Run) threadsOf(w *assignment.Assignment) []op.Thread {
	return slices.DeleteFunc(slices.Clone(r.Context.Feedback), func(t op.Thread) bool { return !r.answersFor(w, t.Path) })
}

// concernsOf returns the ids of the earlier findings on which the run's owner
// wants this worker's verdict. They all go to the first lens.
func (r *Run) concernsOf(w *assignment.Assignment) []string {
	if len(r.Charge.Concerns) == 0 || w.Lens != r.Panel[0] {
		return nil
	}
	var ids []string
	for _, f := range r.Charge.History {
		if slices.Contains(r.Charge.Concerns, f.ID) && r.answersFor(w, f.File) {
			ids = append(ids, f.ID)
		}
	}
	return ids
}
