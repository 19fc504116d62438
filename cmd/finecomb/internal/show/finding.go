package show

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/internal/shown"
	"github.com/finecomb/finecomb/state/op"
)

const (
	// margin is the indentation of all that stands under a heading.
	margin = 2
	// labelWidth is the room for "Scenario" and its like.
	labelWidth = 11
)

var severityLooks = map[op.Severity]look{op.Critical: "1;35", op.High: "1;31", op.Medium: "1;33", op.Low: "1;34"}

// reversed swaps the colours of a text and its background.
const reversed look = "7"

// Finding returns one finding of the checkout at root, with the commands that act on it.
func (s Style) Finding(root string, f op.ShownFinding) string {
	p := &printer{Style: s, root: root}
	p.finding(f)
	p.tests(f.Reproduction)
	p.offers([]op.ShownFinding{f}, false)
	return strings.TrimRight(p.out.String(), "\n") + "\n"
}

func (p *printer) finding(f op.ShownFinding) {
	p.hanging(p.title(f), p.joined(append([]span{p.placeOf(f)}, marksOf(f)...)...)...)
	p.hanging([]span{spaces(margin)}, prose(bold, f.Claim)...)
	p.gap()
	p.listing(listingOf(f))
	if f.Suggestion != nil && !suggestsForCited(f) {
		p.listing(diffOf(f.Finding))
	}
	p.field("Scenario", f.Scenario)
	p.field("Also", strings.Join(f.Also, "\n"))
	p.field("Rule", f.Invariant)
	p.field("Fix", f.Fix)
	p.field("Evidence", shown.Evidence(f.Finding))
	p.reproduction(f.Reproduction)
	p.field("Reason", cmp.Or(f.RejectReason, f.DeferReason))
	p.field("Thread", f.PriorURL)
	p.gap()
}

// title returns a finding's number and its severity, which is a badge where there is colour.
func (p *printer) title(f op.ShownFinding) []span {
	severity := strings.ToUpper(string(f.Severity))
	if p.Colour {
		severity = " " + severity + " "
	}
	return []span{bold.of("[" + f.ShortID + "] "), severityLooks[f.Severity].and(reversed).of(severity), spaces(1)}
}

func (p *printer) placeOf(f op.ShownFinding) span {
	return p.place(cmp.Or(f.FileNow, f.File), cmp.Or(f.LineNow, f.Line))
}

var toneLooks = map[shown.Tone]look{
	shown.Quiet:    faint,
	shown.Closed:   bold,
	shown.Good:     green,
	shown.Proven:   bold.and(green),
	shown.Doubtful: yellow,
	shown.Bad:      red,
}

func marksOf(f op.ShownFinding) []span {
	var marks []span
	for _, mark := range shown.Marks(f) {
		marks = append(marks, toneLooks[mark.Tone].of(mark.Text))
	}
	return marks
}

// field prints a text beside its label. Its further lines are indented too, so that none can pass for one of ours.
func (p *printer) field(label, text string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = strings.TrimRight(line, " \t\r\n")
		if line == "" {
			continue
		}
		p.hanging([]span{spaces(margin), faint.of(label), spaces(labelWidth - len(label))}, prose(normal, line)...)
		label = ""
	}
}

// offers prints the commands that act on the first findings that they suit.
func (p *printer) offers(list []op.ShownFinding, inReport bool) {
	var commands [][2]string
	for _, f := range list {
		if f.Status == op.Open && f.Suggestion != nil && !f.Edited {
			commands = append(commands, [2]string{p.Hints.Command("apply", f.ShortID), "make the suggested edit"})
			break
		}
	}
	if f := list[0]; f.Status == op.Open && f.Run != "" && f.Triage == nil {
		id := f.ShortID
		if len(list) > 1 {
			id = "ID" // the worst finding is a poor example of one to dismiss
		}
		commands = append(commands, [2]string{p.Hints.Command("dismiss", id) + " REASON", "rule that it is no defect"})
	}
	if i := slices.IndexFunc(list, func(f op.ShownFinding) bool { return f.Reproduced }); inReport && i >= 0 {
		commands = append(commands, [2]string{p.Hints.Command("show", list[i].ShortID), "read its test"})
	}
	widest := 0
	for _, c := range commands {
		widest = max(widest, len(c[0]))
	}
	p.gap()
	for _, c := range commands {
		p.line(spaces(margin), normal.of(c[0]), spaces(widest-len(c[0])+2), faint.of("# "+c[1]))
	}
}

// Applied returns the edit that was made for a finding.
func (s Style) Applied(root string, f op.ShownFinding) string {
	p := &printer{Style: s, root: root}
	place := p.place(cmp.Or(f.FileNow, f.File), f.Replaced.Line)
	p.line(bold.and(green).of("Applied"), bold.of(" ["+f.ShortID+"]"), normal.of(" to "), place)
	p.gap()
	p.listing(diffOf(f.Finding))
	p.hanging(nil, faint.of("The finding stays open until a review has checked the edit."))
	return p.out.String()
}
