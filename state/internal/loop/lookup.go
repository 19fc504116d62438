package loop

import (
	"context"
	"errors"
	"slices"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/op"
)

// Status adds to a status one loop, or all that are under way. It returns their steps.
func (ls *Loops) Status(ctx context.Context, name string, res *op.StatusResult) (steps []op.Step, err error) {
	names := []string{name}
	if name == "" {
		names = Names(ls.root())
	}
	for _, each := range names {
		s, err := ls.existing(ctx, each)
		if _, refused := errors.AsType[*op.RefusedError](err); refused && name == "" {
			res.Notes = append(res.Notes, "Loop "+each+" is left out: "+err.Error())
			continue
		} else if err != nil {
			return nil, err
		}
		if s.Receipt != nil && name == "" {
			continue
		}
		steps = append(steps, s.next(ctx)...)
		res.Loops = append(res.Loops, s.summary())
		res.Assignments = append(res.Assignments, s.workers()...)
		res.Notes = append(res.Notes, s.notes...)
	}
	return steps, nil
}

// all returns a loop's findings as they stand, with those that its runs still hold.
func (s *session) all(ctx context.Context) ([]*finding.Finding, error) {
	if !s.current().over() {
		pending, err := s.pending(ctx)
		if err != nil {
			return nil, err
		}
		s.adopt(pending)
		s.absorb()
	}
	slices.SortStableFunc(s.findings, finding.Compare)
	return s.findings, nil
}

// View returns a loop in full.
func (ls *Loops) View(ctx context.Context, name string) (v op.LoopView, err error) {
	s, err := ls.existing(ctx, name)
	if err != nil {
		return v, err
	}
	v.LoopSummary = s.summary()
	v.Next = s.next(ctx)
	all, err := s.all(ctx)
	v.Findings = finding.Views(all)
	v.Notes = s.notes
	return v, err
}

// ListFindings lists the findings of all of a loop's rounds, worst first.
func (ls *Loops) ListFindings(ctx context.Context, req op.ListFindings) (res op.FindingsResult, err error) {
	s, err := ls.existing(ctx, req.Loop)
	if err != nil {
		return res, err
	}
	all, err := s.all(ctx)
	if err != nil {
		return res, err
	}
	if i := slices.IndexFunc(req.IDs, func(id string) bool { return finding.Find(all, id) == nil }); i >= 0 {
		return res, op.Refuse(op.CodeFindingUnknown, op.Do(op.ListFindings{Loop: s.Name}, "List the loop's findings."),
			"loop %s has no finding %.80q", s.Name, req.IDs[i])
	}
	res.Findings = finding.Listed(all, req, ls.Home.Repo.Name(req.File))
	return res, nil
}

// Holder returns the loop that has a finding on record, or "".
func (ls *Loops) Holder(ctx context.Context, id string) (holder string) {
	for _, name := range Names(ls.root()) {
		// A loop that cannot be read holds nothing, and asking for it says why.
		_ = ls.Store.View(ctx, func(tx *store.Tx) error {
			l, err := files{tx}.load(name)
			if err == nil && l.finding(id) != nil {
				holder = name
			}
			return err
		})
	}
	return holder
}
