package github_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/internal/forge/github"
)

func TestReadsAreRetriedWhileThatMayHelp(t *testing.T) {
	f := newFixture(t)
	type failure = githubtest.Failure
	for _, tt := range []struct {
		failure failure
		times   int
		waits   string
		remedy  string // "" if the read succeeds in the end
	}{
		{failure{Status: 502}, 3, "[1s 2s 4s]", ""},
		{failure{Status: 500}, 4, "[1s 2s 4s]", "in a few minutes"},
		{githubtest.LostReply(), 1, "[1s]", ""},
		{githubtest.LostReply(), 4, "[1s 2s 4s]", "check the network"},
		{githubtest.RateLimit(7 * time.Second), 2, "[7s 7s]", ""},
		{githubtest.RateLimit(0), 1, "[1s]", ""},
		{githubtest.RateLimit(25 * time.Second), 2, "[25s]", "try again in 25s"},
		{githubtest.QuotaSpent(9 * time.Second), 1, "[9s]", ""},
		{githubtest.QuotaSpent(time.Hour), 1, "[]", "try again in 1h0m0s"},
		{failure{Status: 429}, 1, "[]", "try again in 1m0s"},
		{failure{Status: 403, Message: "You have exceeded a secondary rate limit"}, 1, "[]", "try again in 1m0s"},
		{failure{Status: 403}, 1, "[]", "needs read access"},
		{failure{Status: 404}, 1, "[]", "may not see the repository"},
		{failure{Status: 401, Message: "bad:\n\x1b" + githubtest.Token}, 1, "[]", "(bad: [token])"},
	} {
		f.connect(githubtest.Token, f.APIURL)
		f.Fail(githubtest.GetUser, tt.times, tt.failure)
		_, err := f.client.Viewer(t.Context())
		if tt.remedy == "" {
			must(t, err)
		} else {
			wantError(t, err, tt.failure.Status, tt.remedy)
		}
		equal(t, fmt.Sprint(f.waits), tt.waits)
	}
}

func TestWaitingIsBoundedAcrossCalls(t *testing.T) {
	f := newFixture(t)
	f.Fail(githubtest.GetUser, 1, githubtest.RateLimit(25*time.Second))
	f.Fail(githubtest.GetPull, 1, githubtest.RateLimit(25*time.Second))
	_, err := f.client.Viewer(t.Context())
	must(t, err)
	_, err = f.client.Pull(t.Context(), 1)
	wantError(t, err, 403, "try again in 25s")
}

func TestCancellingEndsAWait(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	remote := f.remote()
	client, err := github.New(remote, github.Options{Sleep: func(ctx context.Context, _ time.Duration) error {
		cancel()
		return ctx.Err()
	}})
	must(t, err)
	f.Fail(githubtest.GetUser, 1, githubtest.RateLimit(time.Second))
	if _, err := client.Viewer(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	equal(t, f.Requests(githubtest.GetUser), 1)
}

func TestPostIsNotRepeatedWhenItMayHaveLanded(t *testing.T) {
	f := newFixture(t)
	for i, failure := range []githubtest.Failure{githubtest.LostReply(), {Status: 502, Served: true}} {
		marker := fmt.Sprint("marker ", i)
		f.Fail(githubtest.CreateReview, 1, failure)
		_, err := f.client.Post(t.Context(), 1, github.Review{Event: "COMMENT", Body: marker})
		wantError(t, err, failure.Status, "may have been accepted")
		equal(t, f.Requests(githubtest.CreateReview), i+1)

		url, event, err := f.client.FindReview(t.Context(), 1, marker, githubtest.Login)
		must(t, err)
		equal(t, []string{url, event}, []string{f.Posted(1)[i].URL, "COMMENT"})
	}
}

func TestPostWaitsOutARateLimit(t *testing.T) {
	f := newFixture(t)
	f.Fail(githubtest.CreateReview, 1, githubtest.RateLimit(3*time.Second))
	_, err := f.client.Post(t.Context(), 1, github.Review{Event: "APPROVE"})
	must(t, err)
	equal(t, fmt.Sprint(f.waits), "[3s]")
	equal(t, len(f.Posted(1)), 1)
}

// serve points the client at a server that misbehaves as handler does.
func (f *fixture) serve(handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	f.t.Cleanup(server.Close)
	f.connect(githubtest.Token, server.URL)
}

func TestRedirectsAndLinksStayOnTheAPIHost(t *testing.T) {
	f := newFixture(t)
	redirect := func(route githubtest.Route, status int, to string) {
		f.Fail(route, 1, githubtest.Failure{Status: status, Header: http.Header{"Location": {to}}})
	}
	redirect(githubtest.GetPull, 301, f.EnterpriseURL+"/repos/owner/name/pulls/1")
	_, err := f.client.Pull(t.Context(), 1)
	must(t, err)

	reviews := f.EnterpriseURL + "/repos/owner/name/pulls/1/reviews"
	redirect(githubtest.CreateReview, 307, reviews)
	_, err = f.client.Post(t.Context(), 1, github.Review{Event: "APPROVE"})
	must(t, err)
	redirect(githubtest.CreateReview, 301, reviews)
	_, err = f.client.Post(t.Context(), 1, github.Review{Event: "APPROVE"})
	wantError(t, err, 301, "not safe to follow")

	// From here on the stand-in is the other host.
	f.serve(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/user":
			http.Redirect(w, r, f.APIURL+"/user", http.StatusFound)
		case r.FormValue("page") == "1":
			w.Header().Set("Link", "<"+reviews+`?page=2>; rel="next"`)
		}
		fmt.Fprint(w, "[]")
	})
	_, err = f.client.Viewer(t.Context())
	wantError(t, err, 302, "not safe to follow")
	_, _, err = f.client.FindReview(t.Context(), 1, "marker", "")
	must(t, err)
	equal(t, f.Requests(githubtest.GetUser)+f.Requests(githubtest.ListReviews), 0)
}

func TestBrokenRepliesAreErrors(t *testing.T) {
	f := newFixture(t)
	for _, body := range []string{"", "null", "{}", "<html>Sign in</html>"} {
		f.serve(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		_, err := f.client.Pull(t.Context(), 1)
		wantError(t, err, 0, "no usable reply")
		_, err = f.client.Post(t.Context(), 1, github.Review{Event: "APPROVE"})
		wantError(t, err, 0, "may have been accepted")
		// An empty reply must not pass for a pull request with no reviews.
		_, _, err = f.client.FindReview(t.Context(), 1, "marker", "")
		wantError(t, err, 0, "no usable reply")
	}

	f.serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `</?page=2>; rel="next"`)
		fmt.Fprint(w, "[]")
	})
	_, err := f.client.Feedback(t.Context(), 1)
	wantError(t, err, 0, "in a circle")
}

func TestGraphQLFailures(t *testing.T) {
	f := newFixture(t)
	for _, tt := range []struct {
		body   string
		status int
		text   string
	}{
		{`{"errors": [{"type": "RATE_LIMITED", "message": "spent"}]}`, 429, "try again in 1m0s"},
		{`{"errors": [{"type": "FORBIDDEN", "message": "no"}]}`, 403, "needs read access"},
		{`{"errors": [{"type": "NOT_FOUND", "message": "gone"}]}`, 404, "does not exist"},
		{`{"errors": [{"message": "timed out"}]}`, 502, "timed out"},
		{`{"data": {"repository": null}}`, 0, "lacks what was asked for"},
		{`{"data": {"repository": {"pullRequest": {"reviewThreads": {"pageInfo": {"hasNextPage": true, "endCursor": "c"}}}}}}`, 0, "in a circle"},
	} {
		f.serve(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/graphql") {
				fmt.Fprint(w, tt.body)
			} else {
				fmt.Fprint(w, "[]")
			}
		})
		_, err := f.client.Feedback(t.Context(), 1)
		wantError(t, err, tt.status, tt.text)
	}
}
