package loop

import (
	"cmp"
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// fixers returns a repository's fixers of this round, oldest first.
func (at *site) fixers() []*assignment.Assignment {
	return slices.DeleteFunc(slices.Clone(at.review.Assignments), func(w *assignment.Assignment) bool { return w.Role != op.RoleFix })
}

// fixerReportedOn reports whether a fixer of this round has had a finding, and has submitted its report.
func (at *site) fixerReportedOn(id string) bool {
	return slices.ContainsFunc(at.fixers(), func(w *assignment.Assignment) bool {
		return w.State == assignment.Submitted && w.Item(id) != nil
	})
}

// owed returns the approved findings of a repository on which no fixer of this round has reported.
func (s *session) owed(at *site) []*finding.Finding {
	if s.ReviewOnly {
		return nil
	}
	list := s.where(func(f *finding.Finding) bool {
		return approved(f) && f.Triage.Repo == at.Name && !at.fixerReportedOn(f.ID)
	})
	slices.SortStableFunc(list, finding.Compare)
	return list
}

// wantsFixer reports whether a repository needs a fixer that it lacks. If its
// last one was abandoned, the lead has chosen to go without.
func (s *session) wantsFixer(at *site) bool {
	if all := at.fixers(); len(all) > 0 && slices.Contains([]assignment.State{assignment.Open, assignment.Abandoned}, all[len(all)-1].State) {
		return false
	}
	return len(s.owed(at)) > 0
}

// offerFixers assigns the fixers that are wanted. The call that it ends has been saved, so it cannot fail.
func (s *session) offerFixers(ctx context.Context) {
	if r := s.current(); !r.Triaged || r.over() || s.halted() {
		return
	}
	for _, at := range s.reviewed() {
		if !s.wantsFixer(at) {
			continue
		}
		if _, err := s.assignFixer(ctx, at, op.PromptForRole{Role: op.RoleFix}); err != nil {
			s.note("No fixer could be assigned in %s yet: %v", at.Name, err)
		}
	}
	s.reread(ctx)
}

func (s *session) assignFixer(ctx context.Context, at *site, req op.PromptForRole) (op.PromptResult, error) {
	if err := s.tidy(ctx, at); err != nil {
		return op.PromptResult{}, err
	}
	req.Loop = s.Name
	return at.AssignFixer(ctx, at.pass.Run, req, finding.Views(s.owed(at)))
}

// PromptForRole returns the round's open reviewers or fixers, and opens those that are missing.
func (ls *Loops) PromptForRole(ctx context.Context, req op.PromptForRole) (op.PromptResult, error) {
	return edit(ctx, ls, req.Loop, func(s *session) (res op.PromptResult, err error) {
		if err := cmp.Or(s.mustBeLive(), s.mayAssign(req)); err != nil {
			return res, err
		}
		for _, at := range s.reviewed() {
			part, err := s.assign(ctx, at, req)
			if err != nil || part.Brief != "" {
				return part, err
			}
			res.Assignments = append(res.Assignments, part.Assignments...)
		}
		if len(res.Assignments) == 0 {
			return res, op.Refuse(op.CodeNothingToDo, s.owner().Step(), "round %d has no work left for the role %s", s.current().Number, req.Role)
		}
		s.reread(ctx)
		round := s.result(ctx)
		res.Page = round.Page
		res.Progress = round.Progress
		return res, nil
	})
}

func (s *session) assign(ctx context.Context, at *site, req op.PromptForRole) (none op.PromptResult, err error) {
	if req.Role == op.RoleFix {
		if len(s.owed(at)) == 0 {
			return none, nil
		}
		return s.assignFixer(ctx, at, req)
	}
	lacks := len(at.review.Missing) > 0 && (req.Lens == "" || slices.Contains(at.review.Missing, req.Lens))
	if !lacks && (req.Lens == "" || !req.Restart) {
		return none, nil
	}
	req.Run = at.pass.Run
	req.Loop = ""
	return at.PromptForRole(ctx, req)
}

func (s *session) mayAssign(req op.PromptForRole) error {
	panel := s.panel()
	switch r := s.current(); {
	case req.Role != op.RoleReviewer && req.Role != op.RoleFix:
		return op.Refuse(op.CodeArgumentInvalid, s.owner().Step(), "a loop has the roles reviewer and fix, not %s", req.Role)
	case req.Block+req.Run+req.Task+req.Diff+req.Scope != "" || req.Round != 0:
		return op.Refuse(op.CodeArgumentInvalid, op.Do(op.PromptForRole{Role: req.Role, Loop: s.Name}, "Call again with these arguments alone."),
			"block, run, task, round, diff and scope are not for a loop")
	case req.Lens != "" && (req.Role == op.RoleFix || !slices.Contains(panel, req.Lens)):
		return op.Refuse(op.CodeArgumentInvalid, s.owner().Step(), "lens %q is not one of this loop's reviewers: %v", req.Lens, panel)
	case req.Role == op.RoleFix && s.ReviewOnly:
		return op.Refuse(op.CodeNoWriter, s.owner().Step(), "loop %s was started with review_only, and has no fixer", s.Name)
	case r.over(), req.Role == op.RoleReviewer && r.Triaged:
		return op.Refuse(op.CodeNothingToDo, s.owner().Step(), "that part of round %d is over", r.Number)
	case req.Role == op.RoleFix && !r.Triaged:
		return cmp.Or(s.mustBeIdle(), op.Refuse(op.CodeUntriaged, s.owner().Step(), "nothing is fixed before the round's triage"))
	}
	return s.mustNotHalt()
}

// absorb takes what the round's fixers have reported into the findings.
func (s *session) absorb() {
	for _, at := range s.reviewed() {
		at.Checked = at.review.Checked
		for _, left := range at.review.ToFix {
			f := s.finding(left.ID)
			if f == nil || !approved(f) || !at.fixerReportedOn(left.ID) {
				continue
			}
			take(f, left)
			if f.Status == op.Fixed {
				at.pass.Fixed = append(at.pass.Fixed, f.ID)
			}
		}
	}
}

// take records what a fixer made of a finding. Its objection does not undo the
// lead's verdict: the two disagree, which is a deferral. A serious finding is
// escalated instead.
func take(f *finding.Finding, left op.Finding) {
	if left.Status != op.Fixed && finding.Serious(f.Severity) {
		reason := left.DeferReason
		if left.Status == op.Rejected {
			reason = left.RejectReason
		}
		f.LeaveForPerson(left.Status, reason)
		return
	}
	if left.Status != op.Fixed {
		f.SetStatus(op.Deferred)
		reason := left.DeferReason
		if left.Status == op.Rejected {
			reason = "the fixer objects: " + left.RejectReason
		}
		f.SetDeferReason(reason)
		return
	}
	f.SetStatus(op.Fixed)
	f.SetFixCommit(left.FixCommit)
	f.SetUnreviewed(true)
	if left.Rule != "" {
		f.SetRule(left.Rule)
	}
	if left.Proof != nil {
		f.RecordProof(op.ProofResult{Proven: true, FixProof: *left.Proof})
	}
}

// ProveFix proves, for the lead, a fix of one of a loop's findings.
func (ls *Loops) ProveFix(ctx context.Context, name string, req op.ProveFix) (none op.ProofResult, err error) {
	s, err := ls.existing(ctx, name)
	if err != nil {
		return none, err
	}
	at, runID := s.fixedIn(s.finding(req.ID))
	if at == nil {
		return none, op.Refuse(op.CodeFindingNotLive, s.owner().Step(), "%s has no fix in this clone", req.ID)
	}
	checks, err := check.Open(check.Env{Repo: at.Repo, AllowExec: at.AllowExec, PageBytes: at.PageBytes})
	if err != nil {
		return none, err
	}
	res, err := at.ProveFixIn(ctx, checks, runID, req)
	if err != nil {
		return none, err
	}
	return edit(ctx, ls, name, func(s *session) (op.ProofResult, error) {
		if f := s.finding(req.ID); f != nil && f.Status == op.Fixed {
			f.RecordProof(res)
		}
		return res, s.commit(ctx)
	})
}

// fixedIn returns the repository and the run whose fixer had a finding, or has it now.
func (s *session) fixedIn(f *finding.Finding) (*site, string) {
	for _, at := range s.reachable() {
		for _, r := range slices.Backward(s.Rounds) {
			if p := r.passOf(at.Name); f != nil && p != nil && f.Triage.Repo == at.Name && at.Holds(p.Run) &&
				(slices.Contains(p.Fixed, f.ID) || approved(f) && !r.over()) {
				return at, p.Run
			}
		}
	}
	return nil, ""
}
