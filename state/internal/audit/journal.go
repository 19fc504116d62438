package audit

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/op"
)

// WriteJournal adds an entry to the journal.
func (a *Audit) WriteJournal(ctx context.Context, req op.WriteJournal) (op.Progress, error) {
	if a.Def.Block(req.Block) == nil {
		a.note("%q is not a block; the entry stands under that label.", req.Block)
	}
	if err := a.Log(a.Now, req.Block, req.Text); err != nil {
		return op.Progress{}, err
	}
	return a.commit(ctx, nil)
}

// Decide records a person's decision on a block. It lifts the loop signal for
// the round that it follows, and goes into the briefs of later rounds. With
// ids, it also rules on findings that a fixer has left for a person.
func (a *Audit) Decide(ctx context.Context, req op.Decide) (op.DecideResult, error) {
	var res op.DecideResult
	b, err := a.outline(req.Block)
	if err != nil {
		return res, err
	}
	res.Round = b.ReviewedRound()
	if req.Round != nil {
		res.Round = *req.Round
	}
	text, err := a.decideFindings(ctx, b, req)
	if err != nil {
		return res, err
	}
	if err := a.Record.Decide(a.Now, b.ID, res.Round, text); err != nil {
		return res, err
	}
	res.Progress, err = a.commit(ctx, nil)
	return res, err
}

// follows reports whether an entry was written at or after a moment. One in the
// future comes from another machine's clock, and no entry could follow it.
func (a *Audit) follows(e record.JournalEntry, moment time.Time) bool {
	return !e.At.Before(moment) || moment.After(a.Now)
}

// appraised reports whether the lead has written of the block since its
// verifier reported. The tool's own entries do not count.
func (a *Audit) appraised(b *snapshot.Block) (bool, error) {
	var since time.Time
	for _, w := range b.Submitted(op.RoleVerify) {
		since = w.Ended
	}
	entries, err := a.Journal()
	return slices.ContainsFunc(entries, func(e record.JournalEntry) bool {
		return e.Block == b.ID && a.follows(e, since) && !strings.HasPrefix(e.Text, restampEntry) && !spendEntry().MatchString(e.Text)
	}), err
}
