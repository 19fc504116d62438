package task

import (
	"fmt"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/internal/untracked"
	"github.com/finecomb/finecomb/state/op"
)

// maxNamed bounds the findings that one step or one instruction names.
const maxNamed = 10

// A mark is how a task stands with one type of review.
type mark struct {
	kind op.Lens
	// review is the one that counts, if any does.
	review *review

	missing, stale, claimed bool
	// unfounded says that the review blocks without a P0 or P1 to dispose of.
	unfounded bool
	// unread says that the review is of today's code, but was not served enough of it to count.
	unread bool
	// unruled are open P0 and P1 findings of the branch that are not on the task's record. A round must take them in.
	unruled []*finding.Finding
	// undisposed are its open P0 and P1 findings, and escalated those of any round that wait for a person.
	undisposed, escalated []*finding.Finding
}

func (m mark) blocking() bool {
	return m.unfounded || m.unread || len(m.unruled)+len(m.undisposed)+len(m.escalated) > 0
}

// neverPassed reports whether it would fail even on the code that was reviewed.
func (m mark) neverPassed() bool {
	return m.missing || m.blocking() || m.review != nil && len(m.review.readingGaps()) > 0
}

// wantsRound reports whether only another review can clear it.
func (m mark) wantsRound() bool { return m.missing || m.stale || m.unfounded || len(m.unruled) > 0 }

// marks is the gate's rule. now is the code today. A type
// that is not required has a mark only while a finding of it waits for a person.
func (t *task) marks(now source) []mark {
	var marks []mark
	for _, kind := range t.required() {
		marks = append(marks, t.mark(kind, now))
	}
	for _, f := range finding.Filter(t.findings, escalated) {
		i := slices.IndexFunc(marks, func(m mark) bool { return m.kind == f.Reviewers[0] })
		if i < 0 {
			i = len(marks)
			marks = append(marks, mark{kind: f.Reviewers[0]})
		}
		marks[i].escalated = append(marks[i].escalated, f)
	}
	return marks
}

func (t *task) mark(kind op.Lens, now source) mark {
	r := t.latest(kind, t.Strict)
	if r == nil {
		return mark{kind: kind, missing: true, claimed: t.latest(kind, false) != nil}
	}
	worst := finding.Filter(t.foundIn(kind, r), severe)
	if r.Run == "" { // a packet's grade is its author's, and says nothing of the findings carried into it
		worst = finding.Filter(worst, func(f *finding.Finding) bool { return f.FoundIn == nil || f.FoundIn.Round == r.Round })
	}
	stale := !now.isAsReviewed(r) || r.Terms != t.terms(kind)
	return mark{
		kind: kind, review: r, claimed: r.claimed(),
		stale:      stale,
		unread:     !stale && len(r.readingGaps()) > 0,
		unfounded:  len(worst) == 0 && (r.Severity == op.GradeMajor || r.Severity == op.GradeCritical),
		undisposed: finding.Filter(t.stillOpen(kind), func(f *finding.Finding) bool { return !f.NeedsPerson }),
	}
}

// A survey is all that is true of a task at one moment.
type survey struct {
	*task
	// now is blank if the task has no review to compare with it.
	now   source
	marks []mark
	// runs are the task's that are not over.
	runs []*run.View
}

func (s *survey) kinds(keep func(mark) bool) []op.Lens {
	var kinds []op.Lens
	for _, m := range s.marks {
		if keep(m) {
			kinds = append(kinds, m.kind)
		}
	}
	return kinds
}

func (s *survey) summary() op.TaskSummary {
	sum := op.TaskSummary{
		Task: s.ID, Title: s.Title, Types: s.required(), Strict: s.Strict, Blocking: s.kinds(mark.blocking),
		Missing: s.kinds(func(m mark) bool { return m.missing }),
		Stale:   s.kinds(func(m mark) bool { return m.stale }),
		Claimed: s.kinds(func(m mark) bool { return m.claimed }),
	}
	sum.Passed = len(sum.Missing)+len(sum.Blocking)+len(sum.Stale) == 0
	return sum
}

// next returns what to do now. A fix makes every review stale, so it comes after those under way and before new ones.
func (s *survey) next() []op.Step {
	if !s.exists() {
		return []op.Step{requireStep(s.ID)}
	}
	var steps, atWork []op.Step
	var busy []op.Lens
	for _, view := range s.runs {
		atWork = append(atWork, view.Steps...)
		if len(view.Steps) > 0 {
			busy = append(busy, kindOf(view))
		}
	}
	var undisposed, held []*finding.Finding
	for _, m := range s.marks {
		held = append(held, m.escalated...)
		if !m.stale && !slices.Contains(busy, m.kind) {
			undisposed = append(undisposed, m.undisposed...)
		}
	}
	if len(held) > 0 {
		steps = append(steps, decideStep(s.ID, some(held)))
	}
	if len(undisposed) > 0 {
		steps = append(steps, disposeStep(some(undisposed)))
	}
	if unread := s.kinds(func(m mark) bool { return m.unread }); len(unread) > 0 {
		steps = append(steps, waiveUnreadStep(s.ID, unread))
	}
	assign := op.PromptForRole{Role: op.RoleReviewer, Task: s.ID}
	if wanted := s.kinds(func(m mark) bool { return m.wantsRound() && !slices.Contains(busy, m.kind) }); len(wanted) > 0 {
		steps = append(steps, op.Do(assign,
			"Once the work is finished, have it reviewed for "+list(wanted)+". Hand each dispatch to a fresh subagent."))
	} else if slices.ContainsFunc(s.runs, reported) {
		steps = append(steps, op.Do(assign, "A review has come in that is not on record yet. This call records it."))
	}
	steps = append(atWork, steps...)
	return steps[:min(len(steps), assignment.MaxSteps)]
}

func some(found []*finding.Finding) []string { return finding.IDs(found[:min(len(found), maxNamed)]) }

// notes say what a pass, or the task itself, rests on.
func (s *survey) notes() []string {
	var notes []string
	if s.Types == nil {
		notes = append(notes, fmt.Sprintf("Nobody has called require_reviews for task %s, so it needs the default, %s. If that surprises you, check the id.", s.ID, lens.DefaultTaskType))
	}
	if s.StartAssumed {
		notes = append(notes, fmt.Sprintf("No base was named, and none is evident, so task %s starts at %.12s: that commit and those "+
			"before it are left out of its reviews. If they hold any of its work, call require_reviews with base.", s.ID, s.Start))
	}
	var asserted []string
	for _, m := range s.marks {
		if m.review != nil && !m.stale {
			asserted = append(asserted, finding.IDs(finding.Filter(s.foundIn(m.kind, m.review), func(f *finding.Finding) bool { return f.Unreviewed }))...)
		}
	}
	if len(asserted) > 0 {
		notes = append(notes, "Marked fixed, though no source has changed since the review that found them: "+inert.Some(asserted)+".")
	}
	notes = append(notes, s.unservedNotes()...)
	for _, d := range s.decisions.rows {
		if d.Action == op.ActionWaive {
			notes = append(notes, fmt.Sprintf("A person waived %s: %s", inert.Some(d.IDs), inert.Clip(inert.Line(d.Text), op.MaxSummary)))
		}
	}
	return notes
}

func (s *survey) result() op.GateResult {
	return op.GateResult{TaskSummary: s.summary(), LeftOutFiles: untracked.Report(s.now.leftOut),
		Progress: op.Progress{Next: s.next(), Notes: s.notes()}}
}
