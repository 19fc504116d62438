package server_test

import (
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// These tests are of re-reviews. Those that TestOnGitLab does not list are particular to GitHub.

// inFreshClone is the rig as a CI job has it: with no record, and only the commits that a branch has.
func (r reviewRig) inFreshClone(token string) reviewRig {
	clone := filepath.Join(tempDir(r.t), "clone")
	git(r.t, r.repo, "clone", "--quiet", r.forge.cloneURL(), clone)
	r.repo = clone
	return r.withToken(token)
}

// pushCalc pushes the change with further replacements.
func (r reviewRig) pushCalc(replacements ...string) {
	commit(r.t, r.repo, "calc.txt", reviewCalc(replacements...))
	r.push("topic")
}

// threadURL returns the address of a thread, counted from 0.
func (r reviewRig) threadURL(i int) string { return r.forge.Threads(reviewPull)[i].Notes[0].URL }

// ruling is a panel that files nothing, and rules that these threads are fixed.
func (r reviewRig) ruling(threads ...string) *reviewPanel {
	p := r.panel()
	for _, url := range threads {
		p.settled = append(p.settled, op.PriorConcern{URL: url, Status: op.PriorFixed, Evidence: "It is `@fixed` now, @peer."})
	}
	return p
}

// wantThreads takes each thread's number of notes, with a "+" if it is resolved.
func (r reviewRig) wantThreads(want string) {
	r.t.Helper()
	var got []string
	for _, t := range r.forge.Threads(reviewPull) {
		shown := strconv.Itoa(len(t.Notes))
		if t.Resolved {
			shown += "+"
		}
		got = append(got, shown)
	}
	if strings.Join(got, " ") != want {
		r.t.Errorf("the threads are %q; want %q", got, want)
	}
}

func sinceLast() op.OpenChange {
	req := reviewRequest()
	req.SinceLast = true
	return req
}

func notesOf(res gjson.Result) string { return res.Get("notes").Raw }

func TestActionsTokenAnswersAThreadThatItMayNotResolve(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.withToken(githubtest.AppToken).post(r.panel(reviewAt(20, op.High, 90)).finish(reviewRequest()))
	r.pushCalc("\n20\n", "\n20.0\n")

	ci := r.inFreshClone(githubtest.AppToken)
	opened := ci.do(sinceLast())
	r.want(opened, "since.[only,carried,new_lines]", "[true,true,1]")
	p := ci.ruling(r.threadURL(0))
	post := p.follow(opened).Get("next.0")
	if brief := p.briefs["prior-findings"]; !strings.Contains(brief, "Entry twenty") || strings.Contains(brief, "finecomb record") {
		t.Errorf("the brief must have the feedback without its hidden text:\n%s", brief)
	}

	// The reply arrives, and its answer is lost.
	r.hub.Fail(githubtest.ReplyToThread, 1, githubtest.LostReply())
	r.wantIn(notesOf(ci.take(post)), "The review is posted", "no usable reply")
	posted := ci.take(post)
	r.want(posted, "[outcome,fixed.#]", `["approved",1]`)
	r.wantIn(notesOf(posted), "cannot resolve a thread", "contents: write")
	r.wantPosted(2)
	r.wantThreads("2")
	r.wantIn(r.hub.Threads(reviewPull)[0].Notes[1].Body, "Fixed as of "+git(t, r.repo, "rev-parse", "topic")[:12], "`@fixed` now, @\u200bpeer")
}

func TestThreadsThatAFailureLeftAreClosedByTheNextReview(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.post(r.panel(reviewAt(20, op.High, 90)).finish(reviewRequest()))
	r.pushCalc("\n20\n", "\n20.0\n")
	r.forge.Fail(githubtest.ReplyToThread, 1, githubtest.Failure{Status: http.StatusTooManyRequests})
	r.wantIn(notesOf(r.take(r.ruling(r.threadURL(0)).finish(sinceLast()).Get("next.0"))), "rate limit")
	r.wantThreads("1")

	// This time the reviewer has no verdict that would close it.
	r.pushCalc("\n20\n", "\n20.0\n", "\n5\n", "\nfive\n")
	ci := r.inFreshClone(githubtest.Token)
	p := ci.panel()
	p.settled = []op.PriorConcern{{URL: r.threadURL(0), Status: op.PriorDeclined}}
	posted := ci.take(p.finish(sinceLast()).Get("next.0"))
	r.want(posted, "[outcome,findings.#]", `["approved",0]`)
	r.wantThreads("2+")
}

func TestOnlyAnUneditedReviewOfOurOwnIsReadBack(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.withToken(githubtest.AppToken).post(r.panel(reviewAt(20, op.High, 90)).finish(reviewRequest()))
	first := r.hub.Posted(reviewPull)[0]
	r.pushCalc("\n5\n", "\nfive\n")

	// The author edits the review, and has another workflow echo it.
	r.hub.Edit(reviewPull, first.URL, "author", first.Body)
	r.hub.AddComment(reviewPull, githubtest.Note{Author: githubtest.AppLogin, Body: first.Body})
	// A person's name is not the app's.
	r.hub.AddReview(reviewPull, githubtest.Review{Author: "github-actions", Event: "COMMENT", Body: first.Body})
	opened := r.inFreshClone(githubtest.AppToken).do(sinceLast())
	r.want(opened, "since", "")
	r.wantIn(notesOf(opened), "count only as feedback", ": 3.")

	r.hub.Edit(reviewPull, first.URL, githubtest.AppLogin, first.Body)
	r.want(r.inFreshClone(githubtest.AppToken).do(sinceLast()), "since.[only,carried]", "[true,true]")
}

func TestThreadsOfTheReleaseAreClosedToo(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	const comment = "**Block** · bug-scan\n\nEntry twenty is wrong\n\nAn order is billed wrongly."
	for _, author := range []string{githubtest.Login, "peer"} {
		r.hub.AddReview(reviewPull, githubtest.Review{
			Author: author, Event: "COMMENT", Body: "1 Block, 0 Should Fix, 0 Note.\n\n<!-- finecomb run r0123abcd -->",
			Comments: []githubtest.Comment{{Path: "calc.txt", Line: 20, Body: comment}, {Path: "calc.txt", Line: 21, Body: "By hand."}},
		})
	}
	opened := r.do(sinceLast())
	r.want(opened, "since", "")
	r.post(r.ruling(r.threadURL(0), r.threadURL(1), r.threadURL(2), r.threadURL(3)).follow(opened))
	r.wantThreads("2+ 1 1 1")
}

func TestAnOmittedFindingIsInNoHiddenText(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	finished := r.panel(reviewAt(2, op.High, 90)).finish(reviewRequest())
	r.do(op.PostReview{Run: finished.Get("run").Str, Event: op.EventComment, Omit: []string{finished.Get("findings.0.id").Str}})
	r.pushCalc("\n30\n", "\nthirty\n")
	r.want(r.take(r.panel().finish(sinceLast()).Get("next.0")), "findings.#", "1")

	// Another clone cannot know it, so it must not take the old lines as reviewed.
	r.want(r.inFreshClone(githubtest.Token).do(sinceLast()), "since.[only,carried]", "[false,false]")
}

func TestCommentsSpanLinesAndSuggest(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	quoting := func(line int, snippet string, suggestion *string) reviewClaim {
		c := reviewAt(line, op.High, 90)
		c.Snippet = snippet
		c.Suggestion = suggestion
		return c
	}
	// The hunks are lines 17 to 23, and 35 to 39.
	const code = "\t@x[i](y) <b>  \n```\n/merge"
	review := r.post(r.panel(
		quoting(19, "18\n19\ntwenty", nil),
		quoting(21, "21\n22", new(code+"\n")),
		quoting(23, "23\n24", new("beyond")),
		quoting(35, "35", new("")),
		quoting(38, "37\n38\n39", nil).removed(),
	).finish(reviewRequest()))

	var got []string
	for _, c := range review.Comments {
		got = append(got, reviewJSON(c.StartSide, c.StartLine, c.Side, c.Line, strings.SplitAfter(c.Body, "Correct it.")[1]))
	}
	want := []string{
		reviewJSON("RIGHT", 18, "RIGHT", 20, ""),
		reviewJSON("RIGHT", 21, "RIGHT", 22, "\n\n````suggestion\n"+code+"\n````"),
		reviewJSON("", 0, "RIGHT", 23, "\n\nIn place of lines 23-24:\n\n```\nbeyond\n```"),
		reviewJSON("", 0, "RIGHT", 35, "\n\n```suggestion\n```"),
		reviewJSON("", 0, "LEFT", 38, ""),
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
