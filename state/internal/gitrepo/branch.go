package gitrepo

import (
	"context"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// A Branch is a local or a remote-tracking branch.
type Branch struct {
	// Name is like "topic" or "origin/topic", and Short is that without the remote.
	Name, Short string
	Remote      string // "" for a local one
	Tip         string
}

// BranchesWith returns at most n branches that have a commit, given by full id: those with the latest commits.
func (r *Repo) BranchesWith(ctx context.Context, commit string, n int) ([]Branch, error) {
	out, err := r.git("for-each-ref", "--contains="+commit, "--sort=refname", "--sort=-committerdate",
		"--format=%(objectname) %(refname) %(symref)", "refs/heads", "refs/remotes").output(ctx)
	var branches []Branch
	for _, line := range split(out, "\n") {
		fields := strings.Split(line, " ")
		if fields[2] != "" || len(branches) == n {
			continue
		}
		name, isLocal := strings.CutPrefix(fields[1], "refs/heads/")
		branch := Branch{Name: name, Short: name, Tip: fields[0]}
		if !isLocal {
			branch.Name = strings.TrimPrefix(name, "refs/remotes/")
			branch.Remote, branch.Short, _ = strings.Cut(branch.Name, "/")
		}
		branches = append(branches, branch)
	}
	return branches, err
}

// Tracked returns what a local branch pulls from: a remote's name or URL, and a full ref of that. Both may be "".
func (r *Repo) Tracked(ctx context.Context, branch string) (remote, ref string, err error) {
	out, err := r.git("config", "-z", "--get-regexp", `^branch\..+\.(remote|merge)$`).output(ctx)
	if err != nil && !exited(err, exitNo) {
		return "", "", err
	}
	for _, record := range split(out, "\x00") {
		key, value, _ := strings.Cut(record, "\n")
		switch key {
		case "branch." + branch + ".remote":
			remote = value
		case "branch." + branch + ".merge":
			ref = value
		}
	}
	return remote, ref, nil
}

// A Move is a commit at which a local branch once stood.
type Move struct {
	Branch string
	Commit string
	// Made says that the commit is that branch's own work. Otherwise the branch only took it over from another.
	Made bool
}

// Moves reads the reflogs of all local branches, each newest first. A fresh clone has hardly any.
func (r *Repo) Moves(ctx context.Context) ([]Move, error) {
	out, err := r.git("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gD %gs", "--branches", "--").output(ctx)
	var moves []Move
	for _, line := range split(out, "\n") {
		commit, rest, _ := strings.Cut(line, " ")
		selector, reason, _ := strings.Cut(rest, " ")
		branch, _, _ := strings.Cut(strings.TrimPrefix(selector, "refs/heads/"), "@{")
		moves = append(moves, Move{Branch: branch, Commit: commit, Made: isOwnWork(reason, branch, commit)})
	}
	return moves, err
}

// isOwnWork reads the reason that git gives for a move, such as "commit: Add a test" or "branch: Created from main".
func isOwnWork(reason, branch, commit string) bool {
	action, detail, _ := strings.Cut(reason, ": ")
	switch {
	case action == "branch" || action == "reset":
		return strings.HasSuffix(detail, "/"+branch) // taken from its own copy on a remote
	case strings.HasPrefix(action, "merge"):
		return !strings.HasPrefix(detail, "Fast-forward") || strings.HasSuffix(action, "/"+branch)
	}
	return !strings.HasSuffix(detail, " onto "+commit) // a rebase with nothing to replay
}

// A Step is a commit on the line of first parents that leads from a head back to a base.
type Step struct {
	Commit string
	// OnBase says that it descends from the base. It does not if the base was merged in later.
	OnBase bool
}

// Steps returns the first parents of base..head, both given by full id, newest first.
func (r *Repo) Steps(ctx context.Context, base, head string) ([]Step, error) {
	out, err := r.git("rev-list", "--topo-order", "--reverse", "--parents", "--end-of-options", head, "^"+base, "--").output(ctx)
	firstParent := map[string]string{}
	onBase := map[string]bool{base: true}
	for _, line := range split(out, "\n") {
		ids := strings.Split(line, " ")
		firstParent[ids[0]] = append(ids, "")[1]
		for _, parent := range ids[1:] {
			onBase[ids[0]] = onBase[ids[0]] || onBase[parent]
		}
	}
	var steps []Step
	for commit := head; ; commit = firstParent[commit] {
		if _, inRange := firstParent[commit]; !inRange {
			return steps, err
		}
		steps = append(steps, Step{Commit: commit, OnBase: onBase[commit]})
	}
}

// MayBeRefName reports whether a revision can be a ref's name, as opposed to an expression such as HEAD~3.
func MayBeRefName(revision string) bool {
	return plumbing.ReferenceName("refs/heads/"+revision).Validate() == nil
}
