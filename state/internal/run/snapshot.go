package run

import (
	"context"
	"errors"
	"slices"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/internal/untracked"
	"github.com/finecomb/finecomb/state/op"
)

// This file freezes and compares source outside any run. A [Snapshot] is stored
// in git. A [Look] is not, so it is what a call that only reads takes. Both leave
// out generated records, and the untracked files that package untracked names.
// These methods take the checkout's lock, so none may be called inside a transaction.

// A Snapshot is a checkout's source at one moment, as a commit.
type Snapshot struct {
	Commit      string
	Uncommitted []string
	LeftOut     []op.LeftOutFile
	// Changed lists the paths that differ from the commit that it was compared
	// with. It is just "." if git has lost that commit.
	Changed []string
}

// A Look is a checkout's source at one moment, as a list of its files.
type Look struct {
	*gitrepo.Manifest
	LeftOut []op.LeftOutFile
	// Skips reports whether a path is a generated record, or is left out.
	Skips func(path string) bool
}

// An intake says which files of a checkout are source.
type intake struct {
	generated []string
	untracked *untracked.Filter
}

// intakeOf returns a checkout's intake. include and leaveOut are as in a Spec.
func (e *Engine) intakeOf(ctx context.Context, checkout *gitrepo.Repo, include, leaveOut []string) (intake, error) {
	generated, err := e.generatedIn(ctx, checkout, leaveOut)
	if err != nil {
		return intake{}, err
	}
	filter, err := untracked.NewFilter(checkout, include)
	return intake{generated: generated, untracked: filter}, err
}

func (in intake) selection() gitrepo.Selection {
	takes := func(file gitrepo.UntrackedFile) (bool, error) { return in.untracked.Takes(file), nil }
	return gitrepo.Selection{LeaveOut: in.generated, Takes: takes}
}

// skipped returns the pathspecs of what the selection did not take, once it has
// been used. Comparisons ignore these, since an older snapshot may hold them.
func (in intake) skipped() []string {
	patterns := slices.Clone(in.generated)
	for _, file := range in.untracked.LeftOut() {
		patterns = append(patterns, pathspec.Literal(file.Path))
	}
	return patterns
}

// generatedIn returns the pathspecs of the records in a checkout.
func (e *Engine) generatedIn(ctx context.Context, checkout *gitrepo.Repo, more []string) ([]string, error) {
	generated, err := e.Records.Generated(ctx, checkout)
	return append(generated, more...), err
}

// Look lists the checkout's source, and stores nothing. include and leaveOut are as in a Spec.
func (e *Engine) Look(ctx context.Context, include, leaveOut []string) (*Look, error) {
	in, err := e.intakeOf(ctx, e.Repo, include, leaveOut)
	if err != nil {
		return nil, err
	}
	manifest, err := e.Repo.WorkingManifest(ctx, in.selection())
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return nil, noCommit(op.Status{})
	}
	if err != nil {
		return nil, err
	}
	skipped, err := pathspec.Compile(in.skipped())
	if err != nil {
		return nil, err
	}
	return &Look{Manifest: manifest, LeftOut: in.untracked.LeftOut(), Skips: skipped.Match}, nil
}

// Changed lists the source files that differ from a commit. It is just "." if git has lost that commit.
func (l *Look) Changed(ctx context.Context, since string) ([]string, error) {
	paths, err := l.ChangedSince(ctx, since)
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return []string{"."}, nil
	}
	return slices.DeleteFunc(paths, l.Skips), err
}

// SameAs reports whether a commit has the same source. No commit, "", has not.
func (l *Look) SameAs(ctx context.Context, commit string) (bool, error) {
	if commit == "" {
		return false, nil
	}
	changed, err := l.Changed(ctx, commit)
	return err == nil && len(changed) == 0, err
}

// Snapshot freezes the checkout, and compares it with a commit unless since is
// empty. leaveOut is as in a Spec.
func (e *Engine) Snapshot(ctx context.Context, since string, leaveOut ...string) (Snapshot, error) {
	return e.snapshotOf(ctx, e.Repo, since, leaveOut)
}

func (e *Engine) snapshotOf(ctx context.Context, checkout *gitrepo.Repo, since string, leaveOut []string) (Snapshot, error) {
	var s Snapshot
	in, err := e.intakeOf(ctx, checkout, nil, leaveOut)
	if err != nil {
		return s, err
	}
	s.Commit, s.Uncommitted, err = checkout.Snapshot(ctx, in.selection())
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return s, noCommit(op.Status{})
	}
	s.LeftOut = in.untracked.LeftOut()
	if err != nil || since == "" {
		return s, err
	}
	s.Changed, err = e.changedPaths(ctx, since, s.Commit, in.skipped())
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		s.Changed = []string{"."}
		return s, nil
	}
	return s, err
}

// Same reports whether two commits have the same source. One that git has lost is like no other.
func (e *Engine) Same(ctx context.Context, a, b string) (bool, error) {
	if a == "" || b == "" {
		return false, nil
	}
	generated, err := e.generatedIn(ctx, e.Repo, nil)
	if err != nil {
		return false, err
	}
	changed, err := e.changedPaths(ctx, a, b, generated)
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return false, nil
	}
	return err == nil && len(changed) == 0, err
}

// changedPaths returns both names of each file that differs between two commits.
func (e *Engine) changedPaths(ctx context.Context, base, tip string, leaveOut []string) ([]string, error) {
	if base == tip {
		return nil, nil
	}
	ignored, err := pathspec.Compile(leaveOut)
	if err != nil {
		return nil, err
	}
	changes, err := e.Repo.Changes(ctx, base, tip)
	var paths []string
	for _, c := range changes {
		paths = append(paths, c.Path, c.OldPath)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" || ignored.Match(path) }), err
}

// A Difference is one changed file of a comparison.
type Difference struct {
	op.ChangedFile
	// Excluded marks a vendored, generated or lock file.
	Excluded bool
	Hunks    lines.Hunks
	// Lines is the file's length after the change.
	Lines int
}

// Compare lists what differs between two commits, as a run would.
func (e *Engine) Compare(ctx context.Context, base, tip string) ([]Difference, error) {
	generated, err := e.generatedIn(ctx, e.Repo, nil)
	if err != nil {
		return nil, err
	}
	c, err := e.compare(ctx, base, base, tip, nil, generated)
	if err != nil {
		return nil, err
	}
	var list []Difference
	for _, p := range c.patches {
		hunks := c.hunks(p)
		list = append(list, Difference{
			ChangedFile: c.describe(p, hunks),
			Excluded:    c.excluded[p.Path] != "",
			Hunks:       hunks,
			Lines:       len(c.texts[p.Blob]),
		})
	}
	return list, nil
}
