//go:build hosts

package runner_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/hosttest"
	"github.com/finecomb/finecomb/state/op"
)

// These tests run the hooks and the jobs' command as users copy them.

func projectFile(t *testing.T, path string) string {
	data, err := os.ReadFile("../../../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// documented returns the text of docs/ci.md that a pattern's group matches. Every match must be the same.
func documented(t *testing.T, pattern string) string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(projectFile(t, "docs/ci.md"), -1) {
		found = append(found, match[1])
	}
	if len(slices.Compact(found)) != 1 {
		t.Fatalf("%s matches %q", pattern, found)
	}
	return found[0]
}

// wantShell runs a script, and checks its exit code and a part of what it prints.
func wantShell(t *testing.T, m *hosttest.Machine, script string, code int, text string) {
	t.Helper()
	cmd := m.Command("sh", "-ec", script)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), text) {
		t.Fatalf("%s: %v, want exit %d and %q\n%s", script, err, code, text, out)
	}
}

// fileIfServed plays an agent that files the defect if it is served it and has not been told of it.
func fileIfServed(t *testing.T, c *hosttest.Conversation) {
	id, _ := c.Assignment()
	brief := c.Call("briefing", op.Briefing{Assignment: id}).Text
	diff := c.Call("read_source", op.ReadSource{Assignment: id, Page: 1}).Text
	if strings.Contains(diff, hosttest.Defect.Snippet) && !strings.Contains(brief, hosttest.Defect.Claim) {
		hosttest.Work(t, c, hosttest.Defect)
	} else {
		hosttest.Work(t, c)
	}
}

// newPusher returns a machine whose repository has one commit and an empty remote.
func newPusher(t *testing.T) *hosttest.Machine {
	m := hosttest.New(t, func(c *hosttest.Conversation) { fileIfServed(t, c) })
	m.Run("git", "init", "--quiet", "--bare", m.Home+"/remote")
	m.Run("git", "remote", "add", "origin", m.Home+"/remote")
	m.Write("go.mod", "module calc\n")
	m.Commit()
	return m
}

func TestHostPrePushHook(t *testing.T) {
	m := newPusher(t)
	wantShell(t, m, documented(t, "(?s)```sh\n(printf .*?)```"), 0, "")
	wantShell(t, m, "git push origin main", 0, "No findings")
	m.Write(hosttest.Defect.File, agenttest.DefectSource)
	m.Commit()
	wantShell(t, m, "git push origin main", 1, hosttest.Defect.Claim)
}

func TestHostPreCommitFramework(t *testing.T) {
	m := newPusher(t)
	// Building finecomb, as pre-commit would, needs the network.
	hooks := m.Home + "/hooks"
	m.Write(hooks+"/.pre-commit-hooks.yaml", strings.ReplaceAll(projectFile(t, ".pre-commit-hooks.yaml"), "golang", "system"))
	wantShell(t, m, "cd ~/hooks; git init; git add .; git commit --message Hooks; git tag pinned", 0, "")
	config := documented(t, "(?s)# .pre-commit-config.yaml\n(.*?)```")
	m.Write(".pre-commit-config.yaml", strings.NewReplacer("https://github.com/finecomb/finecomb", hooks, "rev: main", "rev: pinned").Replace(config))
	m.Commit()
	wantShell(t, m, "pre-commit install; git push origin main", 0, "Passed")

	m.Write(hosttest.Defect.File, agenttest.DefectSource)
	wantShell(t, m, "git switch --create topic; git add .; git commit --message Sums", 1, hosttest.Defect.Claim)
	wantShell(t, m, "git commit --no-verify --message Sums; git switch main; git push origin topic", 1, hosttest.Defect.Claim)
}

func TestHostJobPostsOnAPullRequest(t *testing.T) {
	m := hosttest.New(t, func(c *hosttest.Conversation) {
		for _, tool := range c.Tools {
			if !strings.HasPrefix(tool, "mcp__finecomb__") {
				t.Errorf("an agent that reads a pull request has %s", tool)
			}
		}
		fileIfServed(t, c)
	})
	hub := m.PullRequest()
	command := documented(t, `(?m)- (?:run: )?(finecomb review .*)$`)
	// Each job has a fresh clone. The second is a retry.
	job := `cd "$(mktemp -d)"; git clone --quiet ` + hub.CloneURL + " .; NUMBER=1; " + command
	wantShell(t, m, job, 1, "Posted as")
	wantShell(t, m, job, 1, hosttest.Defect.Claim)
	var comments []string
	for _, review := range hub.Posted(1) {
		for _, comment := range review.Comments {
			comments = append(comments, comment.Body)
		}
	}
	if len(comments) != 1 || !strings.Contains(comments[0], hosttest.Defect.Claim) {
		t.Errorf("the comments are %q", comments)
	}
}
