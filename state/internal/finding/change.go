package finding

import (
	"slices"

	"github.com/finecomb/finecomb/state/op"
)

// This file holds every way to change a finding. No other package knows the
// names of a row's keys. A new key goes to the end of the row and a changed
// one keeps its place, so that the record's diffs stay small.

// set changes or adds a key.
func (f *Finding) set(key string, value any) {
	f.row = f.row.Clone()
	f.row.Set(key, value)
	f.changed()
}

// setIfAbsent adds a key, and leaves alone one that is there.
func (f *Finding) setIfAbsent(key string, value any) {
	if !f.row.Has(key) {
		f.set(key, value)
	}
}

// remove takes keys out of the row.
func (f *Finding) remove(keys ...string) {
	if slices.ContainsFunc(keys, f.row.Has) {
		f.row = f.row.Clone()
		f.row.Delete(keys...)
		f.changed()
	}
}

// setFlag stores true, and stores false by leaving the key out.
func (f *Finding) setFlag(key string, on bool) {
	if on {
		f.set(key, true)
	} else {
		f.remove(key)
	}
}

// setText stores a text, and stores "" by leaving the key out.
func (f *Finding) setText(key, text string) {
	if text != "" {
		f.set(key, text)
	} else {
		f.remove(key)
	}
}

// changed reads the fields again from the row.
func (f *Finding) changed() {
	f.text = ""
	f.read()
}

// SetID gives the finding its id, or with "" takes it away.
func (f *Finding) SetID(id string) { f.setText("id", id) }

// SetBlock names the audit's block that the finding belongs to.
func (f *Finding) SetBlock(block string) { f.set("block", block) }

// SetFile moves the finding to another file.
func (f *Finding) SetFile(path string) { f.set("file", path) }

// SetLine moves the finding to another line.
func (f *Finding) SetLine(line int) { f.set("line", line) }

// ClearLine makes it a finding on its whole file.
func (f *Finding) ClearLine() { f.set("line", nil) }

// SetBaseLine moves a finding on removed code to another line of the old file.
func (f *Finding) SetBaseLine(line int) { f.set("base_line", line) }

// SetScenario replaces the text that says how the defect shows.
func (f *Finding) SetScenario(text string) { f.set("scenario", text) }

// SetSeverity regrades the finding.
func (f *Finding) SetSeverity(severity op.Severity) { f.set("severity", severity) }

// SetConfidence says how well the finding is established.
func (f *Finding) SetConfidence(confidence op.Confidence) { f.set("confidence", confidence) }

// SetStatus says what has become of the finding.
func (f *Finding) SetStatus(status op.FindingStatus) { f.set("status", status) }

// SetRejectReason says why it is no defect. "" removes the reason.
func (f *Finding) SetRejectReason(reason string) { f.setText("reject_reason", reason) }

// SetDeferReason says why it is not fixed now. "" removes the reason.
func (f *Finding) SetDeferReason(reason string) { f.setText("defer_reason", reason) }

// SetDupOf names the finding that this one repeats. "" removes the link.
func (f *Finding) SetDupOf(id string) { f.setText("dup_of", id) }

// SetNeedsPerson says whether only a person can decide the finding.
func (f *Finding) SetNeedsPerson(needs bool) { f.setFlag("needs_person", needs) }

// SetReasoning keeps what the last one to judge it saw. "" removes it.
func (f *Finding) SetReasoning(text string) { f.setText("reasoning", text) }

// Reject marks the finding as no defect.
func (f *Finding) Reject(reason string) {
	f.SetStatus(op.Rejected)
	f.SetConfidence(op.ConfidenceRejected)
	f.SetRejectReason(reason)
}

// ClearDisposition removes all that explains the finding's status, before it gets another.
func (f *Finding) ClearDisposition() {
	f.remove("needs_person", "unreviewed", "fix_commit", "fix_seen_in", "dup_of", "reject_reason", "defer_reason", "reasoning")
}

// SetFixCommit names the commit that fixed the finding.
func (f *Finding) SetFixCommit(commit string) { f.set("fix_commit", commit) }

// ClearFixCommit leaves the key in the row, as null, where Finetooth expects it.
func (f *Finding) ClearFixCommit() { f.set("fix_commit", nil) }

// SetFixedIn lists the other files that its fix changed.
func (f *Finding) SetFixedIn(paths []string) { f.set("fixed_in", paths) }

// SetUnreviewed says whether its fix still waits for a reviewer.
func (f *Finding) SetUnreviewed(waits bool) { f.setFlag("unreviewed", waits) }

// SetRule names the test that guards against its class of defect. "" removes it.
func (f *Finding) SetRule(rule string) { f.setText("rule", rule) }

// SetReviewer names the lens, or the role, that filed the finding.
func (f *Finding) SetReviewer(reviewer op.Lens) { f.set("reviewers", []op.Lens{reviewer}) }

// SetFoundIn names the review round that raised the finding.
func (f *Finding) SetFoundIn(in op.FoundIn) { f.set("found_in", in) }

// SetScore keeps a verifier's score, from 0 to 100.
func (f *Finding) SetScore(score int) { f.set("score", score) }

// ClearVerification hands the finding back to the verifiers.
func (f *Finding) ClearVerification() { f.remove("score", "verdict", "dup_of", "reasoning") }

// SetVerdict keeps a run's verifier's verdict, with the confidence that it stands for.
func (f *Finding) SetVerdict(verdict op.Ruling) {
	f.set("verdict", verdict)
	if verdict == op.RulingConfirmed {
		f.SetConfidence(op.ConfidenceConfirmed)
	} else {
		f.SetConfidence(op.ConfidencePlausible)
	}
}

// Verified reports whether a run's verifier has judged the finding.
func (f *Finding) Verified() bool { return f.Score != nil || f.Verdict != "" }

// ReplaceWith gives the finding all of another's content, and keeps its id.
func (f *Finding) ReplaceWith(other *Finding) {
	id := f.ID
	*f = *other
	f.SetID(id)
}

// SetPrior ties the finding to a concern of an earlier review.
func (f *Finding) SetPrior(status op.PriorStatus, url string) {
	f.set("prior_status", status)
	f.set("prior_url", url)
}

// SetTriage keeps what a loop has made of the finding.
func (f *Finding) SetTriage(handling op.Handling) { f.set("triage", handling) }

// SetImportedAt says when the finding entered the audit's register.
func (f *Finding) SetImportedAt(stamp string) { f.set("imported_at", stamp) }

// SetUpdatedAt says when its status or grade was last changed.
func (f *Finding) SetUpdatedAt(stamp string) { f.set("updated_at", stamp) }

// SetRestampedAt says when it was last anchored again.
func (f *Finding) SetRestampedAt(stamp string) { f.set("restamped_at", stamp) }

// CarryTo returns an open copy of the finding that belongs to a later run, under
// a new id. firstID is the id under which it was filed. What a loop or a task made of it stays behind.
func (f *Finding) CarryTo(run, id, firstID string) *Finding {
	carried := f.Clone()
	if !f.IsOpen() {
		carried.ClearDisposition()
		carried.SetStatus(op.Open)
		carried.SetConfidence(op.ConfidencePlausible)
	}
	carried.remove("triage", "found_in", "counts_in", "needs_person", "fix_seen_in")
	carried.ClearProof()
	carried.set("id", id)
	carried.set("run", run)
	carried.set("carried_from", f.ID)
	carried.set("first_id", firstID)
	return carried
}

// CarriedFrom returns the id that a carried finding had in the review before, or "".
func (f *Finding) CarriedFrom() string { return f.row.Text("carried_from") }

// SetCodeState says what has happened to the finding's code since it was filed.
func (f *Finding) SetCodeState(state op.CodeState) { f.set("code_state", state) }

// RuleFixed records a ruling that the finding is fixed in a commit.
func (f *Finding) RuleFixed(commit, evidence string) {
	f.SetStatus(op.Fixed)
	f.SetFixSeenIn(commit)
	f.SetReasoning(evidence)
}

// SetFixSeenIn names the snapshot in which a review no longer saw the defect. "" removes it.
func (f *Finding) SetFixSeenIn(commit string) { f.setText("fix_seen_in", commit) }

// FixSeenIn returns the commit that has the finding's fix, or "" if none is known.
func (f *Finding) FixSeenIn() string {
	if seen := f.row.Text("fix_seen_in"); seen != "" || f.Status != op.Fixed {
		return seen
	}
	return f.FixCommit
}

// Reopen makes a finding open again, because its fix has left the source.
func (f *Finding) Reopen() {
	f.ClearDisposition()
	f.ClearProof()
	f.SetStatus(op.Open)
	f.SetCodeState(op.CitedFixGone)
}

// SetLostFixes names the rulings on fixes of the finding that were taken back.
func (f *Finding) SetLostFixes(rulings []string) { f.set("lost_fixes", rulings) }

// LostFixes returns what SetLostFixes named.
func (f *Finding) LostFixes() []string { return f.row.Texts("lost_fixes") }

// SetThread names the thread of a pull request that began with the finding.
func (f *Finding) SetThread(url string) { f.set("thread", url) }

// Thread returns what SetThread named, or "".
func (f *Finding) Thread() string { return f.row.Text("thread") }

// Carried reports whether the finding was taken over from an earlier run.
func (f *Finding) Carried() bool { return f.row.Has("carried_from") }

// MarkPosted notes the review that told a pull request of the finding, unless an earlier one did.
func (f *Finding) MarkPosted(url string) { f.setIfAbsent("posted_in", url) }

// PostedIn returns the review that MarkPosted noted, or "".
func (f *Finding) PostedIn() string { return f.row.Text("posted_in") }

// SetCountsIn makes a task's finding count in a later round than its own.
func (f *Finding) SetCountsIn(round int) { f.set("counts_in", round) }

// CountsIn returns the round that SetCountsIn named, if there is one.
func (f *Finding) CountsIn() (round int, ok bool) { return Integer(f.Get("counts_in")) }
