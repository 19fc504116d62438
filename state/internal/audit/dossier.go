package audit

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

const (
	// maxCoupled is how many rows of coupling.tsv an export shows.
	maxCoupled = 50

	// An excerpt is a finding's snippet, up to shownSnippet of it, with
	// shownReach lines on each side. Minified code is cut at shownWidth.
	shownSnippet = 10
	shownReach   = 3
	shownWidth   = 300
)

// Dossier gathers what an export in this format shows. version is finecomb's.
func (a *Audit) Dossier(ctx context.Context, format op.Format, version string) (op.Dossier, error) {
	d := op.Dossier{
		ReviewID: a.Def.ReviewID, Lang: a.Def.Lang, Version: version, At: a.stamp(),
		Exclusions: a.Def.Exclusions, Decisions: a.Decisions,
	}
	if err := a.Intact(); err != nil {
		return d, err
	}
	s, err := a.Take(ctx, snapshot.Want{Whole: true})
	if err != nil {
		return d, err
	}
	status, err := a.progress(ctx, s)
	if err != nil {
		return d, err
	}
	d.AuditStatus = *status
	for _, p := range gate.Check(s).Errors() {
		d.Problems = append(d.Problems, p.Problem)
	}
	d.OK = len(d.Problems) == 0
	d.Complete = d.OK && a.finished(s)
	for _, b := range s.Blocks {
		d.Parts = append(d.Parts, dossierBlock(b))
	}

	illustrated := format == op.FormatHTML
	var errs [7]error
	d.Head, d.Branch, errs[0] = a.Repo.Head(ctx)
	d.Digest, errs[1] = a.digest()
	d.Register, errs[2] = a.dossierFindings(ctx, s, illustrated)
	if errs[2] == nil && (format == op.FormatSARIF || format == op.FormatRDJSON) {
		errs[2] = finding.FitToFiles(ctx, d.Register, s.Tree)
	}
	d.Classes, errs[3] = a.classes(ctx, "")
	d.Coupled, errs[4] = a.recordedCoupling()
	d.Spend, errs[5] = a.Spend()
	if illustrated {
		d.Map, errs[6] = dossierFiles(ctx, s)
	}
	return d, cmp.Or(errs[:]...)
}

// digest fingerprints the definition, the state and the register as saved. It
// takes them as text, so that a checkout with other line ends has the same.
func (a *Audit) digest() (string, error) {
	var all []byte
	for _, path := range []string{record.DefinitionPath, record.StatePath, record.RegisterPath} {
		text, _, err := a.Text(path)
		if err != nil {
			return "", err
		}
		all = append(append(all, text...), 0)
	}
	return finding.Digest(all), nil
}

func dossierBlock(b *snapshot.Block) op.DossierBlock {
	part := op.DossierBlock{
		BlockDefinition: b.BlockDefinition, Status: b.Status,
		Note: b.Entry.Note(), Finished: b.Entry.Finished(), ReviewedSHA: b.Entry.Fingerprints().Files,
		Acceptance: b.Manifest.Acceptance, Hypotheses: b.Hypotheses,
		Files: len(b.Files), Lines: b.Lines, LinesRead: b.Read, LinesClaimed: b.Claimed,
	}
	for _, w := range b.Assignments {
		limit := strings.TrimSpace(w.Report.CoverageLimits)
		if w.State == assignment.Submitted && limit != "" && !slices.Contains(part.Limits, limit) {
			part.Limits = append(part.Limits, limit)
		}
	}
	return part
}

func (a *Audit) dossierFindings(ctx context.Context, s *snapshot.Snapshot, withCode bool) ([]op.DossierFinding, error) {
	shown, err := a.show(ctx, s.Register)
	if err != nil {
		return nil, err
	}
	if withCode {
		if _, err := a.Locate(ctx, s.Register); err != nil { // keeps their code
			return nil, err
		}
	}
	reports := map[string]string{}
	for _, b := range s.Blocks {
		if r := cmp.Or(b.Report(op.RoleVerify), b.Report(op.RoleHunter)); r != nil {
			reports[b.ID] = r.Path
		}
	}
	list := make([]op.DossierFinding, len(shown))
	for i, f := range shown {
		list[i] = op.DossierFinding{Finding: f, Report: reports[f.Block]}
		if withCode {
			list[i].Code, list[i].CodeFrom = codeAround(s.Register[i], a.Code(f.File))
		}
	}
	return list, nil
}

// codeAround returns a finding's excerpt and its first line, if its region stands.
func codeAround(f *finding.Finding, code *finding.Code) (lines []string, from int) {
	at, ok := f.Locate(code)
	if !ok {
		return nil, 0
	}
	last := at + min(strings.Count(strings.TrimSpace(f.Snippet), "\n"), shownSnippet-1)
	from = max(at-shownReach, 1)
	for n := from; n <= min(last+shownReach, code.Len()); n++ {
		lines = append(lines, inert.Clip(strings.ToValidUTF8(code.Line(n), "\ufffd"), shownWidth))
	}
	return lines, from
}

func dossierFiles(ctx context.Context, s *snapshot.Snapshot) ([]op.DossierFile, error) {
	paths := s.Whole.Included
	owners := s.Whole.Owners()
	universe := s.Whole.Universe()
	if err := s.Tree.Scan(ctx, paths); err != nil {
		return nil, err
	}
	read := make(map[string]int, len(paths))
	claimed := map[string]bool{}
	for _, b := range s.Blocks {
		for _, f := range b.Texts {
			read[f.Path] = f.Read.Len()
			claimed[f.Path] = claimed[f.Path] || f.Claimed
		}
	}
	files := make([]op.DossierFile, len(paths))
	for i, path := range paths {
		_, inScope := slices.BinarySearch(universe, path)
		f := op.DossierFile{Path: path, Blocks: owners[path], OutOfScope: !inScope && owners[path] == nil, LinesRead: read[path]}
		if v, ok := snapshot.VersionOf(s.Tree, path); ok {
			f.Lines = v.Lines
		}
		if claimed[path] {
			f.LinesClaimed = f.Lines - f.LinesRead
		}
		files[i] = f
	}
	return files, nil
}

// recordedCoupling reads the first pairs of coupling.tsv. The header has no
// count in its fifth column, and so is passed over like any other stray line.
func (a *Audit) recordedCoupling() ([]op.Seam, error) {
	text, _, err := a.Text(record.CouplingPath)
	var pairs []op.Seam
	for line := range strings.SplitSeq(text, "\n") {
		cells := strings.Split(line, "\t")
		if len(cells) < 5 || len(pairs) == maxCoupled {
			continue
		}
		if together, err := strconv.Atoi(cells[4]); err == nil {
			pairs = append(pairs, op.Seam{A: cells[0], B: cells[2], Together: together})
		}
	}
	return pairs, err
}
