package gitrepo

import (
	"context"
	"slices"
	"strings"
)

// EmptyTree returns the id of the tree that holds nothing.
func (r *Repo) EmptyTree() string { return r.format.emptyID("tree") }

// An Unpushed is the part of a commit's history that no remote is known to have.
type Unpushed struct {
	// Commits counts it. If there are none, the other fields are empty.
	Commits int
	// Base is the nearest commit that is outside it, or the empty tree if there is none.
	Base string
	// Others counts the commits that lie after Base though they are not new, as when a branch was merged in.
	Others int
}

// Unpushed returns what tip has that neither a remote-tracking branch nor one of known has. All are full ids of commits.
func (r *Repo) Unpushed(ctx context.Context, tip string, known []string) (Unpushed, error) {
	out, err := r.git(slices.Concat([]string{"rev-list", "--boundary", tip, "--not", "--remotes"}, known, []string{"--"})...).output(ctx)
	if err != nil {
		return Unpushed{}, err
	}
	var found Unpushed
	var boundary []string
	for _, line := range split(out, "\n") {
		if id, outside := strings.CutPrefix(line, "-"); outside {
			boundary = append(boundary, id)
		} else {
			found.Commits++
		}
	}
	if found.Commits == 0 {
		return Unpushed{}, nil
	}
	bases, err := r.mergeBase(ctx, "--independent", boundary)
	if err != nil {
		return Unpushed{}, err
	}
	found.Base = r.EmptyTree()
	for i, base := range bases {
		after, err := r.Between(ctx, base, tip)
		if err != nil {
			return Unpushed{}, err
		}
		others := len(after) - found.Commits
		if i == 0 || others < found.Others {
			found.Base = base
			found.Others = others
		}
	}
	return found, nil
}
