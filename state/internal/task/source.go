package task

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// A sourceRule says which files a review's fingerprint covers. A review keeps
// the rule that it was stored under, so that an upgrade makes none stale.
type sourceRule int

const (
	// ruleIsProse covers what is not filekind.IsProse, and left no untracked file out.
	ruleIsProse sourceRule = 0
	// ruleOnlyRead covers what a review takes, and is not filekind.IsOnlyRead. It is today's.
	ruleOnlyRead sourceRule = 1
)

// A source is the checkout's code at one moment, uncommitted work included.
type source struct {
	// files is nil if git has lost the code.
	files *gitrepo.Manifest
	// fingerprint is made by today's rule.
	fingerprint string
	leftOut     []op.LeftOutFile
	// skips reports whether finecomb writes a path, or leaves it out.
	skips func(path string) bool
	// oldFingerprint is made by ruleIsProse. It may have to read the files that are
	// left out, so it is worked out only for a review that needs it.
	oldFingerprint func() string
}

// counts reports whether a change to a path makes a review stale.
func (s source) counts(path string) bool { return !filekind.IsOnlyRead(path) && !s.skips(path) }

// isAsReviewed reports whether a review was of this code. One made by a later version's rule never is.
func (s source) isAsReviewed(r *review) bool {
	switch {
	case s.files == nil || r.Source == "":
		return false
	case r.SourceRule == ruleIsProse:
		// The files that are left out now may have come since, or have been there then.
		withoutThem := s.files.Fingerprint(func(path string) bool { return !filekind.IsProse(path) && !s.skips(path) })
		return r.Source == withoutThem || s.oldFingerprint != nil && r.Source == s.oldFingerprint()
	}
	return r.SourceRule == ruleOnlyRead && r.Source == s.fingerprint
}

// A lazySnapshot lists the source the first time that it is called, and stores
// nothing in git. It must not be called inside a transaction.
type lazySnapshot func() (source, error)

func (ts *Tasks) lazySnapshot(ctx context.Context) lazySnapshot {
	return sync.OnceValues(func() (source, error) {
		now, err := ts.runs.Look(ctx, nil, nil)
		if err != nil {
			return source{}, err
		}
		s := source{files: now.Manifest, leftOut: now.LeftOut, skips: now.Skips}
		s.fingerprint = s.files.Fingerprint(s.counts)
		if len(s.leftOut) > 0 {
			s.oldFingerprint = sync.OnceValue(func() string { return ts.fingerprintOfAll(ctx) })
		}
		return s, nil
	})
}

// fingerprintOfAll is the fingerprint by ruleIsProse. If a file cannot be read
// it is "", so the review counts as stale.
func (ts *Tasks) fingerprintOfAll(ctx context.Context) string {
	all, err := ts.runs.Look(ctx, []string{"."}, nil)
	if err != nil {
		return ""
	}
	return all.Fingerprint(func(path string) bool { return !filekind.IsProse(path) && !all.Skips(path) })
}

func errNoCommit() error {
	return op.Refuse(op.CodeBaseUnknown, op.Do(op.Status{}, "Make a first commit; then call again."),
		"this repository has no commit, so nothing can be reviewed")
}

// sourceAt returns the source of a snapshot, without the files that now skips.
func (ts *Tasks) sourceAt(ctx context.Context, commit string, now source) (source, error) {
	files, err := ts.Repo.Manifest(ctx, commit)
	if err != nil {
		return source{}, err
	}
	s := source{files: files, skips: now.skips}
	s.fingerprint = files.Fingerprint(s.counts)
	return s, nil
}

// changedSince returns the source files that differ from the first of some
// commits that this clone has. If it has none, there is no telling.
func (ts *Tasks) changedSince(ctx context.Context, now source, commits ...string) []op.ChangedFile {
	var files []op.ChangedFile
	for _, commit := range slices.DeleteFunc(commits, func(id string) bool { return id == "" }) {
		paths, err := now.files.ChangedSince(ctx, commit)
		if err != nil {
			continue
		}
		for _, path := range paths {
			if now.counts(path) {
				files = append(files, op.ChangedFile{Path: path})
			}
		}
		break
	}
	return files
}

// An origin is where a task's work begins; see header.
type origin struct {
	base, start string
	assumed     bool
}

// originOf resolves a base as it was typed. Without one it takes the trunk, or failing that HEAD.
func (ts *Tasks) originOf(ctx context.Context, typed string, fix op.Step) (origin, error) {
	head, branch, err := ts.Repo.Head(ctx)
	if err != nil || head == "" && typed == "" {
		return origin{}, err
	}
	if typed == "" {
		trunk, err := ts.Repo.Trunk(ctx)
		fork := ts.fork(ctx, trunk.FullRef())
		// Only a branch that has left the trunk, or commits that its remote lacks, show where work began.
		assumed := fork == "" || fork == head && branch == trunk.Branch
		return origin{base: trunk.FullRef(), start: cmp.Or(fork, head), assumed: assumed}, err
	}
	refs, err := ts.Repo.Refs(ctx, "refs/")
	if err != nil {
		return origin{}, err
	}
	// Only a branch may move later: HEAD~3 means what it means now.
	var o origin
	for _, prefix := range []string{"refs/heads/", "refs/remotes/", "refs/remotes/origin/"} {
		if o.base == "" && refs[prefix+typed] != "" {
			o.base = prefix + typed
		}
	}
	o.start = ts.fork(ctx, cmp.Or(o.base, typed))
	if o.start == "" {
		return o, op.Refuse(op.CodeBaseUnknown, fix, "base %.80q is not a branch or commit that shares history with HEAD in this clone", typed)
	}
	return o, nil
}

// fork returns the commit at which HEAD left a revision, or "" if this clone cannot tell.
func (ts *Tasks) fork(ctx context.Context, rev string) string {
	if rev == "" {
		return ""
	}
	id, _ := ts.Repo.MergeBase(ctx, rev, "HEAD")
	return id
}

// baseOf returns the commit that a task's work is compared with. It follows
// the base branch through merges and rebases. Where that branch holds the work
// itself, it stays at the task's start, so that a commit hides nothing.
func (ts *Tasks) baseOf(ctx context.Context, t *task) (string, error) {
	head, branch, err := ts.Repo.Head(ctx)
	if err != nil {
		return "", err
	}
	if head == "" {
		return "", errNoCommit()
	}
	fork := ts.fork(ctx, t.Base)
	if onBase := strings.HasSuffix(t.Base, "/"+branch); fork != "" && fork != head && !onBase {
		return fork, nil
	}
	if base := cmp.Or(ts.fork(ctx, t.Start), fork); base != "" {
		return base, nil
	}
	return "", op.Refuse(op.CodeBaseUnknown, baseStep(t.ID), "this clone does not have the commit at which task %s began", t.ID)
}

func baseStep(id string) op.Step {
	return op.Do(op.RequireReviews{Task: id}, "Name the branch or commit that the task's work started from.", "base")
}
