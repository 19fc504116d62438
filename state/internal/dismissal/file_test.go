package dismissal

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// format1 is a file as the first version wrote it. It must always open.
const format1 = `{
  "format": 1,
  "id": "r0123abcd-001",
  "file": "menu.go",
  "line": 10,
  "severity": "high",
  "status": "rejected",
  "claim": "Café is unchecked",
  "reject_reason": "The caller checks.",
  "region_sha": "0123456789abcdef",
  "region_span": [3, 3]
}
`

func parseOne(text string) Set { return Parse(map[string][]byte{Dir + "/one.json": []byte(text)}) }

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(format1)
	if err != nil {
		t.Fatal(err)
	}
	want := parseOne(format1).Dismissals[0]
	if want.Claim != "Café is unchecked" || want.WhyDismissed() != "The caller checks." || !want.IsDismissal() {
		t.Fatalf("read as %s", want)
	}
	for name, text := range map[string]string{
		"CRLF":        strings.ReplaceAll(format1, "\n", "\r\n"),
		"BOM":         "\ufeff" + format1,
		"UTF-16":      utf16,
		"another key": strings.Replace(format1, "{", `{"ticket": "PAY-7", "score": 100,`, 1),
	} {
		if set := parseOne(text); len(set.Dismissals) != 1 || set.Dismissals[0].String() != want.String() {
			t.Errorf("%s: read as %v, with notes %q", name, set.Dismissals, set.Notes)
		}
	}
}

func TestADamagedFileDismissesNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ old, new, cause string }{
		{"]\n}", "]", "unexpected end"},
		{`"format": 1`, `"format": 2`, "upgrade finecomb"},
		{`"format": 1,`, ``, `lacks "format"`},
		{`"menu.go"`, `""`, "a file"},
		{`"high"`, `"huge"`, `no severity "huge"`},
		{`"rejected"`, `"open"`, "must be rejected or deferred"},
		{`"rejected"`, `"deferred"`, "defer_reason"},
		{"Café", strings.Repeat("x", maxBytes), "larger than 1 MiB"},
		{`[3, 3]`, `[-3]`, "region_span"},
	} {
		set := parseOne(strings.Replace(format1, c.old, c.new, 1))
		notes := strings.Join(set.Notes, "\n")
		if len(set.Dismissals) > 0 || !strings.Contains(notes, "one.json") || !strings.Contains(notes, c.cause) {
			t.Errorf("with %s for %s: %d dismissals, and notes %q", c.new, c.old, len(set.Dismissals), notes)
		}
	}
}
