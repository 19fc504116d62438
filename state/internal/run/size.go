package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/internal/untracked"
	"github.com/finecomb/finecomb/state/op"
)

// This file refuses a change that is too large to review, before its contents are loaded.

// maxSlices is the most agents that one lens of a run may need.
const maxSlices = 50

// mustFit refuses a change whose served files need more than maxSlices, or that
// has a text file too large to compare.
func (d *Draft) mustFit(ctx context.Context) error {
	weights, err := d.weigh(ctx)
	if err != nil || d.refuseIfTooLarge(weights) == nil {
		return err
	}
	// Only now is it worth finding out which files nobody has to read.
	weights, err = d.withoutExempt(ctx, weights)
	if err != nil {
		return err
	}
	return d.refuseIfTooLarge(weights)
}

// mustFitAsListed is mustFit once the diff is listed. It adds what git could not
// count: text in UTF-16 or with a NUL in it, and the cells of notebooks.
func (d *Draft) mustFitAsListed() error {
	var weights []gitrepo.Weight
	for _, f := range d.Files {
		if f.Unserved == "" {
			weights = append(weights, gitrepo.Weight{Change: gitrepo.Change{Path: f.Path}, Lines: f.Added + f.Deleted})
		}
	}
	return d.refuseIfTooLarge(weights)
}

// weigh measures the changed files that the run was asked to review.
func (d *Draft) weigh(ctx context.Context) (weights []gitrepo.Weight, err error) {
	covers, _, err := pathFilter(d.spec.Paths, d.generated)
	if err != nil {
		return nil, err
	}
	err = d.engine.fetching(ctx, d.BaseSHA, d.Tip(), func() error {
		weights, err = d.engine.Repo.Weigh(ctx, d.BaseSHA, d.Tip())
		return err
	})
	return slices.DeleteFunc(weights, func(w gitrepo.Weight) bool { return !covers(w.Path) && !covers(cmp.Or(w.OldPath, w.Path)) }), err
}

// withoutExempt drops the files that would be listed and not served. It judges
// by the start of each, with the rule that the diff itself goes by. It drops
// notebooks too, since most of their lines are output; mustFitAsListed counts the rest.
func (d *Draft) withoutExempt(ctx context.Context, weights []gitrepo.Weight) ([]gitrepo.Weight, error) {
	repo := d.engine.Repo
	starts := &comparison{}
	var ids []string
	for _, w := range weights {
		starts.patches = append(starts.patches, gitrepo.Patch{Change: w.Change})
		ids = append(ids, w.Blob, w.OldBlob)
	}
	var err error
	starts.blobs, err = repo.BlobHeads(ctx, ids, sourcetext.HeadBytes)
	if err != nil {
		return nil, err
	}
	if err := starts.findExcluded(ctx, d.engine, d.baseTip); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(weights, func(w gitrepo.Weight) bool {
		isBinary := untracked.IsBinary(w.Path, starts.blobs[cmp.Or(w.Blob, w.OldBlob)])
		isNotebook := sourcetext.IsNotebook(w.Path) && !isHuge(w)
		return starts.excluded[w.Path] != "" || w.Uncounted && isBinary || isNotebook
	}), nil
}

// refuseHugeSource refuses an untracked text file that is too large to compare, before git stores a copy of it.
func (d *Draft) refuseHugeSource(file gitrepo.UntrackedFile) error {
	if file.Size <= gitrepo.MaxDiffBytes || untracked.IsBinary(file.Path, file.Head) {
		return nil
	}
	fix := op.Do(d.spec.Retry, "Delete it, or list it in .gitignore or .git/info/exclude; then call again.")
	return op.Refuse(op.CodeLimit, fix, "the untracked file %s has %s, and a review takes no text file over %s",
		inert.Name(file.Path), mebibytes(file.Size), mebibytes(gitrepo.MaxDiffBytes))
}

func (d *Draft) refuseIfTooLarge(weights []gitrepo.Weight) error {
	changedLines := 0
	for _, w := range weights {
		changedLines += w.Lines
	}
	needed := (changedLines + SliceLines - 1) / SliceLines
	switch {
	case slices.ContainsFunc(weights, isHuge):
		return op.Refuse(op.CodeLimit, d.wayToShrink(), "a review takes no text file over %s. The largest files are %s",
			mebibytes(gitrepo.MaxDiffBytes), largest(weights))
	case needed > maxSlices:
		return op.Refuse(op.CodeLimit, d.wayToShrink(),
			"this change has %d changed lines to read, which needs %d agents for each kind of review; the limit is %d. "+
				"The largest files are %s", changedLines, needed, maxSlices, largest(weights))
	}
	return nil
}

// isHuge reports whether a file has changed, and is too large for git to say where.
func isHuge(w gitrepo.Weight) bool { return w.Bytes > gitrepo.MaxDiffBytes && w.Blob != w.OldBlob }

// largest names the files that weigh most, with their sizes.
func largest(weights []gitrepo.Weight) string {
	const shown = 5
	hugeBytes := func(w gitrepo.Weight) int64 {
		if isHuge(w) {
			return w.Bytes
		}
		return 0
	}
	sorted := slices.SortedStableFunc(slices.Values(weights), func(a, b gitrepo.Weight) int {
		return cmp.Or(cmp.Compare(hugeBytes(b), hugeBytes(a)), cmp.Compare(b.Lines, a.Lines))
	})
	var names []string
	for _, w := range sorted[:min(len(sorted), shown)] {
		size := plural.Count(w.Lines, "line")
		if w.Uncounted {
			size = mebibytes(w.Bytes)
		}
		names = append(names, fmt.Sprintf("%s (%s)", inert.Clip(inert.Name(w.Path), 200), size))
	}
	return strings.Join(names, ", ")
}

func mebibytes(size int64) string { return fmt.Sprintf("%.1f MiB", float64(size)/(1<<20)) }

// wayToShrink is the step that makes a change small enough.
func (d *Draft) wayToShrink() op.Step {
	const otherwise = "take out of the change the files that need no review, or split the work"
	if retry, ok := d.spec.Retry.(op.OpenChange); ok {
		retry.Paths = nil
		return op.Do(retry, `Review it in parts with paths, where ":!FILE" skips a file. Or `+otherwise+".", "paths")
	}
	return op.Do(d.spec.Retry, "See that the base is right. If it is, "+otherwise+"; then call again.")
}
