package shell

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

func periodFlag(cmd *cobra.Command, p *op.Period) {
	cmd.Flags().StringVar(&p.Since, "since", "", "count only changes after `DATE`, such as 2024-03-01 or '6 months ago'")
}

func thresholdFlags(cmd *cobra.Command, t *op.Thresholds) {
	t.MinTogether = cmd.Flags().Int("min-together", 3, "a pair needs `N` joint changes")
	t.MinShare = cmd.Flags().Float64("min-share", 0.5, "and they must be this `SHARE` of one file's changes")
}

// sample ends the text of an analysis with what it rests on.
func (s *session) sample(sample op.Sample, notes []string) {
	s.out.Gap()
	s.out.Linef("From %s; %s left out for touching over %s.", count(sample.Changes, "change"),
		plural.Of(sample.MassChanges, "more was", "more were"), count(sample.Cutoff, "file"))
	s.notes(notes)
}

func couplingCommand() *cobra.Command {
	var req op.Coupling
	cmd := &cobra.Command{
		Use:   "coupling",
		Short: "Find files in different blocks that change together",
		Example: `  finecomb coupling
  finecomb coupling --since '1 year ago' --min-together 5 --write`,
	}
	periodFlag(cmd, &req.Period)
	thresholdFlags(cmd, &req.Thresholds)
	cmd.Flags().BoolVar(&req.Write, "write", false, "save the pairs as coupling.tsv, for the summary")
	return define(cmd, func(s *session, _ []string) (any, error) {
		res, err := run[op.CouplingResult](s, req)
		if len(res.Pairs) == 0 {
			s.out.Linef("No files of different blocks change together.")
		}
		for _, p := range res.Pairs {
			s.out.Linef("%s (%s) and %s (%s): %s, %.0f%% and %.0f%% of their own",
				p.A, strings.Join(p.BlocksA, "+"), p.B, strings.Join(p.BlocksB, "+"), count(p.Together, "joint change"), 100*p.ShareA, 100*p.ShareB)
			s.out.Linef("  Add %s to the ref_paths of %s, and test: %s", p.Suggest.RefPath, p.Suggest.Block, p.Suggest.Hypothesis)
		}
		s.out.Gap()
		for _, c := range res.Clusters {
			s.out.Linef("%s and %s share %s, enough for a block of their own: %s", c.BlockA, c.BlockB, count(c.Pairs, "pair"),
				strings.Join(c.Files, ", "))
		}
		for _, h := range res.Hubs {
			s.out.Linef("%s is a hub, so its pairs are left out: it changes with %s", h.Path, strings.Join(h.Blocks, ", "))
		}
		if s.sample(res.Sample, res.Notes); res.Path != "" {
			s.wrote(res.Path)
		}
		return res, err
	})
}

func seamsCommand() *cobra.Command {
	var req op.Seams
	cmd := &cobra.Command{
		Use:               "seams BLOCK",
		Short:             "List the pairs of a block's files that most depend on each other",
		Example:           "  finecomb seams H1 --top 20",
		Args:              operands,
		ValidArgsFunction: positions(blockIDs),
	}
	req.Top = cmd.Flags().Int("top", 10, "show the first `N` pairs")
	periodFlag(cmd, &req.Period)
	thresholdFlags(cmd, &req.Thresholds)
	return define(cmd, func(s *session, args []string) (any, error) {
		req.Block = args[0]
		res, err := run[op.SeamsResult](s, req)
		rows := []term.Row{{"FILE", "AND", "JOINT CHANGES", "LINKED BY"}}
		for _, seam := range res.Seams {
			names := cmp.Or(inert.Clip(strings.Join(seam.Names, ", "), 60), "an import")
			rows = append(rows, term.Row{seam.A, seam.B, seam.Together, when(seam.Linked, names)})
		}
		s.out.Table(rows)
		s.out.Gap()
		s.out.Linef("Showing %d of %s; %s could not be resolved.", len(res.Seams), count(res.Found, "seam"), count(res.Unresolved, "import"))
		s.sample(res.Sample, res.Notes)
		return res, err
	})
}

func orderCommand() *cobra.Command {
	var req op.BlockOrder
	cmd := &cobra.Command{
		Use:     "order",
		Short:   "Suggest an order of blocks, by risk and rate of change",
		Example: "  finecomb order --since '6 months ago'",
	}
	periodFlag(cmd, &req.Period)
	return define(cmd, func(s *session, _ []string) (any, error) {
		res, err := run[op.OrderResult](s, req)
		rows := []term.Row{{"PHASE", "BLOCK", "STATUS", "RISK", "CHANGES", "TITLE", ""}}
		for _, b := range res.Blocks {
			rows = append(rows, term.Row{b.Phase, b.ID, b.Status, b.Risk, b.Changes, b.Title, when(b.Moves, "would move")})
		}
		s.out.Table(rows)
		s.sample(res.Sample, res.Notes)
		return res, err
	})
}

func drift(s *session, file string) (any, error) {
	res, err := measureDrift(s, file)
	s.out.Linef("%s since %.12s, which %s describes.", count(res.Commits, "commit"), res.Base, res.File)
	s.out.Gap()
	rows := []term.Row{{"BLOCK", "COMMITS", "FILES", "TITLE"}}
	for _, b := range res.Blocks {
		rows = append(rows, term.Row{b.ID, b.Commits, b.Files, b.Title})
	}
	s.out.Table(rows)
	s.notes(res.Notes)
	return res, err
}

// measureDrift takes a summary from wherever save could have put it.
func measureDrift(s *session, file string) (none op.DriftResult, err error) {
	w, err := s.workspace()
	if err != nil {
		return none, err
	}
	file, outside := beyond(w.Root(), file)
	if !outside {
		return run[op.DriftResult](s, op.Drift{File: file})
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return none, op.Refuse(op.CodeBadSummary, op.Do(op.Drift{}, "Name a Markdown summary.", "file"), "%v", err)
	}
	return w.DriftSince(s.ctx, file, data)
}
