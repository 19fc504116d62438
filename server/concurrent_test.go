package server_test

import (
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

func TestServersSharingACheckoutLoseNoWrite(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	dir := newRepo(t)
	lead := connect(t, in(dir))
	lead.prepare("H1")
	const servers = 4
	var assignments, findings [servers]string
	var wg sync.WaitGroup
	for i := range servers {
		a := connect(t, in(dir))
		wg.Go(func() {
			id, first := a.assign(op.RoleHunter, "H1"), 10*i+1
			a.do(op.ReadSource{Assignment: id, Path: "calc.txt", StartLine: first, EndLine: first + 9})
			assignments[i], findings[i] = id, a.do(op.ReportFindings{Assignment: id, Findings: []op.ReportedFinding{{
				File: "calc.txt", Line: first, Snippet: strconv.Itoa(first), Severity: op.Low, Claim: "Wrong entry", Scenario: "It bills too much.",
			}}}).Get("accepted.0.id").Str
		})
	}
	wg.Wait()
	if ids := slices.Compact(assignments[:]); len(ids) != 1 {
		t.Fatalf("asking at once opened the assignments %v", ids)
	}
	if slices.Sort(findings[:]); findings != [servers]string{"H1-001", "H1-002", "H1-003", "H1-004"} {
		t.Errorf("the findings got the ids %v", findings)
	}
	if got := lead.do(op.ListFindings{}).Get("total").Int(); got != servers {
		t.Errorf("%d findings were kept, want %d", got, servers)
	}
	if next := lead.do(op.Status{}).Get("next.0.tool").Str; next != "answer_hypotheses" {
		t.Errorf("every line was delivered, but the next step is %s", next)
	}
}
