package gitlab_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/internal/gitlabtest"
	"github.com/finecomb/finecomb/state/internal/forge"
)

func TestPublishPlacesEachKindOfLine(t *testing.T) {
	f := newFixture(t)
	f.With(func(mr *gitlabtest.MergeRequest) { mr.Drafts = []string{"My own draft"} })
	ranged := comment("range", addedLine, nextLine)
	ranged.Suggestion = new("\tx := \"```\"")
	inNewFile := comment("new file", forge.Position{Kind: forge.Added, New: 1}, forge.Position{Kind: forge.Added, New: 2})
	inNewFile.Path = "added.txt"
	inNewFile.OldPath = "added.txt"
	review := f.review(comment("added", addedLine, addedLine), comment("removed", removedLine, removedLine),
		comment("unchanged", nextLine, nextLine), ranged, inNewFile)
	review.Approve = true
	url, err := f.publish(review)
	f.must(err)

	now := f.state()
	var places []string
	for _, d := range now.Discussions[:5] {
		if p := d.Position; p != nil {
			places = append(places, fmt.Sprintf("%s:%d %s:%d %t", p.OldPath, p.OldLine, p.NewPath, p.NewLine, p.Range != nil))
		}
	}
	f.want(strings.Join(places, "\n"), "old.txt:0 new.txt:5 false\nold.txt:5 new.txt:0 false\nold.txt:6 new.txt:7 false\n"+
		"old.txt:6 new.txt:7 true\nadded.txt:0 added.txt:2 true")
	text, _, _ := strings.Cut(now.Discussions[3].Notes[0].Body, "\n\n<!--")
	f.want(text, "range\n\n````suggestion:-2+0\n\tx := \"```\"\n````")
	summary := now.Discussions[len(now.Discussions)-1]
	f.want(fmt.Sprint(summary.Single, summary.Notes[0].URL), fmt.Sprint(true, url))
	f.want(fmt.Sprint(now.Approvals, now.Drafts), "map[reviewer:"+f.head+"] [My own draft]")
}

// The process may die at any request, before or after GitLab has acted on it.
func TestPublishSurvivesAFailureAtEveryRequest(t *testing.T) {
	for name, failure := range map[string]gitlabtest.Failure{
		"no reply":           {},
		"lost reply":         {Served: true},
		"error":              {Status: http.StatusBadGateway},
		"error after saving": {Status: http.StatusInternalServerError, Served: true},
		"rate limit":         {Status: http.StatusTooManyRequests, RetryAfter: 1},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "lost reply" {
				t.Skip("a long trial")
			}
			f := newFixture(t)
			outside := forge.Position{Kind: forge.Added, Old: 99, New: 99}
			review := f.review(comment("one", addedLine, addedLine), comment("two", outside, outside))
			review.Approve = true
			const once = "one, two, approved this merge request, Summary"
			_, err := f.publish(review)
			f.must(err)
			f.want(f.firstLines(), once)
			f.want(strings.Split(f.state().Discussions[1].Notes[0].Body, "\n")[2], "This is about `new.txt:99`.")

			for request := range f.Requests(gitlabtest.AnyRoute) {
				f.With(func(mr *gitlabtest.MergeRequest) {
					mr.Discussions = nil
					clear(mr.Approvals)
				})
				failure.Skip = request
				f.Fail(gitlabtest.AnyRoute, failure)
				f.Fail(gitlabtest.AnyRoute, gitlabtest.Failure{Times: 100}) // nothing works after it
				if _, err := f.publish(review); err == nil {
					t.Fatalf("request %d failed unnoticed", request)
				}
				f.Recover()
				url, err := f.publish(review)
				f.must(err)
				found, err := f.client(gitlabtest.Token).Published(t.Context(), review.Marker, gitlabtest.Login)
				f.must(err)
				f.want(fmt.Sprint(request, " ", f.firstLines(), " ", found), fmt.Sprint(request, " ", once, " ", url))
			}
		})
	}
}

func TestOnlyARateLimitRepeatsAWrite(t *testing.T) {
	f := newFixture(t)
	review := f.review(comment("one", addedLine, addedLine))
	f.Fail(gitlabtest.ListDiscussions, gitlabtest.Failure{Status: http.StatusBadGateway, Times: 2})
	f.Fail(gitlabtest.StartThread, gitlabtest.Failure{Status: http.StatusTooManyRequests, RetryAfter: 7})
	f.Fail(gitlabtest.StartThread, gitlabtest.Failure{Status: http.StatusBadGateway, Served: true})
	_, err := f.publish(review)
	f.wantError(err, forge.Unanswered, "may have been accepted")
	f.want(fmt.Sprint(f.waits, f.Requests(gitlabtest.StartThread)), "[1s 2s 7s] 2")

	// Another token finds the comment too, but not a summary that it did not write.
	f.Add(gitlabtest.Discussion{Single: true, Notes: []gitlabtest.Note{{Author: "peer", Body: "Copied\n" + review.Marker}}})
	_, err = f.client(gitlabtest.BotToken).Publish(t.Context(), review)
	f.must(err)
	f.want(f.firstLines(), "one, Copied, Summary")
}

func TestApprovalIsPinnedToTheHead(t *testing.T) {
	f := newFixture(t)
	review := f.review()
	review.Approve = true
	f.With(func(mr *gitlabtest.MergeRequest) { mr.Author = gitlabtest.Login })
	_, err := f.publish(review)
	f.wantError(err, forge.CannotApprove, "no eligible approver")

	f.With(func(mr *gitlabtest.MergeRequest) { mr.AuthorMayApprove = true })
	client := f.client(gitlabtest.Token)
	_, err = client.Pull(t.Context())
	f.must(err)
	f.push()
	_, err = client.Publish(t.Context(), review)
	f.wantError(err, forge.Limited, "409 (SHA does not match")
	_, err = f.publish(review)
	f.wantError(err, forge.Limited, "its head has just moved")

	f.With(func(mr *gitlabtest.MergeRequest) { mr.Preparing = true })
	_, err = f.publish(f.review())
	f.wantError(err, forge.Limited, "not yet worked out its diff")
	f.want(f.firstLines(), "")
}

func TestNothingPostedIsAQuickAction(t *testing.T) {
	f := newFixture(t)
	const text = "/merge\ntext\n/Close now\n\r/me\rrge\n\n```\n/approve\n```"
	inline := comment(text, addedLine, addedLine)
	inline.Suggestion = new("```\n/merge")
	review := f.review(inline)
	review.Body = text + "\n\n" + review.Marker
	_, err := f.publish(review)
	f.must(err)
	f.must(f.client(gitlabtest.Token).Reply(t.Context(), f.state().Discussions[0].ID, text))
	f.want(fmt.Sprint(f.state().QuickActions), "[]")
}
