package audit

import (
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/report"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// Submit ends an assignment whose duties are done. From here on its receipts and verdicts count.
func (j job) Submit(ctx context.Context, req op.SubmitReport) (op.SubmitResult, error) {
	a := j.audit
	work := j.work
	if err := a.Intact(); err != nil {
		return op.SubmitResult{}, err
	}
	unread, err := a.declaredUnread(ctx, work, j.block, req.Unread)
	if err != nil {
		return op.SubmitResult{}, err
	}
	req.Unread = unread
	if owed := gate.Duties(work, j.block, req); len(owed) > 0 {
		return op.SubmitResult{}, &op.RefusedError{Refusals: owed}
	}
	work.Report = assignment.Report{
		Path:           a.reportPath(work),
		Summary:        req.Summary,
		CoverageLimits: req.CoverageLimits,
		Acceptance:     req.Acceptance,
		Unread:         req.Unread,
		Tokens:         req.Tokens,
	}
	work.End(assignment.Submitted, a.Now, "")
	if err := a.conclude(ctx, work, j.block); err != nil {
		return op.SubmitResult{}, err
	}
	a.SaveAssignment(work)

	res := op.SubmitResult{Report: work.Report.Path, Block: work.Subject()}
	if res.Block != "" && work.Role != op.RolePlan {
		res.Status = a.State.Entry(j.block.ID).Status()
	}
	if work.Role == op.RoleVerify && res.Status == op.Hunted {
		a.note("Your verdicts are applied. The block stays hunted until the lead has judged the reports.")
	}
	a.note(assignment.Finished)
	res.Progress, err = a.commit(ctx, nil)
	return res, err
}

func (a *Audit) reportPath(work *assignment.Assignment) string {
	def := a.Def.Block(work.Block)
	if work.Role == op.RolePlan {
		return def.ManifestPath()
	}
	return def.ReportPath(snapshot.NameOf(work))
}

// declaredUnread checks the files that a worker says it left, and drops those
// that were in fact delivered.
func (a *Audit) declaredUnread(ctx context.Context, work *assignment.Assignment, b *snapshot.Block, unread []op.UnreadFile) ([]op.UnreadFile, error) {
	if len(unread) == 0 {
		return nil, nil
	}
	tree, err := a.Tree(ctx)
	if err != nil {
		return nil, err
	}
	var left []op.UnreadFile
	for _, u := range unread {
		u.Path = tree.Name(u.Path)
		switch s := work.Source(u.Path); {
		case s == nil && !tree.Has(u.Path):
			return nil, op.Refuse(op.CodeArgumentInvalid, gate.Submit(work, b),
				"unread: %q is not a file of the reading list; give its full path", u.Path)
		case s == nil || !s.Owed():
		case work.Role != op.RoleHunter:
			fix := work.Step(op.ReadSource{Assignment: work.ID, Page: work.PendingPages()[0].From},
				"Read the rest, or ask the lead for a narrower range.")
			return nil, op.Refuse(op.CodeUndelivered, fix, "a fix is judged on its whole diff: %q cannot be left unread", u.Path)
		default:
			left = append(left, u)
		}
	}
	return left, nil
}

// conclude does what follows from a role's report.
func (a *Audit) conclude(ctx context.Context, work *assignment.Assignment, b *snapshot.Block) error {
	switch work.Role {
	case op.RolePlan:
		return nil
	case op.RoleFix:
		if err := a.concludeFix(ctx, work, b); err != nil {
			return err
		}
	case op.RoleVerify, op.RoleFixReview:
		reopened, err := a.rule(ctx, work, b, false)
		if err != nil {
			return err
		}
		if err := a.reanchor(ctx, work, reopened); err != nil {
			return err
		}
	}
	if err := a.render(ctx, work); err != nil {
		return err
	}
	switch {
	case work.Role == op.RoleFixReview, work.CatchUp:
		return a.settle(ctx, work)
	case work.Role == op.RoleHunter && b.Status == op.Running && huntIsOver(work, b):
		return a.move(ctx, op.SetStatus{Block: b.ID, Status: op.Hunted})
	}
	return nil
}

func (a *Audit) concludeFix(ctx context.Context, work *assignment.Assignment, b *snapshot.Block) error {
	dirty, err := a.dirty(ctx)
	if err != nil {
		return err
	}
	if left := snapshot.Minus(dirty, work.Dirty); len(left) > 0 {
		fix := gate.Submit(work, b)
		fix.Why = "Commit these changes or undo them; then submit again."
		return op.Refuse(op.CodeDirtyTree, fix, "a reviewer sees only commits, and these files have uncommitted changes: %s", inert.Some(left))
	}
	work.Diff.Tip, _, err = a.Repo.Head(ctx)
	return err
}

// foundSomething reports whether any shard of a hunt has a finding that stands.
func foundSomething(work *assignment.Assignment, b *snapshot.Block) bool {
	return slices.ContainsFunc(slices.Concat(b.Findings, b.Unimported), func(f *finding.Finding) bool {
		return f.IsOpen() && slices.ContainsFunc(b.Shards(work), func(w *assignment.Assignment) bool { return slices.Contains(w.Findings, f.ID) })
	})
}

// huntIsOver reports whether every shard of a hunt has reported. If one was
// abandoned, the block stays running until another hunter has taken its lines.
func huntIsOver(work *assignment.Assignment, b *snapshot.Block) bool {
	return b.AllSubmitted(work) && !slices.ContainsFunc(b.Assignments, func(w *assignment.Assignment) bool {
		return w.Role == op.RoleHunter && w.State == assignment.Open
	})
}

// settle restamps the verified blocks whose last unread lines were just read,
// but for those in which a catch-up found something.
func (a *Audit) settle(ctx context.Context, work *assignment.Assignment) error {
	own, err := a.Ownership(ctx)
	if err != nil {
		return err
	}
	ids := slices.Clone(work.Blocks())
	for _, s := range work.Files {
		ids = append(ids, own.Owners()[s.Path]...)
	}
	s, err := a.Take(ctx, snapshot.Want{Blocks: ids})
	if err != nil {
		return err
	}
	for _, b := range s.Blocks {
		prints := b.Entry.Fingerprints()
		if !b.Status.IsVerified() || !b.Readable() || b.Read < b.Lines || prints.Files == b.Prints.Files || work.CatchUp &&
			foundSomething(work, b) {
			continue
		}
		prints.Files = b.Prints.Files
		if err := a.restampBlock(b, prints.Or(b.Prints), "its changed lines were read in assignment "+work.ID); err != nil {
			return err
		}
	}
	return nil
}

// render writes each block's report that an assignment has a part in.
func (a *Audit) render(ctx context.Context, work *assignment.Assignment) error {
	s, err := a.Take(ctx, snapshot.Want{Blocks: work.Blocks()})
	if err != nil {
		return err
	}
	for _, b := range s.Blocks {
		if err := a.renderReport(b, snapshot.NameOf(work)); err != nil {
			return err
		}
	}
	return nil
}

func (a *Audit) renderReport(b *snapshot.Block, name record.ReportName) error {
	in := report.Input{Lang: a.Def.Lang, Findings: map[string]op.Finding{}}
	for _, pass := range b.Passes(name) {
		part := *pass
		if len(pass.Across) > 0 {
			part.Files = slices.DeleteFunc(slices.Clone(pass.Files), func(s assignment.Source) bool { return !b.Owns.Match(s.Path) })
		}
		in.Passes = append(in.Passes, &part)
	}
	if b.Readable() {
		in.Unread = b.Unread()
	}
	for _, h := range b.Hypotheses {
		if answered, ok := snapshot.Answered(h, in.Passes); ok {
			in.Hypotheses = append(in.Hypotheses, answered)
		}
	}
	for _, f := range slices.Concat(b.Findings, b.Unimported) {
		in.Findings[f.ID] = f.Finding
	}
	path := b.ReportPath(name)
	old, _, err := a.Text(path)
	if err != nil {
		return err
	}
	a.SetText(path, report.Splice(old, report.Render(in)))
	if entry := a.State.Ensure(b.ID); !slices.Contains(entry.Reports(), path) {
		entry.Set("reports", append(entry.Reports(), path))
	}
	return nil
}
