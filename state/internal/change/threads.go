package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/op"
)

// This file answers and resolves the threads whose findings are fixed.

const (
	// timeForThreads ends the work on threads before an MCP host gives up on the call.
	timeForThreads = 30 * time.Second
	// maxEvidence bounds the evidence in a reply, in characters.
	maxEvidence = 1000
)

// fixedEarlier returns the findings that were fixed before the run began.
func (r *review) fixedEarlier() []*finding.Finding {
	var list []*finding.Finding
	for _, row := range r.talk.Fixed {
		if f, err := finding.Parse(row); err == nil {
			list = append(list, f)
		}
	}
	return list
}

// hasFixes reports whether the run knows of any fix, and so may have a thread to close.
func (r *review) hasFixes() bool {
	return len(r.talk.Fixed)+len(r.fixed()) > 0 || slices.ContainsFunc(r.concerns(), saysFixed)
}

func saysFixed(c op.PriorConcern) bool { return !c.Status.Stands() && c.Status != op.PriorDeclined }

// fixOf reports whether a thread's concern was ruled fixed, and nothing of it stands.
func (r *review) fixOf(t ownThread) (evidence string, fixed bool) {
	for _, c := range r.concerns() {
		switch {
		case c.URL != t.url():
		case c.Status.Stands():
			return "", false
		case saysFixed(c):
			evidence = cmp.Or(evidence, c.Evidence)
			fixed = true
		}
	}
	for _, f := range slices.Concat(r.Findings, r.fixedEarlier()) {
		inThread := f.Thread() == t.url() || f.PriorURL == t.url() || slices.Contains(t.findings, f.OriginalID())
		switch {
		case !inThread:
		case f.IsOpen():
			return "", false
		case f.Status == op.Fixed:
			evidence = cmp.Or(evidence, f.Reasoning)
			fixed = true
		}
	}
	return evidence, fixed
}

// closeThreads answers and resolves our threads whose findings are fixed, and saves what came of that.
// The review is posted by now, so a failure here is only said.
func (p posting) closeThreads(ctx context.Context) (op.ChangeResult, error) {
	limited, cancel := context.WithTimeout(ctx, timeForThreads)
	defer cancel()
	failures := p.closeEach(limited)
	return p.reviews.edit(context.WithoutCancel(ctx), p.review.ID, func(stored *review) error {
		stored.talk.ThreadsLeft = len(failures) > 0
		stored.talk.Failures = failures
		return nil
	})
}

// closeEach returns the cause of each kind of failure. It reads the threads anew, so it is safe to repeat.
func (p posting) closeEach(ctx context.Context) (failures []string) {
	fail := func(err error) []string {
		if ctx.Err() != nil {
			return append(failures, "this call had no time left for them")
		}
		return appendNew(failures, err.Error())
	}
	viewer, err := p.client.Viewer(ctx)
	if err != nil {
		return fail(err)
	}
	if viewer == "" {
		return []string{"the forge does not tell whose token this is, so no thread is known to be ours"}
	}
	feedback, err := p.client.Feedback(ctx)
	if err != nil {
		return fail(err)
	}
	for _, t := range threadsBy(feedback, viewer) {
		evidence, fixed := p.review.fixOf(t)
		if !fixed {
			continue
		}
		err := p.closeThread(ctx, t, viewer, evidence)
		if err == nil {
			continue
		}
		failures = fail(err)
		// A token that may not resolve a thread can still answer the next one.
		if ctx.Err() != nil || !forge.Is(err, forge.Refused) {
			break
		}
	}
	return failures
}

func (p posting) closeThread(ctx context.Context, t ownThread, viewer, evidence string) error {
	isOurReply := func(n forge.Note) bool {
		return strings.EqualFold(n.Author, viewer) && strings.HasPrefix(n.Body, fixedMarker)
	}
	switch at := slices.IndexFunc(t.Notes, isOurReply); {
	case at < 0:
		reply := fmt.Sprintf("%s\n\nFixed as of %.12s.\n\n%s", fixedMarker, p.review.HeadSHA, safeBlocks(inert.Clip(evidence, maxEvidence)))
		if err := p.client.Reply(ctx, t.ID, strings.TrimSpace(reply)); err != nil {
			return err
		}
	case at < len(t.Notes)-1:
		return nil // people have talked on since, and it is theirs to close
	}
	if t.Resolved {
		return nil
	}
	return p.client.Resolve(ctx, t.ID)
}

// threadNotes tells the lead of the threads that could not be closed.
func (r *review) threadNotes() []string {
	if !r.talk.ThreadsLeft {
		return nil
	}
	cause := cmp.Or(strings.Join(r.talk.Failures, "; "), "the call was cut short")
	return []string{"The review is posted, but some threads of fixed findings are not answered or not resolved: " + cause +
		". Call post_review again to finish them; it posts nothing twice."}
}
