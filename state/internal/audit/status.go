package audit

import (
	"cmp"
	"context"

	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/op"
)

// Status says where the audit stands, if there is one, and what comes next.
func Status(ctx context.Context, env Env, _ op.Status) (op.StatusResult, error) {
	res := op.StatusResult{Root: env.Repo.Root}
	var err error
	_, res.Branch, err = env.Repo.Head(ctx)
	if err != nil {
		return res, err
	}
	if _, exists, err := env.Files.Text(record.DefinitionPath); err != nil || !exists {
		res.Next = []op.Step{SetupStep()}
		return res, cmp.Or(err, env.checkedOut(ctx))
	}
	a, err := Load(ctx, env)
	if err != nil {
		return res, err
	}
	s, err := a.Take(ctx, snapshot.Want{Totals: true})
	if err != nil {
		return res, err
	}
	res.Audit, err = a.progress(ctx, s)
	if err != nil {
		return res, err
	}
	for _, b := range s.Blocks {
		if summary := summarize(b); summary.Open > 0 || b.Status != op.Todo && b.Status != op.Closed {
			res.Blocks = append(res.Blocks, summary)
		}
	}
	for _, w := range a.open() {
		res.Assignments = append(res.Assignments, w.Info())
	}
	a.noteDenials()
	res.Notes = a.damageNotes()
	res.Next, err = a.next(ctx)
	return res, err
}

// damageNotes warn that a read-only result lacks what could not be read.
func (a *Audit) damageNotes() []string {
	if len(a.Damage) > 0 {
		a.note("Left out as unreadable: %s (%d in all; check lists them).", a.Damage[0], len(a.Damage))
	}
	return a.notes
}

func (a *Audit) progress(ctx context.Context, s *snapshot.Snapshot) (*op.AuditStatus, error) {
	p := &op.AuditStatus{
		Project: a.project(), Scope: a.Def.Scope, Blocks: len(s.Blocks),
		Findings: len(s.Register), FixDebt: len(snapshot.Debt(a.Def, s.Register)),
	}
	for _, b := range s.Blocks {
		switch b.Status {
		case op.Closed:
			p.Closed++
		case op.Blocked:
			p.Blocked++
		}
	}
	for _, f := range s.Register {
		if f.IsOpen() {
			p.Open.Add(f.Severity)
		}
	}
	var err error
	p.Totals, err = totals(ctx, s, s.Whole.Unowned())
	return p, err
}

func summarize(b *snapshot.Block) op.BlockSummary {
	summary := op.BlockSummary{ID: b.ID, Title: b.Title, Phase: *b.Phase, Status: b.Status, Open: len(b.Open()), Note: b.Entry.Note()}
	if b.HasManifest {
		summary.Manifest = b.ManifestPath()
	}
	for _, r := range b.Reports {
		if r.Name.Role != "" {
			summary.Reports = append(summary.Reports, r.Label)
		}
	}
	return summary
}
