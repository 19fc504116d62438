package shell

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/resources/wire"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

func importCommand() *cobra.Command {
	req := op.ImportDraft{Mode: op.ImportReplace}
	cmd := &cobra.Command{
		Use:   "import BLOCK",
		Short: "Take a block's draft into the register",
		Long: `Replace a block's findings with those of docs/review/reports/BLOCK-findings.jsonl.
That is refused if it would lose a finding or a decision.`,
		Example: `  finecomb import H1 --dry-run
  finecomb import H1
  finecomb import H1 --append --round 2 --diff main..HEAD`,
		Args:              operands,
		ValidArgsFunction: positions(blockIDs),
		PreRunE:           atLeast(1, "round"),
	}
	appending := cmd.Flags().Bool("append", false, "add only the new rows; wins over --force")
	force := cmd.Flags().Bool("force", false, "replace, even if that loses findings or decisions")
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "write nothing; exit with 1 if a row is bad")
	cmd.Flags().IntVar(&req.Round, "round", 0, "the fix review `N` that found them; with --append and --diff")
	cmd.Flags().StringVar(&req.Diff, "diff", "", "the `RANGE` that it reviewed, as A..B or A...B")
	return define(cmd, func(s *session, args []string) (any, error) {
		req.Block = args[0]
		if *appending {
			req.Mode = op.ImportAppend
		} else if *force {
			req.Mode = op.ImportForce
		}
		res, err := run[op.ImportResult](s, req)
		if err != nil {
			s.failed = req.DryRun && slices.ContainsFunc(wire.Refused(err).Refusals, aboutRow)
			return nil, err
		}
		did := cmp.Or(when(req.DryRun, "Would import"), "Imported")
		s.out.Linef("%s %s%s", did, count(len(res.Imported), "finding"), when(len(res.Imported) > 0, ": "+strings.Join(res.Imported, ", ")))
		s.progress(res.Progress)
		return res, nil
	})
}

// aboutRow tells what a dry run is asked to find from what keeps it from running.
func aboutRow(r op.Refusal) bool {
	return r.Code == op.CodeDraftRow || strings.HasPrefix(r.Code, "finding/")
}

func setFindingCommand() *cobra.Command {
	var req op.SetFinding
	cmd := &cobra.Command{
		Use:   "set-finding FINDING... STATUS",
		Short: "Change the status of findings",
		Long:  "Make findings one of: " + strings.Join(req.Status.Values(), ", ") + ".\nAll of them change, or none.",
		Example: `  finecomb set-finding H1-001 fixed --commit HEAD --rule auth/token_test.go::TestExpiry
  finecomb set-finding H1-002 H1-003 deferred --reason 'the endpoint goes away in v3'
  finecomb set-finding H1-004 duplicate --dup-of H1-001`,
		Args:              operands,
		ValidArgsFunction: positions(findingIDs, either(values[op.FindingStatus], findingIDs)),
	}
	cmd.Flags().StringVar(&req.Commit, "commit", "", "the `COMMIT` with the fix, or REPOSITORY:COMMIT; needed for fixed")
	cmd.Flags().StringVar(&req.Reason, "reason", "", "the reason, as `TEXT`; needed for rejected and deferred")
	choice(cmd, &req.DupOf, "dup-of", findingIDs, "the `FINDING` that it repeats; needed for duplicate")
	cmd.Flags().StringVar(&req.Rule, "rule", "", "the `GUARD` of its defect class: PATH or PATH::TEST")
	cmd.Flags().BoolVar(&req.ClearRule, "clear-rule", false, "drop the guard")
	choice(cmd, &req.Severity, "severity", values[op.Severity], "a new `SEVERITY`: "+strings.Join(req.Severity.Values(), ", "))
	choice(cmd, &req.Confidence, "confidence", values[op.Confidence], "a new `CONFIDENCE`: "+strings.Join(req.Confidence.Values(), ", "))
	cmd.Flags().StringArrayVar(&req.FixedIn, "fixed-in", nil, "another `PATH` that the fix touched; repeatable")
	return define(cmd, func(s *session, args []string) (any, error) {
		last := len(args) - 1
		req.IDs = args[:last]
		req.Status = op.FindingStatus(args[last])
		res, err := run[op.SetFindingResult](s, req)
		var rows []term.Row
		for _, f := range res.Findings {
			rows = append(rows, term.Row{f.ID, f.Status, f.Severity, place(f.File, f.Line), f.Claim})
		}
		s.out.Table(rows)
		s.progress(res.Progress)
		return res, err
	})
}

func findingsCommand() *cobra.Command {
	return define(&cobra.Command{
		Use:     "findings",
		Short:   "Write findings.md from the register",
		Long:    "Write findings.md from the register, and touch nothing else.",
		Example: "  finecomb findings",
	}, func(s *session, _ []string) (_ any, err error) {
		var res struct {
			Written []string `json:"written"`
		}
		res.Written, err = ask(s, (*state.Workspace).RenewFindings)
		s.wrote(res.Written...)
		return res, err
	})
}

func rootsCommand() *cobra.Command {
	return define(&cobra.Command{
		Use:   "roots [BLOCK]",
		Short: "Group findings by root cause, with their guards",
		Example: `  finecomb roots
  finecomb roots H1`,
		Args:              operands,
		ValidArgsFunction: positions(blockIDs),
	}, func(s *session, args []string) (any, error) {
		res, err := run[op.ClassesResult](s, op.DefectClasses{Block: first(args)})
		if len(res.Classes) == 0 {
			s.out.Linef("No finding has a root.")
		}
		for _, c := range res.Classes {
			s.out.Gap()
			s.out.Linef("%s (%s%s%s)", c.Root, count(c.Count, "finding"), when(c.NeedsGuard, ", needs a guard"),
				when(len(c.Guards) > 1, ", guards differ"))
			var rows []term.Row
			for _, f := range c.Instances {
				rows = append(rows, term.Row{"", f.ID, f.Status, place(f.File, f.Line), cmp.Or(f.Rule, "no guard")})
			}
			s.out.Table(rows)
		}
		return res, err
	})
}

func restampCommand() *cobra.Command {
	var req op.Restamp
	cmd := &cobra.Command{
		Use:   "restamp ID",
		Short: "Accept today's code for a block or a finding",
		Long: `Accept today's code for a verified block or a live finding, and say so in the
journal. No line counts as read by it.`,
		Example: `  finecomb restamp H1 --reason 'only comments changed'
  finecomb restamp H1-002 --file auth/token.go --line 41`,
		Args:              operands,
		ValidArgsFunction: positions(either(blockIDs, findingIDs)),
		PreRunE:           atLeast(1, "line"),
	}
	cmd.Flags().IntVar(&req.Line, "line", 0, "the line `N` at which the finding stands now")
	cmd.Flags().StringVar(&req.File, "file", "", "the `PATH` in which the finding stands now")
	cmd.Flags().StringVar(&req.Reason, "reason", "", "the reason, as `TEXT` for the journal")
	return define(cmd, func(s *session, args []string) (any, error) {
		req.Target = args[0]
		return restamp(s, req)
	})
}

func backfillCommand() *cobra.Command {
	return define(&cobra.Command{
		Use:     "backfill",
		Short:   "Take the fingerprints that an older record lacks",
		Example: "  finecomb backfill",
	}, func(s *session, _ []string) (any, error) { return restamp(s, op.Restamp{Backfill: true}) })
}

func restamp(s *session, req op.Restamp) (any, error) {
	res, err := run[op.RestampResult](s, req)
	if len(res.Restamped) == 0 {
		s.out.Linef("Nothing to restamp.")
	} else {
		s.out.Linef("Restamped %s.", strings.Join(res.Restamped, ", "))
	}
	if a := res.Anchor; a != nil {
		s.out.Linef("%s: %s", place(a.File, a.Line), strings.ReplaceAll(strings.TrimSpace(a.Text), "\t", " "))
	}
	s.progress(res.Progress)
	return res, err
}
