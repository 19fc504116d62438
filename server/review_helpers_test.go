package server_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/internal/gitlabtest"
	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

// A reviewRig is a pull request on a stand-in for a forge, and a clone on its
// branch. The change puts "twenty" for line 20 of calc.txt, and removes line 38.
type reviewRig struct {
	agent
	forge standIn
	// One of these is that stand-in, for the tests that are about one forge.
	hub  *githubtest.Server
	lab  *gitlabtest.Server
	repo string
}

const reviewPull = 1

func reviewCalc(replacements ...string) string {
	return strings.NewReplacer(append(replacements, "\n20\n", "\ntwenty\n", "\n38\n", "\n")...).Replace(numbered("%d\n", 40))
}

func newReviewRig(t *testing.T) reviewRig {
	t.Parallel()
	return newSerialReviewRig(t)
}

func newSerialReviewRig(t *testing.T) reviewRig {
	r := reviewRig{agent: agent{t: t}, repo: newRepo(t)}.withStandIn()
	git(t, r.repo, "remote", "add", "origin", r.forge.cloneURL())
	git(t, r.repo, "switch", "--quiet", "--create", "topic")
	commit(t, r.repo, "calc.txt", reviewCalc())
	r.push("main", "topic")
	r.forge.OpenPull("main", "topic", "Spell a number", "", "author")
	return r.withToken(githubtest.Token)
}

// with connects to a new server, which has another environment.
func (r reviewRig) with(getenv func(string) string) reviewRig {
	r.agent = connect(r.t, server.Options{Repos: []string{r.repo}, Getenv: getenv})
	return r
}

func (r reviewRig) withToken(token string) reviewRig {
	return r.with(r.forge.env(token).get)
}

type reviewEnv map[string]string

func (e reviewEnv) get(name string) string { return e[name] }

func (r reviewRig) push(branches ...string) {
	git(r.t, r.repo, append([]string{"push", "--quiet", "--force", r.forge.dir()}, branches...)...)
}

// reviewRequest asks for the smallest panel that can agree: two reviewers.
func reviewRequest() op.OpenChange {
	return op.OpenChange{Mode: op.ModeReview, PR: "1", Tier: op.TierSmall, TouchesState: new(false)}
}

// A reviewClaim is a finding, who files it, and what becomes of it.
type reviewClaim struct {
	op.ReportedFinding
	lens op.Lens
	// score also stands for a verdict: from 75 on confirmed, and below that plausible.
	score int
	// prior is the prior-findings reviewer's verdict on the thread that it is from.
	prior op.PriorConcern
}

// reviewAt is a bug scan's finding on a line that holds its own number, or on line 20.
func reviewAt(line int, severity op.Severity, score int) reviewClaim {
	snippet := strings.Replace(strconv.Itoa(line), "20", "twenty", 1)
	return reviewClaim{lens: op.LensBugs, score: score, ReportedFinding: op.ReportedFinding{
		File: "calc.txt", Line: line, Snippet: snippet, Severity: severity,
		Claim: "Entry " + snippet + " is wrong", Scenario: "An order is billed wrongly.", Fix: "Correct it.",
	}}
}

func (c reviewClaim) by(lens op.Lens) reviewClaim {
	c.lens = lens
	return c
}

func (c reviewClaim) removed() reviewClaim {
	c.Side = op.SideBase
	return c
}

func (c reviewClaim) from(thread string, status op.PriorStatus) reviewClaim {
	c.lens, c.prior = op.LensPrior, op.PriorConcern{URL: thread, Status: status}
	return c
}

// A reviewPanel plays the lead and every worker, doing only what next says.
type reviewPanel struct {
	reviewRig
	claims []reviewClaim
	// dead is the lens or role whose worker never reports.
	dead string
	// settled are verdicts on the threads that no claim is from.
	settled []op.PriorConcern

	scores map[string]int
	briefs map[string]string
}

func (r reviewRig) panel(claims ...reviewClaim) *reviewPanel {
	return &reviewPanel{reviewRig: r, claims: claims, scores: map[string]int{}, briefs: map[string]string{}}
}

// finish opens a run, and returns the result of finish_change.
func (p *reviewPanel) finish(req op.OpenChange) gjson.Result {
	p.t.Helper()
	return p.follow(p.do(req))
}

func (p *reviewPanel) follow(res gjson.Result) gjson.Result {
	p.t.Helper()
	for range 30 {
		switch step := res.Get("next.0"); {
		case step.Get("arguments.assignment").Exists():
			res = p.work(step.Get("arguments.assignment").Str)
		case step.Get("tool").Str == "finish_change":
			return p.do(op.FinishChange{Run: step.Get("arguments.run").Str, Summary: "Spells out a number."})
		case !step.Exists():
			p.t.Fatalf("no step leads on from %s", res)
		default:
			res = p.take(step)
		}
	}
	p.t.Fatalf("the steps do not end: %s", res)
	return res
}

func (r reviewRig) take(step gjson.Result) gjson.Result {
	r.t.Helper()
	return r.call(step.Get("tool").Str, step.Get("arguments").Raw)
}

func (p *reviewPanel) work(id string) gjson.Result {
	p.t.Helper()
	info := gjson.Parse(p.read("review://assignments/" + id))
	name := info.Get("[lens,role].0").Str
	if name == p.dead {
		return p.do(op.Abandon{Assignment: id, Reason: "It died."})
	}
	p.briefs[name], _ = p.send("briefing", op.Briefing{Assignment: id})
	report := op.SubmitReport{Assignment: id, Summary: "Read it.", StateTable: "Nothing is stored.", Prior: p.settled,
		TicketScope: &op.TicketScope{Covered: []string{"spell it"}, Left: []string{"test it"}}}
	if name == string(op.RoleVerify) {
		p.verify(id, info.Get("run").Str, p.briefs[name])
		return p.do(report)
	}
	for page := range int(info.Get("pages").Int()) {
		p.do(op.ReadSource{Assignment: id, Page: page + 1})
	}
	for _, c := range p.claims {
		if string(c.lens) != name {
			continue
		}
		filed := p.do(op.ReportFindings{Assignment: id, Findings: []op.ReportedFinding{c.ReportedFinding}})
		if c.prior.Finding = filed.Get("accepted.0.id").Str; c.prior.Finding == "" {
			p.t.Fatalf("not filed: %s", filed)
		}
		if p.scores[c.prior.Finding] = c.score; c.prior.URL != "" {
			report.Prior = append(report.Prior, c.prior)
		}
	}
	return p.do(report)
}

// verify scores the findings that the brief names. One from an earlier run gets 90.
func (p *reviewPanel) verify(id, run, brief string) {
	p.t.Helper()
	judged := op.JudgeFindings{Assignment: id}
	for _, f := range p.do(op.ListFindings{Run: run, Full: true}).Get("findings").Array() {
		if finding := f.Get("id").Str; !f.Get("score").Exists() && !f.Get("verdict").Exists() && strings.Contains(brief, finding) {
			score, planned := p.scores[finding]
			if !planned {
				score = 90
			}
			verdict := op.RulingConfirmed
			if score < 75 {
				verdict = op.RulingPlausible
			}
			judged.Verdicts = append(judged.Verdicts, op.Judgement{ID: finding, Score: &score, Verdict: verdict, Evidence: "Read the line."})
		}
	}
	p.do(judged)
}

// post takes the step after finish_change, and returns what the forge got last.
func (r reviewRig) post(finished gjson.Result) githubtest.Review {
	r.t.Helper()
	return r.recorded(r.take(finished.Get("next.0")))
}

// hiddenText matches what a review keeps for later reviews, which no reader sees and no result has.
var hiddenText = regexp.MustCompile(`<!-- finecomb (record|finding) [^<>]* -->\n+`)

var suggestionFence = regexp.MustCompile("\n\n```+suggestion\n")

// recorded checks that a result tells exactly what the forge got last, and returns that. Both leave out the hiddenText.
func (r reviewRig) recorded(res gjson.Result) githubtest.Review {
	r.t.Helper()
	all := r.forge.Posted(reviewPull)
	if len(all) == 0 {
		r.t.Fatalf("nothing was posted: %s", res)
	}
	got := all[len(all)-1]
	got.Body = hiddenText.ReplaceAllString(got.Body, "")
	got.Comments = slices.Clone(got.Comments)
	for i, c := range got.Comments {
		got.Comments[i].Body = hiddenText.ReplaceAllString(c.Body, "")
	}
	outcome := map[string]string{"APPROVE": "approved", "COMMENT": "commented"}[got.Event]
	r.want(res, "[review_url,outcome,event,review.commit,next]", reviewJSON(got.URL, outcome, got.Event, got.CommitID, []string{}))
	comments := res.Get("comments").Array()
	if res.Get("review.body").Str != got.Body || len(comments) != len(got.Comments) {
		r.t.Fatalf("recorded %s\nposted %+v", res, got)
	}
	for i, c := range got.Comments {
		recorded := comments[i]
		if recorded.Get("body").Str != suggestionFence.Split(c.Body, 2)[0] || recorded.Get("line").Int() != int64(c.Line) {
			r.t.Errorf("recorded %s\nposted %+v", recorded, c)
		}
	}
	return got
}

func reviewJSON(values ...any) string { return string(must(op.Marshal(values))) }

func (r reviewRig) want(res gjson.Result, path, want string) {
	r.t.Helper()
	if got := res.Get(path).Raw; got != want {
		r.t.Errorf("%s:\ngot  %s\nwant %s", path, got, want)
	}
}

func (r reviewRig) wantIn(text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// wantAnchors takes the places of the inline comments, each as path:line:side.
func (r reviewRig) wantAnchors(review githubtest.Review, want string) {
	r.t.Helper()
	var got []string
	for _, c := range review.Comments {
		got = append(got, c.Path+":"+strconv.Itoa(c.Line)+":"+c.Side)
	}
	if strings.Join(got, " ") != want {
		r.t.Fatalf("the comments are at %q; want %q\n%s", got, want, review.Body)
	}
}

func (r reviewRig) wantPosted(n int) {
	r.t.Helper()
	if got := len(r.forge.Posted(reviewPull)); got != n {
		r.t.Errorf("%d reviews were posted; want %d", got, n)
	}
}

var anyToken = regexp.MustCompile(githubtest.Token + "|" + gitlabtest.Token)

// wantNoTrace checks that no ref or worktree is left, and that no file has the token.
func (r reviewRig) wantNoTrace() {
	r.t.Helper()
	if refs, trees := git(r.t, r.repo, "for-each-ref", "refs/finecomb"), git(r.t, r.repo, "worktree", "list"); refs != "" || strings.Contains(trees, "\n") {
		r.t.Errorf("left behind:\n%s\n%s", refs, trees)
	}
	err := filepath.WalkDir(r.repo, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && anyToken.Match(must(os.ReadFile(path))) {
			r.t.Errorf("%s holds the token", path)
		}
		return err
	})
	if err != nil {
		r.t.Error(err)
	}
}
