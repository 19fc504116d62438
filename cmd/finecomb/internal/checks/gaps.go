package checks

import (
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

// A Gap is something that keeps a proof from working, and how to supply it.
type Gap struct{ Message, Fix string }

// Gaps returns what the commands of the checkout at root lack for a proof.
func (c Commands) Gaps(root string) []Gap {
	if !slices.ContainsFunc(c.Names(), func(name string) bool { return name != buildCheck }) {
		fix := `Name one in ` + Path + `, such as {"format": 1, "checks": {"test": ["make", "test"]}}.`
		if len(c.Checks) == 0 && len(propose(root).Checks) > 0 {
			fix = "Run: finecomb connect HOST --allow-exec"
		}
		return []Gap{{Message: "no check runs the project's tests", Fix: fix}}
	}
	var gaps []Gap
	for _, program := range c.programs() {
		file := program
		if filepath.Base(program) != program && !filepath.IsAbs(program) {
			file = filepath.Join(root, program)
		}
		if _, err := exec.LookPath(file); err != nil {
			gaps = append(gaps, Gap{
				Message: fmt.Sprintf("the program %q cannot be found", program),
				Fix:     "Install it, or correct its name in " + Path + ".",
			})
		}
	}
	if len(c.Prepare) == 0 {
		gaps = append(gaps, c.unprepared(project(root))...)
	}
	return gaps
}

// programs returns the programs that the commands start, each once.
func (c Commands) programs() []string {
	commands := [][]string{c.Prepare}
	for _, name := range c.Names() {
		commands = append(commands, c.Checks[name], c.Focused[name])
	}
	var programs []string
	for _, args := range commands {
		// env and its settings stand before the program that matters.
		i := slices.IndexFunc(args, func(arg string) bool { return arg != "env" && !strings.Contains(arg, "=") })
		if i >= 0 && !slices.Contains(programs, args[i]) {
			programs = append(programs, args[i])
		}
	}
	return programs
}

// unprepared returns the dependencies that the checks use in the checkout, and that a fresh one lacks.
func (c Commands) unprepared(p project) []Gap {
	var gaps []Gap
	usesNode := false
	for _, program := range c.programs() {
		top, _, _ := strings.Cut(path.Clean(filepath.ToSlash(program)), "/")
		usesNode = usesNode || slices.Contains([]string{"npm", "npx", "pnpm", "yarn", "node", "node_modules"}, top)
	}
	if install := p.install(); usesNode && install != nil {
		command, _ := op.Marshal(install) // a list of strings cannot fail
		gaps = append(gaps, Gap{
			Message: "a proof runs in a fresh checkout, which lacks node_modules",
			Fix:     fmt.Sprintf(`Add "prepare": %s to %s.`, command, Path),
		})
	}
	return gaps
}
