// Package untracked decides which untracked files a review takes. Changes, loops
// and tasks all snapshot a checkout through a [Filter], so they agree.
//
// Three kinds are left out: what looks like a secret (secret.go), large data
// (data.go), and the host files that finecomb connect wrote (host.go). Everything
// else is taken, however large. A tracked file is never judged here: adding it
// to git was its author's decision.
package untracked

import (
	"maps"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/op"
)

const hostFileReason = "written by finecomb connect"

// A Filter judges the untracked files of one snapshot, and remembers those that it leaves out.
type Filter struct {
	repo *gitrepo.Repo
	// include holds one set for the call and one for the configuration, so that
	// an exclusion in one does not narrow the other.
	include []*pathspec.Set
	reasons map[string]string
	// badConfig says that the configuration could not be read. That stops no
	// review, but it includes nothing, and each reason says so.
	badConfig bool
}

// NewFilter returns the filter of a checkout. It takes whatever matches the
// pathspecs of include, or those of the configuration's include.
func NewFilter(repo *gitrepo.Repo, include []string) (*Filter, error) {
	conf, err := config.Load(repo.Root)
	f := &Filter{repo: repo, reasons: map[string]string{}, badConfig: err != nil}
	for _, patterns := range [][]string{include, conf.Include} {
		if len(patterns) == 0 {
			continue
		}
		set, err := pathspec.Compile(patterns)
		if err != nil {
			return nil, err
		}
		f.include = append(f.include, set)
	}
	return f, nil
}

// Takes reports whether a file belongs in the snapshot.
func (f *Filter) Takes(file gitrepo.UntrackedFile) bool {
	reason := f.reasonToLeaveOut(file)
	if reason == "" {
		delete(f.reasons, file.Path) // a snapshot may be tried twice, and the file may have changed
		return true
	}
	f.reasons[file.Path] = reason
	return false
}

func (f *Filter) reasonToLeaveOut(file gitrepo.UntrackedFile) string {
	switch {
	case slices.ContainsFunc(f.include, func(set *pathspec.Set) bool { return set.Match(file.Path) }):
		return ""
	case hasSecretName(file.Path):
		return "named like a secret"
	case isPrivateKey(file.Head):
		return "a private key"
	case isLargeData(file):
		return "data over 1 MiB"
	case isHostFile(f.repo, file):
		return hostFileReason
	}
	return ""
}

// LeftOut lists the files that were not taken, by path. The host files come last,
// so that a list that is cut short names the user's own.
func (f *Filter) LeftOut() []op.LeftOutFile {
	var users, hosts []op.LeftOutFile
	for _, path := range slices.Sorted(maps.Keys(f.reasons)) {
		file := op.LeftOutFile{Path: path, Reason: f.reasons[path]}
		if file.Reason == hostFileReason {
			hosts = append(hosts, file)
			continue
		}
		if f.badConfig {
			file.Reason += "; " + config.Path + " cannot be read, so it includes nothing"
		}
		users = append(users, file)
	}
	return append(users, hosts...)
}

// Report returns the files as a result shows them: few enough to leave room on its page.
func Report(files []op.LeftOutFile) op.LeftOutFiles {
	const shown = 20
	return op.LeftOutFiles{LeftOut: files[:min(len(files), shown)], LeftOutTotal: len(files)}
}

// Explain says in a sentence which files were left out, and how to bring one in.
func Explain(files []op.LeftOutFile) string {
	return "These untracked files are not reviewed, as secrets, large data or finecomb's host files: " +
		inert.Some(Paths(files)) + ". To bring one in, git add it, or name it under include, in open_change or " + config.Path + "."
}

// Paths returns the paths of files that were left out.
func Paths(files []op.LeftOutFile) []string {
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}
