package forge

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/internal/command"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

// A candidate is a repository on a forge that one of a checkout's remotes stands for.
type candidate struct {
	place
	forge  Forge
	remote gitrepo.Remote
	// known says that the host is certainly that forge's. Otherwise the forge is a guess.
	known bool
	// fetchURL is set if the repository is not the remote's own, but the one that the user has chosen through it.
	fetchURL string
}

// candidatesOf returns what a remote may stand for, the likeliest first. hint is a forge's name, or "".
func candidatesOf(ctx context.Context, forges []Forge, remote gitrepo.Remote, hint string) []candidate {
	var known, guessed []candidate
	add := func(at place) {
		c := identify(forges, at, hint)
		c.remote = remote
		switch {
		case c.known:
			known = append(known, c)
		case c.forge != nil:
			guessed = append(guessed, c)
		}
	}
	// The URL as it was written still counts when insteadOf leads git to a mirror.
	for _, url := range slices.Compact([]string{remote.URL, remote.WrittenURL, remote.PushURL}) {
		at, ok := parseRemote(url)
		if !ok {
			continue
		}
		if at.ssh && !identify(forges, at, hint).known {
			add(place{host: sshHostName(ctx, at.writtenHost), path: at.path, ssh: true})
		}
		add(at)
	}
	if len(known)+len(guessed) == 0 {
		name := strings.TrimSuffix(filepath.Base(remote.URL), ".git")
		add(place{path: filepath.Base(filepath.Dir(remote.URL)) + "/" + name})
	}
	return append(known, guessed...)
}

// identify says which forge has a repository. A local mirror has no host, and is
// on none unless the user has named an API.
func identify(forges []Forge, at place, hint string) candidate {
	// Where several forges would do, the one that the names point to comes first.
	if hint == "" && (strings.Contains(at.host, GitLab) || strings.Count(at.path, "/") > 1) {
		forges = preferring(forges, GitLab)
	}
	forges = preferring(forges, hint)
	for _, f := range forges {
		if found, ok := f.Sites().find(at); ok {
			return candidate{place: found, forge: f, known: true}
		}
	}
	for _, f := range forges {
		if f.Sites().Anywhere {
			return candidate{place: at, forge: f}
		}
	}
	if at.host == "" {
		return candidate{}
	}
	return candidate{place: at, forge: forges[0]}
}

// preferring returns the forges with the named one first.
func preferring(forges []Forge, name string) []Forge {
	i := slices.IndexFunc(forges, func(f Forge) bool { return f.Name() == name })
	if i < 0 {
		return forges
	}
	return slices.Concat(forges[i:i+1], forges[:i], forges[i+1:])
}

// sshHostName returns the host that an alias of the user's SSH configuration stands
// for, and any other host itself, in lower case. Like gh it asks ssh, which connects to nothing.
func sshHostName(ctx context.Context, alias string) string {
	result, err := command.Run(ctx, command.Spec{Args: []string{"ssh", "-G", alias}, Limit: 5 * time.Second, MaxStdout: 64 << 10})
	if err != nil {
		return strings.ToLower(alias)
	}
	for line := range strings.Lines(result.Stdout) {
		host, ok := strings.CutPrefix(strings.ToLower(strings.TrimSpace(line)), "hostname ")
		if ok && ValidHost(host) {
			return host
		}
	}
	return strings.ToLower(alias)
}

// chosen returns the repository that the user has made the default through this
// remote, as when a clone of a fork has no remote for its parent.
func (c candidate) chosen() (candidate, bool) {
	path := strings.TrimPrefix(c.remote.Default, c.host+"/")
	start := strings.LastIndex(c.remote.URL, c.path)
	if !ValidRepository(path) || start < 0 || strings.EqualFold(path, c.path) {
		return candidate{}, false
	}
	c.fetchURL = c.remote.URL[:start] + path + c.remote.URL[start+len(c.path):]
	c.path = path
	return c, true
}

func (c candidate) address(number int) Address {
	return Address{Forge: c.forge.Name(), Host: c.host, Number: number}.In(c.path)
}

// isUsable reports whether the host is known to be a forge's, or the user has logged in to it.
func (c candidate) isUsable(ctx context.Context) bool {
	if c.known || c.forge.Sites().Anywhere {
		return c.known
	}
	_, err := c.forge.Connect(ctx, c.address(1))
	return err == nil
}
