package worker

import (
	"context"
	"strings"

	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// A Reproducible is a finding that a verifier may reproduce, on code that may be run.
type Reproducible struct {
	Row *finding.Finding
	// Commit is the code that the verifier judges.
	Commit string
	// All holds the findings of the same record.
	All []*finding.Finding
	// Save ends the call as Job.Save does, and keeps what was changed in Row.
	Save func(context.Context) (op.Progress, error)
}

// ProveFinding runs a verifier's test, and keeps it on the finding if it fails.
// It holds no lock while the check runs.
func ProveFinding(ctx context.Context, e Engine, checks *check.Runner, req op.ProveFinding) (op.ReproductionResult, error) {
	req.ID = strings.TrimSpace(req.ID)
	withFinding := func(use func(Reproducible) error) error {
		return e.AtWork(ctx, req.Assignment, req, func(job Job) error {
			subject, err := job.Reproducible(ctx, checks, req.ID)
			if err != nil {
				return err
			}
			return use(subject)
		})
	}
	var defect check.Defect
	err := withFinding(func(subject Reproducible) error {
		defect = check.Defect{Commit: subject.Commit, OtherTests: subject.otherTests()}
		return nil
	})
	if err != nil {
		return op.ReproductionResult{}, err
	}
	res, test, err := checks.Reproduce(ctx, req, defect)
	if err != nil {
		return res, err
	}
	err = withFinding(func(subject Reproducible) error {
		if test != nil {
			// Another verifier may have handed one in while the check ran.
			if err := check.MustNotClash(req, test.Files, subject.otherTests()); err != nil {
				return err
			}
			subject.Row.SetReproduction(*test)
		}
		progress, err := subject.Save(ctx)
		res.Next = progress.Next
		return err
	})
	return res, err
}

// otherTests returns the tests that reproduced the other open findings.
func (r Reproducible) otherTests() []op.TestFile {
	var files []op.TestFile
	for _, f := range r.All {
		if f.ID != r.Row.ID && f.IsOpen() && f.Reproduced {
			files = append(files, f.Reproduction.Files...)
		}
	}
	return files
}
