package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Modes of tree and index entries.
const (
	modeAbsent    = "000000"
	modeSymlink   = "120000"
	modeSubmodule = "160000"
)

// A Commit is a commit and what it touched. The oldest commits of a shallow
// clone look like root commits.
type Commit struct {
	ID      string
	Parents []string
	// Files differ from the first parent. They include both names of a rename,
	// and every file of a root commit.
	Files []string
}

// A Change is one file's difference between two trees.
type Change struct {
	Path    string // the old name for a deletion
	OldPath string // set only for a rename
	Blob    string // "" for a deletion
	OldBlob string // "" for an addition
	Symlink bool   // describes Blob, or OldBlob for a deletion
}

// Commits looks up revisions and returns them under the names given. Those that
// lead to no commit are absent.
func (r *Repo) Commits(ctx context.Context, revs []string) (map[string]Commit, error) {
	ids, err := r.resolve(ctx, "commit", revs...)
	if err != nil {
		return nil, err
	}
	commits := make(map[string]Commit, len(ids))
	if len(ids) == 0 {
		return commits, nil
	}
	out, err := r.diffTree("--stdin", "--always", "--parents", "--root", "--diff-merges=first-parent", "--no-renames").
		reading(sortedSet(slices.Collect(maps.Values(ids)))).output(ctx)
	if err != nil {
		return nil, err
	}
	byID := make(map[string]Commit, len(ids))
	for fields := split(out, "\x00"); len(fields) > 0; {
		header := strings.Split(fields[0], " ")
		commit := Commit{ID: header[0], Parents: header[1:]}
		var changes []Change
		changes, fields, err = parseChanges(fields[1:])
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			commit.Files = append(commit.Files, change.Path)
		}
		byID[commit.ID] = commit
	}
	for rev, id := range ids {
		commits[rev] = byID[id]
	}
	return commits, nil
}

// Changes compares two revisions and detects renames. An empty base is the
// empty tree. If a partial clone lacks the content to compare, only files that
// moved unchanged count as renamed.
func (r *Repo) Changes(ctx context.Context, base, tip string) ([]Change, error) {
	revs := []string{cmp.Or(base, r.format.emptyID("tree")), tip}
	return withTrees(ctx, r, revs, func(trees []string) ([]Change, error) {
		return r.treeChanges(ctx, trees[0], trees[1])
	})
}

func (r *Repo) treeChanges(ctx context.Context, base, tip string) ([]Change, error) {
	diff := func(renames string) (string, error) {
		// -l restores git's default over diff.renameLimit.
		return r.diffTree(renames, "-l1000", "--end-of-options", base, tip, "--").output(ctx)
	}
	out, err := diff("--find-renames")
	if exited(err, exitFatal) {
		out, err = diff("--find-renames=100%")
	}
	if err != nil {
		return nil, err
	}
	changes, _, err := parseChanges(split(out, "\x00"))
	return changes, err
}

// RenamedSince returns the names that the files of a commit have in the working
// tree, by their old ones. Git sees a rename only once it tracks the new name.
func (r *Repo) RenamedSince(ctx context.Context, commit string) (map[string]string, error) {
	out, err := r.git("diff-index", "-z", "--raw", "--no-abbrev", "--no-ext-diff", "--no-textconv", "--ignore-submodules",
		"--find-renames", "-l1000", "--diff-filter=R", "--end-of-options", commit, "--").output(ctx)
	if err != nil {
		return nil, err
	}
	changes, _, err := parseChanges(split(out, "\x00"))
	names := map[string]string{}
	for _, c := range changes {
		names[c.OldPath] = c.Path
	}
	return names, err
}

func (r *Repo) diffTree(args ...string) command {
	return r.git(append([]string{"diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-ext-diff", "--no-textconv"}, args...)...)
}

// parseChanges consumes the raw diff records at the start of fields. Each is
// ":oldmode mode oldblob blob status" and a path, or two paths for a rename.
func parseChanges(fields []string) (changes []Change, rest []string, err error) {
	for len(fields) > 0 && strings.HasPrefix(fields[0], ":") {
		record := strings.Fields(fields[0][1:])
		paths := 1
		if strings.Contains(fields[0], " R") {
			paths = 2
		}
		if len(record) != 5 || len(fields) <= paths {
			return nil, nil, fmt.Errorf("git diff-tree: unexpected record %q", fields[0])
		}
		change := Change{Path: fields[paths]}
		if paths == 2 {
			change.OldPath = fields[1]
		}
		if mode := record[0]; isFile(mode) {
			change.OldBlob = record[2]
			change.Symlink = mode == modeSymlink
		}
		if mode := record[1]; isFile(mode) {
			change.Blob = record[3]
			change.Symlink = mode == modeSymlink
		}
		if change.Blob != "" || change.OldBlob != "" {
			changes = append(changes, change)
		}
		fields = fields[paths+1:]
	}
	return changes, fields, nil
}

func isFile(mode string) bool {
	return mode != modeAbsent && mode != modeSubmodule
}
