// Package records answers what all workflows together have on record in a
// checkout: their earlier verdicts, and the files that they generate.
//
// Each workflow is a [Source], and asks the [Index] about the others, so no
// workflow needs to know of another. A damaged record gives no answers and
// stops no review; a call about that record itself says what is wrong with it.
package records

import (
	"context"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/store"
)

// A Checkout is a working tree, and a transaction in which to read its files.
type Checkout struct {
	Repo *gitrepo.Repo
	Tx   *store.Tx
}

// A Source is one workflow's record, or the dismissals that all of them honour.
type Source interface {
	// Verdicts returns the findings that later reviews should be told of.
	Verdicts(ctx context.Context, in Checkout) []*finding.Finding
	// Generated returns the pathspecs of the files that the workflow writes.
	// They are no part of the code under review.
	Generated(in Checkout) []string
}

// An Index joins the sources. The zero Index has none.
type Index struct{ sources []Source }

// Add registers sources. Call it before the first use.
func (ix *Index) Add(sources ...Source) { ix.sources = append(ix.sources, sources...) }

// Verdicts returns the earlier verdicts of every workflow. It takes the
// checkout's lock, so it must not be called inside a transaction.
func (ix *Index) Verdicts(ctx context.Context, checkout *gitrepo.Repo) ([]*finding.Finding, error) {
	var all []*finding.Finding
	err := view(ctx, checkout, func(in Checkout) { all = ix.VerdictsOfOthers(ctx, in, nil) })
	return all, err
}

// VerdictsOfOthers is Verdicts for a workflow that is inside a transaction, and has its own at hand.
func (ix *Index) VerdictsOfOthers(ctx context.Context, in Checkout, own Source) []*finding.Finding {
	var all []*finding.Finding
	for _, source := range ix.sources {
		if source != own {
			all = append(all, source.Verdicts(ctx, in)...)
		}
	}
	return all
}

// Generated returns the pathspecs of all the files that finecomb writes in a
// checkout. It must not be called inside a transaction.
func (ix *Index) Generated(ctx context.Context, checkout *gitrepo.Repo) ([]string, error) {
	var all []string
	err := view(ctx, checkout, func(in Checkout) {
		all = nil
		for _, source := range ix.sources {
			all = append(all, source.Generated(in)...)
		}
	})
	return all, err
}

func view(ctx context.Context, checkout *gitrepo.Repo, read func(Checkout)) error {
	return store.Open(checkout.Root, checkout.Scratch()).View(ctx, func(tx *store.Tx) error {
		read(Checkout{Repo: checkout, Tx: tx})
		return nil
	})
}
