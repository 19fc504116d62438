package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Each limit gives its refusal, in a process that may use 1 GB. With -v it says how soon.
func TestInputPastALimitIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	if runtime.GOOS != "linux" {
		t.Skip("the memory cap needs Linux")
	}
	newLedger(t)
	t.Setenv("TMPDIR", t.TempDir()) // for the run's worktree
	reviewer := gjson.Get(output(t, 0, "call", "open_change"), "assignments.0.assignment").Str
	list := func(n int, format string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	deep := strings.Repeat("[", 1_000_000) + strings.Repeat("]", 1_000_000)
	blocks := list(10_001, `{"id":"B%d","title":"T","goal":"G","paths":["calc.txt"]}`)
	const register = "docs/review/findings.jsonl"
	for _, tt := range []struct {
		name, tool, arguments, want string
		prepare                     func()
	}{
		{name: "a request over 4 MiB", tool: "write_journal", arguments: `{"text":"` + strings.Repeat("x", 32<<20) + `"}`, want: "4 MiB"},
		{name: "deep arguments", tool: "setup", arguments: `{"gates":` + deep + `}`, want: "64"},
		{name: "a deep draft", tool: "import_draft", arguments: `{"block":"H1","text":"{\"file\":` + deep + `}"}`, want: "depth"},
		{name: "a deep packet", tool: "store_review", arguments: `{"text":"@@@REVIEW\n` + deep + `\n@@@REVIEW"}`, want: "64"},
		{name: "201 findings", tool: "report_findings", arguments: `{"assignment":"` + reviewer + `","findings":` + list(201, `{"line":%d}`) + `}`, want: "200"},
		{name: "10,001 blocks", tool: "define_blocks", arguments: `{"blocks":` + blocks + `}`, want: "10000"},
		{name: "a deep row", tool: "sync", want: "64", prepare: func() { write(t, register, `{"id":`+deep+"}\n") }},
		{name: "a record file of 8 GiB", tool: "status", want: "64 MiB", prepare: func() {
			if err := os.Truncate(register, 8<<30); err != nil {
				t.Fatal(err)
			}
		}},
	} {
		if tt.prepare != nil {
			tt.prepare()
		}
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -d 1048576 && exec finecomb call "$0" -`, tt.tool)
		cmd.Stdin = strings.NewReader(tt.arguments)
		start := time.Now()
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 2 || !strings.HasPrefix(string(out), `{"refusals"`) || !strings.Contains(string(out), tt.want) {
			t.Errorf("%s: %v: %.400s", tt.name, err, out)
		}
		t.Logf("%s: %v", tt.name, time.Since(start).Round(time.Millisecond))
	}
}
