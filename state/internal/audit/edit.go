package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// A change is an edit of one finding.
type change struct {
	op.SetFinding
	f *finding.Finding
	// upheld says that the fix has been reviewed.
	upheld bool
	// forPerson says that the edit is only proposed: a person must decide.
	forPerson bool
}

// SetFinding changes findings: all of them, or none.
func (a *Audit) SetFinding(ctx context.Context, req op.SetFinding) (op.SetFindingResult, error) {
	var res op.SetFindingResult
	work, err := a.admit(req.Assignment, req)
	if err = cmp.Or(err, a.Intact()); err != nil {
		return res, err
	}
	retry := func(needs ...string) op.Step { return retryEdit(req, work, needs) }
	req, err = a.checkEdit(ctx, req, retry)
	if err != nil {
		return res, err
	}
	var changes []change
	var targets, drafts []*finding.Finding
	for _, id := range req.IDs {
		f, others, err := a.editable(work, req, strings.TrimSpace(id))
		if err != nil {
			return res, err
		}
		if !slices.Contains(targets, f) {
			changes = append(changes, change{SetFinding: req, f: f})
			targets = append(targets, f)
			drafts = append(drafts, others...)
		}
	}
	problems, err := a.applyAs(ctx, work, changes, drafts)
	if err != nil {
		return res, err
	}
	mend := func(p gate.Problem) op.Step {
		if p.Finding != nil && !slices.Contains(targets, p.Finding) {
			return p.Fix // another finding, such as a duplicate of this one, must change first
		}
		if len(p.Fix.Needs) == 0 {
			return retry("status")
		}
		return retry(p.Fix.Needs...)
	}
	if err := problems.WithFix(mend).Refuse(); err != nil {
		return res, err
	}
	if work != nil && work.Role == op.RoleFix && req.Status != "" {
		recordOutcomes(work, targets)
	}
	res.Findings, err = a.showBrief(ctx, targets)
	if err != nil {
		return res, err
	}
	res.Rest = new(op.Do(op.ListFindings{Status: req.Status}, "List them all."))
	res.Progress, err = a.commit(ctx, work)
	return res, err
}

// applyAs is apply, within the limits of the caller's role.
func (a *Audit) applyAs(ctx context.Context, work *assignment.Assignment, changes []change, drafts []*finding.Finding) (gate.Problems, error) {
	if work == nil || work.Role != op.RoleFix {
		return a.apply(ctx, changes, drafts, false)
	}
	limited := a.limitFixer(changes, drafts)
	if slices.ContainsFunc(limited, func(c change) bool { return c.forPerson }) {
		// What a fixer only proposes must be sound too: it needs its reason.
		if problems, err := a.apply(ctx, changes, drafts, true); err != nil || len(problems) > 0 {
			return problems, err
		}
	}
	return a.apply(ctx, limited, drafts, false)
}

// recordOutcomes notes on a fixer's assignment what it did with findings.
func recordOutcomes(work *assignment.Assignment, list []*finding.Finding) {
	for _, f := range list {
		if work.Item(f.ID) == nil {
			work.Batch = append(work.Batch, assignment.Item{ID: f.ID})
		}
		item := work.Item(f.ID)
		item.Commit = ""
		if f.Status == op.Fixed {
			item.Commit = f.FixCommit
		}
	}
}

// retryEdit is the same edit again, without the arguments to supply anew.
func retryEdit(req op.SetFinding, work *assignment.Assignment, needs []string) op.Step {
	for _, name := range needs {
		switch name {
		case "commit":
			req.Commit = ""
		case "dup_of":
			req.DupOf = ""
		case "rule":
			req.Rule = ""
			req.ClearRule = false
		case "fixed_in":
			req.FixedIn = nil
		case "confidence":
			req.Confidence = ""
		case "ids":
			req.IDs = nil
		}
	}
	why := "Call again with " + strings.Join(needs, " and ") + "."
	if slices.Contains(needs, "commit") {
		why += " If the fix lies in other files than the finding's, add fixed_in."
	}
	if work != nil {
		return work.Step(req, why, needs...)
	}
	return op.Do(req, why, needs...)
}

// checkEdit refuses arguments that contradict each other or name nothing, and
// returns them as they are stored.
func (a *Audit) checkEdit(ctx context.Context, req op.SetFinding, retry func(...string) op.Step) (op.SetFinding, error) {
	tree, err := a.Tree(ctx)
	if err != nil {
		return req, err
	}
	req.Commit = strings.TrimSpace(req.Commit)
	req.Reason = strings.TrimSpace(req.Reason)
	req.Rule = a.Repo.Relative(strings.TrimSpace(req.Rule))
	if req.Confidence == op.ConfidenceRejected {
		req.Status = cmp.Or(req.Status, op.Rejected)
	}
	switch nothing := req.Commit+req.Reason+req.DupOf+req.Rule == "" && !req.ClearRule && len(req.FixedIn) == 0; {
	case len(req.IDs) == 0:
		return req, op.Refuse(op.CodeArgumentMissing, retry("ids"), "ids is empty")
	case nothing && req.Status == "" && req.Severity == "" && req.Confidence == "":
		return req, op.Refuse(op.CodeArgumentMissing, retry("status"), "nothing to change was given")
	case req.Rule != "" && req.ClearRule:
		return req, op.Refuse(op.CodeArgumentInvalid, retry("rule"), "rule and clear_rule contradict each other")
	case req.DupOf != "" && len(req.IDs) > 1:
		return req, op.Refuse(op.CodeArgumentInvalid, retry("ids"), "dup_of takes one finding at a time: each duplicate is its own judgement")
	case req.Confidence != "" && req.Status != "" && (req.Confidence == op.ConfidenceRejected) != (req.Status == op.Rejected):
		return req, op.Refuse(op.CodeArgumentInvalid, retry("confidence"), "confidence %s contradicts status %s", req.Confidence, req.Status)
	case req.Rule != "" && !snapshot.GuardUsable(tree, req.Rule):
		return req, op.Refuse(gate.CodeGuardUnusable, retry("rule"),
			"rule %q names nothing tracked; give a path or path::test, after git add", req.Rule)
	}
	req.FixedIn = slices.Clone(req.FixedIn)
	for i, typed := range req.FixedIn {
		req.FixedIn[i] = tree.Name(typed)
		if !tree.Holds(req.FixedIn[i]) {
			return req, op.Refuse(op.CodeSourceUnknown, retry("fixed_in"), "fixed_in: %q is not tracked", typed)
		}
	}
	if req.Commit == "" || strings.Contains(req.Commit, ":") {
		return req, nil
	}
	// A name such as HEAD would mean another commit tomorrow.
	commits, err := a.Commits(ctx, req.Commit)
	if c := commits[req.Commit]; c != nil && !strings.HasPrefix(c.ID, req.Commit) {
		req.Commit = c.ID
	}
	return req, err
}

// editable returns the recorded or drafted finding with this id, if the caller
// may make the edit. With a drafted one come the others of its draft.
func (a *Audit) editable(work *assignment.Assignment, req op.SetFinding, id string) (*finding.Finding, []*finding.Finding, error) {
	f := a.Register.Find(id)
	var drafts []*finding.Finding
	if block, _, ok := record.SplitID(id); f == nil && ok && a.Def.Block(block) != nil {
		draft, err := a.Draft(block)
		if err != nil {
			return nil, nil, err
		}
		f = draft.Find(id)
		drafts = a.Index().Unimported(draft)
	}
	fix := listStep(work)
	switch {
	case f == nil:
		return nil, nil, op.Refuse(op.CodeFindingUnknown, fix, "there is no finding %q", id)
	case work == nil:
	case work.Role == op.RoleHunter && (drafts == nil || !a.filedFor(work, id)):
		return nil, nil, op.Refuse(op.CodeOutOfScope, fix, "a hunter may change only its own drafts, and %s is not one", id)
	case work.Role == op.RoleHunter && (req.Status == op.Fixed || req.Status == op.Deferred || req.Commit != ""):
		return nil, nil, op.Refuse(op.CodeRoleForbidden, fix, "a hunter may withdraw or regrade a draft, but not fix or defer it")
	case work.Role == op.RoleFix && f.Block != work.Block &&
		(req.Status != "" || req.Severity != "" || req.Confidence != "" || req.Commit != ""):
		return nil, nil, op.Refuse(op.CodeOutOfScope, fix, "%s belongs to block %s; a fixer may only record a guard on it", id, f.Block)
	}
	return f, drafts, nil
}

// filedFor reports whether a finding is the worker's own, or that of one whom it replaces.
func (a *Audit) filedFor(work *assignment.Assignment, id string) bool {
	return slices.ContainsFunc(a.Assignments, func(w *assignment.Assignment) bool {
		inherited := w.Role == work.Role && w.Block == work.Block && w.State != assignment.Open && w.State != assignment.Submitted
		return (w == work || inherited) && slices.Contains(w.Findings, id)
	})
}

// apply makes the changes, and returns the problems that they bring. drafts
// may be the target of a duplicate. If try is set, the findings are put back.
func (a *Audit) apply(ctx context.Context, changes []change, drafts []*finding.Finding, try bool) (gate.Problems, error) {
	// A finding's duplicates depend on its status, so they are checked too.
	affected := finding.Filter(slices.Concat(a.Register.Findings(), drafts), func(f *finding.Finding) bool {
		return slices.ContainsFunc(changes, func(c change) bool { return c.f == f || c.f.ID == f.DupOf })
	})
	guard := func() (*snapshot.Snapshot, gate.Problems, error) {
		s, err := a.Take(ctx, snapshot.Want{Findings: affected})
		if err != nil {
			return nil, nil, err
		}
		for _, f := range drafts {
			s.ByID[f.ID] = f
		}
		return s, gate.Guard(s, gate.Edit), nil
	}
	s, before, err := guard()
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if saved := c.f.Clone(); try {
			defer func() { *c.f = *saved }()
		}
		// Naming the commit that a reviewed fix was squashed into is no new fix.
		c.upheld = c.upheld || c.f.Status == op.Fixed && s.Upheld(c.f) && s.Commits[c.f.FixCommit] == nil && !c.f.ExternalFix()
		c.apply(a.stamp())
	}
	_, after, err := guard()
	return after.Since(before), err
}

// apply changes the finding. What the request leaves out stays as it is.
func (c change) apply(now string) {
	if c.forPerson {
		c.leaveForPerson(now)
		return
	}
	f := c.f
	was := f.Finding
	c.applyStatus()
	if f.Status == op.Fixed && was.Status != op.Fixed && c.Commit == "" {
		f.ClearFixCommit() // the commit of a fix that failed does not stand for a new one
	}
	c.applyDetails()
	f.SetUpdatedAt(now)
	if was.Proven && !f.Proven {
		f.ClearProof()
	}
	if f.Status != op.Fixed || c.upheld {
		f.SetUnreviewed(false)
	} else if was.Status != op.Fixed || f.FixCommit != was.FixCommit {
		f.SetUnreviewed(true)
	}
}

// applyStatus sets the status and the severity, and a confidence that agrees with them.
func (c change) applyStatus() {
	f := c.f
	if c.Status != "" {
		f.SetStatus(c.Status)
	}
	if c.Status != "" && f.NeedsPerson {
		f.SetNeedsPerson(false)
		f.SetReasoning("")
	}
	if c.Severity != "" {
		f.SetSeverity(c.Severity)
	}
	switch {
	case c.Confidence != "":
		f.SetConfidence(c.Confidence)
	case c.Status == op.Rejected:
		f.SetConfidence(op.ConfidenceRejected)
	case c.Status != "" && f.Confidence == op.ConfidenceRejected:
		f.SetConfidence(op.ConfidencePlausible)
	}
}

// applyDetails sets what explains the status: the fix, the original, the reason and the guard.
func (c change) applyDetails() {
	f := c.f
	if c.Commit != "" {
		f.SetFixCommit(c.Commit)
	}
	if c.DupOf != "" {
		f.SetDupOf(c.DupOf)
	}
	if c.Reason != "" && f.Status == op.Deferred {
		f.SetDeferReason(c.Reason)
	} else if c.Reason != "" {
		f.SetRejectReason(c.Reason)
	}
	if len(c.FixedIn) > 0 {
		paths := slices.Concat(f.FixedIn, c.FixedIn)
		slices.Sort(paths)
		f.SetFixedIn(slices.Compact(paths))
	}
	if c.ClearRule {
		f.SetRule("")
	} else if c.Rule != "" {
		f.SetRule(c.Rule)
	}
}

// listStep shows a caller the findings that it may name.
func listStep(work *assignment.Assignment) op.Step {
	if work != nil {
		return work.Step(op.Briefing{Assignment: work.ID}, "The brief lists your findings.")
	}
	return op.Do(op.ListFindings{}, "List the findings.")
}
