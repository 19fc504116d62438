// Package config reads .finecomb/config.json, which names the only programs
// that finecomb may run. No tool writes it.
package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/internal/pathspec"

	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/internal/textfile"
	"github.com/finecomb/finecomb/state/op"
)

// Path is the file, from the root of a checkout.
const Path = ".finecomb/config.json"

const (
	format     = 1
	maxBytes   = 1 << 20
	maxTimeout = 24 * time.Hour
)

// validName matches the names of checks and review types, which end up in
// paths, briefs and tables.
var validName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}$`)
})

// A Config is a project's configuration. Commands are argument lists; Resolve
// is the way to one that may be run.
type Config struct {
	ACR              []string
	ExternalReviewer []string
	Checks           map[string][]string
	// Focused holds, by check, the command with which a proof runs its own tests alone.
	Focused map[string][]string
	// Prepare readies a fresh checkout for the checks, as by installing packages.
	Prepare []string
	// ReviewTypes says, by name, what each of the project's own reviews looks for.
	ReviewTypes map[string]string
	// Ignore holds the pathspecs of files that reviewers are not served.
	Ignore []string
	// Include holds the pathspecs of untracked files that reviews take, though they would be left out.
	Include []string
	// Depth is that of a change review which names none. It is as typed, and may be unknown.
	Depth op.Depth
	// Timeout bounds one run of a check; 0 if the file sets none.
	Timeout time.Duration
}

// Load reads the configuration of the checkout at root. Having none is no
// error, and any error is a refusal.
func Load(root string) (Config, error) {
	path := filepath.Join(root, Path)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Config{}, nil
	case err != nil:
		return Config{}, unreadable(err)
	case !info.Mode().IsRegular() || info.Size() > maxBytes:
		return Config{}, unreadable(errors.New("it must be a regular file of at most 1 MiB"))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Config{}, unreadable(err)
	}
	return Parse(data)
}

// Parse reads the content of a configuration file. Any error is a refusal.
func Parse(data []byte) (Config, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return Config{}, unreadable(err)
	}
	file, syntax := ojson.Parse(text)
	if syntax != nil {
		return Config{}, unreadable(syntax)
	}
	if n := file.Get("format"); n.Float() > format {
		return Config{}, op.Refuse(op.CodeFormat, byPerson("Upgrade finecomb."),
			"%s: it has format %s, and this version knows format %d", Path, n.String(), format)
	}
	var conf Config
	for key, value := range file.All {
		if err := conf.set(key, value); err != nil {
			return Config{}, unreadable(fmt.Errorf("%s: %w", key, err))
		}
	}
	return conf, nil
}

// set reads one member of the file. Unknown keys are for later versions.
func (c *Config) set(key string, value gjson.Result) (err error) {
	if value.Type == gjson.Null {
		return nil
	}
	switch key {
	case string(ACR):
		c.ACR, err = arguments(value)
	case string(ExternalReviewer):
		c.ExternalReviewer, err = arguments(value)
	case "checks":
		c.Checks, err = byName(value, arguments)
	case "focused":
		c.Focused, err = byName(value, focusedCommand)
	case "prepare":
		c.Prepare, err = arguments(value)
	case "review_types":
		c.ReviewTypes, err = byName(value, focus)
	case "ignore":
		c.Ignore, err = pathspecs(value)
	case "include":
		c.Include, err = pathspecs(value)
	case "depth":
		c.Depth = op.Depth(strings.ToLower(strings.TrimSpace(value.String())))
	case "timeout_seconds":
		c.Timeout, err = seconds(value)
	}
	return err
}

func arguments(value gjson.Result) ([]string, error) {
	var args []string
	if json.Unmarshal([]byte(value.Raw), &args) != nil {
		return nil, errors.New(`it must be a list of strings, such as ["go", "test", "./..."]; no shell reads it`)
	}
	return args, nil
}

func pathspecs(value gjson.Result) ([]string, error) {
	var patterns []string
	if json.Unmarshal([]byte(value.Raw), &patterns) != nil {
		return nil, errors.New(`it must be a list of git pathspecs, such as ["*.snap", "api/client"]`)
	}
	_, err := pathspec.Compile(patterns)
	return patterns, err
}

func focus(value gjson.Result) (string, error) {
	text := strings.TrimSpace(value.Str)
	if text == "" {
		return "", errors.New("it must be a text that says what the review looks for")
	}
	return text, nil
}

func seconds(value gjson.Result) (time.Duration, error) {
	n, err := strconv.ParseFloat(strings.TrimSpace(value.String()), 64)
	if inRange := n >= 0.001 && n <= maxTimeout.Seconds(); err != nil || !inRange {
		return 0, fmt.Errorf("it must be a number above 0 and at most %.0f", maxTimeout.Seconds())
	}
	return time.Duration(n * float64(time.Second)), nil
}

func byName[T any](value gjson.Result, read func(gjson.Result) (T, error)) (map[string]T, error) {
	if !value.IsObject() {
		return nil, errors.New("it must be an object with a member for each name")
	}
	all := map[string]T{}
	for name, member := range ojson.From(value).All {
		if !validName().MatchString(name) {
			return nil, fmt.Errorf("the name %.70q must be at most 64 letters, digits and _ . : -, and begin with a letter or digit", name)
		}
		var err error
		all[name], err = read(member)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return all, nil
}

func unreadable(err error) error {
	return op.Refuse(op.CodeUnreadable, byPerson("Mend "+Path+", then make the call again."), "%s: %v", Path, err)
}

// byPerson is the step for what no tool may do: editing the file, or starting the server.
func byPerson(why string) op.Step { return op.Do(op.Status{}, why).By(op.Person) }
