package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/shell"
	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state"
)

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// prePushCommand starts its agents as [reviewCommand] does.
func prePushCommand(launcher agent.Launcher) *cobra.Command {
	f := reviewFlags{agentFlags: agentFlags{launcher: launcher}, inHook: true}
	cmd := &cobra.Command{
		Use:     "pre-push [REMOTE URL]",
		GroupID: "review",
		Short:   "Review the commits that are being pushed, as git's pre-push hook",
		Long: `Review the commits of a push that no remote has yet, whatever is checked out.
git names the refs on standard input. Each ref with new commits gets a review,
with a --budget of its own; deletions and tags of pushed commits need none.

The exit codes are those of review, and all but 0 stop the push.`,
		Example: `  printf '#!/bin/sh\nexec finecomb pre-push "$@"\n' >.git/hooks/pre-push
  chmod +x .git/hooks/pre-push`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.check(nil); err != nil {
				return err
			}
			refs, err := readPush(cmd.InOrStdin())
			if err != nil {
				return err
			}
			w, err := state.Open(cmd.Context(), cmp.Or(f.repo, "."), state.Options{})
			if err != nil {
				return err
			}
			refs, err = w.Unpushed(cmd.Context(), refs)
			if err != nil {
				return err
			}
			err = f.reviewPush(cmd, refs)
			if err != nil {
				f.printer(cmd).logf("The push is stopped. To push without a review: git push --no-verify")
			}
			return err
		},
	}
	f.addSharedTo(cmd)
	return cmd
}

// reviewPush reviews each ref. It goes on after findings, so that one push shows them all.
func (f *reviewFlags) reviewPush(cmd *cobra.Command, refs []state.PushedRef) error {
	printer := f.printer(cmd)
	var outcome error
	for _, ref := range refs {
		printer.logf("Reviewing %s for %s.", plural.Count(ref.Commits, "new commit"), ref.Name)
		if ref.Others > 0 {
			printer.logf("Because of a merge, the diff also holds %s that a remote has.", plural.Count(ref.Others, "commit"))
		}
		f.open.Head = ref.Range
		err := f.run(cmd)
		if errors.Is(err, shell.ExitError(exitFindings)) {
			outcome = err
		} else if err != nil {
			return err
		}
	}
	if outcome != nil && len(refs) > 1 {
		printer.logf("A finding's bare number now means one of the last review. Name the others with their run, as RUN-NUMBER.")
	}
	return outcome
}

// readPush returns the refs of a push that hold code.
func readPush(stdin io.Reader) ([]state.PushedRef, error) {
	// The pre-commit framework keeps git's input to itself, and passes on one ref of it.
	if os.Getenv("PRE_COMMIT") == "1" {
		return []state.PushedRef{{
			Name: cmp.Or(os.Getenv("PRE_COMMIT_REMOTE_BRANCH"), "HEAD"),
			Old:  os.Getenv("PRE_COMMIT_FROM_REF"),
			New:  cmp.Or(os.Getenv("PRE_COMMIT_TO_REF"), os.Getenv("PRE_COMMIT_LOCAL_BRANCH"), "HEAD"),
		}}, nil
	}
	input, err := io.ReadAll(stdin)
	if err != nil {
		return nil, err
	}
	var refs []state.PushedRef
	for line := range strings.Lines(string(input)) {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		// The first is the source as it was typed, which may hold spaces: main@{2 days ago}.
		if len(fields) < 4 || !objectID.MatchString(fields[len(fields)-3]) || !objectID.MatchString(fields[len(fields)-1]) {
			return nil, fmt.Errorf("%.200q is not what git tells a pre-push hook: LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID", line)
		}
		fields = fields[len(fields)-3:]
		if !strings.HasPrefix(fields[1], "refs/notes/") {
			refs = append(refs, state.PushedRef{New: fields[0], Name: fields[1], Old: fields[2]})
		}
	}
	return refs, nil
}
