package check

import (
	"context"
	"path"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/op"
)

// A reversal is the code without a fix, but with the fix's tests.
type reversal struct {
	commit string
	// files are those that were reverted, and tests those that the request named.
	files, tests []string
}

// revert makes a fix's reversal. The request has no say in what is kept: half a
// fix can break what neither side does, and so can an old test that the fix
// merely weakened. Every test stays as the fix has it, and all else goes back.
func (r *Runner) revert(ctx context.Context, req op.ProveFix, fix Fix) (reversal, error) {
	var rev reversal
	for _, typed := range req.TestFiles {
		rev.tests = append(rev.tests, r.Repo.Name(typed))
	}
	rev.tests = slices.Compact(slices.Sorted(slices.Values(rev.tests)))
	req.TestFiles = nil
	retry := again(req, req.Assignment, "test_files")
	if len(rev.tests) == 0 {
		return rev, op.Refuse(op.CodeArgumentMissing, retry, "test_files is empty")
	}
	present, err := r.Repo.FilesAt(ctx, fix.Commit, func(file string) bool { return slices.Contains(rev.tests, file) })
	if err != nil {
		return rev, err
	}
	// A script that a check's command names is part of the test.
	args := slices.Concat(r.conf.Commands(req.Check), r.conf.Checks[build], r.conf.Prepare)
	isTest := func(file string) bool {
		namedByCheck := slices.ContainsFunc(args, func(arg string) bool { return path.Clean(arg) == file })
		return file != fix.File && (filekind.IsTest(file) || namedByCheck)
	}
	rev.commit, rev.files, err = r.Repo.Graft(ctx, fix.Before, fix.Commit, isTest)
	if err != nil {
		return rev, err
	}
	for _, file := range rev.tests {
		if _, ok := present[file]; !ok {
			return rev, op.Refuse(op.CodeSourceUnknown, retry,
				"test_files: %q is no file of the fix %.12s; a test must come with its fix, or before it", file, fix.Commit)
		}
		if file == fix.File || slices.Contains(rev.files, file) {
			return rev, op.Refuse(op.CodeArgumentInvalid, retry,
				"test_files: %s is part of the fix. A test needs a file of its own, named like x_test.go, test_x.py or x.test.ts, or under tests/", inert.Name(file))
		}
	}
	if len(rev.files) == 0 {
		req.TestFiles = rev.tests
		req.Commit = ""
		return rev, op.Refuse(op.CodeEmptyDiff, again(req, req.Assignment, "commit"),
			"%.12s changes nothing but tests, so there is no fix to revert", fix.Commit)
	}
	return rev, nil
}
