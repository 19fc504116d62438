package change

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"

	"github.com/finecomb/finecomb/state/op"
)

// This file keeps track of a review that was sent, and may have arrived whole, in part or not at all.

// attemptFile holds a run's latest attempt.
const attemptFile = "sent.json"

// An attempt is a review that is saved before it is sent. If the reply is lost,
// it tells a later call what to look for, and what it has found.
type attempt struct {
	Format int `json:"format"`
	// By is the token's user, if the forge tells.
	By     string   `json:"by,omitzero"`
	Review *payload `json:"review"`
	// Secret is the same in all of a run's attempts, and is a part of each comment's key.
	// Whoever could guess a key could make a comment seem to have been sent.
	Secret string `json:"secret,omitzero"`
}

// lastAttempt returns the zero attempt if there has been none.
func (p posting) lastAttempt(ctx context.Context) (attempt, error) {
	var last attempt
	err := p.reviews.Runs.ReadFile(ctx, p.review.ID, attemptFile, &last)
	if errors.Is(err, fs.ErrNotExist) {
		return attempt{}, nil
	}
	return last, err
}

// saveAttempt notes that a review is about to be sent.
func (p posting) saveAttempt(ctx context.Context, review *payload) (attempt, error) {
	last, err := p.lastAttempt(ctx)
	if err != nil {
		return attempt{}, err
	}
	next := attempt{Format: 1, By: p.review.pull.Viewer, Review: review, Secret: cmp.Or(last.Secret, rand.Text())}
	return next, p.reviews.Runs.WriteFile(ctx, p.review.ID, attemptFile, next)
}

// findLastAttempt reports whether the last attempt, if there was one, has arrived.
func (p posting) findLastAttempt(ctx context.Context) (bool, error) {
	r := p.review
	last, err := p.lastAttempt(ctx)
	if err != nil || last == (attempt{}) {
		return false, err
	}
	url, err := p.client.Published(ctx, marker(r.ID), last.By)
	if url != "" {
		r.markPosted(url, cmp.Or(last.Review, r.posted))
	}
	return url != "", err
}

// takeBackApproval revokes the approval that the last attempt may have left without its review.
func (p posting) takeBackApproval(ctx context.Context) error {
	last, err := p.lastAttempt(ctx)
	if err != nil || last.Review == nil || last.Review.Event != op.EventApprove {
		return err
	}
	return p.client.Unapprove(ctx, last.By)
}
