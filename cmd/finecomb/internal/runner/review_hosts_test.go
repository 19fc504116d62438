//go:build hosts

package runner_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hosttest"
	"github.com/finecomb/finecomb/state/op"
)

// A project in shell, whose one check runs each script under tests/.
const (
	shellConfig  = `{"format": 1, "checks": {"test": ["sh", "-ec", "for script in tests/*.sh; do sh $script; done"]}}`
	brokenSum    = "add() { echo $(($1 - $2)); }"
	fixedSum     = "add() { echo $(($1 + $2)); }"
	sumTestPath  = "tests/add.sh"
	sumTestShell = ". ./calc.sh; test $(add 2 1) = 3"
)

var (
	findingID = regexp.MustCompile(`r[0-9a-f]{8}-\d{3}\b`)
	// keptTest finds the reproducing test in a fixer's brief.
	keptTest = regexp.MustCompile("`" + sumTestPath + "`:\n\n```\n(.*)\n")
)

// proveAndFix plays each agent of a review, knowing only what the host shows it.
func proveAndFix(t *testing.T, host string, c *hosttest.Conversation) {
	id, role := c.Assignment()
	brief := c.Call("briefing", op.Briefing{Assignment: id}).Text
	finding := findingID.FindString(brief)
	switch {
	case role == op.RoleReviewer && finding == "":
		hosttest.Work(t, c, op.ReportedFinding{
			File: "calc.sh", Line: 1, Snippet: brokenSum, Severity: op.High, Claim: "add subtracts", Scenario: "add 2 1 prints 1.",
		})
		return
	case role == op.RoleVerify:
		test := op.TestFile{Path: sumTestPath, Text: sumTestShell + "\n"}
		reply := c.Call("prove_finding", op.ProveFinding{Assignment: id, ID: finding, Check: "test", Files: []op.TestFile{test}})
		if !reply.Get("reproduced").Bool() {
			t.Errorf("prove_finding: %s", reply.Text)
		}
	case role == op.RoleFix:
		test := keptTest.FindStringSubmatch(brief)
		if test == nil {
			t.Errorf("the fixer is not given the test:\n%s", brief)
			return
		}
		inShell(t, host, c, "echo '"+fixedSum+"' > calc.sh && echo '"+test[1]+"' > "+sumTestPath)
		reply := c.Call("prove_fix", op.ProveFix{Assignment: id, ID: finding, Check: "test", TestFiles: []string{sumTestPath}})
		if !reply.Get("proven").Bool() {
			t.Errorf("prove_fix: %s", reply.Text)
		}
	}
	hosttest.Work(t, c)
}

// inShell runs a command with the host's own tool.
func inShell(t *testing.T, host string, c *hosttest.Conversation, command string) {
	var reply hosttest.Result
	if host == "codex" {
		reply = c.Builtin("exec_command", map[string]string{"cmd": command})
	} else {
		reply = c.Builtin("Bash", map[string]string{"command": command})
	}
	if reply.IsError {
		t.Errorf("%s: %s", command, reply.Text)
	}
}

func TestHostReviewsAndFixes(t *testing.T) {
	eachHost(t, func(t *testing.T, host string) {
		var mu sync.Mutex
		var roles []op.Role
		m := machine(t, host, func(c *hosttest.Conversation) {
			_, role := c.Assignment()
			mu.Lock()
			roles = append(roles, role)
			mu.Unlock()
			proveAndFix(t, host, c)
		})
		m.Write(".finecomb/config.json", shellConfig)
		m.Write("tests/empty.sh", "true\n")
		m.Commit()
		m.Run("git", "switch", "--quiet", "--create", "sums")
		m.Write("calc.sh", brokenSum+"\n")
		m.Commit()

		args := []string{"review", "--fix", "--allow-exec"}
		if host == "codex" {
			args = append(args, "--agent", host) // the other is found by itself
		}
		out := m.Run("finecomb", args...)
		t.Log(out)
		for _, want := range []string{"calc.sh:1", "1 of 1 finding fixed, 1 proven, checks passed: test"} {
			if !strings.Contains(out, want) {
				t.Errorf("the result lacks %q", want)
			}
		}
		mu.Lock()
		defer mu.Unlock()
		if want := []op.Role{op.RoleReviewer, op.RoleVerify, op.RoleFix, op.RoleReviewer}; !slices.Equal(roles, want) {
			t.Errorf("the agents were %v, want %v", roles, want)
		}
		for path, want := range map[string]string{"calc.sh": fixedSum, sumTestPath: sumTestShell} {
			if got, err := os.ReadFile(filepath.Join(m.Repo, path)); string(got) != want+"\n" {
				t.Errorf("%s is %q: %v", path, got, err)
			}
		}
		loop := "fix-" + gjson.Get(m.Run("finecomb", "show", "--json"), "run").Str
		listed := m.Run("finecomb", "call", "list_findings", `{"loop":"`+loop+`"}`)
		if got := gjson.Get(listed, "findings.#.[status,reproduced,proven]").Raw; got != `[["fixed",true,true]]` {
			t.Errorf("the findings are %s", listed)
		}
	})
}
