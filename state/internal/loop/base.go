package loop

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// recentBranches is how many remote branches may be the base of unnamed work.
const recentBranches = 10

// settleBase takes a named base as confirmed. Without one, the trunk must be the plain choice.
func (at *site) settleBase(ctx context.Context, req op.StartLoop) error {
	head, branch, err := at.Repo.Head(ctx)
	if err != nil || head == "" {
		return err
	}
	if at.Base != "" {
		refs, err := at.Repo.Refs(ctx, "refs/")
		at.Pinned = at.Base == branch ||
			cmp.Or(refs["refs/heads/"+at.Base], refs["refs/remotes/"+at.Base], refs["refs/remotes/origin/"+at.Base]) == ""
		return err
	}
	trunk, err := at.Repo.Trunk(ctx)
	if err != nil || trunk.Ref == "" { // the run refuses that, and lists the branches
		return err
	}
	at.Pinned = trunk.Remote == "" && trunk.Branch == branch
	nearer, err := at.nearerThan(ctx, trunk.FullRef(), head, branch)
	if err != nil || len(nearer) == 0 {
		return err
	}
	return op.Refuse(op.CodeBaseAmbiguous, askForBase(req, "Ask the user which branch the work is based on.").By(op.Person),
		"the work in %s may be based on %s, and not on %s", at.Name, inert.Some(nearer), trunk.Ref)
}

// nearerThan returns the recent remote branches that HEAD left later than it left the trunk.
func (at *site) nearerThan(ctx context.Context, trunk, head, branch string) (nearer []string, err error) {
	ahead := func(ref string) (int, error) {
		commits, err := at.Repo.Between(ctx, ref, head)
		return len(commits), err
	}
	own, err := ahead(trunk)
	if err != nil || own < 2 {
		return nil, err
	}
	recent, err := at.Repo.NewestRemoteBranches(ctx, recentBranches)
	for _, name := range recent {
		if _, short, _ := strings.Cut(name, "/"); short == branch {
			continue
		}
		// A branch that has all of HEAD was built on this work, and is not its base.
		if n, err := ahead("refs/remotes/" + name); err != nil {
			return nil, err
		} else if n > 0 && n < own {
			nearer = append(nearer, fmt.Sprintf("%s (%s since, against %d)", name, plural.Count(n, "commit"), own))
		}
	}
	return nearer, err
}
