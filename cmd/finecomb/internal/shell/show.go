package shell

import (
	"errors"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/show"
	"github.com/finecomb/finecomb/resources/report"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

// runID matches a run's id, or enough of its beginning.
var runID = regexp.MustCompile(`^r[0-9a-f]{3,8}$`)

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [RUN|FINDING]",
		Short: "Show the latest review, or one finding",
		Long: `Show a finished review: its findings, worst first, and what was not read.
Without an operand it is the latest one of this branch.

A number names a finding of the latest review. A run's id may be cut short.
A terminal gets colours and links, unless NO_COLOR is set.`,
		Example: `  finecomb show
  finecomb show 2
  finecomb show r3f9a-2
  finecomb show --html
  finecomb show --json | jq '.findings[].claim'`,
		Args:              operands,
		ValidArgsFunction: positions(shownIDs),
	}
	html := cmd.Flags().Bool("html", false, "write the review as a web page, to finecomb-change.html")
	out := cmd.Flags().String("out", "", "with --html, "+outUsage)
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		switch {
		case *out != "" && !*html:
			return errors.New("--out needs --html")
		case *html && len(args) > 0 && !runID.MatchString(args[0]):
			return errors.New("--html writes a whole review: name a RUN, or nothing")
		}
		return nil
	}
	return define(cmd, func(s *session, args []string) (any, error) {
		w, err := s.workspace()
		if err != nil {
			return nil, err
		}
		id := first(args)
		if id != "" && !runID.MatchString(id) {
			return showFinding(s, w, id)
		}
		report, err := w.ChangeReport(s.ctx, id)
		if err != nil {
			return nil, err
		}
		if *html {
			return savePage(s, report, *out)
		}
		s.shown = s.showStyle().Report(report)
		return report, nil
	})
}

func savePage(s *session, review op.ChangeReport, out string) (any, error) {
	return saveExport(s, op.Export{Format: op.FormatHTML, Run: review.Run, Out: out}, func() (op.Document, error) {
		page, err := report.HTML(op.Dossier{Version: state.Version(), Change: &review})
		return op.Document{Data: page}, err
	})
}

func showFinding(s *session, w *state.Workspace, id string) (any, error) {
	f, err := w.ShowFinding(s.ctx, id)
	if err != nil {
		return nil, err
	}
	s.shown = s.showStyle().Finding(w.Root(), f)
	return f, nil
}

func (s *session) showStyle() show.Style {
	style := show.StyleOf(s.cmd.OutOrStdout())
	style.Hints.Repo = s.repo
	return style
}

// shownIDs lists the open findings of the latest review.
func shownIDs(s *session) (words []cobra.Completion) {
	w, err := s.workspace()
	if err != nil {
		return nil
	}
	report, _ := w.ChangeReport(s.ctx, "")
	for _, f := range report.Findings {
		words = offer(words, f.ShortID, f.Claim)
	}
	return words
}
