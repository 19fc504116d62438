// Package surround finds what the reviewer of a diff would otherwise fetch by
// hand: the rest of each function that the diff touches (widen.go), and the
// places that use the definitions which it changes or removes (changed.go finds
// the definitions, uses.go the places).
//
// It reads only git's objects, in a fixed number of processes, and what it adds
// is bounded by the size of the diff.
package surround

import (
	"context"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/outline"
	"github.com/finecomb/finecomb/state/op"
)

const (
	// minBudget is how many bytes may be added to even the smallest diff. A
	// larger diff may grow by one and a half times its own size.
	minBudget = 12_000
	// gutterBytes is about what a page adds to each line.
	gutterBytes = 6
	// diffContext is how many lines git's default diff shows around a change.
	diffContext = 3
)

// A Result is a diff with its surroundings.
type Result struct {
	// Diff is the given list with each Source's Context set. [assignment.Narrow] undoes that.
	Diff []assignment.Source
	// Uses has the removed definitions first, then those with a new signature.
	Uses []op.Uses
}

// A file is one Source of the diff, with both its sides.
type file struct {
	*assignment.Source
	driver              string
	text, oldText       []string
	outline, oldOutline outline.Outline
}

// Gather returns the surroundings of a diff that ends at the commit tip, which
// is a full id. texts holds both sides of every file. The arguments are not changed.
func Gather(ctx context.Context, repo *gitrepo.Repo, tip string, diff []assignment.Source, texts assignment.Texts) (Result, error) {
	result := Result{Diff: assignment.Narrow(diff)}
	files, err := outlineFiles(ctx, repo, tip, result.Diff, texts)
	if err != nil {
		return Result{}, err
	}
	budget := max(minBudget, diffBytes(files)*3/2)
	result.Uses, err = findUses(ctx, repo, tip, files, budget/3)
	if err != nil {
		return Result{}, err
	}
	for _, uses := range result.Uses {
		budget -= usesBytes(uses)
	}
	widen(files, budget)
	return result, nil
}

// outlineFiles returns a file for each Source that shows a change. They point into diff.
func outlineFiles(ctx context.Context, repo *gitrepo.Repo, tip string, diff []assignment.Source, texts assignment.Texts) ([]*file, error) {
	var files []*file
	var paths []string
	for i := range diff {
		s := &diff[i]
		if s.Base == nil {
			continue
		}
		f := &file{Source: s, text: texts[s.Blob], oldText: texts[s.Base.Blob]}
		cuts := s.Base.Cuts
		if len(f.text) != s.Lines || len(cuts) > 0 && cuts[len(cuts)-1].To > len(f.oldText) {
			return nil, assignment.ErrContentGone
		}
		files = append(files, f)
		paths = append(paths, s.Path)
	}
	if len(files) == 0 {
		return nil, nil
	}
	drivers, err := repo.DriversAt(ctx, tip, paths)
	if err != nil {
		return nil, err
	}
	var sides []outline.File
	for _, f := range files {
		f.driver = drivers[f.Path]
		sides = append(sides, outline.File{Driver: f.driver, Lines: f.text}, outline.File{Driver: f.driver, Lines: f.oldText})
	}
	outlines, err := outline.Of(ctx, repo, sides)
	if err != nil {
		return nil, err
	}
	for i, f := range files {
		f.outline = outlines[2*i]
		f.oldOutline = outlines[2*i+1]
	}
	return files, nil
}

// diffBytes returns about the size of git's own diff of the files.
func diffBytes(files []*file) int {
	size := 0
	for _, f := range files {
		size += textBytes(f.text, f.Listed.Grow(diffContext, f.Lines), len("+\n"))
		for _, cut := range f.Base.Cuts {
			size += textBytes(f.oldText, lines.Span(cut.From, cut.To), len("-\n"))
		}
	}
	return size
}

// textBytes returns the size of some lines of a text, each with extra bytes.
func textBytes(text []string, set lines.Set, extra int) int {
	size := 0
	for line := range set.All {
		size += len(text[line-1]) + extra
	}
	return size
}
