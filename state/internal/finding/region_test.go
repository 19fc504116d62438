package finding_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/finecomb/finecomb/state/internal/finding"
)

const vector = "l1\nl2  \r\n\tl3\nl4\rl5\n\nl7\nl8\nl9"

func code(text string) *finding.Code { return finding.NewCode([]byte(text)) }

func TestRegionVectors(t *testing.T) {
	if got := finding.Digest(nil); got != "e3b0c44298fc1c14" {
		t.Errorf("the digest of nothing is %s", got)
	}
	for line, want := range map[int]finding.Region{
		0:  {},
		1:  {SHA: "0c3e3a00211698ed", Above: 0, Below: 3},
		5:  {SHA: "f2c732ff1347641f", Above: 3, Below: 3},
		9:  {SHA: "d526310bac99bd0b", Above: 3, Below: 0},
		10: {},
	} {
		for _, text := range []string{vector, vector + "\n", vector + " \v\f\t\r"} {
			if got, ok := code(text).Region(line); got != want || ok != (want.SHA != "") {
				t.Errorf("line %d of %q: got %+v, want %+v", line, text, got, want)
			}
		}
	}
}

func TestCodeLines(t *testing.T) {
	for text, want := range map[string][]string{
		"":                     nil,
		"a\x00":                nil,
		"\n":                   {""},
		"a\r\r\n\n":            {"a", "", ""},
		"\ufeff a\u00a0\n\xe9": {"\ufeff a\u00a0", "\xe9"},
	} {
		if got := code(text).Lines(); !slices.Equal(got, want) {
			t.Errorf("%q has lines %q, want %q", text, got, want)
		}
	}
}

func TestLocateFindsTheNearest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 0, 20).Draw(t, "lines")
		above, below := rapid.IntRange(0, 2).Draw(t, "above"), rapid.IntRange(0, 1).Draw(t, "below")
		window := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), above+below+1, above+below+1).Draw(t, "window")
		region := finding.Region{SHA: finding.Digest([]byte(strings.Join(window, "\n"))), Above: above, Below: below}
		for near := range 25 {
			want, distance := 0, func(line int) int { return max(line-near, near-line) }
			for start := range len(list) - len(window) + 1 {
				line := start + above + 1
				if slices.Equal(list[start:start+len(window)], window) && (want == 0 || distance(line) < distance(want)) {
					want = line
				}
			}
			if got, ok := code(strings.Join(list, "\n")).Locate(region, near); got != want || ok != (want > 0) {
				t.Fatalf("near %d: got %d, want %d", near, got, want)
			}
		}
	})
}

func TestAnchor(t *testing.T) {
	const row = `{"code_sha": "old", "region_sha": "old", "line": 5}`
	for _, c := range []struct {
		line       int
		hash, want string
	}{
		{5, "h", `{"line": 5, "region_sha": "f2c732ff1347641f", "region_span": [3, 3]}`},
		{10, "h", `{"line": 5, "code_sha": "h"}`},
		{-1, "", `{"line": 5, "code_sha": null}`},
	} {
		f, other := parse(t, row), parse(t, row)
		f.Anchor(code(vector), c.line, c.hash)
		other.KeepAnchor(f)
		f.KeepAnchor(f)
		if f.String() != c.want || other.String() != c.want || f.Anchored() != (c.hash != "") {
			t.Errorf("line %d: got %s and %s, want %s", c.line, f, other, c.want)
		}
	}
}

func TestShownLine(t *testing.T) {
	moved := code("new\nnew\n" + vector)
	for _, c := range []struct {
		line, span string
		code       *finding.Code
		want       int
	}{
		{"5", "[3, 3]", moved, 7},
		{"500", "[3, 3]", moved, 7},
		{"5", "[1, 5]", moved, 5},
		{"4", "[3, 3]", code(strings.Replace(vector, "l8", "edited", 1)), 4},
		{"4", "[3, 3]", nil, 4},
		{"0", "[3, 3]", moved, 0},
		{"4", "[7, -1]", moved, 4},
		{"4", "[3]", moved, 4},
		{"4", "[3, 2147483647]", moved, 4},
	} {
		f := parse(t, `{"line": `+c.line+`, "region_sha": "f2c732ff1347641f", "region_span": `+c.span+`}`)
		if got := f.ShownLine(c.code); got != c.want {
			t.Errorf("%s is shown at %d, want %d", f, got, c.want)
		}
	}
}

func TestRejectionStandsWhileItsRegionDoes(t *testing.T) {
	f := parse(t, `{"status": "rejected", "line": 5}`)
	f.Anchor(code(vector), 5, "")
	for line := range 12 {
		if got := f.RejectionAt(code("new\n"+vector), line); got != (line >= 3 && line <= 9) {
			t.Errorf("at line %d: %t", line, got)
		}
	}
	if f.RejectionAt(code(strings.Replace(vector, "\tl3", "l3", 1)), 5) {
		t.Error("it stands on a changed region")
	}
	f.SetStatus("open")
	if f.RejectionAt(code(vector), 5) {
		t.Error("it stands after being reopened")
	}
}

func TestLocateSnippet(t *testing.T) {
	for _, c := range []struct {
		row, text string
		want      int
	}{
		{`{"line": 1, "snippet": "l7"}`, vector, 7},
		{`{"line": 2, "snippet": "a"}`, "\ufeffa\nb", 1},
		{`{"line": 1, "snippet": "caf\ufffd"}`, "a\ncaf\xe9", 2},
		{`{"line": 7, "snippet": "l7", "side": "base"}`, vector, 0},
		{`{"line": 7}`, vector, 0},
		{`{"line": 1, "snippet": "a"}`, "a\n\x00", 0},
	} {
		if got, ok := parse(t, c.row).LocateSnippet(code(c.text)); ok != (c.want > 0) || ok && got != c.want {
			t.Errorf("%s: got %d, %t; want %d", c.row, got, ok, c.want)
		}
	}
}
