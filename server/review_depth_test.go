package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

const generalist op.Lens = "generalist"

func reviewAtDepth(depth op.Depth) op.OpenChange {
	return op.OpenChange{Mode: op.ModeReview, PR: "1", Depth: depth}
}

func TestOnlyAFullReviewApproves(t *testing.T) {
	if testing.Short() {
		t.Skip("plays many reviews")
	}
	focused := reviewAtDepth(op.DepthStandard)
	focused.Focus = "security"
	solo := reviewAtDepth(op.DepthStandard)
	solo.Solo = true
	for name, c := range map[string]struct {
		req      op.OpenChange
		claims   []reviewClaim
		withheld string
	}{
		"standard":        {req: reviewAtDepth(op.DepthStandard)},
		"deep":            {req: reviewAtDepth(op.DepthDeep)},
		"quick":           {req: reviewAtDepth(op.DepthQuick), withheld: "does not verify"},
		"focused":         {req: focused, withheld: "focused on security"},
		"solo":            {req: solo, withheld: "not independent"},
		"plausible Note":  {req: reviewAtDepth(op.DepthStandard), claims: []reviewClaim{reviewAt(20, op.Low, 60).by(generalist)}},
		"plausible Block": {req: reviewAtDepth(op.DepthStandard), claims: []reviewClaim{reviewAt(20, op.High, 60).by(generalist)}, withheld: "would be a Block"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReviewRig(t)
			finished := r.panel(c.claims...).finish(c.req)
			if c.withheld == "" {
				r.want(finished, "event", `"APPROVE"`)
				return
			}
			r.refusal("post_review", op.PostReview{Run: finished.Get("run").Str, Event: op.EventApprove}, op.CodeEvent, c.withheld)
			r.wantPosted(0)
		})
	}
}

func TestGeneralistJudgesFeedbackAndTicket(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	thread := r.hub.AddThread(reviewPull, githubtest.Thread{Path: "calc.txt", Line: 20, Notes: []githubtest.Note{{Author: "other", Body: "Why a word?"}}})
	req := reviewAtDepth(op.DepthStandard)
	req.TicketText = "Spell it, and test it."
	opened := r.do(req)
	id := opened.Get("assignments.0.assignment").Str
	r.do(op.ReadSource{Assignment: id, Page: 1})
	silent := op.SubmitReport{Assignment: id, Summary: "Fine."}
	r.refusal("submit_report", silent, op.CodeLensDuty, "ticket_scope")
	silent.TicketScope = &op.TicketScope{Covered: []string{"spell it"}}
	r.refusal("submit_report", silent, op.CodeLensDuty, thread)

	p := r.panel(reviewAt(20, op.Low, 90).from(thread, op.PriorStillOpen).by(generalist))
	finished := p.follow(opened)
	r.wantIn(p.briefs[string(generalist)], "Why a word?", "Spell it, and test it.")
	r.want(finished, "[reviewers,event,prior.still_open,ticket.left]", `[["generalist"],"COMMENT",1,["test it"]]`)
}

func TestFindingsBeyondTheCapGoIntoTheBody(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	var claims []reviewClaim
	for i := range 30 {
		claim := reviewAt(20, op.Low, 90).by(generalist)
		claim.Claim = fmt.Sprintf("Fault number %d.", i)
		claims = append(claims, claim)
	}
	claims[29].Severity = op.High
	r.take(r.panel(claims...).finish(reviewAtDepth(op.DepthStandard)).Get("next.0"))
	r.wantPosted(1)
	posted := r.hub.Posted(reviewPull)[0]
	if len(posted.Comments) != 25 || !strings.Contains(posted.Comments[0].Body, claims[29].Claim) {
		t.Fatalf("%d comments were posted, and the first must be the worst: %+v", len(posted.Comments), posted.Comments[0])
	}
	all := posted.Body
	for _, comment := range posted.Comments {
		all += comment.Body
	}
	for _, claim := range claims {
		if n := strings.Count(all, claim.Claim); n != 1 {
			t.Errorf("%q was posted %d times", claim.Claim, n)
		}
	}
}
