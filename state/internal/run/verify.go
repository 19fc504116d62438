package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

// A batchSize says how many findings one verifier is given: all of them if they
// are no more than most, and otherwise about usual.
type batchSize struct{ usual, most int }

var (
	scoreBatch = batchSize{usual: 8, most: 12}
	// Many of these are repeats, which cost a verifier little.
	verdictBatch = batchSize{usual: 30, most: 40}
)

// excerptLines is how far above and below a finding its verifier is served the diff.
const excerptLines = 20

// AwaitingVerifier returns the findings that must still be verified.
func (r *Run) AwaitingVerifier() []*finding.Finding {
	if r.verification() == Unverified {
		return nil
	}
	return finding.Filter(r.Findings, func(f *finding.Finding) bool { return f.IsOpen() && !f.Verified() })
}

// NeedsVerifier reports whether a finding is unverified and no verifier was ever
// given it. If its verifier was abandoned, the lead has chosen to go without.
func (r *Run) NeedsVerifier() bool {
	return slices.ContainsFunc(r.AwaitingVerifier(), func(f *finding.Finding) bool {
		return !slices.ContainsFunc(r.Assignments, func(w *assignment.Assignment) bool { return verifies(w, f) })
	})
}

// verifies reports whether a worker is a verifier that was given a finding, or filed it itself.
func verifies(w *assignment.Assignment, f *finding.Finding) bool {
	return w.Role == op.RoleVerify && (w.Item(f.ID) != nil || slices.Contains(w.Findings, f.ID))
}

// batchOf returns the findings that a worker must judge.
func (r *Run) batchOf(w *assignment.Assignment) []*finding.Finding {
	return finding.Filter(r.AwaitingVerifier(), func(f *finding.Finding) bool { return verifies(w, f) })
}

// unjudgedBy returns the ids of those on which it has not ruled yet.
func (r *Run) unjudgedBy(w *assignment.Assignment) []string {
	return slices.DeleteFunc(finding.IDs(r.batchOf(w)), func(id string) bool {
		_, judged := w.Judgement(id)
		return judged
	})
}

// assignVerifiers returns the open verifiers, and opens more for the findings that have none.
func (e *Engine) assignVerifiers(ctx context.Context, r *Run, req op.PromptForRole) ([]*assignment.Assignment, error) {
	reviewing := r.assignmentsWhere(func(w *assignment.Assignment) bool { return isOpen(w) && w.Role == op.RoleReviewer })
	if err := MustHaveReported(infos(reviewing)); err != nil {
		return nil, err
	}
	left := r.AwaitingVerifier()
	for _, w := range r.assignmentsWhere(isOpen) {
		if req.Restart {
			w.End(assignment.Replaced, e.Now(), "")
		} else {
			left = finding.Filter(left, func(f *finding.Finding) bool { return !verifies(w, f) })
		}
	}
	texts, err := e.diffTexts(ctx, r)
	if err != nil {
		return nil, err
	}
	size := scoreBatch
	pagesFor := r.diffOfFiles
	if r.verification() == ByVerdict {
		size = verdictBatch
		pagesFor = r.diffAround
		// What one reviewer has found, one verifier can check.
		if len(r.Panel) == 1 && len(r.Slices) == 1 {
			size.most = max(size.most, len(left))
		}
	}
	batches := batchesOf(left, size)
	for i, batch := range batches {
		w := e.newAssignment(r, op.RoleVerify, i, len(batches))
		if !r.Trusted() {
			w.Agent = op.AgentScorer
		}
		for _, f := range batch {
			w.Batch = append(w.Batch, assignment.Item{ID: f.ID})
		}
		if err := e.addAssignment(r, w, pagesFor(finding.Views(batch)), texts); err != nil {
			return nil, err
		}
	}
	open := r.assignmentsWhere(isOpen)
	if len(open) == 0 {
		return nil, op.Refuse(op.CodeNothingToDo, r.Next()[0], "run %s has no finding to verify", r.ID)
	}
	return open, nil
}

// batchesOf shares findings out among verifiers. It keeps a file's findings
// together, unless they are too many for one.
func batchesOf(list []*finding.Finding, size batchSize) [][]*finding.Finding {
	list = slices.Clone(list)
	slices.SortStableFunc(list, func(a, b *finding.Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	var batches [][]*finding.Finding
	for len(list) > size.most {
		// The cut falls after the file of the last finding, or else before it, or else inside it.
		cut := size.usual
		file := list[cut-1].File
		inFile := func(f *finding.Finding) bool { return f.File == file }
		start := slices.IndexFunc(list, inFile)
		end := start + len(finding.Filter(list, inFile))
		if end <= size.most {
			cut = end
		} else if end-start <= size.most {
			cut = start
		}
		batches = append(batches, list[:cut])
		list = list[cut:]
	}
	if len(list) > 0 {
		batches = append(batches, list)
	}
	return batches
}

// diffOfFiles returns the diff of the findings' files, to be served but not owed.
func (r *Run) diffOfFiles(list []op.Finding) []assignment.Source {
	var sources []assignment.Source
	for _, s := range r.Diff {
		if slices.ContainsFunc(list, func(f op.Finding) bool { return f.File == s.Path }) {
			base := *s.Base
			base.Debt = assignment.Debt{}
			s.Base = &base
			s.Debt = assignment.Debt{}
			sources = append(sources, s)
		}
	}
	return sources
}

// diffAround returns the diff near each finding, to be served but not owed.
func (r *Run) diffAround(list []op.Finding) []assignment.Source {
	var excerpts []assignment.Source
	for _, s := range r.diffOfFiles(list) {
		var near lines.Set
		for _, f := range list {
			if f.File == s.Path && f.Line > 0 {
				near = near.Union(lines.Span(f.Line, f.Line).Grow(excerptLines, s.Lines))
			}
		}
		s.Listed = near
		s.Base.Cuts = slices.DeleteFunc(slices.Clone(s.Base.Cuts), func(cut assignment.Cut) bool {
			return !near.Has(cut.At) && !near.Has(cut.At-1)
		})
		if len(near) > 0 {
			excerpts = append(excerpts, s)
		}
	}
	return excerpts
}
