// Package report writes Markdown that Finetooth can read: reports from the
// typed record, and manifests. Workers' text goes into quotations, where it
// carries no meaning for any reader of verdicts.
package report

import (
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
)

// The generated part of a report stands between these lines. Whatever a person
// wrote around it is kept.
const (
	begin = "<!-- finecomb: generated from assignments/, down to the end mark; edits are overwritten -->"
	end   = "<!-- finecomb: end -->"
)

// cut returns the text around the generated part. A begin mark that has lost
// its end marks nothing, since a person's text may follow it.
func cut(text string) (before, after string, found bool) {
	start := -1
	at := 0
	for line := range strings.Lines(text) {
		switch mark := strings.TrimSpace(line); {
		case mark == begin:
			start = at
		case mark == end && start >= 0:
			return text[:start], text[at+len(line):], true
		}
		at += len(line)
	}
	return text, "", false
}

// ByHand returns a report without its generated part.
func ByHand(text string) string {
	before, after, _ := cut(text)
	return before + after
}

// Splice returns the report with generated in place of its generated part, or
// added at its end.
func Splice(text, generated string) string {
	before, after, found := cut(text)
	switch {
	case found:
	case strings.TrimSpace(text) == "":
		before = ""
	default:
		before = strings.TrimRight(text, "\n") + "\n\n"
	}
	return before + begin + "\n" + strings.TrimSuffix(generated, "\n") + "\n" + end + "\n" + after
}

// Digest returns what a report says in its authors' own words, for the role
// that checks it. Findings and verdicts are left out: a brief lists them itself.
func Digest(byHand string, passes []*assignment.Assignment) string {
	parts := []string{strings.TrimSpace(byHand)}
	for _, a := range passes {
		parts = append(parts, a.Report.Summary)
		if a.Report.Acceptance != "" {
			parts = append(parts, "Acceptance artifact:\n"+a.Report.Acceptance)
		}
		if a.Report.CoverageLimits != "" {
			parts = append(parts, "Coverage limits:\n"+a.Report.CoverageLimits)
		}
		for _, u := range a.Report.Unread {
			parts = append(parts, "Left unread: "+u.Path+": "+u.Reason)
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}
