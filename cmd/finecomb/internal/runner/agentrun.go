package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

const (
	defaultHeartbeat = 15 * time.Second
	// maxFailureText bounds the reason that is recorded for a failure, since the host wrote it.
	maxFailureText = 300
)

// An agentRun is one agent, from the moment that the budget admits it.
type agentRun struct {
	agent Agent
	// maxDollars is its share of the budget; 0 means no limit.
	maxDollars float64

	mu       sync.Mutex // guards the rest while the agent works
	usage    op.Usage
	lastTool string
	ended    bool
	exitCode int
}

func (run *agentRun) update(usage op.Usage, lastTool string) {
	run.mu.Lock()
	defer run.mu.Unlock()
	run.usage = usage
	run.lastTool = lastTool
}

func (run *agentRun) end(result agent.Result) {
	run.mu.Lock()
	defer run.mu.Unlock()
	run.usage = result.Usage
	run.exitCode = result.ExitCode
	run.ended = true
}

// notStarted is the result of an agent that never ran. Its spend is known to be
// nothing, so it does not keep others on the account from starting.
func notStarted() agent.Result {
	return agent.Result{Usage: op.Usage{Input: new(0), Output: new(0), Dollars: new(0.0)}}
}

// admit charges a new agent to the account, or fails if the budget does not allow
// it. startingNow counts it and the others that are to start beside it.
func (r *Runner) admit(who Agent, startingNow int) (*agentRun, error) {
	run := &agentRun{agent: who}
	if err := r.Account.add(run, startingNow); err != nil {
		return nil, err
	}
	r.started = append(r.started, run)
	return run, nil
}

// launch runs an agent to its end, and reports on it meanwhile. It calls stopAll if
// the budget's tokens run out. It fails only if the agent cannot be started;
// otherwise the caller judges the result, and emits AgentEnded.
func (r *Runner) launch(
	ctx context.Context, run *agentRun, job agent.Job, stopAll context.CancelCauseFunc,
) (agent.Result, error) {
	job.MaxTurns = cmp.Or(r.MaxTurns, job.MaxTurns)
	job.MaxDollars = run.maxDollars
	job.Kill = r.Kill
	job.Files = filepath.Join(r.logDir(), logName(run.agent))
	job.Watch = func(usage op.Usage, lastTool string) {
		run.update(usage, lastTool)
		// An agent that has given its result spends no more, so it may finish.
		if !usage.Ended && r.Account.outOfTokens() {
			stopAll(r.Account.exhausted())
		}
	}

	r.emit(AgentStarted{Agent: run.agent})
	stopReporting := r.reportProgress(run)
	result, err := r.Launcher.Run(ctx, job)
	stopReporting()
	if err != nil {
		result = notStarted()
		result.Failure = err.Error()
		r.emit(AgentEnded{Agent: run.agent, Usage: result.Usage})
	}
	run.end(result)
	return result, Interrupted(ctx, err)
}

// logName begins the names of an agent's files, so that they sort by time.
func logName(who Agent) string {
	now := time.Now().UTC().Format("20060102T150405Z")
	if who.Assignment == "" {
		return fmt.Sprintf("%s-prompt-%.8s", now, rand.Text())
	}
	return fmt.Sprintf("%s-%s-%s", now, who.Role, who.Assignment)
}

// reportProgress emits AgentProgress at every heartbeat, until stop returns.
func (r *Runner) reportProgress(run *agentRun) (stop func()) {
	start := time.Now()
	ticker := time.NewTicker(cmp.Or(r.Heartbeat, defaultHeartbeat))
	done := make(chan struct{})
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for {
			select {
			case <-ticker.C:
				event := AgentProgress{Agent: run.agent, Elapsed: time.Since(start), Total: r.Account.Spent()}
				run.mu.Lock()
				event.Usage = run.usage
				event.LastTool = run.lastTool
				run.mu.Unlock()
				r.emit(event)
			case <-done:
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(done)
		reporting.Wait()
	}
}

// failureText says in one line why an agent failed. what is the failure as seen from outside.
func failureText(result agent.Result, what string) string {
	text := what
	switch {
	case result.Stopped != nil:
		text = result.Stopped.Error()
	case result.Complaint != "":
		text += ": " + result.Complaint
	case result.ExitCode != 0:
		text += fmt.Sprintf(", and with exit code %d", result.ExitCode)
	}
	return strings.TrimSuffix(inert.Clip(inert.Line(text), maxFailureText), ".")
}
