package assignment

import (
	"fmt"
	"slices"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

const (
	// DefaultCeiling is the most lines that one agent reads with care.
	DefaultCeiling = 6000
	// MaxSteps keeps next short; the others come up as these are done.
	MaxSteps = 6
	// Finished is what a worker is told when its report is accepted.
	Finished = "Your assignment is finished. Reply to the lead in a few lines; the steps in next are not yours."
)

// Unknown refuses an id that names no assignment.
func Unknown(id string) error {
	return op.Refuse(op.CodeAssignmentUnknown, op.Do(op.Status{}, "See which assignments are open."), "there is no assignment %q", id)
}

// Abandon ends an open assignment without a report.
func (a *Assignment) Abandon(now time.Time, reason string) error {
	if a.State != Open {
		return op.Refuse(op.CodeAssignmentEnded, op.Do(op.Status{Run: a.Run}, "See which assignments are open."),
			"assignment %s has ended already (%s)", a.ID, a.State)
	}
	a.End(Abandoned, now, inert.Line(reason))
	return nil
}

// Undelivered returns the refusal of a report that is sent while lines are
// pending, if any are, outside the files that the worker has declared unread.
func (a *Assignment) Undelivered(declared []string) []op.Refusal {
	pages := a.PendingPages(declared...)
	if len(pages) == 0 {
		return nil
	}
	var places []string
	for _, s := range a.Files {
		switch {
		case !s.Owed() || slices.Contains(declared, s.Path):
		case len(s.Pending) > 0:
			places = append(places, s.Path+":"+s.Pending.String())
		default:
			places = append(places, s.Path+" (removed lines)")
		}
	}
	return []op.Refusal{{
		Code: op.CodeUndelivered, Message: "lines of the reading list were never delivered: " + inert.Some(places),
		Fix: a.Step(op.ReadSource{Assignment: a.ID, Page: pages[0].From},
			fmt.Sprintf("Read pages %.80s; they can be fetched in one turn.", pages)),
	}}
}

// Steps returns what the worker has left to do, in order: its brief, its
// reading, its findings, its other duties and its report.
func (a *Assignment) Steps(duties []op.Refusal, submit op.Step) []op.Step {
	var steps []op.Step
	if a.Active.IsZero() {
		why := "Not picked up yet: hand the dispatch to a fresh subagent."
		if a.Solo {
			why = "Read the brief, and do its work yourself."
		}
		steps = append(steps, a.Step(op.Briefing{Assignment: a.ID}, why))
	}
	if len(duties) > 0 && duties[0].Code == op.CodeUndelivered {
		steps = append(steps, duties[0].Fix)
		duties = duties[1:]
	}
	if !a.Reported && (a.Role == op.RoleHunter || a.Role == op.RoleReviewer) {
		steps = append(steps, a.Step(op.ReportFindings{Assignment: a.ID},
			"File each defect as you find it; an empty list says that there is none.", "findings"))
	}
	for _, duty := range duties {
		steps = append(steps, duty.Fix)
	}
	return append(steps, submit)
}

// Change returns a file's change as a reading list holds it: both the new and
// the removed lines must be delivered.
func Change(v Version, oldPath, oldBlob string, hunks lines.Hunks) Source {
	s := Source{Path: v.Path, Blob: v.Blob, Lines: v.Lines}
	s.Require(hunks.Changed(v.Lines))
	s.ShowChange(oldPath, oldBlob, hunks)
	s.RequireRemoved()
	return s
}

// ShardOf returns the first list that holds a file, or else the first of all.
func ShardOf(lists [][]Source, file string) int {
	return max(0, slices.IndexFunc(lists, func(list []Source) bool {
		return slices.ContainsFunc(list, func(s Source) bool { return s.Path == file })
	}))
}

// BriefFiles returns the reading list as a brief shows it.
func (r *Reading) BriefFiles() []op.BriefFile {
	files := make([]op.BriefFile, len(r.Files))
	for i, s := range r.Files {
		files[i] = (op.BriefFile{Path: s.Path, Lines: s.Listed.Len()})
		if s.Listed.Len() < s.Lines {
			files[i].Ranges = s.Listed.String()
		}
	}
	return files
}
