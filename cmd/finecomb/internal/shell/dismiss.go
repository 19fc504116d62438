package shell

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/state/op"
)

func dismissCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dismiss FINDING [REASON...]",
		Short: "Rule that a finding is not to be raised again",
		Long: `Close a finding as no defect. Later reviews are shown the reason, and do not
raise it again until its code changes. Commit .finecomb/dismissed to share that.`,
		Example: `  finecomb dismiss 2 'the caller has checked it'
  finecomb dismiss 3 --defer 'true, but it can wait for v2'
  finecomb dismiss 2 --undo`,
		Args:              operands,
		ValidArgsFunction: positions(shownIDs, func(*session) []cobra.Completion { return nil }),
	}
	deferred := cmd.Flags().Bool("defer", false, "it is a defect, and may stay for now")
	undo := cmd.Flags().Bool("undo", false, "open a dismissed finding again")
	cmd.MarkFlagsMutuallyExclusive("defer", "undo")
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		switch {
		case *undo && len(args) > 1:
			return errors.New("--undo takes one FINDING, and no reason")
		case !*undo && len(args) == 1:
			return errors.New("dismiss needs a REASON: later reviewers and teammates are shown it")
		}
		return nil
	}
	return define(cmd, func(s *session, args []string) (any, error) {
		w, err := s.workspace()
		if err != nil {
			return nil, err
		}
		f, err := w.ShowFinding(s.ctx, args[0])
		if err != nil {
			return nil, err
		}
		req := op.SetFinding{IDs: []string{f.ID}, Status: op.Rejected, Reason: strings.Join(args[1:], " ")}
		done := "Dismissed"
		switch {
		case *undo:
			req.Status = op.Open
			done = "Opened"
		case *deferred:
			req.Status = op.Deferred
			done = "Deferred"
		}
		res, err := run[op.SetFindingResult](s, req)
		s.out.Linef("%s [%s] %s: %s", done, f.ShortID, place(f.File, f.Line), f.Claim)
		s.notes(res.Notes)
		return res, err
	})
}
