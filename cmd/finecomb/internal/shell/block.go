package shell

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

func setStatusCommand() *cobra.Command {
	var req op.SetStatus
	cmd := &cobra.Command{
		Use:   "set-status BLOCK STATUS",
		Short: "Move a block to another status",
		Long: "Move a block to one of: " + strings.Join(req.Status.Values(), ", ") + `.
A move is refused while the reports, verdicts or fix review that it stands for are missing.`,
		Example: `  finecomb set-status H1 hunted
  finecomb set-status V2 blocked --note 'needs a staging database'`,
		Args:              operands,
		ValidArgsFunction: positions(blockIDs, values[op.BlockStatus]),
	}
	cmd.Flags().StringArrayVar(&req.Reports, "report", nil, "list the report at `PATH` in the block's entry; repeatable")
	cmd.Flags().StringVar(&req.Note, "note", "", "replace the block's note with `TEXT`; needed for blocked")
	return define(cmd, func(s *session, args []string) (any, error) {
		req.Block = args[0]
		req.Status = op.BlockStatus(args[1])
		res, err := run[op.SetStatusResult](s, req)
		s.out.Linef("%s is %s.", res.Block, res.Status)
		s.progress(res.Progress)
		return res, err
	})
}

func promptCommand() *cobra.Command {
	req := op.PromptForRole{Role: op.RoleHunter, Preview: true}
	cmd := &cobra.Command{
		Use:   "prompt [BLOCK]",
		Short: "Print a role's brief",
		Long: `Print the brief of a role on a block. It writes nothing: the brief tells its
reader how to open the assignment from a shell. A hunter without a block
catches up on the changed lines of every block already read.`,
		Example: `  finecomb prompt H1
  finecomb prompt H1 --role verify
  finecomb prompt H1 --role fixreview --round 2 --diff main..HEAD`,
		Args:              operands,
		ValidArgsFunction: positions(blockIDs),
	}
	choice(cmd, &req.Role, "role", values[op.Role], "the worker's `ROLE`: "+strings.Join(req.Role.Values(), ", "))
	cmd.Flags().IntVar(&req.Round, "round", 0, "fix, fixreview: the round `N`; default the current one")
	cmd.Flags().StringVar(&req.Diff, "diff", "", "fixreview: the `RANGE` to review; default the unreviewed fixes")
	cmd.Flags().StringVar(&req.Scope, "scope", "", "fixreview: the `LABEL` of this reviewer's half")
	return define(cmd, func(s *session, args []string) (any, error) {
		req.Block = first(args)
		return prompt(s, req)
	})
}

func prompt(s *session, req op.PromptForRole) (any, error) {
	// A script may well pass the same flags to every role, which the tool refuses.
	given := req
	if !strings.EqualFold(string(req.Role), string(op.RoleFixReview)) {
		req.Diff = ""
		req.Scope = ""
		if !strings.EqualFold(string(req.Role), string(op.RoleFix)) {
			req.Round = min(req.Round, 1)
		}
	}
	if req != given {
		s.diagnostics.Linef("note: flags that the role %s has no use for were ignored", req.Role)
	}
	var brief strings.Builder
	for page, pages := 1, 1; page <= pages; page++ {
		res, err := run[op.PromptResult](s, req)
		if err != nil {
			return nil, err
		}
		brief.WriteString(res.Brief)
		pages = res.BriefPages
		req.Page = page + 1
	}
	s.out.Text(brief.String())
	return struct {
		Brief string `json:"brief"`
	}{brief.String()}, nil
}

func hypothesesCommand() *cobra.Command {
	return define(&cobra.Command{
		Use:               "hypotheses BLOCK",
		Short:             "List a block's hypotheses and their verdicts",
		Long:              "List a block's hypotheses, their verdicts and who gave them.\nThe exit code is 1 if it has no hypotheses.",
		Example:           "  finecomb hypotheses H1",
		Args:              operands,
		ValidArgsFunction: positions(blockIDs),
	}, func(s *session, args []string) (any, error) {
		res, err := run[op.HypothesesResult](s, op.Hypotheses{Block: args[0]})
		if err != nil {
			return nil, err
		}
		s.failed = len(res.Hypotheses) == 0
		if s.failed {
			s.out.Linef("Block %s has no hypotheses.", args[0])
			s.step(&s.out, op.Do(op.PromptForRole{Role: op.RolePlan, Block: args[0]},
				"List them in its manifest under the heading Hypotheses, or have it written."))
			return res, nil
		}
		var rows []term.Row
		answered := 0
		for _, h := range res.Hypotheses {
			if h.Verdict != "" {
				answered++
			}
			verdict := cmp.Or(strings.ReplaceAll(string(h.Verdict), "_", " "), "NO VERDICT")
			rows = append(rows, term.Row{h.ID, verdict, h.By, inert.Clip(h.Text, 90)})
		}
		s.out.Table(rows)
		s.out.Linef("%d of %d have a verdict.", answered, len(rows))
		return res, nil
	})
}

func decideCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "decide BLOCK TEXT",
		Short: "Record a person's decision on a block",
		Long: `Record a person's decision. It lets the fix rounds go on after a review that
found its worst defect inside the fix, and goes into the briefs of later rounds.`,
		Example:           "  finecomb decide H1 'Revert the cache; check the token on every request.'",
		Args:              operands,
		ValidArgsFunction: positions(blockIDs),
	}
	round := cmd.Flags().Int("round", 0, "the fix review `N` that it follows; default the latest")
	return define(cmd, func(s *session, args []string) (any, error) {
		req := op.Decide{Block: args[0], Text: args[1]}
		if cmd.Flags().Changed("round") {
			req.Round = round
		}
		res, err := run[op.DecideResult](s, req)
		s.out.Linef("Recorded the decision on %s after fix review %d.", req.Block, res.Round)
		s.progress(res.Progress)
		return res, err
	})
}

func logCommand() *cobra.Command {
	return define(&cobra.Command{
		Use:               "log BLOCK TEXT",
		Short:             "Add an entry to the journal",
		Example:           "  finecomb log H1 'Both reports meet the acceptance criterion.'",
		Args:              operands,
		ValidArgsFunction: positions(blockIDs),
	}, func(s *session, args []string) (any, error) {
		res, err := run[op.Progress](s, op.WriteJournal{Block: args[0], Text: args[1]})
		s.out.Linef("Added to the journal.")
		s.progress(res)
		return res, err
	})
}
