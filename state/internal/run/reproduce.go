package run

import (
	"context"
	"strings"

	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/worker"
	"github.com/finecomb/finecomb/state/op"
)

// Reproducible implements worker.Job. The test runs on the frozen code.
func (j *job) Reproducible(_ context.Context, checks *check.Runner, id string) (worker.Reproducible, error) {
	r := j.run
	if err := r.mayRunChecks(checks, j.work.ID); err != nil {
		return worker.Reproducible{}, err
	}
	batch := r.batchOf(j.work)
	f := finding.Find(batch, id)
	if f == nil {
		return worker.Reproducible{}, op.Refuse(op.CodeOutOfScope, showFindings(j.work),
			"%.80q is not yours to judge; yours are %s", id, strings.Join(finding.IDs(batch), ", "))
	}
	return worker.Reproducible{Row: f, Commit: r.Tip(), All: r.Findings, Save: j.Save}, nil
}
