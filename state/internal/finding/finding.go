// Package finding is the one finding type of every workflow: its stored row,
// its anchor in the code and the check of its citation.
package finding

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

// A Finding is a stored row and its reading. The row is the truth: change it
// with the setters, never through the fields. A value of the wrong type reads as empty,
// and the gates look at the row to say so.
type Finding struct {
	op.Finding
	// row is shared with clones, so a change copies it first.
	row *ojson.Object
	// text is the row as it was read, until something changes.
	text string
}

// Parse reads one row.
func Parse(text string) (*Finding, *ojson.SyntaxError) {
	row, err := ojson.Parse(text)
	if err != nil {
		return nil, err
	}
	f := New(row)
	f.text = text
	return f, nil
}

// New returns the finding that a row describes, and keeps the row.
func New(row *ojson.Object) *Finding {
	f := &Finding{row: row}
	f.read()
	return f
}

// FromView returns a finding that has what a view of one shows.
func FromView(view op.Finding) *Finding { return New(ojson.From(ojson.Raw(ojson.Line(view)))) }

func (f *Finding) read() {
	r := f.row
	line, _ := Integer(r.Get("line"))
	f.Finding = op.Finding{
		ID: r.Text("id"), Block: r.Text("block"), File: r.Text("file"), Line: line,
		Severity:   op.Severity(Word(r.Text("severity"))),
		Confidence: op.Confidence(Word(r.Text("confidence"))),
		Status:     op.FindingStatus(Word(r.Text("status"))),
		Claim:      r.Text("claim"), Scenario: r.Text("scenario"), Snippet: r.Text("snippet"),
		Side: op.Side(r.Text("side")), Fix: r.Text("fix"), Invariant: r.Text("invariant"),
		Root:      strings.TrimSpace(r.Text("root")),
		FixCommit: strings.TrimSpace(r.Text("fix_commit")), FixedIn: r.Texts("fixed_in"),
		Unreviewed:  r.Get("unreviewed").Type == gjson.True,
		NeedsPerson: r.Get("needs_person").Type == gjson.True,
		DupOf:       r.Text("dup_of"), Rule: strings.TrimSpace(r.Text("rule")),
		RejectReason: strings.TrimSpace(r.Text("reject_reason")),
		DeferReason:  strings.TrimSpace(r.Text("defer_reason")),
		ImportedAt:   r.Text("imported_at"), UpdatedAt: r.Text("updated_at"), RestampedAt: r.Text("restamped_at"),
		CodeSHA: r.Text("code_sha"), RegionSHA: r.Text("region_sha"),
	}
	f.Run = r.Text("run")
	f.Reasoning = r.Text("reasoning")
	f.Also = r.Texts("also")
	f.PriorStatus = op.PriorStatus(r.Text("prior_status"))
	f.PriorURL = r.Text("prior_url")
	f.Verdict = op.Ruling(r.Text("verdict"))
	f.FirstID = r.Text("first_id")
	f.CodeState = op.CodeState(r.Text("code_state"))
	f.readProof()
	f.readReproduction()
	f.readSuggestion()
	f.BaseLine, _ = Integer(r.Get("base_line"))
	for _, lens := range r.Texts("reviewers") {
		f.Reviewers = append(f.Reviewers, op.Lens(lens))
	}
	if score, ok := Integer(r.Get("score")); ok {
		f.Score = &score
	}
	if triage := r.Get("triage"); triage.IsObject() {
		f.Triage = new(op.Handling)
		_ = json.Unmarshal([]byte(triage.Raw), f.Triage) // what has the wrong type reads as empty
	}
	if in := r.Get("found_in"); in.IsObject() {
		round, _ := Integer(in.Get("round"))
		f.FoundIn = &op.FoundIn{Role: op.Role(in.Get("role").Str), Round: round, Diff: in.Get("diff").Str}
	}
	if span := r.Get("region_span").Array(); len(span) == 2 {
		above, ok1 := Integer(span[0])
		below, ok2 := Integer(span[1])
		if ok1 && ok2 && above >= 0 && below >= 0 {
			f.RegionSpan = []int{above, below}
		}
	}
}

// Word returns a vocabulary word as it is stored, however it was typed.
func Word(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

// Integer reads a whole number, also when it is written 20.0 or "20".
func Integer(v gjson.Result) (int, bool) {
	n := v.Num
	if v.Type == gjson.String {
		var err error
		n, err = strconv.ParseFloat(strings.TrimSpace(v.Str), 64)
		if err != nil {
			return 0, false
		}
	} else if v.Type != gjson.Number {
		return 0, false
	}
	if n != math.Trunc(n) || math.Abs(n) > math.MaxInt32 {
		return 0, false
	}
	return int(n), true
}

// Get returns the row's value for key.
func (f *Finding) Get(key string) gjson.Result { return f.row.Get(key) }

// Clone returns a copy that can be changed on its own.
func (f *Finding) Clone() *Finding { return new(*f) }

// String returns the row as one line: byte for byte as read, if untouched.
func (f *Finding) String() string {
	if f.text != "" {
		return f.text
	}
	return ojson.Line(f.row)
}

// HasFile reports whether the finding names a file. A name in parentheses
// stands for a place that is no file.
func (f *Finding) HasFile() bool { return f.File != "" && !strings.HasPrefix(f.File, "(") }

// ExternalFix reports whether the fix is a commit of another repository.
func (f *Finding) ExternalFix() bool { return strings.Contains(f.FixCommit, ":") }

// Repeats reports whether f says the same thing of the same place as other.
// code is their file today.
func (f *Finding) Repeats(other *Finding, code *Code) bool {
	return f.File == other.File && strings.EqualFold(inert.Line(f.Claim), inert.Line(other.Claim)) && f.Line == other.ShownLine(code)
}

// WhyRejected returns the reason for a rejection. Older records give it at the
// start of the claim.
func (f *Finding) WhyRejected() string {
	if f.RejectReason != "" {
		return f.RejectReason
	}
	for _, prefix := range []string{"rejected", "not confirmed", "отвергнут", "отклонен",
		"отклонён", "не подтверд"} {
		if strings.HasPrefix(Word(f.Claim), prefix) {
			return f.Claim
		}
	}
	return ""
}

// Brief returns the short view of a finding.
func Brief(f op.Finding) op.Finding {
	return op.Finding{
		ID: f.ID, File: f.File, Line: f.Line, Severity: f.Severity, Status: f.Status, Claim: f.Claim,
		Unreviewed: f.Unreviewed, Proven: f.Proven, Reproduced: f.Reproduced, Draft: f.Draft, NeedsPerson: f.NeedsPerson,
	}
}

// Compare orders findings worst first, then by id.
func Compare(a, b *Finding) int {
	if d := b.Severity.Rank() - a.Severity.Rank(); d != 0 {
		return d
	}
	return strings.Compare(a.ID, b.ID)
}

// IDs returns the ids of the findings.
func IDs(list []*Finding) []string {
	ids := make([]string, len(list))
	for i, f := range list {
		ids[i] = f.ID
	}
	return ids
}

// Filter returns the findings that keep accepts.
func Filter(list []*Finding, keep func(*Finding) bool) []*Finding {
	var kept []*Finding
	for _, f := range list {
		if keep(f) {
			kept = append(kept, f)
		}
	}
	return kept
}

// IsOpen reports whether the finding's status is open.
func (f *Finding) IsOpen() bool { return f.Status == op.Open }

// Matches reports whether the finding passes a listing's filters, its file aside.
func (f *Finding) Matches(req op.ListFindings) bool {
	return (len(req.IDs) == 0 || slices.Contains(req.IDs, f.ID)) && cmp.Or(req.Block, f.Block) == f.Block &&
		cmp.Or(req.Status, f.Status) == f.Status && cmp.Or(req.Severity, f.Severity) == f.Severity
}

// Excess says by how much the claim or the scenario, named by key, is over its
// limit. It is "" if it is not.
func (f *Finding) Excess(key string) string {
	limit := map[string]int{"claim": op.MaxClaim, "scenario": op.MaxScenario}[key]
	if n := utf8.RuneCountInString(f.Get(key).Str); n > limit {
		return fmt.Sprintf("its %s has %d characters, and the limit is %d", key, n, limit)
	}
	return ""
}

// Views returns the findings as results show them.
func Views(list []*Finding) []op.Finding {
	shown := make([]op.Finding, len(list))
	for i, f := range list {
		shown[i] = f.Finding
	}
	return shown
}

// Rows returns the findings as a file holds them, one to a line.
func Rows(list []*Finding) string {
	var rows strings.Builder
	for _, f := range list {
		rows.WriteString(f.String() + "\n")
	}
	return rows.String()
}

// Listed returns what a listing shows of the findings, in their order. under is its file or directory.
func Listed(list []*Finding, req op.ListFindings, under string) (shown []op.Finding) {
	for _, f := range list {
		switch {
		case !f.Matches(req) || under != "" && !strings.HasPrefix(f.File+"/", under+"/"):
		case req.Full:
			shown = append(shown, f.Finding)
		default:
			shown = append(shown, Brief(f.Finding))
		}
	}
	return shown
}

// Find returns the finding with this id, or nil.
func Find(list []*Finding, id string) *Finding {
	for _, f := range list {
		if f.ID == id {
			return f
		}
	}
	return nil
}
