package audit

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/prose"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/report"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/check"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

func (a *Audit) renderBrief(ctx context.Context, work *assignment.Assignment, req op.PromptForRole) (string, error) {
	brief, err := a.brief(ctx, work)
	if err != nil {
		return "", err
	}
	if req.Preview {
		req.Preview = false
		req.Page = 0
		brief.Assignment = ""
		brief.Opener = req
	}
	text, err := a.env.Render(brief)
	if err != nil && brief.Template != "" {
		path := record.TemplatePath(work.Role)
		return "", op.Refuse(op.CodeTemplate,
			op.Do(op.PromptForRole{Role: work.Role, Block: work.Subject()}, "Correct "+path+", then ask again."), "%s: %v", path, err)
	}
	return text, err
}

func (a *Audit) project() string { return cmp.Or(a.Def.Project, filepath.Base(a.Repo.Root)) }

func (a *Audit) brief(ctx context.Context, work *assignment.Assignment) (op.Brief, error) {
	s, b, err := a.take(ctx, work.Block)
	if err != nil {
		return op.Brief{}, err
	}
	brief := op.Brief{
		Role: work.Role, Assignment: work.ID,
		Project: a.project(), Lang: a.Def.Lang, CLI: a.Def.CLI, Gates: a.Def.Gates,
		Checks: check.Names(a.Repo.Root, a.env.AllowExec), Ceiling: a.Def.Ceiling,
		Manifest: prose.Demote(strings.TrimSpace(b.ManifestText)), Block: b.BlockDefinition,
		Files: measured(s, b.Files), RefFiles: measured(s, b.RefFiles),
		Reading: work.BriefFiles(), Pages: len(work.Pages), Unserved: work.Unserved,
		Shard: work.Shard, Shards: work.Shards, CatchUp: work.CatchUp,
		NeedsSweep: gate.SweepDue(work, b), Sweep: b.SweepScript,
		Hypotheses: b.Hypotheses, Asked: gate.HypothesisIDs(gate.Unanswered(work, b)),
		NextID: record.FindingID(b.ID, b.NextNumber), Decisions: b.Decisions,
		Round: max(work.Round, 1), Scope: work.Scope,
		ReportPath:       a.reportPath(work),
		HunterReportPath: b.ReportPath(record.ReportName{Role: op.RoleHunter}),
		FixReportPath:    b.ReportPath(record.ReportName{Role: op.RoleFix, Round: work.Round}),
	}
	for _, id := range work.Across {
		if def := a.Def.Block(id); def != nil {
			brief.Across = append(brief.Across, def.BlockDefinition)
		}
	}
	if work.Role == op.RoleFixReview {
		brief.DiffRange = cmp.Or(work.Diff.Typed, work.Diff.String())
		brief.DiffPinned = work.Diff.String()
	}
	checks := map[op.Role]string{op.RoleVerify: brief.HunterReportPath, op.RoleFixReview: brief.FixReportPath}[work.Role]
	if i := slices.IndexFunc(b.Reports, func(r *snapshot.Report) bool { return r.Path == checks }); i >= 0 {
		brief.Predecessor = report.Digest(b.Reports[i].Hand, b.Reports[i].Passes)
	}
	invariants, err := a.Invariants()
	if err != nil {
		return brief, err
	}
	brief.Invariants = prose.Demote(strings.TrimSpace(invariants))
	brief.Template, _, err = a.Text(record.TemplatePath(work.Role))
	if err != nil {
		return brief, err
	}
	brief.Seams = a.briefSeams(ctx, work, brief.Template)
	brief.SignOff = briefSignOff(ctx, s.Tree, work.Role, brief.Template)
	return brief, a.briefFindings(ctx, &brief, work, b)
}

func (a *Audit) briefFindings(ctx context.Context, brief *op.Brief, work *assignment.Assignment, b *snapshot.Block) error {
	earlier := finding.Filter(append(a.Register.Findings(), a.verdictsOfOthers(ctx)...), func(f *finding.Finding) bool {
		_, own := slices.BinarySearch(b.Files, f.File)
		return f.Block != b.ID && (own || work.Source(f.File) != nil)
	})
	// Those who held this work before and left no report.
	var savedIDs []string
	for _, w := range b.Assignments {
		switch {
		case w.Role != work.Role || w.Scope != work.Scope || w.State == assignment.Open && w != work:
		case w.State == assignment.Submitted:
			savedIDs = nil
			brief.Saved = op.SavedWork{}
		default:
			savedIDs = append(savedIDs, w.Findings...)
			brief.Saved.Judgements = append(brief.Saved.Judgements, w.Judgements...)
			for _, answer := range w.Answers {
				brief.Saved.Answers = append(brief.Saved.Answers, answer.HypothesisVerdict)
			}
		}
	}
	known := slices.Clone(b.Findings)
	for _, id := range work.Blocks() {
		draft, err := a.Draft(id)
		if err != nil {
			return err
		}
		known = append(known, a.Index().Unimported(draft)...)
	}
	isSaved := func(f *finding.Finding) bool { return slices.Contains(savedIDs, f.ID) }
	var errs [5]error
	brief.Findings, errs[0] = a.show(ctx, finding.Filter(known, func(f *finding.Finding) bool { return !isSaved(f) }))
	brief.Saved.Findings, errs[1] = a.show(ctx, finding.Filter(known, isSaved))
	brief.Batch, errs[2] = a.show(ctx, gate.Batch(work, b))
	brief.Earlier, errs[3] = a.show(ctx, earlier)
	brief.Classes, errs[4] = a.classes(ctx, "")
	return errors.Join(errs[:]...)
}

func measured(s *snapshot.Snapshot, paths []string) []op.BriefFile {
	files := make([]op.BriefFile, len(paths))
	for i, path := range paths {
		file, _ := s.Tree.File(path)
		files[i] = op.BriefFile{Path: path, Lines: file.Lines}
	}
	return files
}
