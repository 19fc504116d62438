package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/state/op"
)

// runFlags are the flags of run.
type runFlags struct {
	// What to run: the audit, a change, or else one role on one block.
	audit, all   bool
	change, post bool
	open         op.OpenChange
	one          op.PromptForRole

	// How to run it.
	agentFlags
	allowDirty bool
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run BLOCK ROLE | --audit | --change [PR]",
		Short: "Review with headless agents, and no model as the lead",
		Long: `Give each assignment to a fresh headless agent that has only its role's tools:
one role on one block, or all that an audit or a change review needs next.
After any stop, running it again goes on, and keeps what was filed.

The exit code is 0 when done or at a block boundary, 1 if an agent failed, 2 on
a refusal, 3 if spend could not be journalled, 4 on a dirty tree, 5 if a person
is needed and 6 at the budget. With BLOCK ROLE, an agent's own code is passed on.`,
		Example: `  finecomb run H1 hunter --agent claude
  finecomb run --audit --agent codex --budget 20M
  finecomb run --change 42 --depth standard --budget 5usd --post`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.check(cmd, args); err != nil {
				return err
			}
			ctx, kill, release := stopOnSignal(cmd.Context())
			defer release()
			printer := f.printer(cmd)
			printer.showLeadSteps = f.audit
			err := f.run(ctx, cmd, printer, kill)
			return printer.explain(runner.Interrupted(ctx, err))
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.audit, "audit", false, "follow the audit to the end of a block")
	flags.BoolVar(&f.all, "all", false, "with --audit, go on past each block")
	flags.BoolVar(&f.change, "change", false, "review this branch, or the pull request PR")
	flags.BoolVar(&f.post, "post", false, "with --change PR, post the review")
	flags.StringVar(&f.open.Base, "base", "", "with --change, the `BRANCH` or commit to compare with")
	flags.StringVar((*string)(&f.open.Depth), "depth", "", "with --change, the `DEPTH`: quick, standard, deep or panel; default the config's, else panel")
	flags.StringVar(&f.open.Focus, "focus", "", "with --change, a review `TYPE` such as security, or free text")
	flags.BoolVar(&f.open.SinceLast, "since-last", false, "with --change, review only what is new since the last run")
	flags.IntVar(&f.one.Round, "round", 0, "with BLOCK ROLE, the fix round `N`")
	flags.StringVar(&f.one.Diff, "diff", "", "with BLOCK fixreview, the `RANGE` to review")
	flags.StringVar(&f.one.Scope, "scope", "", "with BLOCK fixreview, the `LABEL` of this reviewer's half")
	flags.BoolVar(&f.one.Restart, "restart", false, "with BLOCK ROLE, redo finished work")
	flags.BoolVar(&f.allowDirty, "allow-dirty", false, "fix, and review fixes, beside uncommitted work")
	f.addTo(cmd, agent.Claude)
	cmd.MarkFlagsMutuallyExclusive("audit", "change")
	return cmd
}

// check reads the operands, and refuses a flag that would do nothing.
func (f *runFlags) check(cmd *cobra.Command, args []string) error {
	single := !f.audit && !f.change
	switch {
	case single && len(args) == 2:
		f.one.Block = args[0]
		f.one.Role = op.Role(args[1])
	case f.change && len(args) == 1:
		f.open.Mode = op.ModeReview
		f.open.PR = args[0]
	case single || len(args) > 0:
		return errors.New("run takes BLOCK ROLE, or --audit, or --change [PR]")
	}
	flagApplies := map[string]bool{
		"all":        f.audit,
		"post":       f.open.PR != "",
		"base":       f.change,
		"since-last": f.change,
		"depth":      f.change,
		"focus":      f.change,
		"round":      single,
		"diff":       single,
		"scope":      single,
		"restart":    single,
	}
	for name, applies := range flagApplies {
		if cmd.Flags().Changed(name) && !applies {
			return fmt.Errorf("--%s does nothing here: %s", name, cmd.Flag(name).Usage)
		}
	}
	if single && !op.Known(f.one.Role) {
		return fmt.Errorf("unknown role %q; the roles are %v", f.one.Role, f.one.Role.Values())
	}
	return f.checkLimits()
}

func (f *runFlags) run(ctx context.Context, cmd *cobra.Command, printer runPrinter, kill <-chan struct{}) error {
	r, err := f.newRunner(ctx, cmd, kill)
	if err != nil {
		return err
	}
	r.AllowDirty = f.allowDirty
	r.OnEvent = printer.event
	if err := f.useHost(ctx, r); err != nil {
		return err
	}

	return r.Do(func() error {
		switch {
		case f.audit:
			return r.Audit(ctx, f.all)
		case f.change:
			result, err := r.Change(ctx, f.open, f.post)
			if result.Run == "" {
				return err
			}
			return cmp.Or(printer.changeResult(result), err)
		}
		return r.One(ctx, f.one)
	})
}
