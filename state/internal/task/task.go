// Package task keeps the reviews that a task must have before it is done, and
// the gate that says whether it has them.
//
// require.go declares a task. A review comes from a run with one lens, which the
// task owns (assign.go) and records once its reports are in (collect.go), or from
// a packet (packet.go, store.go). gate.go compares the reviews with today's source,
// and open.go keeps a finding open from round to round.
package task

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/op"
)

// Tasks are a checkout's tasks. Git can be slow, so each method holds the
// record's lock only while it reads or writes the record.
type Tasks struct {
	run.Env
	runs  *run.Engine
	store *store.Store
}

// New returns the tasks of the checkout that runs and record belong to.
func New(runs *run.Engine, record *store.Store) *Tasks {
	return &Tasks{Env: runs.Env, runs: runs, store: record}
}

// A header is what is asked of a task.
type header struct {
	Format   int      `json:"format"`
	ID       string   `json:"task"`
	Title    string   `json:"title,omitzero"`
	Criteria []string `json:"criteria,omitzero"`
	// Types is nil until reviews are required, and empty once all are waived.
	Types  []op.Lens `json:"types,omitzero"`
	Strict bool      `json:"strict,omitzero"`
	// Base is the branch that the work will join, if there is one, and Start the commit that it began at.
	Base  string `json:"base,omitzero"`
	Start string `json:"start_sha,omitzero"`
	// StartAssumed says that Start is only where HEAD stood, for want of any better base.
	StartAssumed bool `json:"start_assumed,omitzero"`
	// Branch and Touched say where and when it was last worked on.
	Branch  string `json:"branch,omitzero"`
	Touched string `json:"touched_at,omitzero"`
}

// A review is one round of one type.
type review struct {
	op.TaskReview
	// BaseSHA and SnapshotSHA bound what a run reviewed. Other clones may lack them.
	BaseSHA     string `json:"base_sha,omitzero"`
	SnapshotSHA string `json:"snapshot_sha,omitzero"`
	// Branch is where a packet was stored. A run keeps its own.
	Branch string `json:"branch,omitzero"`
	// Source and Terms are fingerprints: of the code, and of what was asked.
	Source     string     `json:"source"`
	SourceRule sourceRule `json:"source_rule,omitzero"`
	Terms      string     `json:"terms"`
	Findings   []string   `json:"findings,omitempty"`
	// Unserved are the task's changed files that its reviewers were not served, and
	// NothingServed says that it has no others.
	Unserved      []op.UnservedFile `json:"unserved,omitempty"`
	NothingServed bool              `json:"nothing_served,omitzero"`
}

// claimed reports whether a review rests on its author's word: it is a packet, or the lead did it alone.
func (r *review) claimed() bool { return r.Run == "" || r.Independent != nil && !*r.Independent }

// A task is one task's record, loaded. Its lists are oldest first.
type task struct {
	header
	// stored is the header as it was read; nil for a task that has no record yet.
	stored    *ojson.Object
	reviews   log[review]
	decisions log[op.TaskDecision]
	findings  []*finding.Finding
}

func (t *task) exists() bool { return t.stored != nil }

func (t *task) required() []op.Lens {
	if t.Types == nil {
		return []op.Lens{lens.DefaultTaskType}
	}
	return t.Types
}

// terms fingerprints what a review of a type is held to, apart from the code.
func (t *task) terms(kind op.Lens) string {
	asked := []string{t.Start}
	if checksCriteria(kind) {
		asked = append(asked, t.Criteria...)
	}
	return finding.Digest([]byte(strings.Join(asked, "\x00")))
}

// latest returns the last round of a type, or with assigned the last that a run did.
func (t *task) latest(kind op.Lens, assigned bool) *review {
	var last *review
	for i, r := range t.reviews.rows {
		if r.Type == kind && (!assigned || !r.claimed()) && (last == nil || r.Round >= last.Round) {
			last = &t.reviews.rows[i]
		}
	}
	return last
}

func (t *task) nextRound(kind op.Lens) int {
	if last := t.latest(kind, false); last != nil {
		return last.Round + 1
	}
	return 1
}

// add appends a review and its findings as the next round of its type.
func (t *task) add(r review, found []*finding.Finding) op.TaskReview {
	r.Round = t.nextRound(r.Type)
	r.Terms = t.terms(r.Type)
	r.Findings = append(r.Findings, finding.IDs(found)...)
	r.SourceRule = ruleOnlyRead
	for _, f := range found {
		f = f.Clone()
		f.SetReviewer(r.Type)
		f.SetFoundIn(op.FoundIn{Role: op.RoleReviewer, Round: r.Round})
		t.findings = append(t.findings, f)
	}
	t.reviews.add(r)
	return r.TaskReview
}

func (t *task) finding(id string) *finding.Finding { return finding.Find(t.findings, id) }

// foundBy returns the findings of every round of a type.
func (t *task) foundBy(kind op.Lens) []*finding.Finding {
	return finding.Filter(t.findings, func(f *finding.Finding) bool { return slices.Contains(f.Reviewers, kind) })
}

// foundIn returns the findings that count in one round, or before the first if r is nil.
func (t *task) foundIn(kind op.Lens, r *review) []*finding.Finding {
	r = cmp.Or(r, new(review))
	listed := setOf(r.Findings)
	return finding.Filter(t.foundBy(kind), func(f *finding.Finding) bool {
		round, counts := f.CountsIn()
		return listed[f.ID] || counts && round == r.Round
	})
}

// revive makes an open finding count in the latest round, however old it is. The gate looks there, strict or not.
func (t *task) revive(f *finding.Finding) {
	if f.IsOpen() {
		f.SetCountsIn(cmp.Or(t.latest(f.Reviewers[0], false), new(review)).Round)
	}
}

func setOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// severe reports whether a finding is a P0 or a P1.
func severe(f *finding.Finding) bool { return finding.Serious(f.Severity) }

func (ts *Tasks) view(ctx context.Context, read func(files) error) error {
	return ts.store.View(ctx, func(tx *store.Tx) error { return read(files{tx}) })
}

// load returns a task, which is blank if it has no record.
func (ts *Tasks) load(ctx context.Context, id string) (t *task, err error) {
	err = ts.view(ctx, func(f files) error {
		t, err = f.load(id)
		return err
	})
	return t, err
}

// existing is load for what cannot be asked of a blank task.
func (ts *Tasks) existing(ctx context.Context, id string) (*task, error) {
	t, err := ts.load(ctx, id)
	if err == nil && !t.exists() {
		err = op.Refuse(op.CodeTaskUnknown, requireStep(t.ID), "there is no task %q", t.ID)
	}
	return t, err
}

// edit changes a task in one transaction. The function may run more than once.
func (ts *Tasks) edit(ctx context.Context, id string, change func(*task) error) (t *task, err error) {
	_, branch, err := ts.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	var written []string
	err = ts.store.Update(ctx, func(tx *store.Tx) error {
		t, err = (files{tx}).load(id)
		if err != nil {
			return err
		}
		if err := change(t); err != nil {
			return err
		}
		if (files{tx}).save(t); len(tx.Changed()) > 0 {
			t.Branch = branch
			t.Touched = ts.stamp()
			(files{tx}).saveHeader(t)
		}
		written = tx.Changed()
		return nil
	})
	if err == nil && len(written) > 0 {
		ts.OnWrite(written)
	}
	return t, err
}

func (ts *Tasks) stamp() string { return ts.Now().Format(time.RFC3339) }
