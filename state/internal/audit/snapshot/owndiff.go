package snapshot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/op"
)

// A FileDiff is one changed file of a range.
type FileDiff struct {
	gitrepo.Change
	// Text says that both sides have lines to show.
	Text  bool
	Lines int
	Hunks lines.Hunks
}

// Diff compares two commits, for the changed files that keep accepts.
func (l *Loader) Diff(ctx context.Context, base, tip string, keep func(path string) bool) ([]FileDiff, error) {
	changes, err := l.Repo.Changes(ctx, base, tip)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c gitrepo.Change) bool { return !keep(c.Path) })
	var versions []assignment.Version
	for _, c := range changes {
		before := assignment.Version{Path: cmp.Or(c.OldPath, c.Path), Blob: c.OldBlob}
		versions = append(versions, before, assignment.Version{Path: c.Path, Blob: c.Blob})
	}
	if _, err := l.Texts(ctx, versions); err != nil {
		return nil, err
	}
	diffs := make([]FileDiff, len(changes))
	for i, c := range changes {
		after, isText := l.read[c.Blob]
		before, wasText := l.read[c.OldBlob]
		diffs[i].Change = c
		diffs[i].Text = (isText || c.Blob == "") && (wasText || c.OldBlob == "") && !c.Symlink
		if diffs[i].Text {
			diffs[i].Lines = len(after.Lines)
			diffs[i].Hunks = sourcetext.Diff(before, after).Visible(before.Lines, after.Lines)
		}
	}
	return diffs, nil
}

func raisedInFixReview(f *finding.Finding) bool {
	return f.IsOpen() && f.FoundIn != nil && f.FoundIn.Role == op.RoleFixReview
}

func (l *Loader) loadOwnDiffs(ctx context.Context, blocks []*Block) error {
	for _, b := range blocks {
		byRange := map[string][]*finding.Finding{}
		for _, f := range finding.Filter(b.Findings, raisedInFixReview) {
			if f.Severity.Rank() >= op.Medium.Rank() {
				byRange[f.FoundIn.Diff] = append(byRange[f.FoundIn.Diff], f)
			}
		}
		b.InOwnDiff = map[string]bool{}
		for spec, list := range byRange {
			if err := l.markOwnDiff(ctx, b, spec, list); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Loader) markOwnDiff(ctx context.Context, b *Block, spec string, list []*finding.Finding) error {
	base, tip, err := l.Repo.Range(ctx, spec)
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return nil // a range that history has lost gives no signal
	}
	if err != nil {
		return err
	}
	if strings.HasPrefix(spec, "..") {
		base = "" // a pinned range leaves out only the start of history
	}
	diffs, err := l.Diff(ctx, base, tip, func(path string) bool {
		return slices.ContainsFunc(list, func(f *finding.Finding) bool { return f.File == path })
	})
	for _, d := range diffs {
		for _, f := range list {
			if f.File == d.Path && f.Side != op.SideBase && d.Hunks.Added().Has(f.Line) {
				b.InOwnDiff[f.ID] = true
			}
		}
	}
	return err
}

// LoopSignal returns the finding that stops a fix round from starting: the
// previous review's worst, if it is at least medium, lies inside the fix that
// was reviewed, and no person has decided since. Otherwise it returns nil.
func (b *Block) LoopSignal(round int) *finding.Finding {
	if b.Decided(round - 1) {
		return nil
	}
	raised := finding.Filter(b.Open(), func(f *finding.Finding) bool { return raisedInFixReview(f) && f.FoundIn.Round == round-1 })
	for _, f := range raised {
		if f.Severity == raised[0].Severity && b.InOwnDiff[f.ID] {
			return f
		}
	}
	return nil
}

// Decided reports whether a person has decided after this fix review or a later one.
func (b *Block) Decided(round int) bool {
	return slices.ContainsFunc(b.Decisions, func(d op.Decision) bool { return d.Round >= round })
}
