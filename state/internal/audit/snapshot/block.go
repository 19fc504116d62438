package snapshot

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/op"
)

// A Block is a block with everything that belongs to it.
type Block struct {
	*record.Block
	// Entry is nil if state.json has none.
	Entry  *record.Entry
	Status op.BlockStatus
	// Files are its own and RefFiles its context, sorted.
	Files, RefFiles []string
	// Size is the lines of its files in the index, which the ceiling applies to.
	Size int
	// Prints are the fingerprints of today's content.
	Prints record.Fingerprints
	// DeadPatterns are its patterns that match no tracked file.
	DeadPatterns []DeadPattern

	Papers
	// MissingReports are declared in its entry, but not on disk.
	MissingReports []string
	// SweepScript is the path of its sweep, if there is one.
	SweepScript string

	Findings []*finding.Finding
	Draft    *record.Rows
	// Unimported are the draft's rows that the register lacks.
	Unimported []*finding.Finding
	// NextNumber is the number that its next finding gets.
	NextNumber int
	Decisions  []op.Decision

	Coverage
	// InOwnDiff holds the open findings of a fix review that lie inside the diff it reviewed.
	InOwnDiff map[string]bool
}

// A DeadPattern matches no tracked file. Untracked is a file that it would
// match once added, if there is one.
type DeadPattern struct{ Key, Pattern, Untracked string }

func (l *Loader) loadBlocks(ctx context.Context, s *Snapshot, want Want, index *record.Index) error {
	if !want.Whole && len(want.Blocks) == 0 {
		return nil
	}
	own, err := l.Ownership(ctx)
	if err != nil {
		return err
	}
	var pending map[string]*record.Rows
	switch {
	case want.Totals:
		index = nil
	case want.Whole && want.OnlyGates:
		pending = l.Pending(l.Def.IDs(), index)
	case want.Whole:
		l.ReadAhead(l.Def.IDs())
	}
	assignments := l.assignmentsByBlock()
	byID := map[string]*Block{}
	var paths []string
	for _, def := range l.Def.Blocks {
		if !want.Whole && !slices.Contains(want.Blocks, def.ID) {
			continue
		}
		b, err := l.outline(def, assignments[def.ID], index, pending[def.ID])
		if err != nil {
			return err
		}
		b.Files = own.Files(def)
		b.RefFiles = Minus(def.Refers.Select(own.Included), b.Files)
		s.Blocks = append(s.Blocks, b)
		byID[b.ID] = b
		paths = append(append(paths, b.Files...), b.RefFiles...)
	}
	for _, f := range s.Register {
		if b := byID[f.Block]; b != nil {
			b.Findings = append(b.Findings, f)
		}
	}
	if err := s.Tree.Scan(ctx, paths); err != nil {
		return err
	}
	for _, b := range s.Blocks {
		b.measure(s.Tree)
	}
	for _, load := range []func(context.Context, []*Block) error{l.loadCoverage, l.loadDeadPatterns, l.loadOwnDiffs} {
		if err := load(ctx, s.Blocks); err != nil || want.Totals {
			return err
		}
	}
	return nil
}

// Outline loads what the record alone says of a block: everything but its
// files, fingerprints and coverage.
func (l *Loader) Outline(def *record.Block) (*Block, error) {
	others := func(a *assignment.Assignment) bool { return !a.Covers(def.ID) }
	b, err := l.outline(def, slices.DeleteFunc(slices.Clone(l.Assignments), others), l.Index(), nil)
	if err == nil {
		b.Findings = finding.Filter(l.Register.Findings(), func(f *finding.Finding) bool { return f.Block == def.ID })
	}
	return b, err
}

// outline leaves out the draft if it is given no index, and else loads it unless it is given.
func (l *Loader) outline(def *record.Block, assignments []*assignment.Assignment, index *record.Index, draft *record.Rows) (*Block, error) {
	sweeps, err := l.ListPrefix(record.SweepsDir, def.ID)
	if err != nil {
		return nil, err
	}
	entry := l.State.Entry(def.ID)
	b := &Block{Block: def, Entry: entry, Status: entry.Status()}
	b.MissingReports = slices.DeleteFunc(entry.Reports(), l.onDisk)
	for _, name := range sweeps {
		if strings.TrimSuffix(name, path.Ext(name)) == def.ID {
			b.SweepScript = record.SweepsDir + "/" + name
		}
	}
	for _, d := range l.Decisions {
		if d.Block == def.ID {
			b.Decisions = append(b.Decisions, d)
		}
	}
	b.Papers, err = l.papers(def, assignments)
	if err != nil || index == nil {
		return b, err
	}
	if draft == nil {
		draft, err = l.Draft(def.ID)
		if err != nil {
			return nil, err
		}
	}
	b.Draft = draft
	b.Unimported = index.Unimported(b.Draft)
	b.NextNumber = index.NextNumber(def.ID, b.Draft)
	return b, nil
}

func (l *Loader) onDisk(file string) bool { return l.Exists(path.Clean(file)) }

func (b *Block) measure(tree *gitrepo.Tree) {
	for _, path := range b.Files {
		file, _ := tree.File(path)
		b.Size += file.IndexLines
	}
	texts := make([]string, len(b.Manifest.Hypotheses))
	for i, h := range b.Manifest.Hypotheses {
		texts[i] = h.Text
	}
	b.Prints = record.Fingerprints{
		Files: digestFiles(tree, b.Files), Refs: digestFiles(tree, b.RefFiles),
		Hypotheses: finding.Digest([]byte(strings.Join(texts, "\n"))),
	}
}

// digestFiles fingerprints sorted files: each path and its hash, with no separator.
func digestFiles(tree *gitrepo.Tree, paths []string) string {
	const usualLength = 96 // of a path and a hash
	all := make([]byte, 0, len(paths)*usualLength)
	for _, path := range paths {
		all = append(append(all, path...), FileHash(tree, path)...)
	}
	return finding.Digest(all)
}

// FileHash is the hash that the record stores for a scanned file. In that
// format a name in parentheses is no file, and has none.
func FileHash(tree *gitrepo.Tree, path string) string {
	if file, ok := tree.File(path); ok && !strings.HasPrefix(path, "(") {
		return file.Hash
	}
	return ""
}

func (l *Loader) loadDeadPatterns(ctx context.Context, blocks []*Block) error {
	var untracked []string
	listed := false
	for _, b := range blocks {
		for i, pattern := range slices.Concat(b.Paths, b.RefPaths) {
			set, err := pathspec.Compile([]string{pattern})
			if err != nil || len(set.Select(b.Files)) > 0 || len(set.Select(l.tree.Paths())) > 0 {
				continue
			}
			if !listed {
				untracked, err = l.Repo.Untracked(ctx)
				if err != nil {
					return err
				}
				listed = true
			}
			dead := DeadPattern{Key: "paths", Pattern: pattern}
			if i >= len(b.Paths) {
				dead.Key = "ref_paths"
			}
			if matches := set.Select(untracked); len(matches) > 0 {
				dead.Untracked = matches[0]
			}
			b.DeadPatterns = append(b.DeadPatterns, dead)
		}
	}
	return nil
}

// HasUnserved reports whether the block has lines that a hunter could earn a receipt for.
func (b *Block) HasUnserved() bool { return b.Readable() && b.Read < b.Lines }

// HasUnread reports whether the block has unread lines that keep it from closing.
func (b *Block) HasUnread() bool { return b.Readable() && b.Unread() > 0 }

// HuntedOut reports whether a hunter has reported, and another would have no line to read.
func (b *Block) HuntedOut() bool {
	return b.Status.IsHunted() && b.HasReport(op.RoleHunter) && !b.HasUnserved()
}

// DraftPending reports whether the draft has rows that the register lacks, readable or not.
func (b *Block) DraftPending() bool { return len(b.Unimported)+len(b.Draft.Damage) > 0 }

// Open returns the block's open findings, worst first.
func (b *Block) Open() []*finding.Finding {
	open := finding.Filter(b.Findings, (*finding.Finding).IsOpen)
	slices.SortStableFunc(open, finding.Compare)
	return open
}

// Fixable returns the open findings that a fixer may take, worst first.
func (b *Block) Fixable() []*finding.Finding {
	return slices.DeleteFunc(b.Open(), (*finding.Finding).WaitsForPerson)
}

// ForPerson returns the open findings that a fixer has left for a person, worst first.
func (b *Block) ForPerson() []*finding.Finding {
	return finding.Filter(b.Open(), (*finding.Finding).WaitsForPerson)
}

// Unjudged returns the open findings that still need a verifier. Those that a
// later role raised need none: it ran the code, and a fixer reproduces first.
func (b *Block) Unjudged() []*finding.Finding {
	byHand := b.Status.IsVerified() && len(b.Submitted(op.RoleVerify)) == 0
	if r := b.Report(op.RoleVerify); r != nil {
		// A mere remark beside a verifier's rendered report judges nothing.
		byHand = byHand || len(r.Passes) == 0 || r.Prose.HasFindingVerdict
	}
	return finding.Filter(b.Open(), func(f *finding.Finding) bool {
		// A report written by hand covers all that was known at the time.
		covered := byHand
		for _, a := range b.Assignments {
			reported := slices.Contains(a.Findings, f.ID)
			if _, judged := a.Judgement(f.ID); judged && a.State == assignment.Submitted || reported && a.Role != op.RoleHunter {
				return false
			}
			covered = covered && (!reported || !a.CatchUp)
		}
		return f.FoundIn == nil && !covered
	})
}

// UnreviewedFixes returns the fixed findings that await a fix review.
func (b *Block) UnreviewedFixes() []*finding.Finding {
	if !b.Assigned() && b.ByHand(op.RoleFixReview) && len(b.Submitted(op.RoleFix)) == 0 {
		return nil
	}
	return finding.Filter(b.Findings, func(f *finding.Finding) bool {
		return f.Status == op.Fixed && (f.Unreviewed || !b.HasReport(op.RoleFixReview) || b.halfReviewed(f))
	})
}

// halfReviewed reports whether a fix was last judged by one shard of a review,
// while another shard's part of the diff has no report.
func (b *Block) halfReviewed(f *finding.Finding) bool {
	for _, a := range slices.Backward(b.Submitted(op.RoleFixReview)) {
		if _, judged := a.Judgement(f.ID); judged {
			return !b.AllSubmitted(a)
		}
	}
	return false
}

// ReviewedRound is the round of the latest fix review, or 0.
func (b *Block) ReviewedRound() int {
	round := 0
	for _, r := range b.Reports {
		if r.Name.Role == op.RoleFixReview {
			round = max(round, r.Name.Round)
		}
	}
	for _, f := range b.Findings {
		if f.FoundIn != nil {
			round = max(round, f.FoundIn.Round)
		}
	}
	return round
}

// NeedsSweep reports whether a sweep is called for and not yet recorded.
func (b *Block) NeedsSweep() bool {
	return b.SweepScript == "" && (len(b.Sweep) > 0 || b.Manifest.Enumerates)
}
