// Package check runs a project's named checks, and proves findings and fixes
// with them. It knows no workflow: its callers say which commits count, and keep the results.
//
// A check excuses nothing if it could not run, or if its fixer rewrote it. So a
// failure at the baseline counts only where that checkout lacked nothing
// (baseline.go), and a check's [Definition], which takes in the scripts that it
// runs (scripts.go), is compared with the one from before the fixes.
//
// A call can last as long as the checks do, so make none under a record's lock.
// It reports progress, and ends with its context.
package check

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/command"
	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

const (
	// maxOutput is how much of a run's output is examined; a result shows less.
	maxOutput = 1 << 20
	// heartbeat keeps a host from taking a quiet check for a dead server.
	heartbeat = 10 * time.Second
)

// Env is what checks need of their surroundings.
type Env struct {
	Repo      *gitrepo.Repo
	AllowExec bool
	// PageBytes bounds a result, of which the logs get a share; 0 is the default.
	PageBytes int
}

// A Runner runs one checkout's checks for one call.
type Runner struct {
	Env
	conf    config.Config
	pinned  bool
	reports int
}

// Open reads the checks, or says in a refusal why none may run.
func Open(env Env) (*Runner, error) {
	conf, err := config.Permitted(env.Repo.Root, env.AllowExec)
	switch {
	case err != nil:
		return nil, err
	case len(conf.Checks) == 0:
		return nil, op.Refuse(op.CodeExecNotConfigured,
			op.Do(op.Status{}, `Run finecomb connect HOST --allow-exec, or name the checks in `+config.Path+
				`, such as {"format": 1, "checks": {"test": ["go", "test", "./..."]}}.`).By(op.Person),
			"%s names no checks", config.Path)
	}
	return &Runner{Env: env, conf: conf}, nil
}

// Names returns the sorted names of the checks that may run in a checkout.
func Names(root string, allowExec bool) []string {
	conf, _ := config.Permitted(root, allowExec) // Open says what is wrong
	return conf.CheckNames()
}

// Fingerprint identifies a checkout's checks as they are now, even if it has none.
func Fingerprint(root string) string {
	conf, _ := config.Load(root)
	return fingerprintAll(conf)
}

// Vouch is Pin for a fixer that has ended. Checks that have changed since are not refused, but left for git to judge.
func (r *Runner) Vouch(taken string) { r.pinned = r.pinned || taken == fingerprintAll(r.conf) }

func fingerprintAll(conf config.Config) string {
	commands := map[string][]string{}
	for name := range conf.Checks {
		commands[name] = conf.Commands(name)
	}
	return fingerprint(commands, conf.Prepare)
}

// Pin refuses checks that have changed since a fixer began, when their
// Fingerprint was taken. Without a pin, Prove asks git what they were.
func (r *Runner) Pin(taken string) error {
	r.pinned = taken != ""
	if r.pinned && taken != fingerprintAll(r.conf) {
		return op.Refuse(op.CodeExecConfigChanged,
			op.Do(op.Status{}, "Restore the file. If a person made the change, restart the fixer's assignment."),
			"the checks in %s have changed since the fixer began", config.Path)
	}
	return nil
}

func fingerprint(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts)) // which sorts maps
	return hex.EncodeToString(sum[:12])
}

// known refuses a name that is no check's. retry is the call without it.
func (r *Runner) known(name string, retry op.Step) error {
	if _, ok := r.conf.Checks[name]; ok {
		return nil
	}
	return op.Refuse(op.CodeExecNotConfigured, retry, "%s has no check %.70q; it has %s", config.Path, name, inert.Some(r.conf.CheckNames()))
}

// again is the step that repeats a call with one argument corrected.
func again(call op.Request, assignment, argument string) op.Step {
	step := op.Do(call, "Call again with "+argument+" corrected.", argument)
	if assignment != "" {
		step.Actor = op.Worker
	}
	return step
}

// A site is a directory to run checks in.
type site struct {
	dir string
	// where ends a sentence about a run, as "at the baseline".
	where string
	// unready says why nothing can run there, if so.
	unready string
	// userRoot is the user's checkout, if the site may use its virtual environment.
	userRoot string
}

// with writes tests at the site, as writeTests does. If that fails, nothing runs there.
func (s site) with(tests []op.TestFile, flag int) site {
	if err := writeTests(s.dir, tests, flag); err != nil {
		s.unready = cmp.Or(s.unready, "the test could not be added: "+err.Error())
	}
	return s
}

// run runs a check. Its log is whole, up to maxOutput.
func (r *Runner) run(ctx context.Context, at site, name string) op.CheckRun {
	return r.exec(ctx, at, name, r.conf.Checks[name])
}

func (r *Runner) exec(ctx context.Context, at site, name string, args []string) op.CheckRun {
	if at.unready != "" {
		return op.CheckRun{Name: name, Outcome: op.EndNotRun, Log: at.unready}
	}
	stop := r.beat(ctx, "Running "+name+" "+at.where)
	res, err := command.Run(ctx, command.Spec{Args: at.withVenv(args), Dir: at.dir, Limit: r.conf.Timeout, MaxOutput: maxOutput})
	stop()
	run := op.CheckRun{Name: name, Outcome: op.EndNotRun, Log: res.Output}
	switch {
	case err != nil:
		run.Log = err.Error()
	case res.TimedOut:
		run.Outcome = op.EndTimedOut
	case res.ExitCode < 0:
		run.Log += "\n[killed by a signal]"
	case res.ExitCode == 0:
		run.Outcome = op.EndPassed
		run.ExitCode = &res.ExitCode
		run.Log = ""
	case slices.Contains(neverRan, res.ExitCode):
		run.ExitCode = &res.ExitCode
	default:
		run.Outcome = op.EndFailed
		run.ExitCode = &res.ExitCode
	}
	return run
}

// neverRan are a shell's exit codes for a program that is not executable, is
// not found, or was ended from outside by SIGINT, SIGKILL or SIGTERM.
var neverRan = []int{126, 127, 130, 137, 143}

// concluded reports whether a run says anything of the code.
func concluded(run op.CheckRun) bool {
	return run.Outcome == op.EndPassed || run.Outcome == op.EndFailed
}

func (r *Runner) report(ctx context.Context, message string) {
	op.Report(ctx, r.reports, 0, message)
	r.reports++
}

// beat reports a message now, and again at intervals until stop returns.
func (r *Runner) beat(ctx context.Context, message string) (stop func()) {
	r.report(ctx, message)
	start := time.Now()
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(heartbeat):
				r.report(ctx, fmt.Sprintf("%s (%v)", message, time.Since(start).Round(time.Second)))
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// fit cuts the middle out of logs, so that together they leave room on a page
// that holds them twice, escaped.
func (r *Runner) fit(runs []op.CheckRun) {
	logs := 0
	for _, run := range runs {
		logs += min(len(run.Log), 1)
	}
	share := cmp.Or(r.PageBytes, op.DefaultPageBytes) / 5 / max(logs, 1)
	for i, run := range runs {
		runs[i].Log = cutMiddle(run.Log, share)
	}
}

// cutMiddle keeps about size bytes of a log.
func cutMiddle(log string, size int) string {
	half := size / 2
	if len(log) <= 2*half {
		return log
	}
	return strings.ToValidUTF8(log[:half]+"\n[…]\n"+log[len(log)-half:], "")
}
