package server_test

import (
	"net/http"
	"testing"

	"github.com/finecomb/finecomb/internal/gitlabtest"
	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// These tests are of approvals that a review seems to have earned, and has not.

// readyToApprove returns the call that posts a review which found nothing.
func (r reviewRig) readyToApprove() op.PostReview {
	r.t.Helper()
	finished := r.panel().finish(reviewAtDepth(op.DepthStandard))
	r.want(finished, "event", `"APPROVE"`)
	return op.PostReview{Run: finished.Get("run").Str, Event: op.EventApprove}
}

func TestAWaitingReviewDoesNotApproveBesideALaterBlock(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	block := reviewAt(20, op.High, 90).by(generalist)
	for name, fileBlock := range map[string]func(reviewRig){
		"filed here": func(r reviewRig) { r.panel(block).finish(reviewAtDepth(op.DepthStandard)) },
		"posted by another clone": func(r reviewRig) {
			ci := r.inFreshClone(githubtest.Token)
			ci.post(ci.panel(block).finish(reviewAtDepth(op.DepthStandard)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReviewRig(t)
			approve := r.readyToApprove()
			fileBlock(r)
			r.refusal("post_review", approve, op.CodeEvent, "another review has filed findings")

			review := r.post(r.do(op.Status{Run: approve.Run}))
			r.wantIn(review.Event+review.Body, "COMMENT", "Incomplete: another review")
		})
	}
}

func TestAPlausibleBlockCountsWhenItIsMergedIntoANote(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	p := r.panel(reviewAt(20, op.Low, 90).by(generalist), reviewAt(21, op.High, 60).by(generalist))
	opened := r.do(reviewAtDepth(op.DepthStandard))
	run := opened.Get("run").Str
	verifier := r.take(p.work(opened.Get("assignments.0.assignment").Str).Get("next.0")).Get("next.0.arguments.assignment").Str
	r.send("briefing", op.Briefing{Assignment: verifier})
	r.do(op.JudgeFindings{Assignment: verifier, Verdicts: []op.Judgement{
		{ID: run + "-001", Verdict: op.RulingConfirmed, Evidence: "Read the line."},
		{ID: run + "-002", Verdict: op.RulingPlausible, Evidence: "Read the line.", DupOf: run + "-001"},
	}})
	finished := p.follow(r.do(op.SubmitReport{Assignment: verifier, Summary: "Judged."}))
	r.want(finished, "[event,findings.#,withheld]", `["COMMENT",1,["a borderline finding would be a Block if it is true"]]`)
}

func TestARemoteWithASlashInItsNameApproves(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	git(t, r.repo, "remote", "rename", "origin", "team/shop")
	r.recorded(r.do(r.readyToApprove()))
}

func TestGitLabKeepsNoApprovalWithoutItsReview(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, goOn := range map[string]func(reviewRig, op.PostReview){
		"posted as a comment": func(r reviewRig, req op.PostReview) {
			req.Event = op.EventComment
			r.withToken(githubtest.AppToken).refusal("post_review", req, op.CodeGitHub, "approval of "+gitlabtest.Login)
			r.want(r.do(req), "outcome", `"commented"`)
		},
		"the head has moved": func(r reviewRig, req op.PostReview) {
			r.pushCalc("\n5\n", "\nfive\n")
			r.want(r.do(req), "failed_at", `"post: head moved"`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReviewRig(t)
			req := r.readyToApprove()
			r.lab.Fail(gitlabtest.CreateNote, gitlabtest.Failure{Status: http.StatusBadGateway})
			r.refusal("post_review", req, op.CodeGitHub, "502")
			goOn(r, req)
			r.lab.With(func(mr *gitlabtest.MergeRequest) {
				if len(mr.Approvals) > 0 {
					t.Errorf("it is still approved: %v", mr.Approvals)
				}
			})
		})
	}
}
