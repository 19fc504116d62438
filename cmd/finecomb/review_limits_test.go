package main

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

// Each limit of a change review is named, in a process that may use 1 GB. With -v it says how soon.
func TestReviewInputPastALimitIsNamed(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("starts many processes, and the memory cap needs Linux")
	}
	enterRepo(t)
	t.Setenv("TMPDIR", t.TempDir())
	session, err := client.NewStdioMCPClient("sh", nil, "-c", "ulimit -d 1048576 && exec finecomb serve --allow-exec")
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if _, err := session.Initialize(t.Context(), mcp.InitializeRequest{}); err != nil {
		t.Fatal(err)
	}
	capped := func(tool, arguments string, wants ...string) gjson.Result {
		t.Helper()
		start := time.Now()
		params := mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
		result, err := session.CallTool(t.Context(), mcp.CallToolRequest{Params: params})
		if err != nil {
			t.Fatalf("%s: %v", tool, err)
		}
		out := mcp.GetTextFromContent(result.Content[0])
		for _, want := range wants {
			if !strings.Contains(out, want) {
				t.Errorf("%s does not say %q: %.4000s", tool, want, out)
			}
		}
		t.Logf("%s %q: %v", tool, wants, time.Since(start).Round(time.Millisecond))
		return gjson.Parse(out)
	}
	for _, dir := range []string{".finecomb/dismissed", ".claude/rules"} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	write(t, ".finecomb/config.json", `{"checks": {"test": ["git", "status"]}}`)
	write(t, ".claude/rules/0.md", strings.Repeat("Be brief.\n", 200_000))
	write(t, "CLAUDE.md", "@a "+strings.Repeat("> [", 20_000))
	for i := range 501 {
		write(t, fmt.Sprintf(".claude/rules/%03d.md", i), strings.Repeat("Be clear. ", 100))
	}
	gitHere(t, "add", ".")
	gitHere(t, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Add rules")

	const open = `{"depth": "standard"}`
	write(t, "calc.txt", strings.Repeat("3\n", 66_000))
	capped("open_change", open, "limit/exceeded")

	write(t, "calc.txt", strings.Repeat("3\n", 101))
	write(t, ".finecomb/dismissed/deep.json", strings.Repeat("[", 1_000_000))
	write(t, ".finecomb/dismissed/huge.json", "")
	if err := os.Truncate(".finecomb/dismissed/huge.json", 8<<30); err != nil {
		t.Fatal(err)
	}
	opened := capped("open_change", open, "larger than 1 MiB", "cut at 40000", "200000", "deep.json cannot be read", "64 MiB")
	run := opened.Get("run").Str
	reviewer := opened.Get("assignments.0.assignment").Str
	capped("read_source", fmt.Sprintf(`{"assignment": %q, "page": 1}`, reviewer))
	const suggest = `{"assignment": %q, "findings": [{"file": "calc.txt", "line": %d, "snippet": %q, "suggestion": %q,
		"severity": "high", "claim": "Line %[2]d is wrong", "scenario": "It fails."}]}`
	capped("report_findings", fmt.Sprintf(suggest, reviewer, 2, "3", strings.Repeat("4", 3<<20)), "8000")
	capped("report_findings", fmt.Sprintf(suggest, reviewer, 1, strings.Repeat("3\n", 101), "4"), "100 lines")
	capped("submit_report", fmt.Sprintf(`{"assignment": %q, "summary": "Read."}`, reviewer))

	verifier := capped("prompt_for_role", fmt.Sprintf(`{"role": "verify", "run": %q}`, run)).Get("assignments.0.assignment").Str
	prove := func(count, size int) string {
		files := make([]string, count)
		for i := range files {
			files[i] = fmt.Sprintf(`{"path": "tests/%d.txt", "text": %q}`, i, strings.Repeat("x", size))
		}
		return fmt.Sprintf(`{"assignment": %q, "id": "%s-001", "check": "test", "files": [%s]}`, verifier, run, strings.Join(files, ","))
	}
	capped("prove_finding", prove(50_000, 1), "the limit is 8 files")
	capped("prove_finding", prove(1, 3<<20), "16384 bytes")
}
