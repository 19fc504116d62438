package checks

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A toolchain is how one kind of project is built and tested. Only test is always set.
type toolchain struct {
	name                          string
	prepare, build, test, focused []string
}

// propose returns the commands for the kinds of project at the root of a checkout.
// The first gets the checks build and test, and any other one named like test-npm.
func propose(root string) Commands {
	proposed := Commands{Checks: map[string][]string{}, Focused: map[string][]string{}}
	for _, detect := range []func(project) (toolchain, bool){goModule, cargoPackage, npmPackage, pytestProject} {
		found, ok := detect(project(root))
		if !ok {
			continue
		}
		name := "test-" + found.name
		if len(proposed.Checks) == 0 {
			name = "test"
			if found.build != nil {
				proposed.Checks[buildCheck] = found.build
			}
		}
		proposed.Checks[name] = found.test
		proposed.Focused[name] = found.focused
		if found.prepare != nil {
			proposed.Prepare = found.prepare
		}
	}
	return proposed
}

// A project is the root of a checkout.
type project string

// has reports whether a file matches one of some patterns.
func (p project) has(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := fs.Glob(os.DirFS(string(p)), pattern) // the patterns are well formed
		return len(matches) > 0
	})
}

// text returns what some files hold. One that cannot be read holds nothing.
func (p project) text(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		file := filepath.Join(string(p), name)
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			data, _ := os.ReadFile(file)
			all.WriteString(strings.TrimPrefix(string(data), "\ufeff"))
		}
	}
	return all.String()
}

func goModule(p project) (toolchain, bool) {
	return toolchain{
		name: "go",
		// Without -o, the build of a single command leaves its program in the checkout.
		build:   []string{"go", "build", "-o", os.DevNull, "./..."},
		test:    []string{"go", "test", "./..."},
		focused: []string{"go", "test", "-run", "{pattern}", "{dirs}"},
	}, p.has("go.mod")
}

func cargoPackage(p project) (toolchain, bool) {
	return toolchain{
		name:    "cargo",
		build:   []string{"cargo", "build", "--workspace"},
		test:    []string{"cargo", "test", "--workspace"},
		focused: []string{"cargo", "test", "--workspace", "--tests", "--", "{names}"},
	}, p.has("Cargo.toml")
}

func npmPackage(p project) (toolchain, bool) {
	manifest := gjson.Parse(p.text("package.json"))
	script := manifest.Get("scripts.test").Str
	// npm init writes a script that says this, and fails.
	if script == "" || strings.Contains(script, "no test specified") {
		return toolchain{}, false
	}
	manager := p.packageManager()
	found := toolchain{name: "npm", prepare: p.install(), test: []string{manager, "test"}}
	if manifest.Get("scripts.build").Str != "" {
		found.build = []string{manager, "run", "build"}
	}
	found.focused = focusedScript(manager, script)
	return found, true
}

func (p project) packageManager() string {
	switch {
	case p.has("pnpm-lock.yaml"):
		return "pnpm"
	case p.has("yarn.lock"):
		return "yarn"
	}
	return "npm"
}

// install returns the command that fills node_modules, or nil if the project needs none.
func (p project) install() []string {
	manifest := gjson.Parse(p.text("package.json"))
	if len(manifest.Get("dependencies").Map())+len(manifest.Get("devDependencies").Map()) == 0 && !manifest.Get("workspaces").Exists() {
		return nil
	}
	if manager := p.packageManager(); manager != "npm" {
		return []string{manager, "install"}
	}
	// This follows a lock file as npm ci does, and also works where git has none.
	return []string{"npm", "install", "--prefer-offline", "--no-audit", "--no-fund"}
}

// focusedScript returns the command that runs a test script on some files alone,
// or nil if the script is more than one call of a runner that takes files.
func focusedScript(manager, script string) []string {
	words := strings.Fields(script)
	if len(words) == 0 || strings.ContainsAny(script, "&|;<>$`") {
		return nil
	}
	nodeTest := words[0] == "node" && slices.Contains(words, "--test")
	flagsOnly := !slices.ContainsFunc(words[1:], func(word string) bool { return word != "run" && !strings.HasPrefix(word, "-") })
	switch {
	case flagsOnly && (nodeTest || slices.Contains([]string{"jest", "vitest", "mocha"}, words[0])):
		if manager == "npm" {
			return []string{manager, "test", "--", "{files}"}
		}
		return []string{manager, "test", "{files}"}
	case nodeTest:
		// The files take the place of those that the script names after --test.
		end := slices.Index(words, "--test") + 1
		if !strings.Contains(strings.Join(words[end:], " "), "--") && !strings.ContainsAny(strings.Join(words[:end], " "), `"'`) {
			return append(words[:end], "{files}")
		}
	}
	return nil
}

func pytestProject(p project) (toolchain, bool) {
	settings := p.text("pyproject.toml", "setup.cfg", "tox.ini")
	hasTests := p.has("pytest.ini", "conftest.py", "test_*.py", "*_test.py", "test*/conftest.py", "test*/test_*.py", "test*/*/test_*.py")
	if !hasTests && !strings.Contains(settings, "pytest") {
		return toolchain{}, false
	}
	test := p.pytest()
	// An installed copy of the project is not the code under test, so the checkout's own comes first.
	// pytest's own option for that fails in a project that has no settings for pytest, and Windows has no env.
	if runtime.GOOS != "windows" {
		test = slices.Concat([]string{"env", "PYTHONPATH=.:src"}, test)
	}
	return toolchain{name: "pytest", test: test, focused: slices.Concat(test, []string{"{files}"})}, true
}

// pytest returns the command that starts pytest with the project's dependencies.
func (p project) pytest() []string {
	if p.has("uv.lock") {
		return []string{"uv", "run", "pytest"}
	}
	// The path starts at the root, so that it holds in every clone. A throwaway worktree uses the checkout's.
	for _, name := range []string{".venv/bin/pytest", "venv/bin/pytest", ".venv/Scripts/pytest", "venv/Scripts/pytest"} {
		if _, err := exec.LookPath(filepath.Join(string(p), name)); err == nil {
			return []string{name}
		}
	}
	return []string{"pytest"}
}
