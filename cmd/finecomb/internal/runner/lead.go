package runner

import (
	"context"

	"github.com/finecomb/finecomb/state/op"
)

// The methods in this file serve a caller that takes the lead's steps itself.

// Work gives each open assignment to a fresh agent. If any had been begun it only
// abandons those, and the caller must ask for their replacements.
func (r *Runner) Work(ctx context.Context, open []op.AssignmentInfo) error {
	return r.workOpen(ctx, open)
}

// ReassignAbandoned opens new assignments for the work in a run that was abandoned.
func (r *Runner) ReassignAbandoned(ctx context.Context, run string) error {
	return (&changeWorkflow{box: r.Box, run: run}).reassignAbandoned(ctx)
}
