package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// CheckTarget admits a worker to the checks. Its baseline is the commit before
// the fixes that it makes or reviews, or else HEAD.
func (a *Audit) CheckTarget(ctx context.Context, r *check.Runner, req op.RunChecks) (check.Target, error) {
	work, _, err := a.worker(req.Assignment, req)
	if err != nil {
		return check.Target{}, err
	}
	head, _, err := a.Repo.Head(ctx)
	return check.Target{Baseline: cmp.Or(work.Diff.Base, head), Start: work.Diff.Base}, cmp.Or(err, a.pinChecks(r))
}

// pinChecks holds every caller to the checks that a fixer at work began with.
func (a *Audit) pinChecks(r *check.Runner) error {
	if w := a.fixer(); w != nil {
		return r.Pin(w.Checks)
	}
	return nil
}

// RecordChecks notes a worker's runs on its assignment, for its report.
func (a *Audit) RecordChecks(req op.RunChecks, res op.ChecksResult) (op.ChecksResult, error) {
	work, _, err := a.worker(req.Assignment, req)
	if err != nil {
		return res, err
	}
	work.Ran = check.Outcomes(slices.Concat(work.Ran, res.Checks))
	a.notes = slices.Clone(res.Notes)
	res.Progress, err = a.commitWork(work)
	return res, err
}

// provable returns the finding whose fix the caller may prove, and the caller.
func (a *Audit) provable(req op.ProveFix) (*finding.Finding, *assignment.Assignment, error) {
	work, err := a.admit(req.Assignment, req)
	if err = cmp.Or(err, a.Intact()); err != nil {
		return nil, nil, err
	}
	fix := listStep(work)
	f := a.Register.Find(strings.TrimSpace(req.ID))
	switch {
	case f == nil:
		return nil, nil, op.Refuse(op.CodeFindingUnknown, fix, "the register has no finding %q", req.ID)
	case work != nil && f.Block != work.Block:
		return nil, nil, op.Refuse(op.CodeOutOfScope, fix, "%s belongs to block %s", f.ID, f.Block)
	case f.Status != op.Fixed && !f.Status.Live():
		return nil, nil, op.Refuse(op.CodeFindingNotLive, fix, "%s is %s, so it has no fix", f.ID, f.Status)
	}
	return f, work, nil
}

// FixToProve returns the commit that a request means, against its first parent:
// the one it names, else the recorded fix, else HEAD.
func (a *Audit) FixToProve(ctx context.Context, r *check.Runner, req op.ProveFix) (check.Fix, error) {
	var none check.Fix
	f, work, err := a.provable(req)
	if err != nil {
		return none, err
	}
	rev := strings.TrimSpace(req.Commit)
	if f.Status == op.Fixed {
		rev = cmp.Or(rev, f.FixCommit)
	}
	rev = cmp.Or(rev, "HEAD")
	req.Commit = ""
	retry := op.Do(req, "Name the commit, on this branch, that holds the fix.", "commit")
	if work != nil {
		retry = retry.By(op.Worker)
	}
	commits, err := a.Commits(ctx, rev)
	if err != nil {
		return none, err
	}
	c := commits[rev]
	if c == nil || len(c.Parents) == 0 {
		return none, op.Refuse(op.CodeRevision, retry, "this clone has no commit %q with a parent to go back to", rev)
	}
	// Any fetched commit could be named, and a pull request's must not run.
	if base, err := a.Repo.MergeBase(ctx, c.ID, "HEAD"); err != nil {
		return none, err
	} else if base != c.ID {
		return none, op.Refuse(op.CodeExecUntrusted, retry,
			"%.12s is not in the history of HEAD, and only the checked-out branch's code is run", c.ID)
	}
	fix := check.Fix{Before: c.Parents[0], Commit: c.ID, File: f.File, Reproduction: f.Reproduction}
	if err := a.pinChecks(r); err != nil {
		return none, err
	}
	if fixer := a.latestFixer(f); fixer != nil {
		fix.Start = fixer.Diff.Base
		r.Vouch(fixer.Checks) // the configuration may have been in the checkout before it was in git
	}
	return fix, nil
}

// latestFixer returns the last fixer that had a finding, or nil.
func (a *Audit) latestFixer(f *finding.Finding) *assignment.Assignment {
	for _, w := range slices.Backward(a.Assignments) {
		if w.Role == op.RoleFix && (w.Item(f.ID) != nil || w == a.fixer()) {
			return w
		}
	}
	return nil
}

// RecordProof keeps the outcome on the finding, which may have changed meanwhile.
func (a *Audit) RecordProof(ctx context.Context, req op.ProveFix, res op.ProofResult) (op.ProofResult, error) {
	f, work, err := a.provable(req)
	if err != nil {
		return res, err
	}
	res.ID = f.ID
	a.notes = slices.Clone(res.Notes)
	if f.RecordProof(res); res.Proven && (f.Status != op.Fixed || !f.FixedBy(res.Commit)) {
		a.note("The proof stands only if %s is recorded as fixed by commit %.12s.", f.ID, res.Commit)
	}
	res.Progress, err = a.commit(ctx, work)
	return res, err
}
