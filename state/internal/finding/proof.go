package finding

import (
	"strings"

	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

// proofKey is the row's key for its proof, which only RecordProof may write.
const proofKey = "proof"

// readProof shows the row's proof only while it is of the recorded fix, so that
// it stops standing however the status or the commit comes to change.
func (f *Finding) readProof() {
	if f.Status != op.Fixed || !f.row.Has(proofKey) {
		return
	}
	if p := ojson.From(f.Get(proofKey)); f.FixedBy(p.Text("commit")) {
		f.Proven = true
		f.Proof = &op.FixProof{Commit: p.Text("commit"), Check: p.Text("check"), Command: p.Texts("command"), TestFiles: p.Texts("test_files")}
	}
}

// FixedBy reports whether a full commit id is the finding's fix commit, which
// may be abbreviated.
func (f *Finding) FixedBy(commit string) bool {
	const shortest = 4 // that git accepts
	return len(f.FixCommit) >= shortest && strings.HasPrefix(commit, strings.ToLower(f.FixCommit))
}

// RecordProof takes note of an attempt to prove a fix. A proof may come before
// its commit is recorded as the fix, but does not displace one that stands for
// another commit. The check that gave a proof withdraws it by contradicting it.
func (f *Finding) RecordProof(res op.ProofResult) {
	old := f.Get(proofKey)
	switch {
	case res.Proven && (!f.Proven || f.FixedBy(res.Commit)):
		f.set(proofKey, res.FixProof)
	case !res.Proven && res.Reason != op.ProofInconclusive && old.Get("commit").Str == res.Commit && old.Get("check").Str == res.Check:
		f.remove(proofKey)
	}
}

// ClearProof removes the proof from the row.
func (f *Finding) ClearProof() { f.remove(proofKey) }
