package run

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/op"
)

// This file follows a finding's code into another version of the source, and
// tells whether a fix is still there. It decides nothing about the finding.

// A version is the source at one moment.
type version struct {
	// files is nil if git has lost the commit.
	files *gitrepo.Manifest
	// commit is "" for a working tree.
	commit string
	// read holds the files that were asked for. One that does not exist is nil.
	read map[string]*sourceFile
}

type sourceFile struct{ code *finding.Code }

// orNoCode returns the file's code, or nil if there is no such file.
func (f *sourceFile) orNoCode() *finding.Code {
	if f == nil {
		return nil
	}
	return f.code
}

// A tracer compares today's source with earlier versions, and reads each file once.
type tracer struct {
	engine *Engine
	now    *version
	// base, if known, is a commit from before the change. It serves where git has lost a later one.
	base    string
	earlier map[string]*version
}

func (e *Engine) newTracer(files *gitrepo.Manifest, commit, base string) *tracer {
	now := &version{files: files, commit: commit, read: map[string]*sourceFile{}}
	return &tracer{engine: e, now: now, base: base, earlier: map[string]*version{}}
}

// listFiles lists today's source, if that is a commit. Most runs have no finding to look for, and are spared this.
func (t *tracer) listFiles(ctx context.Context) (err error) {
	if t.now.files == nil {
		t.now.files, err = t.engine.Repo.Manifest(ctx, t.now.commit)
	}
	return err
}

// at returns the source of a commit. Git collects old snapshots, so it may be empty.
func (t *tracer) at(ctx context.Context, commit string) *version {
	if commit != "" && commit == t.now.commit {
		return t.now
	}
	if t.earlier[commit] == nil {
		v := &version{commit: commit, read: map[string]*sourceFile{}}
		if commit != "" {
			v.files, _ = t.engine.Repo.Manifest(ctx, commit)
		}
		t.earlier[commit] = v
	}
	return t.earlier[commit]
}

// load reads the files that a version has not been asked for yet.
func (t *tracer) load(ctx context.Context, v *version, paths ...string) error {
	wanted := map[string]bool{}
	for _, path := range paths {
		if _, known := v.read[path]; !known {
			wanted[path] = true
		}
	}
	if len(wanted) == 0 || v.files == nil {
		return nil
	}
	var contents map[string][]byte
	read := func() (err error) {
		contents, err = v.files.Files(ctx, func(path string) bool { return wanted[path] })
		return err
	}
	err := read()
	if errors.Is(err, gitrepo.ErrMissingContent) {
		if v != t.now || v.commit == "" {
			return nil // a partial clone fetches only the code under review
		}
		err = t.engine.fetching(ctx, "", v.commit, read)
	}
	if err != nil {
		return err
	}
	for path := range wanted {
		v.read[path] = nil
	}
	for path, data := range contents {
		v.read[path] = &sourceFile{code: finding.NewShownCode(path, data)}
	}
	return nil
}

// A likeness is how much of a finding's code a version has.
type likeness int

const (
	nothingAlike likeness = iota
	// sameWords means the quoted code as a part of a line, which may have been edited around it.
	sameWords
	// sameLines means the cited lines, with an edit near them.
	sameLines
	// sameRegion means the cited lines and those around them.
	sameRegion
)

// A place is where a finding's code is in one version.
type place struct {
	path string
	// file is nil if the version has none at the path.
	file *sourceFile
	// line is 0 if nothing is alike.
	line     int
	likeness likeness
}

func (v *version) placeIn(path string, f *finding.Finding) place {
	p := place{path: path, file: v.read[path]}
	if p.file == nil {
		return p
	}
	if line, ok := f.Locate(p.file.code); ok {
		p.line = line
		p.likeness = sameRegion
	} else if quoted, ok := f.QuoteSnippet(p.file.code); ok {
		p.line = quoted.Line
		p.likeness = sameWords
		if quoted.Whole {
			p.likeness = sameLines
		}
	}
	return p
}

// find looks for a finding's code in a version. seenIn is the commit on which the finding was anchored, or "".
func (t *tracer) find(ctx context.Context, v *version, f *finding.Finding, seenIn string) (place, error) {
	if err := t.load(ctx, v, f.File); err != nil {
		return place{}, err
	}
	here := v.placeIn(f.File, f)
	if here.file != nil || v.files == nil {
		return here, nil
	}
	for _, commit := range []string{seenIn, t.base} {
		if t.at(ctx, commit).files == nil {
			continue
		}
		moved, err := t.findMoved(ctx, v, f, commit)
		if err != nil || moved.file != nil {
			return moved, err
		}
	}
	return here, nil
}

// findMoved looks for the code of a file that is gone, among the files that have changed since a commit.
func (t *tracer) findMoved(ctx context.Context, v *version, f *finding.Finding, since string) (place, error) {
	if v.commit != "" {
		changes, _ := t.engine.Repo.Changes(ctx, since, v.commit) // without renames, the search below has to do
		if i := slices.IndexFunc(changes, func(c gitrepo.Change) bool { return c.OldPath == f.File }); i >= 0 {
			err := t.load(ctx, v, changes[i].Path)
			return v.placeIn(changes[i].Path, f), err
		}
	}
	changed, err := v.files.ChangedSince(ctx, since)
	if err != nil {
		return place{}, err
	}
	changed = slices.DeleteFunc(changed, sourcetext.HasBinaryName)
	if err := t.load(ctx, v, changed...); err != nil {
		return place{}, err
	}
	var best place
	for _, path := range changed {
		if p := v.placeIn(path, f); p.likeness > best.likeness {
			best = p
		}
	}
	return best, nil
}

// follow returns a copy of a finding at the place that its code has today, and
// says on it what has happened to that code. edited reports whether the code,
// or what is near it, differs from that in seenIn.
func (t *tracer) follow(ctx context.Context, old *finding.Finding, seenIn string) (f *finding.Finding, edited bool, err error) {
	p, err := t.find(ctx, t.now, old, seenIn)
	if err != nil {
		return nil, false, err
	}
	f = old.Clone()
	f.SetFile(p.path)
	state := op.CitedUnchanged
	switch {
	case p.file == nil && old.Side == op.SideBase && old.Line == 0:
		// It is about the removal of this file.
	case p.file == nil:
		state = op.CitedFileGone
	case old.Line == 0 && !t.sameFile(ctx, old.File, seenIn, p):
		state = op.CitedChanged
	case old.Line == 0:
	case p.likeness == nothingAlike:
		state = op.CitedChanged
		p.line = t.followLine(ctx, old, seenIn, p.file.code)
	case p.likeness != sameRegion:
		state = op.CitedEditedNearby
	}
	edited = state != op.CitedUnchanged
	if !edited && old.CodeState != "" && old.CodeState != op.CitedFileGone {
		state = old.CodeState // it was edited before the last review
	}
	f.SetCodeState(state)
	if f.Suggestion != nil {
		f.FollowSuggestion(t.codeIn(ctx, seenIn, old.File).orNoCode(), p.file.orNoCode())
	}
	if p.line > 0 {
		f.SetLine(p.line)
		f.Anchor(p.file.code, p.line, "")
	}
	return f, edited, nil
}

// codeIn returns a file of an earlier commit, or nil if that cannot be had.
func (t *tracer) codeIn(ctx context.Context, commit, path string) *sourceFile {
	v := t.at(ctx, commit)
	if t.load(ctx, v, path) != nil {
		return nil
	}
	return v.read[path]
}

// sameFile reports whether a place's file is as a commit had it, or cannot be seen to differ.
func (t *tracer) sameFile(ctx context.Context, path, commit string, now place) bool {
	before := t.codeIn(ctx, commit, path)
	return before == nil || slices.Equal(before.code.Lines(), now.file.code.Lines())
}

// followLine returns the line that has taken the place of a finding's.
func (t *tracer) followLine(ctx context.Context, f *finding.Finding, seenIn string, now *finding.Code) int {
	line := f.Line
	if before := t.codeIn(ctx, seenIn, f.File); before != nil {
		line = lines.Diff(before.code.Lines(), now.Lines()).Follow(line)
	}
	return min(max(line, 1), now.Len())
}

// A Sighting is a finding as it was anchored on one commit.
type Sighting struct {
	*finding.Finding
	// Commit may be "", or one that git has lost.
	Commit string
}

// fixIsGone reports whether a fix, which was ruled on in a commit, has left the
// source again. sightings are those of its finding, the first one first.
func (t *tracer) fixIsGone(ctx context.Context, fixedIn string, sightings []Sighting) (bool, error) {
	if fixedIn == "" || fixedIn == t.now.commit {
		return false, nil
	}
	for _, s := range sightings {
		now, err := t.find(ctx, t.now, s.Finding, s.Commit)
		if err != nil {
			return false, err
		}
		if now.likeness == nothingAlike {
			continue
		}
		then, err := t.find(ctx, t.at(ctx, fixedIn), s.Finding, s.Commit)
		if err != nil || now.likeness > then.likeness {
			return err == nil, err
		}
	}
	return t.editsAreGone(ctx, fixedIn, sightings[0])
}

// editsAreGone is fixIsGone for a fix that lay away from the cited lines. It is
// gone if the cited file, or all that changed with the fix, is again as it was flagged.
func (t *tracer) editsAreGone(ctx context.Context, fixedIn string, first Sighting) (bool, error) {
	if t.at(ctx, fixedIn).files == nil || t.at(ctx, first.Commit).files == nil {
		return false, nil
	}
	generated, err := t.engine.generatedIn(ctx, t.engine.Repo, nil)
	if err != nil {
		return false, err
	}
	ofFix, err := t.engine.changedPaths(ctx, first.Commit, fixedIn, generated)
	if err != nil || len(ofFix) == 0 {
		return false, err
	}
	changed, err := t.now.files.ChangedSince(ctx, first.Commit)
	if err != nil {
		return false, err
	}
	kept := map[string]bool{}
	for _, path := range ofFix {
		_, kept[path] = slices.BinarySearch(changed, path)
	}
	fileKept, fileEdited := kept[first.File]
	return fileEdited && !fileKept || !slices.Contains(slices.Collect(maps.Values(kept)), true), nil
}

// Undone returns those findings of a loop or a task whose fix is not among these files any more.
func (e *Engine) Undone(ctx context.Context, files *gitrepo.Manifest, fixed []Sighting) ([]*finding.Finding, error) {
	t := e.newTracer(files, "", "")
	var undone []*finding.Finding
	for _, s := range fixed {
		gone, err := t.fixIsGone(ctx, s.FixSeenIn(), []Sighting{s})
		if err != nil {
			return nil, err
		}
		if gone {
			undone = append(undone, s.Finding)
		}
	}
	return undone, nil
}
