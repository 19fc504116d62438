package change

import (
	"fmt"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

func TestARecordThatLacksFindingsKeepsTheWorstAndIsNotWhole(t *testing.T) {
	for _, count := range []int{3, 900} {
		r := &review{Run: &run.Run{Header: run.Header{ID: "r12345678", Whole: true}}}
		for i := range count {
			f := op.Finding{ID: fmt.Sprint(i), Status: op.Open, Severity: op.Low, Claim: finding.Digest(fmt.Append(nil, i))}
			if i == count-1 {
				f.Severity = op.High
			}
			r.Findings = append(r.Findings, finding.FromView(f))
		}
		body := r.bodyWithRecord(&payload{Body: strings.Repeat("x", maxBody) + "\n\n" + marker(r.ID)})
		digest, err := unpack(recordEnding().FindStringSubmatch(body)[1])
		if err != nil {
			t.Fatal(err)
		}
		complete := len(digest.Findings) == count
		if len(body) > maxPosted || complete != (count == 3) || digest.Whole != complete {
			t.Errorf("%d of %d findings make %d bytes, and whole is %t", len(digest.Findings), count, len(body), digest.Whole)
		}
		if !strings.Contains(string(digest.Findings[0]), `"high"`) {
			t.Errorf("the first is %s", digest.Findings[0])
		}
	}
}
