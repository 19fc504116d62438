package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// nearness is how many lines apart two findings are still at one place.
const nearness = 3

// compare is Compare, with no difference from a snapshot that git has lost.
func (at *site) compare(ctx context.Context, base, tip string) ([]run.Difference, error) {
	diffs, err := at.Compare(ctx, base, tip)
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return nil, nil
	}
	return diffs, err
}

// pending returns the findings that need a verdict, worst first. Those that are
// still with the round's runs are copies, classed by origin.
func (s *session) pending(ctx context.Context) ([]*finding.Finding, error) {
	list := s.where(unjudged)
	for _, at := range s.reviewed() {
		fresh := finding.Filter(at.review.Findings, func(f *finding.Finding) bool { return s.finding(f.ID) == nil })
		if len(fresh) == 0 {
			continue
		}
		classed, err := s.class(ctx, at, fresh)
		if err != nil {
			return nil, err
		}
		list = append(list, classed...)
	}
	slices.SortStableFunc(list, finding.Compare)
	return list, nil
}

// class says of each finding how it came to be in the code.
func (s *session) class(ctx context.Context, at *site, fresh []*finding.Finding) (classed []*finding.Finding, err error) {
	number := s.current().Number
	since := map[string][]run.Difference{}
	for _, r := range s.Rounds[:len(s.Rounds)-1] {
		if p := r.passOf(at.Name); p != nil && r.Void == "" {
			since[p.Snapshot], err = at.compare(ctx, p.Snapshot, at.pass.Snapshot)
			if err != nil {
				return nil, err
			}
		}
	}
	var lastFix []run.Difference
	if last := s.lastReview(at.Name, number); last != nil {
		lastFix = since[last.Snapshot]
	}
	earlier := s.earlier(at, since)
	for _, f := range fresh {
		h := op.Handling{Round: number, Repo: at.Name, Origin: op.OriginOriginal}
		if inside(f, lastFix) {
			h.Origin = op.OriginFix
		}
		for _, old := range earlier {
			if near(f, old) {
				h.Near = append(h.Near, old.ID)
			}
			if repeats(f, old) {
				h.Origin = op.OriginRecurring
				h.Recurs = old.ID
			}
		}
		f = f.Clone()
		f.SetTriage(h)
		classed = append(classed, f)
	}
	return classed, nil
}

// earlier returns a repository's findings of earlier rounds, at the places that
// their code has in this one. since holds the changes after each snapshot.
func (s *session) earlier(at *site, since map[string][]run.Difference) (list []op.Finding) {
	for _, r := range s.Rounds[:len(s.Rounds)-1] {
		p := r.passOf(at.Name)
		if p == nil {
			continue
		}
		for _, f := range finding.Views(s.where(func(f *finding.Finding) bool { return f.Run == p.Run && f.Status != op.Duplicate })) {
			diffs := since[p.Snapshot]
			if i := slices.IndexFunc(diffs, func(d run.Difference) bool { return cmp.Or(d.OldPath, d.Path) == f.File }); i >= 0 {
				f.File = diffs[i].Path
				f.Line = diffs[i].Hunks.Follow(f.Line)
			}
			list = append(list, f)
		}
	}
	return list
}

// inside reports whether a finding cites a line that was changed, or a file without lines that was.
func inside(f *finding.Finding, diffs []run.Difference) bool {
	cited := lines.Span(f.Line, f.Line+strings.Count(strings.TrimSpace(f.Snippet), "\n"))
	return slices.ContainsFunc(diffs, func(d run.Difference) bool {
		return d.Path == f.File && (f.Line == 0 || d.Hunks.Changed(d.Lines).Intersect(cited).Len() > 0)
	})
}

func near(f *finding.Finding, old op.Finding) bool {
	return f.File == old.File && max(f.Line-old.Line, old.Line-f.Line) <= nearness
}

// repeats reports whether a finding is one that was fixed. Nearness alone is
// not enough: a fix often leaves a new defect where the old one was.
func repeats(f *finding.Finding, old op.Finding) bool {
	same := func(a, b string) bool { return inert.Line(a) != "" && strings.EqualFold(inert.Line(a), inert.Line(b)) }
	return old.Status == op.Fixed && (f.PriorURL == old.ID ||
		f.File == old.File && same(f.Claim, old.Claim) ||
		near(f, old) && (same(f.Snippet, old.Snippet) || same(f.Root, old.Root)))
}
