package shell

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

func statusCommand() *cobra.Command {
	return define(&cobra.Command{
		Use:   "status",
		Short: "Show this branch's reviews, where the audit stands, and what to do next",
		Example: `  finecomb status
  finecomb status --json | jq .audit.open`,
	}, status)
}

func status(s *session, _ []string) (any, error) {
	res, err := run[op.StatusResult](s, op.Status{})
	if err != nil {
		return nil, err
	}
	if len(res.Reviews) > 0 {
		s.shown = s.showStyle().Reviews(res.Reviews) + "\n"
	}
	if res.Audit == nil {
		s.statusWithoutAudit(res)
		return res, nil
	}
	coverage, err := run[op.CoverageResult](s, op.Coverage{})
	if err != nil {
		return nil, err
	}
	// The tool lists only the blocks under way, to spare a model's context.
	res.Blocks, err = ask(s, (*state.Workspace).Blocks)
	if err != nil {
		return nil, err
	}
	a := res.Audit
	s.out.Linef("%s: %d of %s closed, %d blocked.", a.Project, a.Closed, count(a.Blocks, "block"), a.Blocked)
	if a.Scope != nil {
		s.out.Linef("Partial review of %s: %s", strings.Join(a.Scope.Paths, ", "), a.Scope.Reason)
	}
	s.blocks(res.Blocks, coverage.Blocks)
	s.totals(a.Totals)
	s.out.Linef("%s. Open: %d critical, %d high, %d medium, %d low.", count(a.Findings, "finding"), a.Open.Critical,
		a.Open.High, a.Open.Medium, a.Open.Low)
	if a.FixDebt > 0 {
		s.out.Linef("Fix debt: %s must be settled before another block starts.", count(a.FixDebt, "finding"))
	}
	for _, b := range res.Blocks {
		if b.Status == op.Blocked {
			s.out.Linef("%s is blocked: %s", b.ID, b.Note)
		}
	}
	s.notes(res.Notes)
	if s.next(res.Next); len(res.Next) == 0 {
		s.out.Linef("The audit is finished.")
	}
	return res, nil
}

// statusWithoutAudit prints the work that is under way, or else how to begin some.
func (s *session) statusWithoutAudit(res op.StatusResult) {
	if len(res.Reviews) == 0 {
		s.out.Linef("%s has no finished review.", cmp.Or(res.Branch, "This checkout"))
	}
	for _, r := range res.Runs {
		s.out.Linef("Review %s is %s.", r.Run, cmp.Or(when(r.State == "ready", "ready to be posted"), "under way"))
	}
	for _, l := range res.Loops {
		s.out.Linef("Fix loop %s is under way.", l.Loop)
	}
	for _, t := range res.Tasks {
		s.out.Linef("Task %s is under way.", t.Task)
	}
	s.notes(res.Notes)
	if len(res.Runs)+len(res.Loops)+len(res.Tasks) > 0 {
		s.next(res.Next)
		return
	}
	offers := []term.Row{
		{"", s.hints().Command("review"), "# review this branch"},
		{"", s.hints().Command("setup"), "# begin an audit of the whole repository"},
	}
	if len(res.Reviews) > 0 {
		offers = slices.Insert(offers, 0, term.Row{"", s.hints().Command("show"), "# read the latest"})
	}
	s.out.Gap()
	s.out.Table(offers)
}

func (s *session) blocks(blocks []op.BlockSummary, sizes []op.BlockCoverage) {
	if len(blocks) == 0 {
		return
	}
	marks := map[string]string{}
	for _, b := range sizes {
		marks[b.ID] = ceilingMark(b)
	}
	rows := []term.Row{{"PHASE", "BLOCK", "STATUS", "OPEN", "TITLE", ""}}
	for _, b := range blocks {
		rows = append(rows, term.Row{b.Phase, b.ID, b.Status, b.Open, b.Title, marks[b.ID]})
	}
	s.out.Gap()
	s.out.Table(rows)
	s.out.Gap()
}

func nextCommand() *cobra.Command {
	return define(&cobra.Command{
		Use:     "next",
		Short:   "Print the id of the next block",
		Long:    "Print the id of the first block that is neither closed nor blocked, or an empty line.",
		Example: `  finecomb prompt "$(finecomb next)"`,
	}, func(s *session, _ []string) (any, error) {
		var res struct {
			Block string `json:"block,omitzero"`
		}
		blocks, err := ask(s, (*state.Workspace).Blocks)
		if i := slices.IndexFunc(blocks, func(b op.BlockSummary) bool { return b.Status != op.Closed && b.Status != op.Blocked }); i >= 0 {
			res.Block = blocks[i].ID
		}
		s.out.Linef("%s", res.Block)
		return res, err
	})
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Run every gate on the record",
		Long: `Run every gate, and print each problem with its fix. It writes nothing.
The exit code is 1 on any error; warnings leave it 0.`,
		Example: `  finecomb check
  finecomb check --complete`,
	}
	complete := cmd.Flags().Bool("complete", false, "also fail unless every block is closed, with nothing unread or open")
	return define(cmd, func(s *session, _ []string) (any, error) {
		res, err := run[op.CheckResult](s, op.Check{})
		if err != nil {
			return nil, err
		}
		// Errors come last, where the end of a log shows them.
		for _, p := range slices.Concat(res.Problems[res.Errors:], res.Problems[:res.Errors]) {
			s.out.Linef("%s: %s [%s]", p.Level, p.Message, p.Code)
			s.step(&s.out, p.Fix)
		}
		s.out.Gap()
		s.out.Linef("%s, %s. %s", count(res.Errors, "error"), count(res.Warnings, "warning"), verdict(res))
		if *complete && res.OK && !res.Complete {
			status, err := run[op.StatusResult](s, op.Status{})
			if err != nil {
				return nil, err
			}
			s.next(status.Next)
		}
		s.failed = !res.OK || *complete && !res.Complete
		return res, nil
	})
}

func verdict(res op.CheckResult) string {
	switch {
	case res.Complete:
		return "The audit is complete."
	case res.OK:
		return "The record is consistent; the audit is not finished."
	}
	return "The record is not consistent."
}

func refsCommand() *cobra.Command {
	return define(&cobra.Command{
		Use:   "refs",
		Short: "Find the ids of findings in the code",
		Long: `List the places outside the record and its summaries that name a finding by id.
The exit code is 1 if there is one: the id will outlive the record.`,
		Example: "  finecomb refs",
	}, func(s *session, _ []string) (_ any, err error) {
		var res struct {
			Matches []op.Match `json:"matches"`
		}
		res.Matches, err = ask(s, (*state.Workspace).Mentions)
		if err != nil {
			return nil, err
		}
		for _, m := range res.Matches {
			s.out.Linef("%s: %s", place(m.File, m.Line), m.Text)
		}
		s.failed = len(res.Matches) > 0
		if s.failed {
			s.out.Linef("Replace each id with the reason itself.")
		} else {
			s.out.Linef("No finding is named in the code.")
		}
		return res, nil
	})
}
