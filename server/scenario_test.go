package server_test

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

var restart = flag.Bool("restart", false, "start a new server for each call of a scenario")

// TestScenarios plays testdata/scenarios, whose README lists the commands.
func TestScenarios(t *testing.T) {
	t.Parallel()
	params := scenarioParams(t)
	if testing.Short() {
		for _, name := range shortScenarios {
			params.Files = append(params.Files, filepath.Join(params.Dir, name+".txtar"))
		}
		params.Dir = ""
	}
	testscript.Run(t, params)
}

// shortScenarios are those that -short plays: the main path of each workflow.
var shortScenarios = []string{
	"plan", "receipts", "verify",
	"change_self",
	"loop_done", "task_packets",
}

func scenarioParams(t *testing.T) testscript.Params {
	command := func(run func(*scenario, bool, []string)) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, neg bool, args []string) {
			s, _ := ts.Value(scenarioKey{}).(*scenario)
			s.TestScript = ts
			run(s, neg, args)
		}
	}
	return testscript.Params{
		Dir: "../testdata/scenarios",
		Setup: func(env *testscript.Env) error {
			env.Cd = filepath.Join(env.WorkDir, "repo")
			env.Vars = append(env.Vars, gitEnv...)
			env.Values[scenarioKey{}] = &scenario{
				ctx:       t.Context(),
				now:       time.Now(),
				pageBytes: op.DefaultPageBytes,
				kept:      map[string]*server.Client{},
			}
			return os.MkdirAll(env.Cd, 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"call": command((*scenario).call), "json": command((*scenario).json), "save": command((*scenario).save),
			"follow": command((*scenario).follow), "until": command((*scenario).until), "assign": command((*scenario).assign),
			"commit": command((*scenario).commit), "seq": command((*scenario).seq), "replace": command((*scenario).replace),
			"serve": command((*scenario).serve), "wait-for": command((*scenario).waitFor), "pages": command((*scenario).pages),
			"drive": command((*scenario).drive), "flag": command((*scenario).flag), "flag-lines": command((*scenario).flagLines),
			"review":     command((*scenario).review),
			"finish-run": command((*scenario).finishRun), "resource": command((*scenario).resource),
			"write": command((*scenario).write),
			"rule":  command((*scenario).rule),
		},
	}
}

type scenarioKey struct{}

type scenario struct {
	*testscript.TestScript
	ctx       context.Context
	now       time.Time
	role      op.Role
	pageBytes int
	allowExec bool
	// peers are the repositories that are served beside the working directory's.
	peers []string
	// last is the text of the latest call.
	last string
	// kept holds the connections that are used again, by their server's flags.
	kept map[string]*server.Client
}

// connect keeps one server for each set of flags, as a host does. With -restart it
// starts one for each call, to show that nothing depends on what a server remembers.
func (s *scenario) connect() (c *server.Client, done func()) {
	opts := server.Options{
		Repos:     append([]string{s.MkAbs(".")}, s.peers...),
		AllowExec: s.allowExec,
		Role:      s.role,
		PageBytes: s.pageBytes,
		Now:       func() time.Time { return s.now },
	}
	flags := fmt.Sprint(opts.Repos, opts.AllowExec, opts.Role, opts.PageBytes)
	if known := s.kept[flags]; known != nil {
		return known, func() {}
	}
	c = must(must(server.New(opts)).Connect(s.ctx))
	disconnect := func() { _ = c.Close() }
	if *restart {
		return c, disconnect
	}
	s.kept[flags] = c
	s.Defer(disconnect)
	return c, func() {}
}

// send makes one call, and holds it to the promises of every call: it fits a
// page, and a refusal changes nothing.
func (s *scenario) send(tool string, arguments any) (string, bool) {
	dir := s.MkAbs(".")
	c, done := s.connect()
	defer done()
	before := recordOf(dir)
	result, err := c.CallTool(s.ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	s.Check(err)
	text := mcp.GetTextFromContent(result.Content[0])
	if size := len(must(json.Marshal(result))); size > s.pageBytes {
		s.Fatalf("%s: the result has %d bytes", tool, size)
	}
	if result.IsError && !maps.Equal(before, recordOf(dir)) {
		s.Fatalf("%s was refused, but changed the record: %s", tool, text)
	}
	if schema := outputSchemas()[tool]; schema != nil && !result.IsError {
		s.Check(schema.Validate(result.StructuredContent))
	}
	return text, result.IsError
}

func (s *scenario) expect(neg bool, tool string, arguments any) {
	text, refused := s.send(tool, arguments)
	s.last = text
	fmt.Fprintln(s.Stdout(), text)
	if refused != neg {
		s.Fatalf("%s: refused is %t", tool, refused)
	}
}

var variable = regexp.MustCompile(`\$[A-Z]+`)

// expand fills in variables, also inside the single quotes that JSON needs.
func (s *scenario) expand(text string) string {
	return variable.ReplaceAllStringFunc(text, func(name string) string { return s.Getenv(name[1:]) })
}

func (s *scenario) call(neg bool, args []string) {
	s.expect(neg, args[0], json.RawMessage(s.expand(append(args, "{}")[1])))
}

func (s *scenario) json(neg bool, args []string) {
	got := gjson.Get(s.last, args[0])
	if ok := got.Exists() && (len(args) == 1 || got.String() == s.expand(args[1])); ok == neg {
		s.Fatalf("%s is %s", args[0], cmp.Or(got.Raw, "absent"))
	}
}

func (s *scenario) save(_ bool, args []string) {
	s.json(false, args[1:])
	s.Setenv(args[0], gjson.Get(s.last, args[1]).String())
}

func (s *scenario) follow(neg bool, args []string) {
	s.json(false, args[:1])
	step := gjson.Get(s.last, args[0])
	arguments, _ := step.Get("arguments").Value().(map[string]any)
	s.Check(json.Unmarshal([]byte(s.expand(append(args, "{}")[1])), &arguments))
	for _, need := range step.Get("needs").Array() {
		if arguments[need.Str] == nil {
			s.Fatalf("the step needs %s", need.Str)
		}
	}
	s.expect(neg, step.Get("tool").Str, arguments)
}

func (s *scenario) assign(_ bool, args []string) {
	s.expect(false, "prompt_for_role", op.PromptForRole{Role: op.Role(args[1]), Block: append(args, "")[2]})
	s.save(false, []string{args[0], "assignments.0.assignment"})
}

// pages fetches the rest of an assignment's reading list, and prints it all.
func (s *scenario) pages(_ bool, args []string) {
	for page, count := 1, 1; page <= count; page++ {
		s.expect(false, "read_source", op.ReadSource{Assignment: args[0], Page: page})
		_, _ = fmt.Sscanf(s.last, "Page %d of %d", new(int), &count) // an empty list has no such line
	}
}

func (s *scenario) until(_ bool, args []string) {
	f := &follower{dir: s.MkAbs("."), git: s.git, plant: len(args) > 1 && args[1] == "plant"}
	stop := fmt.Errorf("reached %s", args[0])
	f.call = func(tool string, arguments any) (string, error) {
		if given, _ := arguments.(map[string]any); tool == args[0] || tool == "prompt_for_role" && given["role"] == args[0] {
			return "", stop
		}
		text, refused := s.send(tool, arguments)
		if refused {
			return "", fmt.Errorf("%s was refused: %s", tool, text)
		}
		return text, nil
	}
	if err := f.finish(); (err == nil) != (args[0] == "done") || err != nil && !strings.HasPrefix(err.Error(), stop.Error()) {
		s.Fatalf("following next: %v; taken: %v", err, f.taken)
	}
	s.expect(false, "status", op.Status{})
}

func (s *scenario) git(args ...string) string {
	s.Check(s.Exec("git", args...))
	return strings.TrimSpace(s.ReadFile("stdout"))
}

func (s *scenario) commit(_ bool, args []string) {
	if _, err := os.Stat(s.MkAbs(".git")); err != nil {
		s.git("init", "--quiet", "--initial-branch=main")
	}
	s.git("add", "--all")
	s.git("commit", "--quiet", "--message", "Change")
	s.Setenv(append(args, "COMMIT")[0], s.git("rev-parse", "HEAD"))
}

func (s *scenario) seq(_ bool, args []string) {
	path := s.MkAbs(args[0])
	s.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.Check(os.WriteFile(path, []byte(numbered(append(args, "line %d")[2]+"\n", must(strconv.Atoi(args[1])))), 0o644))
}

func (s *scenario) replace(_ bool, args []string) {
	unescape := strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\0`, "\x00")
	text, old := s.ReadFile(args[0]), unescape.Replace(args[1])
	if !strings.Contains(text, old) {
		s.Fatalf("%s lacks %q", args[0], old)
	}
	s.Check(os.WriteFile(s.MkAbs(args[0]), []byte(strings.Replace(text, old, unescape.Replace(args[2]), 1)), 0o644))
}

func (s *scenario) serve(_ bool, args []string) {
	s.role, s.pageBytes, s.allowExec, s.peers = "", op.DefaultPageBytes, false, nil
	for _, arg := range args {
		switch n, err := strconv.Atoi(arg); {
		case err == nil:
			s.pageBytes = n
		case arg == "exec":
			s.allowExec = true
		case strings.Contains(arg, "/"):
			s.peers = append(s.peers, s.MkAbs(arg))
		default:
			s.role = op.Role(arg)
		}
	}
}

func (s *scenario) waitFor(_ bool, args []string) {
	s.now = s.now.Add(must(time.ParseDuration(args[0])))
}
