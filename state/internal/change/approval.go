package change

import (
	"cmp"
	"context"
	"strings"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// This file asks, at the moment of posting, whether a review still earns its approval.

// checkEvent refuses an approval that the review no longer earns. Unless it approves, it leaves none behind.
func (p posting) checkEvent(ctx context.Context) error {
	r := p.review
	if p.req.Event != op.EventApprove {
		return p.takeBackApproval(ctx)
	}
	missed, err := p.filedMeanwhile(ctx)
	if err != nil {
		return err
	}
	r.addMissed(finding.IDs(missed))
	earned, withheld := r.event(r.sift())
	if earned == op.EventApprove {
		return nil
	}
	return cmp.Or(p.takeBackApproval(ctx), p.cannotApprove(strings.Join(withheld, "; ")))
}

// filedMeanwhile returns the serious open findings of which the review knows nothing:
// those on this clone's record, and those that another clone has posted.
func (p posting) filedMeanwhile(ctx context.Context) ([]*finding.Finding, error) {
	r := p.review
	runs := p.reviews.Runs
	missed, err := runs.MissedBy(ctx, &r.Header)
	if err != nil {
		return nil, err
	}
	feedback, err := p.client.Feedback(ctx)
	if err != nil {
		return nil, err
	}
	own, err := p.reviews.readOwnReviews(ctx, &pullRequest{feedback: feedback, stored: r.pull})
	if err != nil {
		return nil, err
	}
	for _, digest := range own.digests {
		if runs.Holds(digest.ID) {
			continue
		}
		for _, f := range findingsOf(digest) {
			if f.IsOpen() && finding.Serious(f.Severity) && !r.wasRecorded(f) {
				missed = append(missed, f)
			}
		}
	}
	return missed, nil
}

// addMissed notes the findings that were filed elsewhere after a review was laid out.
func (r *review) addMissed(ids []string) {
	all := appendNew(r.Missed, ids...)
	if len(all) > len(r.Missed) {
		r.Missed = all
		r.Whole = false
		r.reconsider()
	}
}

func (p posting) cannotApprove(reason string) error {
	p.req.Event = op.EventComment
	return op.Refuse(op.CodeEvent, op.Do(p.req, "Post it as a comment."), "this review cannot approve: %s", reason)
}
