package run

import (
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// This file says which runs' findings the ledger (ledger.go) counts for a subject: those of its own
// branch or pull request, under any former name, and those of another local branch whose work its diff holds.

// entriesOfRuns returns the rows of the subject's runs, oldest first, however those runs ended.
func (l *ledger) entriesOfRuns(ctx context.Context) ([]entry, error) {
	var entries []entry
	err := l.engine.view(ctx, func(f files) error {
		entries = nil
		all, damaged, err := f.headersAndDamage()
		if err != nil {
			return err
		}
		if err := f.mustHideNoFinding(damaged); err != nil {
			return err
		}
		for i := range all {
			h := &all[i]
			isRecent := i >= len(all)-recalledRuns
			mayBelong := isRecent && (l.mayBeRenamed(h) || l.mayShareWork(h))
			if !l.sameSubject(h) && !mayBelong && !l.holdsCommitsOf(ctx, h) {
				continue
			}
			rows, err := f.findings(h.ID)
			// Going on without this subject's findings could end clean. Another branch's damage stops nothing.
			if err != nil && (l.isOwn(ctx, h) || l.holdsCommitsOf(ctx, h)) {
				return err
			}
			for _, row := range rows {
				entries = append(entries, entry{Finding: row, run: h})
			}
		}
		return nil
	})
	return l.belonging(ctx, entries), err
}

// belonging returns those rows that count for the subject, and marks the ones of other branches as borrowed.
func (l *ledger) belonging(ctx context.Context, entries []entry) []entry {
	isOwn := map[*Header]bool{}
	var belonging []entry
	for _, e := range entries {
		if _, known := isOwn[e.run]; !known {
			isOwn[e.run] = l.isOwn(ctx, e.run)
		}
		e.borrowed = !isOwn[e.run]
		if isOwn[e.run] || l.holdsCommitsOf(ctx, e.run) || l.holdsCodeOf(ctx, e) {
			belonging = append(belonging, e)
		}
	}
	return belonging
}

// isOwn reports whether a run was of the subject, under this name or a former one.
func (l *ledger) isOwn(ctx context.Context, h *Header) bool {
	return l.sameSubject(h) || l.mayBeRenamed(h) && l.wasRenamed(ctx, h)
}

// isOurs reports whether a run is of this clone's own work, so that the name of its branch means something here.
func (h *Header) isOurs() bool { return h.Trusted() || h.OfLocalBranch }

// bothOurs reports whether a run and the inquiry are of this clone's own work.
func (q *inquiry) bothOurs(h *Header) bool {
	return h.isOurs() && (q.subject.Source == op.SourceWorkspace || q.ofLocalBranch)
}

// sameSubject reports whether a run was of the inquiry's pull request or branch.
// The name of a fetched branch is its author's, and alone says nothing of ours.
func (q *inquiry) sameSubject(h *Header) bool {
	now := q.subject
	if now.PR != "" && h.PR != "" {
		return h.PR == now.PR
	}
	bothOurs := q.bothOurs(h)
	sameCommit := h.HeadSHA == now.HeadSHA && (now.Branch == "" || !bothOurs)
	return h.Branch == now.Branch && (bothOurs && now.Branch != "" || sameCommit)
}

// mayBeRenamed reports whether a run of another branch name, or of none, could be of the same work.
func (l *ledger) mayBeRenamed(h *Header) bool {
	return h.PR == "" && l.subject.Source != op.SourcePRHead && h.Checkout == l.engine.Repo.Root
}

// wasRenamed reports whether the head continues a run's commits or was rewritten from them, and no other branch can claim the run.
func (l *ledger) wasRenamed(ctx context.Context, h *Header) bool {
	if h.Branch != "" && l.subject.Branch != "" {
		if tip, _ := l.engine.Repo.Resolve(ctx, "refs/heads/"+h.Branch); tip != "" {
			return false
		}
	}
	hadOwnWork := h.HeadSHA != h.BaseSHA || h.HeadSHA == l.subject.HeadSHA
	return hadOwnWork && (l.engine.isAncestor(ctx, h.HeadSHA, l.subject.HeadSHA) || l.onceStoodAt(ctx, h.HeadSHA))
}

// onceStoodAt reports whether the subject's branch was ever at a commit.
func (l *ledger) onceStoodAt(ctx context.Context, commit string) bool {
	return slices.Contains(l.tips(ctx), commit)
}

// tips returns each commit at which the subject's branch has stood. Git keeps a reflog through a rename.
func (l *ledger) tips(ctx context.Context) []string {
	if l.ownTips == nil {
		moves, _ := l.engine.Repo.Moves(ctx) // without a reflog there is no telling
		var tips []string
		for _, m := range moves {
			if m.Branch == l.subject.Branch {
				tips = append(tips, m.Commit)
			}
		}
		l.ownTips = &tips
	}
	return *l.ownTips
}

// mayShareWork reports whether a run and the subject are both this clone's own work, and the subject has a diff.
// Each pull request has its own conversation, so two of them share nothing.
func (l *ledger) mayShareWork(h *Header) bool {
	return l.subject.BaseSHA != "" && l.bothOurs(h) && (h.PR == "" || l.subject.PR == "")
}

// holdsCommitsOf reports whether the subject's diff holds the commits that a run reviewed, or has rewritten them.
func (l *ledger) holdsCommitsOf(ctx context.Context, h *Header) bool {
	if !l.mayShareWork(h) || h.HeadSHA == h.BaseSHA {
		return false
	}
	return slices.Contains(l.commits(ctx), h.HeadSHA) || slices.Contains(l.rewritten(ctx), h.HeadSHA)
}

// rewritten returns the commits that the subject's branch once had, and now has in a new form.
// The reflog alone would also give those that it has dropped.
func (l *ledger) rewritten(ctx context.Context) []string {
	if l.oldCommits == nil {
		var commits []string
		if len(l.commits(ctx)) > 0 {
			commits, _ = l.engine.Repo.Rewritten(ctx, l.subject.BaseSHA, l.subject.HeadSHA, l.tips(ctx)) // commits that git has lost are nobody's
		}
		l.oldCommits = &commits
	}
	return *l.oldCommits
}

// commits returns the subject's commits. If git has lost them, it holds nobody's.
func (l *ledger) commits(ctx context.Context) []string {
	if l.ownCommits == nil {
		commits, _ := l.engine.Repo.Between(ctx, l.subject.BaseSHA, l.subject.HeadSHA)
		l.ownCommits = &commits
	}
	return *l.ownCommits
}

// holdsCodeOf reports whether the subject brings in the code of an open row, even if it goes on to edit that.
// This finds work which was not committed when it was reviewed, or has been copied to other commits.
func (l *ledger) holdsCodeOf(ctx context.Context, e entry) bool {
	if !e.IsOpen() || !l.mayShareWork(e.run) || l.listFiles(ctx) != nil {
		return false
	}
	hadCode := l.hasCode(ctx, l.now.commit, e) || l.onceWroteCode(ctx, e)
	return hadCode && !l.hasCode(ctx, l.subject.BaseSHA, e)
}

// onceWroteCode reports whether one of the subject's commits left the code that a row flags in its file.
// There may be hundreds, so it reads that file alone, where hasCode lists a commit's whole tree.
func (l *ledger) onceWroteCode(ctx context.Context, e entry) bool {
	return slices.ContainsFunc(l.versionsOf(ctx, e.File), func(code *finding.Code) bool {
		_, stands := e.Locate(code)
		return stands
	})
}

// versionsOf returns a file as each of the subject's commits that changed it left it.
func (l *ledger) versionsOf(ctx context.Context, path string) []*finding.Code {
	if known, ok := l.versions[path]; ok {
		return known
	}
	contents, _ := l.engine.Repo.Versions(ctx, l.writersOf(ctx, path), path) // what git has lost holds no code
	var versions []*finding.Code
	for _, content := range contents {
		versions = append(versions, finding.NewShownCode(path, content))
	}
	if l.versions == nil {
		l.versions = map[string][]*finding.Code{}
	}
	l.versions[path] = versions
	return versions
}

// writersOf returns those of the subject's commits that change a file.
func (l *ledger) writersOf(ctx context.Context, path string) []string {
	if l.writers == nil {
		l.writers, _ = l.engine.Repo.Writers(ctx, l.commits(ctx)) // commits that git has lost change nothing
	}
	return l.writers[path]
}

// hasCode reports whether a commit has the code that a row flags.
func (l *ledger) hasCode(ctx context.Context, commit string, e entry) bool {
	file := l.codeIn(ctx, commit, e.File)
	if file == nil {
		return false
	}
	_, stands := e.Locate(file.code)
	return stands
}
