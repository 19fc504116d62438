package server_test

import (
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

func TestReviewHonoursOnlyTheBasesDismissals(t *testing.T) {
	if testing.Short() {
		t.Skip("plays many reviews")
	}
	r := newReviewRig(t)
	claim := reviewAt(20, op.High, 90)
	agreeing := claim.by(op.LensInstructions)
	agreeing.Claim = "It breaks the rule"

	// Dismissing what the result shows as one finding takes all of it out of the review.
	first := r.panel(claim, agreeing).finish(reviewRequest())
	shown := first.Get("findings.0.id").Str
	dismissed := r.do(op.SetFinding{IDs: []string{shown}, Status: op.Rejected, Reason: "It is meant to be a word."})
	r.wantAnchors(r.post(dismissed), "")

	// The pull request brings the dismissal with it, and so does the checkout.
	git(t, r.repo, "add", ".finecomb")
	git(t, r.repo, "commit", "--quiet", "--message", "Dismiss it")
	file := git(t, r.repo, "ls-files", ".finecomb")
	r.push("topic")
	panel := r.panel(claim)
	second := panel.finish(reviewRequest())
	r.want(second, "[counts.block,event]", `[1,"COMMENT"]`)
	r.wantIn(second.Get("review.body").Str, "Dismissals that this change adds, which count only once merged: "+file)
	if brief := panel.briefs["bug-scan"]; strings.Contains(brief, "It is meant to be a word") {
		t.Errorf("the brief tells of the change's own dismissal:\n%s", brief)
	}

	// Once the base has it, neither the unposted finding nor a new repeat is posted.
	git(t, r.repo, "switch", "--quiet", "main")
	git(t, r.repo, "cherry-pick", "topic")
	r.push("main")
	panel = r.panel(claim, agreeing)
	third := panel.finish(reviewRequest())
	r.wantIn(panel.briefs["bug-scan"], "Rejected because: It is meant to be a word.")
	r.want(third, "[counts.block,dropped.#,event]", `[0,3,"APPROVE"]`)
	r.wantAnchors(r.post(third), "")
}
