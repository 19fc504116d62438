package finding

import (
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// A dismissal is a lead's ruling that a finding is not to be raised again. It
// is a rejected or deferred row under the id of the finding that was dismissed.
// This file says what one holds, how long it stands and which findings it closes.

// NewDismissal returns the dismissal that a view describes. It takes only what
// a dismissal needs, since the view may come from a file that anybody wrote.
func NewDismissal(view op.Finding) *Finding {
	kept := op.Finding{
		ID:           view.ID,
		File:         view.File,
		Line:         view.Line,
		Side:         view.Side,
		Severity:     view.Severity,
		Status:       view.Status,
		Claim:        view.Claim,
		Also:         view.Also,
		RejectReason: view.RejectReason,
		DeferReason:  view.DeferReason,
		UpdatedAt:    view.UpdatedAt,
		CodeSHA:      view.CodeSHA,
		RegionSHA:    view.RegionSHA,
		RegionSpan:   view.RegionSpan,
	}
	f := FromView(kept)
	f.set("dismissal", f.ID)
	return f
}

// DismissalID returns the id of the dismissal that closed the finding, or "".
func (f *Finding) DismissalID() string { return f.row.Text("dismissal") }

// IsDismissal reports whether the row is a dismissal itself.
func (f *Finding) IsDismissal() bool { return f.ID != "" && f.DismissalID() == f.ID }

// WhyDismissed returns the reason of a dismissal.
func (f *Finding) WhyDismissed() string {
	if f.Status == op.Deferred {
		return f.DeferReason
	}
	return f.RejectReason
}

// NewDismissalCode is [NewShownCode], but gives a binary file its digest for a
// line, so that a dismissal on such a file lapses too.
func NewDismissalCode(path string, data []byte) *Code {
	if code := NewShownCode(path, data); code != nil {
		return code
	}
	return NewCode([]byte(Digest(data)))
}

// Digest fingerprints a whole file, whatever its line ends. It anchors a dismissal that has no region.
func (c *Code) Digest() string {
	if c == nil {
		return Digest(nil)
	}
	return Digest(c.text)
}

// DismissalStands returns the line at which a dismissal stands in its file's
// code. It reports false once that code has changed.
func (f *Finding) DismissalStands(code *Code) (line int, stands bool) {
	if f.RegionSHA == "" {
		return f.Line, f.CodeSHA == code.Digest()
	}
	return f.Locate(code)
}

// RepeatedDismissal returns the dismissal, among earlier verdicts, that f repeats,
// or nil. The verdicts must hold no dismissal that has lapsed. code is f's file.
func (f *Finding) RepeatedDismissal(earlier []*Finding, code *Code) *Finding {
	for _, old := range earlier {
		if old.IsDismissal() && old.File == f.File && f.repeatsDismissal(old, code) {
			return old
		}
	}
	return nil
}

// repeatsDismissal takes the same claim anywhere in the dismissal's region for a
// repeat. Other words on the very line are one too, unless the finding is
// serious or worse than the dismissed one: then it may be another defect.
func (f *Finding) repeatsDismissal(dismissal *Finding, code *Code) bool {
	sameSide := (f.Side == op.SideBase) == (dismissal.Side == op.SideBase)
	if !sameSide || Serious(f.Severity) && !Serious(dismissal.Severity) {
		return false
	}
	sameClaim := slices.ContainsFunc(append([]string{dismissal.Claim}, dismissal.Also...), func(claim string) bool {
		return strings.EqualFold(inert.Line(claim), inert.Line(f.Claim))
	})
	if dismissal.RegionSHA == "" {
		return sameClaim
	}
	line, stands := dismissal.Locate(code)
	if !stands {
		return false
	}
	if sameClaim {
		return f.Line >= line-dismissal.RegionSpan[0] && f.Line <= line+dismissal.RegionSpan[1]
	}
	return f.Line == line && !Serious(f.Severity) && f.Severity.Rank() <= dismissal.Severity.Rank()
}

// Dismiss gives the finding a dismissal's status and reason.
func (f *Finding) Dismiss(by *Finding) {
	reason := by.WhyDismissed()
	if f.ID != by.ID {
		reason = "dismissed as " + by.ID + ": " + reason
	}
	f.Undismiss()
	if by.Status == op.Deferred {
		f.SetStatus(op.Deferred)
		f.SetDeferReason(reason)
	} else {
		f.Reject(reason)
	}
	f.set("dismissal", by.ID)
}

// Undismiss opens a dismissed finding again. What its verifier said is kept.
func (f *Finding) Undismiss() {
	f.remove("dismissal", "reject_reason", "defer_reason")
	f.SetStatus(op.Open)
	if f.Verdict != "" {
		f.SetVerdict(f.Verdict)
	} else if f.Confidence == op.ConfidenceRejected {
		f.SetConfidence(op.ConfidencePlausible)
	}
}
