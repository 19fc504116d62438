package gitrepo

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// What people call the remote that they cloned, and the one that it is a fork of.
const (
	OriginRemote   = "origin"
	UpstreamRemote = "upstream"
)

// A Remote is a configured remote repository. Its URLs may hold credentials.
type Remote struct {
	Name string
	// URL is where git fetches from, and WrittenURL is that before insteadOf.
	URL        string
	WrittenURL string
	// PushURL is empty unless one is configured.
	PushURL string
	// Default is set if gh or glab was told to take this remote for pull requests. It is
	// "base", or the path of another repository on the same host that is to be taken.
	Default string
}

const remoteSettings = `^remote\..+\.(url|pushurl|gh-resolved|glab-resolved|glab-resolved-base)$|^url\..+\.insteadof$`

// Remotes returns the remotes in the order in which they are likely to be the project's own:
// the default of gh or glab, upstream, origin, and then the others as they were configured.
func (r *Repo) Remotes(ctx context.Context) ([]Remote, error) {
	out, err := r.git("config", "-z", "--get-regexp", remoteSettings).output(ctx)
	if err != nil && !exited(err, exitNo) {
		return nil, err
	}
	var remotes []Remote
	rewrites := false
	for _, record := range split(out, "\x00") {
		key, value, _ := strings.Cut(record, "\n")
		key, ofRemote := strings.CutPrefix(key, "remote.")
		if !ofRemote {
			rewrites = true
			continue
		}
		dot := strings.LastIndex(key, ".")
		i := slices.IndexFunc(remotes, func(seen Remote) bool { return seen.Name == key[:dot] })
		if i < 0 {
			i = len(remotes)
			remotes = append(remotes, Remote{Name: key[:dot]})
		}
		remotes[i].set(key[dot+1:], value)
	}
	remotes = slices.DeleteFunc(remotes, func(remote Remote) bool { return remote.URL == "" })
	slices.SortStableFunc(remotes, func(a, b Remote) int { return cmp.Compare(a.rank(), b.rank()) })
	if rewrites {
		return remotes, r.rewriteURLs(ctx, remotes)
	}
	return remotes, nil
}

func (r *Remote) set(setting, value string) {
	switch {
	case setting == "url":
		r.URL = cmp.Or(r.URL, value) // git fetches from the first
		r.WrittenURL = r.URL
	case setting == "pushurl":
		r.PushURL = cmp.Or(r.PushURL, value)
	case value != "head" && !strings.HasPrefix(value, "head:"): // glab's mark for where branches are pushed
		r.Default = strings.TrimPrefix(value, "base:")
	}
}

func (r *Remote) rank() int {
	switch {
	case r.Default != "":
		return 0
	case strings.EqualFold(r.Name, UpstreamRemote):
		return 1
	case strings.EqualFold(r.Name, OriginRemote):
		return 2
	}
	return 3
}

// rewriteURLs has git apply insteadOf. It reaches no remote.
func (r *Repo) rewriteURLs(ctx context.Context, remotes []Remote) error {
	for i, remote := range remotes {
		out, err := r.git("ls-remote", "--get-url", "--end-of-options", remote.Name).output(ctx)
		if err != nil {
			return err
		}
		remotes[i].URL = strings.TrimSuffix(out, "\n")
	}
	return nil
}
