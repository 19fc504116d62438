package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lease"
	"github.com/finecomb/finecomb/state/op"
)

// A Spec says what a run reviews, and for whom.
type Spec struct {
	Code
	// Subject holds what the workflow knows of the change. The engine adds the rest.
	Subject op.Subject
	// Paths, unless empty, are the only pathspecs that are reviewed.
	Paths []string
	// Include holds the pathspecs of untracked files to review, though they would be left out.
	Include []string
	// LeaveOut holds the pathspecs of records that the checkout does not know of yet.
	LeaveOut []string

	// Owner and Fixable are as in a Header, and Charge is what the owner tells the workers.
	Owner   op.Owner
	Fixable bool
	Charge  op.Charge
	// Earlier holds verdicts that are not on the checkout's record.
	Earlier []*finding.Finding
	// Own holds the findings on the owner's record. The run takes over all others that are open.
	Own []*finding.Finding
	// Posted holds the pull request's earlier reviews, which this clone may not know.
	Posted Posted
	// External, if set, does the work of one lens.
	External *External
	// Checked is what is known of the project's checks so far.
	Checked Checked

	// Solo has the caller work the assignments itself.
	Solo bool

	// Retry is the call that a refusal offers again. RetryBase is that call
	// without its base, and may be nil if Retry has none.
	Retry     op.Request
	RetryBase op.Request
}

// A Draft is a run that is being opened. Its code is frozen and its diff is listed.
type Draft struct {
	*Run
	// Commits are those of the change.
	Commits []gitrepo.Entry
	// Carried are the open findings of earlier reviews. They are among the run's Findings.
	Carried []Carried
	// Fixed holds the rulings on the earlier findings whose fix is in the draft's code.
	Fixed []*finding.Finding
	// Notes are for the lead.
	Notes []string
	// Saved says that the run was put on record, which it is not if nothing needs review.
	Saved bool

	engine *Engine
	spec   Spec
	diff   *comparison
	// prunes says that it is this run's turn to delete old ones.
	prunes bool
	// baseTip is the base branch's commit, which the change cannot have written.
	baseTip string
	// fork is where HEAD left the base, if a merge in progress has moved that on.
	fork string
	// generated holds the pathspecs of finecomb's own files, which are not reviewed.
	generated []string
	// wholeBranch says that the head was named as a branch, with no base.
	wholeBranch bool
	// onCheckedOutBranch says that a partial subject is a part of the checkout's work.
	// newer then lists the files that the checkout has otherwise, once they are needed.
	onCheckedOutBranch bool
	newer              *[]string
}

// A Plan completes a draft: above all, it sets the Panel. It may report that
// there is nothing to review after all.
type Plan func(ctx context.Context, d *Draft) (review bool, err error)

// Note adds a sentence for the lead.
func (d *Draft) Note(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

// Open freezes a change, lets plan choose its reviewers, and assigns them. plan
// is not called if nothing has changed. Nothing stays behind of a draft that is not saved.
func (e *Engine) Open(ctx context.Context, spec Spec, plan Plan) (*Draft, error) {
	if spec.Solo && e.Role != "" {
		fix := op.Do(op.Status{}, "Start finecomb without --role, or review with subagents.").By(op.Person)
		return nil, op.Refuse(op.CodeRoleForbidden, fix, "solo needs the workers' tools, and this server has only those of the role %s", e.Role)
	}
	d := e.newDraft(spec)
	if spec.Fixable {
		// Saving checks again. This spares the work of a run that cannot be saved.
		if err := e.Lease.Check(ctx, d.newcomer()); err != nil {
			return nil, err
		}
	}
	notes, err := e.sweep(ctx)
	if err != nil {
		return nil, err
	}
	d.Notes = notes
	d, err = e.complete(ctx, d, plan)
	if err != nil {
		return nil, err
	}
	if !d.Saved || !d.prunes {
		return d, nil
	}
	if err := e.prune(ctx); err != nil {
		d.Note("Old runs could not be deleted yet: %v", err)
	}
	return d, nil
}

// Preview returns the draft that Open would hand to its plan. It saves nothing, and ends no forgotten run.
func (e *Engine) Preview(ctx context.Context, spec Spec) (*Draft, error) {
	return e.complete(ctx, e.newDraft(spec), func(context.Context, *Draft) (bool, error) { return false, nil })
}

// complete opens a draft under its lock, and releases its code unless it was saved.
func (e *Engine) complete(ctx context.Context, d *Draft, plan Plan) (*Draft, error) {
	free, err := e.Hold(ctx, d.ID)
	if err != nil {
		return nil, err
	}
	defer free()

	err = d.open(e.Repo.Remembering(ctx), plan)
	if !d.Saved {
		d.Notes = append(d.Notes, e.Release(ctx, d.ID)...)
	}
	if errors.Is(err, gitrepo.ErrMissingContent) {
		fix := op.Do(d.spec.Retry, "Complete the clone with git fetch --refetch --no-filter; then call again.")
		return nil, op.Refuse(op.CodeSourceGone, fix, "%v", err)
	}
	return d, err
}

func (e *Engine) newDraft(spec Spec) *Draft {
	r := &Run{
		Header: Header{
			ID:       newID(),
			Phase:    Open,
			Opened:   e.Now(),
			Checkout: e.Repo.Root,
			Subject:  spec.Subject,
			Owner:    spec.Owner,
			Fixable:  spec.Fixable,
		},
		Detail: Detail{Charge: spec.Charge, External: spec.External, Checked: spec.Checked},
	}
	r.CheckoutName = e.Repo.WorktreeName()
	r.Worktree = newWorktreeName(r.ID)
	if spec.Solo {
		r.Independent = new(false)
	}
	r.workflow = e.workflowOf(&r.Header)
	return &Draft{Run: r, engine: e, spec: spec}
}

func (d *Draft) open(ctx context.Context, plan Plan) error {
	if err := d.freeze(ctx); err != nil {
		return err
	}
	if err := d.mustFit(ctx); err != nil {
		return err
	}
	if err := d.listChanges(ctx); err != nil {
		return err
	}
	if err := d.mustFitAsListed(); err != nil {
		return err
	}
	if err := d.checkPaths(); err != nil {
		return err
	}
	if len(d.Files) == 0 {
		return nil
	}
	if err := d.adoptPosted(ctx); err != nil {
		return err
	}
	if err := d.recallVerdicts(ctx); err != nil {
		return err
	}
	if err := d.carryOpenFindings(ctx); err != nil {
		return err
	}
	review, err := plan(ctx, d)
	if err != nil || !review {
		return err
	}
	steps := []func(context.Context) error{d.closeDismissed, d.fetchCode, d.gather, d.assignPanel, d.consultExternal, d.save}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	d.Saved = true
	return nil
}

// recallVerdicts keeps with the run what any workflow has ruled on its files.
func (d *Draft) recallVerdicts(ctx context.Context) error {
	recorded, err := d.engine.Records.Verdicts(ctx, d.checkout())
	if err != nil {
		return err
	}
	// The checkout's dismissals are not always the ones that count.
	recorded = slices.DeleteFunc(recorded, (*finding.Finding).IsDismissal)
	d.AddEarlier(slices.Concat(recorded, d.spec.Earlier))
	return d.recallDismissals(ctx)
}

// AddEarlier tells the run's workers of those findings that are on its files.
func (d *Draft) AddEarlier(list []*finding.Finding) {
	for _, f := range list {
		if d.touches(f.File) && !slices.Contains(d.Earlier, f.String()) {
			d.Earlier = append(d.Earlier, f.String())
		}
	}
}

// fetchCode has a partial clone fetch all the run's files, since a worker's call never reaches the network.
func (d *Draft) fetchCode(ctx context.Context) error {
	if !d.engine.Repo.Partial() {
		return nil
	}
	return d.engine.fetching(ctx, "", d.Tip(), func() error { return d.engine.Repo.MustHaveContent(ctx, d.Tip()) })
}

func (d *Draft) newcomer() lease.Newcomer { return lease.Newcomer{Role: op.RoleReviewer, Team: d.ID} }

// save puts the run on record, unless its reviewers need the checkout and a fixer has it.
func (d *Draft) save(ctx context.Context) error {
	write := func() error {
		return d.engine.update(ctx, func(f files) error {
			earlier, err := f.headers()
			if err != nil {
				return err
			}
			d.Seq = nextSeq(earlier)
			d.prunes = isPruningDue(earlier)
			f.save(d.Run)
			f.encode(memoryPath(d.ID), d.memory())
			return nil
		})
	}
	if d.Fixable {
		return d.engine.Lease.Enter(ctx, d.newcomer(), write)
	}
	return write()
}
