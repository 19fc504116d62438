package github_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/forge/github"
	"github.com/finecomb/finecomb/state/internal/gittest"
)

// A fixture has pull request 1, which changes the only line of a.txt.
type fixture struct {
	*githubtest.Server
	t          *testing.T
	client     *github.Client
	base, head string
	waits      []time.Duration
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{Server: githubtest.New(t), t: t}
	repo := gittest.New(t)
	repo.Write("a.txt", "old\n")
	f.base = repo.Commit("base")
	repo.Write("a.txt", "new\n")
	f.head = repo.Commit("head")
	repo.Git("push", f.Dir, f.base+":refs/heads/main", f.head+":refs/heads/topic")
	f.OpenPull("main", "topic", "Title", "Body", "author")
	f.connect(githubtest.Token, f.APIURL)
	return f
}

func (f *fixture) remote() github.Remote {
	return github.Remote{Host: strings.TrimPrefix(f.APIURL, "http://"), Owner: githubtest.Owner, Name: githubtest.Name}
}

// connect replaces the client with one that notes its waits and skips them.
func (f *fixture) connect(token, apiURL string) {
	f.t.Helper()
	remote := f.remote()
	client, err := github.New(remote, github.Options{Token: token, APIURL: apiURL, Sleep: func(_ context.Context, d time.Duration) error {
		f.waits = append(f.waits, d)
		return nil
	}})
	must(f.t, err)
	f.client, f.waits = client, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func wantError(t *testing.T, err error, status int, text string) {
	t.Helper()
	if e, ok := errors.AsType[*github.Error](err); !ok || e.Status != status || !strings.Contains(e.Message, text) {
		t.Errorf("got %#v, want status %d and %q", err, status, text)
	}
}

func TestPull(t *testing.T) {
	f := newFixture(t)
	want := forge.Pull{
		Number: 1, URL: f.PullURL(1), Title: "Title", Body: "Body", Author: "author", Open: true, FetchRef: "refs/pull/1/head",
		BaseRef: "main", BaseSHA: f.base, HeadRef: "topic", HeadSHA: f.head, Repo: "owner/name", HeadRepo: "owner/name",
	}
	got, err := f.client.Pull(t.Context(), 1)
	must(t, err)
	equal(t, got, want)

	f.EditPull(1, func(p *githubtest.Pull) {
		p.State, p.Draft, p.Merged, p.Body, p.Author, p.HeadRepo = "closed", true, true, "", "", ""
	})
	want.Open, want.Draft, want.Merged, want.Body, want.Author, want.HeadRepo = false, true, true, "", "ghost", ""
	got, err = f.client.Pull(t.Context(), 1)
	must(t, err)
	equal(t, got, want)

	_, err = f.client.Pull(t.Context(), 2)
	wantError(t, err, 404, "owner/name#2")
}

func TestViewer(t *testing.T) {
	f := newFixture(t)
	for token, want := range map[string]string{githubtest.Token: githubtest.Login, githubtest.AppToken: githubtest.AppLogin} {
		f.connect(token, f.APIURL)
		got, err := f.client.Viewer(t.Context())
		must(t, err)
		equal(t, got, want)
	}
	f.connect(githubtest.AppToken, f.APIURL)
	f.Fail(githubtest.GraphQL, 1, githubtest.Failure{Status: 403, Message: "Resource not accessible by integration"})
	nameless, err := f.client.Viewer(t.Context())
	must(t, err)
	equal(t, nameless, "")

	f.Fail(githubtest.GetUser, 1, githubtest.RateLimit(time.Hour))
	_, err = f.client.Viewer(t.Context())
	wantError(t, err, 403, "rate limit")

	for token, remedy := range map[string]string{"": "there is no token", "stale": "has expired"} {
		f.connect(token, f.APIURL)
		_, err := f.client.Viewer(t.Context())
		wantError(t, err, 401, remedy)
	}
}

func TestFeedbackTellsStateAndLeavesOutDrafts(t *testing.T) {
	f := newFixture(t)
	at := time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC)
	approval := f.AddReview(1, githubtest.Review{Author: "other", Event: "APPROVE", At: at})
	f.AddReview(1, githubtest.Review{Author: githubtest.Login, Body: "draft", Comments: []githubtest.Comment{{Path: "a.txt", Line: 1, Body: "draft"}}})
	resolved := f.AddThread(1, githubtest.Thread{Path: "a.txt", Line: 1, Resolved: true, Notes: []githubtest.Note{
		{Author: "lint[bot]", Body: "why?", At: at},
		{Author: githubtest.Login, Body: "draft", Pending: true},
	}})
	outdated := f.AddThread(1, githubtest.Thread{Path: "b.txt", Line: 7, Outdated: true, Notes: []githubtest.Note{{Body: "old", At: at}}})
	comment := f.AddComment(1, githubtest.Note{Author: "author", Body: "ready", At: at})

	for _, apiURL := range []string{f.APIURL, f.EnterpriseURL, ""} {
		f.connect(githubtest.Token, apiURL)
		got, err := f.client.Feedback(t.Context(), 1)
		must(t, err)
		equal(t, got, forge.Feedback{
			Reviews: []forge.Note{{URL: approval, Author: "other", At: at}},
			Threads: []forge.Thread{
				{ID: "PRRT_1_1", Path: "a.txt", Line: 1, Resolved: true, Notes: []forge.Note{{URL: resolved, Author: "lint[bot]", Body: "why?", At: at}}},
				{ID: "PRRT_1_2", Path: "b.txt", Line: 7, Outdated: true, Notes: []forge.Note{{URL: outdated, Author: "ghost", Body: "old", At: at}}},
			},
			Comments: []forge.Note{{URL: comment, Author: "author", Body: "ready", At: at}},
		})
	}
}

func TestFeedbackReadsEveryPage(t *testing.T) {
	f := newFixture(t)
	var want []string
	var long githubtest.Thread
	for i := range 201 {
		note := githubtest.Note{Author: "other", Body: fmt.Sprint(i)}
		want, long.Notes = append(want, note.Body), append(long.Notes, note)
		f.AddReview(1, githubtest.Review{Author: note.Author, Event: "COMMENT", Body: note.Body})
		f.AddThread(1, githubtest.Thread{Notes: []githubtest.Note{note}})
		f.AddComment(1, note)
	}
	f.AddThread(1, long)
	f.Fail(githubtest.GraphQL, 1, githubtest.LostReply())

	got, err := f.client.Feedback(t.Context(), 1)
	must(t, err)
	if len(got.Threads) != 202 {
		t.Fatalf("got %d threads", len(got.Threads))
	}
	var openers []forge.Note
	for _, thread := range got.Threads[:201] {
		openers = append(openers, thread.Notes...)
	}
	for _, notes := range [][]forge.Note{got.Reviews, got.Comments, openers, got.Threads[201].Notes} {
		var bodies []string
		for _, n := range notes {
			bodies = append(bodies, n.Body)
		}
		equal(t, bodies, want)
	}
	equal(t, f.Requests(githubtest.ListReviews), 3)
	equal(t, f.Requests(githubtest.GraphQL), 1+3+2)
}

func TestPostAndFind(t *testing.T) {
	f := newFixture(t)
	const marker = "<!-- run 7 -->"
	copied := f.AddReview(1, githubtest.Review{Author: "other", Event: "REQUEST_CHANGES", Body: marker})
	url, err := f.client.Post(t.Context(), 1, github.Review{CommitID: f.head, Event: "APPROVE", Body: "Fine. " + marker, Comments: []github.Comment{
		{Path: "a.txt", Line: 1, Side: "RIGHT", Body: "new"},
		{Path: "a.txt", Line: 1, Side: "LEFT", Body: "old"},
	}})
	must(t, err)
	posted := f.Posted(1)
	equal(t, posted, []githubtest.Review{{
		Author: githubtest.Login, Event: "APPROVE", Body: "Fine. " + marker, CommitID: f.head, URL: url, At: posted[0].At,
		Comments: []githubtest.Comment{{Path: "a.txt", Line: 1, Side: "RIGHT", Body: "new"}, {Path: "a.txt", Line: 1, Side: "LEFT", Body: "old"}},
	}})

	f.AddReview(1, githubtest.Review{Author: githubtest.Login, Body: "pending"})
	for _, tt := range []struct{ marker, author, url, event string }{
		{marker, "Reviewer", url, "APPROVE"},
		{marker, "", copied, "REQUEST_CHANGES"},
		{marker, "author", "", ""},
		{"pending", "", "", ""},
	} {
		url, event, err := f.client.FindReview(t.Context(), 1, tt.marker, tt.author)
		must(t, err)
		equal(t, []string{url, event}, []string{tt.url, tt.event})
	}
}

func TestRejectedReviewsNameTheRemedy(t *testing.T) {
	f := newFixture(t)
	reject := func(r github.Review, remedy string, anchor bool) {
		t.Helper()
		_, err := f.client.Post(t.Context(), 1, r)
		wantError(t, err, 422, remedy)
		equal(t, github.IsAnchorError(fmt.Errorf("post: %w", err)), anchor)
	}
	on := func(path string, line int, body string) github.Review {
		return github.Review{Event: "COMMENT", Body: "b", Comments: []github.Comment{{Path: path, Line: line, Side: "RIGHT", Body: body}}}
	}
	reject(on("a.txt", 2, "c"), "move it", true)
	reject(on("b.txt", 1, "c"), "move it", true)
	reject(on("a.txt", 1, strings.Repeat("x", 65537)), "shorten", false)
	reject(github.Review{Event: "COMMENT"}, "can't be blank", false)
	reject(github.Review{Event: "APPROVE", CommitID: strings.Repeat("1", 40)}, "current head", false)
	f.Fail(githubtest.CreateReview, 1, githubtest.BadAnchor())
	reject(on("a.txt", 1, "c"), "move it", true)
	f.Fail(githubtest.CreateReview, 1, githubtest.Failure{Status: 422, Errors: []string{"Pull request review thread line must be part of the diff"}})
	reject(on("a.txt", 1, "c"), "move it", true)
	f.EditPull(1, func(p *githubtest.Pull) { p.Author = githubtest.Login })
	reject(github.Review{Event: "APPROVE"}, "can only comment", false)
	f.AddReview(1, githubtest.Review{Author: githubtest.Login})
	reject(on("a.txt", 1, "c"), "discard your pending review", false)

	if _, err := f.client.Post(t.Context(), 1, github.Review{Body: "no event"}); err == nil {
		t.Error("a review with no event was posted")
	}
	equal(t, f.Requests(githubtest.CreateReview), 9)
	equal(t, len(f.Posted(1)), 0)
}
