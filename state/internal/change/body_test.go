package change

import (
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

func TestLooseLinesAreShortenedBeforeAnyIsLeftOut(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	claim := strings.Repeat("<b>", 70)
	for _, c := range []struct {
		findings int
		want     string
	}{{100, safeText(claim)}, {1000, "`a.go:1000`"}, {3000, "more, for which a review has no room"}} {
		list := make([]op.Finding, c.findings)
		for i := range list {
			list[i] = op.Finding{File: "a.go", Line: i + 1, Severity: op.Low, Claim: claim}
		}
		if got := looseLines(list, maxBody); len(got) > maxBody+100 || !strings.Contains(got, c.want) {
			t.Errorf("%d findings take %d bytes, and end in %q", c.findings, len(got), got[len(got)-100:])
		}
	}
}
