package finding_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

func parse(t *testing.T, row string) *finding.Finding {
	t.Helper()
	f, err := finding.Parse(row)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestRowIsTheTruth(t *testing.T) {
	const row = `  {"x":1.0e0,"status":" Open","line":"20","claim":7,"fixed_in":["a",1],"found_in":{"role":"fixreview","round":2}} `
	f := parse(t, row)
	want := op.Finding{Status: op.Open, Line: 20, FixedIn: []string{"a"}, FoundIn: &op.FoundIn{Role: op.RoleFixReview, Round: 2}}
	if !reflect.DeepEqual(f.Finding, want) {
		t.Errorf("it reads as %+v", f.Finding)
	}

	changed := f.Clone()
	changed.SetStatus(op.Fixed)
	changed.ClearFixCommit()
	changed.SetUnreviewed(true)
	changed.SetUnreviewed(false)
	const wantRow = `{"x": 1.0e0, "status": "fixed", "line": "20", "claim": 7, "fixed_in": ["a", 1], ` +
		`"found_in": {"role": "fixreview", "round": 2}, "fix_commit": null}`
	if got := changed.String(); got != wantRow {
		t.Errorf("the changed row is %s", got)
	}
	if changed.IsOpen() || changed.Unreviewed {
		t.Errorf("the changed row reads as %+v", changed.Finding)
	}

	f.SetUnreviewed(false)
	f.ClearProof()
	if f.String() != row || !f.IsOpen() {
		t.Errorf("the untouched row is %s", f)
	}
}

func TestInteger(t *testing.T) {
	for text, want := range map[string]int{"20": 20, "20.0": 20, "2e1": 20, `" 20 "`: 20, "-3": -3, "0": 0} {
		if got, ok := finding.Integer(ojson.Raw(text)); !ok || got != want {
			t.Errorf("%s reads as %d, %t", text, got, ok)
		}
	}
	for _, text := range []string{"", "null", "true", "1.5", "1e99", "1e999", `"NaN"`, `"inf"`, `""`, `"1a"`, "[1]"} {
		if got, ok := finding.Integer(ojson.Raw(text)); ok {
			t.Errorf("%s reads as %d", text, got)
		}
	}
}

func TestWhyRejected(t *testing.T) {
	for row, want := range map[string]string{
		`{"claim": "Rejected: a", "reject_reason": " b "}`:   "b",
		`{"claim": "NOT CONFIRMED", "reject_reason": " \n"}`: "NOT CONFIRMED",
		`{"claim": "Отклонён: нет"}`:                         "Отклонён: нет",
		`{"claim": "input is rejected"}`:                     "",
	} {
		if got := parse(t, row).WhyRejected(); got != want {
			t.Errorf("%s: got %q, want %q", row, got, want)
		}
	}
}

func TestRepeatsFollowsTheRegion(t *testing.T) {
	first := parse(t, `{"file": "a", "line": 5, "claim": "Nil  map"}`)
	first.Anchor(code(vector), 5, "")
	for row, want := range map[string]bool{
		`{"file": "a", "line": 6, "claim": "nil map\n"}`: true,
		`{"file": "a", "line": 5, "claim": "nil map"}`:   false,
		`{"file": "b", "line": 6, "claim": "nil map"}`:   false,
		`{"file": "a", "line": 6, "claim": "a race"}`:    false,
	} {
		if got := parse(t, row).Repeats(first, code("new\n"+vector)); got != want {
			t.Errorf("%s repeats it: %t", row, got)
		}
	}
}

func TestWorstFirst(t *testing.T) {
	var list []*finding.Finding
	for i, severity := range []string{"low", "odd", "critical", "low", "HIGH"} {
		list = append(list, parse(t, `{"id": "`+"edcba"[i:i+1]+`", "severity": "`+severity+`"}`))
	}
	slices.SortFunc(list, finding.Compare)
	if got := strings.Join(finding.IDs(list), ""); got != "cabed" {
		t.Errorf("the order is %s", got)
	}
}

func FuzzRow(f *testing.F) {
	f.Add(`{"line": 5, "region_sha": "a", "region_span": [2147483647, 0], "status": "rejected"}`, vector)
	f.Add(`{"line": -1e9, "region_span": {"a": 1}, "found_in": [], "snippet": "\r"}`, "\r\n\r")
	f.Fuzz(func(t *testing.T, row, text string) {
		found, err := finding.Parse(row)
		if err != nil {
			return
		}
		c := code(text)
		found.RejectionAt(c, found.Line)
		if line, ok := found.LocateSnippet(c); ok && (line < 1 || line > c.Len()) {
			t.Errorf("the snippet is at line %d of %d", line, c.Len())
		}
		found.Anchor(c, found.Line, "hash")
		if again := parse(t, found.String()); !reflect.DeepEqual(again.Finding, found.Finding) || again.ShownLine(c) != found.Line {
			t.Errorf("%s reads back as %+v", found, again.Finding)
		}
	})
}
