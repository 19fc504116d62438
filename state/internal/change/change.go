// Package change reviews a pull request or a working branch, on the run engine.
//
// [Reviews.Open] finds the code (open.go, pull.go), compares it with the last
// review (rereview.go) and chooses the reviewers (depth.go, panel.go). The engine has
// them and the verifiers do their work. [Reviews.Finish] then sorts the findings
// (sift.go), computes the verdict (verdict.go) and lays out the review (body.go),
// which [Reviews.Post] publishes through a forge (post.go). Hidden text in it (hidden.go)
// lets a later review, in any clone, go on from there and close its threads (threads.go).
package change

import (
	"context"
	"encoding/json"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// Reviews are a repository's change reviews.
type Reviews struct {
	Runs *run.Engine
	// Forges are the services that may host its pull requests, in the order in which they are tried.
	Forges []forge.Forge
}

// A review is a run, with what a change review keeps in its annex.
type review struct {
	*run.Run
	// pull is nil for a branch that has no pull request, and for a review that another clone posted.
	pull *pull
	// posted is what was sent to the forge or would be. It is nil until the run is finished.
	posted *payload
	talk   conversation
}

// A conversation is what a run keeps in order to comment on a pull request, and to answer its threads.
type conversation struct {
	// Quoted holds, by id, the lines of each finding that quotes several.
	Quoted map[string]lines.Set `json:"quoted,omitempty"`
	// Fixed holds the rows of the findings that were fixed before the run began.
	Fixed []string `json:"fixed,omitempty"`
	// Recorded holds the original ids of the findings in the records that were posted before the run began.
	Recorded []string `json:"recorded,omitempty"`
	// ThreadsLeft says that threads of fixed findings may still wait for a reply, or
	// to be resolved. Failures holds the causes, if they are known.
	ThreadsLeft bool     `json:"threads_left,omitzero"`
	Failures    []string `json:"failures,omitempty"`
}

func reviewOf(r *run.Run) (*review, error) {
	rv := &review{Run: r}
	if len(r.Origin) > 0 {
		if err := json.Unmarshal(r.Origin, &rv.pull); err != nil {
			return nil, run.Damaged("the pull request of run "+r.ID, err)
		}
	}
	if len(r.Publication) > 0 {
		if err := json.Unmarshal(r.Publication, &rv.posted); err != nil {
			return nil, run.Damaged("the review of run "+r.ID, err)
		}
	}
	if len(r.Conversation) > 0 {
		if err := json.Unmarshal(r.Conversation, &rv.talk); err != nil {
			return nil, run.Damaged("the conversation of run "+r.ID, err)
		}
	}
	return rv, nil
}

// store writes the review's own fields into the run's annex.
func (r *review) store() (err error) {
	if r.pull != nil {
		r.Origin, err = op.Marshal(r.pull)
	}
	if r.Mode == op.ModeReview && err == nil {
		r.Conversation, err = op.Marshal(r.talk)
	}
	if r.posted != nil && err == nil {
		r.Publication, err = op.Marshal(r.posted)
	}
	return err
}

func (rs *Reviews) load(ctx context.Context, id string) (*review, error) {
	r, err := rs.Runs.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	return reviewOf(r)
}

// edit changes a review in one transaction, and returns its result.
func (rs *Reviews) edit(ctx context.Context, id string, change func(*review) error) (res op.ChangeResult, err error) {
	err = rs.Runs.Edit(ctx, id, func(stored *run.Run) error {
		r, err := reviewOf(stored)
		if err != nil {
			return err
		}
		if err := change(r); err != nil {
			return err
		}
		if err := r.store(); err != nil {
			return err
		}
		res = r.result()
		return nil
	})
	return res, err
}

// View returns a run in full.
func (rs *Reviews) View(ctx context.Context, id string) (op.RunView, error) {
	r, err := rs.load(ctx, id)
	if err != nil {
		return op.RunView{}, err
	}
	worktree, err := rs.Runs.ShownWorktree(ctx, &r.Header)
	if err != nil {
		return op.RunView{}, err
	}
	view := op.RunView{
		RunSummary: r.Listing(),
		Worktree:   worktree,
		Estimate:   r.Estimate,
		Facts:      r.Facts,
		Skipped:    r.Skipped,
		Since:      r.Since,
		Changes:    r.Changes(),
	}
	if r.posted != nil {
		view.Review = &op.Review{Commit: r.HeadSHA, Body: r.posted.Body}
		view.Comments = r.posted.Comments
	}
	return view, nil
}
