package finding

import (
	"encoding/json"

	"github.com/finecomb/finecomb/state/op"
)

// reproductionKey is the row's key for the test that reproduced it.
const reproductionKey = "reproduction"

// readReproduction shows the row's test, unless the finding was ruled to be no defect after all.
func (f *Finding) readReproduction() {
	if f.Status == op.Rejected || !f.row.Has(reproductionKey) {
		return
	}
	var test op.Reproduction
	if json.Unmarshal([]byte(f.Get(reproductionKey).Raw), &test) == nil && len(test.Files) > 0 {
		f.Reproduced = true
		f.Reproduction = &test
	}
}

// SetReproduction keeps a test that was seen to fail on the finding's code.
func (f *Finding) SetReproduction(test op.Reproduction) { f.set(reproductionKey, test) }

// ClearReproduction removes that test from the row.
func (f *Finding) ClearReproduction() { f.remove(reproductionKey) }
