package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/shell"
	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

// A reviewRepo is a repository whose uncommitted work has the defect, and whose agents are a script.
type reviewRepo struct {
	t   *testing.T
	dir string
	// script plays every agent. It starts as honest.
	script func(*agenttest.Session)
	// stdout and stderr are those of the latest command.
	stdout, stderr string
}

func newReviewRepo(t *testing.T) *reviewRepo {
	t.Parallel()
	r := &reviewRepo{t: t, dir: t.TempDir()}
	r.script = r.honest
	r.git("init --quiet --template= --initial-branch=main")
	r.write("go.mod", "module calc\n")
	r.git("add .")
	r.git("commit --quiet --message base")
	r.git("switch --quiet --create topic")
	r.write(agenttest.Defect.File, agenttest.DefectSource)
	return r
}

func (r *reviewRepo) git(args string) {
	identity := "-c user.name=Test -c user.email=test@example.com "
	cmd := exec.CommandContext(r.t.Context(), "git", strings.Fields(identity+args)...)
	cmd.Dir = r.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
}

func (r *reviewRepo) write(path, text string) {
	path = filepath.Join(r.dir, path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		r.t.Error(err)
	}
}

// honest files the defect if it is served it and has not been told of it, and as a fixer mends it.
func (r *reviewRepo) honest(s *agenttest.Session) {
	id, role := s.Assignment()
	brief := s.Call("briefing", op.Briefing{Assignment: id}).Text
	diff := s.Call("read_source", op.ReadSource{Assignment: id, Page: 1}).Text
	switch {
	case role == op.RoleFix:
		r.write(agenttest.Defect.File, agenttest.FixedSource)
	case strings.Contains(diff, agenttest.Defect.Snippet) && !strings.Contains(brief, agenttest.Defect.Claim):
		s.Work(r.t, agenttest.Defect)
		return
	}
	s.Work(r.t)
}

// failing returns a script in which the agents of one role die.
func (r *reviewRepo) failing(dying op.Role) func(*agenttest.Session) {
	return func(s *agenttest.Session) {
		if _, role := s.Assignment(); role == dying {
			s.Fail("the quota is spent")
		}
		r.honest(s)
	}
}

// review runs the command, and checks its exit code and the roles of the agents that it started.
func (r *reviewRepo) review(args string, wantCode int, wantRoles ...op.Role) {
	r.t.Helper()
	var mu sync.Mutex
	var roles []op.Role
	launcher := agenttest.Launcher{Server: server.Options{Repos: []string{r.dir}}, Script: func(s *agenttest.Session) {
		mu.Lock()
		roles = append(roles, s.Job.Agent.Role)
		mu.Unlock()
		r.script(s)
	}}
	root := &cobra.Command{SilenceErrors: true, SilenceUsage: true}
	root.AddGroup(&cobra.Group{ID: "review"})
	root.AddCommand(reviewCommand(launcher))
	var stdout, stderr strings.Builder
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	root.SetArgs(append([]string{"review", "--repo", r.dir}, strings.Fields(args)...))
	err := root.ExecuteContext(r.t.Context())
	r.stdout = stdout.String()
	r.stderr = stderr.String()
	code, isExit := errors.AsType[shell.ExitError](err)
	if err != nil && !isExit || int(code) != wantCode || !slices.Equal(roles, wantRoles) {
		r.t.Fatalf("review %s: %v after the agents %v; want %d after %v\n%s%s", args, err, roles, wantCode, wantRoles, r.stderr, r.stdout)
	}
}

func (r *reviewRepo) wantText(text string, words ...string) {
	r.t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			r.t.Fatalf("%q is missing from:\n%s", word, text)
		}
	}
}

func (r *reviewRepo) wantJSON(path, want string) {
	r.t.Helper()
	if got := gjson.Get(r.stdout, path).Raw; got != want || !gjson.Valid(r.stdout) {
		r.t.Fatalf("%s is %s, want %s in:\n%s", path, got, want, r.stdout)
	}
}

func TestReviewIsNotRepeated(t *testing.T) {
	r := newReviewRepo(t)
	r.review("", exitFindings, op.RoleReviewer, op.RoleVerify)
	r.wantText(r.stderr, "Estimate: 3 changed lines")
	r.wantText(r.stdout, "depth standard", "calc/calc.go:3", agenttest.Defect.Claim)
	first := r.stdout
	r.review("", exitFindings)
	if r.stdout != first {
		t.Errorf("the result was\n%s\nand is now\n%s", first, r.stdout)
	}
	if testing.Short() {
		return
	}
	r.git("add .")
	r.review("--staged --fail-on critical", 0)
	r.git("commit --quiet --message sums")
	r.review("HEAD --depth quick --json", exitFindings)
	r.wantJSON("findings.#.severity", `["high"]`)

	// The same code against another base is another change, and its finding still counts.
	r.write("notes.txt", "Sums.\n")
	r.review("--uncommitted --depth quick", exitFindings, op.RoleReviewer)
	r.review("--depth quick", exitFindings, op.RoleReviewer)

	var said strings.Builder
	if run(t.Context(), []string{"dismiss", "--repo", r.dir, "1", "It is meant to."}, nil, &said, &said) != 0 {
		t.Fatal(said.String())
	}
	r.review("--depth quick", 0)
}

func TestReviewDoesNotHideALaterFinding(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	r := newReviewRepo(t)
	r.write(".finecomb/config.json", `{"format":1,"depth":"quick"}`)
	r.script = func(s *agenttest.Session) { s.Work(t) }
	r.review("--json", 0, op.RoleReviewer)
	r.wantJSON("[depth,outcome]", `["quick","clean"]`)
	r.script = r.honest
	r.review("--focus security", exitFindings, op.RoleReviewer)
	r.review("", exitFindings, op.RoleReviewer)
}

func TestIncompleteReviewNeverPasses(t *testing.T) {
	r := newReviewRepo(t)
	r.script = r.failing(op.RoleVerify)
	r.review("--fail-on critical --json", exitIncomplete, op.RoleReviewer, op.RoleVerify)
	r.wantJSON("outcome", `"failed"`)
	r.wantText(r.stderr, "the quota is spent")
	r.script = r.honest
	r.review("--fail-on critical", 0, op.RoleVerify)
	r.wantText(r.stderr, "Going on with run")
	if testing.Short() {
		return
	}
	r.write("go.sum", "a lock file\n")
	r.git("add go.sum")
	r.review("--staged --fail-on critical", exitIncomplete, op.RoleReviewer)
	r.review("--budget 1tokens --fail-on critical", exitIncomplete, op.RoleReviewer)
}

func TestReviewFixes(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays several loops")
	}
	t.Run("after a fixer has died", func(t *testing.T) {
		r := newReviewRepo(t)
		r.script = r.failing(op.RoleFix)
		r.review("--fix", exitIncomplete, op.RoleReviewer, op.RoleVerify, op.RoleFix)
		r.script = r.honest
		r.review("--fix --json", 0, op.RoleFix, op.RoleReviewer)
		r.wantJSON("fix.[receipt.status,findings.#.status]", `["DONE",["fixed"]]`)
	})
	t.Run("after the reviewer of the fix has died", func(t *testing.T) {
		r := newReviewRepo(t)
		r.review("--depth quick --json", exitFindings, op.RoleReviewer)
		first := gjson.Parse(r.stdout)
		r.script = r.failing(op.RoleReviewer)
		r.review("--fix --depth quick", exitIncomplete, op.RoleFix, op.RoleReviewer)
		r.script = func(s *agenttest.Session) {
			id, _ := s.Assignment()
			ruling := op.PriorConcern{URL: first.Get("findings.0.id").Str, Status: op.PriorFixed}
			s.Call("read_source", op.ReadSource{Assignment: id, Page: 1})
			s.Call("report_findings", op.ReportFindings{Assignment: id, Findings: []op.ReportedFinding{}})
			s.Call("submit_report", op.SubmitReport{Assignment: id, Summary: "It adds now.", Prior: []op.PriorConcern{ruling}})
		}
		r.review("--fix --depth quick --json", 0, op.RoleReviewer)
		r.wantJSON("fixed.#.claim", `["Add subtracts"]`)
		record, _ := os.ReadFile(filepath.Join(r.dir, ".finecomb/loops/fix-"+first.Get("run").Str, "loop.json"))
		r.wantText(string(record), "has taken over")
	})
	t.Run("but does not pass a fix that breaks a check", func(t *testing.T) {
		r := newReviewRepo(t)
		r.write(".finecomb/config.json", `{"format":1,"checks":{"test":["git","grep","--untracked","--quiet","return a - b","calc"]}}`)
		r.review("--fix --depth quick --allow-exec", exitIncomplete, op.RoleReviewer, op.RoleFix, op.RoleReviewer)
		r.wantText(r.stdout, "do not pass: test")
	})
	t.Run("only the working tree", func(t *testing.T) {
		r := newReviewRepo(t)
		r.git("add .")
		r.review("--staged --fix --depth quick", exitFindings, op.RoleReviewer, op.RoleFix, op.RoleReviewer)
		r.wantText(r.stdout, "1 of 1 finding fixed", "lacks these fixes")
		r.git("add calc")
		r.review("--staged --depth quick", 0, op.RoleReviewer)
	})
	t.Run("and leaves open a defect in the fix", func(t *testing.T) {
		r := newReviewRepo(t)
		r.review("--depth quick", exitFindings, op.RoleReviewer)
		overflow := agenttest.Defect
		overflow.Snippet = "return a + b"
		overflow.Claim = "Add overflows"
		r.script = func(s *agenttest.Session) {
			if _, role := s.Assignment(); role == op.RoleReviewer {
				s.Work(t, overflow)
			} else {
				r.honest(s)
			}
		}
		r.review("--fix --depth quick", exitFindings, op.RoleFix, op.RoleReviewer)
		r.wantText(r.stdout, "1 of 2 findings fixed")
		r.script = r.honest
		r.review("--depth quick --json", exitFindings, op.RoleReviewer)
		r.wantJSON("findings.#.claim", `["Add overflows"]`)
	})
}

func TestReviewNamesItsSubject(t *testing.T) {
	for operand, isPull := range map[string]bool{
		"42": true, "#42": true, "acme/shop#42": true, "!7": true, "https://example.com/acme/shop/pull/42": true,
		"1234567": false, "a1b2c3d": false, "HEAD~2": false, "main..topic": false, "fix-42": false,
		"group/team/shop!7": true, "issue#42": false, "main..fix/issue#42": false,
	} {
		f := reviewFlags{agentFlags: agentFlags{jobs: 1}, failOn: op.High}
		want := op.OpenChange{Head: operand}
		if isPull {
			want = op.OpenChange{PR: operand, Source: op.SourcePRHead}
		}
		if err := f.check([]string{operand}); err != nil || !reflect.DeepEqual(f.open, want) {
			t.Errorf("%s: %+v, %v; want %+v", operand, f.open, err, want)
		}
	}
}

func TestReviewRefuses(t *testing.T) {
	enterRepo(t)
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	onlyGit := t.TempDir()
	if err := os.Symlink(git, filepath.Join(onlyGit, filepath.Base(git))); err != nil {
		t.Skip("no PATH without hosts can be built: ", err)
	}
	t.Setenv("PATH", onlyGit)
	for args, want := range map[string]string{
		"":                      "no agent is installed",
		"--agent codex":         "install codex",
		"--program tool":        "--program needs --agent",
		"--dry-run --staged":    "nothing is staged",
		"--dry-run nowhere":     `git does not know the revision "nowhere"`,
		"--dry-run --depth max": `there is no depth "max"`,
		"--fail-on block":       "critical, high, medium, low",
		"--staged HEAD":         "name one thing",
	} {
		var stdout, stderr strings.Builder
		code := run(t.Context(), strings.Fields("review "+args), strings.NewReader(""), &stdout, &stderr)
		if code != 2 || stdout.Len() > 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("review %s: exit %d, want 2 and %q:\n%s%s", args, code, want, &stdout, &stderr)
		}
	}
	if _, err := os.Stat(".git/finecomb-runs"); err == nil {
		t.Error("a refusal has left a run")
	}
}
