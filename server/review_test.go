package server_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state/githubtest"
	"github.com/finecomb/finecomb/state/op"
)

func TestReviewFollowsNextToOnePostedReview(t *testing.T) {
	r := newReviewRig(t)
	r.forge.EditPull(reviewPull, func(p *githubtest.Pull) { p.Body = "For PAY-7." })
	p := r.panel(reviewAt(20, op.High, 90), reviewAt(2, op.Medium, 80), reviewAt(38, op.Low, 80).removed())
	finished := p.finish(op.OpenChange{Mode: op.ModeReview, PR: r.forge.PullURL(reviewPull), Tier: op.TierSmall})
	r.wantPosted(0)
	head := git(t, r.repo, "rev-parse", "topic")
	r.want(finished, "[mode,source,repo,head_sha,files_changed,outcome,headline,ticket.status]",
		reviewJSON("review", "pr-head", r.forge.repository(), head, 1, "Entry twenty is wrong in calc.txt.", "ok"))

	review := r.post(finished)
	r.wantAnchors(review, "calc.txt:20:RIGHT calc.txt:38:LEFT")
	if want := "**Block** · bug-scan\n\nEntry twenty is wrong\n\nAn order is billed wrongly.\n\nFix: Correct it."; review.Comments[0].Body != want {
		t.Errorf("the comment is %q", review.Comments[0].Body)
	}
	// Line 2 lies outside the diff, and must not cost the others their place.
	want := "PAY-7: Spells out a number.\n\n" +
		"1 Block, 1 Should Fix, 1 Note.\nTicket: 1 covered, 0 partial, 1 left.\n\n" +
		"- `calc.txt:2` **Should Fix**: Entry 2 is wrong\n\n" +
		"Reviewers: instruction-compliance, bug-scan, persisted-state, ticket-alignment.\n" +
		"Skipped: acr (no program runs on a pull request's tree), performance (tier small), user-pov (tier small), " +
		"git-history (tier small), prior-findings (no earlier feedback).\n\n" +
		"<!-- finecomb run " + finished.Get("run").Str + " -->"
	if review.Body != want || review.Event != "COMMENT" || review.CommitID != head {
		t.Errorf("%s of %s:\n%s\nwant:\n%s", review.Event, review.CommitID, review.Body, want)
	}
	r.post(finished)
	if n := r.forge.Requests(githubtest.CreateReview); n != 1 {
		t.Errorf("the review was sent %d times", n)
	}
	r.wantNoTrace()
}

func TestReviewFiltersMergesAndPromotes(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	const other = op.LensInstructions
	reworded := reviewAt(21, op.Low, 75).by(other)
	reworded.Claim = "It breaks the rule"
	finished := r.panel(
		reviewAt(17, op.High, 59), reviewAt(18, op.High, 60), reviewAt(19, op.High, 74), reviewAt(20, op.Low, 75),
		reviewAt(21, op.Low, 80), reworded, // two agree
		reviewAt(22, op.Low, 80), reviewAt(22, op.High, 70).by(other), // the second is in doubt
		reviewAt(23, op.Low, 80).by(other), reviewAt(23, op.Low, 0).by(op.LensState), // the second is dropped
		reviewAt(37, op.Medium, 80).by(other), reviewAt(37, op.Low, 80).by(op.LensState),
	).finish(op.OpenChange{Mode: op.ModeReview, PR: "#1", Tier: op.TierSmall})
	r.want(finished, "findings.#.[line,severity,reviewers.#]", `[[37,"high",2],[21,"medium",2],[22,"low",2],[23,"low",1],[20,"low",1]]`)
	r.want(finished, "borderline.#.[line,score,severity]", `[[18,60],[19,74]]`)
	r.want(finished, "counts", `{"block":1,"should_fix":1,"note":3,"borderline":2}`)
	review := r.post(finished)
	r.wantIn(review.Comments[1].Body, "**Should Fix** · instruction-compliance, bug-scan", "It breaks the rule", "Entry 21 is wrong")
	r.wantIn(review.Comments[5].Body, "**Note** (score 60)")
}

func TestReviewerIsCappedAndCannotAgreeWithItself(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	opened := r.do(reviewRequest())
	id := opened.Get(`assignments.#(lens=="bug-scan").assignment`).Str
	report := op.ReportFindings{Assignment: id}
	for claim := range strings.FieldsSeq("a b c d e f g") {
		f := reviewAt(20, op.Low, 0).ReportedFinding
		f.Claim = claim
		report.Findings = append(report.Findings, f)
	}
	filed := r.do(report)
	r.want(filed, "[accepted.#,refused.#.index,refused.0.code]", reviewJSON(6, []int{6}, op.CodeReviewerFull))
	first := []string{filed.Get("accepted.0.id").Str}
	r.refusal("set_finding", op.SetFinding{IDs: first, Severity: op.High}, op.CodeOutOfScope)
	r.do(op.SetFinding{Assignment: id, IDs: first, Status: op.Rejected, Reason: "The least."})
	r.want(r.do(op.ReportFindings{Assignment: id, Findings: report.Findings[6:]}), "accepted.#", "1")
	r.refusal("finish_change", op.FinishChange{Run: opened.Get("run").Str}, op.CodeRunInFlight, "bug-scan")
	r.want(r.panel().follow(opened), "findings.#.[severity,claim,also]", `[["low","b",["c","d","e","f","g"]]]`)
}

func TestReviewWithholdsApproval(t *testing.T) {
	edit := func(change func(*githubtest.Pull)) func(*reviewPanel, *op.OpenChange) {
		return func(p *reviewPanel, _ *op.OpenChange) { p.forge.EditPull(reviewPull, change) }
	}
	find := func(c reviewClaim, dead string) func(*reviewPanel, *op.OpenChange) {
		return func(p *reviewPanel, _ *op.OpenChange) { p.claims, p.dead = []reviewClaim{c}, dead }
	}
	for name, c := range map[string]struct {
		arrange func(*reviewPanel, *op.OpenChange)
		reason  string
	}{
		"closed":     {edit(func(p *githubtest.Pull) { p.State = "closed" }), "the pull request is not open"},
		"draft":      {edit(func(p *githubtest.Pull) { p.Draft = true }), "the pull request is a draft"},
		"own":        {edit(func(p *githubtest.Pull) { p.Author = "Reviewer" }), "the token's user is the author"},
		"block":      {find(reviewAt(20, op.High, 75), ""), "there is a Block"},
		"should fix": {find(reviewAt(20, op.Medium, 75), ""), "there is a Should Fix"},
		"no report":  {find(reviewAt(20, op.Low, 0), "bug-scan"), "bug-scan did not report"},
		"unscored":   {find(reviewAt(20, op.Low, 0), "verify"), "findings left unscored: 1"},
		"paths":      {func(_ *reviewPanel, req *op.OpenChange) { req.Paths = []string{"calc.txt"} }, "only some paths were reviewed"},
		"base":       {func(_ *reviewPanel, req *op.OpenChange) { req.Base = "topic~" }, "it was compared with another base than the pull request's"},
		"docs tier on code": {func(p *reviewPanel, req *op.OpenChange) {
			commit(p.t, p.repo, "conf.py", "debug = True\n")
			p.push("topic")
			req.Tier = op.TierDocs
		}, "tier docs was chosen for a change that needs tier small"},
		"small tier on much code": {func(p *reviewPanel, _ *op.OpenChange) {
			commit(p.t, p.repo, "conf.py", numbered("n = %d\n", 200))
			p.push("topic")
		}, "tier small was chosen for a change that needs tier full"},
		"nothing served": {func(p *reviewPanel, _ *op.OpenChange) {
			git(p.t, p.repo, "reset", "--quiet", "--hard", "main")
			commit(p.t, p.repo, "uv.lock", "version = 1\n")
			p.push("topic")
		}, "no changed file had lines to serve, so nothing was reviewed"},
		"merged": {func(p *reviewPanel, _ *op.OpenChange) {
			p.forge.EditPull(reviewPull, func(p *githubtest.Pull) { p.State, p.Merged = "closed", true })
			p.push("topic:main")
		}, "the pull request is not open"},
		"concern": {func(p *reviewPanel, _ *op.OpenChange) {
			p.claims = []reviewClaim{reviewAt(20, op.Low, 80).from(p.thread(20, false), op.PriorStillOpen)}
		}, "an earlier concern stands"},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "block" {
				skipIfShort(t)
			}
			p, req := newReviewRig(t).panel(), reviewRequest()
			c.arrange(p, &req)
			finished := p.finish(req)
			p.want(finished, "[event,withheld]", reviewJSON("COMMENT", []string{c.reason}))
			approve := op.PostReview{Run: finished.Get("run").Str, Event: op.EventApprove}
			for _, id := range finished.Get("findings.#.id").Array() {
				approve.Omit = append(approve.Omit, id.Str)
			}
			fix := p.refusal("post_review", approve, op.CodeEvent, c.reason).Get("fix")
			if review := p.recorded(p.take(fix)); review.Event != "COMMENT" || len(approve.Omit) > 0 && len(review.Comments) > 0 {
				t.Errorf("posted %+v", review)
			}
		})
	}
}

func TestReviewApprovesOnEnterprise(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r = r.with(reviewEnv{"GH_HOST": strings.TrimPrefix(r.hub.APIURL, "http://"), "GH_ENTERPRISE_TOKEN": githubtest.Token}.get)
	review := r.post(r.panel(reviewAt(20, op.Low, 100), reviewAt(21, op.Critical, 74)).finish(reviewRequest()))
	if r.wantAnchors(review, "calc.txt:20:RIGHT calc.txt:21:RIGHT"); review.Event != "APPROVE" {
		t.Errorf("a Note and a borderline finding gave %s", review.Event)
	}
}

func TestReviewWithoutReviewersPostsNothing(t *testing.T) {
	skipIfShort(t)
	p, req := newReviewRig(t).panel(), reviewRequest()
	p.dead, req.Tier = string(op.LensInstructions), op.TierDocs
	finished := p.finish(req)
	p.want(finished, "[outcome,failed_at,next]", `["failed","dispatch",[]]`)
	p.refusal("post_review", op.PostReview{Run: finished.Get("run").Str, Event: op.EventComment}, op.CodeRunNotReady)
	p.wantPosted(0)
	p.wantNoTrace()
}

func TestReviewSummaryIsShortWithoutABlock(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	long := strings.Repeat("é", 601)
	run := r.panel().finish(reviewRequest()).Get("run").Str
	r.refusal("finish_change", op.FinishChange{Run: run, Summary: long}, op.CodeBodyTooLong, "601", "600")
	r.wantIn(r.do(op.FinishChange{Run: run, Summary: long[2:]}).Get("review.body").Str, long[2:])
	run = r.panel(reviewAt(20, op.High, 90)).finish(reviewRequest()).Get("run").Str
	r.wantIn(r.post(r.do(op.FinishChange{Run: run, Summary: long})).Body, long)
}

func TestReviewOfARenamedFile(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	git(t, r.repo, "mv", "calc.txt", "table.txt")
	git(t, r.repo, "commit", "--quiet", "--message", "Rename")
	r.push("topic")
	finished := r.panel(reviewAt(20, op.Low, 80), reviewAt(38, op.Low, 80).removed()).finish(reviewRequest())
	r.wantAnchors(r.post(finished), "table.txt:20:RIGHT table.txt:38:LEFT")
}

// thread starts a discussion of a line of calc.txt, and returns its URL.
func (r reviewRig) thread(line int, resolved bool) string {
	return r.forge.AddThread(reviewPull, githubtest.Thread{
		Path: "calc.txt", Line: line, Resolved: resolved, Notes: []githubtest.Note{{Author: "peer", Body: "Is this entry right?"}},
	})
}

func TestReviewKeepsEarlierConcerns(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	r.hub.AddReview(reviewPull, githubtest.Review{Author: "peer", Event: "COMMENT", Body: "See the threads.", At: time.Now().Add(-time.Hour)})
	reopened, open, fixed := r.thread(20, true), r.thread(21, false), r.thread(22, true)
	opened := r.do(reviewRequest())
	head := git(t, r.repo, "rev-parse", "topic")
	r.want(opened, "facts.[feedback,fix_commits]", reviewJSON(true, []string{head}))

	id := opened.Get(`assignments.#(lens=="prior-findings").assignment`).Str
	r.do(op.ReadSource{Assignment: id, Page: 1})
	r.refusal("submit_report", op.SubmitReport{Assignment: id, Summary: "None."}, op.CodeLensDuty, reopened)
	r.refusal("submit_report", op.SubmitReport{Assignment: id, Summary: "One.", Prior: []op.PriorConcern{{URL: open, Status: op.PriorStillOpen}}},
		op.CodeLensDuty, "report_findings")

	// A low score drops neither, and a reviewer who was shown a thread adds no weight.
	p := r.panel(reviewAt(20, op.Medium, 10).from(reopened, op.PriorReopened), reviewAt(20, op.Medium, 90),
		reviewAt(21, op.Low, 0).from(open, op.PriorStillOpen))
	p.settled = []op.PriorConcern{{URL: fixed, Status: op.PriorFixed}}
	finished := p.follow(opened)
	for _, name := range []string{"prior-findings", "verify"} {
		r.wantIn(p.briefs[name], reopened, open, "resolved", "Is this entry right?", "See the threads.", head[:7])
	}
	r.wantIn(p.briefs["bug-scan"], head[:7])
	r.want(finished, "findings.#.[severity,prior_status,prior_url]", reviewJSON([]string{"medium", "reopened", reopened}, []string{"low", "still_open", open}))
	review := r.post(finished)
	r.wantAnchors(review, "calc.txt:20:RIGHT")
	r.wantIn(review.Body, "Earlier feedback: 1 fixed, 1 still open, 1 reopened.", open)
	if !strings.HasPrefix(review.Comments[0].Body, "Reopened: "+reopened) {
		t.Errorf("the comment is %q", review.Comments[0].Body)
	}
}

func TestReviewPostsADispute(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	thread := r.thread(20, false)
	review := r.post(r.panel(reviewAt(20, op.Low, 80).from(thread, op.PriorDisputed)).follow(r.do(reviewRequest())))
	r.wantAnchors(review, "calc.txt:20:RIGHT")
	if review.Event != "COMMENT" || !strings.HasPrefix(review.Comments[0].Body, "Disputed: "+thread) {
		t.Errorf("a dispute must link its thread and withhold approval; got %s with %q", review.Event, review.Comments[0].Body)
	}
}

func TestReviewOfOwnWorkIsNeverPosted(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	pushed := git(t, r.repo, "rev-parse", "topic")
	commit(t, r.repo, "more.txt", "not pushed\n")
	local := git(t, r.repo, "rev-parse", "topic")
	check := func(forced, source op.Source, head string) {
		t.Helper()
		finished := r.panel().finish(op.OpenChange{PR: "1", Tier: op.TierDocs, Source: forced})
		r.want(finished, "[mode,source,head_sha,outcome,event,next]", reviewJSON("self", source, head, "clean", []string{}))
		r.refusal("post_review", op.PostReview{Run: finished.Get("run").Str, Event: op.EventComment}, op.CodeRunNotReady, "never posted")
	}
	check("", op.SourceWorkspace, local)
	check(op.SourcePRHead, op.SourcePRHead, pushed)
	git(t, r.repo, "switch", "--quiet", "main")
	check("", op.SourcePRHead, pushed)
	git(t, r.repo, "worktree", "add", "--quiet", filepath.Join(tempDir(t), "other"), "topic")
	check("", op.SourceWorkspace, local)
	r.wantPosted(0)
}

func TestReviewSharesOutManyFindings(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	var claims []reviewClaim
	for i := range 13 {
		claims = append(claims, reviewAt(i+1, op.Low, 80).by([]op.Lens{op.LensInstructions, op.LensBugs, op.LensState}[i%3]))
	}
	p := r.panel(claims...)
	res := r.do(op.OpenChange{Mode: op.ModeReview, PR: "1", Tier: op.TierSmall, TicketText: "Spell it."})
	ticket := res.Get(`assignments.#(lens=="ticket-alignment").assignment`).Str
	r.do(op.ReadSource{Assignment: ticket, Page: 1})
	r.refusal("submit_report", op.SubmitReport{Assignment: ticket, Summary: "None."}, op.CodeLensDuty, "ticket_scope")
	res = r.do(op.SubmitReport{Assignment: ticket, Summary: "None.", TicketScope: &op.TicketScope{Unreadable: "It is only a title."}})
	run := res.Get("run").Str
	for _, open := range r.take(res.Get("next.0")).Get("assignments.#.assignment").Array() {
		p.work(open.Str)
	}
	verifiers := r.take(r.refusal("finish_change", op.FinishChange{Run: run}, op.CodeRunUnscored, "13").Get("fix"))
	r.want(verifiers, "assignments.#.role", `["verify","verify"]`)
	finished := p.follow(verifiers)
	r.want(finished, "[event,counts.note,ticket.status]", `["APPROVE",13,"fetch_failed"]`)
	r.wantIn(r.post(finished).Body, "The ticket could not be read: It is only a title.", "`calc.txt:13`")
}
