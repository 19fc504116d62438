package change

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// A change of at most this many lines and files gets the small panel.
const (
	smallLines = 150
	smallFiles = 3
)

var keyShape = pattern(`([A-Z][A-Z0-9]+)-\d+`)

// standards have names of the same shape as a ticket's key.
var standards = []string{"UTF", "SHA", "ISO", "RFC", "CVE", "CWE", "AES"}

// ticketKey returns the first key of a ticket in text.
func ticketKey(text string) string {
	for _, match := range keyShape().FindAllStringSubmatch(text, -1) {
		if !slices.Contains(standards, match[1]) {
			return match[0]
		}
	}
	return ""
}

// addFacts adds to the draft what the request and the pull request say, and sets the tier.
func (o *opening) addFacts(d *run.Draft) {
	d.Facts.State = o.touchesState(d)
	mayNameTicket := []string{d.Branch, d.Description}
	if pr := o.pr; pr != nil {
		mayNameTicket = append(mayNameTicket, pr.Title, pr.Body)
		if d.Mode == op.ModeReview {
			d.Title = pr.Title
			d.Description = pr.Body
			mayNameTicket = []string{pr.Title, pr.HeadRef, pr.Body}
		}
		d.Facts.Feedback = pr.hasFeedback()
		for _, commit := range d.Commits {
			if pr.reviewedBefore(commit.Committed) {
				d.Facts.FixCommits = append(d.Facts.FixCommits, commit.ID)
				d.Context.FixCommits = append(d.Context.FixCommits, run.CommitOf(commit))
			}
		}
	}
	d.Facts.TicketKey = ticketKey(strings.Join(mayNameTicket, "\n"))
	d.Tier = tierOf(o.req, d.Facts)
}

// touchesState takes the lead's word that no stored state is involved, unless the
// changed lines show otherwise. An approval would then lack a reviewer that it needs.
func (o *opening) touchesState(d *run.Draft) bool {
	return !o.deniesState() || d.CallsFor(lens.Find(op.LensState))
}

// deniesState reports whether the lead has said that no stored state is involved.
func (o *opening) deniesState() bool { return o.req.TouchesState != nil && !*o.req.TouchesState }

// tierOf returns the size of the panel, or "" at a depth that has none.
func tierOf(req op.OpenChange, facts op.Facts) op.Tier {
	switch {
	case cmp.Or(req.Depth, op.DepthPanel) != op.DepthPanel:
		return ""
	case req.Tier != "":
		return req.Tier
	case req.Mode == op.ModeSelf:
		return op.TierFull
	}
	return tierOfDiff(facts)
}

// isSmaller reports whether one tier has a smaller panel than another.
func isSmaller(tier, than op.Tier) bool {
	tiers := tier.Values()
	return slices.Index(tiers, string(tier)) < slices.Index(tiers, string(than))
}

// tierOfDiff returns the smallest panel that may approve a change.
func tierOfDiff(facts op.Facts) op.Tier {
	switch {
	case facts.DocsOnly:
		return op.TierDocs
	case facts.Lines <= smallLines && facts.Files <= smallFiles:
		return op.TierSmall
	}
	return op.TierFull
}

// choosePanel chooses the reviewers, and says of each other one why it is left out.
func (o *opening) choosePanel(d *run.Draft) {
	var specialists []lens.Lens
	for _, l := range panelOf(d.Depth).Lenses() {
		specialist := d.Depth == op.DepthDeep && l.Sign != nil
		whyNot := l.WhyNot(o.describe(d, l))
		switch {
		case whyNot != "":
		case nothingNew(d):
			whyNot = "no line is new"
		case specialist && !d.CallsFor(l):
			whyNot = "the changed lines show no sign of its subject"
		}
		if whyNot != "" {
			d.Skipped = append(d.Skipped, op.Skip{Reviewer: l.Name, Reason: whyNot})
			continue
		}
		d.Panel = append(d.Panel, l.Name)
		if specialist {
			specialists = append(specialists, l)
		}
	}
	d.Share(specialists)
	if o.deniesState() && slices.Contains(d.Panel, op.LensState) {
		d.Note("touches_state false was not followed, since the changed lines show signs of stored state.")
	}
}

// describe returns the change as a lens's conditions see it.
func (o *opening) describe(d *run.Draft, l lens.Lens) lens.Change {
	change := lens.Change{Facts: d.Facts, Tier: d.Tier, Ticket: d.Facts.TicketKey != "" || strings.TrimSpace(o.req.TicketText) != ""}
	if l.Uses(lens.ProgramOutput) {
		_, change.NoProgram = d.Program(l.Name)
		d.Facts.ACR = change.NoProgram == ""
	}
	return change
}
