package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// findBase names the run's base, and returns its commit.
func (d *Draft) findBase(ctx context.Context) (string, error) {
	if d.spec.Base != "" {
		return d.findNamedBase(ctx)
	}
	target := d.spec.Target
	if target == nil {
		return d.findTrunk(ctx)
	}
	d.Base = target.Remote + "/" + target.Branch
	tip, err := d.fetchBase(ctx, cmp.Or(target.URL, target.Remote), "refs/heads/"+target.Branch)
	if err == nil {
		d.BaseFetched = true
		return tip, nil
	}
	d.noteStaleBase(d.Base, err)
	return d.resolveBase(ctx, target.Commit, "refs/remotes/"+d.Base)
}

// findNamedBase takes the base as this clone knows it, else as a branch of a remote, and else fetches it.
func (d *Draft) findNamedBase(ctx context.Context) (string, error) {
	repo := d.engine.Repo
	d.Base = d.spec.Base
	if tip, err := repo.Resolve(ctx, d.Base); tip != "" || err != nil {
		return tip, err
	}
	remotes, err := repo.Remotes(ctx)
	if err != nil {
		return "", err
	}
	name := d.Base
	if i := slices.IndexFunc(remotes, func(r gitrepo.Remote) bool { return strings.HasPrefix(d.Base, r.Name+"/") }); i >= 0 {
		name = strings.TrimPrefix(d.Base, remotes[i].Name+"/")
		remotes = remotes[i : i+1]
	}
	for _, remote := range remotes {
		if tip, err := repo.Resolve(ctx, "refs/remotes/"+remote.Name+"/"+name); tip != "" || err != nil {
			return tip, err
		}
	}
	if !gitrepo.MayBeRefName(name) || len(remotes) == 0 {
		return d.resolveBase(ctx)
	}
	asked, err := repo.TrunkRemotes(ctx, remotes, "")
	if err != nil {
		return "", err
	}
	for _, remote := range asked {
		tip, err := d.fetchBase(ctx, remote, name)
		if err == nil {
			d.BaseFetched = true
			return tip, nil
		}
		if !errors.Is(err, gitrepo.ErrUnknownRevision) {
			return "", op.Refuse(op.CodeBaseUnknown, d.askForBase(),
				"git does not know the base %q, and it could not be fetched from %s: %v", d.Base, remote, err)
		}
	}
	return d.resolveBase(ctx)
}

// findTrunk takes the default branch of the project's remote, or else the one obvious local trunk.
func (d *Draft) findTrunk(ctx context.Context) (string, error) {
	repo := d.engine.Repo
	trunk, err := repo.Trunk(ctx)
	if err != nil {
		return "", err
	}
	remotes, err := repo.Remotes(ctx)
	if err != nil {
		return "", err
	}
	if len(remotes) > 0 {
		if tip, err := d.fetchTrunk(ctx, remotes, trunk); tip != "" || err != nil {
			return tip, err
		}
	}
	if trunk.Ref == "" {
		return "", op.Refuse(op.CodeBaseUnknown, d.askForBase(),
			"no branch is plainly the trunk; the branches are: %s", strings.Join(trunk.Candidates, ", "))
	}
	d.Base = trunk.Ref
	if len(remotes) == 0 {
		d.Note("This repository has no remote, so the base is the local branch %s.", d.Base)
	}
	return d.resolveBase(ctx, trunk.FullRef())
}

// fetchTrunk fetches each default branch that may be the base, and returns the commit of the nearest.
// It returns "" if the trunk that this clone knows already is to be taken.
func (d *Draft) fetchTrunk(ctx context.Context, remotes []gitrepo.Remote, known gitrepo.Trunk) (nearest string, err error) {
	repo := d.engine.Repo
	names, err := repo.TrunkRemotes(ctx, remotes, d.Branch)
	if err != nil {
		return "", err
	}
	if known.Remote != "" && !slices.Contains(names, known.Remote) {
		names = append(names, known.Remote) // the others may have no trunk at all
	}
	for _, remote := range names {
		name, tip := d.fetchDefaultBranch(ctx, remote)
		fetched := tip != ""
		if !fetched && remote == known.Remote {
			name = known.Ref
			tip, err = repo.Resolve(ctx, known.FullRef())
		}
		nearer := tip != ""
		if nearer && nearest != "" {
			nearer, err = repo.IsNearer(ctx, d.HeadSHA, tip, nearest)
		}
		if err != nil {
			return "", err
		}
		if !nearer {
			continue
		}
		if nearest != "" {
			d.Note("%s has commits of this branch that %s lacks, so it is the base. To review them too, call again with base %[2]s.", name, d.Base)
		}
		nearest = tip
		d.Base = name
		d.BaseFetched = fetched
	}
	return nearest, nil
}

// fetchDefaultBranch returns its name with the remote's, and its commit. That is "" if it could not be had.
func (d *Draft) fetchDefaultBranch(ctx context.Context, remote string) (name, tip string) {
	branch, err := d.engine.Repo.RemoteHead(ctx, remote)
	if err != nil {
		d.Note("%s could not be reached, so the base may be out of date: %v", remote, err)
	}
	if branch == "" {
		return "", ""
	}
	name = remote + "/" + branch
	tip, err = d.fetchBase(ctx, remote, "refs/heads/"+branch)
	if err != nil {
		d.noteStaleBase(name, err)
	}
	return name, tip
}

// fetchBase fetches a ref to the run's own, and returns its commit.
func (d *Draft) fetchBase(ctx context.Context, remote, ref string) (string, error) {
	if err := d.engine.Repo.Fetch(ctx, remote, map[string]string{ref: baseRef(d.ID)}); err != nil {
		return "", err
	}
	return d.resolveBase(ctx, baseRef(d.ID))
}

func (d *Draft) noteStaleBase(name string, cause error) {
	d.Note("%s could not be fetched, so the base may be out of date: %v", name, cause)
}

// resolveBase returns the first of the revisions that git knows.
func (d *Draft) resolveBase(ctx context.Context, revisions ...string) (string, error) {
	for _, revision := range revisions {
		if id, err := d.engine.Repo.Resolve(ctx, revision); err != nil || id != "" {
			return id, err
		}
	}
	return "", op.Refuse(op.CodeBaseUnknown, d.askForBase(), "git does not know the base %q", d.Base)
}

func (d *Draft) askForBase() op.Step {
	retry := d.spec.RetryBase
	if retry == nil {
		retry = d.spec.Retry
	}
	return op.Do(retry, "Name the branch or commit that the change started from.", "base")
}
