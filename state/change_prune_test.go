package state_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state/op"
)

// These tests hold that deleting old runs changes no later answer.

func newPruneRepo(t *testing.T) *selfRepo {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	r.Write("new.txt", "wrong\n")
	r.Commit("Work")
	return r
}

// pruneFromAnotherBranch makes every run so far an old one, has them pruned, and comes back.
func (r *selfRepo) pruneFromAnotherBranch() {
	r.Git("checkout", "--quiet", "-b", "busy", "main")
	r.Write("busy.txt", "busy\n")
	last := r.review(r.openSmall(false), 0).Run
	r.repeatRun(last, len(selfMust(r.w().Runs(r.t.Context()))), 119)
	r.openSmall(false)
	selfWant(r.t, "files of a pruned run", selfMust(filepath.Glob(r.recordOf(last)+"*")), nil)
	selfWant(r.t, "removal", os.Remove(filepath.Join(r.Dir, "busy.txt")), nil)
	r.Git("checkout", "--quiet", "topic")
}

func (r *selfRepo) recordOf(run string) string {
	return filepath.Join(r.Dir, ".git", "finecomb-runs", run)
}

// rule makes a review whose reviewer rules on an earlier finding.
func (r *selfRepo) rule(id string, status op.PriorStatus) {
	opened := r.openSmall(false)
	r.reportVerdict(opened.Assignments[0].Assignment, id, status)
	selfWant(r.t, "the outcome of the ruling", r.finish(opened.Run, 90).Outcome, op.OutcomeClean)
}

func (r *selfRepo) reportVerdict(worker, id string, status op.PriorStatus) {
	w := r.w()
	selfMust(w.ReadSource(r.t.Context(), op.ReadSource{Assignment: worker, Page: 1}))
	prior := []op.PriorConcern{{URL: id, Status: status, Evidence: "Traced it."}}
	selfMust(w.SubmitReport(r.t.Context(), op.SubmitReport{Assignment: worker, Summary: "Read.", Prior: prior}))
}

func TestAnUndoneFixIsNoticedAfterPruning(t *testing.T) {
	r := newPruneRepo(t)
	filed := r.review(r.openSmall(false), 90, selfFinding("new.txt", 1, "wrong")).Run
	r.Write("new.txt", "wrong in another way\n")
	r.review(r.openSmall(false), 90)
	r.Write("new.txt", "right\n")
	r.Commit("Fix")
	r.rule(filed+"-001", op.PriorFixed)
	r.pruneFromAnotherBranch()

	for _, broken := range []string{"wrong\n", "wrong in another way\n"} {
		r.Write("new.txt", broken)
		run := r.openSmall(false).Run
		found := selfMust(r.w().ListFindings(t.Context(), op.ListFindings{Run: run})).Findings
		selfWant(t, "findings on "+broken, len(found), 1)
		// Its copy of the finding would give the next run the answer.
		selfWant(t, "removal", os.Remove(r.recordOf(run)+".json"), nil)
	}
}

func TestAnOldFixClosesNothingOnABranchThatLacksIt(t *testing.T) {
	r := newPruneRepo(t)
	filed := r.review(r.openSmall(false), 90, selfFinding("new.txt", 1, "wrong")).Run
	r.Git("branch", "stacked")
	r.Write("new.txt", "right\n")
	r.Commit("Fix")
	r.rule(filed+"-001", op.PriorFixed)
	r.later = 100 * 24 * time.Hour
	r.pruneFromAnotherBranch()

	r.Git("checkout", "--quiet", "stacked")
	found := selfMust(r.w().ListFindings(t.Context(), op.ListFindings{Run: r.openSmall(false).Run})).Findings
	selfWant(t, "findings", len(found), 1)
}

func TestATaskThatFixesLateIsRememberedAfterPruning(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := newSelfRepo(t)
	selfMust(r.w().RequireReviews(t.Context(), op.RequireReviews{Task: "7", Types: []string{"security"}}))
	assign := func() op.AssignmentInfo {
		req := op.PromptForRole{Role: op.RoleReviewer, Task: "7", Lens: "security"}
		return selfMust(r.w().PromptForRole(t.Context(), req)).Assignments[0]
	}
	r.Write("new.txt", "wrong\n")
	r.report(assign(), selfFinding("new.txt", 1, "wrong"))
	id := selfMust(r.w().ListFindings(t.Context(), op.ListFindings{Task: "7"})).Findings[0].ID
	r.later = 100 * 24 * time.Hour
	r.Write("new.txt", "right\n")
	r.reportVerdict(assign().Assignment, id, op.PriorFixed)
	r.Remove("new.txt")
	r.pruneFromAnotherBranch()

	r.Write("new.txt", "wrong\n")
	found := selfMust(r.w().ListFindings(t.Context(), op.ListFindings{Run: r.openSmall(false).Run})).Findings
	selfWant(t, "findings", len(found), 1)
}

func TestADismissalCanBeUndoneAfterPruning(t *testing.T) {
	r := newPruneRepo(t)
	ids := []string{r.review(r.openSmall(false), 90, selfFinding("new.txt", 1, "wrong")).Run + "-001"}
	selfMust(r.w().SetFinding(t.Context(), op.SetFinding{IDs: ids, Status: op.Deferred, Reason: "Not today."}))
	r.review(r.openSmall(false), 90)
	r.pruneFromAnotherBranch()

	selfMust(r.w().SetFinding(t.Context(), op.SetFinding{IDs: ids, Status: op.Open}))
	selfWant(t, "outcome", r.review(r.openSmall(false), 90).Outcome, op.OutcomeFindings)
}

func TestARulingOnAPacketOutlastsPruning(t *testing.T) {
	r := newPruneRepo(t)
	selfMust(r.w().RequireReviews(t.Context(), op.RequireReviews{Task: "7", Types: []string{"security"}}))
	found := []op.PacketFinding{{File: "new.txt", Line: 1, Priority: "P1", Category: "logic", Description: "It is wrong."}}
	packet := op.Packet{TaskID: "7", ReviewType: "security", Severity: op.GradeMajor, Summary: "Wrong.", Findings: found}
	stored := selfMust(r.w().StoreReview(t.Context(), op.StoreReview{Packet: &packet}))
	r.rule(stored.Findings[0].ID, op.PriorDeclined)
	r.review(r.openSmall(false), 90)
	r.pruneFromAnotherBranch()

	selfWant(t, "outcome", r.review(r.openSmall(false), 90).Outcome, op.OutcomeClean)
}

func TestPruningSparesARunWhoseHeaderItCannotRead(t *testing.T) {
	r := newPruneRepo(t)
	record := r.recordOf(r.review(r.openSmall(false), 90, selfFinding("new.txt", 1, "wrong")).Run)
	selfWant(t, "removal", os.Remove(record+".json"), nil)
	selfWant(t, "something in its place", os.Mkdir(record+".json", 0o777), nil)
	r.pruneFromAnotherBranch()

	_, err := os.Stat(filepath.Join(record, "findings.jsonl"))
	selfWant(t, "its findings", err, nil)
}

func TestTheSweepSparesARunThatItCannotLookUp(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there, nothing exists below a file")
	}
	r := newPruneRepo(t)
	r.openSmall(false)
	refs := r.Git("for-each-ref", "refs/finecomb")
	selfWant(t, "moving", os.Rename(r.recordOf(""), filepath.Join(t.TempDir(), "runs")), nil)
	r.Write(".git/finecomb-runs", "no folder")
	r.open(op.OpenChange{Head: "HEAD..HEAD"})
	selfWant(t, "refs", r.Git("for-each-ref", "refs/finecomb"), refs)
}
