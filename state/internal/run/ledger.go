package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/records"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/op"
)

// This file holds the rule that only a ruling closes a finding, for every workflow.
//
// No list of open findings is stored. Each run takes a copy of those that are
// open when it begins (carry.go), so one finding has a row in several runs. Those
// rows are its history, and the finding is open unless one of them holds a ruling.

// A Kept finding is one that a loop or a task has on its own record. That row
// is newer than the one in the run that found it.
type Kept struct {
	*finding.Finding
	// Review stands in for the run of a finding that came without one.
	Review *Header
}

// A Keeper is the record of a workflow that rules on its runs' findings.
type Keeper interface {
	// Kept fails if damage to the record may hide an open finding that no run has.
	Kept(in records.Checkout) ([]Kept, error)
}

// An entry is one row of a finding's history.
type entry struct {
	*finding.Finding
	run *Header
	// borrowed says that the run was of another branch, whose work the subject holds.
	borrowed bool
}

// A history holds the rows of one finding, oldest first.
type history []entry

func (h history) latest() entry { return h[len(h)-1] }

// runs returns the ids of the reviews that have a row.
func (h history) runs() []string {
	var ids []string
	for _, e := range h {
		ids = append(ids, e.run.ID)
	}
	return ids
}

// fixSeenIn returns the commit in which a row says that the finding was fixed, if it says so.
func (e entry) fixSeenIn() (commit string, fixed bool) {
	switch {
	case e.Carried() && isDropped(e.Finding):
		// It was accepted before, so what its verifier saw may be a fix.
		return e.run.Tip(), true
	case e.Unreviewed:
		return "", false // only its fixer says so
	}
	return e.FixSeenIn(), e.Status == op.Fixed || e.FixSeenIn() != ""
}

// closes reports whether a row holds a ruling that does not depend on the code.
func (e entry) closes() bool {
	_, fixed := e.fixSeenIn()
	return !fixed && !e.IsOpen() && e.Status != op.Fixed
}

// inquiryOf returns the inquiry of a run.
func inquiryOf(h *Header) inquiry {
	return inquiry{subject: h.Subject, ofLocalBranch: h.OfLocalBranch, owner: h.Owner}
}

// An inquiry says whose findings are wanted, and for whom.
type inquiry struct {
	// subject has the branch, the pull request and the head. Its BaseSHA may be "".
	subject op.Subject
	// ofLocalBranch is as in a Header.
	ofLocalBranch bool
	owner         op.Owner
	// own holds the findings on the owner's record, which it may not have saved yet.
	own []*finding.Finding
	// wants reports whether a finding matters to the one who asks.
	wants func(history) bool
}

// An openFinding has had no ruling, or only one on a fix that is gone.
type openFinding struct {
	history
	// lostFixes names those rulings, which must never count again.
	lostFixes []string
}

// A ledger answers one inquiry.
type ledger struct {
	*tracer
	inquiry
	// trunk and fork are the main branch and the commit at which the head left it, once they are needed.
	trunk, fork string
	knowsTrunk  bool
	// These keep what commits, rewritten, tips, writersOf and versionsOf (belong.go) have found, once that is needed.
	ownCommits, oldCommits, ownTips *[]string
	writers                         map[string][]string
	versions                        map[string][]*finding.Code
	// fixed gathers the rulings whose fix openFindings has found in today's source.
	fixed []*finding.Finding
}

// openFindings returns the findings of a branch or pull request that nobody has ruled on, oldest first.
func (l *ledger) openFindings(ctx context.Context, checkout *gitrepo.Repo) ([]openFinding, error) {
	histories, err := l.histories(ctx, checkout)
	if err != nil {
		return nil, err
	}
	var open []openFinding
	for _, h := range histories {
		if slices.ContainsFunc(h, entry.closes) || slices.ContainsFunc(h, l.ownerHas) || !l.wants(h) {
			continue
		}
		if err := l.listFiles(ctx); err != nil {
			return nil, err
		}
		lostFixes, fix, err := l.checkFixes(ctx, h)
		switch {
		case err != nil:
			return nil, err
		case fix != nil:
			l.fixed = append(l.fixed, fix)
		case !l.wasMerged(ctx, h.latest()):
			open = append(open, openFinding{history: h, lostFixes: lostFixes})
		}
	}
	return open, nil
}

// ownerHas reports whether the one who asks is dealing with a finding already.
func (l *ledger) ownerHas(e entry) bool {
	// Another review may have seen a fix undone, of which the owner knows nothing.
	fixedIn, _ := e.fixSeenIn()
	return fixedIn == "" && slices.Contains(l.own, e.Finding)
}

// checkFixes returns the row that rules on a fix which is in today's source. If there is none, it names the fixes.
func (l *ledger) checkFixes(ctx context.Context, h history) (lost []string, fix *finding.Finding, err error) {
	var sightings []Sighting
	for _, e := range h {
		sightings = append(sightings, Sighting{Finding: e.Finding, Commit: e.run.Tip()})
		lost = append(lost, e.LostFixes()...)
	}
	for _, e := range h {
		commit, claimed := e.fixSeenIn()
		name := e.ID + "@" + commit
		if !claimed || slices.Contains(lost, name) {
			continue
		}
		if e.borrowed && !l.engine.isAncestor(ctx, e.run.HeadSHA, l.subject.HeadSHA) && !l.holdsCommitsOf(ctx, e.run) {
			continue // it was fixed in commits that this branch lacks
		}
		gone, err := l.fixIsGone(ctx, commit, sightings)
		if err != nil || !gone {
			return nil, e.Finding, err
		}
		if !e.borrowed { // the other branch may still have its fix
			lost = append(lost, name)
		}
	}
	slices.Sort(lost)
	return slices.Compact(lost), nil, nil
}

// histories reads the findings of the inquiry's branch or pull request.
func (l *ledger) histories(ctx context.Context, checkout *gitrepo.Repo) ([]history, error) {
	kept, err := l.engine.kept(ctx, checkout)
	if err != nil {
		return nil, err
	}
	var entries []entry
	newer := map[string]*finding.Finding{}
	for _, k := range kept {
		newer[k.ID] = k.Finding
		if k.Review == nil {
			continue
		}
		// A task's packets are its own on any branch.
		ofAsker := strings.EqualFold(k.Review.Owner.Task, l.owner.Task)
		e := entry{Finding: k.Finding, run: k.Review, borrowed: !ofAsker && !l.sameSubject(k.Review)}
		if !e.borrowed || l.holdsCommitsOf(ctx, e.run) || e.FixSeenIn() == "" && l.holdsCodeOf(ctx, e) {
			entries = append(entries, e)
		}
	}
	for _, f := range l.own {
		newer[f.ID] = f
	}
	recorded, err := l.entriesOfRuns(ctx)
	if err != nil {
		return nil, err
	}
	var all []history
	index := map[string]int{}
	for _, e := range slices.Concat(entries, recorded) {
		e.Finding = cmp.Or(newer[e.ID], e.Finding)
		i, known := index[e.CarriedFrom()]
		if !known {
			// The row between the two may be in a clone that never posted it.
			i, known = index[e.FirstID]
		}
		if !known {
			i = len(all)
			all = append(all, nil)
		}
		index[e.ID] = i
		index[e.OriginalID()] = i
		all[i] = append(all[i], e)
	}
	// One that a loop has seen come back goes on as the new finding.
	for _, f := range newer {
		if f.Triage == nil {
			continue
		}
		if i, known := index[f.Triage.Recurs]; known {
			all[i] = nil
		}
	}
	return slices.DeleteFunc(all, func(h history) bool { return h == nil }), nil
}

// kept returns what the loops and tasks of a checkout have on record.
func (e *Engine) kept(ctx context.Context, checkout *gitrepo.Repo) ([]Kept, error) {
	var all []Kept
	err := store.Open(checkout.Root, checkout.Scratch()).View(ctx, func(tx *store.Tx) error {
		all = nil
		for _, keeper := range e.Keepers {
			kept, err := keeper.Kept(records.Checkout{Repo: checkout, Tx: tx})
			if err != nil {
				return err
			}
			all = append(all, kept...)
		}
		return nil
	})
	return all, err
}

func (e *Engine) isAncestor(ctx context.Context, commit, of string) bool {
	common, _ := e.Repo.MergeBase(ctx, commit, of) // a commit that git has lost is nobody's ancestor
	return common != "" && common == commit
}

// wasMerged reports whether the trunk has taken in the work that a finding was
// about. A branch of the same name is then other work. A pull request is never reused.
func (l *ledger) wasMerged(ctx context.Context, e entry) bool {
	then := e.run
	samePull := then.PR != "" && then.PR == l.subject.PR
	sameWork := then.HeadSHA == l.subject.HeadSHA && then.Branch == l.subject.Branch
	if samePull || sameWork || then.BaseSHA == l.subject.BaseSHA {
		return false
	}
	l.findTrunk(ctx)
	if l.fork == "" || l.fork == then.BaseSHA || then.Branch == l.trunk {
		return false
	}
	allCommitted := then.Tip() == then.HeadSHA
	if allCommitted && l.engine.isAncestor(ctx, then.HeadSHA, l.fork) {
		return true
	}
	// A squash leaves none of the commits, but the flagged code has entered the trunk.
	return l.hasCode(ctx, l.fork, e) && l.at(ctx, then.BaseSHA).files != nil && !l.hasCode(ctx, then.BaseSHA, e)
}

// findTrunk leaves the fork empty if there is no telling, so that no finding counts as merged.
func (l *ledger) findTrunk(ctx context.Context) {
	if l.knowsTrunk {
		return
	}
	l.knowsTrunk = true
	trunk, err := l.engine.Repo.Trunk(ctx)
	if err == nil && trunk.Ref != "" {
		l.trunk = trunk.Branch
		l.fork, _ = l.engine.Repo.MergeBase(ctx, trunk.FullRef(), l.subject.HeadSHA)
	}
}

// isOfOtherTask reports whether a finding began in another task than the one that asks.
func (h history) isOfOtherTask(asker op.Owner) bool {
	task := h[0].run.Owner.Task
	return asker.Task != "" && task != "" && !strings.EqualFold(task, asker.Task)
}

// Unruled returns the checkout's open high and critical findings that a loop or
// a task does not see to itself. own holds those on its record, and now is today's source.
func (e *Engine) Unruled(
	ctx context.Context, owner op.Owner, own []*finding.Finding, now *gitrepo.Manifest,
) ([]*finding.Finding, error) {
	head, branch, err := e.Repo.Head(ctx)
	if err != nil || head == "" {
		return nil, err
	}
	l := &ledger{tracer: e.newTracer(now, "", "")}
	l.subject = op.Subject{Source: op.SourceWorkspace, Branch: branch, HeadSHA: head}
	l.owner = owner
	l.own = own
	l.wants = func(h history) bool { return finding.Serious(h.latest().Severity) && !h.isOfOtherTask(owner) }
	return l.latestRows(ctx, e.Repo)
}

// MissedBy returns the open high and critical findings of a run's branch that
// the run lacks, since they were filed elsewhere after it began.
func (e *Engine) MissedBy(ctx context.Context, run *Header) ([]*finding.Finding, error) {
	checkout := e.Repo
	if run.Checkout != checkout.Root {
		if there, err := gitrepo.Open(ctx, run.Checkout); err == nil {
			checkout = there
		}
	}
	l := &ledger{tracer: e.newTracer(nil, run.Tip(), ""), inquiry: inquiryOf(run)}
	l.wants = func(h history) bool {
		known := slices.ContainsFunc(h, func(e entry) bool { return e.run.ID == run.ID || slices.Contains(run.LeftOpen, e.ID) })
		return !known && finding.Serious(h.latest().Severity)
	}
	return l.latestRows(ctx, checkout)
}

func (l *ledger) latestRows(ctx context.Context, checkout *gitrepo.Repo) ([]*finding.Finding, error) {
	open, err := l.openFindings(ctx, checkout)
	var rows []*finding.Finding
	for _, f := range open {
		rows = append(rows, f.latest().Finding)
	}
	return rows, err
}

// Mirror copies an owner's rows into the runs that found them. It is for an owner
// whose record lies in another repository, where this engine would not look.
func (e *Engine) Mirror(ctx context.Context, rows []*finding.Finding) error {
	byRun := map[string][]*finding.Finding{}
	for _, f := range rows {
		if e.Holds(f.ID) {
			byRun[IDOf(f.ID)] = append(byRun[IDOf(f.ID)], f)
		}
	}
	for id, newer := range byRun {
		err := e.Edit(ctx, id, func(r *Run) error {
			for i, f := range r.Findings {
				r.Findings[i] = cmp.Or(finding.Find(newer, f.ID), f)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
