//go:build browser

package report_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

// A review is one of testdata/shop.txtar by a real server, played up to finish_change.
type review struct {
	t      *testing.T
	client *server.Client
	repo   string
	run    string
	// ids are those of its findings, in the order of shopFindings.
	ids []string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shopFindings are four findings, of which the verifier rejects the last. The third has text added to all its prose.
func shopFindings(text string) []op.ReportedFinding {
	return []op.ReportedFinding{{
		File: "orders/orders.go", Line: 11, Snippet: "return strings.HasPrefix(key, user)", Severity: op.Critical,
		Claim:      "A user can view the orders of anyone whose name begins with theirs",
		Scenario:   "user1 asks for the key `user12/7`. `CanView` returns true, and the order is shown with its address.",
		Fix:        "Compare up to the slash, as the old code did.",
		Suggestion: new("\treturn strings.HasPrefix(key, user+\"/\")"),
	}, {
		File: "orders/orders.go", Line: 17, Side: op.SideBase, Snippet: "if size <= 0 {", Severity: op.High,
		Claim:    "`Pages` divides by zero now that its guard is gone",
		Scenario: "A request with `?size=0` panics in the handler.",
		Fix:      "Keep the guard.",
	}, {
		File: "orders/total.go", Line: 7, Snippet: "sum += price * (100 - discount) / 100", Severity: op.Medium,
		Claim:    "Each price is rounded down by itself" + text,
		Scenario: "Three items of 99 cents at 50% cost 147, not 148." + text,
		Fix:      "Take the discount from the sum." + text,
	}, {
		File: "orders/total.go", Line: 4, Snippet: "func Total(prices []int, discount int) int {", Severity: op.Low,
		Claim: "The sum can overflow", Scenario: "A very large order wraps around.",
	}}
}

func reviewShop(t *testing.T, text string) *review {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	files := must(txtar.ParseFile("testdata/shop.txtar")).Files
	r := &review{t: t, repo: filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "shop")}
	r.commit(files, "base/", "init", "--initial-branch=main")
	r.commit(files, "head/", "switch", "--create", "totals")
	r.client = must(must(server.New(server.Options{Repos: []string{r.repo}, AllowExec: true})).Connect(t.Context()))
	t.Cleanup(func() { r.client.Close() })

	opened := r.do(op.OpenChange{Depth: op.DepthStandard})
	r.run = opened.Get("run").Str
	reviewer := opened.Get("assignments.0.assignment").Str
	r.do(op.Briefing{Assignment: reviewer})
	r.do(op.ReadSource{Assignment: reviewer, Page: 1})
	filed := r.do(op.ReportFindings{Assignment: reviewer, Findings: shopFindings(text)})
	for _, id := range filed.Get("accepted.#.id").Array() {
		r.ids = append(r.ids, id.Str)
	}
	if len(r.ids) != len(shopFindings("")) {
		t.Fatalf("not all was filed: %s", filed)
	}
	r.do(op.SubmitReport{Assignment: reviewer, Summary: "Read it.", CoverageLimits: "The callers of `Total` are in another repository."})

	verifier := r.do(op.PromptForRole{Role: op.RoleVerify, Run: r.run}).Get("assignments.0.assignment").Str
	r.do(op.Briefing{Assignment: verifier})
	test := op.TestFile{Path: "orders/view_test.go", Text: string(files[len(files)-1].Data)}
	r.do(op.ProveFinding{Assignment: verifier, ID: r.ids[0], Check: "test", Files: []op.TestFile{test}})
	r.do(op.JudgeFindings{Assignment: verifier, Verdicts: []op.Judgement{
		{ID: r.ids[0], Verdict: op.RulingConfirmed, Evidence: "Nothing else checks the owner, and `HasPrefix` does not stop at the slash."},
		{ID: r.ids[1], Verdict: op.RulingConfirmed, Evidence: "The size comes straight from the query."},
		{ID: r.ids[2], Verdict: op.RulingPlausible, Evidence: "No rule for rounding is written down." + text},
		{ID: r.ids[3], Verdict: op.RulingRejected, Evidence: "An int has 64 bits on every system that this is built for."},
	}})
	r.do(op.SubmitReport{Assignment: verifier, Summary: "Checked them."})
	return r
}

func unreviewedRepo(t *testing.T) string {
	r := &review{t: t, repo: t.TempDir()}
	r.commit([]txtar.File{{Name: "README"}}, "", "init")
	return r.repo
}

// commit writes the files under a prefix, runs a git command, and commits.
func (r *review) commit(files []txtar.File, prefix string, command ...string) {
	for _, file := range files {
		if name, ok := strings.CutPrefix(file.Name, prefix); ok {
			path := filepath.Join(r.repo, name)
			must(0, os.MkdirAll(filepath.Dir(path), 0o777))
			must(0, os.WriteFile(path, file.Data, 0o666))
		}
	}
	for _, args := range [][]string{command, {"add", "."}, {"commit", "--message", "Work"}} {
		args = append([]string{"-C", r.repo, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)
		if out, err := exec.CommandContext(r.t.Context(), "git", args...).CombinedOutput(); err != nil {
			r.t.Fatalf("git %q: %v\n%s", args, err, out)
		}
	}
}

func (r *review) do(req op.Request) gjson.Result {
	r.t.Helper()
	text, refused, err := r.client.Call(r.t.Context(), req.Tool(), req)
	if refused || err != nil {
		r.t.Fatalf("%s: %v %s", req.Tool(), err, text)
	}
	return gjson.Parse(text)
}
