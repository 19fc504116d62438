package change

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// A viewer adds to a finished review's findings their code, and what has become of it in the checkout.
type viewer struct {
	review   *review
	repo     *gitrepo.Repo
	isLatest bool
	// checkedOut says that the checkout has the reviewed work, so that a difference is an edit.
	checkedOut bool
	// trees and texts hold what was read, by commit.
	trees map[string]*gitrepo.Tree
	texts map[[2]string][]string
	// diffs hold what the change did to each file.
	diffs map[string][]op.DiffLine
	// renames hold the files' new names, once a file was found missing.
	renames map[string]string
}

func (rs *Reviews) viewerOf(ctx context.Context, typed string) (*viewer, error) {
	id, err := rs.runMeant(ctx, typed)
	if err != nil {
		return nil, err
	}
	r, err := rs.load(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := r.MustNotBeOwned(); err != nil {
		return nil, err
	}
	if !r.Finished() {
		return nil, notFinished(r.Listing())
	}
	latest := id // which is what was meant if nothing was typed
	if typed != "" {
		latest, err = rs.latest(ctx)
	}
	v := &viewer{review: r, repo: rs.Runs.Repo, isLatest: id == latest}
	v.checkedOut = rs.isCheckedOut(ctx, r)
	v.trees = map[string]*gitrepo.Tree{}
	v.texts = map[[2]string][]string{}
	v.diffs = map[string][]op.DiffLine{}
	return v, err
}

// isCheckedOut reports whether the checkout is on a review's branch, or on a commit that continues it.
func (rs *Reviews) isCheckedOut(ctx context.Context, r *review) bool {
	head, branch, err := rs.Runs.Repo.Head(ctx)
	if err != nil || !r.Trusted() && !r.OfLocalBranch {
		return false
	}
	if branch == r.Branch {
		return true
	}
	shared, _ := rs.Runs.Repo.MergeBase(ctx, r.HeadSHA, head) // nothing continues a commit that git has lost
	return shared == r.HeadSHA
}

func (v *viewer) shortID(id string) string {
	number := strings.TrimLeft(strings.TrimPrefix(id, run.IDOf(id)), "-0")
	if v.isLatest {
		return number
	}
	return run.IDOf(id) + "-" + number
}

func (v *viewer) show(ctx context.Context, f op.ShownFinding) op.ShownFinding {
	r := v.review
	f.ShortID = v.shortID(f.ID)
	if f.Side == op.SideBase {
		finding.AddCode(&f, v.text(ctx, r.BaseSHA, v.oldPath(f.File)))
		finding.AddDiff(&f, v.diff(ctx, f.File))
		return f
	}
	reviewed := v.text(ctx, r.Tip(), f.File)
	finding.AddCode(&f, reviewed)
	finding.AddDiff(&f, v.diff(ctx, f.File))
	if reviewed != nil && v.checkedOut {
		now, err := v.repo.WorkingText(ctx, f.File) // a file that cannot be read has none of the lines
		if errors.Is(err, fs.ErrNotExist) && v.newName(ctx, f.File) != "" {
			f.FileNow = v.newName(ctx, f.File)
			now, _ = v.repo.WorkingText(ctx, f.FileNow)
		}
		finding.AddEdits(&f, reviewed, now.Lines)
	}
	return f
}

// newName returns the name that a reviewed file has in the checkout, if git knows of a rename.
func (v *viewer) newName(ctx context.Context, path string) string {
	if v.renames == nil {
		v.renames, _ = v.repo.RenamedSince(ctx, v.review.Tip()) // without them, the file counts as gone
	}
	return v.renames[path]
}

// oldPath returns the name that a file had before the change.
func (v *viewer) oldPath(path string) string {
	if changed := v.review.File(path); changed != nil && changed.OldPath != "" {
		return changed.OldPath
	}
	return path
}

// diff returns what the change did to a file, or nil if git has lost either side.
func (v *viewer) diff(ctx context.Context, path string) []op.DiffLine {
	if known, ok := v.diffs[path]; ok {
		return known
	}
	r := v.review
	before := v.text(ctx, r.BaseSHA, v.oldPath(path))
	after := v.text(ctx, r.Tip(), path)
	if v.trees[r.BaseSHA] != nil && v.trees[r.Tip()] != nil {
		v.diffs[path] = finding.WholeDiff(before, after)
	}
	return v.diffs[path]
}

// text returns the lines of a file in a commit, or nil. git collects old
// snapshots, and a review is still worth showing without its code.
func (v *viewer) text(ctx context.Context, commit, path string) []string {
	key := [2]string{commit, path}
	if known, ok := v.texts[key]; ok {
		return known
	}
	if _, listed := v.trees[commit]; !listed {
		v.trees[commit], _ = v.repo.TreeAt(ctx, commit, "")
	}
	if tree := v.trees[commit]; tree != nil {
		text, _ := tree.Text(ctx, path)
		v.texts[key] = text.Lines
	}
	return v.texts[key]
}
