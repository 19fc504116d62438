package run

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/command"
	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/op"
)

// This file runs the review program whose output a lens turns into findings.

const (
	// programLimit is below the time at which hosts give up on a call.
	programLimit     = 4 * time.Minute
	maxProgramOutput = 48 << 10
)

// Program returns the command of a lens's program, or why it may not run.
func (d *Draft) Program(name op.Lens) (args []string, whyNot string) {
	if !d.Trusted() {
		return nil, untrustedCode
	}
	args, err := config.Resolve(d.engine.Repo.Root, d.engine.AllowExec, config.Reviewer(name))
	if err != nil {
		return nil, config.Reason(err)
	}
	return args, ""
}

// runProgram runs a lens's program in the run's worktree, and keeps its output or its failure.
func (d *Draft) runProgram(ctx context.Context, name op.Lens) {
	args, failure := d.Program(name)
	if failure == "" {
		d.Context.ACR, failure = d.programOutput(ctx, args)
	}
	if failure != "" {
		d.ProgramFailure = failure
		d.Note("%s failed, so this run cannot be clean: %s", name, failure)
	}
}

// programOutput goes by acr's rules: exit 0 is clean, and 1 means findings.
func (d *Draft) programOutput(ctx context.Context, args []string) (output, failure string) {
	if err := d.engine.addWorktree(ctx, &d.Header); err != nil {
		return "", err.Error()
	}
	// Without -l, acr posts its findings. One that is there already may be a wrapper's own.
	args = append(args, "-l", "--base", d.BaseSHA)
	res, err := command.Run(ctx, command.Spec{Args: args, Dir: d.Worktree, Limit: programLimit, MaxOutput: maxProgramOutput})
	switch {
	case err != nil:
		return "", err.Error()
	case res.TimedOut:
		return "", fmt.Sprintf("it did not finish in %v", programLimit)
	case res.ExitCode == 1:
		return cmp.Or(strings.TrimSpace(res.Output), "(it exited with 1, and printed nothing)"), ""
	case res.ExitCode != 0:
		return "", fmt.Sprintf("it exited with %d: %s", res.ExitCode, inert.Clip(inert.Line(res.Output), 200))
	}
	return "", ""
}
