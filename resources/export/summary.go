package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

const (
	shortCommit   = 12
	maxAcceptance = 300
	nothing       = "—"
)

// A page is a summary being written. Text reaches it only as a whole line or a
// whole cell, made inert after its parts are joined: markup that one part opens
// could otherwise be closed by another.
type page struct {
	bytes.Buffer
	op.Dossier
	w *words
}

// summary renders what should outlive the record.
func summary(d op.Dossier) []byte {
	p := &page{Dossier: d, w: wordsOf(d.Lang)}
	p.head()
	p.blocks()
	p.findings(p.w.rejected, op.Rejected, func(f *op.DossierFinding) string { return f.RejectReason })
	p.findings(p.w.deferred, op.Deferred, func(f *op.DossierFinding) string { return f.DeferReason })
	p.guards()
	p.findings(p.w.fixed, op.Fixed, func(f *op.DossierFinding) string {
		return code(abbreviated(f.FixCommit)) + map[bool]string{true: p.w.proven, false: p.w.asserted}[f.Proven]
	})
	p.findings(p.w.open, op.Open, func(f *op.DossierFinding) string { return f.Scenario })
	p.seams()
	p.spend()
	p.WriteString(op.DigestComment(d.Digest) + "\n" + machineBlock(d) + "\n")
	return p.Bytes()
}

func (p *page) line(marker, format string, args ...any) {
	p.WriteString(marker + inert.Inline(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) table(s section, rows [][]string) {
	p.WriteString("## " + s.title + "\n\n")
	if len(rows) == 0 {
		p.WriteString(p.w.none + "\n\n")
		return
	}
	p.WriteString("| " + s.columns + " |\n" + strings.Repeat("|---", len(rows[0])) + "|\n")
	for _, row := range rows {
		for _, cell := range row {
			p.WriteString("| " + cmp.Or(inert.Cell(cell), nothing) + " ")
		}
		p.WriteString("|\n")
	}
	p.WriteByte('\n')
}

func (p *page) head() {
	w := p.w
	p.line("# ", w.title, p.Project)
	p.WriteByte('\n')
	if p.Scope != nil {
		p.line("> ", w.partial, codes(p.Scope.Paths), cmp.Or(p.Scope.Reason, nothing))
		p.WriteByte('\n')
	}
	standing := w.unfinished
	if p.Complete {
		standing = w.finished
	}
	p.WriteString(standing + "\n\n")

	tally := map[op.FindingStatus]int{}
	for _, f := range p.Register {
		tally[f.Status]++
	}
	p.line("- ", w.base, day(p.At), cmp.Or(code(abbreviated(p.Head)), nothing), cmp.Or(code(p.Branch), nothing))
	p.line("- ", w.blockCounts, p.Closed, p.Blocks, p.Blocked)
	p.line("- ", w.findingCounts, p.Findings, tally[op.Open], tally[op.Fixed], tally[op.Deferred], tally[op.Rejected], tally[op.Duplicate])
	p.line("- ", w.fileCounts, p.Files-p.Unowned, p.Files)
	p.line("- ", w.lineCounts, p.Lines, p.LinesRead, p.LinesClaimed, p.Lines-p.LinesRead-p.LinesClaimed)
	if len(p.Problems) > 0 {
		p.line("- ", w.errors, len(p.Problems))
	}
	p.WriteByte('\n')
}

func (p *page) blocks() {
	var rows [][]string
	for _, b := range p.Parts {
		status := string(b.Status)
		if b.Status == op.Blocked && b.Note != "" {
			status += ": " + b.Note
		}
		rows = append(rows, []string{
			b.ID, b.Title, status, day(b.Finished), strconv.Itoa(b.Files), code(b.ReviewedSHA),
			inert.Clip(inert.Line(b.Acceptance), maxAcceptance),
		})
	}
	p.table(p.w.blocks, rows)
}

// findings lists those of one status, worst first, each with one detail.
func (p *page) findings(s section, status op.FindingStatus, detail func(*op.DossierFinding) string) {
	list := withStatus(p.Dossier, status)
	slices.SortStableFunc(list, worstFirst)
	var rows [][]string
	for _, f := range list {
		place := f.File
		if f.Line > 0 {
			place += ":" + strconv.Itoa(f.Line)
		}
		rows = append(rows, []string{f.ID, string(f.Severity), code(place), f.Claim, detail(f)})
	}
	p.table(s, rows)
}

func (p *page) guards() {
	roots := map[string][]string{}
	ids := map[string][]string{}
	for _, f := range p.Register {
		if f.Rule != "" {
			roots[f.Rule] = append(roots[f.Rule], f.Root)
			ids[f.Rule] = append(ids[f.Rule], f.ID)
		}
	}
	var rows [][]string
	for _, guard := range slices.Sorted(maps.Keys(ids)) {
		rows = append(rows, []string{code(guard), strings.Join(distinct(roots[guard]), "; "), strings.Join(ids[guard], ", ")})
	}
	p.table(p.w.guards, rows)
}

func (p *page) seams() {
	var rows [][]string
	for _, s := range p.Coupled {
		rows = append(rows, []string{code(s.A), code(s.B), strconv.Itoa(s.Together)})
	}
	if len(rows) > 0 {
		p.table(p.w.seams, rows)
	}
}

func (p *page) spend() {
	var rows [][]string
	row := func(label string, s op.Spend) {
		rows = append(rows, []string{
			label, strconv.Itoa(s.Runs),
			p.figure(s.Minutes, count), p.figure(s.Turns, count), p.figure(s.Tokens, count), p.figure(s.Dollars, dollars),
		})
	}
	for _, s := range p.Spend {
		row(string(s.Role), s)
	}
	if len(rows) > 1 {
		row(p.w.total, op.TotalSpend(p.Spend))
	}
	if len(rows) > 0 {
		p.table(p.w.spend, rows)
	}
}

func (p *page) figure(s op.Sum, format func(float64) string) string {
	switch {
	case s.Known == 0:
		return p.w.unknown
	case s.Unknown > 0:
		return "≥ " + format(s.Total)
	}
	return format(s.Total)
}

// count writes millions no more exactly than the journal does.
func count(n float64) string {
	if n >= 1e6 {
		return fmt.Sprintf("%.1fM", n/1e6)
	}
	return fmt.Sprintf("%.0f", n)
}

func dollars(n float64) string { return fmt.Sprintf("$%.2f", n) }

// machineBlock is what drift reads once the record is gone.
func machineBlock(d op.Dossier) string {
	members := []string{`"base": ` + quoted(d.Head)}
	if d.Scope != nil {
		members = append(members, fmt.Sprintf(`"scope": {"paths": [%s], "reason": %s}`, quoted(d.Scope.Paths...), quoted(d.Scope.Reason)))
	}
	blocks := make([]string, len(d.Parts))
	for i, b := range d.Parts {
		blocks[i] = fmt.Sprintf(`%s: {"title": %s, "paths": [%s]}`, quoted(b.ID), quoted(b.Title), quoted(b.Paths...))
	}
	return fmt.Sprintf(`%s{%s, "blocks": {%s}} -->`, op.MachineBlockMark, strings.Join(members, ", "), strings.Join(blocks, ", "))
}

// quoted returns JSON strings, between commas, that can end neither a comment
// nor a line. json.Marshal escapes <, > and every line end but U+0085.
func quoted(texts ...string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		data, _ := json.Marshal(text) // a string always encodes
		items[i] = strings.ReplaceAll(string(data), "\u0085", `\u0085`)
	}
	return strings.Join(items, ", ")
}

func code(s string) string {
	if s == "" {
		return ""
	}
	return inert.Code(s)
}

func codes(list []string) string {
	spans := make([]string, len(list))
	for i, s := range list {
		spans[i] = code(s)
	}
	return strings.Join(spans, ", ")
}

// abbreviated shortens a commit id, and leaves any other revision whole.
func abbreviated(rev string) string {
	if strings.Trim(rev, "0123456789abcdef") == "" {
		return rev[:min(len(rev), shortCommit)]
	}
	return rev
}

func day(timestamp string) string {
	date, _, _ := strings.Cut(timestamp, "T")
	return date
}
