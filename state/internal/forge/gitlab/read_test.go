package gitlab_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/internal/gitlabtest"
	"github.com/finecomb/finecomb/state/internal/forge"
)

func TestPull(t *testing.T) {
	f := newFixture(t)
	want := forge.Pull{
		Number: 1, URL: f.RequestURL(), Title: "Title", Author: "author", Open: true,
		BaseRef: "main", BaseSHA: f.repo.Git("rev-parse", "main"), HeadRef: "topic", HeadSHA: f.head,
		Repo: gitlabtest.Project, HeadRepo: gitlabtest.Project, FetchRef: "refs/merge-requests/1/head",
	}
	client := f.client(gitlabtest.ReadToken)
	got, err := client.Pull(t.Context())
	f.must(err)
	f.want(fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))

	f.With(func(mr *gitlabtest.MergeRequest) {
		mr.State = "merged"
		mr.Draft = true
		mr.FromFork = true
	})
	got, err = client.Pull(t.Context())
	f.must(err)
	f.want(fmt.Sprintf("%t %t %t %q", got.Open, got.Merged, got.Draft, got.HeadRepo), `false true true ""`)
}

func TestFeedback(t *testing.T) {
	f := newFixture(t)
	say := func(words string) []gitlabtest.Note { return []gitlabtest.Note{{Author: "peer", Body: words}} }
	on := func(line int) *gitlabtest.Position {
		return &gitlabtest.Position{Type: "text", OldPath: "added.txt", NewPath: "added.txt", NewLine: line}
	}
	f.Add(gitlabtest.Discussion{Position: on(1), Notes: say("changed since")})
	url := f.Add(gitlabtest.Discussion{Position: on(2), Notes: say("moved since")})
	f.Add(gitlabtest.Discussion{Notes: say("on the whole"), Resolved: true})
	f.Add(gitlabtest.Discussion{Single: true, Notes: []gitlabtest.Note{{Body: "added 1 commit", System: true}}})
	f.Add(gitlabtest.Discussion{Notes: []gitlabtest.Note{{Body: "for members only", Internal: true}}})
	f.repo.Write("added.txt", "x\ny\nb\n")
	f.push()
	f.With(func(mr *gitlabtest.MergeRequest) { mr.State = "closed" }) // which spares the stand-in a look at git for each note
	for range 101 {
		f.Add(gitlabtest.Discussion{Single: true, Notes: say("remark")})
	}

	client := f.client(gitlabtest.Token)
	moved := f.state().Discussions[1].ID
	f.must(client.Reply(t.Context(), moved, "Fixed."))
	for _, onlyLinks := range []bool{false, true} {
		f.must(client.Resolve(t.Context(), moved))
		f.With(func(mr *gitlabtest.MergeRequest) { mr.OnlyLinks = onlyLinks })
		feedback, err := client.Feedback(t.Context())
		f.must(err)
		var threads []string
		for _, th := range feedback.Threads {
			threads = append(threads, fmt.Sprintf("%s:%d resolved=%t outdated=%t %d", th.Path, th.Line, th.Resolved, th.Outdated, len(th.Notes)))
		}
		f.want(strings.Join(threads, "\n"),
			"added.txt:1 resolved=false outdated=true 1\nadded.txt:3 resolved=true outdated=false 2\n:0 resolved=true outdated=false 1")
		f.want(fmt.Sprint(feedback.Threads[1].Notes[0].URL, " ", len(feedback.Reviews), len(feedback.Comments)), url+" 3 101")
	}
}

func TestEachFailureNamesItsCause(t *testing.T) {
	f := newFixture(t)
	for _, tt := range []struct {
		failure gitlabtest.Failure
		kind    forge.Kind
		mention string
	}{
		{gitlabtest.Failure{Status: http.StatusUnauthorized, Reason: gitlabtest.Token}, forge.Refused, "has expired"},
		{gitlabtest.Failure{Status: http.StatusForbidden}, forge.Refused, "the token's user"},
		{gitlabtest.Failure{Status: http.StatusNotFound}, forge.Refused, "does not exist"},
		{gitlabtest.Failure{Status: http.StatusConflict}, forge.Limited, "changed meanwhile"},
		{gitlabtest.Failure{Status: http.StatusTooManyRequests, RetryAfter: 3600}, forge.Limited, "try again in 1h"},
		{gitlabtest.Failure{Status: http.StatusTooManyRequests}, forge.Limited, "try again in 1m"},
		{gitlabtest.Failure{Status: http.StatusServiceUnavailable}, forge.Unanswered, "answered 503"},
		{gitlabtest.Failure{Status: http.StatusOK}, forge.Unanswered, "no usable reply"},
		{gitlabtest.Failure{}, forge.Unanswered, "no usable reply"},
	} {
		for _, route := range []gitlabtest.Route{gitlabtest.GetRequest, gitlabtest.ListDiscussions, gitlabtest.CreateNote} {
			tt.failure.Times = 9
			f.Fail(route, tt.failure)
			_, err := f.publish(f.review())
			f.wantError(err, tt.kind, tt.mention)
			f.Recover()
		}
	}
	_, err := f.client(gitlabtest.ReadToken).Publish(t.Context(), f.review())
	f.wantError(err, forge.Refused, "needs the scope api")
	_, err = f.client(gitlabtest.JobToken).Feedback(t.Context())
	f.wantError(err, forge.Refused, "is a CI job token")
	f.want(f.firstLines(), "")
}
