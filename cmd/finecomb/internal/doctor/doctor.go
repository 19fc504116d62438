// Package doctor checks what finecomb needs in order to work, and says how to
// mend what fails.
package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/host"
	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/resources/wire"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

// A Status is how a check came out.
type Status string

// The statuses. Only Fail means that something does not work.
const (
	OK   Status = "ok"
	Skip Status = "skip"
	Warn Status = "warn"
	Fail Status = "fail"
)

// A Check is one thing that was looked at.
type Check struct {
	Name    string `json:"name"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitzero"`
}

// A Report is the checks, in order.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

func (r *Report) add(name string, status Status, message, fix string) {
	r.Checks = append(r.Checks, Check{name, status, message, fix})
	r.OK = r.OK && status != Fail
}

// Examine checks the machine, and the repository that holds dir. self is the
// path of this program. It changes nothing.
func Examine(ctx context.Context, self, dir string) Report {
	r := Report{OK: true}
	version, err := state.GitVersion(ctx)
	if err != nil {
		r.add("git", Fail, err.Error(), "Install a current git, and put it on PATH.")
		return r
	}
	r.add("git", OK, "version "+version, "")
	w, err := state.Open(ctx, dir, state.Options{})
	if err != nil {
		r.add("repository", Fail, err.Error(), "Run this in a checkout that git can open, or pass --repo DIR.")
		return r
	}
	r.add("repository", OK, w.Root(), "")
	r.record(ctx, w)
	if err := w.CheckConfig(); err != nil {
		r.refused("config", err)
	}
	if greeting, err := handshake(ctx, w.Root(), host.Launch{Program: self, Args: []string{"serve"}}); err != nil {
		r.add("server", Fail, err.Error(), "See what it says when started by hand: finecomb serve --verbose")
	} else {
		r.add("server", OK, greeting.String(), "")
	}

	checked := len(r.Checks)
	allowsExec := false
	for _, h := range host.All() {
		in := h.Inspect(ctx, w)
		allowsExec = allowsExec || in.Launch.AllowsExec()
		r.host(ctx, w, h, in, self)
	}
	if !slices.ContainsFunc(r.Checks[checked:], func(c Check) bool { return c.Status != Skip }) {
		r.add("hosts", Warn, "no host is connected in this project", "Run: finecomb connect "+strings.Join(host.Names(), "|"))
	}
	r.proofs(ctx, w, allowsExec)
	return r
}

func (r *Report) record(ctx context.Context, w *state.Workspace) {
	// Status reads the record of every workflow; Check, only the audit's.
	status, err := w.Status(ctx, op.Status{})
	if err == nil {
		err = readRuns(ctx, w, status)
	}
	var check op.CheckResult
	if err == nil && status.Audit != nil {
		check, err = w.Check(ctx, op.Check{})
	}
	switch {
	case err != nil:
		r.refused("record", err)
	case status.Audit == nil:
		r.add("record", OK, "no audit is set up", "")
	case !check.OK:
		r.add("record", Fail, fmt.Sprintf("errors: %d; the first: %s", check.Errors, check.Problems[0].Message),
			"For each with its fix, run: finecomb check")
	default:
		r.add("record", OK, fmt.Sprintf("consistent; %d of %s closed", status.Audit.Closed, plural.Count(status.Audit.Blocks, "block")), "")
	}
}

// readRuns asks for each run that a status lists. The list goes on past a damaged one, which is refused when asked for.
func readRuns(ctx context.Context, w *state.Workspace, status op.StatusResult) error {
	var ids []string
	for _, run := range status.Runs {
		ids = append(ids, run.Run)
	}
	for _, review := range status.Reviews {
		ids = append(ids, review.Run)
	}
	for _, id := range ids {
		if _, err := w.Status(ctx, op.Status{Run: id}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Report) refused(name string, err error) {
	for _, refusal := range wire.Refused(err).Refusals {
		r.add(name, Fail, refusal.Message, refusal.Fix.Why)
	}
}

func (r *Report) host(ctx context.Context, w *state.Workspace, h host.Host, in host.Inspection, self string) {
	works := true
	for _, fault := range in.Faults {
		status := Warn
		if !fault.Minor {
			status = Fail
			works = false
		}
		r.add(h.Name, status, fault.Message, fault.Fix)
	}
	switch l := in.Launch; {
	case !works:
	case !in.Connected:
		r.add(h.Name, Skip, "not connected", "")
	case l.URL != "":
		r.add(h.Name, Warn, in.File+" names a shared server, which was not tried", "Look for finecomb in "+h.Title+"'s list of MCP servers.")
	case !mayStart(l, self):
		r.add(h.Name, Warn, fmt.Sprintf("%s starts %q, which was not tried: doctor runs only an installed finecomb, serving stdio",
			in.File, l.Command),
			"Look for finecomb in "+h.Title+"'s list of MCP servers.")
	default:
		r.start(ctx, w, h, in)
	}
}

// start starts the server as the host would, with the environment that it would give.
func (r *Report) start(ctx context.Context, w *state.Workspace, h host.Host, in host.Inspection) {
	switch greeting, err := handshake(ctx, w.Root(), in.Launch); {
	case err != nil:
		r.add(h.Name, Fail, in.File+": "+err.Error(),
			fmt.Sprintf("Correct its args and the variables that it passes on, or run finecomb connect %s --remove and connect again.", h.Name))
	case greeting.version != state.Version():
		r.add(h.Name, Warn, fmt.Sprintf("%s starts finecomb %s, and this is %s", in.File, greeting.version, state.Version()),
			"Update "+in.Launch.Program+".")
	case len(in.Launch.OwnValues) > 0:
		r.add(h.Name, OK, fmt.Sprintf("%s: %s; tried without its values of %s", in.File, greeting, strings.Join(in.Launch.OwnValues, ", ")), "")
	default:
		r.add(h.Name, OK, in.File+": "+greeting.String(), "")
	}
}

// mayStart reports whether l runs nothing that the repository chose: the
// repository wrote the file, and doctor may be the first thing run in a clone.
func mayStart(l host.Launch, self string) bool {
	installed, err := exec.LookPath("finecomb")
	if err != nil {
		// With exec.ErrDot there is a path too, but it is that of a file in the current directory.
		installed = self
	}
	listens := slices.ContainsFunc(l.Args, func(arg string) bool { return strings.HasPrefix(arg, "--http") })
	return l.Serves() && !listens && (host.SameFile(l.Program, self) || host.SameFile(l.Program, installed))
}
