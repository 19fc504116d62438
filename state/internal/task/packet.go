package task

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/op"
)

// maxFaults bounds a refusal of packets that are wrong throughout.
const maxFaults = 12

// faults collects what is wrong with a call's packets, so that one retry can mend it all.
type faults struct {
	fix      op.Step
	refusals []op.Refusal
}

func (f *faults) add(code, format string, args ...any) {
	if len(f.refusals) < maxFaults {
		f.refusals = append(f.refusals, op.Refusal{Code: code, Message: fmt.Sprintf(format, args...), Fix: f.fix})
	}
}

func (f *faults) invalid(format string, args ...any) { f.add(op.CodeArgumentInvalid, format, args...) }

// need notes a blank member, and reports whether it was given.
func (f *faults) need(name, value string) bool {
	given := strings.TrimSpace(value) != ""
	if !given {
		f.add(op.CodeArgumentMissing, "%s is required", name)
	}
	return given
}

func (f *faults) err() error {
	if len(f.refusals) == 0 {
		return nil
	}
	return &op.RefusedError{Refusals: f.refusals}
}

// A packet is a review as it was sent, and what refusals call it.
type packet struct {
	op.Packet
	name string
}

// packetsOf returns a call's packets, if all are sound and of one task. place
// turns a file as it was typed into a path from the root.
func packetsOf(req op.StoreReview, types catalogue, place func(string) string) ([]packet, error) {
	const why = "Send the review again, corrected. Do not soften it: ask its reviewer."
	wrong := &faults{fix: op.Do(op.StoreReview{}, why, "packet")}
	var packets []packet
	switch {
	case req.Packet != nil && req.Text != "":
		wrong.invalid("give packet or text, not both")
	case req.Packet != nil:
		packets = []packet{{*req.Packet, "packet"}}
	case wrong.need("packet or text", req.Text):
		wrong.fix = op.Do(op.StoreReview{}, why, "text")
		packets = readFrames(req.Text, wrong)
	}
	if err := wrong.err(); err != nil {
		return nil, err
	}
	seen := map[op.Lens]bool{}
	for i := range packets {
		p := &packets[i]
		p.tidy(place)
		p.check(types, wrong)
		if !strings.EqualFold(p.TaskID, packets[0].TaskID) {
			wrong.invalid("%s.task_id is not that of the first frame; store each task's reviews in a call of its own", p.name)
		}
		// Only the later one would count, and it may be a frame that the reviewer quoted.
		if seen[p.kind()] {
			wrong.add(op.CodeFrame, "%s.review_type is that of an earlier frame; send only the reviewer's verdict", p.name)
		}
		seen[p.kind()] = true
	}
	return packets, wrong.err()
}

func readFrames(text string, wrong *faults) []packet {
	frames, err := framesOf(text)
	if err != nil {
		wrong.add(op.CodeFrame, "text: %v", err)
	}
	var packets []packet
	for _, f := range frames {
		object, syntax := ojson.Parse(f.text)
		if syntax != nil {
			wrong.add(op.CodeFrame, "text: line %d: %s", f.line+syntax.Line, syntax.Cause)
			continue
		}
		name := fmt.Sprintf("text: the frame at line %d: packet", f.line)
		packets = append(packets, packet{reader{wrong}.packet(name, object), name})
	}
	return packets
}

func (p *packet) kind() op.Lens { return lens.TypeOf(p.ReviewType) }

func (p *packet) tidy(place func(string) string) {
	p.TaskID = strings.TrimSpace(p.TaskID)
	p.Summary = strings.TrimSpace(p.Summary)
	p.Findings = slices.Clone(p.Findings)
	for i, f := range p.Findings {
		p.Findings[i].File = place(f.File)
		p.Findings[i].Priority = cmp.Or(f.Priority, f.Severity)
	}
}

func (p *packet) check(types catalogue, wrong *faults) {
	if err := store.CheckName(p.TaskID); wrong.need(p.name+".task_id", p.TaskID) && err != nil {
		wrong.invalid("%s.task_id %.80q cannot be an id: %v", p.name, p.TaskID, err)
	}
	if wrong.need(p.name+".review_type", p.ReviewType) {
		types.check(p.kind(), p.name+".review_type", wrong)
	}
	if n := utf8.RuneCountInString(p.Summary); wrong.need(p.name+".summary", p.Summary) && n > op.MaxSummary {
		wrong.invalid("%s.summary has %d characters, and the limit is %d", p.name, n, op.MaxSummary)
	}
	switch {
	case !op.Known(p.Severity):
		wrong.invalid("%s.severity must be one of %s, not %.40q", p.name, list(p.Severity.Values()), p.Severity)
	case p.Severity == op.GradeClean && len(p.Findings) > 0:
		wrong.invalid("%s.severity is clean, but findings has %d; a clean review has none", p.name, len(p.Findings))
	}
	for i, f := range p.Findings {
		name := fmt.Sprintf("%s.findings[%d]", p.name, i)
		checkFinding(name, f, wrong)
		if p.Severity == op.GradeMinor && severityOf(f.Priority).Rank() >= op.High.Rank() {
			wrong.invalid("%s.priority is %s, but severity is minor; a review with a P0 or P1 is major or critical", name, f.Priority)
		}
	}
}

func checkFinding(name string, f op.PacketFinding, wrong *faults) {
	if wrong.need(name+".file", f.File) && !fs.ValidPath(f.File) {
		wrong.invalid("%s.file must be a path inside the repository, not %.80q", name, f.File)
	}
	wrong.need(name+".description", f.Description)
	switch {
	case !op.Known(f.Priority):
		wrong.invalid("%s.priority must be one of %s, not %.40q", name, list(f.Priority.Values()), f.Priority)
	case cmp.Or(f.Severity, f.Priority) != f.Priority:
		wrong.invalid("%s.severity is another name for priority, and the two differ", name)
	}
}

// severityOf returns the severity that a priority stands for, or "".
func severityOf(p op.Priority) op.Severity {
	if i := slices.Index(p.Values(), string(p)); i >= 0 {
		return op.Severity(op.Low.Values()[i])
	}
	return ""
}

// row returns a packet's finding as the record holds it.
func row(id string, f op.PacketFinding, code *finding.Code) *finding.Finding {
	description := strings.TrimSpace(f.Description)
	found := op.Finding{
		ID: id, File: f.File, Line: f.Line, Severity: severityOf(f.Priority), Status: op.Open,
		Claim: inert.Clip(inert.Line(description), op.MaxClaim), Root: inert.Line(f.Category),
	}
	if found.Claim != description {
		found.Scenario = description
	}
	stored := finding.New(ojson.From(ojson.Raw(ojson.Line(found))))
	stored.Anchor(code, f.Line, "")
	return stored
}
