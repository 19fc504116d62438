package lens

import "github.com/finecomb/finecomb/state/op"

// A Change is what is known of a change when its reviewers are chosen.
type Change struct {
	op.Facts
	Tier op.Tier
	// Ticket says that it names a ticket, or came with one's text.
	Ticket bool
	// NoProgram says why the lens's program may not run, or is "" if it may.
	NoProgram string
}

// A Condition returns why a change does not meet it, or "" if it does. Users
// see that reason in the list of skipped reviewers.
type Condition func(Change) string

func hasCode(c Change) string     { return unless(c.Tier != op.TierDocs, "tier docs") }
func hasRuntime(c Change) string  { return unless(c.Runtime, "no runtime code changed") }
func hasUI(c Change) string       { return unless(c.UI, "no UI file changed") }
func hasState(c Change) string    { return unless(c.State, "it touches no stored state") }
func hasFeedback(c Change) string { return unless(c.Feedback, "no earlier feedback") }
func hasTicket(c Change) string   { return unless(c.Ticket, "no ticket") }
func hasProgram(c Change) string  { return c.NoProgram }

// fullTier is met too at a depth that has no tiers.
func fullTier(c Change) string {
	return unless(c.Tier == op.TierFull || c.Tier == "", "tier "+string(c.Tier))
}

func unless(met bool, reason string) string {
	if met {
		return ""
	}
	return reason
}
