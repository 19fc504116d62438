package server_test

import (
	"strings"
	"testing"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// No test runs on a pull request's tree, but its review carries what a review of the local branch found.
func TestAPostedReviewSaysWhatWasReproduced(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	writeFile(t, r.repo, ".finecomb/config.json", `{"checks": {"test": ["sh", "-c", "! test -e tests/row.sh"]}}`)
	r.agent = connect(t, server.Options{Repos: []string{r.repo}, Getenv: r.forge.env(githubtest.Token).get, AllowExec: true})

	// Line 2 is outside the diff, so its finding goes into the body.
	p := r.panel(reviewAt(20, op.High, 90).by(generalist), reviewAt(2, op.High, 90).by(generalist))
	opened := r.do(op.OpenChange{Depth: op.DepthStandard, Base: "main"})
	run := opened.Get("run").Str
	p.work(opened.Get("assignments.0.assignment").Str)
	verifier := r.do(op.PromptForRole{Role: op.RoleVerify, Run: run}).Get("assignments.0.assignment").Str
	test := []op.TestFile{{Path: "tests/row.sh", Text: "false"}}
	r.want(r.do(op.ProveFinding{Assignment: verifier, ID: run + "-001", Check: "test", Files: test}), "reproduced", "true")
	p.follow(p.work(verifier))

	review := r.post(r.panel().finish(reviewAtDepth(op.DepthStandard)))
	r.wantAnchors(review, "calc.txt:20:RIGHT")
	r.wantIn(review.Comments[0].Body, "**Block**, reproduced by a test")
	if strings.Contains(review.Body, "reproduced") {
		t.Errorf("a finding without a test is called reproduced:\n%s", review.Body)
	}

	// The test and what it printed stay on this machine.
	ci := r.inFreshClone(githubtest.Token)
	carried := ci.do(op.ListFindings{Run: ci.do(reviewAtDepth(op.DepthStandard)).Get("run").Str, Full: true})
	r.want(carried, "[findings.#,findings.#.reproduction]", "[2,[]]")
}
