package main

import (
	"cmp"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/doctor"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/shell"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

func doctorCommand() *cobra.Command {
	var repo string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check git, the repository, the record and each host",
		Long: `Check git, the repository, the record and each host's configuration, and start
the server as each host would. It changes nothing, and says how to mend what
fails. The exit code is 1 if anything does.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			report := doctor.Examine(cmd.Context(), self, cmp.Or(repo, "."))
			if err := printChecks(cmd.OutOrStdout(), report, asJSON); err != nil || report.OK {
				return err
			}
			return shell.ExitError(tools.Failed)
		},
	}
	cmd.Flags().StringVar(&repo, "repo", "", "work on the repository that holds `DIR`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func printChecks(w io.Writer, report doctor.Report, asJSON bool) error {
	var out term.Page
	if asJSON {
		data, err := op.Marshal(report)
		if err != nil {
			return err
		}
		out.Linef("%s", data)
	} else {
		var rows []term.Row
		for _, c := range report.Checks {
			rows = append(rows, term.Row{c.Status, c.Name, c.Message})
			if c.Fix != "" {
				rows = append(rows, term.Row{"", "", c.Fix})
			}
		}
		out.Table(rows)
	}
	_, err := io.WriteString(w, out.String())
	return err
}
