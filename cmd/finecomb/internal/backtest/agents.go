package backtest

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hint"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/state/op"
)

// Agents says who does the reviewing and the judging.
type Agents struct {
	// Runner returns a runner for a checkout. If that has no Launcher, jobs are
	// printed for agents that someone else starts.
	Runner func(ctx context.Context, checkout string) (*runner.Runner, error)
	// Program is the absolute path by which such an agent calls finecomb.
	Program string
	// Out gets the jobs, one a line, or the scores. Log gets the progress.
	Out io.Writer
	Log io.Writer
}

// stayInside ends every reviewer's prompt. A checkout is sealed, but a shell is not.
const stayInside = "Read nothing outside that directory, and do not use the network."

// printJob prints a prompt as one line. A job's line is the same in every call.
func (a Agents) printJob(prompt string) error {
	_, err := fmt.Fprintln(a.Out, term.Line(prompt))
	return err
}

func (a Agents) logf(format string, args ...any) {
	fmt.Fprintln(a.Log, term.Line(fmt.Sprintf(format, args...)))
}

// workerPrompt is an assignment's dispatch, for an agent that has only a shell.
func (a Agents) workerPrompt(work op.AssignmentInfo, checkout string) string {
	call := fmt.Sprintf("%s call --repo %s --role %s", hint.Quote(a.Program), hint.Quote(checkout), work.Role)
	shell := "Use the shell for nothing but these calls."
	if work.Role.Agent(work.Agent).Runs {
		shell = stayInside
	}
	return fmt.Sprintf("%s . Here, call every finecomb tool as: %s TOOL 'JSON' "+
		"(- in place of the JSON reads it from standard input; --help describes the tool). The repository is %s. %s",
		work.Dispatch, call, hint.Quote(checkout), shell)
}

// stopsAll reports whether an error of one review or case must end the whole call:
// the budget, a signal or a failed agent, since a spent quota would fail the next too.
func stopsAll(ctx context.Context, err error) bool {
	_, stopped := errors.AsType[*runner.StopError](err)
	return stopped || ctx.Err() != nil
}
