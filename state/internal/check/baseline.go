package check

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// memoryLife bounds how long an exit code is believed: the commit stays the
// same, but the tools around it change, and a test may have been flaky.
const memoryLife = 24 * time.Hour

// A memory is the cached result of one command at one commit.
type memory struct {
	Format   int  `json:"format"`
	ExitCode *int `json:"exit_code"`
	// Needs fingerprints what a failing check may have needed, and Lacked lists those that its checkout lacked.
	Needs  string   `json:"needs,omitzero"`
	Lacked []string `json:"lacked,omitempty"`
}

// A pastRun is how a check ended at an earlier commit: its exit code, or else
// why that says nothing of the code.
type pastRun struct {
	exitCode *int
	doubt    string
}

func (m memory) pastRun() pastRun {
	if len(m.Lacked) > 0 {
		return pastRun{doubt: fmt.Sprintf("it failed in a fresh checkout that lacks %s; prepare in the configuration can supply what is ignored",
			inert.Some(m.Lacked))}
	}
	return pastRun{exitCode: m.ExitCode}
}

// compare gives each run its baseline, and returns notes. A failure there is an
// excuse for one now, so it is given only if the check could run there, and
// also failed where the fixes began.
func (r *Runner) compare(ctx context.Context, runs []op.CheckRun, t Target) (notes []string, err error) {
	var names []string
	for _, run := range runs {
		names = append(names, run.Name)
	}
	atBase, err := r.runsAt(ctx, t.Baseline, "at the baseline", names)
	if err != nil {
		return nil, err
	}
	for i := range runs {
		run := &runs[i]
		before := atBase[run.Name]
		run.BaselineExitCode = before.exitCode
		if run.Outcome == op.EndPassed {
			continue
		}
		if failed(before) && t.Start != "" && t.Start != t.Baseline {
			atStart, err := r.runsAt(ctx, t.Start, "before the fixes", []string{run.Name})
			if err != nil {
				run.BaselineExitCode = nil
				return notes, err
			}
			before = atStart[run.Name]
		}
		if before.doubt != "" {
			run.BaselineExitCode = nil
			notes = append(notes, fmt.Sprintf("Whether %s failed before is unknown: %s.", run.Name, before.doubt))
		}
		run.Regressed = before.exitCode != nil && *before.exitCode == 0
	}
	return notes, nil
}

func failed(run pastRun) bool { return run.exitCode != nil && *run.exitCode != 0 }

// runsAt returns how checks end at a commit. It runs only those that it does not remember.
func (r *Runner) runsAt(ctx context.Context, commit, where string, names []string) (map[string]pastRun, error) {
	runs := map[string]pastRun{}
	if commit == "" {
		return runs, nil
	}
	dir := filepath.Join(r.Repo.CommonDir, "finecomb", "checks")
	forgetOld(dir)
	file := func(name string) string {
		return filepath.Join(dir, fingerprint(commit, r.conf.Checks[name], r.conf.Prepare)+".json")
	}
	needs, err := r.possibleNeeds(ctx, names)
	if err != nil {
		return nil, err
	}
	var unknown []string
	for _, name := range names {
		if m, ok := recall(file(name)); ok && (*m.ExitCode == 0 || m.Needs == fingerprint(needs[name])) {
			runs[name] = m.pastRun()
		} else {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) == 0 {
		return runs, nil
	}
	return runs, r.at(ctx, commit, where, func(at site) {
		for _, name := range unknown {
			run := r.run(ctx, at, name)
			if !concluded(run) {
				runs[name] = pastRun{doubt: where + ", " + describe(run)}
				continue
			}
			m := memory{Format: 1, ExitCode: run.ExitCode}
			if run.Outcome == op.EndFailed {
				// Looking after the run spares what a check makes for itself, such as a cache.
				m.Needs = fingerprint(needs[name])
				m.Lacked = slices.DeleteFunc(slices.Clone(needs[name]), func(path string) bool { return holds(at.dir, path) })
			}
			runs[name] = m.pastRun()
			remember(file(name), m)
		}
	})
}

// possibleNeeds returns, by check, what the working tree gives it and a fresh
// checkout of another commit may not: its scripts, ignored files and submodules.
// Nothing tells which of those it really uses.
func (r *Runner) possibleNeeds(ctx context.Context, names []string) (map[string][]string, error) {
	local, err := r.Repo.LocalOnly(ctx)
	if err != nil {
		return nil, err
	}
	needs := map[string][]string{}
	for _, name := range names {
		paths := slices.Clone(local)
		for script := range define(r.conf, name, onDisk(r.Repo.Root)) {
			paths = append(paths, script)
		}
		needs[name] = slices.DeleteFunc(sortedSet(paths), func(path string) bool {
			return strings.HasPrefix(path+"/", ".finecomb/") || !holds(r.Repo.Root, path)
		})
	}
	return needs, nil
}

// holds reports whether a checkout has a file, or a directory that is not empty.
func holds(root, path string) bool {
	entries, err := os.ReadDir(filepath.Join(root, path))
	if err == nil {
		return len(entries) > 0
	}
	_, err = os.Lstat(filepath.Join(root, path))
	return err == nil
}

func recall(file string) (m memory, ok bool) {
	data, _ := os.ReadFile(file)
	ok = json.Unmarshal(data, &m) == nil && m.Format == 1 && m.ExitCode != nil
	return m, ok
}

// remember may fail, or leave half a file: either is a miss.
func remember(file string, m memory) {
	if data, err := json.Marshal(m); err == nil && os.MkdirAll(filepath.Dir(file), 0o777) == nil {
		_ = os.WriteFile(file, data, 0o666)
	}
}

func forgetOld(dir string) {
	entries, _ := os.ReadDir(dir) // there is none at first
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > memoryLife {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}
