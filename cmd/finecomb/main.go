// Finecomb is an MCP server that runs code review for coding agents. Run
// finecomb help for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/shell"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/state"
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector(struct{}{})
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

const rootHelp = `Code review by your coding agent, with evidence.

  finecomb review                       review this branch, with Claude Code or Codex
  finecomb review --fix --allow-exec    also reproduce, fix and prove what it finds
  finecomb show                         read the result again
  finecomb connect claude               let your agent review, and audit, over MCP
  finecomb demo                         watch all that on a sample, without a model`

// rootCommand returns finecomb with all its commands.
func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "finecomb",
		Short:         "Run code review for coding agents, over MCP or from a shell",
		Long:          rootHelp,
		Version:       state.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		reviewCommand(nil),
		prePushCommand(nil),
		serveCommand(),
		callCommand(),
		tokenCommand(),
		connectCommand(),
		doctorCommand(),
		runCommand(),
		gateCommand(),
		backtestCommand(),
		demoCommand(),
		versionCommand(),
	)
	shell.AddTo(root)
	root.SetVersionTemplate("finecomb {{.Version}}\n")
	return root
}

// run carries out a command line, and returns its exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if code, ok := errors.AsType[shell.ExitError](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprintf(stderr, "error: %s\nSee: %s --help\n", term.Text(strings.TrimSpace(err.Error())), cmd.CommandPath())
		// The usual code would block every stop, for a fault that the agent cannot mend.
		if cmd.Name() == "gate" && slices.Contains(args, "--hook") {
			return hookFailed
		}
		return 2
	}
	return 0
}
