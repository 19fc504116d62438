package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

// Fixes returns what a loop made of its findings in the checkout at root.
// inSubject says that what was reviewed is the working tree, and so has the fixes.
func (s Style) Fixes(root string, findings []op.Finding, receipt op.LoopReceipt, inSubject bool) string {
	p := &printer{Style: s, root: root}
	findings = slices.DeleteFunc(slices.Clone(findings), func(f op.Finding) bool { return f.Status == op.Duplicate })
	p.rule()
	p.line(bold.of("Fixes"))
	fixed := 0
	proven := 0
	for _, f := range findings {
		p.fix(f)
		if f.Status == op.Fixed {
			fixed++
		}
		if f.Status == op.Fixed && f.Proven {
			proven++
		}
	}
	p.gap()

	var changed []string
	for _, round := range receipt.Rounds {
		changed = append(changed, round.ChangedFiles...)
	}
	slices.Sort(changed)
	p.list(bold, "Changed in the working tree, and not staged", slices.Compact(changed))
	if !receipt.Complete {
		p.list(bold.and(red), "The review of the fixes is incomplete", receipt.Gaps)
	}
	totals := []span{bold.of(fmt.Sprint(fixed, " of ", count(len(findings), "finding"), " fixed")), normal.of(fmt.Sprint(proven, " proven"))}
	for _, repo := range receipt.Repos {
		if len(repo.ChecksPassed) > 0 {
			totals = append(totals, green.of("checks passed: "+strings.Join(repo.ChecksPassed, " ")))
		}
		if len(repo.ChecksInherited) > 0 {
			totals = append(totals, yellow.of("failing as before: "+strings.Join(repo.ChecksInherited, " ")))
		}
	}
	p.hanging(nil, p.joined(totals...)...)
	if fixed > 0 && !inSubject {
		p.hanging(nil, yellow.of("What was reviewed lacks these fixes until you stage or commit them, so its findings still count."))
	}
	p.hanging(nil, faint.of("The record is in "+receipt.Record+"."))
	return p.out.String()
}

// fix prints a finding on one line, and below it the proof, or why it is not fixed.
func (p *printer) fix(f op.Finding) {
	state := yellow.of("open")
	detail := cmp.Or(f.RejectReason, f.DeferReason, f.Scenario)
	switch {
	case f.Status == op.Fixed && f.Proven && f.Proof != nil:
		state = green.of("proven")
		detail = fmt.Sprintf("The check %s fails without the fix and passes with it: %s", f.Proof.Check, strings.Join(f.Proof.TestFiles, ", "))
	case f.Status == op.Fixed:
		state = green.of("fixed")
		detail = "No test proves it."
	case f.Status != op.Open:
		state = yellow.of("declined")
	case f.NeedsPerson:
		detail = cmp.Or(f.Reasoning, detail)
	}
	const stateWidth = 10
	lead := []span{spaces(margin), state, spaces(stateWidth - len(state.text))}
	body := append([]span{severityLooks[f.Severity].of(string(f.Severity)), spaces(1)}, prose(normal, f.Claim+" ")...)
	p.hanging(lead, append(body, p.place(f.File, f.Line))...)
	p.hanging([]span{spaces(columnsOf(lead...))}, faint.of(shortened(detail)))
}
