package main

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"
)

const scripts = "../../testdata/cli"

// TestScripts plays each scenario with the real command. One starts in the
// directory repo of shop.fixture, committed.
func TestScripts(t *testing.T) {
	fixture, err := txtar.ParseFile(scripts + "/shop.fixture")
	if err != nil {
		t.Fatal(err)
	}
	params := testscript.Params{
		Dir:   scripts,
		Setup: func(env *testscript.Env) error { return setUpShop(t, env, fixture) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exitsCommand, "json": jsonCommand, "paste": pasteCommand, "edit": editCommand, "save": saveCommand,
		},
	}
	if testing.Short() { // each line starts a process
		params.Dir = ""
		params.Files = []string{scripts + "/audit.txtar"}
	}
	testscript.Run(t, params)
}

func setUpShop(t *testing.T, env *testscript.Env, fixture *txtar.Archive) error {
	if err := txtar.Write(fixture, env.WorkDir); err != nil {
		return err
	}
	env.Vars = append(env.Vars, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+env.WorkDir+"/gitconfig", "GIT_CEILING_DIRECTORIES="+env.WorkDir)
	env.Cd = env.WorkDir + "/repo"
	for _, args := range []string{"init --quiet --initial-branch=main", "add .", "commit --quiet --message base"} {
		git := exec.CommandContext(t.Context(), "git", strings.Fields(args)...)
		git.Dir, git.Env = env.Cd, env.Vars
		if out, err := git.CombinedOutput(); err != nil {
			return errors.Join(err, errors.New(string(out)))
		}
	}
	return nil
}

// exits CODE ARG... runs finecomb, which must end with that exit code.
func exitsCommand(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec("finecomb", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d", code)
	}
	if stderr := ts.ReadFile("stderr"); code == 2 && !strings.HasPrefix(stderr, "error: ") {
		ts.Fatalf("a refusal must begin with \"error: \"")
	}
}

// json PATH VALUE checks a gjson path in the last output.
func jsonCommand(ts *testscript.TestScript, _ bool, args []string) {
	out := ts.ReadFile("stdout")
	if got := gjson.Get(out, args[0]).String(); !gjson.Valid(out) || got != args[1] {
		ts.Fatalf("%s is %q; the output is valid JSON: %t", args[0], got, gjson.Valid(out))
	}
}

// save VAR PATH keeps a value of the last output as $VAR.
func saveCommand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], gjson.Get(ts.ReadFile("stdout"), args[1]).String())
}

// paste CODE [PLACEHOLDER VALUE]... gives a shell the fix that the last command
// printed for the problem with that code.
func pasteCommand(ts *testscript.TestScript, _ bool, args []string) {
	fix := regexp.MustCompile(`(?s)\[` + regexp.QuoteMeta(args[0]) + `\]\n.*?\n    ([^\n]+)`)
	match := fix.FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if match == nil {
		ts.Fatalf("no fix was printed for %s", args[0])
	}
	line := strings.NewReplacer(args[1:]...).Replace(match[1])
	ts.Logf("$ %s", line)
	ts.Check(ts.Exec("sh", "-c", line))
}

// edit FILE OLD NEW replaces the first OLD, as a person's editor would.
func editCommand(ts *testscript.TestScript, _ bool, args []string) {
	before, after, ok := strings.Cut(ts.ReadFile(args[0]), args[1])
	if !ok {
		ts.Fatalf("%s does not have %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(before+args[2]+after), 0o644))
}
