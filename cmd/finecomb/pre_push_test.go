package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent/agenttest"
	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

// hookT takes a worker's complaints in a process that runs no test.
type hookT struct{ testing.TB }

func (hookT) Errorf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

var changedFile = regexp.MustCompile(`\b[a-z]+\.(txt|go)\b`)

// scriptedPrePush is a program that git can start: pre-push, with a script for
// its agents. Each reviewer says which files it was served, and files the defect if that was among them.
func scriptedPrePush() {
	launcher := agenttest.Launcher{Server: server.Options{Repos: []string{"."}}, Script: func(s *agenttest.Session) {
		id, _ := s.Assignment()
		diff := s.Call("read_source", op.ReadSource{Assignment: id, Page: 1}).Text
		fmt.Fprintf(os.Stderr, "served %s\n", slices.Compact(slices.Sorted(slices.Values(changedFile.FindAllString(diff, -1)))))
		if strings.Contains(diff, agenttest.Defect.Snippet) {
			s.Work(hookT{}, agenttest.Defect)
		} else {
			s.Work(hookT{})
		}
	}}
	root := &cobra.Command{SilenceErrors: true, SilenceUsage: true}
	root.AddGroup(&cobra.Group{ID: "review"})
	root.AddCommand(prePushCommand(launcher))
	root.SetArgs(append([]string{"pre-push", "--depth", "quick"}, os.Args[1:]...))
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A pushRepo has a remote, and the hook.
type pushRepo struct{ *reviewRepo }

func newPushRepo(t *testing.T) pushRepo {
	t.Parallel()
	r := pushRepo{&reviewRepo{t: t, dir: t.TempDir()}}
	remote := t.TempDir()
	r.git("init --quiet --template= --initial-branch=main")
	r.git("init --quiet --template= --bare " + remote)
	r.git("remote add origin " + remote)
	r.write(".git/hooks/pre-push", "#!/bin/sh\nexec scripted-pre-push \"$@\"\n")
	if err := os.Chmod(filepath.Join(r.dir, ".git/hooks/pre-push"), 0o755); err != nil {
		t.Fatal(err)
	}
	r.commit("first.txt")
	return r
}

// commit adds a file, which has the defect if it is the defect's.
func (r pushRepo) commit(path string) {
	text := "Some words.\n"
	if path == agenttest.Defect.File {
		text = agenttest.DefectSource
	}
	r.write(path, text)
	r.git("add " + path)
	r.git("commit --quiet --message change")
}

// push runs git push, and checks whether it went through and what each review was served.
func (r pushRepo) push(args string, wantPushed bool, wantServed ...string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "git", strings.Fields("push origin "+args)...)
	cmd.Dir = r.dir
	out, err := cmd.CombinedOutput()
	var served []string
	for _, match := range regexp.MustCompile(`served \[(.*)\]`).FindAllStringSubmatch(string(out), -1) {
		served = append(served, match[1])
	}
	if (err == nil) != wantPushed || !slices.Equal(served, wantServed) {
		r.t.Fatalf("push %s: %v after reviews of %q, want %q\n%s", args, err, served, wantServed, out)
	}
	return string(out)
}

func TestPrePushReviewsWhatIsPushedAndNotTheCheckout(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	r := newPushRepo(t)
	r.commit("second.txt")
	r.push("main", true, "first.txt second.txt")

	r.git("switch --quiet --create topic")
	r.commit(agenttest.Defect.File)
	r.git("switch --quiet main")
	r.commit("third.txt")
	r.write("uncommitted.txt", "Not pushed.\n")
	r.wantText(r.push("main topic", false, "third.txt", "calc.go"), agenttest.Defect.Claim, "refs/heads/topic", "--no-verify")
	r.push("main", true) // it has just been reviewed
}

func TestPrePushOfStacksTagsAndDeletions(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	r := newPushRepo(t)
	r.push("--no-verify main main:old", true)
	r.git("tag --annotate --message release v1")
	r.git("tag file HEAD:first.txt")
	r.git("notes add --message remark")
	r.push("v1 file :old main:new refs/notes/commits", true)

	r.git("switch --quiet --create lower")
	r.commit("lower.txt")
	r.git("switch --quiet --create upper")
	r.commit("upper.txt")
	r.git("tag --annotate --message release v2")
	r.push("upper v2 lower", true, "lower.txt", "upper.txt")

	// A tag is all that carries this commit.
	r.git("switch --quiet --detach main")
	r.commit(agenttest.Defect.File)
	r.git("tag --annotate --message release v3")
	r.push("v3", false, "calc.go")
}

func TestPrePushAfterARebaseOrAMerge(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	r := newPushRepo(t)
	r.git("branch topic")
	r.commit("theirs.txt")
	r.commit("others.txt")
	r.git("switch --quiet topic")
	r.commit("mine.txt")
	r.push("--no-verify main topic topic:merged", true)

	r.git("switch --quiet merged")
	r.git("merge --quiet --no-edit main")
	r.commit("later.txt")
	r.wantText(r.push("merged", true, "later.txt mine.txt"), "also holds 1 commit")

	r.git("switch --quiet topic")
	r.git("rebase --quiet main")
	r.push("--force topic", true, "mine.txt")
}

func TestPrePushRefusesOtherInput(t *testing.T) {
	var out strings.Builder
	if code := run(t.Context(), []string{"pre-push"}, strings.NewReader("refs/heads/main\n"), &out, &out); code != 2 {
		t.Errorf("the exit code is %d", code)
	}
	says(t, out.String(), "is not what git tells a pre-push hook")
}
