package runner

import (
	"cmp"
	"context"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/state/op"
)

// A Prompt is work for an agent that has none of finecomb's tools.
type Prompt struct {
	// Name is what events call the agent.
	Name string
	Text string
	// Shell lets the agent read files and run commands.
	Shell bool
}

// Prompt runs one agent on a plain prompt, within the budget. Its answer is the
// result's Text. An agent that fails, or gives no answer, ends in a StopError,
// and the result still has its spend.
//
// It needs no Box, and no Workspace if Logs is set.
func (r *Runner) Prompt(ctx context.Context, prompt Prompt) (agent.Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	run, err := r.admit(Agent{Name: prompt.Name}, 1)
	if err != nil {
		return agent.Result{}, err
	}
	job := agent.Job{Agent: op.Agent{Runs: prompt.Shell}, Prompt: prompt.Text, MaxTurns: otherTurns}
	result, err := r.launch(ctx, run, job, cancel)
	if err != nil {
		return result, err
	}

	var failure error
	cutShort := result.Stopped != nil || result.CutOff != "" || result.ExitCode != 0
	if cutShort || strings.TrimSpace(result.Text) == "" {
		result.Failure = failureText(result, "it ended without an answer")
		failure = stop(ExitFailed, "%s failed: %s.", prompt.Name, result.Failure)
		if result.OverBudget {
			failure = r.Account.exhausted()
		}
	}
	r.emit(AgentEnded{Agent: run.agent, Usage: result.Usage, Done: failure == nil})
	return result, cmp.Or(stopFor(result.Stopped), failure)
}
