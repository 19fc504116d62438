package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/state/op"
)

// These tests follow a finding that stays open: it is shown once, and counts at its worst.

// command runs another of finecomb's commands in the repository.
func (r *reviewRepo) command(args ...string) (said string, code int) {
	var out strings.Builder
	code = run(r.t.Context(), append(args, "--repo", r.dir), strings.NewReader(""), &out, &out)
	return out.String(), code
}

// runOf returns the id of the run to which an assignment belongs.
func runOf(assignment string) string {
	id, _, _ := strings.Cut(assignment, "-")
	return id
}

// declineAll plays a fixer that objects to every finding.
func (r *reviewRepo) declineAll(s *agenttest.Session) {
	id, _ := s.Assignment()
	listed, _ := r.command("call", "list_findings", fmt.Sprintf(`{"run":%q,"status":"open"}`, runOf(id)))
	for _, finding := range gjson.Get(listed, "findings.#.id").Array() {
		s.Call("set_finding", op.SetFinding{Assignment: id, IDs: []string{finding.Str}, Status: op.Rejected, Reason: "It is meant to."})
	}
	s.Work(r.t)
}

// graded returns the usual defect with another severity and claim.
func graded(severity op.Severity, claim string) op.ReportedFinding {
	defect := agenttest.Defect
	defect.Severity = severity
	defect.Claim = claim
	return defect
}

func TestFindingThatIsFiledAgainShowsOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	r := newReviewRepo(t)
	r.script = func(s *agenttest.Session) { s.Work(t, agenttest.Defect) }
	r.review("--depth quick", exitFindings, op.RoleReviewer)
	r.write("notes.txt", "Sums.\n")
	r.review("--depth quick --json", exitFindings, op.RoleReviewer)
	r.wantJSON("findings.#.history", `["still_open"]`)
	r.wantJSON("findings.#", "1")
}

func TestDeclinedFindingCountsAtItsWorst(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays several loops")
	}
	t.Run("if it repeats a lesser one", func(t *testing.T) {
		r := newReviewRepo(t)
		r.script = func(s *agenttest.Session) {
			switch id, role := s.Assignment(); role {
			case op.RoleReviewer:
				s.Work(t, graded(op.Medium, "Add is misnamed"), agenttest.Defect)
			case op.RoleVerify:
				lesser := op.Judgement{ID: runOf(id) + "-001", Verdict: op.RulingConfirmed, Evidence: "It subtracts."}
				worse := op.Judgement{ID: runOf(id) + "-002", Verdict: op.RulingConfirmed, Evidence: "It subtracts.", DupOf: lesser.ID}
				s.Call("judge_findings", op.JudgeFindings{Assignment: id, Verdicts: []op.Judgement{lesser, worse}})
				s.Work(t)
			default:
				r.declineAll(s)
			}
		}
		r.review("--json", exitFindings, op.RoleReviewer, op.RoleVerify)
		r.wantJSON("findings.#.severity", `["high"]`)
		r.review("--fix", exitFindings, op.RoleFix)
		r.wantText(r.stdout, "would record it as rejected: It is meant to.")

		r.write("notes.txt", "Sums.\n")
		r.script = func(s *agenttest.Session) { s.Work(t) }
		r.review("--depth quick --json", exitFindings, op.RoleReviewer)
		r.wantJSON("findings.#.severity", `["high"]`)
	})
	t.Run("if the panel has raised it", func(t *testing.T) {
		r := newReviewRepo(t)
		r.script = func(s *agenttest.Session) {
			if _, role := s.Assignment(); role == op.RoleFix {
				r.declineAll(s)
			} else {
				s.Work(t, graded(op.Medium, "Add subtracts"))
			}
		}
		panel := append(slices.Repeat([]op.Role{op.RoleReviewer}, 5), op.RoleVerify)
		r.review("--depth panel --json", exitFindings, panel...)
		r.wantJSON("findings.#.severity", `["high"]`)
		r.review("--depth panel --fix", exitFindings, op.RoleFix)
	})
}

func TestApplyWaitsForTheFixer(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays a loop")
	}
	r := newReviewRepo(t)
	defect := agenttest.Defect
	defect.Suggestion = new("func Add(a, b int) int { return a + b }")
	wantSource := func(want string) {
		if got, _ := os.ReadFile(filepath.Join(r.dir, defect.File)); string(got) != want {
			t.Errorf("the source is %q, want %q", got, want)
		}
	}
	r.script = func(s *agenttest.Session) {
		if _, role := s.Assignment(); role != op.RoleFix {
			s.Work(t, defect)
			return
		}
		if said, code := r.command("apply", "1"); code != 2 || !strings.Contains(said, op.CodeLeaseHeld) {
			t.Errorf("apply beside a fixer: exit %d: %s", code, said)
		}
		wantSource(agenttest.DefectSource)
		r.declineAll(s)
	}
	r.review("--depth quick --fix", exitFindings, op.RoleReviewer, op.RoleFix)
	if said, code := r.command("apply", "1"); code != 0 {
		t.Errorf("apply after the fixer: exit %d: %s", code, said)
	}
	wantSource(agenttest.FixedSource)
}

// One fixer has to add the tests of all findings, so no two may have the same path.
func TestTestsThatAreHandedInAtOnceDoNotClash(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs checks")
	}
	r := newReviewRepo(t)
	r.write(".finecomb/config.json", `{"format":1,"checks":{"test":["git","diff","--no-index","--quiet","tests","expected"]}}`)
	r.write("tests/old.txt", "Passes.\n")
	r.write("expected/old.txt", "Passes.\n")
	r.script = func(s *agenttest.Session) {
		id, role := s.Assignment()
		var proofs sync.WaitGroup
		for _, number := range []string{"-001", "-002"} {
			if role == op.RoleVerify {
				files := []op.TestFile{{Path: "tests/new.txt", Text: number}}
				call, _ := op.Marshal(op.ProveFinding{Assignment: id, ID: runOf(id) + number, Check: "test", Files: files})
				proofs.Go(func() { r.command("call", "prove_finding", string(call), "--allow-exec") })
			}
		}
		proofs.Wait()
		s.Work(t, agenttest.Defect, graded(op.High, "Add overflows"))
	}
	r.review("--allow-exec --json", exitFindings, op.RoleReviewer, op.RoleVerify)
	r.wantJSON("findings.#(reproduced==true)#|#", "1")
}
