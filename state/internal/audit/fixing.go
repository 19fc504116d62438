package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lease"
	"github.com/finecomb/finecomb/state/op"
)

// batchSize is how many findings a fixer finishes before its turns run out.
const batchSize = 3

// prepareFix hands over the worst open findings. The caller holds the writer's lease.
func (a *Audit) prepareFix(ctx context.Context, o *order) error {
	b := o.block
	current := b.ReviewedRound() + 1
	o.work.Round = cmp.Or(o.Round, current)
	// Naming another round is no way around the signal.
	for _, round := range []int{o.work.Round, current} {
		if refusal, stop := gate.Loop(b, round); stop {
			return &op.RefusedError{Refusals: []op.Refusal{refusal}}
		}
	}
	open := b.Fixable()
	o.handOver(open[:min(len(open), batchSize)])
	if o.Preview {
		return nil
	}
	a.expireFixers()
	o.work.Checks = check.Fingerprint(a.Repo.Root)
	// A fix review's findings give the loop signal only once they are imported.
	if err := o.checkImported(); err != nil {
		return err
	}
	if waiting := b.ForPerson(); len(open) == 0 && len(waiting) > 0 {
		return op.Refuse(op.CodeNothingToDo, gate.DecideFindings(waiting), "the open findings of block %s wait for a person", b.ID)
	}
	if len(open) == 0 {
		return op.Refuse(op.CodeNothingToDo, op.Do(op.Status{}, "Go on with the next step."), "block %s has no open finding", b.ID)
	}
	var err error
	o.work.Diff.Base, _, err = a.Repo.Head(ctx)
	if err != nil {
		return err
	}
	o.work.Dirty, err = a.dirty(ctx)
	if err != nil {
		return err
	}
	return a.move(ctx, op.SetStatus{Block: b.ID, Status: op.Fixing})
}

// expireFixers writes down which fixers have been silent for too long.
func (a *Audit) expireFixers() {
	for _, w := range a.Assignments {
		if w.State == assignment.Open && w.StateAt(a.Now) == assignment.Expired {
			w.End(assignment.Expired, a.Now, "")
			a.SaveAssignment(w)
		}
	}
}

// fixer returns the fixer that is at work, or nil.
func (a *Audit) fixer() *assignment.Assignment {
	for _, w := range a.open() {
		if w.Role == op.RoleFix {
			return w
		}
	}
	return nil
}

// dirty returns the uncommitted changes outside the record.
func (a *Audit) dirty(ctx context.Context) ([]string, error) {
	paths, err := a.Repo.Dirty(ctx)
	return slices.DeleteFunc(paths, func(path string) bool { return record.Holds(path) || record.OfOthers(path) }), err
}

// prepareFixReview pins a range, lists its diff and hands over its fixes.
func (a *Audit) prepareFixReview(ctx context.Context, o *order) error {
	b := o.block
	work := &o.work
	a.expireFixers()
	if w := a.fixer(); w != nil && w.Block == b.ID && !o.Preview {
		return lease.Held(asLeaseHolder(w))
	}
	fixes := b.UnreviewedFixes()
	work.Round = b.ReviewedRound()
	if work.Round == 0 || len(fixes) > 0 && !reviewCutShort(b) {
		work.Round++
	}
	work.Round = cmp.Or(o.Round, work.Round)
	var err error
	switch earlier := slices.Concat(b.Submitted(op.RoleFixReview), o.replaced); {
	case o.Diff != "":
		work.Diff, err = a.pin(ctx, o.Diff, op.PromptForRole{Role: o.Role, Block: o.Block})
		if err == nil {
			fixes, err = a.fixesIn(ctx, o, work.Diff)
		}
	case len(fixes) > 0:
		work.Diff, err = a.spanFixes(ctx, o, fixes)
	case len(earlier) > 0 && (o.Scope != "" || o.Restart):
		work.Diff = earlier[len(earlier)-1].Diff
		fixes, err = a.fixesIn(ctx, o, work.Diff)
	default:
		err = op.Refuse(op.CodeNothingToDo, op.Do(op.Status{}, "Go on with the next step; to review a range anyway, pass diff."),
			"block %s has no fix that awaits review", b.ID)
	}
	if err != nil {
		return err
	}
	for _, f := range fixes {
		work.Batch = append(work.Batch, assignment.Item{ID: f.ID, Commit: f.FixCommit})
	}
	if work.Diff.Tip == "" {
		return nil // every fix lies in another repository
	}
	return a.listDiff(ctx, o)
}

// reviewCutShort reports whether the last work on a block's fixes was a review
// of which a shard has not reported. The next review is then of the same round.
func reviewCutShort(b *snapshot.Block) bool {
	for _, w := range slices.Backward(b.Assignments) {
		if w.State == assignment.Submitted && (w.Role == op.RoleFix || w.Role == op.RoleFixReview) {
			return !b.AllSubmitted(w)
		}
	}
	return false
}

// pin resolves a range as typed. retry is the call to make again if it is wrong.
func (a *Audit) pin(ctx context.Context, typed string, retry op.Request) (assignment.Range, error) {
	base, tip, err := a.Repo.Range(ctx, typed)
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		err = op.Refuse(op.CodeRevision, op.Do(retry, "Give the range as A..B or A...B, with commits that git knows.", "diff"), "diff: %v", err)
	}
	return assignment.Range{Typed: typed, Base: base, Tip: tip}, err
}

// fixesIn returns the block's fixed findings whose commit is in the range, and
// the unreviewed ones of other repositories.
func (a *Audit) fixesIn(ctx context.Context, o *order, r assignment.Range) ([]*finding.Finding, error) {
	var ids []string
	var err error
	if r.Tip != "" {
		ids, err = a.Repo.Between(ctx, r.Base, r.Tip)
	}
	return finding.Filter(o.block.Findings, func(f *finding.Finding) bool {
		c := o.snap.Commits[f.FixCommit]
		return f.Status == op.Fixed && (c != nil && slices.Contains(ids, c.ID) || f.ExternalFix() && f.Unreviewed)
	}), err
}

// spanFixes returns the range that holds the fixes, and whatever else their
// fixers committed: an unnamed change is what a reviewer most needs to see.
func (a *Audit) spanFixes(ctx context.Context, o *order, fixes []*finding.Finding) (assignment.Range, error) {
	lost := gate.Guard(o.snap, gate.Edit).Filter(func(p gate.Problem) bool { return slices.Contains(fixes, p.Finding) })
	if err := lost.Refuse(); err != nil {
		return assignment.Range{}, err
	}
	var bases, tips []string
	for _, f := range fixes {
		switch c := o.snap.Commits[f.FixCommit]; {
		case c == nil:
		case len(c.Parents) == 0 && a.Repo.Shallow():
			return assignment.Range{}, op.Refuse(op.CodeRevision, op.Do(o.PromptForRole, "Run git fetch --deepen=1; then call again."),
				"this clone is shallow and ends at %s, the fix of %s, so it cannot show what that commit changed", f.FixCommit, f.ID)
		default:
			bases = append(bases, append(slices.Clip(c.Parents), "")[0])
			tips = append(tips, c.ID)
		}
	}
	for _, w := range o.block.Submitted(op.RoleFix) {
		if w.Round != o.work.Round || w.Diff.Base == w.Diff.Tip {
			continue
		}
		switch _, _, err := a.Repo.Range(ctx, w.Diff.String()); {
		case w.Diff.Base == "" || errors.Is(err, gitrepo.ErrUnknownRevision):
		case err != nil:
			return assignment.Range{}, err
		default:
			bases = append(bases, w.Diff.Base)
			tips = append(tips, w.Diff.Tip)
		}
	}
	if len(tips) == 0 {
		return assignment.Range{}, nil
	}
	base, tip, err := a.Repo.Span(ctx, bases, tips)
	return assignment.Range{Base: base, Tip: tip}, err
}

// listDiff makes the order's range its reading list.
func (a *Audit) listDiff(ctx context.Context, o *order) error {
	work := &o.work
	diffs, err := a.Diff(ctx, work.Diff.Base, work.Diff.Tip, func(path string) bool { return !record.Generated(path) && !record.OfOthers(path) })
	if err = cmp.Or(err, a.checkFetched(ctx, diffs)); err != nil {
		return err
	}
	if len(diffs) == 0 && (o.Diff != "" || len(work.Batch) == 0) {
		return op.Refuse(op.CodeEmptyDiff, op.Do(op.PromptForRole{Role: o.Role, Block: o.Block}, "Give the range that holds the fixes.", "diff"),
			"%s changes nothing outside the review's record", work.Diff)
	}
	var versions []assignment.Version
	for _, d := range diffs {
		if !d.Text || len(d.Hunks) == 0 || a.Def.Excluded.Match(d.Path) && !record.Holds(d.Path) {
			work.Unserved = append(work.Unserved, d.Path)
			continue
		}
		v := assignment.Version{Path: d.Path, Blob: d.Blob, Lines: d.Lines}
		o.files = append(o.files, assignment.Change(v, cmp.Or(d.OldPath, d.Path), d.OldBlob, d.Hunks))
		versions = append(versions, v)
	}
	ledger, err := a.Ledger(ctx)
	if err != nil {
		return err
	}
	standings, err := ledger.Resolve(ctx, a, versions)
	for i := range o.files {
		o.files[i].Read = standings[o.files[i].Path].Read
	}
	return err
}
