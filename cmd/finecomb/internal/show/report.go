package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

const (
	// maxListed is how many files are named for each reason not to read them.
	maxListed = 5
	// maxPlaceWidth keeps one long path from pushing every claim of the index aside.
	maxPlaceWidth = 36
)

// Report returns a whole review. The verdict comes last, where a terminal leaves it in sight.
func (s Style) Report(r op.ChangeReport) string {
	p := &printer{Style: s, root: r.Root}
	p.heading(r)
	for _, f := range r.Findings {
		p.rule()
		p.finding(f)
	}
	p.rule()
	p.closed("Fixed since the last review", r.Fixed)
	p.closed("Dismissed", r.Dismissed)
	p.closed("Raised, and ruled out", r.Dropped)
	p.notRead(r)
	p.list(bold, "Limits", slices.Concat(r.Limits, r.Unchecked))
	p.verdict(r)
	return strings.TrimRight(p.out.String(), "\n") + "\n"
}

func (p *printer) rule() {
	p.gap()
	if p.Width > 0 {
		p.line(faint.of(strings.Repeat("─", min(p.Width, maxWidth))))
		p.gap()
	}
}

func (p *printer) heading(r op.ChangeReport) {
	p.hanging(nil, bold.of("Review of "+r.Of))
	added := 0
	deleted := 0
	for _, f := range r.Changes {
		added += f.Added
		deleted += f.Deleted
	}
	facts := []span{faint.of(fmt.Sprintf("%s, +%d -%d", count(len(r.Changes), "file"), added, deleted))}
	if r.UncommittedFiles > 0 && r.Source == op.SourceWorkspace && r.BaseSHA != r.HeadSHA {
		facts = append(facts, faint.of("with uncommitted work"))
	}
	if len(r.Paths) > 0 {
		facts = append(facts, faint.of("only "+strings.Join(r.Paths, " ")))
	}
	facts = append(facts, faint.of(depthOf(r.Depth)), faint.of(r.Run), faint.of(timeOf(r.Opened)))
	p.hanging(nil, p.joined(facts...)...)
	if r.ReviewURL != "" {
		p.line(faint.of("Posted as "), cyan.of(r.ReviewURL))
	}
}

// closed prints findings that need no attention, each with the reason.
func (p *printer) closed(heading string, list []op.ShownFinding) {
	if len(list) == 0 {
		return
	}
	p.line(bold.of(heading))
	for _, f := range list {
		lead := []span{spaces(margin), faint.of("[" + f.ShortID + "] ")}
		p.hanging(lead, append(prose(normal, f.Claim+" "), p.placeOf(f))...)
		if reason := cmp.Or(f.RejectReason, f.DeferReason, f.Reasoning); reason != "" {
			p.hanging([]span{spaces(columnsOf(lead...))}, faint.of(shortened(reason)))
		}
	}
	p.gap()
}

// notRead names the files that no reviewer was given, by the reason.
func (p *printer) notRead(r op.ChangeReport) {
	var reasons []string
	paths := map[string][]string{}
	add := func(path, reason string) {
		if paths[reason] == nil {
			reasons = append(reasons, reason)
		}
		paths[reason] = append(paths[reason], path)
	}
	for _, f := range r.Changes {
		if f.Unserved != "" {
			add(f.Path, f.Unserved)
		}
	}
	for _, f := range r.LeftOut {
		add(f.Path, "untracked: "+f.Reason)
	}
	var items []string
	for _, reason := range reasons {
		named := strings.Join(paths[reason][:min(len(paths[reason]), maxListed)], ", ")
		if more := len(paths[reason]) - maxListed; more > 0 {
			named += fmt.Sprintf(" and %d more", more)
		}
		items = append(items, named+" ("+reason+")")
	}
	if more := r.LeftOutTotal - len(r.LeftOut); more > 0 {
		items = append(items, count(more, "more untracked file"))
	}
	p.list(bold, "Not read", items)
}

func (p *printer) list(l look, heading string, items []string) {
	if len(items) == 0 {
		return
	}
	p.line(l.of(heading))
	for _, item := range items {
		p.hanging([]span{spaces(margin), faint.of("- ")}, prose(normal, shortened(item))...)
	}
	p.gap()
}

// verdict prints the counts, a line for each finding, and what to do next.
func (p *printer) verdict(r op.ChangeReport) {
	p.hanging(nil, p.joined(totalsOf(r)...)...)
	if len(r.Findings) > 1 {
		p.index(r.Findings)
	}
	p.gap()
	p.list(bold.and(red), "This review is incomplete", r.Gaps)
	if r.NotPosted != "" {
		p.hanging(nil, prose(bold, r.NotPosted)...)
		p.gap()
	}
	if len(r.Findings) > 0 {
		p.offers(r.Findings, true)
	}
}

func totalsOf(r op.ChangeReport) []span {
	switch {
	case len(r.Findings) > 0:
	case len(r.Gaps) > 0 || r.Outcome == op.OutcomeFailed:
		return []span{bold.and(yellow).of("No findings in what was reviewed")}
	default:
		return append([]span{bold.and(green).of("No findings")}, fixedOf(r)...)
	}
	totals := slices.Concat([]span{bold.of(count(len(r.Findings), "finding"))}, severitiesOf(r.Open), fixedOf(r))
	earlier := 0
	for _, f := range r.Findings {
		if f.History != "" {
			earlier++
		}
	}
	if earlier+len(r.Fixed) > 0 {
		totals = append(totals, normal.of(fmt.Sprint(earlier, " still open")), normal.of(fmt.Sprint(len(r.Findings)-earlier, " new")))
	}
	return totals
}

func fixedOf(r op.ChangeReport) []span {
	if len(r.Fixed) == 0 {
		return nil
	}
	return []span{green.of(fmt.Sprint(len(r.Fixed), " fixed"))}
}

func severitiesOf(c op.SeverityCounts) []span {
	var spans []span
	add := func(n int, severity op.Severity) {
		if n > 0 {
			spans = append(spans, severityLooks[severity].of(fmt.Sprint(n, " ", severity)))
		}
	}
	add(c.Critical, op.Critical)
	add(c.High, op.High)
	add(c.Medium, op.Medium)
	add(c.Low, op.Low)
	return spans
}

// index lists the findings again in short, since the worst has scrolled furthest away.
func (p *printer) index(list []op.ShownFinding) {
	idWidth := 0
	severityWidth := 0
	placeWidth := 0
	for _, f := range list {
		idWidth = max(idWidth, len(f.ShortID))
		severityWidth = max(severityWidth, len(f.Severity))
		placeWidth = max(placeWidth, min(columnsOf(p.placeOf(f)), maxPlaceWidth))
	}
	p.gap()
	for _, f := range list {
		lead := []span{
			spaces(margin + idWidth - len(f.ShortID)),
			bold.of("[" + f.ShortID + "] "),
			severityLooks[f.Severity].of(string(f.Severity)),
			spaces(severityWidth - len(f.Severity) + 2),
			p.placeOf(f),
			spaces(max(placeWidth-columnsOf(p.placeOf(f)), 0) + 2),
		}
		p.line(append(lead, normal.of(p.clipped(f.Claim, p.Width-columnsOf(lead...))))...)
	}
}

// clipped cuts a text to the room that is left in a terminal's line.
func (p *printer) clipped(text string, room int) string {
	rows := p.rowsOf(text, room-1)
	if len(rows) == 1 {
		return rows[0]
	}
	return strings.TrimRight(rows[0], " ") + "…"
}
