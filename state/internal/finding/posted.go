package finding

import "cmp"

// This file holds what a finding keeps of the pull request that was told of it.

// OriginalID returns the id under which the finding was first filed.
func (f *Finding) OriginalID() string { return cmp.Or(f.FirstID, f.ID) }

// MarkOmitted notes that the lead has kept the finding out of a posted review.
func (f *Finding) MarkOmitted() { f.setFlag("omitted", true) }

// Omitted reports whether MarkOmitted was called, in this run or an earlier one.
func (f *Finding) Omitted() bool { return f.row.Has("omitted") }

// ForPosting returns a copy without what only its own run's workers and lead were meant to read.
func (f *Finding) ForPosting() *Finding {
	public := f.Clone()
	public.remove("reject_reason", "defer_reason", "proof", reproductionKey)
	if f.FixSeenIn() == "" {
		public.remove("reasoning") // that of a fix is its evidence, which a reply shows
	}
	return public
}
