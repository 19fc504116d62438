package gitrepo

import (
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"
)

// How far TakenIn looks: the change's oldest commits, and the trunk's oldest that touch its files.
const (
	maxOwnPatches   = 50
	maxTrunkPatches = 300
)

// TakenIn returns the newest of the steps up to which a trunk has the work already under other
// commits, as after a squash or a rebase, or "". Work that the trunk has reverted does not count.
// The steps lead back to base, and all commits are given by full id.
func (r *Repo) TakenIn(ctx context.Context, trunk, base string, steps []Step) (string, error) {
	var own, sums []string // oldest first
	for _, step := range slices.Backward(steps) {
		if step.OnBase && len(own) < maxOwnPatches {
			own = append(own, step.Commit)
			sums = append(sums, step.Commit+" "+base) // diff-tree takes the second for the parent
		}
	}
	if len(own) == 0 || trunk == base {
		return "", nil
	}
	theirs, err := r.trunkPatches(ctx, trunk, base, sums)
	if err != nil || len(theirs) == 0 {
		return "", err
	}
	alone, err := r.patchIDs(ctx, own)
	if err != nil {
		return "", err
	}
	squashed, err := r.patchIDs(ctx, sums)
	if err != nil {
		return "", err
	}
	taken := ""
	unbroken := true // the trunk has every commit before this one
	for _, commit := range own {
		stands, known := theirs[squashed[commit]]
		if known && !stands { // all up to here was reverted at once
			taken = ""
			unbroken = false
		}
		unbroken = stands || unbroken && theirs[alone[commit]]
		if unbroken {
			taken = commit
		}
	}
	return taken, nil
}

// trunkPatches looks at the commits in base..trunk that touch a file of these diffs. It maps
// the id of each patch that they have applied to true, and of each that they have undone to false.
func (r *Repo) trunkPatches(ctx context.Context, trunk, base string, diffs []string) (map[string]bool, error) {
	out, err := r.git("diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames").reading(diffs).output(ctx)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(sortedSet(split(out, "\x00")), func(path string) bool { return strings.ContainsAny(path, "\r\n") })
	if len(paths) == 0 {
		return nil, nil
	}
	out, err = r.git("rev-list", "--no-merges", "--full-history", "--reverse", "--stdin").
		reading(append([]string{trunk, "^" + base, "--"}, paths...)).output(ctx)
	commits := split(out, "\n")
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	commits = commits[:min(len(commits), maxTrunkPatches)]
	done, err := r.patchIDs(ctx, commits)
	if err != nil {
		return nil, err
	}
	undone, err := r.patchIDs(ctx, commits, "-R", "--src-prefix=b/", "--dst-prefix=a/") // -R swaps the prefixes too
	standing := map[string]bool{}
	for _, commit := range commits {
		if done[commit] != "" {
			standing[done[commit]] = true
			standing[undone[commit]] = false
		}
	}
	return standing, err
}

// patchIDs maps each commit that changes anything to an id of its patch, which line numbers do not alter.
func (r *Repo) patchIDs(ctx context.Context, commits []string, options ...string) (map[string]string, error) {
	args := []string{"diff-tree", "--stdin", "-r", "-p", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv"}
	var out string
	err := r.git(append(args, options...)...).reading(commits).stream(ctx, func(patches io.Reader) (err error) {
		hash := r.git("patch-id", "--stable")
		hash.prepare = func(cmd *exec.Cmd) { cmd.Stdin = patches }
		out, err = hash.output(ctx)
		return err
	})
	ids := map[string]string{}
	for _, line := range split(out, "\n") {
		id, commit, _ := strings.Cut(line, " ")
		ids[commit] = id
	}
	return ids, err
}
