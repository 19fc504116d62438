package forge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// A Location is a pull request, and the way from a checkout to its commits.
type Location struct {
	Address
	// Remote is the name of the git remote that has it.
	Remote string
	// FetchURL is set if no remote has it, and then Remote is only a label. It may hold credentials.
	FetchURL string
	// FullName is set if what was typed tells the host or the forge, which "owner/name#42" does not.
	// It says the same, without any credentials.
	FullName string
}

// Locate finds a pull request, given by number or URL, among a checkout's remotes, which
// are in the order of [gitrepo.Repo.Remotes]. The address that it returns is on a host
// that one of them names, and it sends no request to any other.
func Locate(ctx context.Context, forges []Forge, typed string, remotes []gitrepo.Remote) (Location, error) {
	name, err := parsePull(typed)
	if err != nil {
		return Location{}, &Error{Kind: BadName, Code: op.CodeArgumentInvalid, Message: "pr: " + err.Error()}
	}
	at, err := name.locate(ctx, forges, remotes)
	at.FullName = name.inFull()
	return at, err
}

func (n pullName) locate(ctx context.Context, forges []Forge, remotes []gitrepo.Remote) (Location, error) {
	var all []candidate
	for _, remote := range remotes {
		for _, c := range candidatesOf(ctx, forges, remote, n.forge) {
			if chosen, ok := c.chosen(); ok {
				all = append(all, chosen)
			}
			all = append(all, c)
		}
	}
	if len(all) == 0 {
		return Location{}, &Error{Kind: NoRemote, Code: op.CodeForeignPull, Message: "this repository has no remote on a GitHub or GitLab host"}
	}
	if n.host != "" {
		n.place = identify(forges, n.place, n.forge).place
	}
	onHost := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !n.mayBeOn(c) })
	named := slices.DeleteFunc(slices.Clone(onHost), func(c candidate) bool {
		return n.path != "" && !strings.EqualFold(n.path, c.path)
	})
	if len(named) > 0 {
		return best(ctx, named).location(n.number), nil
	}
	for _, c := range onHost {
		same, err := c.wasRenamed(ctx, n)
		if same || err != nil {
			return c.location(n.number), err
		}
	}
	return Location{}, otherRepository(n, all)
}

// mayBeOn reports whether a candidate is on the forge and the host that the name says, if it says any.
func (n pullName) mayBeOn(c candidate) bool {
	sameHost := n.host == "" || c.host == "" || n.host == c.host
	return sameHost && (n.forge == "" || n.forge == c.forge.Name())
}

// best chooses as gh and glab do: the first remote on a host that the user works with.
// For them a remote with the forge's own name outranks origin.
func best(ctx context.Context, candidates []candidate) candidate {
	i := slices.IndexFunc(candidates, func(c candidate) bool { return c.isUsable(ctx) })
	first := candidates[max(i, 0)]
	if first.remote.Default != "" || strings.EqualFold(first.remote.Name, gitrepo.UpstreamRemote) {
		return first
	}
	for _, c := range candidates {
		if c.forge.Name() == first.forge.Name() && strings.EqualFold(c.remote.Name, c.forge.Name()) && c.isUsable(ctx) {
			return c
		}
	}
	return first
}

func (c candidate) location(number int) Location {
	at := Location{Address: c.address(number), Remote: c.remote.Name, FetchURL: c.fetchURL}
	if c.fetchURL != "" {
		at.Remote = strings.ReplaceAll(c.path, "/", ":")
	}
	return at
}

// wasRenamed reports whether the name's repository is the candidate under an older or a newer
// name. A forge answers to all of a repository's names, and tells the one that it has now.
func (c candidate) wasRenamed(ctx context.Context, name pullName) (bool, error) {
	ours, err := c.currentName(ctx, name.number)
	if ours == "" || strings.EqualFold(ours, name.path) {
		return ours != "", err
	}
	c.path = name.path
	theirs, err := c.currentName(ctx, name.number)
	return strings.EqualFold(ours, theirs), err
}

// currentName returns "" if the forge refuses to tell, and an error only if it may tell later.
func (c candidate) currentName(ctx context.Context, number int) (string, error) {
	client, err := c.forge.Connect(ctx, c.address(number))
	if err != nil {
		return "", nil //nolint:nilerr // without a token there is nobody to ask
	}
	pull, err := client.Pull(ctx)
	if Is(err, Refused) {
		return "", nil
	}
	return pull.Repo, err
}

func otherRepository(name pullName, candidates []candidate) error {
	var ours []string
	for _, c := range candidates {
		if !slices.Contains(ours, c.String()) {
			ours = append(ours, c.String())
		}
	}
	where := "in " + name.String()
	if name.path == "" {
		where = "on GitLab"
	}
	message := fmt.Sprintf("that pull request is %s, and this repository's remotes are %s", where, strings.Join(ours, ", "))
	return &Error{Kind: OtherRepository, Code: op.CodeForeignPull, Message: message}
}
