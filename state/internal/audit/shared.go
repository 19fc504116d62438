package audit

import (
	"context"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lease"
	"github.com/finecomb/finecomb/state/internal/records"
	"github.com/finecomb/finecomb/state/op"
)

// This file is what the audit shares with the other workflows in its checkout.

// Source is the audit's record as a records.Source.
type Source struct{}

// Verdicts implements records.Source. Every finding of the register counts.
func (Source) Verdicts(_ context.Context, in records.Checkout) []*finding.Finding {
	if !in.Tx.Exists(record.DefinitionPath) {
		return nil
	}
	rec, err := record.Load(record.Files{Tx: in.Tx}, in.Repo.Name)
	if err != nil {
		return nil
	}
	return rec.Register.Findings()
}

// Generated implements records.Source.
func (Source) Generated(in records.Checkout) []string {
	if !in.Tx.Exists(record.DefinitionPath) {
		return nil
	}
	return GeneratedPaths()
}

// verdictsOfOthers returns what the other workflows have ruled. It asks once for each call.
func (a *Audit) verdictsOfOthers(ctx context.Context) []*finding.Finding {
	if a.others == nil {
		in := records.Checkout{Repo: a.Repo, Tx: a.env.Files.Tx}
		a.others = new(a.env.Records.VerdictsOfOthers(ctx, in, Source{}))
	}
	return *a.others
}

// Team names a block's workers to the writer's lease.
func Team(block string) string { return "block " + block }

func asLeaseHolder(w *assignment.Assignment) lease.Worker {
	return lease.Worker{ID: w.ID, Role: w.Role, Team: Team(w.Block), For: "the audit's block " + w.Block}
}

// Fixers returns the audit's fixers that are at work. It reads only the
// assignments, so damage to the rest of the record hides none.
func (env Env) Fixers() ([]lease.Worker, error) {
	ids, err := env.Files.AssignmentIDs()
	if err != nil {
		return nil, err
	}
	var fixers []lease.Worker
	for _, id := range ids {
		w, err := env.Files.Assignment(id)
		if err != nil {
			return nil, err
		}
		if w.Role == op.RoleFix && w.StateAt(env.Now) == assignment.Open {
			fixers = append(fixers, asLeaseHolder(w))
		}
	}
	return fixers, nil
}
