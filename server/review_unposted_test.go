package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/internal/gitlabtest"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

func TestGitLabReviewThatIsHalfPostedSaysSo(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	finished, req := r.ready()
	w, err := state.Open(t.Context(), r.repo, state.Options{})
	if err != nil {
		t.Fatal(err)
	}
	wantSaid := func(want string) {
		t.Helper()
		report, err := w.ChangeReport(t.Context(), req.Run)
		if err != nil || !strings.Contains(report.NotPosted, want) || want == "" && report.NotPosted != "" {
			t.Errorf("got %q and %v, want %q", report.NotPosted, err, want)
		}
	}
	wantSaid("This review is not posted")

	r.lab.Fail(gitlabtest.StartThread, gitlabtest.Failure{Status: http.StatusForbidden, Skip: 1})
	r.refusal("post_review", req, op.CodeGitHub, "Forbidden")
	wantSaid("only a part of this review")
	wantSaid(`finecomb call post_review '{"run":"` + req.Run + `","event":"COMMENT"}'`)

	r.post(finished)
	wantSaid("")
}
