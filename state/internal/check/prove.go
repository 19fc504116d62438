package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// build is the check that must pass on both sides of a proof.
const build = "build"

// unbuilt matches what go test, cargo and pytest print when the tests did not
// compile or load. A build check that leaves the tests out would miss that.
var unbuilt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(FAIL\s+\S+ \[(build|setup) failed\]|error: could not compile |!+ Interrupted: \d+ errors? during collection)`)
})

// A Fix is the change from one commit to another. Both are full ids, and either
// may be a snapshot. The caller vouches that the code is the user's own.
type Fix struct {
	Before, Commit string
	// Start, if set, is the code that the fixer began with, which may lie earlier than Before.
	Start string
	// File is the finding's. It is never taken for a test, whatever its name.
	File string
	// Reproduction, if set, reproduced the finding. The fix must keep that test, and is judged by it.
	Reproduction *op.Reproduction
	// EarlierTests are the files that proved other fixes in Commit. They must still pass.
	EarlierTests []string
}

// Prove runs req's check at the fix, where it must pass, and with the fix
// reverted but its tests kept, where it must fail. A request that could prove
// nothing is refused. The result's Next is the caller's to fill.
func (r *Runner) Prove(ctx context.Context, req op.ProveFix, fix Fix) (op.ProofResult, error) {
	var none op.ProofResult
	req.Check = strings.TrimSpace(req.Check)
	if err := r.fitToProve(ctx, req, fix); err != nil {
		return none, err
	}
	var reproducing []op.TestFile
	if fix.Reproduction != nil {
		if err := r.mustKeepTest(ctx, req, fix); err != nil {
			return none, err
		}
		reproducing = fix.Reproduction.Files
		req.TestFiles = slices.Concat(req.TestFiles, pathsOf(reproducing))
	}
	rev, err := r.revert(ctx, req, fix)
	if err != nil {
		return none, err
	}
	if err := r.sameJudge(ctx, req, fix, rev); err != nil {
		return none, err
	}
	mustPass, mustFail, err := r.testsOfFix(ctx, fix, rev)
	if err != nil {
		return none, err
	}
	with := r.focus(req.Check, mustPass)
	without := r.focus(req.Check, mustFail)
	if !with.focused || !without.focused {
		// The side without the fix must run nothing that was not seen to pass.
		with = r.whole(req.Check)
	}
	r.sweep(ctx)
	res := op.ProofResult{
		ID: req.ID, Reverted: rev.files,
		FixProof: op.FixProof{Commit: fix.Commit, Check: req.Check, Command: with.args, TestFiles: rev.tests},
	}
	res.WithFix, err = r.trial(ctx, fix.Commit, "with the fix", with, reproducing)
	if err != nil {
		return none, err
	}
	if last(res.WithFix).Outcome == op.EndPassed {
		res.WithoutFix, err = r.trial(ctx, rev.commit, "without the fix", without, reproducing)
		if err != nil {
			return none, err
		}
	}
	res.Reason, res.Why = judge(res.WithFix, res.WithoutFix)
	// Any test of a whole check may tell a fix from its absence. Where the tests are given, it must be one of those.
	byName := len(mustFail.names) > 0 && (without.focused || fix.Reproduction != nil)
	if res.Reason == op.ProofHolds && byName && !mustFail.failedIn(last(res.WithoutFix).Log) {
		res.Reason = op.ProofRevertBroken
		res.Why = "Without the fix, " + describe(last(res.WithoutFix)) + ", but its output shows no test of " + inert.Some(mustFail.files) +
			" failing. Read the log: the file may not have loaded. Test through what existed before the fix."
	}
	res.Proven = res.Reason == op.ProofHolds
	if _, ok := r.conf.Checks[build]; res.Proven && !ok && !byName {
		res.Notes = append(res.Notes, "The project has no build check, so read the log: the failure must be the test's own, not the compiler's.")
	}
	r.fit(res.WithFix)
	r.fit(res.WithoutFix)
	return res, nil
}

// testsOfFix returns the tests that must pass with a fix, and those of which one must fail without it.
func (r *Runner) testsOfFix(ctx context.Context, fix Fix, rev reversal) (mustPass, mustFail testSet, err error) {
	all, err := r.filesAt(ctx, fix.Commit, slices.Concat(rev.tests, fix.EarlierTests))
	if err != nil {
		return mustPass, mustFail, err
	}
	if fix.Reproduction != nil {
		return testsIn(slices.Concat(all, fix.Reproduction.Files)), testsIn(fix.Reproduction.Files), nil
	}
	own := slices.DeleteFunc(slices.Clone(all), func(file op.TestFile) bool { return !slices.Contains(rev.tests, file.Path) })
	return testsIn(all), testsIn(own), nil
}

// runsTests refuses a name that is no check's, or is the build's. retry is the call without it.
func (r *Runner) runsTests(name string, retry op.Step) error {
	if err := r.known(name, retry); err != nil {
		return err
	}
	if name == build {
		return op.Refuse(op.CodeArgumentInvalid, retry, "the build check must pass on both sides of a proof; name the check that runs the test")
	}
	return nil
}

// fitToProve refuses a check that cannot prove a fix, or that the fixer may have written.
func (r *Runner) fitToProve(ctx context.Context, req op.ProveFix, fix Fix) error {
	name := req.Check
	req.Check = ""
	retry := again(req, req.Assignment, "check")
	if err := r.runsTests(name, retry); err != nil {
		return err
	}
	if r.pinned {
		return nil
	}
	var saved [2]config.Config
	for i, commit := range []string{fix.Before, fix.Commit} {
		files, err := r.Repo.FilesAt(ctx, commit, func(path string) bool { return path == config.Path })
		if err != nil {
			return err
		}
		saved[i], _ = config.Parse(files[config.Path]) // one that is missing or damaged has no checks
	}
	if len(saved[0].Checks)+len(saved[1].Checks) == 0 {
		return nil // git has nothing to compare with
	}
	used := func(c config.Config) string { return fingerprint(c.Commands(name), c.Checks[build], c.Prepare) }
	if used(saved[0]) != used(r.conf) {
		return op.Refuse(op.CodeExecConfigChanged, retry,
			"in %s, the commands for %s, build and prepare are not those from before the fix, and a fix cannot choose how it is judged", config.Path, name)
	}
	return nil
}

// sameJudge refuses a proof by a check that the fix, or an earlier one of its
// fixer, has rewritten. A script may change only as one of the request's tests,
// if it is new or is a test by its path: it then runs on both sides.
func (r *Runner) sameJudge(ctx context.Context, req op.ProveFix, fix Fix, rev reversal) error {
	after, err := r.definitionsAt(ctx, fix.Commit)
	if err != nil {
		return err
	}
	for _, commit := range slices.Compact([]string{fix.Before, cmp.Or(fix.Start, fix.Before)}) {
		before, err := r.definitionsAt(ctx, commit)
		if errors.Is(err, gitrepo.ErrUnknownRevision) && commit != fix.Before {
			continue // history was rewritten since
		} else if err != nil {
			return err
		}
		for _, name := range []string{req.Check, build} {
			was := before[name]
			if was == nil {
				continue
			}
			changed := slices.DeleteFunc(was.ChangedIn(after[name]), func(file string) bool {
				return slices.Contains(rev.tests, file) && (was[file] == "" || filekind.IsTest(file))
			})
			if len(changed) > 0 {
				req.Check = ""
				return op.Refuse(op.CodeExecConfigChanged, again(req, req.Assignment, "check"),
					"the check %s is not as it was before the fix: %s changed, and a fix cannot choose how it is judged", name, inert.Some(changed))
			}
		}
	}
	return nil
}

// trial is buildAndRun in a fresh checkout of a commit, with some tests written over the commit's own.
func (r *Runner) trial(ctx context.Context, commit, where string, call invocation, tests []op.TestFile) (runs []op.CheckRun, err error) {
	err = r.at(ctx, commit, where, func(at site) { runs = r.buildAndRun(ctx, at.with(tests, os.O_TRUNC), call) })
	return runs, err
}

// buildAndRun runs the build check, if there is one, and then the calls, up to the first that does not pass.
func (r *Runner) buildAndRun(ctx context.Context, at site, calls ...invocation) []op.CheckRun {
	if _, ok := r.conf.Checks[build]; ok {
		calls = slices.Concat([]invocation{r.whole(build)}, calls)
	}
	var runs []op.CheckRun
	for _, call := range calls {
		runs = append(runs, r.exec(ctx, at, call.check, call.args))
		if last(runs).Outcome != op.EndPassed {
			break
		}
	}
	return runs
}

// lackingAdvice is for a check that fails where it had to pass.
const lackingAdvice = "Ignored files are not in its checkout; finecomb doctor says what a proof lacks."

func last(runs []op.CheckRun) op.CheckRun { return runs[len(runs)-1] }

// judge says what the runs show. The last of them decides.
func judge(with, without []op.CheckRun) (op.ProofReason, string) {
	run := last(slices.Concat(with, without))
	side := "Without the fix, "
	if len(without) == 0 {
		side = "With the fix, "
	}
	fact := side + describe(run)
	switch {
	case !concluded(run):
		return op.ProofInconclusive, fact + ", which is neither a pass nor a failure."
	case len(without) == 0:
		return op.ProofFailsWithFix, fact + ". Read the log. If it failed before the fix too, as run_checks shows, " +
			"this check can prove nothing: record the fix without a proof, and say so. " + lackingAdvice
	case run.Outcome == op.EndPassed:
		return op.ProofPassesWithout, fact + " too, so no test would notice the defect's return."
	case run.Name == build || unbuilt().MatchString(run.Log):
		return op.ProofRevertBroken,
			fact + " because the code does not build, and that shows no failing test. Test through what existed before the fix."
	}
	return op.ProofHolds, fact + "; with it, it passed."
}

// describe says how a run ended, as "test failed (exit 1)".
func describe(run op.CheckRun) string {
	text := run.Name + " " + map[op.Ending]string{
		op.EndPassed: "passed", op.EndFailed: "failed", op.EndTimedOut: "ran out of time", op.EndNotRun: "could not be run to its end",
	}[run.Outcome]
	if run.ExitCode != nil && *run.ExitCode != 0 {
		text += fmt.Sprintf(" (exit %d)", *run.ExitCode)
	}
	return text
}
