// Package lens is the one catalogue of reviewers, for changes, loops and tasks.
//
// A lens is what one reviewer looks for. All that is particular to it stands in
// its [Lens] value in catalogue.go and in its template, prompts/lens/NAME.md.
// A workflow asks for the lenses of a [Panel], and the run engine reads from
// each value what to gather for it and what its report owes.
package lens

import (
	"cmp"
	"slices"

	"github.com/finecomb/finecomb/state/op"
)

// A Lens is one kind of reviewer.
type Lens struct {
	// Name is public, and also names the lens's template.
	Name op.Lens
	// Panels are those that it sits on.
	Panels []Panel
	// Needs are what must be true of a change for the lens to apply. A lens
	// without any always does.
	Needs []Condition
	// Gathers is what the server collects for its brief.
	Gathers []Material
	// Owes is what its report must hold besides a summary, as far as the change
	// has a ticket or earlier feedback.
	Owes []Duty

	// ReadsWhole gives one reviewer the whole change, where others get a slice each.
	ReadsWhole bool
	// Sign, on the Deep panel, makes it a specialist. It is called only if changed
	// lines show that sign, and reads only the files that have most.
	Sign Sign
	// Uncapped exempts it from a limit on the findings of one reviewer.
	Uncapped bool
	// Simplifies says that its findings are simplifications, and not defects.
	Simplifies bool
	// model and agent override the defaults of Model and Agent.
	model string
	agent string
}

// A Panel is a group of lenses that a workflow asks for together.
type Panel int

// The panels.
const (
	// ChangePanel reviews a change at the depth named panel.
	ChangePanel Panel = iota
	// Standard reviews it at the depths quick and standard, and Deep at deep.
	Standard
	Deep
	// FullLoop and LightLoop review a round of a fix loop.
	FullLoop
	LightLoop
	// Task holds the review types that a task can require, one by one.
	Task
)

// Material is something that the server collects, so that a reviewer need not.
type Material int

// The kinds of material. Every reviewer gets the diff.
const (
	// History is the blame of the changed lines, and the latest commits to their files.
	History Material = iota
	// ProgramOutput is what a review program printed. The configuration names
	// the program under the lens's name, and a worker is needed only if it found something.
	ProgramOutput
	// Criteria are what a task must achieve. They are met or not by the whole
	// change, so such a lens never reads only what is new.
	Criteria
)

// A Duty is an argument of submit_report that a reviewer must fill in.
type Duty string

// The duties.
const (
	StateTable  Duty = "state_table"
	TicketScope Duty = "ticket_scope"
	// Prior is a verdict on each concern of the earlier feedback.
	Prior Duty = "prior"
)

// Find returns the lens of that name. One that the catalogue lacks, such as a
// project's own review type, is a plain lens that needs and owes nothing.
func Find(name op.Lens) Lens {
	for _, l := range catalogue {
		if l.Name == name {
			return l
		}
	}
	return Lens{Name: name}
}

// All returns the whole catalogue.
func All() []Lens { return slices.Clone(catalogue) }

// Lenses returns the panel's lenses, in the order of the catalogue.
func (p Panel) Lenses() []Lens {
	return slices.DeleteFunc(All(), func(l Lens) bool { return !slices.Contains(l.Panels, p) })
}

// Names returns the names of the panel's lenses.
func (p Panel) Names() []op.Lens {
	var names []op.Lens
	for _, l := range p.Lenses() {
		names = append(names, l.Name)
	}
	return names
}

// WhyNot says why the lens does not apply to a change, or "" if it does.
func (l Lens) WhyNot(c Change) string {
	for _, condition := range l.Needs {
		if reason := condition(c); reason != "" {
			return reason
		}
	}
	return ""
}

// Uses reports whether the server gathers that material for the lens.
func (l Lens) Uses(m Material) bool { return slices.Contains(l.Gathers, m) }

// Model is the size of model that the lens calls for.
func (l Lens) Model() string { return cmp.Or(l.model, "medium") }

// Agent is the usual name of its reviewer, in projects that keep agents of their own.
func (l Lens) Agent() string { return cmp.Or(l.agent, string(l.Name)+"-reviewer") }
