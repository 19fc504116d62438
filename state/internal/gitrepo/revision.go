package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// resolve maps each of revs that leads to an object of the given kind to its id.
func (r *Repo) resolve(ctx context.Context, kind string, revs ...string) (map[string]string, error) {
	known := r.memo(ctx)
	ids := make(map[string]string, len(revs))
	for _, rev := range revs {
		if kind == "commit" && known.hasCommit(rev) {
			ids[rev] = rev
		}
	}
	revs = slices.DeleteFunc(sortedSet(revs), func(rev string) bool {
		return ids[rev] != "" || rev == "" || rev[0] == '-' || strings.ContainsAny(rev, "\x00\r\n")
	})
	queries := make([]string, len(revs))
	for i, rev := range revs {
		queries[i] = rev
		if !strings.HasPrefix(rev, ":/") { // a search would take the suffix for its pattern
			queries[i] += "^{" + kind + "}"
		}
	}
	for next := 0; next < len(revs); {
		out, err := r.git("cat-file", "--batch-check=%(objectname)").reading(queries[next:]).output(ctx)
		for _, answer := range split(out, "\n") {
			if r.format.isID(answer) {
				ids[revs[next]] = answer
			}
			next++
		}
		if err == nil {
			break
		}
		if next == len(revs) || !diedOn(revs[next], err) {
			return nil, err
		}
		next++
	}
	if kind == "commit" {
		for _, id := range ids {
			known.addCommit(id)
		}
	}
	return ids, nil
}

// diedOn reports whether git exited where it could have called rev missing. It
// does so for @{upstream} without one, HEAD@{999}, HEAD:../a and the like, and
// for an object that a partial clone has not fetched.
func diedOn(rev string, err error) bool {
	return exited(err, exitFatal) && strings.ContainsAny(rev, "{:") || unfetched(err)
}

// resolveAll returns the id of each of revs, or ErrUnknownRevision.
func (r *Repo) resolveAll(ctx context.Context, kind string, revs ...string) ([]string, error) {
	known, err := r.resolve(ctx, kind, revs...)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(revs))
	for i, rev := range revs {
		ids[i] = known[rev]
		switch {
		case ids[i] != "":
		case kind == "tree" && r.Partial():
			return nil, fmt.Errorf("the files of %s: %w", rev, ErrMissingContent)
		default:
			return nil, fmt.Errorf("%w %q", ErrUnknownRevision, rev)
		}
	}
	return ids, nil
}

// withTrees calls read with an id that leads to the tree of each of revs. Full ids
// are first tried as they are, which spares a process; if that fails, they are
// resolved like any revision, so that the error names the cause.
func withTrees[T any](ctx context.Context, r *Repo, revs []string, read func(trees []string) (T, error)) (T, error) {
	needsResolving := func(rev string) bool { return !r.format.isID(rev) }
	if !slices.ContainsFunc(revs, needsResolving) {
		result, err := read(revs)
		if err == nil {
			return result, nil
		}
	}
	trees, err := r.resolveAll(ctx, "tree", revs...)
	if err != nil {
		var none T
		return none, err
	}
	return read(trees)
}

// Resolve returns the commit that a revision names, or "".
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	ids, err := r.resolve(ctx, "commit", rev)
	return ids[rev], err
}

// Head returns the commit that is checked out, "" before the first one, and its
// branch, "" when HEAD is detached.
func (r *Repo) Head(ctx context.Context) (commit, branch string, err error) {
	// One process answers for both, unless HEAD has no commit or another ref shares its name.
	out, err := r.git("rev-parse", "HEAD^{commit}", "--symbolic-full-name", "HEAD", "--").output(ctx)
	if answers := split(out, "\n"); err == nil && len(answers) == 3 { // the third is the "--"
		if answers[1] == "HEAD" {
			return answers[0], "", nil
		}
		return answers[0], strings.TrimPrefix(answers[1], "refs/heads/"), nil
	}
	ref, err := r.git("symbolic-ref", "--quiet", "HEAD").output(ctx)
	if err != nil && !exited(err, exitNo) {
		return "", "", err
	}
	ids, err := r.resolve(ctx, "commit", "HEAD")
	if err != nil {
		return "", "", err
	}
	return ids["HEAD"], strings.TrimPrefix(strings.TrimSuffix(ref, "\n"), "refs/heads/"), nil
}

// Range resolves "A..B" to the full ids of A and B, and "A...B" to those of
// their merge base and B. An empty side is HEAD.
func (r *Repo) Range(ctx context.Context, spec string) (base, tip string, err error) {
	left, right, ok := strings.Cut(spec, "..")
	if !ok {
		return "", "", fmt.Errorf("%w: %q is not a range such as A..B or A...B", ErrUnknownRevision, spec)
	}
	right, fromFork := strings.CutPrefix(right, ".")
	ids, err := r.resolveAll(ctx, "commit", cmp.Or(left, "HEAD"), cmp.Or(right, "HEAD"))
	if err != nil {
		return "", "", err
	}
	if !fromFork {
		return ids[0], ids[1], nil
	}
	base, err = r.commonAncestor(ctx, ids...)
	if err != nil {
		return "", "", err
	}
	if base == "" {
		return "", "", fmt.Errorf("%w: the sides of %q have no common ancestor in this clone", ErrUnknownRevision, spec)
	}
	return base, ids[1], nil
}

// Span returns one range that covers several. base is the common ancestor of
// bases, or "" if they have none or one of them is "". tip is the one of tips
// that contains the others, or else HEAD.
func (r *Repo) Span(ctx context.Context, bases, tips []string) (base, tip string, err error) {
	if slices.Contains(bases, "") {
		bases = nil
	}
	ids, err := r.resolveAll(ctx, "commit", slices.Concat(bases, tips)...)
	if err != nil {
		return "", "", err
	}
	base, err = r.commonAncestor(ctx, ids[:len(bases)]...)
	if err != nil {
		return "", "", err
	}
	tips, err = r.mergeBase(ctx, "--independent", ids[len(bases):])
	if err == nil && len(tips) != 1 {
		tips, err = r.resolveAll(ctx, "commit", "HEAD")
	}
	if err != nil {
		return "", "", err
	}
	return base, tips[0], nil
}

// commonAncestor returns the best common ancestor of commits, or "" for none.
func (r *Repo) commonAncestor(ctx context.Context, ids ...string) (string, error) {
	bases, err := r.mergeBase(ctx, "--octopus", ids)
	if len(bases) == 0 {
		return "", err
	}
	return bases[0], nil
}

// mergeBase runs merge-base in a mode for which a lone commit is its own answer.
func (r *Repo) mergeBase(ctx context.Context, mode string, ids []string) ([]string, error) {
	ids = sortedSet(ids)
	if len(ids) < 2 {
		return ids, nil
	}
	out, err := r.git(append([]string{"merge-base", mode, "--end-of-options"}, ids...)...).output(ctx)
	if err != nil && !exited(err, exitNo) {
		return nil, err
	}
	return split(out, "\n"), nil
}

// Between returns the ids of the commits in base..tip, newest first. An empty
// base means all of tip's history.
func (r *Repo) Between(ctx context.Context, base, tip string) ([]string, error) {
	ids, err := r.walkOf(ctx, base, tip)
	if err != nil {
		return nil, err
	}
	out, err := r.git("rev-list", "--stdin").reading(ids).output(ctx)
	if err != nil {
		return nil, err
	}
	return split(out, "\n"), nil
}

// walkOf returns base..tip as the lines that git reads with --stdin.
func (r *Repo) walkOf(ctx context.Context, base, tip string) ([]string, error) {
	revs := []string{tip}
	if base != "" {
		revs = append(revs, base)
	}
	ids, err := r.resolveAll(ctx, "commit", revs...)
	if err != nil {
		return nil, err
	}
	if base != "" {
		ids[1] = "^" + ids[1]
	}
	return ids, nil
}
