package shell

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/resources/wire"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

func setupCommand() *cobra.Command {
	var req op.Setup
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Create the audit's record in docs/review",
		Long: `Create whatever is missing of the audit's record in docs/review.
Settings that are already there stay; call setup amends them.`,
		Example: `  finecomb setup --project Billing
  finecomb setup --lang ru --cli 'go tool finecomb'`,
	}
	cmd.Flags().StringVar(&req.Project, "project", "", "the project's display `NAME`")
	choice(cmd, &req.Lang, "lang", func(*session) []string { return []string{"en", "ru"} }, "`LANGUAGE` of briefs and generated files: en or ru")
	cmd.Flags().StringVar(&req.CLI, "cli", "", "the `COMMAND` by which the project calls finecomb")
	return define(cmd, func(s *session, _ []string) (any, error) { return setup(s, req) })
}

func setup(s *session, given op.Setup) (any, error) {
	w, err := s.workspace()
	if err != nil {
		return nil, err
	}
	req := op.Setup{}
	_, err = w.Settings(s.ctx)
	isNew := err != nil && wire.Refused(err).Refusals[0].Code == op.CodeNoAudit
	if isNew {
		req = given
	}
	res, err := run[op.WrittenResult](s, req)
	if err != nil {
		return nil, err
	}
	if !isNew && given.Project+given.Lang+given.CLI != "" {
		res.Notes = append(res.Notes, "The settings are unchanged, since the record exists. To amend them: "+s.hints().Line(op.Do(given, "")))
	}
	s.wrote(res.Written...)
	s.notes(res.Notes)
	if isNew {
		s.checklist()
	}
	return res, w.MakeFolders()
}

func (s *session) checklist() {
	hints := s.hints()
	s.out.Gap()
	s.out.Linef("Next:")
	s.out.Linef("  1. Fill in docs/review/invariants.md.")
	s.out.Linef("  2. Define the blocks in docs/review/blocks.json, or have them proposed:")
	s.out.Linef("    %s", hints.Line(op.Do(op.PlanBlocks{}, "")))
	s.out.Linef("  3. Give the blocks their state, and see that every file has one:")
	s.out.Linef("    %s && %s", hints.Command("init"), hints.Command("coverage"))
	s.out.Linef("  4. Add this to the project's instructions for agents:")
	s.out.Linef("    An audit is under way in docs/review. To work on it, start with `%s`.", hints.Command("status"))
}

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Bring the state in line with blocks.json",
		Long: `Give each new block an entry in state.json, drop those of removed blocks, and
renew the derived files. Run it after editing the record by hand, or after a merge.`,
		Example: "  finecomb init",
	}
	force := cmd.Flags().Bool("force", false, "put every block back to todo; findings and reports stay")
	return define(cmd, func(s *session, _ []string) (any, error) {
		var res op.WrittenResult
		var err error
		if *force {
			res, err = ask(s, (*state.Workspace).ResetState)
		} else {
			res, err = run[op.WrittenResult](s, op.Sync{})
		}
		s.wrote(res.Written...)
		s.progress(res.Progress)
		return res, err
	})
}

func inventoryCommand() *cobra.Command {
	var req op.Inventory
	cmd := &cobra.Command{
		Use:   "inventory",
		Short: "List files, lines and owners by directory",
		Example: `  finecomb inventory
  finecomb inventory --under src --depth 1 --unassigned`,
	}
	cmd.Flags().IntVar(&req.Depth, "depth", 2, "group by `N` levels of directories")
	cmd.Flags().StringVar(&req.Under, "under", "", "list only `DIR`, named from the repository's root")
	cmd.Flags().BoolVar(&req.Unassigned, "unassigned", false, "count only the files that no block owns")
	return define(cmd, func(s *session, _ []string) (any, error) {
		res, err := run[op.InventoryResult](s, req)
		rows := []term.Row{{"DIRECTORY", "FILES", "LINES", "BINARY", "UNOWNED", "BLOCKS"}}
		for _, d := range res.Directories {
			rows = append(rows, term.Row{d.Path, d.Files, d.Lines, d.Binaries, d.Unowned, strings.Join(d.Owners, ", ")})
		}
		s.out.Table(rows)
		return res, err
	})
}

// coverageResult is the tool's result, and what the command adds to it.
type coverageResult struct {
	op.CoverageResult
	SharedFiles []op.SharedFile `json:"shared_files"`
	Written     []string        `json:"written"`
}

func coverageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "coverage",
		Short: "Write the coverage map, and list files without a block",
		Long: `Write coverage.tsv, and show what is read, shared and unowned.
The exit code is 1 if a file has no block. The map is written even then.`,
		Example: `  finecomb coverage
  finecomb coverage --no-write --limit 200`,
		PreRunE: atLeast(0, "limit"),
	}
	limit := cmd.Flags().Int("limit", 40, "show at most `N` files of each list")
	noWrite := cmd.Flags().Bool("no-write", false, "write nothing")
	return define(cmd, func(s *session, _ []string) (_ any, err error) {
		var res coverageResult
		res.CoverageResult, err = run[op.CoverageResult](s, op.Coverage{})
		if err != nil {
			return nil, err
		}
		res.SharedFiles, err = ask(s, (*state.Workspace).SharedFiles)
		if err != nil {
			return nil, err
		}
		if !*noWrite {
			res.Written, err = ask(s, (*state.Workspace).RenewCoverage)
		}
		s.coverage(res, *limit)
		s.failed = err == nil && res.Unowned > 0
		return res, err
	})
}

func (s *session) coverage(res coverageResult, limit int) {
	if len(res.Written) > 0 {
		s.wrote(res.Written...)
		s.out.Gap()
	}
	rows := []term.Row{{"BLOCK", "STATUS", "FILES", "LINES", "READ", "CLAIMED"}}
	for _, b := range res.Blocks {
		rows = append(rows, term.Row{b.ID, b.Status, b.Files, b.Lines, b.LinesRead, b.LinesClaimed})
	}
	s.out.Table(rows)
	s.out.Gap()
	s.totals(res.Totals)

	var shared []string
	for _, f := range res.SharedFiles {
		shared = append(shared, f.Path+" ("+strings.Join(f.Owners, ", ")+")")
	}
	s.files("With several blocks:", shared, limit)
	s.files("Without a block:", res.UnownedFiles, limit)
	if res.Unowned > 0 {
		s.next([]op.Step{op.Do(op.PlanBlocks{}, "Add them to a block or an exclusion in docs/review/blocks.json, or have blocks proposed.")})
	}
}

func (s *session) totals(t op.Totals) {
	s.out.Linef("%s, %d without a block. %s: %d read, %d claimed by reports.",
		count(t.Files, "file"), t.Unowned, count(t.Lines, "line"), t.LinesRead, t.LinesClaimed)
}

func (s *session) files(title string, files []string, limit int) {
	if len(files) == 0 {
		return
	}
	s.out.Gap()
	s.out.Linef("%s", title)
	for _, file := range files[:min(len(files), limit)] {
		s.out.Linef("  %s", file)
	}
	if len(files) > limit {
		s.out.Linef("  and %d more; raise --limit to see them", len(files)-limit)
	}
}

func sizesCommand() *cobra.Command {
	return define(&cobra.Command{
		Use:   "sizes",
		Short: "Measure each block against the reading ceiling",
		Long: `Show each block's files, lines and sweep. The exit code is 1 if a block is above
the ceiling, and was read neither within it nor in parts.`,
		Example: "  finecomb sizes",
	}, func(s *session, _ []string) (any, error) {
		res, err := run[op.CoverageResult](s, op.Coverage{})
		if err != nil {
			return nil, err
		}
		settings, err := ask(s, (*state.Workspace).Settings)
		if err != nil {
			return nil, err
		}
		rows := []term.Row{{"BLOCK", "FILES", "LINES", "SWEEP", ""}}
		for _, b := range res.Blocks {
			rows = append(rows, term.Row{b.ID, b.Files, b.Lines, b.SweepLines, ceilingMark(b)})
		}
		s.out.Table(rows)
		s.out.Gap()
		s.out.Linef("The ceiling is %s.", count(settings.Ceiling, "line"))
		if i := slices.IndexFunc(res.Blocks, func(b op.BlockCoverage) bool { return b.TooBig }); i >= 0 {
			s.failed = true
			hunt := op.PromptForRole{Role: op.RoleHunter, Block: res.Blocks[i].ID}
			s.next([]op.Step{op.Do(hunt, "Split what is too big in docs/review/blocks.json, or let several hunters share it.")})
		}
		return res, nil
	})
}

func ceilingMark(b op.BlockCoverage) string {
	if b.TooBig {
		return "too big to read"
	}
	return when(b.OverCeiling, "above the ceiling")
}
