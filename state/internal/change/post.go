package change

import (
	"cmp"
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// A posting is one call to post a run's review.
type posting struct {
	reviews *Reviews
	req     op.PostReview
	review  *review
	client  forge.Client
}

// Post sends a finished run's review. However often it is called, and whatever
// reply is lost, the pull request gets one. Then it closes the threads of what is fixed.
func (rs *Reviews) Post(ctx context.Context, req op.PostReview) (op.ChangeResult, error) {
	var none op.ChangeResult
	if rs.Runs.Holds(req.Run) {
		free, err := rs.Runs.Hold(ctx, run.IDOf(req.Run))
		if err != nil {
			return none, err
		}
		defer free()
	}
	r, err := rs.load(ctx, req.Run)
	if err != nil {
		return none, err
	}
	done := r.Phase == run.Closed && r.posted != nil
	if done && !r.talk.ThreadsLeft {
		return r.result(), nil
	}
	if !done {
		if err := r.checkPost(req); err != nil {
			return none, err
		}
	}
	client, err := rs.connect(ctx, r.pull.Address)
	if err != nil {
		return none, refuseForge(err, req)
	}
	p := posting{reviews: rs, req: req, review: r, client: client}
	if !done {
		res, err := p.postAndSave(ctx)
		if err != nil || !r.talk.ThreadsLeft {
			return res, err
		}
	}
	return p.closeThreads(ctx)
}

// postAndSave posts the review, and closes its run unless that failed.
func (p posting) postAndSave(ctx context.Context) (op.ChangeResult, error) {
	r := p.review
	failure := refuseForge(p.post(ctx), p.req)

	// The review may be out, so the record must follow even if the caller has gone.
	res, err := p.reviews.edit(context.WithoutCancel(ctx), r.ID, func(stored *review) error {
		stored.pull = r.pull
		stored.addMissed(r.Missed)
		if failure == nil {
			stored.takeOutcomeOf(r)
			stored.End(run.Closed, p.reviews.Runs.Now())
		}
		return nil
	})
	return res, cmp.Or(failure, err)
}

// takeOutcomeOf copies what posting has changed in another copy of the review.
func (r *review) takeOutcomeOf(sent *review) {
	r.Outcome = sent.Outcome
	r.FailedAt = sent.FailedAt
	r.ResultURL = sent.ResultURL
	r.posted = sent.posted
	r.talk = sent.talk
	for _, f := range r.Findings {
		if slices.Contains(sent.posted.Omitted, f.ID) {
			f.MarkOmitted()
		}
	}
}

func (r *review) checkPost(req op.PostReview) error {
	if r.Mode == op.ModeSelf {
		fix := op.Do(op.OpenChange{Mode: op.ModeReview}, "Open a run in mode review.", "pr")
		return op.Refuse(op.CodeRunNotReady, fix, "run %s is a self review, which is never posted", r.ID)
	}
	if r.Phase != run.Ready {
		fix := op.Do(op.Status{Run: r.ID}, "See what comes next.")
		return op.Refuse(op.CodeRunNotReady, fix, "run %s is %s, and has no review to post", r.ID, r.Phase)
	}
	shown := r.sift().shown()
	for _, id := range req.Omit {
		if !slices.ContainsFunc(shown, func(f op.Finding) bool { return f.ID == id }) {
			fix := op.Do(op.FinishChange{Run: r.ID}, "See the review's findings.")
			return op.Refuse(op.CodeFindingUnknown, fix, "omit: %q is not a finding of this review", id)
		}
	}
	return nil
}

// post sends the review unless it is there already, and notes the outcome in p.review.
func (p posting) post(ctx context.Context) error {
	r := p.review
	if arrived, err := p.findLastAttempt(ctx); err != nil || arrived {
		return err
	}
	// The token need not be the one that the run was opened with.
	viewer, err := p.client.Viewer(ctx)
	if err != nil {
		return err
	}
	now, err := p.client.Pull(ctx)
	if err != nil {
		return err
	}
	// A forge may accept a review of an old commit, even an approval.
	if now.HeadSHA != r.HeadSHA {
		r.Outcome = op.OutcomeFailed
		r.FailedAt = headMoved
		return p.takeBackApproval(ctx)
	}
	r.pull.Viewer = viewer
	r.pull.refresh(now)
	if err := p.checkEvent(ctx); err != nil {
		return err
	}
	return p.publish(ctx)
}

// publish sends the review, and deals with the failures that need no person.
func (p posting) publish(ctx context.Context) error {
	err := p.send(ctx, true)
	if forge.Is(err, forge.BadPosition) {
		// The forge need not say which comment it dislikes, so all go into the body.
		err = p.send(ctx, false)
	}
	switch {
	case forge.Is(err, forge.Unanswered):
		// If this look fails too, the next call looks again.
		if arrived, _ := p.findLastAttempt(ctx); arrived {
			return nil
		}
	case forge.Is(err, forge.CannotApprove):
		return p.cannotApprove(err.Error())
	}
	return err
}

func (p posting) send(ctx context.Context, inline bool) error {
	r := p.review
	sent, err := p.saveAttempt(ctx, r.compose(p.req.Event, p.req.Omit, inline))
	if err != nil {
		return err
	}
	url, err := p.client.Publish(ctx, r.forForge(sent))
	if err == nil {
		r.markPosted(url, sent.Review)
	}
	return err
}

func (r *review) markPosted(url string, sent *payload) {
	r.ResultURL = url
	r.posted = sent
	r.Outcome = outcomeOf(sent.Event)
	r.talk.ThreadsLeft = r.hasFixes()
}

func outcomeOf(event op.Event) op.Outcome {
	if event == op.EventApprove {
		return op.OutcomeApproved
	}
	return op.OutcomeCommented
}

// forForge returns an attempt's review in a forge's terms.
func (r *review) forForge(sent attempt) forge.Review {
	p := sent.Review
	out := forge.Review{Commit: r.HeadSHA, Approve: p.Event == op.EventApprove, Body: r.bodyWithRecord(p), Marker: marker(r.ID)}
	for _, c := range p.Comments {
		out.Comments = append(out.Comments, r.forgeComment(c, sent.Secret))
	}
	return out
}
