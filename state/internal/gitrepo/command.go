package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/internal/filename"
)

// Exit codes of git.
const (
	exitNo    = 1 // a query found nothing
	exitFatal = 128
	exitUsage = 129
)

// safeOptions precede every command, and outrank all configuration.
var safeOptions = []string{
	"--no-pager",
	"--no-optional-locks",
	"--no-replace-objects",
	"--literal-pathspecs",
	"-c", "core.hooksPath=/dev/null",
	"-c", "core.fsmonitor=", // older gits would run a program named "false"
	"-c", "core.safecrlf=false",
	"-c", "core.checkStat=default",
	"-c", "core.trustCtime=true",
	"-c", "diff.orderFile=/dev/null", // status dies if the user's is missing
}

// safeEnv ends every command's environment.
var safeEnv = []string{
	"LC_ALL=C", // some failures can be told apart only by their message
	"GIT_NO_LAZY_FETCH=1",
	"GIT_ALLOW_PROTOCOL=", // stops the fetch in gits that lack the switch above
}

// keptEnv holds the prefixes of the GIT_ variables that are passed on. They say
// where git and its configuration are and how far up it may look; the others
// could point it at another repository or change its output.
var keptEnv = []string{
	"GIT_EXEC_PATH=", "GIT_CEILING_DIRECTORIES=", "GIT_DISCOVERY_ACROSS_FILESYSTEM=",
	"GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=", "GIT_ATTR_NOSYSTEM=",
	"GIT_CONFIG_COUNT=", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_",
}

// A command is one run of git. Its args, stdin and output hold names as package
// filename spells them; its dir, options and env, and a stream, hold them raw.
type command struct {
	repo    *Repo // the working tree that it is pinned to, if any
	dir     string
	options []string // for git itself
	args    []string // the subcommand and its arguments
	stdin   string
	env     []string        // outranks the rest of the environment
	prepare func(*exec.Cmd) // if set, has the last word on the process
}

// git returns a command pinned to r, so that it cannot stray into an enclosing
// repository if r is deleted.
func (r *Repo) git(args ...string) command {
	return command{repo: r, dir: r.Root, options: []string{"--git-dir", r.GitDir, "--work-tree", r.Root}, args: args}
}

// reading returns c with lines on its standard input.
func (c command) reading(lines []string) command {
	return c.readingRecords(lines, "\n")
}

// readingRecords returns c with records on its standard input, each followed by end.
func (c command) readingRecords(records []string, end string) command {
	if len(records) > 0 {
		c.stdin = strings.Join(records, end) + end
	}
	return c
}

// with returns c with settings, each "key=value", that outrank all configuration.
func (c command) with(settings ...string) command {
	c.options = slices.Clone(c.options)
	for _, setting := range settings {
		c.options = append(c.options, "-c", setting)
	}
	return c
}

// run runs c for its effect.
func (c command) run(ctx context.Context) error {
	_, err := c.output(ctx)
	return err
}

// output runs c and returns what it printed, even if it then failed.
func (c command) output(ctx context.Context) (string, error) {
	var out bytes.Buffer
	err := c.stream(ctx, func(stdout io.Reader) error {
		_, err := out.ReadFrom(stdout)
		return err
	})
	return filename.Spell(out.String()), err
}

// stream runs c while consume reads what it prints.
func (c command) stream(ctx context.Context, consume func(stdout io.Reader) error) error {
	if w, ok := ctx.Value(witnessKey{}).(*Witness); ok {
		return w.hear(ctx, c, consume)
	}
	if c.storesByReading() {
		discarded, err := os.MkdirTemp("", "finecomb-objects-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(discarded)
		c.env = append(c.repo.storingIn(discarded), c.env...)
	}
	words := slices.Concat(safeOptions, c.options)
	for _, arg := range c.args {
		words = append(words, filename.Raw(arg))
	}
	cmd := exec.CommandContext(ctx, "git", words...)
	var stderr bytes.Buffer
	cmd.Dir = c.dir
	cmd.Stderr = &stderr
	cmd.Env = slices.Concat(slices.DeleteFunc(cmd.Environ(), droppedEnv), safeEnv, c.env)
	cmd.WaitDelay = 2 * time.Second // a filter can outlive git and hold its pipes open
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(filename.Raw(c.stdin))
	}
	if c.prepare != nil {
		c.prepare(cmd)
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("the git program is not installed: %w", err)
	} else if err != nil {
		return fmt.Errorf("start git in %s: %w", c.dir, err)
	}
	consumeErr := consume(stdout)
	_, _ = io.Copy(io.Discard, stdout) // lets git finish if consume gave up
	err = cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		failure := &commandError{name: c.args[0], stderr: filename.Spell(strings.TrimSpace(stderr.String())), err: err}
		if lacksOption(failure) && failure.name != "version" {
			failure.stderr, _, _ = strings.Cut(failure.stderr, "\nusage: ")
			return blameVersion(ctx, failure)
		}
		return failure
	}
	return consumeErr
}

func droppedEnv(variable string) bool {
	variable = strings.ToUpper(variable) // as Windows compares them
	return strings.HasPrefix(variable, "GIT_") &&
		!slices.ContainsFunc(keptEnv, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

// A commandError reports that git ran and failed.
type commandError struct {
	name   string
	stderr string
	err    error
}

func (e *commandError) Error() string {
	if e.stderr == "" {
		return fmt.Sprintf("git %s: %v", e.name, e.err)
	}
	return fmt.Sprintf("git %s: %s", e.name, e.stderr)
}

// Is matches the failures that any command can meet in an unusual repository.
func (e *commandError) Is(target error) bool {
	switch target {
	case ErrMissingContent:
		return unfetched(e)
	case fs.ErrPermission:
		return said(e, "insufficient permission") || said(e, "Read-only file system") || said(e, ": Permission denied")
	}
	return false
}

func (e *commandError) Unwrap() error { return e.err }

// exited reports whether err is git's exit with the given code.
func exited(err error, code int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == code
}

// said reports whether err is a failure of git whose message holds text.
func said(err error, text string) bool {
	failure, ok := errors.AsType[*commandError](err)
	return ok && strings.Contains(failure.stderr, text)
}

// retry calls try again, a few times, while its error is one that can pass.
func retry(ctx context.Context, passing func(error) bool, try func() error) error {
	for pause := 2 * time.Millisecond; ; pause *= 2 {
		err := try()
		if err == nil || !passing(err) || pause > 300*time.Millisecond {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// split returns the records of out, each of which is followed by end.
func split(out, end string) []string {
	records := strings.Split(out, end)
	return records[:len(records)-1]
}

// sortedSet returns the distinct values in byte order, in a new slice.
func sortedSet(values []string) []string {
	values = slices.Clone(values)
	slices.Sort(values)
	return slices.Compact(values)
}
