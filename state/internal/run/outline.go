package run

import (
	"slices"

	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

// This file loads a run for one worker's call, at a cost that does not grow with the change.
//
// Such a run has its header, its findings, the worker's own assignment, and a Detail
// without the lists of files. Code that a worker's call reaches must call loadLists
// before it reads those lists, and loadAll before it looks at other workers.

// An outline is what every worker needs of an open run. It is derived from the
// other files and saved with them. A run without one is loaded whole.
type outline struct {
	Format int `json:"format"`
	// Detail lacks what copyLists sets.
	Detail Detail   `json:"detail"`
	Roster []member `json:"roster"`
}

// A member is one assignment, as the other workers need to know it.
type member struct {
	ID    string  `json:"id"`
	Lens  op.Lens `json:"lens,omitzero"`
	Shard int     `json:"shard,omitzero"`
	Open  bool    `json:"open,omitzero"`
}

// copyLists sets the parts of a Detail that grow with the number of changed files.
func (d *Detail) copyLists(from Detail) {
	d.Files = from.Files
	d.Diff = from.Diff
	d.Slices = from.Slices
	d.Shares = from.Shares
	d.RuleScopes = from.RuleScopes
	d.Context.Uses = from.Context.Uses
}

// outline returns the run's outline. roster stands in for the assignments that are not loaded.
func (r *Run) outline(roster []member) outline {
	o := outline{Format: format, Detail: r.Detail, Roster: slices.Clone(roster)}
	o.Detail.copyLists(Detail{})
	for _, w := range r.Assignments {
		now := member{ID: w.ID, Lens: w.Lens, Shard: w.Shard, Open: isOpen(w)}
		if i := slices.IndexFunc(o.Roster, func(m member) bool { return m.ID == w.ID }); i >= 0 {
			o.Roster[i] = now
		} else {
			o.Roster = append(o.Roster, now)
		}
	}
	return o
}

// unloaded is the way to the parts of a run that a worker's call has not needed yet.
type unloaded struct {
	files  files
	roster []member
	// detail is the outline's Detail as it was loaded, encoded.
	detail   string
	hasLists bool
	hasAll   bool
	// err is the first failure to load more. It fails the call.
	err error
}

// readFor loads as little of a run as a worker's request needs.
func (e *Engine) readFor(f files, id string, req op.Request) (*Run, error) {
	h, err := f.header(IDOf(id))
	if err != nil {
		return nil, err
	}
	var o outline
	if !isOwnWork(req) || !h.Outlined || f.decode(outlinePath(h.ID), &o) != nil {
		return e.read(f, h.ID)
	}
	i := slices.IndexFunc(o.Roster, func(m member) bool { return m.ID == id })
	if i < 0 {
		return e.read(f, h.ID)
	}
	r := &Run{Header: h, Detail: o.Detail, workflow: e.workflowOf(&h)}
	r.rest = &unloaded{files: f, roster: o.Roster, detail: ojson.Indented(o.Detail)}
	own := o.Roster[i]
	for _, m := range o.Roster {
		// A reviewer inherits the findings of those whom it replaces.
		sameReading := own.Lens != "" && m.Lens == own.Lens && m.Shard == own.Shard
		if m.ID != id && !sameReading {
			continue
		}
		w, err := f.assignment(m.ID)
		if err != nil {
			return e.read(f, h.ID) // which says what is wrong, if anything is
		}
		r.Assignments = append(r.Assignments, w)
	}
	r.Findings, err = f.findings(h.ID)
	return r, err
}

// isOwnWork reports whether a request is one that can do with a part of the run.
func isOwnWork(req op.Request) bool {
	switch req.(type) {
	case op.Briefing, op.ReportFindings, op.JudgeFindings, op.SetFinding, op.SubmitReport:
		return true
	}
	return false
}

// loadLists completes the run's Detail.
func (r *Run) loadLists() {
	if r.rest == nil || r.rest.hasLists {
		return
	}
	r.rest.hasLists = true
	var whole Detail
	whole, r.rest.err = r.rest.files.detail(r.ID)
	r.copyLists(whole)
}

// loadAll completes the run.
func (r *Run) loadAll() {
	r.loadLists()
	if r.rest == nil || r.rest.hasAll || r.rest.err != nil {
		return
	}
	r.rest.hasAll = true
	r.rest.err = r.rest.files.addAssignments(r)
}

func (r *Run) loadFailure() error {
	if r.rest == nil {
		return nil
	}
	return r.rest.err
}

// othersAreAtWork reports whether any assignment is open, loaded or not.
func (r *Run) othersAreAtWork() bool {
	var roster []member
	if r.rest != nil {
		roster = r.rest.roster
	}
	return slices.ContainsFunc(r.outline(roster).Roster, func(m member) bool { return m.Open })
}

// saveLoaded saves what readFor has loaded, or the whole run if its Detail has changed.
func (f files) saveLoaded(r *Run) error {
	if r.rest != nil {
		o := r.outline(r.rest.roster)
		if ojson.Indented(o.Detail) == r.rest.detail {
			f.encode(outlinePath(r.ID), o)
			f.saveWork(r)
			return nil
		}
	}
	r.loadAll()
	if err := r.loadFailure(); err != nil {
		return err
	}
	f.save(r)
	return nil
}
