package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/op"
)

// checkedOut refuses a record that a sparse checkout hides. It would pass for
// one that is yet to be made, and be written over.
func (env Env) checkedOut(ctx context.Context) error {
	hidden, err := env.Repo.NotCheckedOut(ctx, record.Dir)
	if len(hidden) > 0 {
		return op.Refuse(op.CodeSparse, op.Do(op.Status{}, "Run git sparse-checkout add "+record.Dir+"; then call again."),
			"this sparse checkout leaves out the audit's record: %s", inert.Some(hidden))
	}
	return err
}

// noteSubmodules says that a plan is not of all the code that a person sees.
func (a *Audit) noteSubmodules(ctx context.Context, under string) error {
	tree, err := a.Tree(ctx)
	if err != nil {
		return err
	}
	paths, err := tree.Submodules(ctx)
	paths = slices.DeleteFunc(paths, func(path string) bool { return !below(path, tree.Name(under)) })
	if len(paths) > 0 {
		a.note("Submodules are not part of this audit; each can have its own, served with --repo: %s.", inert.Some(paths))
	}
	return err
}

// checkFetched fails if a diff lacks its text only because the clone is partial.
// The file would pass for a binary one, and its fix go unread.
func (a *Audit) checkFetched(ctx context.Context, diffs []snapshot.FileDiff) error {
	if !a.Repo.Partial() {
		return nil
	}
	paths := map[string]string{}
	var ids []string
	for _, d := range diffs {
		for _, id := range []string{d.Blob, d.OldBlob} {
			if id != "" && !d.Text && !a.Def.Excluded.Match(d.Path) {
				paths[id] = d.Path
				ids = append(ids, id)
			}
		}
	}
	blobs, err := a.Repo.Blobs(ctx, ids)
	for _, id := range ids {
		if _, ok := blobs[id]; !ok && err == nil {
			return fmt.Errorf("%s: %w", paths[id], gitrepo.ErrMissingContent)
		}
	}
	return err
}

// checkUnfiltered refuses a file that git stores as other lines than the disk
// has, as Git LFS and git-crypt do. Its receipts would be for a pointer or a cipher.
func checkUnfiltered(files []assignment.Source, texts assignment.Texts) error {
	for _, s := range files {
		if text, ok := texts[s.Blob]; ok && len(text) != s.Lines {
			exclude := op.DefineBlocks{Exclusions: []op.Exclusion{{Pattern: pathspec.Literal(s.Path), Reason: "stored through a git filter"}}}
			return op.Refuse(op.CodeSourceNotText, op.Do(exclude, "Exclude it, and other files like it.").By(op.Person),
				"%s has %s on disk, but git stores it through a filter as %d, so it cannot be served",
				inert.Name(s.Path), plural.Count(s.Lines, "line"), len(text))
		}
	}
	return nil
}
