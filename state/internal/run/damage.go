package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// This file says what a damaged record stops. Going on without it could end green, or let two writers into a checkout.

// Damaged refuses a file of a run that cannot be read.
func Damaged(path string, err error) error {
	if errors.Is(err, assignment.ErrNewerFormat) {
		return op.Refuse(op.CodeFormat, op.Do(op.Status{}, "Upgrade finecomb.").By(op.Person), "%s in the git directory: %v", path, err)
	}
	return op.Refuse(op.CodeUnreadable, wayPast(path), "%s in the git directory: %v", path, err)
}

// wayPast returns the step that gets past a damaged file at the least loss.
// A later review needs only a run's header and findings. Deleting a run closes those, so that is a person's step.
func wayPast(path string) op.Step {
	name, _, _ := strings.Cut(strings.TrimPrefix(path, Dir+"/"), "/")
	id := strings.TrimSuffix(name, ".json")
	why := "Restore the file, or review the change again, which keeps that run's open findings. If the run is unfinished, abandon it first."
	if path == headerPath(id) || path == findingsPath(id) {
		why = "Restore the file, or delete " + headerPath(id) + " to give up that run and its findings. Then review the change again."
	}
	return op.Do(op.OpenChange{}, why).By(op.Person)
}

// withOwnersWayOn adds to the advice on a damaged run how to free an owner that still needs it.
func (h *Header) withOwnersWayOn(err error) error {
	if refused, ok := errors.AsType[*op.RefusedError](err); ok && isDamage(err) && h.Fixable {
		refused.Refusals[0].Fix.Why += fmt.Sprintf(" After that review, delete %s so that %s can go on.", headerPath(h.ID), h.Owner)
	}
	return err
}

// isDamage reports whether an error is that of Damaged, for a file that no upgrade would read.
func isDamage(err error) bool {
	refused, ok := errors.AsType[*op.RefusedError](err)
	return ok && refused.Refusals[0].Code == op.CodeUnreadable
}

// DamageNote words the failure to load a run for a result that goes on without it.
func DamageNote(err error) string {
	refused, ok := errors.AsType[*op.RefusedError](err)
	if !ok {
		return err.Error()
	}
	first := refused.Refusals[0]
	return "A run cannot be read: " + first.Message + ". " + first.Fix.Why
}

// A damagedRun is one whose header cannot be read, so that nothing tells whose it is.
type damagedRun struct {
	id string
	// cause is the refusal that asking for the run gives.
	cause error
}

// Unlisted returns the runs that List leaves out, since their headers cannot be read. Loading one says what is wrong.
func (e *Engine) Unlisted(ctx context.Context) (ids []string, err error) {
	err = e.view(ctx, func(f files) error {
		ids = nil
		_, damaged, err := f.headersAndDamage()
		for _, run := range damaged {
			ids = append(ids, run.id)
		}
		return err
	})
	return ids, err
}

// MustNotHold refuses if a run that cannot be loaded, and so cannot be changed, may have
// a finding that must change. Later reviews would go on reading that row as it is.
func (e *Engine) MustNotHold(ctx context.Context, id string, damage error, mustChange func(*finding.Finding) bool) error {
	return e.view(ctx, func(f files) error {
		rows, err := f.findings(id)
		if err == nil && !slices.ContainsFunc(rows, mustChange) {
			return nil
		}
		if refused, ok := errors.AsType[*op.RefusedError](damage); ok && isDamage(damage) {
			refused.Refusals[0].Fix = wayPast(headerPath(id))
		}
		return damage
	})
}

// abandonDamaged ends a run that cannot be loaded whole, and those of its workers that can be read.
// It leaves the other files as they are, so a later review still gets the findings.
func (e *Engine) abandonDamaged(ctx context.Context, id string, abandon func(*Run) error) error {
	return e.update(ctx, func(f files) error {
		h, err := f.header(id)
		if err != nil {
			return err
		}
		ids, err := f.assignmentIDs(id)
		if err != nil {
			return err
		}
		r := &Run{Header: h}
		for _, id := range ids {
			if w, damage := f.assignment(id); damage == nil {
				r.Assignments = append(r.Assignments, w)
			}
		}
		if err := abandon(r); err != nil {
			return err
		}
		r.Fixing = false
		r.Outlined = false
		f.Remove(outlinePath(id))
		f.encode(headerPath(id), r.Header)
		for _, w := range r.Assignments {
			f.saveAssignment(w)
		}
		return nil
	})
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
		if refused, ok := errors.AsType[*op.RefusedError](run.cause); ok {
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
