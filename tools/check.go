package tools

import (
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

var checkTools = []*Tool{
	declaration[op.RunChecks, op.ChecksResult]{
		title:  "Run the checks",
		doc:    "Run the project's checks against a baseline.",
		effect: Executes,
		remote: true,
		run:    (*state.Workspace).RunChecks,
		failed: func(r op.ChecksResult) bool { return !r.Passed },
	}.tool(),
	declaration[op.ProveFinding, op.ReproductionResult]{
		title:  "Reproduce a finding",
		doc:    "Reproduce a finding with a new test that fails.",
		effect: Executes,
		remote: true,
		run:    (*state.Workspace).ProveFinding,
		failed: func(r op.ReproductionResult) bool { return !r.Reproduced },
	}.tool(),
	declaration[op.ProveFix, op.ProofResult]{
		title:  "Prove a fix",
		doc:    "Prove that a check passes with a fix and fails without.",
		effect: Executes,
		remote: true,
		run:    (*state.Workspace).ProveFix,
		failed: func(r op.ProofResult) bool { return !r.Proven },
	}.tool(),
}
