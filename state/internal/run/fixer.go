package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lease"
	"github.com/finecomb/finecomb/state/op"
)

// A fixer is one more assignment of the run whose findings it fixes. That run is
// closed by then, and the fixer works in the checkout itself.

func isFixer(w *assignment.Assignment) bool { return w.Role == op.RoleFix }

// AssignFixer returns the fixer of a closed run, and opens one for the findings
// if there is none. req is the owner's call, which a preview offers again.
func (e *Engine) AssignFixer(ctx context.Context, id string, req op.PromptForRole, toFix []op.Finding) (res op.PromptResult, err error) {
	assign := func() error {
		return e.editUnless(ctx, req.Preview, id, func(r *Run) error {
			w, err := e.openFixer(ctx, r, toFix, req.Restart)
			if err != nil {
				return err
			}
			if req.Preview {
				res, err = e.preview(ctx, r, w, req)
				return err
			}
			res = op.PromptResult{Assignments: []op.AssignmentInfo{w.Info()}}
			return nil
		})
	}
	err = e.Lease.Enter(ctx, lease.Newcomer{Role: op.RoleFix, Team: id}, assign)
	return res, err
}

func (e *Engine) openFixer(ctx context.Context, r *Run, toFix []op.Finding, restart bool) (*assignment.Assignment, error) {
	for _, w := range r.assignmentsWhere(isOpen) {
		if !restart {
			return w, nil
		}
		w.End(assignment.Replaced, e.Now(), "")
	}
	w := e.newAssignment(r, op.RoleFix, 0, 1)
	w.Checks = check.Fingerprint(e.Repo.Root)
	for _, f := range toFix {
		w.Batch = append(w.Batch, assignment.Item{ID: f.ID})
		// What an earlier fixer has fixed or proven is kept.
		if known := r.toFix(f.ID); known == nil {
			r.ToFix = append(r.ToFix, f)
		} else if known.Status != op.Fixed {
			f.Proof = known.Proof
			*known = f
		}
	}
	texts, err := e.diffTexts(ctx, r)
	if err != nil {
		return nil, err
	}
	return w, e.addAssignment(r, w, r.diffOfFiles(toFix), texts)
}

// Workers implements lease.Record: it lists who is at work in this checkout's fixable runs.
func (e *Engine) Workers(ctx context.Context) (workers []lease.Worker, err error) {
	err = e.view(ctx, func(f files) error {
		all, damaged, err := f.headersAndDamage()
		if err != nil {
			return err
		}
		if err := e.mustHideNoWorker(f, damaged); err != nil {
			return err
		}
		for _, h := range all {
			if !h.Fixable || h.Checkout != e.Repo.Root || !h.Live() && !h.Fixing {
				continue
			}
			r, err := e.read(f, h.ID)
			if err != nil {
				return err
			}
			for _, w := range r.assignmentsWhere(isOpen) {
				workers = append(workers, lease.Worker{ID: w.ID, Role: w.Role, Team: r.ID, For: r.Owner.String()})
			}
		}
		return nil
	})
	return workers, err
}

func (r *Run) toFix(id string) *op.Finding {
	if i := slices.IndexFunc(r.ToFix, func(f op.Finding) bool { return f.ID == id }); i >= 0 {
		return &r.ToFix[i]
	}
	return nil
}

// handedTo returns a fixer's findings, as it has left them so far.
func (r *Run) handedTo(w *assignment.Assignment) []op.Finding {
	if !isFixer(w) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.ToFix), func(f op.Finding) bool { return w.Item(f.ID) == nil })
}

// unresolvedBy returns the ids of those that it has not dealt with yet.
func (r *Run) unresolvedBy(w *assignment.Assignment) []string {
	var ids []string
	for _, f := range r.handedTo(w) {
		if f.Status == op.Open {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

// resolve records what a fixer has made of its findings, and returns them.
func (r *Run) resolve(w *assignment.Assignment, req op.SetFinding) ([]op.Finding, error) {
	again := func(needs ...string) op.Step {
		const why = "Record it as fixed, or as rejected or deferred with a reason."
		return w.Step(op.SetFinding{Assignment: w.ID, IDs: req.IDs}, why, needs...)
	}
	switch {
	case req.Severity != "" || req.Confidence != "" || req.Status == op.Duplicate:
		return nil, op.Refuse(op.CodeRoleForbidden, again("status"), "this fixer may fix, reject or defer a finding, and not regrade it")
	case (req.Status == op.Rejected || req.Status == op.Deferred) && req.Reason == "":
		return nil, op.Refuse(op.CodeArgumentMissing, again("status", "reason"), "reason is needed for status %s", req.Status)
	}
	var changed []op.Finding
	for _, id := range req.IDs {
		if w.Item(id) == nil {
			return nil, op.Refuse(op.CodeOutOfScope, showFindings(w), "%q is not yours to fix", id)
		}
		f := r.toFix(id)
		f.Status = cmp.Or(req.Status, f.Status)
		f.Rule = cmp.Or(inert.Line(req.Rule), f.Rule)
		switch req.Status {
		case op.Rejected:
			f.RejectReason = req.Reason
		case op.Deferred:
			f.DeferReason = req.Reason
		}
		changed = append(changed, finding.Brief(*f))
	}
	return changed, nil
}

// A fixResult is the tree as a fixer left it. The snapshot stands for its commit.
type fixResult struct {
	Snapshot
	// editedSinceProof lists the paths that have changed since its last proof.
	editedSinceProof []string
}

// resultOfFixer freezes the checkout for a fixer's report. It is blank for any other worker.
func (e *Engine) resultOfFixer(ctx context.Context, id string, req op.Request) (fixResult, error) {
	var fix fixResult
	if h, err := e.Header(ctx, IDOf(id)); err != nil || h.Phase == Open {
		return fix, err // a run gets a fixer only once it is over
	}
	view, err := e.Assignment(ctx, id)
	if err != nil || view.Role != op.RoleFix {
		return fix, err
	}
	r, err := e.Load(ctx, IDOf(id))
	if err != nil {
		return fix, err
	}
	if _, err := e.admit(r, id, req); err != nil {
		return fix, err
	}
	checkout, err := gitrepo.Open(ctx, r.Checkout)
	if err != nil {
		return fix, err
	}
	fix.Snapshot, err = e.snapshotOf(ctx, checkout, r.Tip(), nil)
	if err != nil || len(r.Proofs) == 0 {
		return fix, err
	}
	lastProof := r.Proofs[len(r.Proofs)-1]
	fix.editedSinceProof, err = e.changedPaths(ctx, lastProof.Commit, fix.Commit, nil)
	return fix, err
}

// acceptFix records a fixer's result on its findings, and returns notes for it.
func (r *Run) acceptFix(w *assignment.Assignment, fix fixResult) (notes []string, err error) {
	if r.Charge.Commit && len(fix.Uncommitted) > 0 {
		again := w.Step(op.SubmitReport{Assignment: w.ID}, "Commit or remove them; then submit again.", "summary")
		return nil, op.Refuse(op.CodeDirtyTree, again,
			"this fixer commits its work, and these files are not committed: %s", inert.Some(fix.Uncommitted))
	}
	if ids := r.dropStaleProofs(fix.editedSinceProof); len(ids) > 0 {
		notes = append(notes, "These were edited after their proof, and so are only asserted: "+inert.Some(ids)+".")
	}
	for _, handed := range r.handedTo(w) {
		f := r.toFix(handed.ID)
		switch {
		case f.Status != op.Fixed:
		case len(fix.Changed) == 0:
			again := w.Step(op.SetFinding{Assignment: w.ID, IDs: []string{f.ID}},
				"Make the fix; or reject or defer the finding.", "status", "reason")
			return nil, op.Refuse(op.CodeNothingFixed, again, "%s is recorded as fixed, but the code is as it was reviewed", f.ID)
		case f.Proof != nil:
			f.FixCommit = f.Proof.Commit
		default:
			f.FixCommit = fix.Commit
		}
	}
	w.Diff = assignment.Range{Base: r.Tip(), Tip: fix.Commit}
	return notes, nil
}
