package shell

import "github.com/spf13/cobra"

func applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply FINDING",
		Short: "Make the edit that a finding suggests",
		Long: `Replace a finding's lines with its suggestion, if they are unchanged. They may
have moved, and a change review's file may have been renamed with git mv.
Nothing is staged or committed, and the finding stays open until a review rules
on it.`,
		Example:           "  finecomb apply 2",
		Args:              operands,
		ValidArgsFunction: positions(shownIDs),
	}
	return define(cmd, func(s *session, args []string) (any, error) {
		w, err := s.workspace()
		if err != nil {
			return nil, err
		}
		f, err := w.ApplySuggestion(s.ctx, args[0])
		if err != nil {
			return nil, err
		}
		s.shown = s.showStyle().Applied(w.Root(), f)
		return f, nil
	})
}
