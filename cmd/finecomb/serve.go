package main

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/host"
	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

func serveCommand() *cobra.Command {
	var flags serverFlags
	var web httpFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve MCP on standard input and output, or over HTTP",
		Long: `Serve MCP on standard input and output. Logs go to standard error.

Without --repo it serves the working directory's repository or, failing that,
those of the client's roots.

With --http it serves streamable HTTP at /mcp and SSE at /sse, and one role at
/mcp/ROLE and /sse/ROLE. Clients then need a token: see finecomb token --help.`,
		Example: `  finecomb serve
  finecomb serve --repo ~/src/api --repo ~/src/web
  finecomb serve --role hunter --page-bytes 8000
  finecomb serve --only change
  finecomb serve --http 127.0.0.1:8080`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if web.Addr != "" {
				return web.serve(cmd, flags.options(cmd))
			}
			if err := web.checkUnused(cmd); err != nil {
				return err
			}
			host.DropBlankVariables()
			s, err := flags.server(cmd)
			if err != nil {
				return err
			}
			return s.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	flags.addTo(cmd)
	web.addTo(cmd)
	cmd.Flags().StringSliceVar(&flags.only, "only", nil, fmt.Sprintf("offer only the `WORKFLOWS` named, of %v", op.WorkflowAudit.Values()))
	cmd.Flags().BoolVar(&flags.verbose, "verbose", false, "log every message and call")
	// Only run and review pass this, to the agents that they start.
	cmd.Flags().BoolVar(&flags.execApproved, "exec-approved", false, "do not have the host ask before a program runs")
	cmd.Flag("exec-approved").Hidden = true
	return cmd
}

// serverFlags are the flags of every command that runs tools.
type serverFlags struct {
	repos        []string
	role         string
	only         []string
	pageBytes    int
	verbose      bool
	allowExec    bool
	execApproved bool
}

func (f *serverFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.repos, "repo", nil, "work on the repository that holds `DIR`; repeatable")
	cmd.Flags().StringVar(&f.role, "role", "", fmt.Sprintf("allow only the tools of one `ROLE` in %v", tools.Roles()))
	cmd.Flags().BoolVar(&f.allowExec, "allow-exec", false, "run the programs that .finecomb/config.json names")
	cmd.Flags().IntVar(&f.pageBytes, "page-bytes", op.DefaultPageBytes, fmt.Sprintf("cut results to `N` bytes, at least %d", op.MinPageBytes))
}

func (f *serverFlags) server(cmd *cobra.Command) (*server.Server, error) {
	return server.New(f.options(cmd))
}

func (f *serverFlags) options(cmd *cobra.Command) server.Options {
	level := slog.LevelWarn
	if f.verbose {
		level = slog.LevelDebug
	}
	var only op.Workflows
	for _, name := range f.only {
		only = append(only, op.Workflow(strings.TrimSpace(name)))
	}
	return server.Options{
		Repos:        f.repos,
		Role:         op.Role(f.role),
		Only:         only,
		PageBytes:    f.pageBytes,
		AllowExec:    f.allowExec,
		ExecApproved: f.execApproved,
		Version:      state.Version(),
		Log:          slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level})),
	}
}
