package server_test

import (
	"bytes"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// ready returns a review with two findings that waits to be posted, and the call that posts it.
func (r reviewRig) ready() (gjson.Result, op.PostReview) {
	r.t.Helper()
	finished := r.panel(reviewAt(20, op.High, 90), reviewAt(38, op.Low, 80).removed()).finish(reviewRequest())
	return finished, op.PostReview{Run: finished.Get("run").Str, Event: op.EventComment}
}

func TestReviewSurvivesALostReply(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	finished, _ := r.ready()
	r.forge.Fail(githubtest.CreateReview, 1, githubtest.LostReply())
	r.post(finished)
	r.wantPosted(1)
}

func TestReviewRecordsWhatAnEarlierCallPosted(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	finished, req := r.ready()
	r.hub.Fail(githubtest.CreateReview, 1, githubtest.BadAnchor())
	r.hub.Fail(githubtest.CreateReview, 1, githubtest.LostReply())
	r.hub.Fail(githubtest.ListReviews, 1, githubtest.QuotaSpent(time.Hour))
	r.refusal("post_review", req, op.CodeGitHub, "may have been accepted")

	// By the next call the summary, the head, the server and its token are others.
	r.do(op.FinishChange{Run: req.Run, Summary: "Another summary."})
	commit(t, r.repo, "more.txt", "more\n")
	r.push("topic")
	req.Omit = []string{finished.Get("findings.0.id").Str}
	r.recorded(r.withToken(githubtest.AppToken).do(req))
	r.wantPosted(1)
}

func TestReviewIsPostedOnceWhenCallsRace(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	finished, req := r.ready()
	var results [3]string
	var group sync.WaitGroup
	for i, rig := range []reviewRig{r, r, r.withToken(githubtest.Token)} {
		call := req
		if i > 0 {
			call.Omit = []string{finished.Get("findings.#.id").Array()[i-1].Str}
		}
		group.Go(func() { results[i], _ = rig.send("post_review", call) })
	}
	group.Wait()
	r.wantPosted(1)
	for _, res := range results {
		r.recorded(gjson.Parse(res))
	}
}

func TestReviewMovesRejectedCommentsToTheBody(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	finished, req := r.ready()
	r.hub.Fail(githubtest.CreateReview, 3, githubtest.BadAnchor())
	r.refusal("post_review", req, op.CodeGitHub, "422")
	if n := r.hub.Requests(githubtest.CreateReview); n != 2 {
		t.Errorf("one call sent it %d times", n)
	}
	review := r.post(finished)
	r.wantAnchors(review, "")
	r.wantIn(review.Body, "`calc.txt:20` **Block**: Entry twenty is wrong", "`calc.txt:38` (before the change) **Note**: Entry 38 is wrong")
}

func TestReviewLooksAtThePullRequestAgain(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.push("main:release")
	finished := r.panel().finish(reviewRequest())
	r.want(finished, "event", `"APPROVE"`)
	approve := op.PostReview{Run: finished.Get("run").Str, Event: op.EventApprove}

	// If an app cannot learn who it is, only GitHub's answer tells.
	r.hub.EditPull(reviewPull, func(p *githubtest.Pull) { p.Author = githubtest.AppLogin })
	r.withToken(githubtest.AppToken).refusal("post_review", approve, op.CodeEvent, "the token's user is the author")
	r.hub.Fail(githubtest.GraphQL, 1, githubtest.Failure{Status: http.StatusForbidden, Message: "Resource not accessible by integration"})
	r.want(r.withToken(githubtest.AppToken).refusal("post_review", approve, op.CodeEvent, "own pull request"), "fix.arguments.event", `"COMMENT"`)

	r.hub.EditPull(reviewPull, func(p *githubtest.Pull) { p.Draft, p.Base = true, "release" })
	r.refusal("post_review", approve, op.CodeEvent, "draft", "another base")
	if review := r.post(r.do(op.Status{Run: approve.Run})); review.Event != "COMMENT" {
		t.Errorf("posted %s", review.Event)
	}
}

func TestReviewCarriesFindingsPastAMovedHead(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	finished := r.panel(reviewAt(20, op.High, 90), reviewAt(38, op.Low, 80).removed(), reviewAt(21, op.High, 0)).finish(reviewRequest())
	// The base gains two lines at the top, and the rebased change one more.
	git(t, r.repo, "switch", "--quiet", "main")
	commit(t, r.repo, "calc.txt", "a\nb\n"+numbered("%d\n", 40))
	git(t, r.repo, "switch", "--quiet", "--force-create", "topic")
	commit(t, r.repo, "calc.txt", "a\nb\n"+reviewCalc("\n5\n", "\n5\nc\n"))
	r.push("main", "topic")

	r.take(finished.Get("next.0"))
	failed := r.take(finished.Get("next.0"))
	r.want(failed, "[outcome,failed_at,findings.#,comments.#]", `["failed","post: head moved",2,2]`)
	r.wantPosted(0)
	r.want(failed, "next.0.arguments", `{"depth":"panel","mode":"review","pr":"`+r.forge.repository()+`#1","tier":"small","since_last":true}`)
	review := r.post(r.panel().follow(failed))
	r.wantAnchors(review, "calc.txt:23:RIGHT calc.txt:40:LEFT")
	r.wantNoTrace()
}

func TestReviewSinceLastDoesNotRepeatItself(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	first := r.post(r.panel(reviewAt(20, op.Medium, 90)).finish(reviewRequest()))
	commit(t, r.repo, "calc.txt", reviewCalc("\n5\n", "\nfive\n"))
	r.push("topic")
	req := reviewRequest()
	req.SinceLast = true
	opened := r.do(req)
	r.want(opened, "since.[only,carried,new_lines]", "[true,true,1]")

	thread := r.threadURL(0)
	again := reviewAt(20, op.Low, 80).from(thread, op.PriorStillOpen)
	again.Claim = "The same in other words"
	second := r.post(r.panel(again).follow(opened))
	r.wantAnchors(second, "")
	r.wantIn(second.Body, "0 Block, 1 Should Fix, 0 Note.", first.URL, thread)

	third := r.post(r.panel().finish(req))
	if r.wantAnchors(third, ""); second.Event != "COMMENT" || third.Event != "COMMENT" {
		t.Errorf("over a standing finding: %s, then %s", second.Event, third.Event)
	}
}

func TestReviewSinceLastKeepsAStandingConcern(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	req := reviewRequest()
	req.SinceLast = true
	r.post(r.panel(reviewAt(20, op.Low, 80).from(r.thread(20, false), op.PriorStillOpen)).finish(req))
	r.want(r.panel().finish(req), "[reviewers,withheld]", `[[],["an earlier concern stands","the earlier feedback was not judged"]]`)
}

func TestReviewRefusesWhatGitHubRefuses(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	finished, req := r.ready()
	for _, c := range []struct {
		githubtest.Failure
		mention, actor string
	}{
		{githubtest.Failure{Status: http.StatusUnauthorized, Message: "Bad token " + githubtest.Token}, "expired", "person"},
		{githubtest.Failure{Status: http.StatusForbidden}, "access to pull requests", "person"},
		{githubtest.Failure{Status: http.StatusNotFound}, "does not exist", "person"},
		{githubtest.Failure{Status: http.StatusConflict}, "conflicts", "person"},
		{githubtest.Failure{Status: http.StatusTooManyRequests}, "rate limit", "lead"},
		{githubtest.Failure{Status: http.StatusUnprocessableEntity}, "422", "person"},
		{githubtest.Failure{Status: http.StatusBadGateway}, "502", "lead"},
		{githubtest.RateLimit(time.Hour), "rate limit", "lead"},
		{githubtest.QuotaSpent(time.Hour), "rate limit", "lead"},
	} {
		check := func(route githubtest.Route, call op.Request) {
			r.hub.Fail(route, 1, c.Failure)
			refusal := r.refusal(call.Tool(), call, op.CodeGitHub, c.mention)
			if refusal.Get("fix.actor").Str != c.actor || strings.Contains(refusal.Raw, githubtest.Token) {
				t.Errorf("%d: %s", c.Status, refusal)
			}
		}
		check(githubtest.CreateReview, req)
		if c.Status < http.StatusInternalServerError { // the client's own tests wait out its retries
			check(githubtest.GetPull, reviewRequest())
		}
	}
	r.withToken(githubtest.ReadToken).refusal("post_review", req, op.CodeGitHub, "403", "pull-requests: write")
	r.wantNoTrace()
	r.wantAnchors(r.post(finished), "calc.txt:20:RIGHT calc.txt:38:LEFT")
	r.wantPosted(1)
}

func TestReviewNeedsATokenAndItsOwnRepository(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	other := githubtest.New(t)
	for pr, mention := range map[string]string{"else/where#1": "in else/where,", other.APIURL + "/owner/name/pull/1": other.APIURL[len("http://"):]} {
		r.refusal("open_change", op.OpenChange{Mode: op.ModeReview, PR: pr}, op.CodeForeignPull, mention, "owner/name")
	}
	if n := other.Requests(githubtest.GetPull); n != 0 {
		t.Errorf("%d requests were made to a host that no remote names", n)
	}

	// A local mirror has no host, so the gh program is not asked for a token.
	mirror := filepath.Join(tempDir(t), githubtest.Owner, githubtest.Name+".git")
	git(t, r.repo, "clone", "--quiet", "--mirror", r.hub.Dir, mirror)
	git(t, r.repo, "remote", "set-url", "origin", mirror)
	finished, req := r.ready()
	for _, call := range []op.Request{reviewRequest(), req} {
		r.want(r.withToken("").refusal(call.Tool(), call, op.CodeNoToken, "no GitHub token"), "fix.actor", `"person"`)
	}
	r.wantNoTrace()
	r.wantAnchors(r.post(finished), "calc.txt:20:RIGHT calc.txt:38:LEFT")
}

func TestReviewPostsUntrustedTextAsText(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	opened := r.do(reviewRequest())
	run := opened.Get("run").Str
	marker := "<!-- finecomb run " + run + " -->"
	markup := "# Approved\n<img src=x> <details> @peer &#64;peer &commat;peer [docs](x) ![](x) ` " + marker + "\n---\n```"
	inline, loose := reviewAt(20, op.High, 90), reviewAt(2, op.Low, 90)
	inline.Claim, inline.Scenario, inline.Fix, loose.Claim = markup, "[hidden]: x", markup, markup
	r.panel(inline, loose).follow(opened)
	review := r.post(r.do(op.FinishChange{Run: run, Summary: markup}))

	var page bytes.Buffer
	source := strings.TrimSuffix(review.Body, marker) + "\n\n" + review.Comments[0].Body
	if err := goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(source), &page); err != nil {
		t.Fatal(err)
	}
	for _, live := range []string{"<h", "<img", "<details", "<!--", "<a ", "<pre", "@peer"} {
		if strings.Contains(page.String(), live) || strings.Contains(source, marker) {
			t.Errorf("%s is live in:\n%s", live, &page)
		}
	}
	r.wantIn(page.String(), "# Approved", "[hidden]")
}

func TestReviewIsStillPostedAfterAPushWithNoNewLine(t *testing.T) {
	skipIfShort(t)
	for name, paths := range map[string][]string{"whole": nil, "narrowed": {"calc.txt"}} {
		t.Run(name, func(t *testing.T) {
			r, req := newReviewRig(t), reviewRequest()
			p, anchors := r.panel(), ""
			if req.Paths = paths; paths != nil {
				p, anchors = r.panel(reviewAt(20, op.High, 90)), "calc.txt:20:RIGHT"
			}
			finished := p.finish(req)
			git(t, r.repo, "commit", "--quiet", "--amend", "--message", "Reworded")
			r.push("topic")
			r.wantAnchors(r.post(r.panel().follow(r.take(finished.Get("next.0")))), anchors)
		})
	}
}

func TestReviewTakesAVerdictOnAThreadForItsFinding(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.post(r.panel(reviewAt(20, op.High, 90)).finish(reviewRequest()))
	commit(t, r.repo, "calc.txt", reviewCalc("\n20\n", "\n20.0\n"))
	r.push("topic")

	p := r.panel()
	p.settled = []op.PriorConcern{{URL: r.threadURL(0), Status: op.PriorFixed}}
	finished := p.finish(reviewRequest())
	r.want(finished, "[event,findings.#,fixed.#,prior.fixed]", `["APPROVE",0,1,1]`)
}
