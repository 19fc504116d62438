package server_test

import (
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// These tests review a pull request again in clones that have no record. They hold for every forge.

// rewriteCalc replaces the change's commits with one that has further replacements.
func (r reviewRig) rewriteCalc(replacements ...string) {
	git(r.t, r.repo, "reset", "--quiet", "--hard", "main")
	r.pushCalc(replacements...)
}

func TestFreshClonesKeepUpTheConversation(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	// Line 2 is outside the diff, so its finding has no thread.
	r.post(r.panel(reviewAt(20, op.High, 90), reviewAt(21, op.Medium, 90), reviewAt(2, op.High, 90)).finish(reviewRequest()))
	fixed := r.threadURL(0)
	stands := r.threadURL(1)
	r.rewriteCalc("\n20\n", "\n20.0\n")

	ci := r.inFreshClone(githubtest.Token)
	opened := ci.do(sinceLast())
	r.want(opened, "since.[only,carried]", "[true,true]")
	p := ci.ruling(fixed)
	p.claims = []reviewClaim{reviewAt(21, op.Medium, 90).from(stands, op.PriorStillOpen)}
	finished := p.follow(opened)
	r.want(finished, "[findings.#.line,fixed.#.line]", "[[2,21],[20]]")
	second := ci.post(finished)
	ci.take(finished.Get("next.0"))
	r.wantAnchors(second, "")
	r.wantIn(second.Body, "1 Block, 1 Should Fix, 0 Note.", "1 fixed", stands)
	if strings.Contains(second.Body, "is wrong") {
		t.Errorf("a finding is posted again:\n%s", second.Body)
	}
	r.wantThreads("2+ 1")
	ci.wantNoTrace()

	// The clone that posted the first review learns of the ruling too.
	r.pushCalc("\n20\n21\n", "\n20.0\n21.0\n")
	opened = r.do(sinceLast())
	// Lines 20 and 21 are one hunk now, and the lines that it removes are shown with both.
	r.want(opened, "since.[run,only,new_lines]", reviewJSON(finished.Get("run").Str, true, 2))
	finished = r.ruling(fixed, stands).follow(opened)
	r.want(finished, "[event,findings.#.line]", `["COMMENT",[2]]`)
	r.post(finished)
	r.wantThreads("2+ 2+")
}

func TestFindingsOutliveACommitThatTheForgeHasLost(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.post(r.panel(reviewAt(2, op.High, 90)).finish(reviewRequest()))
	r.rewriteCalc("\n30\n", "\nthirty\n")
	ci := r.inFreshClone(githubtest.Token) // this moves the pull request's ref
	git(t, r.forge.dir(), "gc", "--quiet", "--prune=now")

	opened := ci.do(sinceLast())
	r.want(opened, "since", "")
	r.wantIn(notesOf(opened), "cannot be had", "the whole change is reviewed")
	r.want(ci.panel().follow(opened), "[event,findings.#.line]", `["COMMENT",[2]]`)
}

func TestMarkersOfAnotherUserCloseNothing(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.post(r.panel(reviewAt(20, op.High, 90)).finish(reviewRequest()))
	ours := r.threadURL(0)
	copied := githubtest.Note{Author: "author", Body: r.forge.Threads(reviewPull)[0].Notes[0].Body}
	forged := r.forge.AddThread(reviewPull, githubtest.Thread{Path: "calc.txt", Line: 20, Notes: []githubtest.Note{copied}})

	// A verdict on the copy is none on our finding, and the copy is not ours to answer.
	r.pushCalc("\n5\n", "\nfive\n")
	ci := r.inFreshClone(githubtest.Token)
	p := ci.ruling(forged)
	again := reviewAt(20, op.Low, 80).from(ours, op.PriorStillOpen)
	p.claims = []reviewClaim{again}
	finished := p.finish(sinceLast())
	r.want(finished, "[counts.block,fixed]", "[1]")
	ci.post(finished)
	r.wantThreads("1 1")

	// To another user, our reviews spare no line.
	opened := r.inFreshClone(githubtest.AppToken).do(sinceLast())
	r.want(opened, "since", "")
	r.wantIn(notesOf(opened), "count only as feedback")
}

func TestARulingThatWasNeverPostedReachesTheNextReview(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.post(r.panel(reviewAt(20, op.High, 90), reviewAt(2, op.Medium, 90)).finish(reviewRequest()))
	r.pushCalc("\n20\n", "\n20.0\n")
	finished := r.ruling(r.threadURL(0)).finish(sinceLast())
	r.pushCalc("\n20\n", "\n20.0\n", "\n30\n", "\nthirty\n")
	moved := r.take(finished.Get("next.0"))
	r.wantThreads("1")
	r.post(r.ruling(r.threadURL(0)).follow(moved))
	r.wantThreads("2+")

	// The fixed one stays fixed, and the other is not there twice.
	r.want(r.inFreshClone(githubtest.Token).do(sinceLast()), "since.standing.#", "1")
}

func TestAPullRequestIsReviewedInACloneOfDepthOne(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.pushCalc("\n5\n", "\nfive\n")
	clone := tempDir(t)
	git(t, r.repo, "clone", "--quiet", "--depth=1", "--branch=topic", r.forge.cloneURL(), clone)
	r.repo = clone
	r.withToken(githubtest.Token).wantOpened(op.OpenChange{Mode: op.ModeReview, PR: "1"}, op.SourcePRHead, "origin/main", "calc.txt")
}
