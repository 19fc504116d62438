package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/finecomb/finecomb/state"
)

// The hosts that can be run.
const (
	Claude = "claude"
	Codex  = "codex"
)

// grace is how long an agent has to end after it was asked to.
const grace = 10 * time.Second

// A Config is what all the agents of a [Headless] have in common.
type Config struct {
	// Host is Claude or Codex.
	Host string
	// Program is the host's executable; by default its name, on the PATH.
	Program string
	// Dir is the checkout, and GitDirs are where a commit in it writes.
	Dir     string
	GitDirs []string
	// Serve is the command that serves finecomb's tools, without its --role.
	Serve []string
	Model string
	// Deny holds rules as Claude Code writes them.
	Deny []string
	// Args go to the host after our own.
	Args []string
}

// A dialect is one host's command line and event stream.
type dialect interface {
	args(Job) []string
	reader(Job) reader
}

// Headless is the [Launcher] that runs each agent as a process of Claude Code or Codex.
type Headless struct {
	config  Config
	dialect dialect
}

// New checks that the host is installed, and can do what config asks.
func New(ctx context.Context, config Config) (*Headless, error) {
	if config.Host != Claude && config.Host != Codex {
		return nil, fmt.Errorf("unknown agent %q; the agents are %s and %s", config.Host, Claude, Codex)
	}
	path, err := exec.LookPath(cmp.Or(config.Program, config.Host))
	if err != nil {
		return nil, fmt.Errorf("%w; install %s, or give its path with --program", err, config.Host)
	}
	config.Program, err = filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if config.Host == Claude {
		return &Headless{config: config, dialect: claude{config}}, nil
	}
	dialect, err := newCodex(ctx, config)
	if err != nil {
		return nil, err
	}
	return &Headless{config: config, dialect: dialect}, nil
}

// Run implements [Launcher].
func (h *Headless) Run(ctx context.Context, job Job) (Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	logs, err := createLogs(job.Files, job.Prompt)
	if err != nil {
		return Result{}, fmt.Errorf("keep the agent's output: %w", err)
	}
	defer logs.close()

	events := &stream{reader: h.dialect.reader(job), watch: job.Watch, stop: stop}
	cmd := h.config.command(ctx, append(h.dialect.args(job), h.config.Args...))
	cmd.Stdin = strings.NewReader(job.Prompt)
	cmd.Stdout = io.MultiWriter(logs.events, events)
	cmd.Stderr = logs.stderr

	// Linux ties the agent's life to the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return Result{}, fmt.Errorf("start %s: %w", h.config.Host, cmp.Or(context.Cause(ctx), err))
	}
	logs.writePID(cmd.Process.Pid)
	waitErr := wait(cmd, job.Kill)

	result := events.end()
	result.ExitCode = cmd.ProcessState.ExitCode()
	result.Stopped = context.Cause(ctx)
	result.Took = cmp.Or(result.Took, time.Since(start))
	result.Model = cmp.Or(result.Model, h.config.Model)
	if result.Complaint == "" && result.ExitCode > 0 {
		result.Complaint = logs.lastErrorLine()
	}
	if writeErr, ok := errors.AsType[*os.PathError](waitErr); ok {
		result.Complaint = writeErr.Error() // its events could not be logged
	}
	return result, nil
}

// serveCommand returns the command that serves the tools of a job's role.
func (c Config) serveCommand(job Job) (program string, args []string) {
	return c.Serve[0], slices.Concat(c.Serve[1:], []string{"--role", string(job.Agent.Role)})
}

// hookVariables are set by git for a hook. They would lead an agent's git from
// any worktree back to the index of the commit that is being made.
var hookVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"}

// command prepares the host's program, apart from the terminal and without
// the forges' tokens: only a person posts.
func (c Config) command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Program, args...)
	cmd.Dir = c.Dir
	cmd.WaitDelay = grace
	withheld := slices.Concat(state.ForgeVariables(), hookVariables)
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(withheld, strings.ToUpper(name))
	})
	detach(cmd)
	cmd.Cancel = func() error {
		cause, _ := errors.AsType[SignalError](context.Cause(ctx))
		return signalAll(cmd.Process, cmp.Or(cause.Signal, syscall.SIGINT))
	}
	return cmd
}

// wait waits for a started program, and then kills what it left running.
func wait(cmd *exec.Cmd, kill <-chan struct{}) error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	defer killOrphans(cmd.Process)
	select {
	case err := <-ended:
		return err
	case <-kill:
		_ = signalAll(cmd.Process, syscall.SIGKILL) // it may just have ended
		return <-ended
	}
}
