package run

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/exempt"
	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/op"
)

// A comparison is what differs between two commits, with the contents of both sides.
type comparison struct {
	// covers reports whether a path is one that was asked about.
	covers  func(path string) bool
	patches []gitrepo.Patch
	// total counts the changed files, those that are not covered too.
	total int
	// paths holds both names of each of them, unless it is left out.
	paths []string
	// blobs holds both sides of each patch. read and texts hold those that have lines.
	blobs map[string][]byte
	read  sourcetext.Texts
	texts assignment.Texts
	// excluded says why the base exempts a file, and policyFault why its ignore list did not count.
	excluded    map[string]filekind.Reason
	policyFault error
}

// pathFilter returns the tests of whether a run covers a file, and whether leaveOut matches it.
// It covers what wanted matches, or all if that is empty, but for what is left out.
func pathFilter(wanted, leaveOut []string) (covers, isLeftOut func(path string) bool, err error) {
	wantedSet, err := pathspec.Compile(wanted)
	if err != nil {
		return nil, nil, err
	}
	leftOut, err := pathspec.Compile(leaveOut)
	if err != nil {
		return nil, nil, err
	}
	covers = func(path string) bool { return !leftOut.Match(path) && (len(wanted) == 0 || wantedSet.Match(path)) }
	return covers, leftOut.Match, nil
}

// compare lists the changes to the files that wanted matches, or to all if it
// is empty, but for those that leaveOut matches. Only the commit trusted can exempt a file.
func (e *Engine) compare(ctx context.Context, trusted, base, tip string, wanted, leaveOut []string) (*comparison, error) {
	covers, isLeftOut, err := pathFilter(wanted, leaveOut)
	if err != nil {
		return nil, err
	}
	patches, err := e.patches(ctx, base, tip)
	if err != nil {
		return nil, err
	}
	c := &comparison{total: len(patches), covers: covers}
	for _, p := range patches {
		c.paths = append(c.paths, oldName(p), p.Path)
	}
	c.paths = slices.DeleteFunc(slices.Compact(c.paths), isLeftOut)
	c.patches = slices.DeleteFunc(patches, func(p gitrepo.Patch) bool { return !c.covers(p.Path) && !c.covers(oldName(p)) })
	if len(c.patches) == 0 {
		return c, nil
	}
	if err := c.loadContents(ctx, e.Repo, base, tip); err != nil {
		return nil, err
	}
	return c, c.findExcluded(ctx, e, trusted)
}

// oldName is a file's name before the change.
func oldName(p gitrepo.Patch) string { return cmp.Or(p.OldPath, p.Path) }

// loadContents reads both sides of each patch as text, where they are.
func (c *comparison) loadContents(ctx context.Context, repo *gitrepo.Repo, base, tip string) (err error) {
	var ids, paths []string
	for _, p := range c.patches {
		surelyBinary := p.Binary && sourcetext.HasBinaryName(p.Path) && sourcetext.HasBinaryName(oldName(p))
		if !p.Submodule && !surelyBinary {
			ids = append(ids, p.Blob, p.OldBlob)
			paths = append(paths, p.Path, oldName(p))
		}
	}
	c.blobs, err = repo.ComparableBlobs(ctx, ids)
	if err != nil {
		return err
	}
	if sourcetext.AllPlain(c.blobs) {
		paths = nil
	}
	oldEncodings, err := repo.EncodingsAt(ctx, base, paths)
	if err != nil {
		return err
	}
	newEncodings, err := repo.EncodingsAt(ctx, tip, paths)
	if err != nil {
		return err
	}
	// The side of a new or deleted file that does not exist has no id, and no lines.
	c.read = sourcetext.Texts{"": {}}
	for _, p := range c.patches {
		if data, ok := c.blobs[p.Blob]; ok {
			c.read.Add(p.Blob, p.Path, data, newEncodings[p.Path])
		}
		if data, ok := c.blobs[p.OldBlob]; ok {
			c.read.Add(p.OldBlob, oldName(p), data, oldEncodings[oldName(p)])
		}
	}
	c.texts = assignment.Texts{}
	for id, text := range c.read {
		c.texts[id] = text.Lines
	}
	return nil
}

// isText reports whether a patch leaves text behind, or removes a text file.
// Text that replaces binary data is served as a new file is.
func (c *comparison) isText(p gitrepo.Patch) bool {
	_, ok := c.read[cmp.Or(p.Blob, p.OldBlob)]
	return ok && !p.Submodule
}

// needsOwnDiff reports whether git's diff of a text is missing, or is not of the lines that are shown.
func (c *comparison) needsOwnDiff(p gitrepo.Patch) bool {
	return c.isText(p) && (p.Binary || c.read[p.Blob].Form.Notebook || c.read[p.OldBlob].Form.Notebook)
}

// hunks returns the changes that a reviewer is shown of a patch.
func (c *comparison) hunks(p gitrepo.Patch) lines.Hunks {
	if !c.needsOwnDiff(p) {
		return p.Hunks
	}
	before := c.read[p.OldBlob]
	after := c.read[p.Blob]
	return sourcetext.Diff(before, after).Visible(before.Lines, after.Lines)
}

// findExcluded finds the files that the commit trusted exempts.
func (c *comparison) findExcluded(ctx context.Context, e *Engine, trusted string) error {
	var paths []string
	var changes []exempt.Change
	for _, p := range c.patches {
		paths = append(paths, p.Path, oldName(p))
		file := filekind.Sample(p.Path, c.blobs[cmp.Or(p.Blob, p.OldBlob)])
		changes = append(changes, exempt.Change{File: file, OldPath: oldName(p)})
	}
	read := func(keep func(string) bool) (map[string][]byte, error) { return e.filesAt(ctx, "", trusted, keep) }
	policy, err := exempt.Load(ctx, e.Repo, trusted, read, paths)
	if err != nil {
		return err
	}
	c.policyFault = policy.Fault
	c.excluded, err = policy.Exemptions(changes)
	return err
}

// describe returns a patch as results show it, given its hunks.
func (c *comparison) describe(p gitrepo.Patch, hunks lines.Hunks) op.ChangedFile {
	f := op.ChangedFile{Path: p.Path, OldPath: p.OldPath, Added: p.Added, Deleted: p.Deleted}
	f.Binary = !p.Submodule && !c.isText(p)
	if c.needsOwnDiff(p) {
		f.Added, f.Deleted = hunks.Count(c.texts[p.OldBlob], c.texts[p.Blob])
	}
	switch {
	case p.Submodule:
		f.Unserved = unservedSubmodule
	case f.Binary && c.excluded[p.Path] == "" && c.shouldBeText(p):
		f.Unserved = unservedUnreadable
	case f.Binary:
		f.Unserved = unservedBinary
	case len(hunks) == 0 && p.Blob != p.OldBlob && c.read[p.Blob].Form.Notebook:
		f.Unserved = unservedOutputs
	case len(hunks) == 0:
		f.Unserved = unservedNoLines
	default:
		f.Unserved = string(c.excluded[p.Path])
	}
	return f
}

// shouldBeText reports whether a change writes binary data where source is expected.
// Padding a program with noise must not get it past a review.
func (c *comparison) shouldBeText(p gitrepo.Patch) bool {
	if p.Blob == "" || p.Blob == p.OldBlob && p.OldPath == "" {
		return false
	}
	wasText := len(c.texts[p.OldBlob]) > 0
	return wasText || filekind.IsProgram(p.Path) || bytes.HasPrefix(c.blobs[p.Blob], []byte("#!"))
}

// commentable returns the new and the old lines of a patch that a comment can be put on.
func commentable(p gitrepo.Patch) (right, left lines.Set) {
	if !p.Hidden {
		right = p.Shown
	}
	var removed []lines.Range
	for _, h := range p.Hunks {
		if h.Removed > 0 && p.Commentable(h.Old, true) {
			removed = append(removed, lines.Range{From: h.Old, To: h.Old + h.Removed - 1})
		}
	}
	return right, lines.Of(removed...)
}

// listChanges fills in the run's files, its reading list, its commits and its facts.
func (d *Draft) listChanges(ctx context.Context) (err error) {
	e := d.engine
	d.Paths = d.spec.Paths
	d.diff, err = e.compare(ctx, d.baseTip, d.BaseSHA, d.Tip(), d.Paths, d.generated)
	if err != nil {
		return err
	}
	d.FilesChanged = d.diff.total
	if d.Tip() != d.HeadSHA {
		committed, err := e.patches(ctx, cmp.Or(d.fork, d.BaseSHA), d.HeadSHA)
		if err != nil {
			return err
		}
		d.FilesChanged = len(committed)
	}
	for _, p := range d.diff.patches {
		hunks := d.diff.hunks(p)
		f := File{ChangedFile: d.diff.describe(p, hunks)}
		f.Right, f.Left = commentable(p)
		if d.Mode == op.ModeReview {
			f.Hunks = p.Hunks
		}
		d.Files = append(d.Files, f)
		if f.Unserved == "" {
			now := assignment.Version{Path: p.Path, Blob: p.Blob, Lines: len(d.diff.texts[p.Blob])}
			source := assignment.Change(now, oldName(p), p.OldBlob, hunks)
			source.SetForms(d.diff.read)
			d.Diff = append(d.Diff, source)
		}
	}
	d.noteUnserved()
	d.Commits, err = d.commitsOnPaths(ctx)
	var subjects []string
	for _, commit := range d.Commits {
		subjects = append(subjects, commit.Subject)
	}
	d.Title = d.Branch
	d.Description = strings.Join(subjects, "\n")
	d.Facts = factsOf(d.Files)
	return err
}

// commitsOnPaths returns the change's commits. If it is narrowed to some paths, they are
// those that touch one, or that touch a file of the diff under its other name.
func (d *Draft) commitsOnPaths(ctx context.Context) ([]gitrepo.Entry, error) {
	repo := d.engine.Repo
	entries, err := repo.Entries(ctx, d.BaseSHA, d.HeadSHA)
	if err != nil || len(d.Paths) == 0 {
		return entries, err
	}
	var ids []string
	for _, entry := range entries {
		ids = append(ids, entry.ID)
	}
	commits, err := repo.Commits(ctx, ids)
	inDiff := map[string]bool{}
	for _, p := range d.diff.patches {
		inDiff[p.Path] = true
		inDiff[oldName(p)] = true
	}
	isReviewed := func(path string) bool { return inDiff[path] || d.diff.covers(path) }
	isElsewhere := func(entry gitrepo.Entry) bool { return !slices.ContainsFunc(commits[entry.ID].Files, isReviewed) }
	return slices.DeleteFunc(entries, isElsewhere), err
}

// factsOf returns the facts that follow from the changed files alone.
func factsOf(files []File) op.Facts {
	facts := op.Facts{DocsOnly: true, State: true}
	for _, f := range files {
		if !filekind.IsLock(f.Path) {
			facts.Files++
			facts.Lines += f.Added + f.Deleted
		}
		// Moving code into docs/ changes more than documentation.
		if !filekind.IsDocument(f.Path) || !filekind.IsDocument(cmp.Or(f.OldPath, f.Path)) {
			facts.DocsOnly = false
		}
		facts.UI = facts.UI || filekind.IsUI(f.Path)
		facts.Runtime = facts.Runtime || filekind.IsRuntime(f.Path)
	}
	return facts
}
