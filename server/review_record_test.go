package server_test

import (
	"compress/zlib"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/internal/gitlabtest"
	"github.com/finecomb/finecomb/state/op"
)

// These tests are of the hidden text that is posted, which anybody can read.

// recordIn unpacks the record of a review's body.
func recordIn(body string) string {
	packed := regexp.MustCompile(`<!-- finecomb record (\S+) -->`).FindStringSubmatch(body)[1]
	return string(must(io.ReadAll(must(zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))))))
}

func TestWhatASelfReviewFoundAndWasFixedIsNeverPosted(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, ruledIn := range []op.Mode{op.ModeSelf, op.ModeReview} {
		t.Run(string(ruledIn), func(t *testing.T) {
			r := newReviewRig(t)
			self := op.OpenChange{Depth: op.DepthStandard}
			commit(t, r.repo, "calc.txt", reviewCalc("\n5\n", "\nhunter2\n"))
			leak := reviewAt(5, op.High, 90).by(generalist)
			leak.Snippet = "hunter2"
			id := r.panel(leak).finish(self).Get("findings.0.id").Str
			git(t, r.repo, "reset", "--quiet", "--hard", "HEAD^")

			p := r.ruling(id)
			if ruledIn == op.ModeSelf {
				r.want(p.finish(self), "outcome", `"clean"`)
				p = r.panel()
			}
			r.post(p.finish(reviewAtDepth(op.DepthStandard)))
			if record := recordIn(r.forge.Posted(reviewPull)[0].Body); strings.Contains(record, "hunter2") {
				t.Errorf("code that was never pushed is posted: %s", record)
			}
		})
	}
}

func TestGitLabCommentIsNotKeptOutByAGuessedMark(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	finished, req := r.ready()
	r.lab.Fail(gitlabtest.StartThread, gitlabtest.Failure{Status: http.StatusBadGateway, Skip: 1})
	r.refusal("post_review", req, op.CodeGitHub, "502")

	// The first comment has told everybody the run's id.
	sum := sha256.Sum256([]byte("<!-- finecomb run " + req.Run + " -->" + finished.Get("findings.1.id").Str))
	guess := gitlabtest.Note{Author: "author", Body: fmt.Sprintf("<!-- sent as %x -->", sum[:12])}
	r.lab.Add(gitlabtest.Discussion{Single: true, Notes: []gitlabtest.Note{guess}})
	r.do(req)
	r.wantAnchors(r.forge.Posted(reviewPull)[0], "calc.txt:20:RIGHT calc.txt:38:LEFT")
}
