package state_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"

	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

// branchedShop is a shop whose block H1 is ready for a fixer, on a branch with a change to review.
func branchedShop(t *testing.T) *shop {
	t.Helper()
	s := newShop(t)
	s.imports(op.ImportDraft{Text: shopRow(1, "")}, "H1-001")
	s.ok(s.w.Abandon(t.Context(), op.Abandon{Assignment: s.hunter("H1"), Reason: "Its manifest is enough."}))
	s.replace(shopState, `"running"`, `"fixing"`)
	s.Commit("record")
	s.Git("switch", "--quiet", "--create", "work")
	s.Write("lib/b.go", s.Read("lib/b.go")+"line 31 of lib/b.go\n")
	s.Commit("change")
	return s
}

// another opens the checkout again, as a second server does. Its clock stands still.
func (s *shop) another() *state.Workspace {
	now := s.now
	w, err := state.Open(s.t.Context(), s.Dir, state.Options{
		Now:   func() time.Time { return now },
		Brief: func(op.Brief) (string, error) { return "Review.", nil },
	})
	s.ok(w, err)
	return w
}

func (s *shop) startLoop() (any, error) {
	return s.w.StartLoop(s.t.Context(), op.StartLoop{Name: "l", Preset: op.PresetLight, Base: "main"})
}

func (s *shop) auditFixer() (any, error) {
	return s.w.PromptForRole(s.t.Context(), op.PromptForRole{Role: op.RoleFix, Block: "H1"})
}

// loopReviewer starts a loop, and returns its one reviewer.
func (s *shop) loopReviewer() string {
	s.t.Helper()
	res, err := s.startLoop()
	s.ok(res, err)
	round, _ := res.(op.RoundResult)
	return round.Assignments[0].Assignment
}

// givesUp holds a lock file under the git directory, as a stuck process does,
// and checks that a call ends as record/busy after 30 seconds. It must run in a
// synctest bubble, where those pass at once.
func (s *shop) givesUp(lockFile string, call func() (any, error)) {
	s.t.Helper()
	lock := flock.New(filepath.Join(s.Dir, ".git", "finecomb", lockFile))
	s.ok(nil, lock.Lock())
	defer lock.Close()
	start := time.Now()
	s.refused(call, op.CodeBusy)
	s.same("the wait for "+lockFile, time.Since(start), 30*time.Second)
}

func TestEveryLockGivesUp(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := branchedShop(t)
		s.givesUp("writer.lock", s.auditFixer)

		opened, err := s.w.OpenChange(t.Context(), op.OpenChange{Base: "main"})
		s.ok(opened, err)
		s.givesUp("worktree-lock", func() (any, error) { return s.w.Run(t.Context(), opened.Run) })
		s.givesUp("runs/"+opened.Run+".lock", func() (any, error) {
			return s.w.PostReview(t.Context(), op.PostReview{Run: opened.Run})
		})

		s.loopReviewer()
		loopLocks, _ := filepath.Glob(filepath.Join(s.Dir, ".git", "finecomb", "loop-*.lock"))
		s.givesUp(filepath.Base(loopLocks[0]), func() (any, error) {
			return s.w.EndRound(t.Context(), op.EndRound{Loop: "l"})
		})
	})
}

func TestAnAuditsFixerBarsALoop(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := branchedShop(t)
		s.ok(s.auditFixer())
		s.refused(s.startLoop, op.CodeLeaseHeld)
		s.givesUp("lock", s.startLoop)

		for _, file := range []string{shopRegister, shopState, shopBlocks} {
			s.Write(file, "{ cut short")
			s.refused(s.startLoop, op.CodeLeaseHeld)
		}
		// If the fixer's own file is damaged, nobody can say that it has gone.
		assignments, _ := filepath.Glob(filepath.Join(s.Dir, "docs/review/assignments/*"))
		for _, file := range assignments {
			s.Write("docs/review/assignments/"+filepath.Base(file), "{ cut short")
		}
		s.refused(s.startLoop, op.CodeUnreadable)
	})
}

func TestADamagedRunBarsAFixerWhileItHasAWorker(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := branchedShop(t)
	reviewer := s.loopReviewer()
	id, _, _ := strings.Cut(reviewer, "-")
	header := ".git/finecomb-runs/" + id + ".json"
	whole, err := os.ReadFile(filepath.Join(s.Dir, header))
	s.ok(whole, err)
	s.Write(header, "{ cut short")
	s.refused(s.auditFixer, op.CodeUnreadable, id+".json")

	s.Write(header, string(whole))
	s.ok(s.w.Abandon(t.Context(), op.Abandon{Assignment: reviewer, Reason: "It died."}))
	s.Write(header, "{ cut short")
	s.ok(s.auditFixer())
}

func TestALoopsWorkerBarsAnAuditsFixer(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := branchedShop(t)
	ctx := t.Context()
	reviewer := s.loopReviewer()
	s.refused(s.auditFixer, op.CodeLeaseHeld, reviewer)

	s.ok(s.w.ReadSource(ctx, op.ReadSource{Assignment: reviewer}))
	found := s.report(reviewer, "lib/b.go", 31).Accepted[0].ID
	s.ok(s.w.SubmitReport(ctx, op.SubmitReport{Assignment: reviewer, Summary: "Read it."}))
	triaged, err := s.w.Triage(ctx, op.Triage{Loop: "l", Verdicts: []op.TriageVerdict{
		{ID: found, Verdict: op.VerdictApply, Class: op.Green, Evidence: "Traced it."},
	}})
	s.ok(triaged, err)
	fixer := triaged.Assignments[0].Assignment
	s.refused(s.auditFixer, op.CodeLeaseHeld, fixer)

	// Then the two workflows race for the free checkout, from two servers.
	requests := []op.PromptForRole{{Role: op.RoleFix, Block: "H1"}, {Role: op.RoleFix, Loop: "l"}}
	servers := []*state.Workspace{s.another(), s.another()}
	for range 5 {
		s.ok(s.w.Abandon(ctx, op.Abandon{Assignment: fixer, Reason: "Race again."}))
		results := make([]op.PromptResult, len(requests))
		errs := make([]error, len(requests))
		var race sync.WaitGroup
		for i, req := range requests {
			race.Go(func() { results[i], errs[i] = servers[i].PromptForRole(ctx, req) })
		}
		race.Wait()
		winners := slices.Concat(results[0].Assignments, results[1].Assignments)
		if len(winners) != 1 {
			t.Fatalf("%d fixers got in: %v", len(winners), errs)
		}
		s.says(errors.Join(errs...), op.CodeLeaseHeld)
		fixer = winners[0].Assignment
	}
}
