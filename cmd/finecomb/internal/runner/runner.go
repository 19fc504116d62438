// Package runner leads a review without a model: it takes the lead's steps
// itself, and gives each assignment to a fresh headless agent.
//
// A [Runner] works in one checkout. [Runner.Audit], [Runner.Change] and
// [Runner.Fix] each describe their workflow to one loop (follow.go), which does what the
// workflow's next says. [Runner.One] runs a single role, and [Runner.Prompt] an
// agent that has no finecomb at all.
//
// Assignments become agents in assignments.go. Every agent is started through an
// [agent.Launcher] (agentrun.go), and charged to an [Account], which holds the
// budget. The runner prints nothing: it reports each [Event] to its caller, and
// ends early with a [StopError].
package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/agent"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/tools"
)

// A Runner runs agents in one checkout, for one caller at a time.
type Runner struct {
	// Box has the lead's tools, and Workspace is the checkout that they work on.
	Box       *tools.Box
	Workspace *state.Workspace
	// Launcher starts the agents. A dry run needs none.
	Launcher agent.Launcher
	// Account is charged for them. Several runners may share one.
	Account *Account

	// Jobs is how many agents work at once; 0 means one.
	Jobs int
	// MaxTurns caps each agent; 0 means its role's usual cap.
	MaxTurns int
	// AllowDirty lets a fixer and its reviewer work beside uncommitted changes.
	AllowDirty bool
	// DryRun stops after the estimate.
	DryRun bool
	// Logs is the directory for the agents' prompts and output; "" means the workspace's.
	Logs string
	// Kill ends the agents without grace when it is closed.
	Kill <-chan struct{}

	// OnEvent, if set, is told what happens, one event at a time.
	OnEvent func(Event)
	// Heartbeat is the time between an agent's [AgentProgress] events; 0 means 15 seconds.
	Heartbeat time.Duration

	eventLock sync.Mutex
	// started holds this runner's agents, ended or not.
	started []*agentRun
}

// New returns a runner for the repository that box serves, with no limit on its spend.
func New(ctx context.Context, box *tools.Box) (*Runner, error) {
	location, err := box.Locator.Locate(ctx, state.Target{})
	if err != nil {
		return nil, err
	}
	return &Runner{Box: box, Workspace: location.Workspace, Account: new(Account)}, nil
}

// UseHost makes the runner start Claude Code or Codex in its checkout, with this
// program as their server. It fills in the Dir, GitDirs and Serve of config.
func (r *Runner) UseHost(ctx context.Context, config agent.Config, allowExec bool) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	config.Dir = r.Workspace.Root()
	config.GitDirs = r.Workspace.Site().GitDirs
	config.Serve = []string{self, "serve", "--repo", config.Dir, "--allow-exec=" + strconv.FormatBool(allowExec)}
	if allowExec {
		// The person has said yes by passing that flag. A headless host that was told to ask would refuse.
		config.Serve = append(config.Serve, "--exec-approved")
	}
	if config.Host == agent.Claude {
		// Agents that run nothing are not given the project's settings, but its prohibitions still hold.
		rules, err := r.Workspace.DenyRules()
		if err != nil {
			return err
		}
		config.Deny = slices.Concat(config.Deny, rules)
	}
	launcher, err := agent.New(ctx, config)
	if err != nil {
		return err
	}
	r.Launcher = launcher
	return nil
}

// Do runs work as the only runner of the checkout, and then reports what was spent.
func (r *Runner) Do(work func() error) error {
	dir := r.Workspace.Site().Logs
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return errors.New("another finecomb run is at work in this checkout")
	}
	defer lock.Close()

	err = work()
	if len(r.started) > 0 {
		r.emit(Finished{Spend: r.Spent(), Logs: r.logDir()})
	}
	return err
}

// Spent returns what this runner's agents have used, apart from any others on its account.
// Call it when the runner is not at work.
func (r *Runner) Spent() Spend { return spendOf(r.started) }

func (r *Runner) logDir() string {
	if r.Logs != "" {
		return r.Logs
	}
	return r.Workspace.Site().Logs
}

func (r *Runner) emit(event Event) {
	if r.OnEvent == nil {
		return
	}
	r.eventLock.Lock()
	defer r.eventLock.Unlock()
	r.OnEvent(event)
}
