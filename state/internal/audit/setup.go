package audit

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/report"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

// Setup creates the record if there is none, and amends what is given.
func Setup(ctx context.Context, env Env, req op.Setup) (op.WrittenResult, error) {
	env.Files.Create(filepath.Base(env.Repo.Root), req)
	a, err := Load(ctx, env)
	if err != nil {
		return op.WrittenResult{}, err
	}
	file := a.Def.File()
	for _, setting := range [][2]string{{"project", req.Project}, {"lang", req.Lang}, {"cli", req.CLI}, {"fix_gate", req.FixGate}} {
		if value := strings.TrimSpace(setting[1]); value != "" {
			file.Set(setting[0], value)
		}
	}
	if req.Gates != nil {
		file.Set("gates", req.Gates)
	}
	if req.ReadableLines > 0 {
		file.Set("readable_lines", req.ReadableLines)
	}
	if req.Scope != nil && len(req.Scope.Paths) == 0 {
		file.Delete("scope")
	} else if req.Scope != nil {
		file.Set("scope", op.Scope{Paths: a.Repo.RelativeAll(req.Scope.Paths), Reason: req.Scope.Reason})
	}
	if err := a.redefine(ctx, file, op.Do(op.Setup{}, "Call again with scope corrected.", "scope")); err != nil {
		return op.WrittenResult{}, err
	}
	if text := strings.TrimSpace(strings.ReplaceAll(req.Invariants, "\r\n", "\n")); text != "" {
		a.SetText(record.InvariantsPath, text+"\n")
	}
	a.Scaffold()
	a.noteDenials()
	return a.written(ctx)
}

// redefine puts an amended definition in place, unless that trips a gate which
// the old one did not. retry is the fix of a refusal.
func (a *Audit) redefine(ctx context.Context, file *ojson.Object, retry op.Step) error {
	if ojson.Line(file) == ojson.Line(a.Def.File()) {
		return nil
	}
	before, err := a.Take(ctx, snapshot.Want{Whole: true})
	if err != nil {
		return err
	}
	if err := a.Redefine(file); err != nil {
		return op.Refuse(op.CodeArgumentInvalid, retry, "%v", err)
	}
	a.EnsureEntries()
	after, err := a.Take(ctx, snapshot.Want{Whole: true})
	if err != nil {
		return err
	}
	problems := gate.Guard(after, gate.Define).Since(gate.Guard(before, gate.Define))
	return problems.WithFix(func(gate.Problem) op.Step { return retry }).Refuse()
}

func (a *Audit) written(ctx context.Context) (op.WrittenResult, error) {
	progress, err := a.commit(ctx, nil)
	return op.WrittenResult{Written: a.Changed(), Progress: progress}, err
}

// WriteManifest writes a block's manifest.
func (a *Audit) WriteManifest(ctx context.Context, req op.WriteManifest) (op.ManifestResult, error) {
	var res op.ManifestResult
	work, err := a.admit(req.Assignment, req)
	if err != nil {
		return res, err
	}
	def, err := a.block(req.Block)
	if err != nil {
		return res, err
	}
	retry := op.Do(op.WriteManifest{Block: def.ID}, "Write it again, saying more.", "why", "counts_as_finding", "hypotheses", "acceptance")
	if work != nil {
		retry = gate.WriteManifest(work)
		if work.Block != def.ID {
			return res, op.Refuse(op.CodeOutOfScope, retry, "this assignment is for block %s, not %s", work.Block, def.ID)
		}
		work.Reported = true
	}
	a.SetText(def.ManifestPath(), report.Manifest(a.Def.Lang, def.BlockDefinition, req))
	s, b, err := a.take(ctx, def.ID)
	if err != nil {
		return res, err
	}
	if len(b.Hypotheses) != len(req.Hypotheses) {
		return res, op.Refuse(op.CodeArgumentInvalid, retry,
			"hypotheses: each must be a sentence, and only %d of the %d are", len(b.Hypotheses), len(req.Hypotheses))
	}
	if err := guardBegun(s, b, gate.Manifest).WithFix(func(gate.Problem) op.Step { return retry }).Refuse(); err != nil {
		return res, err
	}
	res.Path = def.ManifestPath()
	res.Hypotheses = gate.HypothesisIDs(b.Hypotheses)
	res.Rest = new(op.Do(op.Hypotheses{Block: def.ID}, "List them all."))
	res.Progress, err = a.commit(ctx, work)
	return res, err
}

// guardBegun runs gates on a block as they will apply once it is begun.
func guardBegun(s *snapshot.Snapshot, b *snapshot.Block, w gate.Write) gate.Problems {
	defer func(status op.BlockStatus) { b.Status = status }(b.Status)
	if !b.Status.IsHunted() {
		b.Status = op.Running
	}
	return gate.Guard(s, w)
}
