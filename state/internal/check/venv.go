package check

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// venvPytests are the places in which a project's Python virtual environment keeps pytest.
// No other program is lent: pip, or python itself, could install a throwaway worktree into the environment.
var venvPytests = []string{".venv/bin/pytest", "venv/bin/pytest", ".venv/Scripts/pytest", "venv/Scripts/pytest"}

// withVenv points a command at the user's pytest, if it names that of a virtual environment which the site lacks.
// Git tracks none, and a configuration that held its full path would work on one machine only.
func (s site) withVenv(args []string) []string {
	if s.userRoot == "" {
		return args
	}
	args = slices.Clone(args)
	for i, arg := range args {
		program := strings.TrimSuffix(path.Clean(filepath.ToSlash(arg)), ".exe")
		venv, _, _ := strings.Cut(program, "/")
		if slices.Contains(venvPytests, program) && !holds(s.dir, venv) {
			args[i] = filepath.Join(s.userRoot, arg)
		}
	}
	return args
}
