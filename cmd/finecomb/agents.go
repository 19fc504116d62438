package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/state/op"
)

// agentFlags say how run and review start their agents.
type agentFlags struct {
	repo      string
	host      agent.Config
	budget    runner.Budget
	jobs      int
	maxTurns  int
	allowExec bool
	dryRun    bool
	// launcher, if set, takes the place of any host.
	launcher agent.Launcher
}

// addTo declares the flags. With "" as defaultHost, an installed one is looked for.
func (f *agentFlags) addTo(cmd *cobra.Command, defaultHost string) {
	hostUsage := "the `HOST` to run: claude or codex"
	if defaultHost == "" {
		hostUsage += "; default the first that is installed"
	}
	flags := cmd.Flags()
	flags.StringVar(&f.host.Host, "agent", defaultHost, hostUsage)
	flags.StringVar(&f.host.Program, "program", "", "the host's `PATH`, if it is not on the PATH")
	flags.StringVar(&f.host.Model, "model", "", "the `MODEL` to use; default the host's")
	flags.StringArrayVar(&f.host.Deny, "deny", nil, "a `RULE` of what agents may not do, such as 'Bash(curl:*)'; repeatable")
	flags.StringArrayVar(&f.host.Args, "agent-arg", nil, "a further `ARGUMENT` for the host; repeatable")
	flags.IntVar(&f.jobs, "jobs", 2, "run `N` agents at once")
	flags.IntVar(&f.maxTurns, "max-turns", 0, "cap each agent at `N` turns; default 110 for a hunter, else 330")
	flags.Var(&f.budget, "budget", "stop at this `SPEND`: dollars as 5usd, or tokens as 2M")
	flags.BoolVar(&f.allowExec, "allow-exec", false, "run the programs that .finecomb/config.json names")
	flags.BoolVar(&f.dryRun, "dry-run", false, "give the estimate, and start no agent")
	flags.StringVar(&f.repo, "repo", "", "work on the repository that holds `DIR`")
}

// checkLimits refuses limits that cannot be kept.
func (f *agentFlags) checkLimits() error {
	if f.jobs < 1 || f.maxTurns < 0 {
		return errors.New("--jobs and --max-turns must be at least 1")
	}
	return checkBudget(f.host.Host, f.budget)
}

// checkBudget refuses a budget that a host cannot be held to.
func checkBudget(host string, budget runner.Budget) error {
	if host == agent.Codex && budget.Dollars > 0 {
		return errors.New("codex reports no cost; give --budget in tokens, such as 2M")
	}
	return nil
}

func (f *agentFlags) printer(cmd *cobra.Command) runPrinter {
	return runPrinter{out: cmd.OutOrStdout(), log: cmd.ErrOrStderr(), repo: f.repo, budget: f.budget}
}

// newRunner returns a runner that has no host yet.
func (f *agentFlags) newRunner(ctx context.Context, cmd *cobra.Command, kill <-chan struct{}) (*runner.Runner, error) {
	flags := serverFlags{repos: []string{cmp.Or(f.repo, ".")}, pageBytes: op.DefaultPageBytes, allowExec: f.allowExec}
	server, err := flags.server(cmd)
	if err != nil {
		return nil, err
	}
	r, err := runner.New(ctx, server.Tools())
	if err != nil {
		return nil, err
	}
	r.Account.Budget = f.budget
	r.Jobs = f.jobs
	r.MaxTurns = f.maxTurns
	r.DryRun = f.dryRun
	r.Kill = kill
	return r, nil
}

// useHost gives a runner its host, unless this is a dry run.
func (f *agentFlags) useHost(ctx context.Context, r *runner.Runner) (err error) {
	switch {
	case f.dryRun || f.launcher != nil:
		r.Launcher = f.launcher
		return nil
	case f.host.Host == "" && f.host.Program != "":
		return errors.New("--program needs --agent, to say which host it is")
	case f.host.Host == "":
		f.host.Host, err = agent.Installed()
	}
	if err := cmp.Or(err, f.checkLimits()); err != nil {
		return err
	}
	return r.UseHost(ctx, f.host, f.allowExec)
}

// stopOnSignal returns a context that the first signal ends, with that signal
// as its cause, and a channel that the second closes.
func stopOnSignal(parent context.Context) (ctx context.Context, kill <-chan struct{}, release func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	signals := make(chan os.Signal, 2)
	again := make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		if first, ok := (<-signals).(syscall.Signal); ok {
			cancel(agent.SignalError{Signal: first})
		}
		<-signals
		close(again)
	}()
	return ctx, again, func() {
		signal.Stop(signals)
		close(signals)
		cancel(nil)
	}
}
