package server_test

import (
	"path"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/internal/gitlabtest"
	"github.com/finecomb/finecomb/state/githubtest"
)

// TestOnGitLab plays the tests that hold for every forge once more, on the stand-in for GitLab.
func TestOnGitLab(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, test := range []func(*testing.T){
		TestReviewFollowsNextToOnePostedReview,
		TestReviewOfARenamedFile,
		TestReviewSurvivesALostReply,
		TestReviewCarriesFindingsPastAMovedHead,
		TestReviewSinceLastDoesNotRepeatItself,
		TestReviewTakesAVerdictOnAThreadForItsFinding,
		TestThreadsThatAFailureLeftAreClosedByTheNextReview,
		TestCommentsSpanLinesAndSuggest,
		TestFreshClonesKeepUpTheConversation,
		TestFindingsOutliveACommitThatTheForgeHasLost,
		TestMarkersOfAnotherUserCloseNothing,
		TestARulingThatWasNeverPostedReachesTheNextReview,
		TestPullRequestOfAForkIsNotItsNamesake,
		TestPullRequestIsAskedOfUpstream,
		TestPullRequestOfARenamedRepository,
	} {
		name := path.Ext(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name())[1:]
		t.Run(name, test)
	}
}

// A standIn is what those tests need of a forge. It speaks in GitHub's words, whichever forge it is.
type standIn interface {
	OpenPull(base, head, title, body, author string) int
	EditPull(number int, edit func(*githubtest.Pull))
	PullURL(number int) string
	AddThread(number int, t githubtest.Thread) string
	Threads(number int) []githubtest.Thread
	Posted(number int) []githubtest.Review
	Fail(route githubtest.Route, n int, f githubtest.Failure)
	Requests(route githubtest.Route) int

	repository() string
	cloneURL() string
	// dir is the bare repository.
	dir() string
	// env is a server's environment, with the forge's own token for one of GitHub's.
	env(token string) reviewEnv
}

// withStandIn starts GitLab's stand-in if the test has GitLab in its name, and otherwise GitHub's.
func (r reviewRig) withStandIn() reviewRig {
	if strings.Contains(r.t.Name(), "GitLab") {
		r.lab = gitlabtest.New(r.t, "")
		r.forge = gitLab{r.lab}
	} else {
		r.hub = githubtest.New(r.t)
		r.forge = gitHub{r.hub}
	}
	return r
}

type gitHub struct{ *githubtest.Server }

func (gitHub) repository() string { return githubtest.Owner + "/" + githubtest.Name }
func (g gitHub) cloneURL() string { return g.CloneURL }
func (g gitHub) dir() string      { return g.Dir }

func (g gitHub) env(token string) reviewEnv {
	return reviewEnv{"GH_TOKEN": token, "GITHUB_API_URL": g.APIURL}
}

type gitLab struct{ lab *gitlabtest.Server }

func (gitLab) repository() string   { return gitlabtest.Project }
func (g gitLab) cloneURL() string   { return g.lab.CloneURL }
func (g gitLab) dir() string        { return g.lab.Dir }
func (g gitLab) PullURL(int) string { return g.lab.RequestURL() }

func (g gitLab) env(token string) reviewEnv {
	tokens := map[string]string{
		githubtest.Token: gitlabtest.Token, githubtest.AppToken: gitlabtest.BotToken, githubtest.ReadToken: gitlabtest.ReadToken,
	}
	return reviewEnv{"GITLAB_TOKEN": tokens[token], "GITLAB_HOST": g.lab.URL}
}

func (g gitLab) OpenPull(base, head, title, _, author string) int {
	g.lab.Open(base, head, title, author)
	return reviewPull
}

func (g gitLab) EditPull(_ int, edit func(*githubtest.Pull)) {
	g.lab.With(func(mr *gitlabtest.MergeRequest) {
		p := githubtest.Pull{Base: mr.Target, Head: mr.Source, Body: mr.Description, State: "open", HeadRepo: gitlabtest.Project}
		edit(&p)
		mr.Target = p.Base
		mr.Source = p.Head
		mr.Description = p.Body
		mr.FromFork = mr.FromFork || p.HeadRepo != gitlabtest.Project
		if p.State == "closed" {
			mr.State = "closed"
		}
		if p.Merged {
			mr.State = "merged"
		}
	})
}

var gitLabRoutes = map[githubtest.Route]gitlabtest.Route{
	githubtest.GetPull:       gitlabtest.GetRequest,
	githubtest.CreateReview:  gitlabtest.CreateNote,
	githubtest.ReplyToThread: gitlabtest.Reply,
	githubtest.ResolveThread: gitlabtest.Resolve,
}

func (g gitLab) Fail(route githubtest.Route, n int, f githubtest.Failure) {
	g.lab.Fail(gitLabRoutes[route], gitlabtest.Failure{Status: f.Status, Served: f.Served, Times: n})
}

func (g gitLab) Requests(route githubtest.Route) int { return g.lab.Requests(gitLabRoutes[route]) }

func (g gitLab) AddThread(_ int, t githubtest.Thread) string {
	at := &gitlabtest.Position{Type: "text", OldPath: t.Path, NewPath: t.Path, NewLine: t.Line}
	d := gitlabtest.Discussion{Position: at, Resolved: t.Resolved}
	for _, n := range t.Notes {
		d.Notes = append(d.Notes, gitlabtest.Note{Author: n.Author, Body: n.Body})
	}
	return g.lab.Add(d)
}

func (g gitLab) Threads(int) (threads []githubtest.Thread) {
	g.lab.With(func(mr *gitlabtest.MergeRequest) {
		for _, d := range mr.Discussions {
			if d.Position == nil {
				continue
			}
			thread := githubtest.Thread{Path: d.Position.NewPath, Line: d.Position.NewLine, Resolved: d.Resolved}
			for _, n := range d.Notes {
				if !n.System {
					thread.Notes = append(thread.Notes, githubtest.Note{Author: n.Author, Body: n.Body, URL: n.URL})
				}
			}
			threads = append(threads, thread)
		}
	})
	return threads
}

// Posted gathers each summary, with the comments and the approval before it, into a review.
func (g gitLab) Posted(int) (reviews []githubtest.Review) {
	g.lab.With(func(mr *gitlabtest.MergeRequest) {
		next := githubtest.Review{Event: "COMMENT"}
		for _, d := range mr.Discussions {
			switch note := d.Notes[0]; {
			case note.Author != gitlabtest.Login && note.Author != gitlabtest.BotLogin:
			case note.System:
				next.Event = "APPROVE"
			case d.Position != nil:
				next.Comments = append(next.Comments, asGitHubComment(d.Began, note.Body))
			default:
				next.Author = note.Author
				next.Body = note.Body
				next.URL = note.URL
				next.CommitID = note.Head
				reviews = append(reviews, next)
				next = githubtest.Review{Event: "COMMENT"}
			}
		}
	})
	return reviews
}

var (
	// onlyOnGitLab matches a comment's own mark, and how far its suggestion reaches.
	onlyOnGitLab = regexp.MustCompile(`\n\n<!-- sent as \w+ -->$|(suggestion):-\d+\+0`)
	// indentedCode matches code that was moved off the margin, so that no line of it is a quick action.
	indentedCode = regexp.MustCompile("(?s)\n ```.*\n ```+")
)

func asGitHubComment(at gitlabtest.Position, body string) githubtest.Comment {
	c := githubtest.Comment{Path: at.NewPath, Line: at.NewLine, Side: "RIGHT", Body: onlyOnGitLab.ReplaceAllString(body, "$1")}
	c.Body = indentedCode.ReplaceAllStringFunc(c.Body, func(code string) string { return strings.ReplaceAll(code, "\n ", "\n") })
	if at.NewLine == 0 {
		c.Line = at.OldLine
		c.Side = "LEFT"
	}
	if at.Range != nil {
		c.StartLine = at.Range.Start.NewLine
		c.StartSide = c.Side
	}
	return c
}
