package run

import (
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/op"
)

// What an estimate assumes, in bytes, where it cannot count.
const (
	briefBytes  = 7000
	gutterBytes = 6
	// verifierBytes is a verifier's findings, with the lines around each.
	verifierBytes = 25000
)

// estimate says what the run's workers will be served, if its reviewers find
// something. What they choose to read besides is not in it.
func (d *Draft) estimate() op.Estimate {
	var e op.Estimate
	for _, w := range d.Assignments {
		e.Agents++
		e.Bytes += briefBytes
		for _, rule := range d.rulesOf(w) {
			e.Bytes += len(rule.Text)
		}
		for _, s := range w.Files {
			e.Bytes += d.servedBytes(s)
		}
	}
	if d.verification() != Unverified {
		verifiers := sliceCount(changedLines(d.Diff...))
		e.Agents += verifiers
		e.Bytes += verifiers * (briefBytes + verifierBytes)
	}
	return e
}

// servedBytes is the size of a file's part of the pages.
func (d *Draft) servedBytes(s assignment.Source) int {
	n := 0
	for line := range s.Shown().All {
		n += gutterBytes + len(d.diff.texts[s.Blob][line-1])
	}
	for _, cut := range s.Base.Cuts {
		for _, line := range d.diff.texts[s.Base.Blob][cut.From-1 : cut.To] {
			n += gutterBytes + len(line)
		}
	}
	return n
}

// Served counts the bytes that the run's workers have been given so far.
func (r *Run) Served() int {
	n := 0
	for _, w := range r.Assignments {
		n += w.Served
	}
	return n
}
