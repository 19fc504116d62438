package run

import (
	"context"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// This file serves the owners of runs. An owned run reviews the checkout with the
// panel that it is given, and has no verifiers: its owner rules on the findings.

// ownerLeads is the Workflow of an owned run.
type ownerLeads struct{}

func (ownerLeads) Next(r *Run) []op.Step             { return []op.Step{r.Owner.Step()} }
func (ownerLeads) MaxFindings(*Run) int              { return 0 }
func (ownerLeads) Verification(*Header) Verification { return Unverified }

// A View is a run as its owner sees it.
type View struct {
	op.RunSummary
	// Checkout is the root of the checkout that was reviewed.
	Checkout string
	// Live says that the run was neither closed nor abandoned.
	Live    bool
	Changes []op.ChangedFile
	// Findings leaves out those that were withdrawn.
	Findings    []*finding.Finding
	Assignments []*assignment.Assignment
	// Workers are those that have not ended, and Steps holds the next step of each.
	Workers []op.AssignmentInfo
	Steps   []op.Step
	// Missing lists the lenses that have not reported.
	Missing  []op.Lens
	External *External
	// ToFix holds the findings that were handed to a fixer, as it has left them.
	ToFix   []op.Finding
	Checked Checked
	// Notes are set when the run has just been opened.
	Notes []string
}

// OpenOwned freezes the checkout and assigns a panel. If nothing has changed,
// no run is kept and the view's Run is empty.
func (e *Engine) OpenOwned(ctx context.Context, spec Spec, panel []op.Lens) (*View, error) {
	return e.openOwned(ctx, spec, func(d *Draft) { d.Panel = panel })
}

// OpenAside is OpenOwned for a review that its owner's gate does not go by. It
// takes over no open finding, since one that it held would block nothing.
func (e *Engine) OpenAside(ctx context.Context, spec Spec, panel []op.Lens) (*View, error) {
	return e.openOwned(ctx, spec, func(d *Draft) {
		d.Panel = panel
		d.Findings = nil
		d.Carried = nil
	})
}

func (e *Engine) openOwned(ctx context.Context, spec Spec, prepare func(*Draft)) (*View, error) {
	spec.Subject.Mode = op.ModeSelf
	d, err := e.Open(ctx, spec, func(ctx context.Context, d *Draft) (bool, error) {
		prepare(d)
		return true, d.Slice(ctx)
	})
	if err != nil {
		return nil, err
	}
	view := d.view()
	view.Notes = d.Notes
	if !d.Saved {
		view.Run = ""
		view.Live = false
	}
	return view, nil
}

// View returns a run as it stands.
func (e *Engine) View(ctx context.Context, id string) (*View, error) {
	r, err := e.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	return r.view(), nil
}

func (r *Run) view() *View {
	return &View{
		RunSummary:  r.Listing(),
		Checkout:    r.Checkout,
		Live:        r.Live(),
		Changes:     r.Changes(),
		Findings:    finding.Filter(r.Findings, (*finding.Finding).IsOpen),
		Assignments: r.Assignments,
		Workers:     r.OpenAssignments(),
		Steps:       r.stepsOfWorkers(),
		Missing:     r.Missing(),
		External:    r.External,
		ToFix:       r.ToFix,
		Checked:     r.Checked,
	}
}

// OwnedRuns lists this checkout's owned runs that are live or fixable, oldest first.
func (e *Engine) OwnedRuns(ctx context.Context) ([]op.RunSummary, error) {
	return e.List(ctx, func(h *Header) bool { return h.Owned() && (h.Live() || h.Fixable) && h.Checkout == e.Repo.Root })
}

// FixableRuns lists this checkout's fixable runs, oldest first.
func (e *Engine) FixableRuns(ctx context.Context) ([]op.RunSummary, error) {
	return e.List(ctx, func(h *Header) bool { return h.Fixable && h.Checkout == e.Repo.Root })
}

// Close ends an owned run and its workers, and releases its code. It returns
// notes on what could not be removed yet.
func (e *Engine) Close(ctx context.Context, id string) ([]string, error) {
	return e.closeWith(ctx, id, func(*Run) {})
}

// Retire is Close for a run that will get no fixer any more.
func (e *Engine) Retire(ctx context.Context, id string) ([]string, error) {
	return e.closeWith(ctx, id, func(r *Run) { r.Fixable = false })
}

func (e *Engine) closeWith(ctx context.Context, id string, change func(*Run)) ([]string, error) {
	err := e.Edit(ctx, id, func(r *Run) error {
		change(r)
		if r.Phase != Abandoned {
			r.End(Closed, e.Now())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return e.Release(ctx, id), nil
}

// MustNotBeOwned refuses what only a run's owner may do.
func (h *Header) MustNotBeOwned() error {
	if !h.Owned() {
		return nil
	}
	return op.Refuse(op.CodeOutOfScope, h.Owner.Step(),
		"run %s belongs to %s, which rules on its findings and ends it", h.ID, h.Owner)
}
