package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/demo"
	"github.com/finecomb/finecomb/state/op"
)

func demoCommand() *cobra.Command {
	var keep string
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Watch scripted agents review a change, prove its fix, and audit a repository",
		Example: "  finecomb demo\n  finecomb demo --keep shop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir := keep
			closing := "The repository is in " + keep + ". The audit's record is in docs/review/; " +
				"for the review, run finecomb show on the branch " + demo.Branch + "."
			if keep == "" {
				temp, err := os.MkdirTemp("", "finecomb-demo-")
				if err != nil {
					return err
				}
				defer os.RemoveAll(temp)
				dir = filepath.Join(temp, "shop")
				closing = "To look at the record afterwards, add --keep DIR."
			}
			if entries, _ := os.ReadDir(dir); len(entries) > 0 {
				return fmt.Errorf("--keep: %s is not empty", dir)
			}
			// A released program may run where Go is not installed.
			_, noGo := exec.LookPath("go")
			play := demo.Demo{Dir: dir, Out: cmd.OutOrStdout(), RunTests: noGo == nil}
			play.Review = func(agents agent.Launcher) error { return reviewInDemo(cmd, play, agents) }
			if err := play.Run(cmd.Context()); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "\n%s\n", closing)
			return nil
		},
	}
	cmd.Flags().StringVar(&keep, "keep", "", "build the sample in this new `directory`, and leave it there")
	return cmd
}

// reviewInDemo does what review --fix does, with the demo's agents in place of a host.
func reviewInDemo(cmd *cobra.Command, play demo.Demo, agents agent.Launcher) error {
	f := reviewFlags{fix: true, failOn: op.High}
	f.agentFlags = agentFlags{repo: play.Dir, launcher: agents, allowExec: play.RunTests}
	r, err := f.newRunner(cmd.Context(), cmd, nil)
	if err != nil {
		return err
	}
	printer := reviewPrinter{runPrinter: runPrinter{out: play.Out, log: play.Out}, inDemo: true}
	result, err := f.review(cmd.Context(), r, printer)
	return f.conclude(printer, result, err)
}
