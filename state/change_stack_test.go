package state_test

import (
	"testing"

	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/op"
)

// quick reviews the checkout against a base, with one reviewer who files these findings.
func (r *selfRepo) quick(base string, findings ...op.ReportedFinding) op.ChangeResult {
	r.t.Helper()
	return r.review(r.open(op.OpenChange{Base: base, Depth: op.DepthQuick}), 0, findings...)
}

// flaggedRepo is on topic, where a review has filed a finding on an edit that is committed, or not.
func flaggedRepo(t *testing.T, committed bool) (*selfRepo, op.ChangeResult) {
	t.Parallel()
	r := newSelfRepo(t)
	r.replace("calc.txt", "calc 20;", "wrong 20;")
	if committed {
		r.Commit("Break it")
	}
	return r, r.quick("main", selfFinding("calc.txt", 20, "wrong 20;"))
}

// wantCarried checks that a silent review against main still has the first one's finding.
func (r *selfRepo) wantCarried(first op.ChangeResult) {
	r.t.Helper()
	var ids []string
	for _, f := range r.quick("main").Findings {
		ids = append(ids, f.FirstID)
	}
	selfWant(r.t, "carried", ids, []string{first.Findings[0].ID})
}

// ruleFixed reviews the checkout against main, with a reviewer who rules that the first review's finding is fixed.
func (r *selfRepo) ruleFixed(first op.ChangeResult) {
	r.t.Helper()
	opened := r.open(op.OpenChange{Base: "main", Depth: op.DepthQuick})
	a := opened.Assignments[0]
	for page := range a.Pages {
		selfMust(r.w().ReadSource(r.t.Context(), op.ReadSource{Assignment: a.Assignment, Page: page + 1}))
	}
	ruling := op.PriorConcern{URL: first.Findings[0].ID, Status: op.PriorFixed, Evidence: "The row is right now."}
	report := op.SubmitReport{Assignment: a.Assignment, Summary: "Read it.", Prior: []op.PriorConcern{ruling}}
	selfMust(r.w().SubmitReport(r.t.Context(), report))
	selfWant(r.t, "after the ruling", r.finish(opened.Run, 0).Outcome, op.OutcomeClean)
}

func TestAFindingFollowsItsCommitsToAnotherBranch(t *testing.T) {
	skipIfShort(t)
	r, first := flaggedRepo(t, true)
	r.Git("switch", "--quiet", "--create", "final")
	r.add("more")
	selfWant(t, "a diff without those commits", r.quick("").Outcome, op.OutcomeClean)
	r.replace("calc.txt", "wrong 20;", "right 20;")
	r.Commit("Mend it")
	r.wantCarried(first)

	r.ruleFixed(first)
	r.on("topic", func() { r.wantCarried(first) })
	selfWant(t, "where the fix is", r.quick("main").Outcome, op.OutcomeClean)
}

func TestAFixThatIsNotCommittedCountsOnlyOnItsBranch(t *testing.T) {
	skipIfShort(t)
	r, first := flaggedRepo(t, true)
	r.Git("switch", "--quiet", "--create", "final")
	r.replace("calc.txt", "wrong 20;", "right 20;")
	r.ruleFixed(first)
	r.Commit("Mend it")
	r.on("topic", func() { r.wantCarried(first) })
	selfWant(t, "where the fix is", r.quick("main").Outcome, op.OutcomeClean)
}

func TestAFindingFollowsUncommittedWorkToAnotherBranch(t *testing.T) {
	skipIfShort(t)
	r, first := flaggedRepo(t, false)
	r.Git("switch", "--quiet", "--create", "final")
	r.Commit("Break it")
	r.wantCarried(first)
}

func TestAFindingOutlivesARenameWithARebase(t *testing.T) {
	skipIfShort(t)
	r, first := flaggedRepo(t, true)
	r.on("main", func() { r.add("later") })
	r.Git("branch", "--move", "renamed")
	r.Git("rebase", "--quiet", "main")
	r.replace("calc.txt", "wrong 20;", "other 20;")
	r.wantCarried(first)
}

func TestCommitsThatTheBaseLeavesOutAreSaidToTheEnd(t *testing.T) {
	skipIfShort(t)
	r := stackedRepo(t)
	finished := r.quick("")
	const want = `leaves out 2 commits already in "topic". For all the work, review with base "main".`
	selfMentions(t, finished.Notes, want)
	selfMentions(t, selfMust(r.w().ChangeReport(t.Context(), finished.Run)).Limits, want)
}

func TestAnotherBranchIsNoEditOfAReviewedOne(t *testing.T) {
	skipIfShort(t)
	r, first := flaggedRepo(t, true)
	edited := func() bool { return selfMust(r.w().ChangeReport(t.Context(), first.Run)).Findings[0].Edited }
	r.on("main", func() { selfWant(t, "edited, on main", edited(), false) })
	r.replace("calc.txt", "wrong 20;", "right 20;")
	selfWant(t, "edited", edited(), true)
	r.Git("switch", "--quiet", "--create", "final")
	selfWant(t, "edited, on a branch that goes on from it", edited(), true)
}

func TestSquashedCommitsAreNotedInACloneWithoutATrunk(t *testing.T) {
	skipIfShort(t)
	r := stackedRepo(t)
	r.on("main", func() {
		r.Git("merge", "--squash", "topic")
		r.Commit("Land")
	})
	ci := &selfRepo{Repo: gittest.New(t), t: t}
	ci.Git("remote", "add", "origin", r.Dir)
	ci.Git("fetch", "--quiet", "origin", "upper")
	ci.Git("checkout", "--quiet", "--detach", "FETCH_HEAD")
	ci.wantDiff("origin/main", "origin/main", "low1 low2 up", `2 commits already squashed or rebased into "origin/main"`)
}
