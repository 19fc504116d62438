package task

import (
	"cmp"
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/records"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// This file is the task's side of the rule that only a ruling closes a finding.
// Package run has the rule, and brings other reviews' open findings into each round.

// Kept implements run.Keeper.
func (Source) Kept(in records.Checkout) ([]run.Kept, error) {
	ids, err := files{in.Tx}.ids()
	if err != nil {
		return nil, err
	}
	var kept []run.Kept
	for _, id := range ids {
		t, err := files{in.Tx}.salvage(id)
		if err != nil {
			return nil, err
		}
		for _, f := range t.findings {
			kept = append(kept, run.Kept{Finding: f, Review: t.packetOf(f)})
		}
	}
	return kept, nil
}

// salvage is load for other reviews. Of a damaged task it returns just the findings,
// unless a packet's may be open: only the whole record says whose that is.
func (f files) salvage(id string) (*task, error) {
	t, damage := f.load(id)
	if damage == nil {
		return t, nil
	}
	rows, err := f.findings(id)
	mayBlock := func(row *finding.Finding) bool {
		return row.Run == "" && severe(row) && (row.IsOpen() || row.FixSeenIn() != "")
	}
	if err != nil || slices.ContainsFunc(rows, mayBlock) || f.hasLostFinding(id, rows) {
		return nil, damage
	}
	return &task{findings: rows}, nil
}

// hasLostFinding reports whether one of a task's reviews names a finding that is not among rows.
func (f files) hasLostFinding(id string, rows []*finding.Finding) bool {
	var reviews log[review]
	_ = reviews.read(f, pathOf(id, reviewsFile), func(review) error { return nil }) // it keeps the rows up to any damage
	recorded := setOf(finding.IDs(rows))
	return slices.ContainsFunc(reviews.rows, func(r review) bool {
		return slices.ContainsFunc(r.Findings, func(id string) bool { return !recorded[id] })
	})
}

// packetOf describes the packet that a finding came in, if other reviews should know of the finding.
func (t *task) packetOf(f *finding.Finding) *run.Header {
	r := t.roundOf(f)
	if r == nil || r.Run != "" || !severe(f) || f.FixSeenIn() == "" && !slices.Contains(t.stillOpen(r.Type), f) {
		return nil
	}
	return &run.Header{
		Phase: run.Closed,
		Owner: op.Owner{Task: t.ID, Round: r.Round},
		Subject: op.Subject{
			Mode:        op.ModeSelf,
			Source:      op.SourceWorkspace,
			Branch:      cmp.Or(r.Branch, t.Branch),
			BaseSHA:     t.Start,
			HeadSHA:     r.ReviewedSHA,
			SnapshotSHA: r.SnapshotSHA,
		},
	}
}

// roundOf returns the review that filed a finding, or nil if that was never finished.
func (t *task) roundOf(f *finding.Finding) *review {
	for i, r := range t.reviews.rows {
		if f.FoundIn != nil && r.Round == f.FoundIn.Round && slices.Contains(f.Reviewers, r.Type) {
			return &t.reviews.rows[i]
		}
	}
	return nil
}

// stillOpen returns the open P0 and P1 findings of a type that count today. Each
// round lists those of the round before, so the latest has them all. A strict
// task goes by its latest assignment, and by any packet since.
func (t *task) stillOpen(kind op.Lens) []*finding.Finding {
	counting := slices.Concat(t.foundIn(kind, t.latest(kind, false)), t.foundIn(kind, t.latest(kind, t.Strict)))
	return finding.Filter(t.findings, func(f *finding.Finding) bool {
		return severe(f) && f.IsOpen() && slices.Contains(counting, f)
	})
}

// undone returns the ids of the P0 and P1 findings that a review saw fixed, and whose fix is not in a source.
func (ts *Tasks) undone(ctx context.Context, t *task, in source) ([]string, error) {
	var fixed []run.Sighting
	for _, f := range t.findings {
		if !severe(f) || f.Unreviewed || f.FixSeenIn() == "" {
			continue
		}
		sighting := run.Sighting{Finding: f}
		if r := t.roundOf(f); r != nil {
			sighting.Commit = r.SnapshotSHA
		}
		fixed = append(fixed, sighting)
	}
	if len(fixed) == 0 || in.files == nil {
		return nil, nil
	}
	found, err := ts.runs.Undone(ctx, in.files, fixed)
	return finding.IDs(found), err
}

// reopenUndone returns the task with those findings open again whose fix has left the checkout.
func (ts *Tasks) reopenUndone(ctx context.Context, t *task, snapshot lazySnapshot) (*task, error) {
	if len(t.findings) == 0 {
		return t, nil
	}
	now, err := snapshot()
	if err != nil {
		return nil, err
	}
	ids, err := ts.undone(ctx, t, now)
	if err != nil || len(ids) == 0 {
		return t, err
	}
	return ts.edit(ctx, t.ID, func(t *task) error {
		t.reopen(ids)
		return nil
	})
}

func (t *task) reopen(ids []string) {
	for _, id := range ids {
		if f := t.finding(id); f != nil {
			f.Reopen()
			t.revive(f)
		}
	}
}

// afterPacket returns the findings that stay open through a new packet of a type.
// A packet carries no ids, so on a task that is not strict it rules on the
// findings of earlier packets, if the code has changed since those. snapshot is
// that code, and undone lists the findings whose flagged code is back in it.
func (t *task) afterPacket(kind op.Lens, now source, snapshot string, undone []string) []*finding.Finding {
	last := t.latest(kind, false)
	sameAsLast := last != nil && now.isAsReviewed(last)
	var kept []*finding.Finding
	for _, f := range t.stillOpen(kind) {
		r := t.roundOf(f)
		fromPacket := r != nil && r.Run == ""
		unchanged := sameAsLast || fromPacket && now.isAsReviewed(r) || slices.Contains(undone, f.ID)
		if t.Strict || !fromPacket || unchanged || f.NeedsPerson {
			kept = append(kept, f)
		} else {
			f.SetFixSeenIn(snapshot)
		}
	}
	return kept
}

// markUnruled gives each open finding that the record lacks to the type that
// must take it in: the one whose run has it already, or else the first.
func (s *survey) markUnruled(unruled []*finding.Finding) {
	for _, f := range unruled {
		kind := s.marks[0].kind
		if i := slices.IndexFunc(s.runs, func(view *run.View) bool { return view.Run == f.Run }); i >= 0 {
			kind = kindOf(s.runs[i])
		}
		if i := slices.IndexFunc(s.marks, func(m mark) bool { return m.kind == kind }); i >= 0 {
			s.marks[i].unruled = append(s.marks[i].unruled, f)
		}
	}
}
