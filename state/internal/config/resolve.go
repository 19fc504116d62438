package config

import (
	"errors"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/finecomb/finecomb/state/op"
)

// A Reviewer is the key of a program that reviews code.
type Reviewer string

// The programs that review.
const (
	ACR              Reviewer = "acr"
	ExternalReviewer Reviewer = "external_reviewer"
)

// borrowed matches the worktrees that finecomb makes. One may hold a pull
// request, and with it a stranger's configuration.
var borrowed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^finecomb-(r[0-9a-f]{8}|check)-[0-9]+$`)
})

// Permitted is Load for a caller that means to run something. allowExec is the
// server's --allow-exec.
func Permitted(root string, allowExec bool) (Config, error) {
	if !allowExec {
		return Config{}, op.Refuse(op.CodeExecForbidden,
			byPerson("If you trust this repository's "+Path+" and the code that it runs, restart the server with --allow-exec."),
			"the server was started without --allow-exec")
	}
	if borrowed().MatchString(filepath.Base(root)) {
		return Config{}, op.Refuse(op.CodeExecUntrusted, op.Do(op.Status{}, "Name your own checkout as repo."),
			"%s is a worktree of finecomb's own, and its %s is not trusted", root, Path)
	}
	return Load(root)
}

// Resolve returns a reviewer's command, or the refusal that says why it may not
// run. The program is looked up from root, so the code under review cannot supply it.
func Resolve(root string, allowExec bool, key Reviewer) ([]string, error) {
	conf, err := Permitted(root, allowExec)
	if err != nil {
		return nil, err
	}
	args := map[Reviewer][]string{ACR: conf.ACR, ExternalReviewer: conf.ExternalReviewer}[key]
	if len(args) == 0 {
		return nil, op.Refuse(op.CodeExecNotConfigured, byPerson("Add the command to "+Path+", as a list of arguments."),
			"%s has no %q command", Path, key)
	}
	program := args[0]
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = filepath.Join(root, program)
	}
	program, err = exec.LookPath(program)
	if err != nil {
		return nil, op.Refuse(op.CodeExecNotInstalled, byPerson("Install it, or correct its name in "+Path+"."), "%s is not installed", args[0])
	}
	return append([]string{program}, args[1:]...), nil
}

// CheckNames returns the names of the checks, sorted.
func (c Config) CheckNames() []string { return slices.Sorted(maps.Keys(c.Checks)) }

// Reason returns what a refusal of this package says, without its code.
func Reason(err error) string {
	if refused, ok := errors.AsType[*op.RefusedError](err); ok {
		return refused.Refusals[0].Message
	}
	return err.Error()
}
