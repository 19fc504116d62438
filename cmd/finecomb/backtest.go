package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/backtest"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

func backtestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backtest",
		Short: "Measure what a review would have caught in this repository's past",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(backtestCasesCommand(), backtestRunCommand(), backtestScoreCommand())
	return cmd
}

// defaultCaseLines is the default of --max-lines for each kind of case.
var defaultCaseLines = map[string]int{"commit": 1000, "range": 4000, "tree": 5000}

func backtestCasesCommand() *cobra.Command {
	var req op.MineCases
	var out, repo string
	var count int
	cmd := &cobra.Command{
		Use:   "cases --out DIR",
		Short: "Mine the history for defects that were later fixed",
		Long: `Find past changes that hold defects which were later fixed. Write a sealed
checkout of each, from which no fix can be read, and keep the answers apart.
Running it again with the same DIR adds cases with other defects.`,
		Example: `  finecomb backtest cases --out ../past
  finecomb backtest cases --out ../past --kind range --min-lines 3000 --paths src --count 2`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			set, err := backtest.OpenSet(out)
			if err != nil {
				return err
			}
			workspace, err := state.Open(cmd.Context(), cmp.Or(repo, "."), state.Options{})
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("max-lines") {
				req.MaxLines = defaultCaseLines[req.Kind]
			}
			return set.AddCases(cmd.Context(), workspace, req, count, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "write the cases into `DIR`, outside the repository")
	flags.StringVar(&req.Kind, "kind", "commit",
		"the `KIND` of case: commit, range (many commits, squashed) or tree (for an audit)")
	flags.IntVar(&count, "count", 5, "write up to `N` cases")
	flags.IntVar(&req.MinLines, "min-lines", 0, "a case has at least `N` changed lines; for a tree, lines to audit")
	flags.IntVar(&req.MaxLines, "max-lines", 0,
		"and at most `N`; default 1000 for a commit, 4000 for a range, 5000 for a tree")
	flags.IntVar(&req.MinDefects, "min-defects", 1, "a case has at least `N` known defects")
	flags.StringArrayVar(&req.Paths, "paths", nil, "keep to the files of this git `PATHSPEC`; repeatable")
	flags.IntVar(&req.Back, "back", 3000, "mine the last `N` commits of the first-parent line")
	flags.StringVar(&repo, "repo", "", "mine the repository that holds `DIR`")
	_ = cmd.MarkFlagRequired("out") // fails only for a flag that does not exist
	return cmd
}

func backtestRunCommand() *cobra.Command {
	var host backtestHost
	var opts backtest.RunOptions
	cmd := &cobra.Command{
		Use:   "run DIR",
		Short: "Review the cases, in several ways",
		Long: `Have each arm review its own copy of each case. An arm is plain (one agent, told
only to review carefully), a depth of change review, or audit (plan and hunters,
for a tree). It may carry a label, as standard:v2, and audit a block size, as
audit:block=1500. After any stop, running it again goes on.

With --host shell it starts no agent. It prints the jobs that wait for one, a
prompt a line, and exits. Hand each to a fresh agent, and run it again.`,
		Example: `  finecomb backtest run ../past --arms plain,standard,deep --budget 20usd
  finecomb backtest run ../past --host shell --cases case-01,case-02`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return host.do(cmd, args[0], func(ctx context.Context, set backtest.Set, agents backtest.Agents) error {
				return set.Run(ctx, agents, opts)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&opts.Arms, "arms", []string{"plain", "standard", "audit"},
		"the `ARMS`: plain, quick, standard, deep, panel or audit")
	flags.StringSliceVar(&opts.Cases, "cases", nil, "only these `CASES`")
	flags.BoolVar(&opts.Restart, "restart", false, "with --host shell, replace the jobs that were begun and not finished")
	flags.IntVar(&host.jobs, "jobs", 2, "run `N` agents of a review at once")
	host.addTo(cmd)
	return cmd
}

func backtestScoreCommand() *cobra.Command {
	host := backtestHost{jobs: 1}
	var cases, arms []string
	cmd := &cobra.Command{
		Use:   "score DIR",
		Short: "Have a judge match findings to fixes, and print how each arm did",
		Long: `Have a judge match each case's findings to its known defects, without knowing
their arms, and print how each arm did. Only findings that are new are judged.

With --host shell it prints the judges' jobs, a prompt a line, until all are done.`,
		Example: `  finecomb backtest score ../past
  finecomb backtest score ../past --host shell --arms plain,standard:v2`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return host.do(cmd, args[0], func(ctx context.Context, set backtest.Set, agents backtest.Agents) error {
				return set.Score(ctx, agents, cases, arms)
			})
		},
	}
	cmd.Flags().StringSliceVar(&arms, "arms", nil, "only these `ARMS`")
	cmd.Flags().StringSliceVar(&cases, "cases", nil, "only these `CASES`")
	host.addTo(cmd)
	return cmd
}

// shellHost stands for any agents that have a shell, and that someone else starts.
const shellHost = "shell"

// backtestHost holds the flags that say who reviews and judges.
type backtestHost struct {
	config agent.Config
	budget runner.Budget
	jobs   int
}

func (h *backtestHost) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&h.config.Host, "host", agent.Claude, "the `HOST` to run: claude, codex, or shell to print the jobs")
	flags.StringVar(&h.config.Program, "program", "", "the host's `PATH`, if it is not on the PATH")
	flags.StringVar(&h.config.Model, "model", "", "the `MODEL` to use; default the host's")
	flags.StringArrayVar(&h.config.Args, "agent-arg", nil, "a further `ARGUMENT` for the host; repeatable")
	flags.Var(&h.budget, "budget", "stop this call at this `SPEND`: dollars as 5usd, or tokens as 2M")
}

// check refuses an unknown host, and a flag that would do nothing.
func (h *backtestHost) check(cmd *cobra.Command) error {
	idle := []string{"restart"}
	switch h.config.Host {
	case shellHost:
		idle = []string{"program", "model", "agent-arg", "budget", "jobs"}
	case agent.Claude, agent.Codex:
	default:
		return fmt.Errorf("unknown host %q: use claude, codex or shell", h.config.Host)
	}
	for _, name := range idle {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s does nothing with --host %s", name, h.config.Host)
		}
	}
	if h.jobs < 1 {
		return errors.New("--jobs must be at least 1")
	}
	return checkBudget(h.config.Host, h.budget)
}

// A backtestStep is run or score.
type backtestStep func(context.Context, backtest.Set, backtest.Agents) error

// do runs a step on the set in dir. All its agents share one budget.
func (h *backtestHost) do(cmd *cobra.Command, dir string, step backtestStep) error {
	if err := h.check(cmd); err != nil {
		return err
	}
	set, err := backtest.OpenSet(dir)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, kill, release := stopOnSignal(cmd.Context())
	defer release()
	printer := runPrinter{out: cmd.OutOrStdout(), log: cmd.ErrOrStderr()}
	account := &runner.Account{Budget: h.budget}

	newRunner := func(ctx context.Context, checkout string) (*runner.Runner, error) {
		flags := serverFlags{repos: []string{checkout}, pageBytes: op.DefaultPageBytes}
		server, err := flags.server(cmd)
		if err != nil {
			return nil, err
		}
		r, err := runner.New(ctx, server.Tools())
		if err != nil || h.config.Host == shellHost {
			return r, err
		}
		r.Account = account
		r.Jobs = h.jobs
		r.Kill = kill
		r.OnEvent = printer.event
		if err := r.UseHost(ctx, h.config, false); err != nil {
			// No other review would fare better.
			return nil, &runner.StopError{Code: int(tools.Refused), Message: "error: " + err.Error()}
		}
		return r, nil
	}
	err = step(ctx, set, backtest.Agents{Runner: newRunner, Program: self, Out: printer.out, Log: printer.log})
	if spent := account.Spent(); spent.Agents > 0 {
		printer.logf("Spent: %s.", spent)
	}
	err = runner.Interrupted(ctx, err)
	if _, stopped := errors.AsType[*runner.StopError](err); stopped {
		return printer.explain(err)
	}
	return err
}
