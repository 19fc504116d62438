// Package checks sets a project up for proofs. It proposes the commands that
// build and test it (propose.go), adds them to .finecomb/config.json, and says
// what a proof still lacks (gaps.go). It runs nothing.
package checks

import (
	"context"
	"maps"
	"slices"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/conf"
	"github.com/finecomb/finecomb/state"
)

// Path is the configuration, from the root of a checkout.
const Path = ".finecomb/config.json"

// The keys of the configuration, and the check that runs no tests.
const (
	checksKey  = "checks"
	focusedKey = "focused"
	prepareKey = "prepare"
	buildCheck = "build"
)

// Commands are what a configuration lets the server run for a proof.
type Commands struct {
	Prepare []string
	// Checks and Focused go by a check's name.
	Checks, Focused map[string][]string
}

// Names returns the sorted names of the checks.
func (c Commands) Names() []string { return slices.Sorted(maps.Keys(c.Checks)) }

// Read returns a checkout's commands. It fails if the server could not read them either.
func Read(ctx context.Context, w *state.Workspace) (Commands, error) {
	if err := w.CheckConfig(); err != nil {
		return Commands{}, err
	}
	file, err := w.ReadText(ctx, Path)
	if err != nil {
		return Commands{}, err
	}
	d, err := conf.Parse(Path, file.Text)
	if err != nil {
		return Commands{}, err
	}
	return commandsIn(d), nil
}

func commandsIn(d *conf.Doc) Commands {
	byName := func(key string) map[string][]string {
		commands := map[string][]string{}
		members, _ := d.Get(conf.Path{key}).(map[string]any)
		for name := range members {
			commands[name] = d.Strings(conf.Path{key, name})
		}
		return commands
	}
	return Commands{Prepare: d.Strings(conf.Path{prepareKey}), Checks: byName(checksKey), Focused: byName(focusedKey)}
}

// Configure adds the proposed commands to a configuration that has no checks,
// and reports whether it did. Checks that a person has chosen are left as they are.
func Configure(ctx context.Context, w *state.Workspace) (wrote bool, err error) {
	if err := w.CheckConfig(); err != nil {
		return false, err
	}
	proposed := propose(w.Root())
	changed, err := w.EditTexts(ctx, []string{Path}, func(file state.TextFile) (string, error) {
		d, err := conf.Parse(Path, file.Text)
		if err != nil {
			return "", err
		}
		if len(proposed.Checks) == 0 || len(commandsIn(d).Checks) > 0 {
			return file.Text, nil
		}
		d.Default(conf.Path{"format"}, 1)
		if proposed.Prepare != nil {
			d.Default(conf.Path{prepareKey}, proposed.Prepare)
		}
		for _, name := range proposed.Names() {
			d.Set(conf.Path{checksKey, name}, proposed.Checks[name])
			if focused := proposed.Focused[name]; focused != nil {
				d.Default(conf.Path{focusedKey, name}, focused)
			}
		}
		return d.Text()
	})
	return len(changed) > 0, err
}
