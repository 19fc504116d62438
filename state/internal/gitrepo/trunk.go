package gitrepo

import (
	"context"
	"slices"
	"strings"
)

// trunkNames are what projects call their main line.
var trunkNames = []string{"main", "master", "trunk", "develop"}

// A Trunk is the branch that work is merged into.
type Trunk struct {
	Ref        string   // such as "origin/main" or "trunk"; "" if none is obvious
	Remote     string   // "" for a local branch
	Branch     string   // without the remote
	Candidates []string // the local branches, when Ref is ""
}

// FullRef returns the name of the trunk's ref that no tag can shadow, or "".
func (t Trunk) FullRef() string {
	switch {
	case t.Ref == "":
		return ""
	case t.Remote == "":
		return "refs/heads/" + t.Ref
	}
	return "refs/remotes/" + t.Ref
}

// IsTrunkName reports whether projects often call their main line so.
func IsTrunkName(branch string) bool { return slices.Contains(trunkNames, branch) }

// Trunk finds the trunk without the network. For each remote, in the order of [Repo.Remotes],
// it tries its HEAD and then its only branch with a trunk's usual name; in a fork, see
// [Repo.TrunkRemotes]. Then it tries the only local branch so named, or, if there is no
// such name, the only branch besides the current one, or the only branch of all.
func (r *Repo) Trunk(ctx context.Context) (Trunk, error) {
	remotes, err := r.Remotes(ctx)
	if err != nil {
		return Trunk{}, err
	}
	out, err := r.git("for-each-ref", "--format=%(HEAD)%(refname) %(symref)", "refs/heads", "refs/remotes").output(ctx)
	if err != nil {
		return Trunk{}, err
	}
	targets := make(map[string]string) // of every ref; "" unless it is symbolic
	var local, others []string
	for _, line := range split(out, "\n") {
		name, target, _ := strings.Cut(line[1:], " ")
		targets[name] = target
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok && target == "" {
			local = append(local, branch)
			if line[0] != '*' {
				others = append(others, branch)
			}
		}
	}
	onRemotes := map[string]Trunk{}
	for _, remote := range remotes {
		prefix := "refs/remotes/" + remote.Name + "/"
		branches := usualTrunks(targets, prefix)
		if head, ok := strings.CutPrefix(targets[prefix+"HEAD"], prefix); ok {
			branches = []string{head}
		}
		if len(branches) == 1 {
			onRemotes[remote.Name] = Trunk{Ref: remote.Name + "/" + branches[0], Remote: remote.Name, Branch: branches[0]}
		}
	}
	if len(onRemotes) > 0 {
		remotes = slices.DeleteFunc(remotes, func(remote Remote) bool { return onRemotes[remote.Name].Ref == "" })
		return r.nearestTrunk(ctx, remotes, onRemotes)
	}
	for _, branches := range [][]string{usualTrunks(targets, "refs/heads/"), others, local} {
		if len(branches) == 1 {
			return Trunk{Ref: branches[0], Branch: branches[0]}, nil
		} else if len(branches) > 1 {
			break
		}
	}
	return Trunk{Candidates: local}, nil
}

func (r *Repo) nearestTrunk(ctx context.Context, remotes []Remote, trunks map[string]Trunk) (Trunk, error) {
	first := trunks[remotes[0].Name]
	if len(remotes) == 1 {
		return first, nil
	}
	head, branch, err := r.Head(ctx)
	if err != nil || head == "" {
		return first, err
	}
	names, err := r.TrunkRemotes(ctx, remotes, branch)
	if err != nil || len(names) == 1 {
		return first, err
	}
	second := trunks[names[1]]
	nearer, err := r.IsNearer(ctx, head, second.FullRef(), first.FullRef())
	if nearer {
		return second, err
	}
	return first, err
}

// TrunkRemotes names those of the remotes, at least one, whose trunk a branch may be meant for.
// That is the first. In a fork it is origin too, which may have a life of its own, unless the
// branch tracks the first. The trunk is the one that the branch left last.
func (r *Repo) TrunkRemotes(ctx context.Context, remotes []Remote, branch string) ([]string, error) {
	first := remotes[0].Name
	if first == OriginRemote || !slices.ContainsFunc(remotes, func(remote Remote) bool { return remote.Name == OriginRemote }) {
		return []string{first}, nil
	}
	tracked, _, err := r.Tracked(ctx, branch)
	if tracked == first {
		return []string{first}, err
	}
	return []string{first, OriginRemote}, err
}

// IsNearer reports whether head has fewer commits since it left one revision than since it left another.
func (r *Repo) IsNearer(ctx context.Context, head, one, other string) (bool, error) {
	sinceOne, err := r.Between(ctx, one, head)
	if err != nil {
		return false, err
	}
	sinceOther, err := r.Between(ctx, other, head)
	return len(sinceOne) < len(sinceOther), err
}

// usualTrunks returns the trunkNames that are real branches under prefix.
func usualTrunks(targets map[string]string, prefix string) []string {
	return slices.DeleteFunc(slices.Clone(trunkNames), func(name string) bool {
		target, exists := targets[prefix+name]
		return !exists || target != ""
	})
}

// NewestRemoteBranches names the n remote branches with the latest commits, as origin/main.
func (r *Repo) NewestRemoteBranches(ctx context.Context, n int) (names []string, err error) {
	out, err := r.git("for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=2) %(symref)", "refs/remotes").output(ctx)
	for _, line := range split(out, "\n") {
		if name, target, _ := strings.Cut(line, " "); target == "" && len(names) < n {
			names = append(names, name)
		}
	}
	return names, err
}
