package change

import (
	"context"
	"fmt"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// checkoutOfPull returns the checkout that stands for the pull request, or nil if its pushed head is reviewed.
func (o *opening) checkoutOfPull(ctx context.Context) (*gitrepo.Repo, error) {
	if o.req.Mode == op.ModeReview || o.req.Source == op.SourcePRHead {
		return nil, nil
	}
	roots, err := o.repo.Worktrees(ctx)
	if err != nil {
		return nil, err
	}
	namesake := false
	for _, root := range slices.Insert(roots, 0, o.repo.Root) {
		checkout, err := gitrepo.Open(ctx, root)
		if err != nil {
			continue // a worktree that cannot be opened is not the one that we look for
		}
		head, branch, err := checkout.Head(ctx)
		if err != nil || head == "" || branch == "" {
			continue
		}
		if is, err := o.isPullsHead(ctx, head, branch); is || err != nil {
			return checkout, err
		}
		namesake = namesake || branch == o.pr.HeadRef
	}
	why := fmt.Sprintf("no checkout is on the pull request's branch %q", o.pr.HeadRef)
	if namesake {
		why = fmt.Sprintf("the local branch %s is not the pull request's head %.12s, or lags behind it", inert.Name(o.pr.HeadRef), o.pr.HeadSHA)
	}
	if o.req.Source == op.SourceWorkspace {
		retry := retryOf(o.req)
		retry.Source = op.SourcePRHead
		return nil, op.Refuse(op.CodeArgumentInvalid, op.Do(retry, "Review the pull request's head."), "%s", why)
	}
	if namesake {
		o.notes = append(o.notes, "The pushed head is reviewed, without any local work: "+why+".")
	}
	return nil, nil
}

// isPullsHead reports whether a local branch, which is at head, is the pull request's with
// any work since. Its name does not prove that: a fork's branch may be called main too.
func (o *opening) isPullsHead(ctx context.Context, head, branch string) (bool, error) {
	pr := o.pr
	_, tracked, err := o.repo.Tracked(ctx, branch)
	if err != nil {
		return false, err
	}
	// gh and glab may check it out under another name, and then have it track the pull request.
	named := branch == pr.HeadRef || tracked == pr.FetchRef
	fromFork := pr.HeadRepo != pr.Repo
	switch {
	case head == pr.HeadSHA:
		return named || tracked == "refs/heads/"+pr.HeadRef, nil
	case !named, fromFork && pr.Merged: // once it is merged, every branch may have its commits
		return false, nil
	case !fromFork && o.req.Source == op.SourceWorkspace:
		return true, nil
	}
	pushed, err := o.repo.Resolve(ctx, pr.HeadSHA)
	if err != nil || pushed == "" {
		return false, err
	}
	shared, err := o.repo.MergeBase(ctx, pushed, head)
	if err != nil || shared == pushed || shared == head || branch == pr.BaseRef {
		return shared == pushed, err
	}
	// It has been amended or rebased since it was pushed.
	moves, err := o.repo.Moves(ctx)
	return slices.ContainsFunc(moves, func(m gitrepo.Move) bool { return m.Branch == branch && m.Commit == pushed }), err
}
