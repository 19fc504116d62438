package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// maxFaults bounds a refusal of verdicts that are wrong throughout.
const maxFaults = 12

// Triage rules on every finding of the round, and assigns its fixers unless it halts.
func (ls *Loops) Triage(ctx context.Context, req op.Triage) (op.TriageResult, error) {
	return edit(ctx, ls, req.Loop, func(s *session) (none op.TriageResult, err error) {
		if err := s.mayTriage(ctx); err != nil {
			return none, err
		}
		pending, err := s.pending(ctx)
		if err != nil {
			return none, err
		}
		if err := s.checkVerdicts(req.Verdicts, pending); err != nil {
			return none, err
		}
		s.rule(pending, req.Verdicts)
		if err := s.commit(ctx); err != nil {
			return none, err
		}
		s.offerFixers(ctx)
		round := s.result(ctx)
		return op.TriageResult{
			Loop: s.Name, Round: round.Round, Halted: s.halted(),
			Assignments: round.Assignments, Escalations: round.Escalations, Page: round.Page, Progress: round.Progress,
		}, nil
	})
}

func (s *session) mayTriage(ctx context.Context) error {
	if err := s.mustBeLive(); err != nil {
		return err
	}
	if !s.current().reviewing() {
		return cmp.Or(s.mustNotHalt(), op.Refuse(op.CodeNothingToDo, s.owner().Step(),
			"round %d has been triaged, and its verdicts stand; a person changes one with decide", s.current().Number))
	}
	if why, err := s.void(ctx); err != nil {
		return err
	} else if why != "" {
		return op.Refuse(op.CodeRoundVoid, s.voidStep(), "round %d is void: %s", s.current().Number, why)
	}
	if why := s.unreviewed(); why != "" {
		return cmp.Or(s.mustBeIdle(), op.Refuse(op.CodeNothingToDo, s.owner().Step(), "there is nothing to triage: %s", why))
	}
	return s.mustBeIdle()
}

func (s *session) mustNotHalt() error {
	held := s.where(halting)
	if len(held) == 0 {
		return nil
	}
	return op.Refuse(op.CodeLoopHalted, s.decideStep(held), "the round is halted until a person has decided on %s",
		inert.Some(finding.IDs(held)))
}

// checkVerdicts wants one sound verdict for each pending finding, and names all that is wrong.
func (s *session) checkVerdicts(verdicts []op.TriageVerdict, pending []*finding.Finding) error {
	var refusals []op.Refusal
	refuse := func(code, format string, args ...any) {
		refusals = append(refusals, op.Refusal{Code: code, Message: fmt.Sprintf(format, args...), Fix: s.triageStep(pending)})
	}
	given := map[string]op.TriageVerdict{}
	for _, v := range verdicts {
		if _, twice := given[v.ID]; twice {
			refuse(op.CodeArgumentInvalid, "%.80q has two verdicts", v.ID)
		}
		given[v.ID] = v
	}
	for _, v := range verdicts {
		switch original := cmp.Or(finding.Find(pending, v.DupOf), s.finding(v.DupOf)); {
		case finding.Find(pending, v.ID) == nil:
			refuse(op.CodeFindingUnknown, "%.80q is no finding that awaits a verdict", v.ID)
		case strings.TrimSpace(v.Evidence) == "":
			refuse(op.CodeArgumentMissing, "%s: evidence is required", v.ID)
		case v.Verdict == op.VerdictApply && v.Class == "":
			refuse(op.CodeArgumentMissing, "%s: apply needs a class: green, amber or red", v.ID)
		case v.Verdict != op.VerdictDuplicate:
		case original == nil || original.Status == op.Duplicate || given[v.DupOf].Verdict == op.VerdictDuplicate:
			refuse(op.CodeArgumentInvalid, "%s: dup_of must be another finding of the loop, and no duplicate itself", v.ID)
		case original.Status == op.Fixed:
			refuse(op.CodeArgumentInvalid, "%s: %s was fixed, so this one has come back, and needs a verdict of its own", v.ID, v.DupOf)
		}
	}
	if left := finding.Filter(pending, func(f *finding.Finding) bool { return given[f.ID].ID == "" }); len(left) > 0 {
		refusals = slices.Insert(refusals, 0, s.untriaged(left, pending))
	}
	if len(refusals) == 0 {
		return nil
	}
	return &op.RefusedError{Refusals: refusals[:min(len(refusals), maxFaults)]}
}

func (s *session) untriaged(left, pending []*finding.Finding) op.Refusal {
	return op.Refusal{Code: op.CodeUntriaged,
		Message: "these findings have no verdict: " + inert.Some(finding.IDs(left)), Fix: s.triageStep(pending)}
}

// rule takes the pending findings into the record with their verdicts.
func (s *session) rule(pending []*finding.Finding, verdicts []op.TriageVerdict) {
	s.adopt(pending)
	for _, v := range verdicts {
		f := s.finding(v.ID)
		handle(f, func(h *op.Handling) {
			h.Class = v.Class
			h.Evidence = strings.TrimSpace(v.Evidence)
			h.Property = strings.TrimSpace(v.Property)
		})
		dispose(f, v.Verdict, f.Triage.Evidence)
		if v.Verdict == op.VerdictDuplicate {
			f.SetDupOf(v.DupOf)
		}
	}
	top := op.Medium.Rank()
	for _, f := range finding.Filter(pending, func(f *finding.Finding) bool { return f.Status.Live() }) {
		top = max(top, f.Severity.Rank())
	}
	for _, f := range pending {
		// Calling a finding a duplicate is no way around its halt.
		if why, held := haltOf(f, top), cmp.Or(s.finding(f.DupOf), f); why != "" && held.Status.Live() && held.Triage.Decision == "" {
			dispose(held, op.VerdictEscalate, "")
			handle(held, func(h *op.Handling) {
				h.Halts = why
				h.Verdict = cmp.Or(verdictOn(held.ID, verdicts), h.Verdict)
			})
		}
	}
	s.current().Triaged = true
	s.noteReviewers()
	s.writeTriage(pending)
}

func verdictOn(id string, verdicts []op.TriageVerdict) op.Verdict {
	if i := slices.IndexFunc(verdicts, func(v op.TriageVerdict) bool { return v.ID == id }); i >= 0 {
		return verdicts[i].Verdict
	}
	return ""
}

// adopt adds to the record the findings that it lacks.
func (s *session) adopt(list []*finding.Finding) {
	s.findings = append(s.findings, finding.Filter(list, func(f *finding.Finding) bool { return s.finding(f.ID) == nil })...)
}

// haltOf says why a finding stops the loop for a person, if it does. top is the
// rank of the round's worst finding, and at least that of a medium one.
func haltOf(f *finding.Finding, top int) string {
	switch h := f.Triage; {
	case h.Class == op.Red:
		return "it is red"
	case h.Origin == op.OriginRecurring:
		return "it was fixed as " + h.Recurs + ", and has come back"
	case h.Origin == op.OriginFix && f.Severity.Rank() >= top:
		return "it is among the round's worst findings, and lies inside the last fix"
	}
	return ""
}

// dispose gives a finding the status that a verdict stands for.
func dispose(f *finding.Finding, verdict op.Verdict, reason string) {
	f.SetNeedsPerson(false)
	f.SetRejectReason("")
	f.SetDeferReason("")
	f.SetStatus(op.Open)
	switch verdict {
	case op.VerdictRetain:
		f.SetStatus(op.Rejected)
		f.SetRejectReason(reason)
	case op.VerdictDefer:
		f.SetStatus(op.Deferred)
		f.SetDeferReason(reason)
	case op.VerdictEscalate:
		f.SetNeedsPerson(true)
	case op.VerdictDuplicate:
		f.SetStatus(op.Duplicate)
	case op.VerdictApply:
	}
	handle(f, func(h *op.Handling) { h.Verdict = verdict })
}

// noteReviewers records which lenses did not report, and that the last fixes have now been reviewed.
func (s *session) noteReviewers() {
	if s.current().From != "" {
		return // it had none
	}
	for _, at := range s.reviewed() {
		at.pass.Missing = at.review.Missing
		if len(at.pass.Missing) > 0 {
			continue
		}
		for _, f := range s.where(func(f *finding.Finding) bool { return f.Triage.Repo == at.Name }) {
			f.SetUnreviewed(false)
		}
	}
}
