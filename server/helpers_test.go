package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// generations are the protocol's two: with a handshake, and without.
var generations = []string{mcp.ProtocolVersion20250618, mcp.ProtocolVersion20260728}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tempDir(t *testing.T) string { return must(filepath.EvalSymlinks(t.TempDir())) }

// gitEnv is for the git commands of the tests, not those of the server. It spares
// each repository the sample hooks, and each commit a process for maintenance.
var gitEnv = []string{
	"GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
	"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	"GIT_TEMPLATE_DIR=",
	"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false",
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir}, args...)...)
	cmd.Env = append(cmd.Environ(), gitEnv...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func commit(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	git(t, dir, "add", name)
	git(t, dir, "commit", "--quiet", "--message", "Change "+name)
}

func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i+1)
	}
	return b.String()
}

// newRepo returns a repository whose calc.txt holds the numbers 1 to 40.
func newRepo(t *testing.T) string {
	dir := filepath.Join(tempDir(t), "my demo")
	git(t, filepath.Dir(dir), "init", "--quiet", "--initial-branch=main", dir)
	commit(t, dir, "calc.txt", numbered("%d\n", 40))
	return dir
}

// An agent is a client that checks the promises which hold for every result.
type agent struct {
	*server.Client
	t *testing.T
}

func connect(t *testing.T, opts server.Options, options ...client.ClientOption) agent {
	t.Helper()
	c := must(must(server.New(opts)).Connect(t.Context(), options...))
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return agent{c, t}
}

func in(repos ...string) server.Options { return server.Options{Repos: repos} }

var outputSchemas = sync.OnceValue(func() map[string]*jsonschema.Schema {
	schemas := map[string]*jsonschema.Schema{}
	for _, t := range tools.For("") {
		if raw := t.OutputSchema(); raw != nil {
			schemas[t.Name] = compile(raw)
		}
	}
	return schemas
})

func compile(schema []byte) *jsonschema.Schema {
	c := jsonschema.NewCompiler()
	if err := c.AddResource("schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(schema)))); err != nil {
		panic(err)
	}
	return c.MustCompile("schema.json")
}

// send calls a tool with arguments in a JSON string or a Go value.
func (a agent) send(tool string, arguments any) (text string, refused bool) {
	a.t.Helper()
	if s, ok := arguments.(string); ok {
		arguments = json.RawMessage(s)
	}
	result := must(a.CallTool(a.t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}}))
	if len(result.Content) != 1 {
		a.t.Fatalf("%s: %d content items", tool, len(result.Content))
	}
	text = mcp.GetTextFromContent(result.Content[0])
	schema := outputSchemas()[tool]
	if result.IsError || schema == nil {
		if result.StructuredContent != nil {
			a.t.Errorf("%s: unwanted structured content", tool)
		}
		return text, result.IsError
	}
	var asText any
	if err := json.Unmarshal([]byte(text), &asText); err != nil || fmt.Sprint(asText) != fmt.Sprint(result.StructuredContent) {
		a.t.Errorf("%s: the text and the structured content differ (%v)", tool, err)
	}
	if err := schema.Validate(result.StructuredContent); err != nil {
		a.t.Errorf("%s: %v\n%s", tool, err, text)
	}
	return text, false
}

func (a agent) call(tool string, arguments any) gjson.Result {
	a.t.Helper()
	text, refused := a.send(tool, arguments)
	if refused {
		a.t.Fatalf("%s was refused: %s", tool, text)
	}
	return gjson.Parse(text)
}

func (a agent) do(req op.Request) gjson.Result {
	a.t.Helper()
	return a.call(req.Tool(), req)
}

// refusal returns the first refusal, which must have the code and the words.
func (a agent) refusal(tool string, arguments any, code string, mentions ...string) gjson.Result {
	a.t.Helper()
	text, refused := a.send(tool, arguments)
	first := gjson.Get(text, "refusals.0")
	if !refused || first.Get("code").Str != code || tools.Lookup(first.Get("fix.tool").Str) == nil {
		a.t.Fatalf("%s: got %s; want %s, with a fix", tool, text, code)
	}
	for _, word := range mentions {
		if message := first.Get("message").Str; !strings.Contains(message, word) {
			a.t.Errorf("%s: %q does not mention %q", tool, message, word)
		}
	}
	return first
}

func manifest(block string) op.WriteManifest {
	return op.WriteManifest{
		Block:           block,
		Why:             "The table feeds every invoice, so a wrong entry bills a customer the wrong amount without any warning.",
		CountsAsFinding: "Any entry that differs from its own line number, or that is not a whole number.",
		Hypotheses:      []string{"An entry in the middle of the table was mistyped."},
		Acceptance:      "A list of the entries that were compared with their line numbers.",
	}
}

// prepare sets up an audit with one block, which owns every text file.
func (a agent) prepare(block string) {
	a.t.Helper()
	a.do(op.Setup{Invariants: "Each line of calc.txt holds its own number."})
	a.do(op.DefineBlocks{Blocks: []op.BlockDefinition{{ID: block, Slug: "table", Title: "Table", Goal: "Wrong entries", Paths: []string{"*.txt"}}}})
	a.do(manifest(block))
}

func (a agent) assign(role op.Role, block string) string {
	a.t.Helper()
	return a.do(op.PromptForRole{Role: role, Block: block}).Get("assignments.0.assignment").Str
}

// hunt takes a prepared block to hunted, with one finding in the register.
func (a agent) hunt(block string) (assignment, finding string) {
	a.t.Helper()
	id := a.assign(op.RoleHunter, block)
	a.do(op.Briefing{Assignment: id})
	a.do(op.ReadSource{Assignment: id, Page: 1})
	finding = a.do(op.ReportFindings{Assignment: id, Findings: []op.ReportedFinding{{
		File: "calc.txt", Line: 20, Snippet: "20", Severity: op.Medium, Root: "typo", Claim: "Wrong entry", Scenario: "Row 20 bills 20.",
	}}}).Get("accepted.0.id").Str
	a.do(op.AnswerHypotheses{Assignment: id, Verdicts: []op.HypothesisVerdict{{
		ID: block + ".1", Verdict: op.AnswerConfirmed, Evidence: "Read line 20.", Findings: []string{finding},
	}}})
	a.do(op.SubmitReport{Assignment: id, Summary: "Read the table.", CoverageLimits: "Ran nothing.", Acceptance: "Compared 1 to 40."})
	a.do(op.ImportDraft{Block: block})
	return id, finding
}
