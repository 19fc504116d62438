package backtest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

// An answer that is taken judges all that was asked and nothing else, and its groups have no cycle.
func FuzzJudgesFile(f *testing.F) {
	f.Add([]byte(`{"not_real": [{"defect": "d-1", "reason": "Style."}], "findings": [{"id": "a", "defects": ["d-1"], "same_as": "b"},
		{"id": "b", "defects": [], "same_as": "c"}, {"id": "c", "defects": [], "same_as": "a"}]}`))
	f.Add([]byte("\xff\xfe{\x00"))
	asked := []string{"a", "b", "c"}
	path := filepath.Join(f.TempDir(), "answer.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		var given answer
		v := newVerdicts()
		if readJSON(path, &given) != nil || v.add(given, asked, []op.KnownDefect{{Fix: "1"}}) != nil {
			return
		}
		for _, id := range asked {
			last := id
			for range asked {
				last = v.sameAs[last]
			}
			unknown := slices.ContainsFunc(v.matches[id], func(defect string) bool { return defect != "d-1" })
			if last != "" || unknown || v.matches[id] == nil || len(v.matches) != len(asked) {
				t.Fatalf("the verdicts are %+v", v)
			}
		}
	})
}
