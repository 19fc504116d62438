package server_test

import (
	"net/http"
	"testing"

	"github.com/finecomb/finecomb/internal/gitlabtest"
	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// These tests hold what is particular to GitLab, where a review takes several requests.

func TestGitLabRefusalsLoseNothing(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	finished, req := r.ready()
	r.withToken(githubtest.ReadToken).refusal("post_review", req, op.CodeGitHub, "needs the scope api")
	job := r.with(reviewEnv{"GITLAB_HOST": r.lab.URL, "GITLAB_TOKEN": gitlabtest.JobToken, "CI_JOB_TOKEN": gitlabtest.JobToken}.get)
	r.want(job.refusal("post_review", req, op.CodeNoToken, "a CI job token"), "fix.actor", `"person"`)

	// The first comment arrives, and each call then fails at the second.
	skip := 1
	for status, actor := range map[int]string{
		http.StatusUnauthorized: "person", http.StatusForbidden: "person", http.StatusNotFound: "person",
		http.StatusConflict: "lead", http.StatusTooManyRequests: "lead", http.StatusBadGateway: "lead",
	} {
		r.lab.Fail(gitlabtest.StartThread, gitlabtest.Failure{Status: status, Skip: skip})
		skip = 0
		r.want(r.refusal("post_review", req, op.CodeGitHub, http.StatusText(status)), "fix.actor", `"`+actor+`"`)
		r.wantThreads("1")
	}
	r.wantAnchors(r.post(finished), "calc.txt:20:RIGHT calc.txt:38:LEFT")
	r.wantPosted(1)
	r.wantNoTrace()
}

func TestGitLabGetsNoCommentTwiceWhenTheHeadMovesInBetween(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	_, req := r.ready()
	r.lab.Fail(gitlabtest.StartThread, gitlabtest.Failure{Served: true})
	r.refusal("post_review", req, op.CodeGitHub, "no usable reply")
	r.pushCalc("\n5\n", "\nfive\n")
	failed := r.do(req)
	r.want(failed, "failed_at", `"post: head moved"`)

	p := r.panel()
	p.settled = []op.PriorConcern{{URL: r.threadURL(0), Status: op.PriorDeclined}}
	r.take(p.follow(failed).Get("next.0"))
	r.wantAnchors(r.forge.Posted(reviewPull)[0], "calc.txt:20:RIGHT calc.txt:38:LEFT")
}

func TestGitLabSummaryCountsAfterAReplyToIt(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.post(r.panel(reviewAt(20, op.High, 90)).finish(reviewRequest()))
	r.lab.With(func(mr *gitlabtest.MergeRequest) {
		summary := mr.Discussions[1]
		summary.Single = false
		summary.Notes = append(summary.Notes, gitlabtest.Note{Author: "author", Body: "Thanks."})
	})
	r.pushCalc("\n5\n", "\nfive\n")
	r.want(r.inFreshClone(githubtest.Token).do(sinceLast()), "since.[only,carried,new_lines]", "[true,true,1]")
}

func TestGitLabRequestIsReviewedAfterItsRefIsGone(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.forge.EditPull(reviewPull, func(p *githubtest.Pull) { p.Merged = true })
	r.push("topic:main")
	git(t, r.forge.dir(), "update-ref", "-d", "refs/merge-requests/1/head")
	r.wantOpened(op.OpenChange{Mode: op.ModeReview, PR: "!1"}, op.SourcePRHead, "origin/main", "calc.txt")
}
