package change

import (
	"testing"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

func TestOnlyTheSameDefectLendsItsReproduction(t *testing.T) {
	if testing.Short() {
		t.Skip("not a workflow's main path")
	}
	onOneLine := func(id string, severity op.Severity) *finding.Finding {
		return finding.FromView(op.Finding{ID: id, File: "a.go", Line: 1, Status: op.Open, Severity: severity, Claim: id})
	}
	for repeats, want := range map[string]bool{"": false, "other": false, "worst": true} {
		tested := onOneLine("tested", op.Low)
		tested.Reproduced = true
		tested.DupOf = repeats
		r := review{Run: &run.Run{Findings: []*finding.Finding{onOneLine("worst", op.High), onOneLine("other", op.Low), tested}}}
		shown := r.sift().shown()
		if len(shown) != 1 || shown[0].ID != "worst" || shown[0].Reproduced != want {
			t.Errorf("the tested finding repeats %q, so reproduced should be %t: %+v", repeats, want, shown)
		}
	}
}
