package loop

import (
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/records"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// This file is the loop's side of the rule that only a ruling closes a finding.
// Package run has the rule, and brings other reviews' open findings into each round.

// Kept implements run.Keeper. The findings of a damaged loop are still open in its runs.
func (Source) Kept(in records.Checkout) ([]run.Kept, error) {
	var kept []run.Kept
	for _, l := range readable(in) {
		for _, f := range l.findings {
			kept = append(kept, run.Kept{Finding: outsideLoop(f)})
		}
	}
	return kept, nil
}

// outsideLoop returns a finding as other reviews take it. One that was approved, and
// that only its fixer has put aside, is deferred in the loop and still open to them.
func outsideLoop(f *finding.Finding) *finding.Finding {
	if f.Status != op.Deferred || f.Triage.Verdict != op.VerdictApply {
		return f
	}
	open := f.Clone()
	open.SetStatus(op.Open)
	open.SetDeferReason("")
	return open
}

// reopenUndone hands back to the fixers the findings whose fix has left the checkout.
func (s *session) reopenUndone(ctx context.Context) error {
	for _, at := range s.reachable() {
		fixed := s.fixesIn(at)
		if len(fixed) == 0 {
			continue
		}
		now, err := s.look(ctx, at)
		if err != nil {
			return err
		}
		undone, err := at.Undone(ctx, now.Manifest, fixed)
		if err != nil {
			return err
		}
		for _, f := range undone {
			f.Reopen()
			s.note("The fix of %s is no longer in %s, so it is open again.", f.ID, at.Name)
			if p := s.current().passOf(at.Name); p != nil {
				p.Fixed = slices.DeleteFunc(p.Fixed, func(id string) bool { return id == f.ID })
			}
		}
	}
	return nil
}

// fixesIn returns a repository's fixed findings, each with the snapshot in which
// it was found. It leaves out those that have come back as a finding of their own.
func (s *session) fixesIn(at *site) []run.Sighting {
	cameBack := map[string]bool{}
	for _, f := range s.findings {
		cameBack[f.Triage.Recurs] = true
	}
	var fixed []run.Sighting
	for _, r := range s.Rounds {
		p := r.passOf(at.Name)
		for _, f := range s.findings {
			if p != nil && f.Run == p.Run && f.Status == op.Fixed && !cameBack[f.ID] {
				fixed = append(fixed, run.Sighting{Finding: f, Commit: p.Snapshot})
			}
		}
	}
	return fixed
}

// billUnruled names the serious findings that the loop never took in: those of
// a void last round, and those that another review has filed meanwhile.
func (s *session) billUnruled(ctx context.Context, b bill, at *site) error {
	now, err := s.look(ctx, at)
	if err != nil {
		return err
	}
	unruled, err := at.Unruled(ctx, s.owner(), s.findings, now.Manifest)
	if len(unruled) > 0 {
		b.gap("Nobody has ruled on these findings in %s: %s.", at.Name, inert.Some(finding.IDs(unruled)))
	}
	return err
}

// mirror tells a repository that does not hold the loop's record what was ruled on its findings.
func (s *session) mirror(ctx context.Context, at *site) error {
	if at.Repo.Root == s.root() {
		return nil
	}
	var rows []*finding.Finding
	for _, f := range s.where(func(f *finding.Finding) bool { return f.Triage.Repo == at.Name }) {
		rows = append(rows, outsideLoop(f))
	}
	return at.Mirror(ctx, rows)
}
