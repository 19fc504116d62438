package gitrepo

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Rewritten returns the commits that a branch has given up for new forms of them in base..tip,
// as by a rebase or an amendment. former holds the branch's earlier tips. All are given by full id.
// A new form keeps the author, the author's date and the subject, whatever became of the patch.
func (r *Repo) Rewritten(ctx context.Context, base, tip string, former []string) ([]string, error) {
	givenUp, err := r.authorships(ctx, append(slices.Clone(former), "^"+base, "^"+tip))
	if err != nil || len(givenUp) == 0 {
		return nil, err
	}
	held, err := r.authorships(ctx, []string{tip, "^" + base})
	var rewritten []string
	for authorship := range held {
		rewritten = append(rewritten, givenUp[authorship]...)
	}
	return rewritten, err
}

// authorships groups the commits of a walk by author, date and subject.
func (r *Repo) authorships(ctx context.Context, walk []string) (map[string][]string, error) {
	out, err := r.git("log", "--stdin", "-z", "--no-show-signature", "--format=%H %ae %at %s").reading(walk).output(ctx)
	groups := map[string][]string{}
	for _, record := range split(out, "\x00") {
		commit, authorship, _ := strings.Cut(record, " ")
		groups[authorship] = append(groups[authorship], commit)
	}
	return groups, err
}

// Writers maps each file that some commits change to those of them that change it. They are given by full id.
func (r *Repo) Writers(ctx context.Context, commits []string) (map[string][]string, error) {
	writers := map[string][]string{}
	if len(commits) == 0 {
		return writers, nil
	}
	out, err := r.git("diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-renames").reading(commits).output(ctx)
	isCommit := map[string]bool{}
	for _, commit := range commits {
		isCommit[commit] = true
	}
	commit := ""
	for _, field := range split(out, "\x00") {
		if isCommit[field] {
			commit = field
		} else {
			writers[field] = append(writers[field], commit)
		}
	}
	return writers, err
}

// Versions returns the contents that some commits, given by full id, write to a
// regular file, in no order. It leaves out those that a partial clone lacks.
func (r *Repo) Versions(ctx context.Context, commits []string, path string) ([][]byte, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	out, err := r.diffTree("--stdin", "--no-commit-id", "--no-renames", "--", path).reading(commits).output(ctx)
	if err != nil {
		return nil, err
	}
	changes, _, err := parseChanges(split(out, "\x00"))
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, change := range changes {
		if change.Path == path && !change.Symlink {
			ids = append(ids, change.Blob)
		}
	}
	blobs, err := r.Blobs(ctx, ids)
	return slices.Collect(maps.Values(blobs)), err
}
