package run

import (
	"errors"
	"fmt"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/op"
)

// This file says what a damaged record stops. Going on without it could end green, or let two writers into a checkout.

// Damaged refuses a file of a run that cannot be read. Deleting a run closes its findings, so that is a person's step.
func Damaged(path string, err error) error {
	if errors.Is(err, assignment.ErrNewerFormat) {
		return op.Refuse(op.CodeFormat, op.Do(op.Status{}, "Upgrade finecomb.").By(op.Person), "%s in the git directory: %v", path, err)
	}
	record := "that run's files"
	name, _, _ := strings.Cut(strings.TrimPrefix(path, Dir+"/"), "/")
	if id := IDOf(strings.TrimSuffix(name, ".json")); id != "" {
		record = headerPath(id)
	}
	why := "Restore the file, or delete " + record + " to give up that run and its findings. Then review the change again."
	return op.Refuse(op.CodeUnreadable, op.Do(op.OpenChange{}, why).By(op.Person), "%s in the git directory: %v", path, err)
}

// A damagedRun is one whose header cannot be read, so that nothing tells whose it is.
type damagedRun struct {
	id string
	// cause is the refusal that asking for the run gives.
	cause error
}

// mustHideNoFinding refuses if a damaged run has findings, since they may be of
// any branch. It names them for whoever deletes the run.
func (f files) mustHideNoFinding(damaged []damagedRun) error {
	for _, run := range damaged {
		rows, err := f.findings(run.id)
		if err != nil {
			return run.cause
		}
		var names []string
		for _, row := range rows {
			names = append(names, fmt.Sprintf("%s (%s, %s:%d)", row.ID, row.Severity, row.File, row.Line))
		}
		if len(names) == 0 {
			continue
		}
		var refused *op.RefusedError
		if errors.As(run.cause, &refused) {
			refused.Refusals[0].Message += fmt.Sprintf(". Its findings, in %s, may be open on any branch: %s", findingsPath(run.id), inert.Some(names))
		}
		return run.cause
	}
	return nil
}

// mustHideNoWorker refuses if a damaged run has an open assignment, since that
// worker may need this checkout. One whose workers have all ended stops nobody.
func (e *Engine) mustHideNoWorker(f files, damaged []damagedRun) error {
	for _, run := range damaged {
		ids, err := f.assignmentIDs(run.id)
		if err != nil {
			return err
		}
		for _, id := range ids {
			w, err := f.assignment(id)
			if err != nil || w.StateAt(e.Now()) == assignment.Open {
				return run.cause
			}
		}
	}
	return nil
}
