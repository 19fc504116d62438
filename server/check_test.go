package server_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

// shellCheck is a configuration whose one check is a script, which git gives to its own shell.
func shellCheck(script, more string) string {
	return fmt.Sprintf(`{"format": 1, "checks": {"test": ["git", "-c", %q, "check"]}%s}`, "alias.check=!"+script, more)
}

func TestALongCheckReportsHoldsNoLockAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	dir := newRepo(t)
	writeFile(t, dir, ".finecomb/config.json", shellCheck("sleep 600", ""))
	a := connect(t, server.Options{Repos: []string{dir}, AllowExec: true})
	a.do(op.Setup{Invariants: "None."})
	told := make(chan string, 100)
	a.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == "notifications/progress" {
			told <- fmt.Sprint(n.Params.AdditionalFields["message"])
		}
	})
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := a.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "run_checks", Meta: &mcp.Meta{ProgressToken: "p"}}})
		ended <- err
	}()
	mentions(t, gjson.Result{Type: gjson.String, Str: <-told}, "Running test")
	a.do(op.Setup{Invariants: "Written meanwhile."})
	if cancel(); <-ended == nil {
		t.Error("the check came to its end")
	}
}

func TestACheckHasATimeLimitAndACappedLog(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	dir := newRepo(t)
	writeFile(t, dir, ".finecomb/config.json", shellCheck("yes", `, "timeout_seconds": 0.2`))
	res := connect(t, server.Options{Repos: []string{dir}, AllowExec: true}).do(op.RunChecks{})
	if res.Get("[passed,checks.0.outcome]").Raw != `[false,"timed_out"]` || len(res.Get("checks.0.log").Str) > op.DefaultPageBytes/4 {
		t.Errorf("got %.500s", res.Raw)
	}
}

func TestOnlyTheConfigurationNamesPrograms(t *testing.T) {
	t.Parallel()
	dir := newRepo(t)
	a := connect(t, server.Options{Repos: []string{dir}, AllowExec: true})
	a.do(op.Setup{Invariants: "None.", Gates: []string{"git tag ran"}})
	a.refusal("run_checks", op.RunChecks{Checks: []string{"git tag ran"}}, op.CodeExecNotConfigured)
	a.refusal("export", op.Export{Format: op.FormatSARIF, Out: ".finecomb/config.json"}, op.CodeUnsafePath)
	if _, err := os.Stat(filepath.Join(dir, ".git/refs/tags/ran")); err == nil {
		t.Error("a gate was run")
	}
}

func TestNoCheckRunsOnAPullRequest(t *testing.T) {
	skipIfShort(t)
	r := newReviewRig(t)
	writeFile(t, r.repo, ".finecomb/config.json", shellCheck("true", ""))
	a := connect(t, server.Options{Repos: []string{r.repo}, Getenv: r.hub.Getenv, AllowExec: true})
	opened := a.do(reviewRequest())
	for _, id := range opened.Get("assignments.#.assignment").Array() {
		a.send("read_source", op.ReadSource{Assignment: id.Str})
		a.do(op.ReportFindings{Assignment: id.Str, Findings: []op.ReportedFinding{reviewAt(20, op.High, 0).ReportedFinding}})
		a.do(op.SubmitReport{Assignment: id.Str, Summary: "Read it."})
	}
	run := opened.Get("run").Str
	verifier := a.do(op.PromptForRole{Role: op.RoleVerify, Run: run}).Get("assignments.0.assignment").Str
	a.refusal("run_checks", op.RunChecks{Assignment: verifier}, op.CodeExecUntrusted)
	test := []op.TestFile{{Path: "tests/rows.txt", Text: "1"}}
	a.refusal("prove_finding", op.ProveFinding{Assignment: verifier, ID: run + "-1", Check: "test", Files: test}, op.CodeExecUntrusted)
	a.do(op.Abandon{Run: run, Reason: "Done."})
}
