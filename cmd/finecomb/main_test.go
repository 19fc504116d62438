package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

func TestMain(m *testing.M) {
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); strings.HasPrefix(name, "GIT_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("GORACE", "atexit_sleep_ms=0")                                                      // or each process would linger for a second
	testscript.Main(m, map[string]func(){"finecomb": main, "scripted-pre-push": scriptedPrePush}) // puts them on the PATH
}

// enterRepo changes to a new repository with one committed file.
func enterRepo(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("calc.txt", []byte("1\n2\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, args := range []string{"init --quiet", "add .", "-c user.name=Test -c user.email=test@example.com commit --quiet --message base"} {
		if out, err := exec.CommandContext(t.Context(), "git", strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
}

func TestCommandLines(t *testing.T) {
	enterRepo(t)
	file := filepath.Join(t.TempDir(), "arguments.json")
	if err := os.WriteFile(file, []byte(`{"blocks":{"id":"H1","title":"All","goal":"Defects","paths":"calc.txt"}}`), 0o644); err != nil {
		t.Fatal(err)
	}
	// The steps build on each other.
	for _, tt := range []struct {
		args           []string
		stdin          string
		code           int
		stdout, stderr string
	}{
		{args: []string{"version"}, stdout: "finecomb "},
		{args: []string{"call"}, stdout: "plan_blocks "},
		{args: []string{"call", "--help"}, stdout: "--page-bytes N"},
		{args: []string{"call", "report_findings", "--help"}, stdout: "`findings[].snippet`"},
		{args: []string{"call", "stats"}, code: 2, stdout: "did you mean status?"},
		{args: []string{"call", "setup", "--role", "observer"}, code: 2, stdout: "role/forbidden"},
		{args: []string{"call", "setup", "{"}, code: 2, stdout: "not JSON"},
		{args: []string{"call", "setup", "--repo", t.TempDir()}, code: 2, stdout: "repo/not-found"},
		{args: []string{"call", "setup", "@missing.json"}, code: 2, stderr: "missing.json"},
		{args: []string{"serve", "--role", "boss"}, code: 2, stderr: `unknown role "boss"`},
		{args: []string{"serve", "--page-bytes", "100"}, code: 2, stderr: "the least is 4000"},
		{args: []string{"call", "setup", "-"}, stdin: `{"project":"Calculator"}`, stdout: "blocks.json"},
		{args: []string{"call", "status", "{}"}, stdout: `"project":"Calculator"`},
		{args: []string{"call", "check"}, code: 1, stdout: `"ok":false`},
		{args: []string{"call", "define_blocks", "@" + file}, stdout: `"defined":["H1"]`},
	} {
		var stdout, stderr strings.Builder
		code := run(t.Context(), tt.args, strings.NewReader(tt.stdin), &stdout, &stderr)
		says := func(out *strings.Builder, want string) bool {
			return strings.Contains(out.String(), want) && (want != "" || out.Len() == 0)
		}
		if code != tt.code || !says(&stdout, tt.stdout) || !says(&stderr, tt.stderr) {
			t.Errorf("%q: exit %d, stdout %q, stderr %q; want %d, %q, %q", tt.args, code, &stdout, &stderr, tt.code, tt.stdout, tt.stderr)
		}
	}
}

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`

func TestStdoutCarriesOnlyProtocol(t *testing.T) {
	enterRepo(t)
	for _, args := range [][]string{
		{"call", "setup"},
		{"call", "define_blocks", `{"blocks":[{"id":"H1","title":"All","goal":"Defects","paths":["calc.txt"]}]}`},
		{"call", "write_manifest", `{"block":"H1","why":"The calculator reads its operands from this file.",
			"counts_as_finding":"A line that the calculator cannot read as a number.",
			"hypotheses":["The last line has no line end."],"acceptance":"A table of the lines and their values."}`},
	} {
		var out strings.Builder
		if run(t.Context(), args, nil, &out, &out) != 0 {
			t.Fatalf("%q: %s", args, &out)
		}
	}

	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "finecomb", "serve", "--verbose")
	cmd.Stderr = &stderr
	cmd.Stdin = strings.NewReader(initialize + `
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"status"}}
{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"prompt_for_role","arguments":{"role":"fixreview","block":"H1","preview":true,"diff":"no-such-ref..HEAD"}}}
`)
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}

	results := map[int64]gjson.Result{}
	for line := range strings.Lines(string(stdout)) {
		if !gjson.Valid(line) || gjson.Get(line, "jsonrpc").Str != "2.0" || !gjson.Get(line, "result").Exists() {
			t.Errorf("stdout has %q", line)
		}
		results[gjson.Get(line, "id").Int()] = gjson.Get(line, "result")
	}
	if len(results) != 4 || results[3].Get("isError").Bool() {
		t.Errorf("got %d results, and the status %s", len(results), results[3])
	}
	if bad := results[4]; !bad.Get("isError").Bool() || !strings.Contains(bad.Raw, "no-such-ref") {
		t.Errorf("the bad revision gave %s", bad)
	}
	if !strings.Contains(stderr.String(), "tool=status") {
		t.Errorf("the log is %q", &stderr)
	}
}

func TestSignalsEndTheServerCleanly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent these signals")
	}
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		cmd := exec.CommandContext(t.Context(), "finecomb", "serve")
		stdin, _ := cmd.StdinPipe()
		stdout, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(stdin, initialize)
		if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
			t.Fatal(err)
		}
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %v", signal, err)
		}
	}
}
