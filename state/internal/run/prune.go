package run

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/finecomb/finecomb/state/internal/finding"
)

// This file deletes old runs. The ledger (ledger.go) must find the same open findings without them.

const (
	// keptRuns is how many of the latest runs are kept in any case.
	keptRuns = 100
	// pruneEvery is how many runs are opened from one pruning to the next.
	pruneEvery = 20
	// fixMemory is how long a fix is remembered at least, so that undoing it opens its finding again.
	fixMemory = 90 * 24 * time.Hour
)

// isPruningDue reports whether the run that is opened after these is to prune.
// A review that was read back has left its turn to that run.
func isPruningDue(earlier []Header) bool {
	seq := nextSeq(earlier)
	lastOpened := 0
	for _, h := range earlier {
		if !h.ReadBack {
			lastOpened = h.Seq
		}
	}
	return seq > keptRuns && seq/pruneEvery > lastOpened/pruneEvery
}

// prune deletes the runs that nothing needs.
func (e *Engine) prune(ctx context.Context) error {
	offTrunk, err := e.Repo.OffTrunk(ctx)
	if err != nil {
		return err
	}
	branches, err := e.Repo.Refs(ctx, "refs/heads/")
	if err != nil {
		return err
	}
	kept, err := e.kept(ctx, e.Repo)
	if err != nil {
		return err
	}
	err = e.update(ctx, func(f files) error {
		p, err := f.newPruning(kept, offTrunk)
		if err != nil {
			return err
		}
		p.keepLatest(branches)
		p.keepOpenFindings(e.Now(), branches)
		p.keepRelated()
		for _, h := range p.runs {
			if !p.needed[h.ID] {
				f.Remove(headerPath(h.ID))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	// The lock keeps a new run from being half written meanwhile.
	return e.update(ctx, func(files) error { return e.removeHeadless() })
}

// removeHeadless deletes the files of each run whose header is gone. That cannot
// be taken back, so a header that is there but cannot be read spares its run.
func (e *Engine) removeHeadless() error {
	dir := filepath.Join(e.Repo.CommonDir, Dir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, entry := range entries {
		listed[entry.Name()] = true
	}
	for id := range listed {
		if IDOf(id) == id && !listed[filepath.Base(headerPath(id))] {
			err = cmp.Or(err, os.RemoveAll(filepath.Join(dir, id)))
		}
	}
	return err
}

// A pruning works out which runs are needed.
type pruning struct {
	// runs and rows are ordered oldest first.
	runs   []Header
	rows   []entry
	needed map[string]bool
	// offTrunk holds the commits through which a local branch may borrow another's runs (belong.go).
	offTrunk map[string]bool
}

// newPruning reads all runs' findings. The rows that loops and tasks have kept are newer than those.
// It fails on findings that cannot be read, since any ruling may be on one of them.
func (f files) newPruning(kept []Kept, offTrunk map[string]bool) (*pruning, error) {
	all, err := f.headers()
	p := &pruning{runs: all, needed: map[string]bool{}, offTrunk: offTrunk}
	newer := map[string]*finding.Finding{}
	for _, k := range kept {
		newer[k.ID] = k.Finding
	}
	for i, h := range all {
		rows, damage := f.findings(h.ID)
		if damage != nil {
			return nil, damage
		}
		p.needed[h.ID] = h.Live() || h.Fixable || h.Fixing
		for _, row := range rows {
			p.rows = append(p.rows, entry{Finding: cmp.Or(newer[row.ID], row), run: &all[i]})
		}
	}
	return p, err
}

// keepLatest keeps the latest runs, those that a re-review looks back on, and
// the last review of each branch that still exists.
func (p *pruning) keepLatest(branches map[string]string) {
	reviews := 0
	seen := map[work]bool{}
	for i, h := range slices.Backward(p.runs) {
		keep := i >= len(p.runs)-keptRuns
		if h.Finished() && !h.Owned() {
			reviews++
			lastOfBranch := !seen[workOf(&h)] && branches["refs/heads/"+h.Branch] != ""
			seen[workOf(&h)] = true
			keep = keep || lastOfBranch || reviews <= recalledRuns
		}
		p.needed[h.ID] = p.needed[h.ID] || keep
	}
}

// A work is what a run is of. A review of it sees the findings of all its runs.
// It is narrower than sameSubject, which cannot be a key: that joins a branch to each of its pull requests, but not those to each other.
type work struct {
	pr, branch, commit string
	ours               bool
}

func workOf(h *Header) work {
	w := work{pr: h.PR, branch: h.Branch, ours: h.isOurs()}
	if w.pr == "" && (w.branch == "" || !w.ours) {
		w.commit = h.HeadSHA
	}
	return w
}

// keepOpenFindings keeps each finding that is open for some branch, or that may open again.
func (p *pruning) keepOpenFindings(now time.Time, branches map[string]string) {
	type findingOfWork struct {
		id string
		work
	}
	histories := map[findingOfWork]history{}
	for _, e := range p.rows {
		key := findingOfWork{e.OriginalID(), workOf(e.run)}
		histories[key] = append(histories[key], e)
	}
	for _, h := range histories {
		last := h.latest()
		_, fixed := last.fixSeenIn()
		fixedLongAgo := fixed && now.Sub(last.run.Opened) > fixMemory
		settled := fixedLongAgo || slices.ContainsFunc(h, entry.closes)
		// A loop or a task writes a fix on the row of an earlier run, so its age is unknown.
		undatedFix := fixed && last.run.Owned()
		branchExists := branches["refs/heads/"+last.run.Branch] != ""
		mayBeUndone := branchExists && (undatedFix || slices.ContainsFunc(h, entry.wasDismissed))
		if !settled || mayBeUndone || slices.ContainsFunc(h, p.mayBeBorrowed) {
			p.keepHistory(h)
		}
	}
}

// mayBeBorrowed reports whether a row may be open for a branch that has its commit, and lacks that of a later ruling.
func (p *pruning) mayBeBorrowed(e entry) bool { return !e.closes() && p.offTrunk[e.run.HeadSHA] }

// wasDismissed reports whether a dismissal has closed a finding that was open. A repeat never was.
func (e entry) wasDismissed() bool {
	return e.DismissalID() == e.ID || e.DismissalID() != "" && e.Carried()
}

// keepHistory keeps a finding's first and latest rows, and each that saw its code in
// a new form. A fix is known to be undone by the return of one of those forms.
// It also keeps a row at each commit that may be the only one that another branch has.
func (p *pruning) keepHistory(h history) {
	for i, e := range h {
		before := h[max(i-1, 0)]
		newForm := e.File != before.File || e.RegionSHA != before.RegionSHA
		newCommit := e.run.HeadSHA != before.run.HeadSHA && p.mayBeBorrowed(e)
		if i == 0 || i == len(h)-1 || newForm || newCommit {
			p.needed[e.run.ID] = true
		}
	}
}

// keepRelated keeps what the needed runs depend on. A finding would be open again
// without its rulings, and a pull request's missing reviews would be read back as the latest.
func (p *pruning) keepRelated() {
	for grown := true; grown; {
		grown = false
		keep := func(id string) {
			grown = grown || !p.needed[id]
			p.needed[id] = true
		}
		findings := map[string]bool{}
		posted := map[string]bool{}
		for _, e := range p.rows {
			ofPacket := IDOf(e.OriginalID()) == "" // its task keeps the first row for good
			findings[e.OriginalID()] = findings[e.OriginalID()] || p.needed[e.run.ID] || ofPacket
			posted[e.OriginalID()] = posted[e.OriginalID()] || e.run.ResultURL != ""
		}
		for _, e := range p.rows {
			_, fixed := e.fixSeenIn()
			isRuling := fixed || e.closes() || len(e.LostFixes()) > 0
			// The finding would be read back from its pull request without this ruling.
			onlyHere := posted[e.OriginalID()] && e.run.ResultURL == ""
			if isRuling && (findings[e.OriginalID()] || onlyHere) {
				keep(e.run.ID)
			}
		}
		pulls := map[string]bool{}
		for _, h := range p.runs {
			pulls[h.PR] = pulls[h.PR] || p.needed[h.ID]
		}
		for _, h := range p.runs {
			if h.ResultURL != "" && pulls[h.PR] {
				keep(h.ID)
			}
		}
	}
}
