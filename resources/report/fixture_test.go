package report_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/resources/report"
	"github.com/finecomb/finecomb/state/op"
)

func render(tb testing.TB, d op.Dossier) string {
	tb.Helper()
	out, err := report.HTML(d)
	if err != nil {
		tb.Fatal(err)
	}
	return string(out)
}

// shop is a small partial audit with something in every section.
func shop() op.Dossier {
	finding := func(id, file string, severity op.Severity, status op.FindingStatus, claim string) op.DossierFinding {
		return op.DossierFinding{Finding: op.Finding{ID: id, Block: id[:2], File: file, Line: 12, Severity: severity, Status: status, Claim: claim}}
	}
	d := op.Dossier{
		Version: "1.0.0", At: "2026-03-04T10:00:00Z", Head: strings.Repeat("3fa9c", 8), Branch: "main", OK: true,
		AuditStatus: op.AuditStatus{Project: "shop", Scope: &op.Scope{Paths: []string{"src", "main.go"}, Reason: "The site is being rewritten."}},
		Map: []op.DossierFile{
			{Path: "main.go", Lines: 100},
			{Path: "site/index.js", Lines: 700, OutOfScope: true},
			{Path: "src/auth/session.go", Blocks: []string{"H1"}, Lines: 400, LinesRead: 400},
			{Path: "src/auth/token.go", Blocks: []string{"H1"}, Lines: 300, LinesRead: 200},
			{Path: "src/billing/refund.go", Blocks: []string{"V1"}, Lines: 500, LinesClaimed: 500},
			{Path: "src/tables.go", Blocks: []string{"M1"}, Lines: 700},
		},
		Parts: []op.DossierBlock{
			{
				BlockDefinition: op.BlockDefinition{ID: "H1", Title: "Access", Goal: "Find a way in without a session.", Paths: []string{"src/auth"}},
				Status:          op.Fixing, Acceptance: "Each entry is **traced**:\n\n| Entry | Check |\n|:-|-:|\n| `login` | password |",
				Limits: []string{"The identity provider was not running."},
				Hypotheses: []op.Hypothesis{
					{ID: "H1.1", Text: "An expired token passes.", Verdict: op.AnswerConfirmed, By: op.RoleVerify, Evidence: "`Valid` ignores `exp`.", Findings: []string{"H1-002"}},
					{ID: "H1.2", Text: "Two logins share a session."},
				},
			},
			{BlockDefinition: op.BlockDefinition{ID: "V1", Title: "Billing"}, Status: op.Closed, Finished: "2026-03-02T09:00:00Z"},
			{BlockDefinition: op.BlockDefinition{ID: "M1", Title: "Tables", Proof: op.ProofMeasured}, Status: op.Todo},
		},
		Register: []op.DossierFinding{
			finding("H1-001", "src/auth/session.go", op.Low, op.Open, "Logout leaves the cookie set"),
			finding("H1-002", "src/auth/token.go", op.Critical, op.Open, "An expired token is accepted"),
			finding("V1-001", "src/billing/refund.go", op.High, op.Fixed, "A refund can be paid twice"),
			finding("V1-002", "src/billing/refund.go", op.Medium, op.Deferred, "Rounding loses a cent"),
			finding("V1-003", "src/billing/refund.go", op.Low, op.Rejected, "The currency is not checked"),
		},
		Exclusions: []op.Exclusion{{Pattern: "vendor", Reason: "Third-party code"}},
		Coupled:    []op.Seam{{A: "src/auth/token.go", B: "src/billing/refund.go", Together: 7}},
		Decisions:  []op.Decision{{Block: "H1", At: "2026-03-03T09:00:00Z", Text: "One more round."}},
		Classes:    []op.DefectClass{{Root: "Unchecked expiry", Instances: []op.Instance{{ID: "H1-001"}, {ID: "H1-002"}}}},
		Spend: []op.Spend{
			{Role: op.RoleHunter, Runs: 2, Minutes: op.Sum{Total: 31, Known: 2}, Turns: op.Sum{Unknown: 2}, Tokens: op.Sum{Total: 182000, Known: 2}, Dollars: op.Sum{Total: 4.2, Known: 2}},
			{Role: op.RoleVerify, Runs: 2, Minutes: op.Sum{Total: 9.9, Known: 1, Unknown: 1}, Turns: op.Sum{Unknown: 2}, Tokens: op.Sum{Unknown: 2}, Dollars: op.Sum{Total: 0.29, Known: 1, Unknown: 1}},
		},
	}
	token, refund := &d.Register[1], &d.Register[2]
	token.Code, token.CodeFrom = []string{"func Valid(t Token) bool {", "\treturn t.Signed()", "}"}, 11
	token.Scenario, token.Fix, token.Confidence = "Replay a **stolen** token a year later.", "Compare exp with the clock.", op.ConfidenceConfirmed
	d.Register[0].Confidence = op.ConfidencePlausible
	token.Verdicts = []op.Judgement{{Verdict: op.RulingConfirmed, Evidence: "Called `Valid` with an old token."}}
	refund.Snippet, refund.Unreviewed, refund.FixCommit, refund.Rule = "pay(order)", true, "9b1d2c4", "src/billing/refund_test.go"
	d.Register[3].DeferReason, d.Register[4].RejectReason = "The ledger is replaced in spring.", "The caller checks it."
	return counted(d)
}

// monorepo is an audit of 13,000 files with 3,000 findings. 2,000 of the files share one folder.
func monorepo() op.Dossier {
	r := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("account batch cache driver event filter gateway handler index journal kernel ledger mailer network order parser queue router session token")
	word := func() string { return words[int(float64(len(words))*r.Float64()*r.Float64())] }
	text := func(n int) string {
		out := make([]string, n)
		for i := range out {
			out[i] = word()
		}
		return strings.Join(out, " ")
	}
	d := op.Dossier{OK: true, Version: "1.0.0", AuditStatus: op.AuditStatus{Project: "monorepo"}}
	for i := range 13000 {
		f := op.DossierFile{Path: fmt.Sprintf("%s/%s/%s_%d.go", word(), word(), word(), i), Lines: 10 + int(r.ExpFloat64()*200)}
		if i < 2000 {
			f.Path, f.Lines = fmt.Sprintf("migrations/%04d.sql", i), 40
		}
		d.Map = append(d.Map, f)
	}
	slices.SortFunc(d.Map, func(a, b op.DossierFile) int { return strings.Compare(a.Path, b.Path) })
	for files := range slices.Chunk(d.Map, 40) {
		n := len(d.Parts)
		b := op.DossierBlock{BlockDefinition: op.BlockDefinition{ID: fmt.Sprint("V", n), Title: text(3), Goal: text(12)}, Status: op.Todo, Acceptance: text(30)}
		for i := range files {
			switch files[i].Blocks = []string{b.ID}; {
			case n%50 < 32:
				files[i].LinesRead, b.Status = files[i].Lines, op.Verified
			case n%50 < 38:
				files[i].LinesClaimed, b.Status = files[i].Lines, op.Closed
			}
		}
		for i := range 6 {
			b.Hypotheses = append(b.Hypotheses, op.Hypothesis{ID: fmt.Sprint(b.ID, ".", i), Text: text(15), Verdict: op.AnswerRefuted, Evidence: text(25)})
		}
		d.Parts = append(d.Parts, b)
	}
	for i := range 3000 {
		file := d.Map[r.IntN(len(d.Map))]
		f := op.DossierFinding{CodeFrom: 1, Finding: op.Finding{
			ID: fmt.Sprintf("%s-%04d", file.Blocks[0], i), Block: file.Blocks[0], File: file.Path, Line: 5,
			Severity: []op.Severity{op.Critical, op.High, op.Medium, op.Low}[min(r.IntN(12)/2, 3)],
			Status:   op.FindingStatus(op.Open.Values()[max(r.IntN(9)-4, 0)]),
			Claim:    text(12), Scenario: text(40), Verdicts: []op.Judgement{{Verdict: op.RulingConfirmed, Evidence: text(25)}},
		}}
		for range 9 {
			f.Code = append(f.Code, "\t"+text(5))
		}
		d.Register = append(d.Register, f)
	}
	return counted(d)
}

// counted fills in the figures that follow from d's lists.
func counted(d op.Dossier) op.Dossier {
	blocks := map[string]*op.DossierBlock{}
	for i, b := range d.Parts {
		blocks[b.ID] = &d.Parts[i]
		if d.Blocks++; b.Status == op.Closed {
			d.Closed++
		}
	}
	for _, f := range d.Map {
		if f.OutOfScope {
			continue
		}
		d.Files, d.Lines, d.LinesRead, d.LinesClaimed = d.Files+1, d.Lines+f.Lines, d.LinesRead+f.LinesRead, d.LinesClaimed+f.LinesClaimed
		if len(f.Blocks) == 0 {
			d.Unowned++
			continue
		}
		b := blocks[f.Blocks[0]]
		b.Files, b.Lines, b.LinesRead, b.LinesClaimed = b.Files+1, b.Lines+f.Lines, b.LinesRead+f.LinesRead, b.LinesClaimed+f.LinesClaimed
	}
	for _, f := range d.Register {
		if d.Findings++; f.Status == op.Open {
			d.Open.Add(f.Severity)
		}
	}
	return d
}

// hostile tries to leave every context that text can stand in.
var hostile = `"'></title></script></style><script>window.pwned=1</script><img src=pwned.png onerror="window.pwned=1"><!--<script>` +
	"\u2028\u202e\x00\xff{1}$& | a |\n\n# pwned\n\npwned\n===\n\n[pwned](javascript:window.pwned=1) ![pwned](pwned.png) <file:pwned>\n\n" +
	"<iframe src=pwned.html></iframe>\n\n```x&#32;pwned\n</pre><b id=pwned>\n```\n\n__proto__/" + strings.Repeat("W", 300)

// filled returns a dossier with text in every string, fields added later included.
// Its findings are one of each status that has a place of its own on the page.
func filled(text string) op.Dossier {
	var d op.Dossier
	fill(reflect.ValueOf(&d).Elem(), text)
	d.OK, d.Complete = false, false
	d.Change = nil
	for _, status := range []op.FindingStatus{op.Open, op.Deferred, op.Fixed} {
		f := d.Register[0]
		f.Status = status
		d.Register = append(d.Register, f)
	}
	d.Register[1].Code = nil
	d.Map = append(d.Map, op.DossierFile{Path: text, Blocks: []string{text}, Lines: 9})
	return d
}

func fill(v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
	case reflect.Int:
		v.SetInt(1)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), text)
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, text)
		}
	}
}

func BenchmarkHTML(b *testing.B) {
	d, size := monorepo(), 0
	b.ReportAllocs()
	for b.Loop() {
		size = len(render(b, d))
	}
	b.ReportMetric(float64(size)/1e6, "MB/page")
}
