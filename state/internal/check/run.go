package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// A Target is the code to check. Its commits are full ids.
type Target struct {
	// Commit is checked in a throwaway worktree; "" is the working tree itself.
	Commit string
	// Baseline, if set, is the commit to compare with.
	Baseline string
	// Start, if set, is the code before the fixes that the working tree holds.
	Start string
}

// Run runs the checks that req names, or else all. The result's Next is the caller's to fill.
func (r *Runner) Run(ctx context.Context, req op.RunChecks, t Target) (op.ChecksResult, error) {
	names, err := r.choose(req)
	if err != nil {
		return op.ChecksResult{}, err
	}
	r.sweep(ctx)
	res := op.ChecksResult{Baseline: t.Baseline}
	runAll := func(at site) {
		for _, name := range names {
			res.Checks = append(res.Checks, r.run(ctx, at, name))
		}
	}
	if t.Commit == "" {
		runAll(site{dir: r.Repo.Root, where: "in the working tree"})
		err = ctx.Err()
	} else {
		err = r.at(ctx, t.Commit, "under review", runAll)
	}
	if err != nil {
		return op.ChecksResult{}, err
	}
	res.Notes, err = r.compare(ctx, res.Checks, t)
	if ctx.Err() != nil {
		return op.ChecksResult{}, ctx.Err()
	} else if err != nil {
		res.Notes = append(res.Notes, "The baseline could not be checked: "+err.Error())
	}
	if t.Start != "" {
		if err := r.markRewritten(ctx, &res, t.Start, len(req.Checks) == 0); err != nil {
			return op.ChecksResult{}, err
		}
	}
	res.Passed = !slices.ContainsFunc(res.Checks, func(run op.CheckRun) bool {
		return run.Outcome != op.EndPassed || run.Rewritten != ""
	})
	r.fit(res.Checks)
	return res, nil
}

// markRewritten marks the checks that have changed since the fixes began. If all
// were asked for, it adds those that were deleted.
func (r *Runner) markRewritten(ctx context.Context, res *op.ChecksResult, start string, all bool) error {
	changed, err := r.rewritten(ctx, start)
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		res.Notes = append(res.Notes, "git has lost the code before the fixes, so whether they changed the checks is unknown.")
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		if _, exists := r.conf.Checks[name]; !exists && all {
			res.Checks = append(res.Checks, op.CheckRun{Name: name, Outcome: op.EndNotRun, Log: "This check was deleted."})
		}
	}
	for i := range res.Checks {
		run := &res.Checks[i]
		if files := changed[run.Name]; len(files) > 0 {
			run.Rewritten = inert.Some(files)
			res.Notes = append(res.Notes, fmt.Sprintf("The check %s was changed after the fixes began, in %s, so it says nothing of them.",
				run.Name, run.Rewritten))
		}
	}
	return err
}

// choose returns the names that a request means, each once.
func (r *Runner) choose(req op.RunChecks) ([]string, error) {
	if len(req.Checks) == 0 {
		return r.conf.CheckNames(), nil
	}
	var names []string
	for _, name := range req.Checks {
		name = strings.TrimSpace(name)
		if err := r.known(name, again(op.RunChecks{Assignment: req.Assignment}, req.Assignment, "checks")); err != nil {
			return nil, err
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// Outcomes returns runs as a record keeps them: the last of each name, without its log.
func Outcomes(runs []op.CheckRun) (kept []op.CheckRun) {
	for _, run := range runs {
		run.Log = ""
		kept = append(slices.DeleteFunc(kept, func(old op.CheckRun) bool { return old.Name == run.Name }), run)
	}
	return kept
}
