// Package command runs other programs within limits of time and output.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	defaultLimit     = 10 * time.Minute
	defaultMaxOutput = 64 << 10
)

// withheld are the variables that no program inherits: the forges' tokens and our
// own, and those by which a git hook would lead it from its directory back to
// the user's checkout.
var withheld = []string{
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
	"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "FINECOMB_TOKEN",
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
}

// A Spec says what to run.
type Spec struct {
	Args      []string      // the program and its arguments; no shell reads them
	Dir       string        // where it runs, and where a relative program path starts
	Limit     time.Duration // 10 minutes unless positive
	MaxOutput int           // bytes of output to keep; 64 KiB unless positive
	Input     string        // its standard input, which it need not read
	// MaxStdout, if positive, keeps standard output apart, up to this many bytes.
	MaxStdout int
}

// A Result says how a program ended.
type Result struct {
	ExitCode int // -1 if it was stopped or died of a signal
	// Output is standard output and standard error, as valid UTF-8. Of a long
	// one it is the start and the end, around a line that says how much was cut.
	Output   string
	TimedOut bool // it was stopped at the spec's limit
	// Stdout is standard output if the spec keeps it apart, and then Output is
	// standard error alone. StdoutCut says that it was too long, and is cut likewise.
	Stdout    string
	StdoutCut bool
}

// Run runs a program to its end, with no token, and then kills what it left
// running. It fails only if the program cannot start: one
// that is stopped because ctx ended has exit code -1.
func Run(ctx context.Context, spec Spec) (Result, error) {
	if len(spec.Args) == 0 || spec.Args[0] == "" {
		return Result{}, errors.New("the command names no program")
	}
	// Starting in a missing directory would be reported as a missing program.
	if _, err := os.Stat(cmp.Or(spec.Dir, ".")); err != nil {
		return Result{}, fmt.Errorf("start %s: %w", spec.Args[0], err)
	}
	limited, cancel := context.WithTimeout(ctx, cmp.Or(max(spec.Limit, 0), defaultLimit))
	defer cancel()

	output := &clip{limit: cmp.Or(max(spec.MaxOutput, 0), defaultMaxOutput)}
	cmd := exec.CommandContext(limited, spec.Args[0], spec.Args[1:]...)
	cmd.Dir = spec.Dir
	cmd.Stdout = output
	cmd.Stderr = output
	stdout := &clip{limit: max(spec.MaxStdout, 0)}
	if stdout.limit > 0 {
		cmd.Stdout = stdout
	}
	if spec.Input != "" {
		cmd.Stdin = strings.NewReader(spec.Input)
	}
	cmd.Env = slices.DeleteFunc(cmd.Environ(), isWithheld)
	cmd.WaitDelay = time.Second // a child can outlive the program and hold its output open
	Detach(cmd)
	stopped := false
	kill := cmd.Cancel
	cmd.Cancel = func() error {
		stopped = true // Wait returns only after this function has
		return kill()
	}
	if err := cmd.Start(); err != nil {
		return Result{}, fmt.Errorf("start %s: %w", spec.Args[0], err)
	}
	release := guard(cmd.Process)
	_ = cmd.Wait() // the process's state says it all
	release()

	res := Result{ExitCode: cmd.ProcessState.ExitCode(), Output: output.String(), Stdout: stdout.String(), StdoutCut: stdout.cut() > 0}
	if stopped {
		res.ExitCode = -1
		res.TimedOut = ctx.Err() == nil
	}
	return res, nil
}

func isWithheld(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains(withheld, strings.ToUpper(name)) // as Windows compares them
}
