package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Fetch copies refs of a remote, the keys of refs, to private refs, its values.
// It writes no other ref, and a shallow clone keeps its boundary. It never
// prompts, and gives up after 20 seconds of silence or 45 in all. A ref that the
// remote lacks is ErrUnknownRevision, and then none is written.
func (r *Repo) Fetch(ctx context.Context, remote string, refs map[string]string) error {
	if len(refs) == 0 {
		return nil // git would fetch what is configured
	}
	var refspecs []string
	for _, theirs := range slices.Sorted(maps.Keys(refs)) {
		if err := checkRefName(theirs); err != nil {
			return err
		}
		if err := checkPrivateRef(refs[theirs]); err != nil {
			return err
		}
		refspecs = append(refspecs, "+"+theirs+":"+refs[theirs])
	}
	return r.fetch(ctx, remote, refspecs)
}

// Deepen has a shallow clone fetch that many more generations of the history of some
// commits, given by full id, within the limits of [Repo.Fetch]. It writes no ref.
// It reports false if their history is whole already.
func (r *Repo) Deepen(ctx context.Context, remote string, generations int, commits ...string) (bool, error) {
	out, err := r.git("rev-list", "--max-parents=0", "--stdin").reading(commits).output(ctx)
	if err != nil {
		return false, err
	}
	// The commits may not have been pushed, but those at which their history is cut came from a remote.
	isCut := r.cutAt()
	cuts := slices.DeleteFunc(split(out, "\n"), func(id string) bool { return !isCut(id) })
	if len(cuts) == 0 {
		return false, nil
	}
	err = r.fetch(ctx, remote, cuts, fmt.Sprint("--deepen=", generations))
	return err == nil, err
}

// fetch runs git fetch for some refspecs or ids.
func (r *Repo) fetch(ctx context.Context, remote string, wanted []string, options ...string) error {
	c := r.git("fetch", "--progress", "--atomic", "--refmap=", "--no-tags", "--no-prune", "--no-prune-tags",
		"--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc", "--no-write-commit-graph",
		"--no-filter", // a partial clone needs the new files too
	).with(patientLocks...).with(
		"fetch.unpackLimit=1", // unpacking reports no progress
		"fetch.bundleURI=",
	)
	c.args = slices.Concat(c.args, options, []string{"--end-of-options", remote}, wanted)
	if !strings.ContainsAny(remote, ":=") { // a name, not a URL
		c = c.with("remote." + remote + ".followRemoteHEAD=never")
	}
	// fetch reads every worktree's HEAD, and dies at one that is being made or removed.
	metWorktree := func(err error) bool { return said(err, "worktrees/") }
	ctx, cancel := networkLimits.bound(ctx)
	defer cancel()
	err := retry(ctx, metWorktree, func() error {
		_, err := c.online(ctx, networkLimits)
		return err
	})
	if said(err, "couldn't find remote ref") {
		return fmt.Errorf("%w: %w", ErrUnknownRevision, err)
	}
	return err
}

// FetchContent has a partial clone fetch what it lacks of the files that differ
// between two commits, given by full id, within the limits of [Repo.Fetch]. An
// empty base is the empty tree.
func (r *Repo) FetchContent(ctx context.Context, base, tip string) error {
	ctx, cancel := networkLimits.bound(ctx)
	defer cancel()
	// git fetches the content for a diff by itself, in one batch.
	_, err := r.git("diff-tree", "-r", "--shortstat", "--no-renames", "--no-ext-diff", "--no-textconv", "--end-of-options",
		cmp.Or(base, r.format.emptyID("tree")), tip, "--").
		with("maintenance.auto=false", "gc.auto=0").online(ctx, patience{networkLimits.total, networkLimits.total}) // it shows no progress
	return err
}

// RemoteHead asks a remote for its default branch, within the limits of
// [Repo.Fetch]. It returns "" if the remote's HEAD is on no branch.
func (r *Repo) RemoteHead(ctx context.Context, remote string) (branch string, err error) {
	ctx, cancel := networkLimits.bound(ctx)
	defer cancel()
	out, err := r.git("ls-remote", "--symref", "--end-of-options", remote, "HEAD").online(ctx, networkLimits)
	if err != nil {
		return "", err
	}
	for _, line := range split(out, "\n") {
		target, name, _ := strings.Cut(line, "\t")
		if branch, ok := strings.CutPrefix(target, "ref: refs/heads/"); ok && name == "HEAD" {
			return branch, nil
		}
	}
	return "", nil
}
