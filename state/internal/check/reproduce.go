package check

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// keptLog is how much of a failure's output a finding keeps.
const keptLog = 1500

// A Defect is where a finding is to be reproduced. The caller vouches that the code is the user's own.
type Defect struct {
	// Commit is a full id, and may be a snapshot.
	Commit string
	// OtherTests reproduced other findings. One fixer may have to add them all.
	OtherTests []op.TestFile
}

// Reproduce runs req's check without req's files, where it must pass, and with
// them, where one of their tests must fail. If so, it also returns what the finding
// keeps. A request that could prove nothing is refused. The result's Next is the caller's to fill.
func (r *Runner) Reproduce(ctx context.Context, req op.ProveFinding, defect Defect) (op.ReproductionResult, *op.Reproduction, error) {
	res := op.ReproductionResult{ID: req.ID}
	req.Check = strings.TrimSpace(req.Check)
	unnamed := req
	unnamed.Check = ""
	unnamed.Files = nil // too long to send back
	retry := again(unnamed, req.Assignment, "check")
	retry.Needs = append(retry.Needs, "files")
	if err := r.runsTests(req.Check, retry); err != nil {
		return res, nil, err
	}
	tree, err := r.Repo.TreeAt(ctx, defect.Commit, "")
	if err != nil {
		return res, nil, err
	}
	files, err := r.newTests(req, tree, defect)
	if err != nil {
		return res, nil, err
	}
	tests := testsIn(files)
	call := r.focus(req.Check, tests)
	r.sweep(ctx)
	// One checkout serves both sides, since the second only adds to the first.
	err = r.at(ctx, defect.Commit, "without the test", func(at site) {
		res.WithoutTest = r.buildAndRun(ctx, at, r.control(call, tests, tree)...)
		if len(res.WithoutTest) > 0 && last(res.WithoutTest).Outcome != op.EndPassed {
			return
		}
		at.where = "with the test"
		res.WithTest = r.buildAndRun(ctx, at.with(files, os.O_EXCL), call)
	})
	if err != nil {
		return res, nil, err
	}
	res.Reason, res.Why = judgeTest(res.WithoutTest, res.WithTest, tests)
	res.Reproduced = res.Reason == op.TestFails
	var kept *op.Reproduction
	if res.Reproduced {
		log := cutMiddle(last(res.WithTest).Log, keptLog)
		kept = &op.Reproduction{Commit: defect.Commit, Check: req.Check, Command: call.args, Files: files, Log: log}
		res.Notes = []string{"Read the log: the test must fail as the finding says. If it does not, hand in a better one, which replaces it."}
	}
	r.fit(res.WithoutTest)
	r.fit(res.WithTest)
	return res, kept, nil
}

// control returns what must pass before the tests are added: the same call, if
// that can run without them. One that names the new files cannot. It runs nothing
// else, so it needs no control if its output will say which test failed.
func (r *Runner) control(call invocation, tests testSet, tree *gitrepo.Tree) []invocation {
	isNew := func(path string) bool { return path != "." && !tree.Holds(path) }
	switch {
	case !slices.ContainsFunc(call.paths, isNew):
		return []invocation{call}
	case len(tests.names) == 0:
		return []invocation{r.whole(call.check)}
	}
	return nil
}

// judgeTest says what the runs show. The last of them decides.
func judgeTest(without, with []op.CheckRun, tests testSet) (op.ReproductionReason, string) {
	run := last(slices.Concat(without, with))
	fact := "With the test, " + describe(run)
	if len(with) == 0 {
		fact = "Without the test, " + describe(run)
	}
	switch {
	case !concluded(run):
		return op.TestInconclusive, fact + ", which is neither a pass nor a failure."
	case len(with) == 0:
		return op.TestFailsAlready, fact + " already, so it can show nothing. Judge by reading, and say so. " + lackingAdvice
	case run.Outcome == op.EndPassed:
		return op.TestPasses, fact + ": the code does what the test expects, or the check does not run that file."
	case run.Name == build || unbuilt().MatchString(run.Log):
		return op.TestDoesNotBuild, fact + " because the test does not build. Mend it, using only what the code has today."
	case len(tests.names) > 0 && !tests.failedIn(run.Log):
		return op.TestNotRun, fact + ", but its output shows none of your tests failing. " +
			"Read the log: the file may not have loaded. " + lackingAdvice
	}
	return op.TestFails, fact + ", and the failure is the test's."
}
