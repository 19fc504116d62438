package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/op"
)

// Coverage is how much of a block's working-tree text has been read.
type Coverage struct {
	// Texts are the block's files that have lines, sorted.
	Texts []FileCoverage
	// Each line is read, claimed or unread.
	Lines, Read, Claimed int
}

// FileCoverage is how much of one file has been read.
type FileCoverage struct {
	assignment.Version
	assignment.Standing
	// Claimed says that a report names the file, and no receipt does.
	Claimed bool
}

// Unserved returns the lines that nobody was served.
func (f FileCoverage) Unserved() lines.Set { return lines.Span(1, f.Lines).Minus(f.Read) }

// Unread counts the lines that are neither read nor claimed.
func (c Coverage) Unread() int { return c.Lines - c.Read - c.Claimed }

// UnreadFiles returns the files with such lines.
func (c Coverage) UnreadFiles() []FileCoverage {
	return slices.DeleteFunc(slices.Clone(c.Texts), func(f FileCoverage) bool { return f.Claimed || f.Read.Len() == f.Lines })
}

// VersionOf returns a scanned file's working-tree version, if it has lines
// that can be served.
func VersionOf(tree *gitrepo.Tree, path string) (assignment.Version, bool) {
	file, ok := tree.File(path)
	return assignment.Version{Path: path, Blob: file.Hash, Lines: file.Lines}, ok && !file.Symlink && file.Lines > 0
}

func (l *Loader) loadCoverage(ctx context.Context, blocks []*Block) error {
	files := 0
	for _, b := range blocks {
		files += len(b.Files)
	}
	versions := make([]assignment.Version, 0, files)
	for _, b := range blocks {
		b.Texts = make([]FileCoverage, 0, len(b.Files))
		for _, path := range b.Files {
			if v, ok := VersionOf(l.tree, path); ok {
				b.Texts = append(b.Texts, FileCoverage{Version: v})
				versions = append(versions, v)
			}
		}
	}
	ledger, err := l.Ledger(ctx)
	if err != nil {
		return err
	}
	standings, err := ledger.Resolve(ctx, l, versions)
	if err != nil {
		return err
	}
	for _, b := range blocks {
		for i := range b.Texts {
			f := &b.Texts[i]
			f.Standing = standings[f.Path]
			f.Claimed = b.Status.IsHunted() && !b.hunterServed(f.Path) && (b.Names(f.Path, true) || b.tookForBinary(l.tree, f.Path))
			b.Lines += f.Lines
			b.Read += f.Read.Len()
			if f.Claimed {
				b.Claimed += f.Lines - f.Read.Len()
			}
		}
	}
	return nil
}

// hunterServed reports whether the file was on a submitted hunter's list. From
// then on only receipts count, so that naming a file cannot cover an edit.
func (b *Block) hunterServed(path string) bool {
	return slices.ContainsFunc(b.Submitted(op.RoleHunter), func(a *assignment.Assignment) bool { return a.Source(path) != nil })
}

// tookForBinary reports whether a text was listed as binary when the block was
// hunted, as versions did that went by git's rule. Such a file counts as claimed
// while the block is unchanged, so that an upgrade does not fail a finished audit.
func (b *Block) tookForBinary(tree *gitrepo.Tree, path string) bool {
	if file, _ := tree.File(path); !file.HiddenText || b.Entry.Fingerprints().Files != b.Prints.Files {
		return false
	}
	return slices.ContainsFunc(b.Submitted(op.RoleHunter), func(a *assignment.Assignment) bool {
		return slices.Contains(a.Unserved, path)
	})
}

// Ledger returns the receipts, moved along with the files that were renamed.
func (l *Loader) Ledger(ctx context.Context) (*assignment.Ledger, error) {
	own, err := l.Ownership(ctx)
	if err != nil {
		return nil, err
	}
	ledger := assignment.NewLedger(l.Assignments)
	gone := ledger.Orphans(l.tree.Has)
	if len(gone) == 0 {
		return ledger, nil
	}
	near := map[string]bool{}
	for _, v := range gone {
		near[path.Dir(v.Path)+"/"] = true
		near[path.Base(v.Path)] = true
	}
	// Comparing with every unread file would cost a whole read of the tree.
	likely := slices.DeleteFunc(slices.Clone(own.Included), func(file string) bool {
		owners := own.Owners()[file]
		worked := slices.ContainsFunc(owners, func(id string) bool { return l.State.Entry(id).Status().IsHunted() })
		return ledger.Knows(file) || len(owners) > 0 && !worked && !near[path.Dir(file)+"/"] && !near[path.Base(file)]
	})
	if err := l.tree.Scan(ctx, likely); err != nil {
		return nil, err
	}
	var candidates []assignment.Version
	for _, file := range likely {
		if v, ok := VersionOf(l.tree, file); ok {
			candidates = append(candidates, v)
		}
	}
	renames, err := assignment.Renames(ctx, l, gone, candidates)
	for from, to := range renames {
		ledger.Rename(from, to)
	}
	return ledger, err
}

// Texts implements assignment.Library. A version is taken from git's objects,
// so that it has been through the same filters as the others, or else from the
// working tree if that is where it stands.
func (l *Loader) Texts(ctx context.Context, versions []assignment.Version) (assignment.Texts, error) {
	missing := slices.DeleteFunc(slices.Clone(versions), func(v assignment.Version) bool {
		return v.Blob == "" || l.read.Has(v.Blob, v.Path)
	})
	var ids []string
	for _, v := range missing {
		ids = append(ids, v.Blob)
	}
	contents, err := l.Repo.Blobs(ctx, ids)
	if err != nil {
		return nil, err
	}
	var unusual []string
	for _, v := range missing {
		if err := l.addFromDisk(ctx, v, contents); err != nil {
			return nil, err
		}
		if !sourcetext.IsPlain(contents[v.Blob]) {
			unusual = append(unusual, v.Path)
		}
	}
	encodings, err := l.Repo.Encodings(ctx, unusual)
	if err != nil {
		return nil, err
	}
	for _, v := range missing {
		if data, ok := contents[v.Blob]; ok {
			l.read.Add(v.Blob, v.Path, data, encodings[v.Path])
		}
		if text, ok := l.read[v.Blob]; ok {
			l.texts[v.Blob] = text.Lines
		}
	}
	return l.texts, nil
}

// addFromDisk adds a version that git has not stored to contents, if the working tree has it.
func (l *Loader) addFromDisk(ctx context.Context, v assignment.Version, contents map[string][]byte) error {
	if _, stored := contents[v.Blob]; stored || l.tree == nil {
		return nil
	}
	if file, ok := l.tree.File(v.Path); !ok || file.Hash != v.Blob {
		return nil
	}
	data, err := l.tree.Read(ctx, v.Path)
	if err == nil {
		contents[v.Blob] = data
	} else if !unreadable(err) {
		return err
	}
	return nil
}

// SetForms records in a reading list how Texts has read its contents.
func (l *Loader) SetForms(files []assignment.Source) {
	for i := range files {
		files[i].SetForms(l.read)
	}
}

// unreadable reports whether err only says that a path is no tracked text.
func unreadable(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, gitrepo.ErrNotText)
}
