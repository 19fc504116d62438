package state

import (
	"cmp"
	"context"
	"slices"
)

// A PushedRef is one ref of a push, as git describes it to a pre-push hook.
type PushedRef struct {
	// Name is the ref on the remote.
	Name string
	// Old and New are the objects that it names before and after the push.
	Old, New string

	// The other fields are set by [Workspace.Unpushed].

	// Range is what is new in it, as open_change takes it for head.
	Range string
	// Commits counts the new commits, and Others those of the range that are not new.
	Commits, Others int
}

// Unpushed returns those refs of a push that bring commits which no remote is known
// to have. Where one ref builds on another, it comes later and has only its own commits.
func (w *Workspace) Unpushed(ctx context.Context, refs []PushedRef) ([]PushedRef, error) {
	var known []string
	var moved []PushedRef
	for _, ref := range refs {
		// A new ref has no old commit, and this clone may lack the one that a force push replaces.
		old, err := w.repo.Resolve(ctx, ref.Old)
		if err != nil {
			return nil, err
		}
		if old != "" {
			known = append(known, old)
		}
		// A deletion has no new commit, and neither has a tag of a file.
		ref.New, err = w.repo.Resolve(ctx, ref.New)
		if err != nil {
			return nil, err
		}
		if ref.New != "" {
			moved = append(moved, ref)
		}
	}

	// Measured alone, a ref has more new commits than any ref that it builds on.
	moved, err := w.measure(ctx, moved, known, false)
	if err != nil || len(moved) < 2 {
		return moved, err
	}
	slices.SortStableFunc(moved, func(a, b PushedRef) int { return cmp.Compare(a.Commits, b.Commits) })
	return w.measure(ctx, moved, known, true)
}

// measure returns the refs that have commits besides the known ones. If inTurn, each ref's are known to the next.
func (w *Workspace) measure(ctx context.Context, refs []PushedRef, known []string, inTurn bool) ([]PushedRef, error) {
	var withNews []PushedRef
	for _, ref := range refs {
		found, err := w.repo.Unpushed(ctx, ref.New, known)
		if err != nil {
			return nil, err
		}
		if found.Commits == 0 {
			continue
		}
		ref.Range = found.Base + ".." + ref.New
		ref.Commits = found.Commits
		ref.Others = found.Others
		withNews = append(withNews, ref)
		if inTurn {
			known = append(known, ref.New)
		}
	}
	return withNews, nil
}
