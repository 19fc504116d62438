package check

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// venvPrograms are the folders in which a project's Python virtual environment keeps its programs.
var venvPrograms = []string{".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts"}

// withVenv points a command at the user's virtual environment, if it names one that the site lacks.
// Git tracks none, and a configuration that held its full path would work on one machine only.
func (s site) withVenv(args []string) []string {
	if s.userRoot == "" {
		return args
	}
	args = slices.Clone(args)
	for i, arg := range args {
		folder := path.Dir(filepath.ToSlash(arg))
		venv, _, _ := strings.Cut(folder, "/")
		if slices.Contains(venvPrograms, folder) && !holds(s.dir, venv) {
			args[i] = filepath.Join(s.userRoot, arg)
		}
	}
	return args
}
