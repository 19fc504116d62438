package checks

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
)

func TestProposals(t *testing.T) {
	script := func(test string) string { return "\ufeff" + `{"scripts": {"test": "` + test + `"}}` }
	for _, c := range []struct{ file, text, test, focused string }{
		{"go.mod", "", "go test ./...", "go test -run {pattern} {dirs}"},
		{"Cargo.toml", "", "cargo test --workspace", "cargo test --workspace --tests -- {names}"},
		{"test_a.py", "", "pytest", "pytest {files}"},
		{"pyproject.toml", "[tool.pytest.ini_options]", "pytest", "pytest {files}"},
		{"pyproject.toml", "[project]", "", ""},
		{"package.json", script("node --test"), "npm test", "npm test -- {files}"},
		{"package.json", script("vitest run --silent"), "npm test", "npm test -- {files}"},
		{"package.json", script("node --import tsx --test test/*.ts"), "npm test", "node --import tsx --test {files}"},
		{"package.json", script("tsc && node --test"), "npm test", ""},
		{"package.json", script("jest src"), "npm test", ""},
		{"package.json", script("echo no test specified && exit 1"), "", ""},
		{"package.json", "not JSON", "", ""},
	} {
		root := t.TempDir()
		if err := os.WriteFile(filepath.Join(root, c.file), []byte(c.text), 0o666); err != nil {
			t.Fatal(err)
		}
		proposed := propose(root)
		shown := func(args []string) string {
			return strings.TrimPrefix(strings.Join(args, " "), "env PYTHONPATH=.:src ")
		}
		if shown(proposed.Checks["test"]) != c.test || shown(proposed.Focused["test"]) != c.focused || proposed.Prepare != nil {
			t.Errorf("%s with %q: got %q; want %q and %q", c.file, c.text, proposed, c.test, c.focused)
		}
	}
}

func TestAVirtualEnvironmentIsNamedFromTheRoot(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("needs a program without an extension")
	}
	root := t.TempDir()
	err := os.CopyFS(root, fstest.MapFS{"test_a.py": {}, ".venv/bin/pytest": {Mode: 0o755}})
	if err != nil {
		t.Fatal(err)
	}
	proposed := propose(root)
	if got := strings.Join(proposed.Checks["test"], " "); got != "env PYTHONPATH=.:src .venv/bin/pytest" {
		t.Errorf("it proposes %s", got)
	}
	if gaps := proposed.Gaps(root); len(gaps) > 0 {
		t.Errorf("its own proposal lacks %v", gaps)
	}
}
