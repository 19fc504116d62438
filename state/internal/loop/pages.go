package loop

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// The Markdown record, for people. notesPage is the loop's, and the others are each round's.
const (
	notesPage       = "triage-notes.md"
	triagePage      = "triage.md"
	escalationsPage = "escalations.md"
	fixesPage       = "fixes.md"
	receiptPage     = "receipt.md"
)

func findingsPage(repo string) string { return "findings-" + repo + ".md" }

// A page is text on its way into the record.
type page struct{ strings.Builder }

func (p *page) say(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// field writes a list item, if it has a value.
func (p *page) field(name, value string) {
	if value != "" {
		p.say("- %s: %s", name, inert.Inline(value))
	}
}

func (p *page) finding(f *finding.Finding) {
	p.say("\n## %s: %s\n", inert.Inline(f.ID), inert.Inline(f.Claim))
	p.say("- Place: %s in %s", placeOf(f), inert.Code(f.Triage.Repo))
	p.field("Severity", string(f.Severity))
	p.field("Reviewer", strings.Trim(fmt.Sprint(f.Reviewers), "[]"))
	p.field("Scenario", f.Scenario)
	p.field("Suggested", f.Fix)
	p.field("Origin", strings.TrimSpace(string(f.Triage.Origin)+" "+f.Triage.Recurs))
	p.field("Near", strings.Join(f.Triage.Near, ", "))
}

func (p *page) verdict(f *finding.Finding) {
	p.field("Verdict", strings.TrimSpace(string(f.Triage.Verdict)+" "+f.DupOf))
	p.field("Class", string(f.Triage.Class))
	p.field("Evidence", f.Triage.Evidence)
	p.field("Must become true", f.Triage.Property)
	p.field("Halts the round", f.Triage.Halts)
}

func placeOf(f *finding.Finding) string {
	return inert.Code(strings.TrimSuffix(fmt.Sprintf("%s:%d", f.File, f.Line), ":0"))
}

// add queues text for a page of the current round.
func (s *session) add(name string, p *page) { s.queue(s.roundDir(s.current().Number)+"/"+name, p) }

func (s *session) queue(file string, p *page) {
	s.pages[file] = strings.TrimPrefix(s.pages[file]+"\n"+p.String(), "\n")
}

func (s *session) titled(title string) *page {
	p := new(page)
	p.say("# %s: loop %s, round %d", title, inert.Inline(s.Name), s.current().Number)
	return p
}

func (s *session) writeFindings(list []*finding.Finding) {
	for _, run := range s.current().Passes {
		p := s.titled("Findings")
		p.say("\n- Repository: %s\n- Base: %s, from %s\n- Reviewed: %s, %s", inert.Code(run.Repo),
			inert.Code(run.Base), inert.Code(run.BaseSHA), inert.Code(run.Snapshot), plural.Count(run.Files, "file"))
		p.field("Findings taken from run", s.current().From)
		p.field("Not served", strings.Join(run.Excluded, ", "))
		p.field("Did not report", strings.Trim(fmt.Sprint(run.Missing), "[]"))
		p.field("Void", s.current().Void)
		own := finding.Filter(list, func(f *finding.Finding) bool { return f.Triage.Repo == run.Repo })
		if len(own) == 0 {
			p.say("\nNothing was filed.")
		}
		for _, f := range own {
			p.finding(f)
		}
		s.add(findingsPage(run.Repo), p)
	}
}

func (s *session) writeTriage(ruled []*finding.Finding) {
	s.writeFindings(ruled)
	p := s.titled("Triage")
	if len(ruled) == 0 {
		p.say("\nThere was nothing to rule on.")
	}
	for _, f := range ruled {
		p.say("\n## %s: %s\n", inert.Inline(f.ID), inert.Inline(f.Claim))
		p.verdict(f)
	}
	s.add(triagePage, p)

	p = s.titled("Escalations")
	held := s.where(escalated)
	if len(held) == 0 {
		p.say("\nNothing waits for a person.")
	}
	for _, f := range held {
		p.finding(f)
		p.verdict(f)
	}
	s.add(escalationsPage, p)
	s.writeNotes(ruled)
}

// notesHeading begins each part that the loop adds to the notes.
func (s *session) notesHeading() string { return "## Retained in loop " + inert.Inline(s.Name) + "," }

// writeNotes adds the findings that were ruled no defect to the notes.
func (s *session) writeNotes(ruled []*finding.Finding) {
	retained := finding.Filter(ruled, func(f *finding.Finding) bool { return f.Status == op.Rejected })
	if len(retained) == 0 {
		return
	}
	p := new(page)
	p.say("%s round %d\n", s.notesHeading(), s.current().Number)
	for _, f := range retained {
		p.say("- %s, %s: %s No defect: %s", inert.Inline(f.ID), placeOf(f), inert.Inline(f.Claim), inert.Inline(f.RejectReason))
	}
	s.queue(s.RecordDir+"/"+notesPage, p)
}

func (s *session) writeDecision(d decision) {
	p := new(page)
	p.say("## A person's decision, %s\n", d.At.Format(time.RFC3339))
	p.field("Action", string(d.Action))
	p.field("Findings", strings.Join(d.IDs, ", "))
	p.field("In their words", d.Text)
	s.add(triagePage, p)
}

func (s *session) writeFixes() {
	p := s.titled("Fixes")
	handed := false
	for _, at := range s.reviewed() {
		if len(at.review.ToFix) == 0 {
			continue
		}
		handed = true
		p.say("\n## %s\n", inert.Inline(at.Name))
		p.field("Changed", strings.Join(at.pass.Changed, ", "))
		for _, left := range at.review.ToFix {
			if f := s.finding(left.ID); f != nil {
				p.field(inert.Inline(f.ID), outcomeOf(f))
			}
		}
		for _, w := range at.fixers() {
			p.field("Report of "+w.ID, cmp.Or(w.Report.Summary, "none"))
		}
	}
	if handed {
		s.add(fixesPage, p)
	}
}

func outcomeOf(f *finding.Finding) string {
	switch {
	case f.Proven:
		return "fixed, and proven by the check " + f.Proof.Check
	case f.Status == op.Fixed:
		return "fixed, as asserted by the fixer"
	case f.Status == op.Deferred:
		return "deferred: " + f.DeferReason
	case f.WaitsForPerson():
		return "left for a person. " + f.Reasoning
	}
	return string(f.Status)
}

func (s *session) writeReceipt() {
	r := s.Receipt
	p := s.titled("Receipt")
	p.say("\n**%s**\n", r.Status)
	p.field("Stopped", strings.TrimSuffix(string(r.StopReason)+": "+r.StopDetail, ": "))
	p.field("Preset", string(r.Preset))
	p.field("Time", (time.Duration(r.Seconds) * time.Second).String())
	p.field("Tokens", tokensText(r.Tokens))
	for _, gap := range r.Gaps {
		p.field("Gap", gap)
	}
	for _, warning := range r.Warnings {
		p.field("Warning", warning)
	}
	for _, repo := range r.Repos {
		p.field("Repository", fmt.Sprintf("%s, %s against %s (%.12s); checks passed: %s",
			repo.Repo, plural.Count(repo.Files, "file"), repo.Base, repo.BaseSHA, cmp.Or(strings.Join(repo.ChecksPassed, ", "), "none")))
	}
	p.field("Next", r.NextAction)
	p.say("\n| Round | Bugs | Simplifications | Applied | Retained | Deferred | Escalated | Fixed | Proven | Tokens |\n|---|---|---|---|---|---|---|---|---|---|")
	for _, n := range r.Rounds {
		p.say("| %d%s | %d | %d | %d | %d | %d | %d | %d | %d | %s |", n.Round, map[bool]string{true: " (void)"}[n.Void != ""],
			n.Bugs, n.Simplifications, n.Applied, n.Retained, n.Deferred, n.Escalated, n.Fixed, n.Proven, tokensText(n.Tokens))
	}
	p.say("\n| Lines | Total | Production | Tests | Docs and config | Scripts | Generated |\n|---|---|---|---|---|---|---|")
	for i, b := range []op.Balance{r.Balance, r.FixBalance} {
		row := []string{[]string{"The whole change", "The loop's fixes"}[i]}
		for _, n := range []op.LineCount{b.Total, b.Production, b.Tests, b.Docs, b.Scripts, b.Generated} {
			row = append(row, fmt.Sprintf("+%d -%d (%+d)", n.Added, n.Removed, n.Net))
		}
		p.say("| %s |", strings.Join(row, " | "))
	}
	p.say("\n%s", r.Caveat)
	s.add(receiptPage, p)
}

func tokensText(n int) string {
	if n == 0 {
		return "unknown"
	}
	return fmt.Sprint(n)
}
