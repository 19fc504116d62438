package run

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/op"
)

// This file freezes the subjects that are only a part of the work: what is
// staged, and a commit, a range or a branch that is named.

// snapshotIndex freezes what is staged. Unless a base was named, it is compared with HEAD.
func (d *Draft) snapshotIndex(ctx context.Context) (err error) {
	repo := d.engine.Repo
	d.Source = op.SourceIndex
	d.HeadSHA, d.Branch, err = repo.Head(ctx)
	if err != nil {
		return err
	}
	d.OfLocalBranch = true
	d.onCheckedOutBranch = true
	base := "HEAD"
	if d.HeadSHA == "" {
		d.HeadSHA, err = repo.EmptyCommit(ctx)
		if err != nil {
			return err
		}
		base = d.HeadSHA
	}
	d.spec.Base = cmp.Or(d.spec.Base, base)

	snapshot, staged, err := repo.SnapshotStaged(ctx, d.HeadSHA)
	switch {
	case errors.Is(err, gitrepo.ErrUnmerged):
		return op.Refuse(op.CodeArgumentInvalid, op.Do(d.spec.Retry, "Resolve them, and git add them; then call again."), "%v", err)
	case err != nil:
		return err
	case len(staged) == 0:
		return op.Refuse(op.CodeEmptyDiff, op.Do(op.OpenChange{Base: "HEAD"}, "Stage the work with git add, or review all that is uncommitted."),
			"nothing is staged")
	}
	d.SnapshotSHA = snapshot
	d.UncommittedFiles = len(staged)
	d.generated, err = d.engine.generatedIn(ctx, repo, nil)
	return err
}

// findRevision takes the commit that the spec names as the head. Unless a base was
// named, a branch is compared with the trunk, and any other commit with its parent.
func (d *Draft) findRevision(ctx context.Context) (err error) {
	repo := d.engine.Repo
	d.Source = op.SourceCommit
	typed := d.spec.Revision
	left, right, isRange := strings.Cut(typed, "..")
	if isRange {
		if d.spec.Base != "" {
			return op.Refuse(op.CodeArgumentInvalid, op.Do(d.spec.RetryBase, "Call again without base."),
				"the range %.200q has a base of its own", typed)
		}
		// With two dots or three, the range holds the commits since the merge base.
		d.spec.Base = cmp.Or(left, "HEAD")
		typed = cmp.Or(strings.TrimPrefix(right, "."), "HEAD")
		if left == repo.EmptyTree() {
			if err := d.compareWithNothing(ctx); err != nil {
				return err
			}
		}
	}
	d.HeadSHA, err = repo.Resolve(ctx, typed)
	if err != nil {
		return err
	}
	if d.HeadSHA == "" {
		return op.Refuse(op.CodeRevision, d.askForHead(), "git does not know the revision %.200q", typed)
	}
	d.generated, err = d.engine.generatedIn(ctx, repo, nil)
	if err != nil {
		return err
	}
	refs, err := repo.Refs(ctx, "refs/")
	if err != nil {
		return err
	}
	if err := d.findBranch(ctx, typed, refs); err != nil {
		return err
	}
	isBranch := refs["refs/heads/"+typed] == d.HeadSHA || refs["refs/remotes/"+typed] == d.HeadSHA
	d.wholeBranch = isBranch && d.spec.Base == ""
	if isBranch || d.spec.Base != "" {
		return nil
	}
	return d.compareWithParent(ctx)
}

// findBranch says whose work a named commit is, and so which open findings it shares.
func (d *Draft) findBranch(ctx context.Context, typed string, refs map[string]string) error {
	head, current, err := d.engine.Repo.Head(ctx)
	if err != nil {
		return err
	}
	d.InCheckout = d.engine.isAncestor(ctx, d.HeadSHA, head)
	switch {
	case refs["refs/heads/"+typed] == d.HeadSHA:
		d.Branch = typed
	case d.InCheckout:
		d.Branch = current
	default:
		d.Branch = branchAt(d.HeadSHA, refs)
	}
	d.OfLocalBranch = d.Branch != ""
	d.onCheckedOutBranch = d.InCheckout && d.Branch == current
	return nil
}

// branchAt returns a branch that ends at a commit, a local one before a remote one, or "".
func branchAt(commit string, refs map[string]string) string {
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		for _, prefix := range []string{"refs/heads/", "refs/remotes/"} {
			name, isBranch := strings.CutPrefix(ref, prefix)
			if isBranch && refs[ref] == commit && !strings.HasSuffix(name, "/HEAD") {
				return name
			}
		}
	}
	return ""
}

// compareWithNothing makes all of the head new. As in git diff, a range asks for that by starting at the empty tree.
func (d *Draft) compareWithNothing(ctx context.Context) error {
	nothing, err := d.engine.Repo.EmptyCommit(ctx)
	d.spec.Base = nothing
	d.spec.From = nothing
	return err
}

// compareWithParent makes the head's first parent the base, or for a first commit an empty one.
func (d *Draft) compareWithParent(ctx context.Context) error {
	repo := d.engine.Repo
	if repo.HistoryEndsAt(d.HeadSHA) {
		return op.Refuse(op.CodeNoMergeBase, op.Do(d.spec.Retry, "Run git fetch --deepen=1; then call again."),
			"this clone is shallow, and lacks the parent of %.12s", d.HeadSHA)
	}
	parent, err := repo.Resolve(ctx, d.HeadSHA+"^1")
	if err == nil && parent == "" {
		parent, err = repo.EmptyCommit(ctx)
	}
	if err != nil {
		return err
	}
	d.spec.Base = parent
	d.spec.From = parent
	merged, err := repo.Resolve(ctx, d.HeadSHA+"^2")
	if merged != "" {
		d.Note("%.12s is a merge, so the change is all that it brought to its first parent.", d.HeadSHA)
	}
	return err
}

// mustHaveOwnCommits refuses a named branch that the trunk has all of. Whoever
// names one means something else, so an empty review must not pass for theirs.
func (d *Draft) mustHaveOwnCommits() error {
	if !d.wholeBranch || d.BaseSHA != d.HeadSHA {
		return nil
	}
	branch := d.spec.Revision
	fix := op.Do(op.OpenChange{Base: branch}, "To review the checkout against it, make it the base. Its last commit alone is "+branch+"~0.")
	return op.Refuse(op.CodeEmptyDiff, fix, "the branch %s has no commit that %s lacks", branch, d.Base)
}

func (d *Draft) askForHead() op.Step {
	retry, _ := d.spec.Retry.(op.OpenChange)
	retry.Head = ""
	return op.Do(retry, "Name a commit, a branch or a range A..B that this clone has.", "head")
}

// checkPaths names each of the run's paths that matches no changed file. If that
// leaves nothing of a change, it refuses.
func (d *Draft) checkPaths() error {
	if len(d.Paths) == 0 || len(d.diff.paths) == 0 {
		return nil
	}
	if len(d.Files) == 0 {
		retry, _ := d.spec.Retry.(op.OpenChange)
		retry.Paths = nil
		return op.Refuse(op.CodeArgumentInvalid, op.Do(retry, "Call again with paths corrected, or without them."),
			"paths: no changed file matches %s. Changed against %s: %s", inert.Some(d.Paths), d.Base, inert.Some(d.diff.paths))
	}
	for _, pattern := range d.Paths {
		alone, err := pathspec.Compile([]string{pattern})
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(d.diff.paths, alone.Match) {
			d.Note("The path %s matches no changed file.", inert.Name(pattern))
		}
	}
	return nil
}

// lagsIn reports whether the checkout has a newer version of one of these files than the run.
func (d *Draft) lagsIn(ctx context.Context, paths ...string) (bool, error) {
	if !d.onCheckedOutBranch {
		return false, nil
	}
	if d.newer == nil {
		if head, _, err := d.engine.Repo.Head(ctx); err != nil || head == "" {
			return false, err // before the first commit, the index is all that is ever reviewed
		}
		now, err := d.engine.Look(ctx, nil, nil)
		if err != nil {
			return false, err
		}
		changed, err := now.Changed(ctx, d.Tip())
		if err != nil {
			return false, err
		}
		d.newer = &changed
	}
	return slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(*d.newer, path) }), nil
}

// comesAfter reports whether the run's code was made from that of an earlier run.
func (d *Draft) comesAfter(ctx context.Context, earlier *Header) bool {
	bothStaged := d.Source == op.SourceIndex && earlier.Source == op.SourceIndex
	return bothStaged || d.engine.isAncestor(ctx, earlier.Tip(), d.HeadSHA)
}

// LeftOpenNotes tells the lead of the branch's findings that the run could not judge, if there are any.
func (h *Header) LeftOpenNotes() []string {
	if len(h.LeftOpen) == 0 {
		return nil
	}
	return []string{"These findings stay open on the branch. They cite code that is no part of what was reviewed here: " +
		inert.Some(h.LeftOpen) + "."}
}
