package host

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/conf"
)

// A Launch is how a host's configuration says to reach the server.
type Launch struct {
	// URL is that of a shared server. The other fields are for a local one.
	URL     string
	Command string
	// Program is the path of Command, if it can be found.
	Program string
	// Args have their variables filled in.
	Args []string
	// Env is what the host would pass on of this process's environment.
	Env []string
	// OwnValues names the variables that the entry sets. Env does not have those values.
	OwnValues []string
	// lost names the variables that the server needs and Env lacks.
	lost []string
}

// Serves reports whether the arguments are those of finecomb serve.
func (l Launch) Serves() bool { return len(l.Args) > 0 && l.Args[0] == "serve" }

// AllowsExec reports whether the server may run the project's programs.
func (l Launch) AllowsExec() bool { return slices.Contains(l.Args, allowExec) }

var (
	// finecombPath and absolutePath match the paths of any system, since a teammate's may have written the file.
	finecombPath = regexp.MustCompile(`(^|[/\\])finecomb(\.exe)?$`)
	absolutePath = regexp.MustCompile(`^([A-Za-z]:)?[/\\]`)
)

func (l Launch) namesFinecomb() bool { return finecombPath.MatchString(l.Command) }

// isTiedToAMachine reports whether the command is a full path of finecomb that its
// bare name can replace: PATH has one, or the path is no good here either.
func (l Launch) isTiedToAMachine() bool {
	if !absolutePath.MatchString(l.Command) {
		return false
	}
	if l.Program == "" {
		return l.namesFinecomb() || l.Serves()
	}
	_, err := exec.LookPath(serverName)
	return err == nil && l.namesFinecomb()
}

func (h Host) launch(d *conf.Doc, root string) Launch {
	text := func(key string) string {
		s, _ := d.Get(h.entry().To(key)).(string)
		return s
	}
	l := Launch{URL: cmp.Or(text("url"), text("httpUrl")), Command: text("command")}
	l.Env, l.lost = h.environment(d)
	l.OwnValues = h.ownValues(d)
	program := h.expand(l.Command, root)
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program = filepath.Join(root, program)
	}
	if path, err := exec.LookPath(program); err == nil {
		l.Program = path
	}
	for _, arg := range d.Strings(h.entry().To("args")) {
		l.Args = append(l.Args, h.expand(arg, root))
	}
	return l
}

// expand fills in variables, in the spellings of all the hosts.
func (h Host) expand(s, root string) string {
	return os.Expand(s, func(name string) string {
		name, fallback, _ := strings.Cut(strings.TrimPrefix(name, "env:"), ":-")
		switch name {
		case "CLAUDE_PROJECT_DIR":
			return root
		case "workspaceFolder":
			if h.hasWorkspace {
				return root
			}
			return cmp.Or(fallback, workspaceFolder)
		case "userHome":
			home, _ := os.UserHomeDir() // without one the program is not found
			return home
		}
		return cmp.Or(os.Getenv(name), fallback)
	})
}
