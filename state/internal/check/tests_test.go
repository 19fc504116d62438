package check

import (
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/op"
)

func TestTestsAreKnownByName(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"a_test.go", "func TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}\nfunc Example() {}\nfunc TestHelper(n int) {}", "Example TestA"},
		{"test_a.py", "def test_a():\n    pass\nclass TestB:\n    async def test_b(self):\n        pass\ndef helper(): pass", "test_a test_b"},
		{"tests/a.rs", "#[test]\n#[should_panic]\nfn a() {}\n#[tokio::test(flavor = \"x\")]\nasync fn b() {}\nfn helper() {}", "a b"},
		{"a.test.ts", "test('a b', f);\nit.only(\"c\", f);\ntest(`d ${x}`, f);\n/x/.test('no'); split('no')", "a b c d"},
		{"tests/a.sh", "test('no')", ""},
	} {
		for _, text := range []string{c.text, strings.ReplaceAll(c.text, "\n", "\r\n"), "\ufeff" + c.text} {
			if c.path == "a_test.go" {
				text = "package a\n" + strings.TrimPrefix(text, "\ufeff")
			}
			if got := strings.Join(testsIn([]op.TestFile{{Path: c.path, Text: text}}).names, " "); got != c.want {
				t.Errorf("%q declares %q; want %q", text, got, c.want)
			}
		}
	}
}

func TestOnlyATestsOwnFailureCounts(t *testing.T) {
	tests := testSet{files: []string{"test/sum.test.js", "tests/test_sum.py"}, names: []string{"TestFailsOn", "sum", "test_sum", "adds"}}
	for log, want := range map[string]bool{
		"--- FAIL: TestFailsOn (0.00s)\n":                          true,
		"    --- FAIL: TestFailsOn/empty (0.00s)\r\n":              true,
		"fatal error: stack overflow\ncalc.TestFailsOn(0xc0)\n":    true,
		"FAILED tests/test_sum.py::test_sum[1-2] - assert -1 == 3": true,
		"test adds ... FAILED\n":                                   true,
		"   × calc > adds 6ms\n":                                   true,
		"  ● calc › adds\n":                                        true,
		"    1) adds\n":                                            true,
		"    > 1 | require('./no'); it('adds', () => fail())\n":    false,
		"not ok 1 - sum\n":                                         true,
		"\x1b[31m✖ sum \x1b[90m(1.2ms)\x1b[39m\n":                  true,
		"--- PASS: TestFailsOn (0.00s)\nFAIL\n":                    false,
		"--- FAIL: TestFailsOnOther (0.00s)\n":                     false,
		"not ok 1 - /work/test/sum.test.js\n":                      false,
		"ERROR tests/test_sum.py::test_sum\n1 error in 0.1s\n":     false,
		"test adds ... ok\ntest old ... FAILED\n":                  false,
		"test adds ... ignored\ntest result: FAILED.\n":            false,
	} {
		if got := tests.failedIn(log); got != want {
			t.Errorf("%q: got %v", log, got)
		}
	}
}

func TestNoNameBecomesAFlagOrShell(t *testing.T) {
	conf, err := config.Parse([]byte(`{"checks": {"t": ["all"]}, "focused": {"t": ["some", "{files}", "{dirs}", "{names}", "{pattern}"]}}`))
	if err != nil {
		t.Fatal(err)
	}
	r := Runner{conf: conf}
	got := r.focus("t", testSet{files: []string{"a_test.go", "b/c_test.go"}, names: []string{"A", "B"}}).args
	if want := []string{"some", "./a_test.go", "./b/c_test.go", ".", "./b", "A", "B", "^(A|B)$"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
	for _, odd := range []string{"-exec=x", "a b", "a;b", "$(a)", "a|b", "a\n", "*", "...", "@a", ""} {
		for _, tests := range []testSet{
			{files: []string{"a_test.go"}, names: []string{"A", odd}},
			{files: []string{"a_test.go", odd + "/a_test.go"}, names: []string{"A"}},
		} {
			if got := r.focus("t", tests).args; !slices.Equal(got, []string{"all"}) {
				t.Errorf("%q gave %q; want the whole check", odd, got)
			}
		}
	}
	for _, command := range []string{`["t", "-run={pattern}"]`, `["sh", "-c", "t {files}"]`, `["sh", "-c", "{names}"]`, `["{files}"]`, `["t"]`} {
		if _, err := config.Parse([]byte(`{"focused": {"t": ` + command + `}}`)); err == nil {
			t.Errorf("%s was accepted", command)
		}
	}
}
