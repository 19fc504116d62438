package gitrepo

import "context"

// OffTrunk returns the commits that the trunk lacks and that a local branch has,
// or once had by its reflog. Without a trunk, those are all their commits.
func (r *Repo) OffTrunk(ctx context.Context) (map[string]bool, error) {
	trunk, err := r.Trunk(ctx)
	if err != nil {
		return nil, err
	}
	var walk []string
	moves, _ := r.Moves(ctx) // without a reflog there is no telling
	for _, m := range moves {
		walk = append(walk, m.Commit)
	}
	if trunk.Ref != "" {
		walk = append(walk, "^"+trunk.FullRef())
	}
	out, err := r.git("rev-list", "--branches", "--stdin").reading(walk).output(ctx)
	commits := map[string]bool{}
	for _, commit := range split(out, "\n") {
		commits[commit] = true
	}
	return commits, err
}
