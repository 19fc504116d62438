package audit

import (
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

// excerptReach is how many lines around a finding its verifier or fixer is served.
const excerptReach = 15

func sourceOf(v assignment.Version) assignment.Source {
	return assignment.Source{Path: v.Path, Blob: v.Blob, Lines: v.Lines}
}

// preparePlan offers the planner the block's files, each from its start.
func (a *Audit) preparePlan(_ context.Context, o *order) error {
	share := o.block.Lines
	if share > a.Def.Ceiling {
		share = max(a.Def.Ceiling/len(o.block.Texts), 1)
	}
	for _, f := range o.block.Texts {
		s := sourceOf(f.Version)
		s.Listed = lines.Span(1, min(f.Lines, share))
		o.files = append(o.files, s)
	}
	return nil
}

// prepareHunt lists the lines that nobody was served; or all of them, on a
// first hunt or one that is asked to redo the work.
func (a *Audit) prepareHunt(ctx context.Context, o *order) error {
	b := o.block
	work := &o.work
	work.CatchUp = b.Status.IsVerified()
	left := b.HasUnserved()
	switch {
	case len(o.replaced) > 0:
		// What another shard has reported on is not served again.
		begun := slices.ContainsFunc(b.Shards(o.replaced[0]), func(w *assignment.Assignment) bool { return w.State == assignment.Submitted })
		work.Redo = !left || o.replaced[0].Redo && !begun
	case o.Restart || o.Preview && !left:
		work.Redo = true
	case b.HuntedOut():
		return op.Refuse(op.CodeNothingToDo, op.Do(op.Status{}, "Go on with the next step; to hunt the block again anyway, pass restart."),
			"block %s has been hunted, and has no unread line", b.ID)
	default:
		work.Redo = !left || !work.CatchUp && len(b.Submitted(op.RoleHunter)) == 0
	}
	// An earlier hunter's verdicts say nothing of the lines that it never saw.
	if !work.CatchUp {
		for _, h := range b.Hypotheses {
			work.Asked = append(work.Asked, h.Text)
		}
	}
	if b.Readable() {
		o.files, work.Unserved = huntList(b, work.Redo)
	} else {
		work.Agent = op.AgentMeasurer
	}
	if work.CatchUp || o.Preview || b.Status == op.Running && len(o.replaced) == 0 && b.Assigned() {
		return nil
	}
	return a.move(ctx, op.SetStatus{Block: b.ID, Status: op.Running})
}

// prepareCatchUp lists the changed lines of every block that was read and has
// no hunter at work.
func (a *Audit) prepareCatchUp(ctx context.Context, o *order) error {
	var err error
	o.snap, err = a.Take(ctx, snapshot.Want{Whole: true})
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, b := range o.snap.Blocks {
		busy := slices.ContainsFunc(a.open(), func(w *assignment.Assignment) bool { return w.Role == op.RoleHunter && w.Covers(b.ID) })
		// Claims do not say which lines they were made of, so any edit voids them.
		voided := b.Status.IsVerified() && b.HasUnserved() && b.Entry.Fingerprints().Or(b.Prints).Files != b.Prints.Files
		if busy || !b.Status.IsHunted() || !b.HasUnread() && !voided {
			continue
		}
		files, _ := huntList(b, false)
		for _, s := range files {
			if !listed[s.Path] {
				listed[s.Path] = true
				o.files = append(o.files, s)
			}
		}
		o.work.Across = append(o.work.Across, b.ID)
	}
	if len(o.work.Across) == 0 {
		return op.Refuse(op.CodeNothingToDo, op.Do(op.Status{}, "Go on with the next step; to hunt a block, name it."),
			"no block that was read has unread lines")
	}
	o.work.Block = o.work.Across[0]
	o.work.CatchUp = true
	return nil
}

// huntList returns a block's reading list, and its files that have no lines.
func huntList(b *snapshot.Block, whole bool) (files []assignment.Source, unserved []string) {
	texts := make([]string, len(b.Texts))
	for i, f := range b.Texts {
		texts[i] = f.Path
		s := sourceOf(f.Version)
		s.Read = f.Read
		switch {
		case whole:
			s.Require(lines.Span(1, f.Lines))
		case f.Read.Len() == f.Lines:
			continue
		default:
			s.Require(f.Unserved())
			if f.Before.Blob != "" {
				s.ShowChange(f.Before.Path, f.Before.Blob, f.Since)
			}
		}
		files = append(files, s)
	}
	return files, snapshot.Minus(b.Files, texts)
}

// prepareVerify hands over the findings without a verdict, or else all open ones.
func (a *Audit) prepareVerify(_ context.Context, o *order) error {
	b := o.block
	if !o.Preview && !b.Status.IsHunted() {
		return op.Refuse(op.CodeBlockStatus, gate.Hunt(b), "block %s is %s: there is nothing to verify before it is hunted", b.ID, b.Status)
	}
	if err := o.checkImported(); err != nil {
		return err
	}
	batch := b.Unjudged()
	if len(batch) == 0 && (o.Restart || !b.Status.IsVerified()) {
		batch = b.Open()
	}
	for _, h := range b.Unanswered() {
		o.work.Asked = append(o.work.Asked, h.Text)
	}
	o.handOver(batch)
	return nil
}

// checkImported refuses work on the register while the draft has more.
func (o *order) checkImported() error {
	if b := o.block; !o.Preview && b.DraftPending() {
		return op.Refuse(gate.CodeDraftPending, gate.Import(b),
			"block %s has drafted findings that are not in the register, and a %s assignment would miss them", b.ID, o.Role)
	}
	return nil
}

// handOver makes findings the batch, and the code around them the reading list.
func (o *order) handOver(batch []*finding.Finding) {
	for _, f := range batch {
		o.work.Batch = append(o.work.Batch, assignment.Item{ID: f.ID})
		shown := o.snap.Show(f)
		v, ok := snapshot.VersionOf(o.snap.Tree, shown.File)
		if !ok || !o.snap.Tree.Has(v.Path) {
			continue
		}
		i := slices.IndexFunc(o.files, func(s assignment.Source) bool { return s.Path == v.Path })
		if i < 0 {
			i = len(o.files)
			o.files = append(o.files, sourceOf(v))
		}
		line := min(max(shown.Line, 1), v.Lines)
		o.files[i].Listed = o.files[i].Listed.Union(lines.Span(line, line).Grow(excerptReach, v.Lines))
	}
}
