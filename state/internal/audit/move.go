package audit

import (
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/op"
)

// SetStatus moves a block, if the work that the status stands for was done.
func (a *Audit) SetStatus(ctx context.Context, req op.SetStatus) (op.SetStatusResult, error) {
	res := op.SetStatusResult{Block: req.Block, Status: req.Status}
	if err := a.Intact(); err != nil {
		return res, err
	}
	if err := a.move(ctx, req); err != nil {
		return res, err
	}
	var err error
	res.Progress, err = a.commit(ctx, nil)
	return res, err
}

// move changes a block's entry, or refuses.
func (a *Audit) move(ctx context.Context, req op.SetStatus) error {
	m, err := a.tryMove(ctx, req)
	if err != nil {
		return err
	}
	if err := m.problems.Refuse(); err != nil {
		return err
	}
	if m.acceptsEdits {
		const text = "closed with edits made since verification, on the strength of its fix review"
		a.note("Block %s %s.", req.Block, text)
		return a.Log(a.Now, req.Block, text)
	}
	return nil
}

// An attempt is a move that has been made in memory.
type attempt struct {
	after *snapshot.Snapshot
	// problems refuse it.
	problems gate.Problems
	// acceptsEdits says that it stamps changed files for which there are no receipts.
	acceptsEdits bool
	undo         func()
}

func (a *Audit) tryMove(ctx context.Context, req op.SetStatus) (attempt, error) {
	before, b, err := a.take(ctx, req.Block)
	if err != nil {
		return attempt{}, err
	}
	m := attempt{undo: a.State.Try(b.ID)}
	entry := a.State.Ensure(b.ID)
	to := req.Status
	writes := gate.Move
	switch {
	case to == op.Running:
		writes |= gate.Start
		entry.Set("started", a.stamp())
	case to == op.Closed:
		writes |= gate.Advance | gate.Close
	case to.IsHunted():
		writes |= gate.Advance
	}
	entry.Set("status", to)
	if _, measured := entry.ReadLines(); to.IsHunted() && b.Readable() && (!measured || !b.Status.IsHunted()) {
		entry.Set("read_lines", b.Size)
	}
	if to != b.Status && to.IsVerified() {
		m.acceptsEdits = stampMove(entry, b, to)
	}
	if to != b.Status && to == op.Closed {
		entry.Set("finished", a.stamp())
	}
	if note := strings.TrimSpace(req.Note); note != "" {
		entry.Set("note", note)
	}
	if req.Reports != nil {
		entry.Set("reports", declared(before, b, req.Reports))
	}
	m.after, _, err = a.TakeBlock(ctx, b.ID)
	if err != nil {
		return m, err
	}
	m.problems = gate.Guard(m.after, writes)
	if to == b.Status {
		m.problems = m.problems.Since(gate.Guard(before, writes))
	}
	return m, nil
}

// declared returns the entry's reports that exist, and the given ones.
func declared(s *snapshot.Snapshot, b *snapshot.Block, given []string) []string {
	reports := append([]string{}, slices.DeleteFunc(b.Entry.Reports(), func(r string) bool { return slices.Contains(b.MissingReports, r) })...)
	for _, typed := range given {
		if name := s.Tree.Name(typed); !slices.Contains(reports, name) {
			reports = append(reports, name)
		}
	}
	return reports
}

// stampMove takes the fingerprints of a move to verified or beyond. Closing
// stamps edited files only if someone has looked at the edits: receipts show
// that, and else a fix review stands for it, which the result reports.
func stampMove(entry *record.Entry, b *snapshot.Block, to op.BlockStatus) (onTrust bool) {
	old := b.Entry.Fingerprints()
	now := b.Prints
	if !b.Status.IsVerified() {
		entry.SetFingerprints(now)
		return false
	}
	kept := old.Or(now)
	if receipts := b.Readable() && b.Assigned(); to == op.Closed && (receipts || b.HasReport(op.RoleFixReview)) {
		onTrust = !receipts && kept.Files != now.Files
		kept.Files = now.Files
		kept.Refs = now.Refs
	}
	entry.SetFingerprints(kept)
	return onTrust
}
