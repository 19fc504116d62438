package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/checks"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/host"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/state"
)

func connectCommand() *cobra.Command {
	var (
		opts              host.Options
		repo              string
		printOnly, remove bool
	)
	cmd := &cobra.Command{
		Use:   "connect " + strings.Join(host.Names(), "|"),
		Short: "Add finecomb to a host's configuration for this project",
		Long: `Add finecomb to a host's configuration for this project. Everything else in its
files stays as it is, and running it again brings finecomb's part up to date. The
files name no path, so they can be committed; finecomb must be on the PATH.

Every host but Codex also gets a subagent for each role, and the skill finecomb.
Claude Code, Codex and Gemini CLI run unasked the tools that need no person's word.

With --allow-exec, findings and fixes can be proven by running tests. If
.finecomb/config.json has no checks, it gets those of a Go, Cargo, npm or
pytest project.`,
		Example: `  finecomb connect claude
  finecomb connect codex --allow-exec
  finecomb connect vscode --print
  finecomb connect cursor --remove`,
		ValidArgs: host.Names(),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("connect needs one host: %s", strings.Join(host.Names(), ", "))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := host.Lookup(args[0])
			if err != nil {
				return err
			}
			if printOnly {
				return printSample(cmd, h, opts)
			}
			w, err := state.Open(cmd.Context(), cmp.Or(repo, "."), state.Options{})
			if err != nil {
				return err
			}
			if remove {
				return disconnect(cmd, h, w)
			}
			return connect(cmd, h, w, opts)
		},
	}
	cmd.Flags().StringVar(&repo, "repo", "", "work on the repository that holds `DIR`")
	cmd.Flags().BoolVar(&opts.AllowExec, "allow-exec", false, "let the server run the programs that .finecomb/config.json names")
	cmd.Flags().BoolVar(&printOnly, "print", false, "print finecomb's part of each file, and write nothing")
	cmd.Flags().BoolVar(&remove, "remove", false, "take out what connect added")
	cmd.MarkFlagsMutuallyExclusive("remove", "print")
	cmd.MarkFlagsMutuallyExclusive("remove", "allow-exec")
	return cmd
}

func connect(cmd *cobra.Command, h host.Host, w *state.Workspace, opts host.Options) error {
	before := h.Inspect(cmd.Context(), w).Launch
	changed, err := h.Connect(cmd.Context(), w, opts)
	if err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	var out, warnings term.Page
	if opts.AllowExec {
		wrote, err := checks.Configure(cmd.Context(), w)
		if err != nil {
			warnings.Linef("warning: no checks were added: %v", err)
		} else if wrote {
			changed = append(changed, checks.Path)
		}
	}
	for _, path := range changed {
		out.Linef("wrote %s", path)
	}
	if len(changed) == 0 {
		out.Linef("%s is connected already; nothing was changed.", h.Title)
	}
	if opts.AllowExec {
		listChecks(cmd.Context(), w, &out, &warnings)
	}
	out.Linef("%s", h.Next)

	after := h.Inspect(cmd.Context(), w)
	if before.Command != "" && after.Launch.Command != before.Command {
		warnings.Linef("warning: the command %q is not on every machine, and was replaced with finecomb.", before.Command)
	}
	for _, fault := range after.Faults {
		warnings.Linef("warning: %s. %s", fault.Message, fault.Fix)
	}
	fmt.Fprint(cmd.ErrOrStderr(), warnings.String())
	_, err = io.WriteString(cmd.OutOrStdout(), out.String())
	return err
}

func disconnect(cmd *cobra.Command, h host.Host, w *state.Workspace) error {
	changed, err := h.Remove(cmd.Context(), w)
	if err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	var out term.Page
	for _, path := range changed {
		out.Linef("removed from %s", path)
	}
	if len(changed) == 0 {
		out.Linef("%s was not connected; nothing was changed.", h.Title)
	}
	_, err = io.WriteString(cmd.OutOrStdout(), out.String())
	return err
}

// printSample gives standard output the file that lists the host's servers, so that it
// can be saved as it is, and standard error the rest. For Claude Code all go to standard output.
func printSample(cmd *cobra.Command, h host.Host, opts host.Options) error {
	files, err := h.Sample(opts)
	if err != nil {
		return err
	}
	rest := cmd.ErrOrStderr()
	if h.Name == agent.Claude {
		rest = cmd.OutOrStdout()
	}
	out := cmd.OutOrStdout()
	for _, file := range files {
		fmt.Fprintf(rest, "==> %s <==\n", file.Path)
		if _, err := io.WriteString(out, file.Text); err != nil {
			return err
		}
		out = rest
	}
	return nil
}
