package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// This file finds commits between the base and the head that are not the change's own:
// those that are merged already, and those of the branch below it in a stack.

// maxBranches is how many of the branches that share commits with the change are looked at.
const maxBranches = 20

// A nearerBase is a commit after the base at which the change really begins.
type nearerBase struct {
	commit string
	// branch is the one that has the work up to there.
	branch string
	// copied says that it has that work under other commits.
	copied bool
}

// leaveOutOthersWork moves the start of a change review past work that is not its own.
// A base that the user or a pull request has named stands, and the lead is told.
func (d *Draft) leaveOutOthersWork(ctx context.Context) error {
	hasLanded := d.spec.Target != nil && d.spec.Target.Merged
	if d.Owner != (op.Owner{}) || d.spec.From != "" || d.fork != "" || hasLanded || d.BaseSHA == d.HeadSHA {
		return nil
	}
	steps, err := d.engine.Repo.Steps(ctx, d.BaseSHA, d.HeadSHA)
	if err != nil {
		return err
	}
	merged, err := d.findMerged(ctx, steps)
	if err != nil {
		return err
	}
	below, err := d.findBranchBelow(ctx, steps)
	if err != nil {
		return err
	}
	nearer := merged
	if below.commit != "" && (merged.commit == "" || !d.engine.isAncestor(ctx, below.commit, merged.commit)) {
		nearer = below
	}
	if nearer.commit == "" {
		return nil
	}
	return d.applyNearer(ctx, nearer)
}

func (d *Draft) applyNearer(ctx context.Context, nearer nearerBase) error {
	commits, err := d.engine.Repo.Between(ctx, d.BaseSHA, nearer.commit)
	if err != nil {
		return err
	}
	theirs := nearer.describe(len(commits))
	switch {
	case !d.engine.isAncestor(ctx, d.BaseSHA, nearer.commit):
		d.Note("The diff holds %s. No base leaves them out, since %q was merged in after them.", theirs, d.Base)
	case d.spec.Base != "" || d.spec.Target != nil:
		d.Note("The diff against %q holds %s. To leave them out, call again with base %.12s.", d.Base, theirs, nearer.commit)
	default:
		d.BaseNotes = []string{fmt.Sprintf("The diff starts at %.12s, and leaves out %s. For all the work, review with base %q.",
			nearer.commit, theirs, d.Base)}
		d.Notes = append(d.Notes, d.BaseNotes...)
		d.BaseSHA = nearer.commit
		d.BaseFetched = d.BaseFetched && nearer.branch == d.Base
		d.Base = nearer.branch
	}
	return nil
}

// describe names the n commits that lead up to the base.
func (b nearerBase) describe(n int) string {
	commits := plural.Count(n, "commit")
	if b.copied {
		return fmt.Sprintf("%s already squashed or rebased into %q", commits, b.branch)
	}
	return fmt.Sprintf("%s already in %q", commits, b.branch)
}

// findMerged returns the newest commit of the change up to which all is merged.
func (d *Draft) findMerged(ctx context.Context, steps []gitrepo.Step) (nearerBase, error) {
	if d.spec.Base == "" {
		return d.findCopied(ctx, steps, d.Base, d.baseTip)
	}
	// A named base may lag behind the trunk, as a local main does.
	repo := d.engine.Repo
	trunk, err := repo.Trunk(ctx)
	if err != nil {
		return nearerBase{}, err
	}
	if trunk.Ref == "" { // as in a CI job's clone, which has fetched only the head
		return d.findCopied(ctx, steps, d.Base, d.baseTip)
	}
	tip, err := repo.Resolve(ctx, trunk.FullRef())
	if err != nil || tip == "" {
		return nearerBase{}, err
	}
	fork, err := repo.MergeBase(ctx, tip, d.HeadSHA)
	if err != nil || fork == d.HeadSHA { // a look at history, all of which is merged
		return nearerBase{}, err
	}
	if fork != "" && !d.engine.isAncestor(ctx, fork, d.BaseSHA) {
		return nearerBase{commit: fork, branch: trunk.Ref}, nil
	}
	copied, err := d.findCopied(ctx, steps, trunk.Ref, tip)
	if err != nil || copied.commit != "" || tip == d.baseTip {
		return copied, err
	}
	return d.findCopied(ctx, steps, d.Base, d.baseTip)
}

// findCopied returns the newest of the steps up to which a branch, which is at tip, has the work under other commits.
func (d *Draft) findCopied(ctx context.Context, steps []gitrepo.Step, branch, tip string) (nearerBase, error) {
	commit, err := d.engine.Repo.TakenIn(ctx, tip, d.BaseSHA, steps)
	if errors.Is(err, gitrepo.ErrMissingContent) {
		return nearerBase{}, nil // a partial clone has no old files to compare
	}
	return nearerBase{commit: commit, branch: branch, copied: true}, err
}

// findBranchBelow returns where the change left another branch that is not merged yet.
//
// Commits alone do not tell such a branch from a backup of this one, or from one that was
// built on it. The reflog does: a commit that was made on this branch is its own.
func (d *Draft) findBranchBelow(ctx context.Context, steps []gitrepo.Step) (nearerBase, error) {
	if d.Branch == "" || gitrepo.IsTrunkName(d.Branch) || len(steps) == 0 || len(steps) == 1 && d.UncommittedFiles == 0 {
		return nearerBase{}, nil
	}
	stack := stack{Draft: d, steps: steps}
	if d.spec.Head == nil { // the reflog says nothing of somebody else's head
		moves, err := d.engine.Repo.Moves(ctx)
		if err != nil {
			return nearerBase{}, err
		}
		stack.moves = moves
	}
	// Nothing below the branch can reach past the first commit that was made on it.
	for i, step := range slices.Backward(steps) {
		if stack.hasMove(step.Commit, true) {
			stack.steps = steps[i+1:]
			break
		}
	}
	if len(stack.steps) == 0 {
		return nearerBase{}, nil
	}
	return stack.findBelow(ctx)
}

// A stack is what is known of a branch's beginnings.
type stack struct {
	*Draft
	// steps are the commits that may be another branch's, newest first.
	steps []gitrepo.Step
	moves []gitrepo.Move
}

// hasMove reports whether the change's branch once stood at a commit, having made it or having taken it over.
func (s stack) hasMove(commit string, made bool) bool {
	return slices.Contains(s.moves, gitrepo.Move{Branch: s.Branch, Commit: commit, Made: made})
}

func (s stack) findBelow(ctx context.Context) (nearerBase, error) {
	branches, err := s.engine.Repo.BranchesWith(ctx, s.steps[len(s.steps)-1].Commit, maxBranches)
	if err != nil {
		return nearerBase{}, err
	}
	branches = slices.DeleteFunc(branches, s.cannotBeBelow)
	trunksAt := map[string]string{} // such as develop, which has moved on since
	for _, b := range branches {
		if gitrepo.IsTrunkName(b.Short) {
			fork, err := s.engine.Repo.MergeBase(ctx, b.Tip, s.HeadSHA)
			if err != nil {
				return nearerBase{}, err
			}
			trunksAt[fork] = b.Name
		}
	}
	for _, step := range s.steps {
		takenOver := s.hasMove(step.Commit, false)
		// A branch with no commit of its own is new only if there is uncommitted work.
		if step.Commit == s.HeadSHA && (!takenOver || s.UncommittedFiles == 0) {
			continue
		}
		name := trunksAt[step.Commit]
		if i := slices.IndexFunc(branches, func(b gitrepo.Branch) bool { return b.Tip == step.Commit }); i >= 0 {
			name = branches[i].Name
		}
		if name == "" && takenOver {
			name = s.formerBranch(step.Commit)
		}
		if name != "" {
			return nearerBase{commit: step.Commit, branch: name}, nil
		}
	}
	return nearerBase{}, nil
}

// cannotBeBelow is true of the change's own branch and its copies, and of this clone's branches if the head is not its own.
func (s stack) cannotBeBelow(b gitrepo.Branch) bool {
	isOwn := b.Name == s.Branch || b.Short == s.Branch || strings.HasSuffix(s.Branch, "/"+b.Short)
	return isOwn || s.spec.Head != nil && b.Remote != s.spec.Head.Remote
}

// formerBranch returns another local branch that stood at a commit, and has since moved on or been rewritten, or "".
// One that was built on this branch has only taken the commit over.
func (s stack) formerBranch(commit string) string {
	for _, move := range s.moves {
		if move.Commit == commit && move.Made && move.Branch != s.Branch {
			return move.Branch
		}
	}
	return ""
}
