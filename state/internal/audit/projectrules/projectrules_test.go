package projectrules

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func utf16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestSignOff(t *testing.T) {
	for _, test := range []struct {
		path, text string
		want       bool
	}{
		{".github/dco.yml", "", true},
		{".github/dco.sh", "", true},
		{"CONTRIBUTING.md", "We use the DCO.", true},
		{"CONTRIBUTING", "\ufeffDCO", true},
		{"docs/contributing.rst", "Add a signed-off-by line.", true},
		{".github/CONTRIBUTING.md", "> the Developer's Certificate\r\n> of Origin", true},
		{"AGENTS.md", utf16("developer certificate of origin"), true},
		{"AGENTS.md", "caf\xe9 DCO", true},
		{".github/workflows/ci.yaml", "uses: someone/dco-check@v1", true},
		{"CONTRIBUTING.md", "No hardcoded values; -DCOVERAGE; DCO_X; яDCO", false},
		{"README.md", "DCO", false},
		{"vendor/CONTRIBUTING.md", "DCO", false},
		{"docs/AGENTS.md", "DCO", false},
		{".github/workflows/notes.txt", "DCO", false},
	} {
		source := SignOff([]string{test.path}, map[string][]byte{test.path: []byte(test.text)})
		equal(t, test.path+": "+test.text, []bool{source != "", source == test.path}, []bool{test.want, test.want})
	}
	equal(t, "untracked", SignOff(nil, map[string][]byte{"CONTRIBUTING.md": []byte("DCO")}), "")
	equal(t, "paths", SignOffPaths([]string{".github/workflows/ci.yml", "CONTRIBUTING.md", "main.go"}),
		[]string{"CONTRIBUTING.md", ".github/workflows/ci.yml"})
}

func TestDenyRules(t *testing.T) {
	shared, local := SettingsPaths()[0], SettingsPaths()[1]
	const good = "{\r\n\"permissions\": {\"allow\": [\"Read\"], \"deny\": [\" Bash \", null]}}"
	both := Rules{{shared, "Bash"}, {local, "Bash"}}
	for _, test := range []struct {
		text, problem string
		want          Rules
	}{
		{"\ufeff" + good, "", both},
		{utf16(good), "", both},
		{" \n", "", both[1:]},
		{`{"hooks": {}}`, "", both[1:]},
		{"{\n\"permissions\": {},\n}", shared + ": line 3: invalid character '}'", both[1:]},
		{"{", shared + ": line 1: unexpected end", both[1:]},
		{"{\"permissions\":\n{\"deny\": \"Bash\"}}", shared + ": line 2: unexpected string", both[1:]},
		{"{\xe9}", shared + ": line 1 is not UTF-8", both[1:]},
	} {
		rules, err := DenyRules(map[string][]byte{shared: []byte(test.text), local: []byte(good)})
		equal(t, test.text, rules, test.want)
		if (err != nil) != (test.problem != "") || !strings.HasPrefix(fmt.Sprint(err), test.problem) {
			t.Errorf("%q: error %v, want %q", test.text, err, test.problem)
		}
	}
}

var commandCases = []struct {
	rule            string
	denied, allowed []string
}{
	{"Bash", []string{"ls"}, nil},
	{"Bash(*)", []string{"ls"}, nil},
	{"*", []string{"ls"}, nil},
	{"Read(*)", nil, []string{"ls"}},
	{"Bash(ls", nil, []string{"ls"}},
	{"Bash(ls:*)", []string{"ls", "ls -l"}, []string{"lsof", "echo ls"}},
	{"Bash(ls *)", []string{"ls", "ls\t-l"}, []string{"lsof"}},
	{"Bash(ls*)", []string{"ls", "lsof"}, []string{"als"}},
	{"Bash(git * main)", []string{"git push origin main"}, []string{"git main", "git merge main2"}},
	{"Bash(git:* push)", nil, []string{"git x push"}},
	{"Bash(curl * | sh)", []string{"curl x | sh"}, []string{"curl x"}},
	{`Bash(python -c "f\(\)")`, []string{`a; python -c "f()"`}, nil},
	{"Bash(npm test)", []string{
		"a && npm test", "a||npm test", "a; npm  test;", "a |& npm test", "a & npm test", "a\r\nnpm test\r\n",
		"npm \\\n test # why", "npm test >log 2>&1", "&> log npm test", "(cd a && npm test)", "{ npm test; }",
		"if ! npm test; then a; fi", `echo "$(npm test)"`, "echo `npm test`", "diff <(npm test) a",
		`CI=1 A="b c" B=$(x y) npm test`, "timeout -k 5 --foreground 30s npm test", "nice -n 5 nohup time -p npm test",
		"stdbuf -o L -eL npm test", "a | xargs npm test", "command npm test",
	}, []string{
		"npm test -- a", "echo 'a; npm test'", `echo "a && npm test"`, `echo a\; npm test`, "echo '$(npm test)'",
		"a # ; npm test", "xargs -n1 npm test", "command -v npm test", "npx npm test", "--a=b npm test", "timeout", "",
	}},
	{"Bash(timeout:*)", []string{"A=1 timeout 5 ls"}, nil},
}

func TestCommands(t *testing.T) {
	for _, test := range commandCases {
		rule := Rule{Text: test.rule}
		var want []Denial
		if test.denied != nil {
			want = []Denial{{rule, test.denied}}
		}
		equal(t, test.rule, Rules{rule}.Commands(slices.Concat(test.allowed, test.denied)), want)
	}
}

func TestTools(t *testing.T) {
	tools := []string{"status", "run_checks"}
	for text, want := range map[string][]string{
		"mcp__finecomb": tools, "mcp__finecomb__*": tools, "mcp__*": tools, "*": tools,
		"mcp__finecomb__status": {"status"}, "mcp__*__run_*": {"run_checks"},
		"mcp__fine": nil, "mcp__finecomb2__*": nil, "mcp__finecomb__stat": nil, "mcp__finecomb__status(*)": nil, "Bash": nil,
	} {
		var got []string
		for _, denial := range (Rules{{Text: text}}).Tools("finecomb", tools) {
			got = append(got, denial.Denied...)
		}
		equal(t, text, got, want)
	}
}

// FuzzCommands checks that nothing that follows a command can hide it.
func FuzzCommands(f *testing.F) {
	for _, test := range commandCases {
		for _, command := range slices.Concat(test.denied, test.allowed) {
			f.Add(test.rule, command)
		}
	}
	f.Add("Bash(a)", strings.Repeat("$(`\"", 100))
	f.Fuzz(func(t *testing.T, rule, tail string) {
		rules := Rules{{Text: "Bash(make check)"}, {Text: rule}}
		if denials := rules.Commands([]string{"make check; " + tail}); len(denials) == 0 || denials[0].Rule != rules[0] {
			t.Errorf("denials %+v", denials)
		}
	})
}

func BenchmarkCommands(b *testing.B) {
	var rules Rules
	var commands []string
	for _, test := range commandCases {
		rules, commands = append(rules, Rule{Text: test.rule}), append(commands, test.denied...)
	}
	for b.Loop() {
		rules.Commands(commands)
	}
}
