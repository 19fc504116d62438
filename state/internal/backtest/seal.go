package backtest

import (
	"context"
	"maps"
	"slices"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/op"
)

// baseCommit returns the commit that a candidate's change starts from.
func (m *miner) baseCommit(c candidate) string { return m.history.landings[c.base+1].Parent }

// measureChange redoes a candidate from git's own diff of its two ends, which is
// what a reviewer sees. A defect stays only if that diff adds a faulty line.
func (m *miner) measureChange(ctx context.Context, estimate candidate) (candidate, error) {
	patches, err := m.repo.Patches(ctx, m.baseCommit(estimate), m.history.landings[estimate.head].ID)
	if err != nil {
		return candidate{}, err
	}
	wanted, err := pathspec.Compile(m.req.Paths)
	if err != nil {
		return candidate{}, err
	}
	c := m.place(estimate.base, estimate.head)
	c.oldPaths = make(map[string]string)
	added := make(map[string]lines.Set)
	for _, patch := range patches {
		if len(m.req.Paths) > 0 && !wanted.Match(patch.Path) {
			continue
		}
		// A range is narrowed to source that is there at its head.
		if m.req.Kind == kindRange && (patch.Blob == "" || !m.history.isSource(patch.Path)) {
			continue
		}
		c.sizes[patch.Path] = patch.Added + patch.Deleted
		c.oldPaths[patch.Path] = patch.OldPath
		added[patch.Path] = patch.Hunks.Added()
	}

	for _, d := range c.defects {
		maps.DeleteFunc(d.inFile, func(name string, _ []fault) bool {
			return len(d.linesAt(c.head, name).Intersect(added[name])) == 0
		})
	}
	c.defects = slices.DeleteFunc(c.defects, func(d placedDefect) bool { return len(d.inFile) == 0 })
	if m.req.Kind == kindRange {
		c = m.narrow(c)
	}
	return c, nil
}

// linesAt returns the numbers of the defect's faulty lines in a file at head.
func (d placedDefect) linesAt(head int, name string) lines.Set {
	var ranges []lines.Range
	for _, f := range d.inFile[name] {
		number := f.file.numberAt(head, d.fixed, f.number)
		ranges = append(ranges, lines.Range{From: number, To: number})
	}
	return lines.Of(ranges...)
}

// seal writes a candidate's checkout into dir, and returns its answers.
func (m *miner) seal(ctx context.Context, c candidate, dir string) (op.MinedCase, error) {
	mined := op.MinedCase{
		Kind:  m.req.Kind,
		Head:  m.history.landings[c.head].ID,
		Files: slices.Sorted(maps.Keys(c.sizes)),
		Lines: c.lines(),
	}
	for _, d := range c.defects {
		fix := m.history.landings[d.fixed]
		diff, err := m.repo.DiffText(ctx, fix.Parent, fix.ID, d.paths)
		if err != nil {
			return op.MinedCase{}, err
		}
		faulty := make(map[string]string)
		for name := range d.inFile {
			faulty[name] = d.linesAt(c.head, name).String()
		}
		known := op.KnownDefect{Fix: fix.ID, Message: fullMessage(fix), Diff: diff, Faulty: faulty, MinedBy: d.minedBy}
		mined.Defects = append(mined.Defects, known)
	}

	var err error
	if c.base == noBase {
		mined.Bytes, err = m.sealTree(ctx, mined, dir)
	} else {
		mined.Base = m.baseCommit(c)
		mined.Bytes, err = m.sealChange(ctx, mined, c.oldPaths, dir)
	}
	return mined, err
}

// sealTree writes the whole tree, so that the files to audit keep their context.
// It returns the size of those files.
func (m *miner) sealTree(ctx context.Context, mined op.MinedCase, dir string) (int, error) {
	contents, err := m.repo.FilesAt(ctx, mined.Head, func(name string) bool { return slices.Contains(mined.Files, name) })
	if err != nil {
		return 0, err
	}
	size := 0
	for _, content := range contents {
		size += len(content)
	}
	return size, m.repo.Seal(ctx, dir, []gitrepo.SealedCommit{{Source: mined.Head, Branch: "main", Message: "Import"}})
}

// sealChange writes a change as one commit on a branch, and returns the size of
// its diff. The head is the tree that the project really had, so its code fits
// together. The base is that tree with only the case's files taken back.
func (m *miner) sealChange(ctx context.Context, mined op.MinedCase, oldPaths map[string]string, dir string) (int, error) {
	inCase := make(map[string]bool)
	for _, name := range mined.Files {
		inCase[name] = true
		inCase[oldPaths[name]] = true
	}
	base, _, err := m.repo.Graft(ctx, mined.Head, mined.Base, func(name string) bool { return inCase[name] })
	if err != nil {
		return 0, err
	}
	diff, err := m.repo.DiffText(ctx, base, mined.Head, nil)
	if err != nil {
		return 0, err
	}
	return len(diff), m.repo.Seal(ctx, dir, []gitrepo.SealedCommit{
		{Source: base, Branch: "main", Message: "Import"},
		{Source: mined.Head, Branch: "change", Message: "Update"},
	})
}
