package task

import (
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// unservedAfter returns what a task's reviewers have not been served once a run
// is on record, and whether that is all of it. A run that read only what was new
// since the last assigned round adds to that round.
func (t *task) unservedAfter(view *run.View) (unserved []op.UnservedFile, nothingServed bool) {
	unserved = run.Unserved(view.Changes)
	nothingServed = len(unserved) == len(view.Changes)
	last := t.latest(kindOf(view), true)
	if last == nil || view.BaseSHA != last.SnapshotSHA || view.BaseSHA == view.Base {
		return unserved, nothingServed
	}
	for _, old := range last.Unserved {
		changedAgain := slices.ContainsFunc(view.Changes, func(f op.ChangedFile) bool {
			return f.Path == old.Path || f.OldPath == old.Path
		})
		if !changedAgain {
			unserved = append(unserved, old)
		}
	}
	return unserved, nothingServed && last.NothingServed
}

// readingGaps says why a review cannot pass the gate, whatever it found.
func (r *review) readingGaps() []string { return run.ReadingGaps(r.Unserved, !r.NothingServed) }

// unservedNotes names what the reviews that count were not served.
func (s *survey) unservedNotes() []string {
	var notes []string
	for _, m := range s.marks {
		if m.review == nil || m.stale || len(m.review.Unserved) == 0 {
			continue
		}
		for _, gap := range m.review.readingGaps() {
			notes = append(notes, fmt.Sprintf("The %s review does not count: %s.", m.kind, gap))
		}
		note := "Reviewers were not served these: " + strings.Join(run.DescribeUnserved(m.review.Unserved), "; ") + "."
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

// waiveUnreadStep leaves to a person the change that no reviewer can be served.
func waiveUnreadStep(id string, kinds []op.Lens) op.Step {
	waive := op.Decide{Task: id, Action: op.ActionWaive}
	for _, kind := range kinds {
		waive.IDs = append(waive.IDs, string(kind))
	}
	const why = "Reviewers could not be served this change. Ask the user to look at it, and whether to waive these reviews."
	return op.Do(waive, why, "text").By(op.Person)
}
