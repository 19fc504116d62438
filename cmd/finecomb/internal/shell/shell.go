// Package shell is the audit's command line: Finetooth's commands, as a front
// on the tools. A command turns its arguments into a request and the result
// into text; the rules are all in package state.
package shell

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hint"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/prompts"
	"github.com/finecomb/finecomb/resources/wire"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// AddTo adds the commands to root, in groups.
func AddTo(root *cobra.Command) {
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
			root.AddCommand(cmd)
		}
	}
	group("review", "Review a change:", showCommand(), applyCommand(), dismissCommand())
	group("plan", "Plan an audit:",
		setupCommand(), initCommand(), inventoryCommand(), coverageCommand(), sizesCommand(),
		couplingCommand(), seamsCommand(), orderCommand())
	group("work", "Work through it:",
		statusCommand(), nextCommand(), promptCommand(), setStatusCommand(), hypothesesCommand(), importCommand(),
		setFindingCommand(), rootsCommand(), restampCommand(), backfillCommand(), decideCommand(), logCommand())
	group("report", "Check and report:",
		checkCommand(), refsCommand(), findingsCommand(), summaryCommand(), sarifCommand(), exportCommand())
}

// An ExitError ends a command that has already said what there is to say.
type ExitError tools.Outcome

func (e ExitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// A session is one run of a command.
type session struct {
	ctx context.Context
	cmd *cobra.Command
	box *tools.Box
	// repo is the value of --repo.
	repo string
	// out is the text for people. With --json the result takes its place.
	out term.Page
	// shown comes before out. It is the work of package show, which escapes text itself and adds colours.
	shown string
	// diagnostics go to standard error.
	diagnostics term.Page
	// failed makes the exit code 1: the command ran, and found the state bad.
	failed bool

	style *hint.Style
}

// An action does a command's work, adds its text to the session, and returns
// the result for --json: a struct, or nil if the text is JSON already.
type action func(s *session, args []string) (any, error)

// define gives cmd its action, and the flags that all commands have.
func define(cmd *cobra.Command, do action) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = cobra.NoArgs
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.Flags().String("repo", "", "work on the repository that holds `DIR`")
	cmd.Flags().SetAnnotation("repo", cobra.BashCompSubdirsInDir, nil) //nolint:errcheck // the flag exists
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s := newSession(cmd)
		result, err := s.perform(do, args)
		return s.finish(result, err, *asJSON)
	}
	return cmd
}

func newSession(cmd *cobra.Command) *session {
	s := &session{ctx: cmd.Context(), cmd: cmd, repo: cmd.Flag("repo").Value.String()}
	var repos []string
	if s.repo != "" {
		repos = []string{s.repo}
	}
	s.box = &tools.Box{Locator: state.NewLocator(repos, state.Options{Brief: prompts.Brief})}
	return s
}

func (s *session) perform(do action, args []string) (any, error) {
	if stderr := s.cmd.ErrOrStderr(); term.IsTerminal(stderr) {
		defer term.Progress(stderr, s.cmd.Name())()
	}
	return do(s, args)
}

// finish prints the outcome, and returns the exit code as an error.
func (s *session) finish(result any, failure error, asJSON bool) error {
	outcome := tools.Done
	text := s.shown + s.out.String()
	if failure != nil {
		refused := wire.Refused(failure)
		s.refusals(refused.Refusals)
		outcome = tools.Refused
		result = *refused
		text = ""
	}
	if s.failed {
		outcome = tools.Failed
	}
	if asJSON && result != nil {
		whole, err := JSON(result)
		if err != nil {
			return err
		}
		text = whole
	}
	fmt.Fprint(s.cmd.ErrOrStderr(), s.diagnostics.String())
	if _, err := io.WriteString(s.cmd.OutOrStdout(), text); err != nil {
		return err
	}
	if outcome != tools.Done {
		return ExitError(outcome)
	}
	return nil
}

// run runs a tool.
func run[Res any](s *session, req op.Request) (Res, error) {
	return tools.Run[Res](s.ctx, s.box, req)
}

// ask calls a method of the workspace that no tool offers.
func ask[Res any](s *session, method func(*state.Workspace, context.Context) (Res, error)) (none Res, err error) {
	w, err := s.workspace()
	if err != nil {
		return none, err
	}
	return method(w, s.ctx)
}

func (s *session) workspace() (*state.Workspace, error) {
	at, err := s.box.Locator.Locate(s.ctx, state.Target{})
	return at.Workspace, err
}

// operands accepts as many as the command's usage line names: "ID" is one,
// "[ID]" may be left out, and "ID..." may be repeated.
func operands(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	if least := len(names) - strings.Count(cmd.Use, "["); len(args) < least {
		return fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(names[:least], " and "))
	}
	if len(args) > len(names) && !strings.Contains(cmd.Use, "...") {
		return fmt.Errorf("%s takes only %s, and %q is one word too many", cmd.Name(), strings.Join(names, " and "), args[len(names)])
	}
	// An unset variable of a script must not read as an operand left out.
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.TrimSpace(arg) == "" }); i >= 0 {
		return fmt.Errorf("argument %d of %s is empty", i+1, cmd.Name())
	}
	return nil
}

// atLeast refuses a number that was given and is too small. A request could
// not tell 0 from no value.
func atLeast(least int, flags ...string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		for _, name := range flags {
			if n, _ := cmd.Flags().GetInt(name); cmd.Flags().Changed(name) && n < least {
				return fmt.Errorf("--%s is %d, and must be at least %d", name, n, least)
			}
		}
		return nil
	}
}

// first returns an operand that may have been left out.
func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
