package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// This file says what reviewers were not served, and when that leaves a change unreviewed.

// The reasons not to serve a file, besides those of package exempt.
const (
	unservedSubmodule  = "a submodule"
	unservedBinary     = "binary"
	unservedUnreadable = "source that cannot be read as text"
	unservedNoLines    = "no line changed"
	unservedOutputs    = "only a notebook's outputs or metadata changed"
)

// NothingServed is the gap of a change in which every file is unserved.
const NothingServed = "no changed file had lines to serve, so nothing was reviewed"

// Unserved returns the changed files that reviewers were not served.
func Unserved(changes []op.ChangedFile) []op.UnservedFile {
	var list []op.UnservedFile
	for _, f := range changes {
		if f.Unserved != "" {
			list = append(list, op.UnservedFile{Path: f.Path, Reason: f.Unserved})
		}
	}
	return list
}

// DescribeUnserved returns a short phrase for each reason, with the first few of its files.
func DescribeUnserved(files []op.UnservedFile) []string {
	var reasons []string
	paths := make(map[string][]string)
	for _, f := range files {
		if paths[f.Reason] == nil {
			reasons = append(reasons, f.Reason)
		}
		paths[f.Reason] = append(paths[f.Reason], f.Path)
	}
	var phrases []string
	for _, reason := range reasons {
		phrases = append(phrases, fmt.Sprintf("%s (%s)", inert.Some(paths[reason]), reason))
	}
	return phrases
}

// ReadingGaps returns why a change is not reviewed even if every reviewer has
// reported. unserved are some of its files, and anyServed says that it has others.
func ReadingGaps(unserved []op.UnservedFile, anyServed bool) []string {
	unreadable := slices.DeleteFunc(slices.Clone(unserved), func(f op.UnservedFile) bool {
		return f.Reason != unservedUnreadable
	})
	switch {
	case len(unreadable) > 0:
		return []string{"nobody could be served " + DescribeUnserved(unreadable)[0]}
	case !anyServed && len(unserved) > 0:
		return []string{NothingServed}
	}
	return nil
}

func (r *Run) readingGaps() []string {
	unserved := Unserved(r.Changes())
	return ReadingGaps(unserved, len(unserved) < len(r.Files))
}

// noteUnserved warns the lead, before any agent is spent, of a review that cannot pass.
func (d *Draft) noteUnserved() {
	if d.diff.policyFault != nil {
		d.Note("The base's ignore list was not used: %v.", d.diff.policyFault)
	}
	if d.spec.From != "" && d.Owner.Task != "" {
		return // the task's earlier rounds may have read the rest
	}
	for _, gap := range d.readingGaps() {
		d.Note("This review cannot end clean, and a person has to judge the change: %s. Not served: %s.",
			gap, strings.Join(DescribeUnserved(Unserved(d.Changes())), "; "))
	}
}
