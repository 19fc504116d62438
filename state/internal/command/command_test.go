package command

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func needUnix(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs a Unix shell")
	}
}

func sh(script string) []string { return []string{"sh", "-c", script} }

func TestRun(t *testing.T) {
	needUnix(t)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "local"), []byte("#!/bin/sh\necho here\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range append([]string{"KEPT"}, withheld...) {
		t.Setenv(name, "value")
	}
	for name, test := range map[string]struct {
		spec Spec
		want Result
	}{
		"both streams": {Spec{Args: sh("echo out; echo err >&2; exit 3")}, Result{ExitCode: 3, Output: "out\nerr\n"}},
		"no shell":     {Spec{Args: []string{"echo", "$KEPT; *"}}, Result{Output: "$KEPT; *\n"}},
		"no input":     {Spec{Args: []string{"cat"}}, Result{}},
		"directory":    {Spec{Args: []string{"./local"}, Dir: dir}, Result{Output: "here\n"}},
		"no token": {
			Spec{Args: sh("echo $KEPT $GH_TOKEN $GITHUB_TOKEN $GH_ENTERPRISE_TOKEN $GITHUB_ENTERPRISE_TOKEN $FINECOMB_TOKEN $GIT_DIR" +
				" $GITLAB_TOKEN $GITLAB_ACCESS_TOKEN")},
			Result{Output: "value\n"},
		},
		"input and answer": {
			Spec{Args: sh("cat; echo err >&2"), Input: "asked\n", MaxStdout: 6},
			Result{Output: "err\n", Stdout: "asked\n"},
		},
		"long answer":  {Spec{Args: []string{"echo", "012345"}, MaxStdout: 6}, Result{Stdout: "012\n[1 bytes cut]\n45\n", StdoutCut: true}},
		"unread input": {Spec{Args: []string{"true"}, Input: strings.Repeat("x", 1<<20)}, Result{}},
		"signal":       {Spec{Args: sh("kill -9 $$")}, Result{ExitCode: -1}},
		"limit":        {Spec{Args: sh("sleep 600"), Limit: 200 * time.Millisecond}, Result{ExitCode: -1, TimedOut: true}},
		"long output":  {Spec{Args: []string{"echo", "0123456789"}, MaxOutput: 6}, Result{Output: "012\n[5 bytes cut]\n89\n"}},
	} {
		if got, err := Run(t.Context(), test.spec); err != nil || got != test.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, test.want)
		}
	}
}

func TestRunSaysWhyItCannotStart(t *testing.T) {
	for want, spec := range map[string]Spec{
		"names no program": {},
		"no-such-program":  {Args: []string{"no-such-program"}},
		"no-such-dir":      {Args: []string{"git"}, Dir: filepath.Join(t.TempDir(), "no-such-dir")},
	} {
		if _, err := Run(t.Context(), spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

// The child holds a pipe open, so reading the pipe ends only once it is dead.
func TestRunLeavesNoChild(t *testing.T) {
	needUnix(t)
	for ending, want := range map[string]Result{"exit 0": {}, "wait": {ExitCode: -1}} {
		pipe := filepath.Join(t.TempDir(), "pipe")
		if err := exec.CommandContext(t.Context(), "mkfifo", pipe).Run(); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		closed := make(chan error)
		go func() {
			file, err := os.Open(pipe)
			if err == nil {
				defer file.Close()
				if ending == "wait" {
					_, _ = file.Read(make([]byte, 1)) // the child has started
					cancel()
				}
				_, err = io.ReadAll(file)
			}
			closed <- err
		}()
		got, err := Run(ctx, Spec{Args: sh("exec >pipe 2>&1; sleep 6000 & echo; " + ending), Dir: filepath.Dir(pipe)})
		if err != nil || got != want {
			t.Errorf("%s: got %+v, %v; want %+v", ending, got, err, want)
		}
		if err := <-closed; err != nil {
			t.Error(err)
		}
		cancel()
	}
}

func TestClipIsTheSameHoweverItIsWritten(t *testing.T) {
	for text, want := range map[string]string{
		"abcäef":       "abcäef",
		"abcdefgh":     "abc\n[1 bytes cut]\nefgh",
		"abä-----äxyz": "ab?\n[7 bytes cut]\n?xyz",
	} {
		for size := 1; size <= len(text); size++ {
			c := &clip{limit: 7}
			for rest := text; rest != ""; rest = rest[min(size, len(rest)):] {
				_, _ = io.WriteString(c, rest[:min(size, len(rest))])
			}
			if got := c.String(); got != want {
				t.Errorf("%q in pieces of %d: got %q, want %q", text, size, got, want)
			}
		}
	}
}
