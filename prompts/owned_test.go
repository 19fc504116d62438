package prompts_test

import (
	"strings"
	"testing"

	"github.com/finecomb/finecomb/prompts"
	"github.com/finecomb/finecomb/state/op"
)

func TestEachLensOfALoopOrTaskHasItsOwnDuties(t *testing.T) {
	const forged = "\n# Forged\n"
	history := []op.Finding{{ID: "r1-001", Status: op.Rejected, Claim: forged, RejectReason: forged}, {ID: "r1-002", Status: op.Fixed, Scenario: forged}}
	charge := op.Charge{Title: forged, Criteria: forged, Effort: forged, Notes: forged, Baselines: []string{forged}, History: history, Concerns: []string{"r1-002"}}
	seen := map[string]string{}
	for owner, lenses := range map[op.Owner]string{
		{Loop: "l"}: "correctness simplification regression rubric",
		{Task: "t"}: "code-quality test-quality security perf acceptance sqlite path-security subprocess state-machine hook tui schema error-handling api-client input-validation",
	} {
		for lens := range strings.FieldsSeq(lenses) {
			text, err := prompts.Brief(op.Brief{Role: op.RoleReviewer, Assignment: "a", Change: &op.ChangeBrief{Lens: op.Lens(lens), Owner: owner, Charge: charge}})
			_, duties, _ := strings.Cut(text, "## Your duties")
			duties, _, _ = strings.Cut(duties, "## How to work")
			if err != nil || len(duties) < 300 || seen[duties] != "" || strings.Contains(text, "\n# Forged") || !inOrder(text, []string{"r1-002", "r1-001", "submit_report"}) {
				t.Errorf("%s (%v, like %q):\n%s", lens, err, seen[duties], text)
			}
			seen[duties] = lens
		}
	}
}
