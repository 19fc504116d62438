package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/runner"
	"github.com/finecomb/finecomb/state/op"
)

// The exit codes of review, besides 0 for a pass and 2 for a refusal.
const (
	exitFindings   = 1
	exitIncomplete = 3
)

// pullRequestName matches 42, #42, owner/name#42 and a URL. A longer number is taken for a commit.
var pullRequestName = regexp.MustCompile(`^\d{1,6}$|^([\w.-]+(/[\w.-]+)+)?[#!]\d+$|^https?://`)

// isPullRequest tells a pull request from a revision or a range, whose names may end like one.
func isPullRequest(operand string) bool {
	return pullRequestName.MatchString(operand) && !strings.Contains(operand, "..")
}

// reviewFlags are the flags of review.
type reviewFlags struct {
	agentFlags
	open        op.OpenChange
	uncommitted bool
	fix         bool
	post        bool
	failOn      op.Severity
	json        bool
	// inHook says that the command is pre-push, which has no --fix to offer.
	inHook bool
}

// reviewCommand starts its agents with launcher or, given nil, with a host.
func reviewCommand(launcher agent.Launcher) *cobra.Command {
	f := reviewFlags{agentFlags: agentFlags{launcher: launcher}}
	cmd := &cobra.Command{
		Use:     "review [PR | COMMIT | A..B]",
		GroupID: "review",
		Short:   "Review this branch, or any other change, and fix what is found",
		Long: `Review a change with Claude Code or Codex, whichever is installed. Without an
operand it is this branch, with its uncommitted work. Nothing is posted without
--post.

Code that was reviewed already costs no agent, and a review that was interrupted
goes on where it stopped.

The exit code is 0 if the review passed, 1 for a finding at or above --fail-on,
2 on a refusal, and 3 if the review is incomplete, whatever it found.`,
		Example: `  finecomb review
  finecomb review --staged --fail-on medium
  finecomb review HEAD~3..HEAD
  finecomb review 42 --depth deep
  finecomb review 42 --since-last --post
  finecomb review --fix --allow-exec`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.check(args); err != nil {
				return err
			}
			return f.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.open.Staged, "staged", false, "review what is staged")
	flags.BoolVar(&f.uncommitted, "uncommitted", false, "review all that is not committed, untracked files too")
	flags.StringVar(&f.open.Base, "base", "", "the `BRANCH` or commit to compare with")
	flags.BoolVar(&f.fix, "fix", false, "have the findings fixed in the working tree, and the fixes reviewed")
	flags.BoolVar(&f.json, "json", false, "print the result as JSON")
	flags.BoolVar(&f.post, "post", false, "with PR, post the review as a comment, which never approves")
	flags.BoolVar(&f.open.SinceLast, "since-last", false, "read only what is new since the last review")
	f.addSharedTo(cmd)
	return cmd
}

// addSharedTo declares the flags that pre-push has too.
func (f *reviewFlags) addSharedTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar((*string)(&f.open.Depth), "depth", "", "the `DEPTH`: quick, standard, deep or panel; default the config's, else standard")
	flags.StringVar(&f.open.Focus, "focus", "", "a review `TYPE` such as security, or free text")
	flags.StringVar((*string)(&f.failOn), "fail-on", string(op.High), "exit with 1 from this `SEVERITY` up: critical, high, medium or low")
	f.addTo(cmd, "")
}

// run reviews, prints the result, and returns the exit code as an error.
func (f *reviewFlags) run(cmd *cobra.Command) error {
	ctx, kill, release := stopOnSignal(cmd.Context())
	defer release()
	r, err := f.newRunner(ctx, cmd, kill)
	printer := reviewPrinter{runPrinter: f.printer(cmd), json: f.json}
	var result reviewResult
	if err == nil {
		result, err = f.review(ctx, r, printer)
	}
	return f.conclude(printer, result, runner.Interrupted(ctx, err))
}

// check reads the operand, and refuses flags that contradict it or each other.
func (f *reviewFlags) check(args []string) error {
	switch {
	case f.open.Staged && f.uncommitted, (f.open.Staged || f.uncommitted) && len(args) > 0:
		return errors.New("name one thing to review: an operand, --staged or --uncommitted")
	case f.uncommitted && f.open.Base != "":
		return errors.New("--uncommitted compares with HEAD, and takes no --base")
	case !op.Known(f.failOn):
		return fmt.Errorf("--fail-on takes %s, not %q", strings.Join(f.failOn.Values(), ", "), f.failOn)
	case f.post && (f.fix || len(args) == 0 || !isPullRequest(args[0])):
		return errors.New("--post needs a pull request, and cannot go with --fix")
	case f.post:
		f.open.PR = args[0]
		f.open.Mode = op.ModeReview
	case f.uncommitted:
		f.open.Base = "HEAD"
	case len(args) == 0:
	case strings.TrimSpace(args[0]) == "":
		// A script's variable that was never set must not review something else.
		return errors.New("the operand is empty")
	case !isPullRequest(args[0]):
		f.open.Head = args[0]
	case f.fix:
		f.open.PR = args[0]
		f.open.Source = op.SourceWorkspace
	default:
		f.open.PR = args[0]
		f.open.Source = op.SourcePRHead
	}
	return f.checkLimits()
}

// A reviewResult is what review prints.
type reviewResult struct {
	op.ChangeReport
	// Fix is set if --fix had findings to fix.
	Fix *fixResult `json:"fix,omitzero"`
	// Refusals say why a review that came to its end was not posted, or not fixed.
	Refusals []op.Refusal `json:"refusals,omitzero"`
}

// A fixResult is how the loop of --fix ended.
type fixResult struct {
	Loop     string         `json:"loop"`
	Receipt  op.LoopReceipt `json:"receipt"`
	Findings []op.Finding   `json:"findings"`
}

// review reviews the change unless that was done, and prints each part of the result when it is known.
func (f *reviewFlags) review(ctx context.Context, r *runner.Runner, printer reviewPrinter) (result reviewResult, err error) {
	r.OnEvent = printer.event
	r.AllowDirty = true // the work to fix need not be committed
	if r.Workspace.ConfiguredDepth() == "" && f.open.Depth == "" {
		f.open.Depth = op.DepthStandard
	}
	err = r.Do(func() error {
		existing, err := r.Workspace.ExistingRun(ctx, f.open)
		if err != nil {
			return err
		}
		if existing.Outcome == "" || f.fix {
			if err := f.useHost(ctx, r); err != nil {
				return err
			}
		}
		result.ChangeReport, err = r.Review(ctx, f.open, existing)
		if err != nil || result.Run == "" {
			return err
		}
		// The findings are printed even if the forge does not take them.
		var notPosted error
		if f.post && !f.dryRun {
			result.ChangeReport, notPosted = r.Comment(ctx, result.ChangeReport)
		}
		if err := cmp.Or(printer.report(result.ChangeReport), notPosted); err != nil {
			return err
		}
		if f.inHook {
			return nil
		}
		if !f.fix || f.dryRun {
			printer.offerFix(result.ChangeReport)
			return nil
		}
		result.Fix, err = fixFindings(ctx, r, result.ChangeReport)
		return err
	})
	return result, err
}

// fixFindings returns nil if the review has no findings.
func fixFindings(ctx context.Context, r *runner.Runner, report op.ChangeReport) (*fixResult, error) {
	if err := r.EndEarlierFixes(ctx, report.RunSummary); err != nil || len(report.Findings) == 0 {
		return nil, err
	}
	loop, err := r.Fix(ctx, report.Run)
	if err != nil {
		return nil, err
	}
	return &fixResult{Loop: loop.Loop, Receipt: *loop.Receipt, Findings: loop.Findings}, nil
}

// exitCode judges a review that came to its end.
func (f *reviewFlags) exitCode(result reviewResult) int {
	if len(result.Gaps) > 0 || result.Outcome == op.OutcomeFailed || result.Fix != nil && !result.Fix.Receipt.Complete {
		return exitIncomplete
	}
	if slices.ContainsFunc(f.unfixed(result), func(found op.Finding) bool { return found.Severity.Rank() >= f.failOn.Rank() }) {
		return exitFindings
	}
	return 0
}

// unfixed returns the findings that the subject still has, the plausible ones too.
func (f *reviewFlags) unfixed(r reviewResult) []op.Finding {
	var list []op.Finding
	closed := map[string]bool{}
	if r.Fix != nil {
		for _, row := range r.Fix.Findings {
			// One that its fixer declined is deferred, on that agent's word alone.
			if row.Status == op.Open || row.Status == op.Deferred {
				list = append(list, row)
			} else if f.fixesReachSubject() {
				closed[row.FirstID] = true
			}
		}
	}
	// The review's own count too: it may show one as worse than the loop has it.
	for _, shown := range r.Findings {
		if !closed[cmp.Or(shown.FirstID, shown.ID)] {
			list = append(list, shown.Finding)
		}
	}
	return list
}

// fixesReachSubject reports whether the subject is the working tree. The index,
// a commit or a pull request lacks the fixes that are made there.
func (f *reviewFlags) fixesReachSubject() bool {
	return !f.open.Staged && f.open.Head == "" && f.open.PR == ""
}
