package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/shell"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// A Stop hook's exit codes, as Claude Code reads them.
const (
	hookFailed = 1 // shown to the user; the agent stops
	hookBlocks = 2 // standard error goes to the agent, which goes on
)

func gateCommand() *cobra.Command {
	var repos []string
	var hook bool
	cmd := &cobra.Command{
		Use:   "gate TASK",
		Short: "Fail unless a task has the reviews that it needs",
		Long: `Fail unless a task has the reviews that it needs, and say how to get them.
The exit code is 0 if it has, 1 if it has not, and 2 on an error.

With --hook it is a Stop hook of Claude Code, and TASK defaults to the tasks
under way. It sends the agent back to work once. If the gate still fails at the
next stop, or waits for a person, it lets the agent stop and tells the user.`,
		Example: `  finecomb gate PAY-7
  finecomb gate --hook`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if hook {
				return stopHook(cmd, repos, args)
			}
			if len(args) == 0 {
				return errors.New("name the task")
			}
			gates, err := checkGates(cmd, repos, args)
			if err != nil {
				return err
			}
			for _, note := range gates[0].Notes {
				fmt.Fprintln(cmd.ErrOrStderr(), "note:", term.Text(note))
			}
			if !gates[0].Passed {
				fmt.Fprint(cmd.OutOrStdout(), term.Text(gates[0].Instructions))
				return shell.ExitError(tools.Failed)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Task %s has passed its reviews: %v\n", gates[0].Task, gates[0].Types)
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&repos, "repo", nil, "work on the repository that holds `DIR`")
	cmd.Flags().BoolVar(&hook, "hook", false, "act as Claude Code's Stop hook")
	return cmd
}

// checkGates checks the tasks that are named, or else those under way.
func checkGates(cmd *cobra.Command, repos, tasks []string) (gates []op.GateResult, err error) {
	flags := serverFlags{repos: repos, only: []string{string(op.WorkflowTask)}, pageBytes: op.DefaultPageBytes}
	s, err := flags.server(cmd)
	if err != nil {
		return nil, err
	}
	if len(tasks) == 0 {
		tasks, err = tasksUnderWay(cmd.Context(), s.Tools())
		if err != nil {
			return nil, err
		}
	}
	for _, task := range tasks {
		gate, err := tools.Run[op.GateResult](cmd.Context(), s.Tools(), op.TaskGate{Task: task})
		if err != nil {
			return nil, err
		}
		gates = append(gates, gate)
	}
	return gates, nil
}

func tasksUnderWay(ctx context.Context, box *tools.Box) (tasks []string, err error) {
	status, err := tools.Run[op.StatusResult](ctx, box, op.Status{})
	if err == nil && len(status.Notes) > 0 {
		err = errors.New(status.Notes[0]) // a task that cannot be read has not passed
	}
	for _, task := range status.Tasks {
		tasks = append(tasks, task.Task)
	}
	return tasks, err
}

func stopHook(cmd *cobra.Command, repos, tasks []string) error {
	var event struct {
		// Again says that the agent is at work because a Stop hook has blocked it.
		Again bool   `json:"stop_hook_active"`
		Dir   string `json:"cwd"`
	}
	input, err := readRequest(cmd.Context(), cmd.InOrStdin())
	if err == nil {
		err = json.Unmarshal(input, &event)
	}
	if err != nil {
		return fmt.Errorf("--hook needs the hook's JSON on standard input: %w", err)
	}
	if len(repos) == 0 && event.Dir != "" {
		repos = []string{event.Dir}
	}
	gates, err := checkGates(cmd, repos, tasks)
	if err != nil {
		return err
	}
	var failing, instructions []string
	for _, gate := range slices.DeleteFunc(gates, func(g op.GateResult) bool { return g.Passed }) {
		failing = append(failing, gate.Task)
		if slices.ContainsFunc(gate.Next, func(s op.Step) bool { return s.Actor != op.Person }) {
			instructions = append(instructions, gate.Instructions)
		}
	}
	switch {
	case len(failing) == 0:
		return nil
	case len(instructions) > 0 && !event.Again:
		fmt.Fprint(cmd.ErrOrStderr(), term.Text(strings.Join(instructions, "\n")))
		return shell.ExitError(hookBlocks)
	}
	return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]string{
		"systemMessage": fmt.Sprintf("finecomb: task %s is not done. See why with: finecomb gate %[1]s", failing[0]),
	})
}
