// Package backtest measures reviews against the defects that a repository's
// maintainers later fixed. Each step works on a [Set], a directory:
//
//	checkouts/CASE/repo     the sealed checkout             cases.go
//	answers/CASE.json       its known defects               cases.go
//	reviews/CASE/ARM/       a copy, and what an arm found   run.go
//	judging/CASE/           a copy, and the judge's files   judge.go
//
// An arm (arm.go) is one way to review: plain.go, change.go and audit.go each
// take one kind as far as it goes without an agent, and return the jobs that then
// wait. [Agents] has those done by a headless host, or prints them for agents with
// a shell. score.go counts. All that a step knows is in the set's files, so each
// can be stopped and run again.
package backtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hint"
	"github.com/finecomb/finecomb/state/op"
)

// These names say nothing of what is in a case.
const (
	caseName     = "case-%02d"
	checkoutName = "repo"
)

// A Set is a directory of cases, with their reviews and judgements. No answer
// is in a directory where a reviewer works, nor in the one above it.
type Set struct {
	Dir string // absolute
}

// OpenSet returns the set in dir, which need not exist yet.
func OpenSet(dir string) (Set, error) {
	if dir == "" {
		return Set{}, errors.New("the name of the directory is empty")
	}
	dir, err := filepath.Abs(dir)
	return Set{Dir: dir}, err
}

// checkout is the sealed repository of a case. Reviews work on copies of it.
func (s Set) checkout(name string) string {
	return filepath.Join(s.Dir, "checkouts", name, checkoutName)
}

// answers is the file that holds a case's known defects.
func (s Set) answers(name string) string { return filepath.Join(s.Dir, "answers", name+".json") }

// A testCase is a mined case, under its name in a set.
type testCase struct {
	op.MinedCase
	name   string
	number int
}

func (c testCase) isTree() bool { return c.Kind == "tree" }

// cases returns the cases of the set, in the order in which they were added.
func (s Set) cases() ([]testCase, error) {
	entries, err := os.ReadDir(filepath.Dir(s.answers("")))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var cases []testCase
	for _, entry := range entries {
		c := testCase{name: strings.TrimSuffix(entry.Name(), ".json")}
		if _, err := fmt.Sscanf(entry.Name(), "case-%d.json", &c.number); err != nil {
			continue
		}
		if c.name != fmt.Sprintf(caseName, c.number) {
			continue // such as an editor's backup
		}
		if err := readJSON(s.answers(c.name), &c.MinedCase); err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	slices.SortFunc(cases, func(a, b testCase) int { return a.number - b.number })
	return cases, nil
}

// chosenCases returns the cases with the given names, or all of them for no name.
func (s Set) chosenCases(names []string) ([]testCase, error) {
	all, err := s.cases()
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no cases: write some with finecomb backtest cases --out %s",
			s.Dir, hint.Quote(s.Dir))
	}
	var known []string
	for _, c := range all {
		known = append(known, c.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown case %q: the cases are %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(all, func(c testCase) bool { return len(names) > 0 && !slices.Contains(names, c.name) }), nil
}

// claim makes dir the caller's alone until it calls release, and sees to it that
// dir has a copy of a case's checkout, whose path it returns.
func (s Set) claim(dir string, c testCase) (checkout string, release func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return "", nil, err
	}
	if !locked {
		return "", nil, errors.New("another finecomb backtest is at work on it; wait for that one")
	}
	release = func() { _ = lock.Close() }
	checkout = filepath.Join(dir, checkoutName)
	if err := copyOnce(s.checkout(c.name), checkout); err != nil {
		release()
		return "", nil, err
	}
	return checkout, release, nil
}

// copyOnce copies a directory unless the copy exists. A stop never leaves half of one.
func copyOnce(from, to string) error {
	if _, err := os.Stat(to); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	unfinished := to + ".partial"
	if err := os.RemoveAll(unfinished); err != nil {
		return err
	}
	if err := os.CopyFS(unfinished, os.DirFS(from)); err != nil {
		return fmt.Errorf("copy %s: %w", from, err)
	}
	return robustio.Rename(unfinished, to)
}

// readJSON reads a file that an agent or a person may have saved, so with any byte order mark.
func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: %s cannot be a JSON %s", path, cmp.Or(wrong.Field, "the whole"), wrong.Value)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return fmt.Errorf("%s is not valid JSON: line %d: %w", path, line, err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(path, append(data, '\n'))
}

// replaceFile writes a file as a whole, so that a stop or a reader meets the old one or the new.
func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	unfinished := path + ".partial"
	if err := os.WriteFile(unfinished, data, 0o666); err != nil {
		return err
	}
	return robustio.Rename(unfinished, path)
}
