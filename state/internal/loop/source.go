package loop

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// This file starts a loop from a finished change review. Its first round has no
// reviewers: like any run, it takes over the branch's open findings, and so that review's.

// sourceRun returns the review that a request starts from, or nil if it names none.
func (s *session) sourceRun(ctx context.Context, req op.StartLoop) (*run.Run, error) {
	id := strings.TrimSpace(req.Run)
	if id == "" {
		return nil, nil
	}
	afresh := op.Do(op.StartLoop{Name: s.Name}, "Start without run, so that the loop reviews this checkout first.")
	if len(req.Repos) > 0 || req.ReviewOnly {
		return nil, op.Refuse(op.CodeArgumentInvalid, afresh, "run is for fixing one checkout, and goes with neither repos nor review_only")
	}
	r, err := s.Home.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := r.MustNotBeOwned(); err != nil {
		return nil, err
	}
	if !r.Finished() {
		return nil, op.Refuse(op.CodeRunNotReady, op.Do(op.Status{Run: id}, "Finish the run first."),
			"run %s is %s, and has no result", id, r.Phase)
	}
	_, branch, err := s.Home.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	if r.Branch != branch || !r.Trusted() && !r.OfLocalBranch {
		return nil, op.Refuse(op.CodeOutOfScope, op.Do(req, "Check that work out, or leave out run.").By(op.Person),
			"run %s reviewed %s, and a fixer works on what is checked out", id, cmp.Or(r.PR, r.Branch, r.HeadSHA))
	}
	if !slices.ContainsFunc(r.Findings, (*finding.Finding).IsOpen) {
		return nil, op.Refuse(op.CodeNothingToDo, afresh, "run %s has no open finding", id)
	}
	return r, nil
}

// baseOf returns the commit that a review was compared with, if the checkout still
// has its commits or its code. After a rebase it does not, and the loop finds its base as usual.
func (s *session) baseOf(ctx context.Context, source *run.Run) string {
	common, _ := s.Home.Repo.MergeBase(ctx, source.HeadSHA, "HEAD") // a commit that git has lost is not HEAD's
	sameCode, _ := s.Home.Same(ctx, source.Tip(), "HEAD")
	if common != source.HeadSHA && !sameCode {
		return ""
	}
	return source.BaseSHA
}

// inherit notes the review that stands in for a round's own, and whether that saw all of today's change.
func (s *session) inherit(ctx context.Context, r *round, source *run.Run) error {
	p := r.Passes[0]
	sameCode, err := s.Home.Same(ctx, source.Tip(), p.Snapshot)
	r.From = source.ID
	r.Unread = !source.Whole || !sameCode || source.BaseSHA != p.BaseSHA
	return err
}
