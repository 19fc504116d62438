package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ErrUnmerged says that the index has files in conflict, and so cannot be committed.
var ErrUnmerged = errors.New("the index has files in conflict")

// SnapshotStaged is Snapshot for the index alone: it makes the commit that git commit
// would make, on top of parent. With nothing staged it returns parent itself.
func (r *Repo) SnapshotStaged(ctx context.Context, parent string) (commit string, changed []string, err error) {
	dir, err := os.MkdirTemp("", "finecomb-index-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(dir)
	index := indexCopy{repo: r, file: filepath.Join(dir, "index")}
	if err := index.fill(r.indexToCommit()); err != nil {
		return "", nil, fmt.Errorf("copy the index: %w", err)
	}
	conflicts, err := index.git("ls-files", "--unmerged").output(ctx)
	if err != nil {
		return "", nil, err
	}
	if conflicts != "" {
		return "", nil, ErrUnmerged
	}
	return r.commitWork(ctx, index, uncommittedWork{head: parent, differs: true})
}

// indexToCommit returns the file that holds what is staged. For "git commit -a" and
// "git commit FILE" that is a temporary one beside the index, which git names to its hooks.
func (r *Repo) indexToCommit() string {
	named := os.Getenv("GIT_INDEX_FILE")
	if named == "" {
		return r.indexFile()
	}
	if !filepath.IsAbs(named) {
		named = filepath.Join(r.Root, named) // hooks start in the root
	}
	folder, _ := os.Stat(filepath.Dir(named))
	gitDir, _ := os.Stat(r.GitDir)
	if !os.SameFile(folder, gitDir) {
		return r.indexFile() // the variable is about another repository
	}
	return named
}

// EmptyCommit returns a commit without files or parents, for a first commit to be
// compared with. Its id is always the same, and no ref holds it.
func (r *Repo) EmptyCommit(ctx context.Context) (string, error) {
	tree, err := r.git("mktree").output(ctx)
	if err != nil {
		return "", err
	}
	c := r.git("commit-tree", "--no-gpg-sign", "-m", "Nothing", strings.TrimSpace(tree)).with("i18n.commitEncoding=UTF-8")
	c.env = sealedIdentity
	out, err := c.output(ctx)
	return strings.TrimSpace(out), err
}

// HistoryEndsAt reports whether a shallow clone lacks a commit's parents, so that it only seems to have none.
func (r *Repo) HistoryEndsAt(commit string) bool { return r.cutAt()(commit) }
