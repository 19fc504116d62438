package check

import (
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/op"
)

// No test's name or path becomes a flag or a shell's syntax, and an empty log shows no failure.
func FuzzTestNames(f *testing.F) {
	f.Add("sum_test.go", "func TestSum(t *testing.T) {}", "--- FAIL: TestSum")
	f.Add("tests/test_a.py", "async def test_é():", "FAILED tests/test_a.py::test_é")
	f.Add("-a.test.js", "it('--help; $(x)', () => {})", "not ok 1 - --help; $(x)")
	f.Add("caf\xe9.test.js", "it('caf\xe9', () => {})", "not ok 1 - caf\xe9")
	runner := &Runner{conf: config.Config{Focused: map[string][]string{"test": {config.Files, config.Dirs, config.Names}}}}
	f.Fuzz(func(t *testing.T, path, text, log string) {
		tests := testsIn([]op.TestFile{{Path: path, Text: text}})
		for _, arg := range runner.focus("test", tests).args {
			if arg == "" || arg[0] == '-' || strings.Contains(arg, "/../") || strings.ContainsAny(arg, " \t\n;&|$*?'\"`<>()") {
				t.Fatalf("%q is an argument", arg)
			}
		}
		if tests.failedIn("") || tests.failedIn(log) && len(tests.names) == 0 {
			t.Fatalf("one of %q is taken to have failed", tests.names)
		}
	})
}
