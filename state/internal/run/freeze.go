package run

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/untracked"
	"github.com/finecomb/finecomb/state/op"
)

// Code names the two sides of a change. The zero Code is the engine's checkout,
// with its uncommitted work, against the trunk.
type Code struct {
	// Checkout, if set, is another checkout of the repository to review.
	Checkout *gitrepo.Repo
	// Head, if set, is fetched and reviewed in place of any checkout.
	Head *RemoteHead
	// Staged has the index reviewed, and Revision a commit, a branch or a range, as a user typed it.
	Staged   bool
	Revision string

	// Base is the branch or commit that the change left, as a user typed it.
	Base string
	// Target is the base if none was typed.
	Target *Target
	// From, if set, is the very commit to compare with. It need not be an ancestor.
	From string
}

// A RemoteHead is somebody's pushed work. No program ever runs on it.
type RemoteHead struct {
	Remote string
	// URL, if set, is fetched from in place of the remote. It may hold credentials.
	URL string
	Ref string
	// Commit is fetched if the remote has deleted the ref, as GitLab does some time after a merge.
	Commit string
	// Branch is the name that its author gave it.
	Branch string
}

// A Target is the remote branch that a change is meant for.
type Target struct {
	Remote string
	// URL is as in a RemoteHead.
	URL    string
	Branch string
	// Commit is where that branch stood when the change was last compared with it.
	Commit string
	// Merged says that the branch has taken the change in.
	Merged bool
}

// checkout returns the working tree whose records bear on the run.
func (d *Draft) checkout() *gitrepo.Repo { return cmp.Or(d.spec.Checkout, d.engine.Repo) }

// freeze finds the commits to compare, and pins them under the run's refs.
func (d *Draft) freeze(ctx context.Context) error {
	freezeHead := d.snapshotCheckout
	switch {
	case d.spec.Head != nil:
		freezeHead = d.fetchHead
	case d.spec.Staged:
		freezeHead = d.snapshotIndex
	case d.spec.Revision != "":
		freezeHead = d.findRevision
	}
	if err := freezeHead(ctx); err != nil {
		return err
	}
	var err error
	d.baseTip, err = d.findBase(ctx)
	if err != nil {
		return err
	}
	start, err := d.findStart(ctx)
	if err != nil {
		return err
	}
	d.BaseSHA = cmp.Or(d.spec.From, start)
	if d.BaseSHA == "" {
		d.BaseSHA, err = d.deepenToStart(ctx)
		if err != nil {
			return err
		}
	}
	if err := d.leaveOutOthersWork(ctx); err != nil {
		return err
	}
	if err := d.mustHaveOwnCommits(); err != nil {
		return err
	}
	return d.engine.Repo.SetRefs(ctx, map[string]string{baseRef(d.ID): d.baseTip, headRef(d.ID): d.Tip()})
}

// findStart returns the commit at which the change left its base, or "".
func (d *Draft) findStart(ctx context.Context) (string, error) {
	repo := d.engine.Repo
	start, err := repo.MergeBase(ctx, d.baseTip, d.HeadSHA)
	if err != nil {
		return "", err
	}
	target := d.spec.Target
	if start == d.HeadSHA && d.spec.Base == "" && target != nil && target.Merged {
		// The base has taken the change in, so compare with where it was before.
		if before, _ := repo.Resolve(ctx, target.Commit); before != "" {
			start, err = repo.MergeBase(ctx, before, d.HeadSHA)
		}
	}
	if err == nil && d.Trusted() && d.checkout().Merging() && d.spec.From == "" {
		// What a merge in progress brings in from the base is no part of the change.
		d.fork = start
		return repo.MergeBase(ctx, d.baseTip, d.Tip())
	}
	return start, err
}

// snapshotCheckout freezes a checkout with its uncommitted work.
func (d *Draft) snapshotCheckout(ctx context.Context) error {
	checkout := d.checkout()
	d.Source = op.SourceWorkspace
	in, err := d.engine.intakeOf(ctx, checkout, d.spec.Include, d.spec.LeaveOut)
	if err != nil {
		return err
	}
	d.generated = in.generated
	selection := in.selection()
	selection.Takes = func(file gitrepo.UntrackedFile) (bool, error) {
		if !in.untracked.Takes(file) {
			return false, nil
		}
		return true, d.refuseHugeSource(file)
	}
	snapshot, uncommitted, err := checkout.Snapshot(ctx, selection)
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return noCommit(d.spec.Retry)
	}
	if err != nil {
		return err
	}
	d.SnapshotSHA = snapshot
	d.LeftOut = in.untracked.LeftOut()
	d.UncommittedFiles = len(uncommitted)
	// HEAD is taken from the snapshot, since it may have moved meanwhile.
	d.HeadSHA = snapshot
	if len(uncommitted) > 0 {
		d.HeadSHA, err = checkout.Resolve(ctx, snapshot+"^")
		if err != nil {
			return err
		}
	}
	_, d.Branch, err = checkout.Head(ctx)
	if err != nil {
		return err
	}
	return d.noteLimits(ctx, checkout)
}

func noCommit(retry op.Request) error {
	fix := op.Do(retry, "Make a first commit; then call again.")
	return op.Refuse(op.CodeBaseUnknown, fix, "this repository has no commit to compare with")
}

// noteLimits says where a snapshot is not the work that its author has in mind.
func (d *Draft) noteLimits(ctx context.Context, checkout *gitrepo.Repo) error {
	if len(d.LeftOut) > 0 {
		d.Note("%s", untracked.Explain(d.LeftOut))
	}
	conflicts, err := checkout.Unmerged(ctx, ".")
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		names := inert.Some(slices.Sorted(maps.Keys(conflicts)))
		d.Note("These files are still in conflict, and are reviewed as they stand on disk: %s.", names)
	}
	dirty, err := checkout.DirtySubmodules(ctx)
	if len(dirty) > 0 {
		d.Note("Uncommitted work inside a submodule is not reviewed here; serve it with --repo: %s.", inert.Some(dirty))
	}
	return err
}

func (d *Draft) fetchHead(ctx context.Context) error {
	head := d.spec.Head
	d.Source = op.SourcePRHead
	d.Branch = head.Branch
	from := cmp.Or(head.URL, head.Remote)
	err := d.engine.Repo.Fetch(ctx, from, map[string]string{head.Ref: headRef(d.ID)})
	if errors.Is(err, gitrepo.ErrUnknownRevision) && head.Commit != "" {
		err = d.engine.Repo.Fetch(ctx, from, map[string]string{head.Commit: headRef(d.ID)})
	}
	if err != nil {
		fix := op.Do(d.spec.Retry, "See that git fetch works for that remote; then call again.").By(op.Person)
		return op.Refuse(op.CodeFetch, fix, "%s could not be fetched from %s: %v", head.Ref, head.Remote, err)
	}
	d.HeadSHA, err = d.engine.Repo.Resolve(ctx, headRef(d.ID))
	d.OfLocalBranch = err == nil && d.engine.isAncestor(ctx, d.HeadSHA, "refs/heads/"+d.Branch)
	return err
}
