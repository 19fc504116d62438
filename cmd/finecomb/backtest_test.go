package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/state/op"
)

// enterFixedRepo enters a repository whose history brings in agenttest.Defect and then fixes it.
func enterFixedRepo(t *testing.T) {
	t.Chdir(t.TempDir())
	git := func(args ...string) {
		settings := []string{"-c", "user.name=a", "-c", "user.email=a@invalid", "-c", "commit.gpgSign=false"}
		if out, err := exec.CommandContext(t.Context(), "git", append(settings, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v: %s", args, err, out)
		}
	}
	git("init")
	git("commit", "--allow-empty", "-m", "Begin")
	if err := os.Mkdir("calc", 0o777); err != nil {
		t.Fatal(err)
	}
	write(t, "calc/calc.go", agenttest.DefectSource)
	git("add", ".")
	git("commit", "-m", "Calculate")
	write(t, "calc/calc.go", agenttest.FixedSource)
	git("commit", "-am", "Fix the sum")
}

// shellWorker calls the tools in the way that a printed job says to.
func shellWorker(t *testing.T, job string) agenttest.Worker {
	command := strings.Fields(regexp.MustCompile(`call --repo \S+ --role \w+`).FindString(job))
	call := func(tool string, arguments any) agenttest.Reply {
		data, err := op.Marshal(arguments)
		if err != nil {
			t.Error(err)
		}
		var out strings.Builder
		code := run(t.Context(), append(command, tool, "-"), strings.NewReader(string(data)), &out, &out)
		return agenttest.Reply{Text: out.String(), IsError: code != 0}
	}
	return agenttest.Worker{Prompt: job, Call: call}
}

func TestBacktestWithAgentsThatHaveAShell(t *testing.T) {
	if testing.Short() {
		t.Skip("plays many reviews")
	}
	enterFixedRepo(t)
	dir := filepath.Join(t.TempDir(), "past")
	says(t, output(t, 0, "backtest", "cases", "--out", dir), "case-01")
	jobs := func(step string, flags ...string) []string {
		var out, log strings.Builder
		args := append([]string{"backtest", step, dir, "--host", "shell"}, flags...)
		if code := run(t.Context(), args, nil, &out, &log); code != 0 {
			t.Fatalf("%v: exit code %d: %s", args, code, &log)
		}
		return strings.FieldsFunc(out.String(), func(r rune) bool { return r == '\n' })
	}

	first := jobs("run", "--arms", "standard")
	dead := shellWorker(t, first[0])
	id, _ := dead.Assignment()
	dead.Call("briefing", op.Briefing{Assignment: id})
	if again := jobs("run", "--arms", "standard"); strings.Join(again, "\n") != strings.Join(first[1:], "\n") {
		t.Errorf("with the first of\n%s\nbegun, the jobs are\n%s", first, again)
	}
	waiting := jobs("run", "--arms", "standard", "--restart")
	if len(waiting) != len(first) {
		t.Fatalf("%d jobs wait after a restart, want %d", len(waiting), len(first))
	}
	for len(waiting) > 0 && !t.Failed() {
		for _, job := range waiting {
			shellWorker(t, job).Work(t, agenttest.Defect)
		}
		waiting = jobs("run", "--arms", "standard")
	}
	says(t, read(t, filepath.Join(dir, "reviews/case-01/standard/review.json")), `"shown": true`)
	says(t, jobs("score")[0], "You are the judge")

	for want, args := range map[string][]string{
		"inside the repository":       {"cases", "--out", "past"},
		"0 usable fixes that no case": {"cases", "--out", dir},
		"holds no cases":              {"run", t.TempDir()},
		`unknown case "case-09"`:      {"run", dir, "--cases", "case-09"},
		`unknown arm "thorough"`:      {"run", dir, "--arms", "thorough"},
		"a label is":                  {"run", dir, "--arms", "plain:../x"},
		"only audit takes a block":    {"run", dir, "--arms", "deep:block=9"},
		"none of these arms suits":    {"run", dir, "--arms", "audit"},
		`unknown host "other"`:        {"score", dir, "--host", "other"},
		"--budget does nothing":       {"score", dir, "--host", "shell", "--budget", "5usd"},
	} {
		var log strings.Builder
		if code := run(t.Context(), append([]string{"backtest"}, args...), nil, &log, &log); code != 2 {
			t.Errorf("%v: exit code %d, want 2", args, code)
		}
		says(t, log.String(), want)
	}
}
