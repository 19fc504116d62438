package server_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

var walks = flag.Int("walks", 2, "how many seeds TestRandomWalk tries")

// TestRandomWalk mixes the steps of an audit with whatever else a lead or a
// developer may do. Wherever that ends, following next must complete the audit
// without a refusal, and every line must have been served on the way.
func TestRandomWalk(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for seed := range *walks {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			w := newWalker(t, uint64(seed))
			for range 6 {
				for range w.IntN(20) {
					w.step(true)
				}
				for range 1 + w.IntN(4) {
					pick(w, w.disturbances())()
				}
			}
			w.finish()
		})
	}
}

// A walker audits the directories api, which is above the ceiling, and web,
// which may be worked by hand.
type walker struct {
	*rand.Rand
	agent
	follower
	now time.Time
	// lines counts the lines written, which all differ; seen is all that was served.
	lines int
	seen  strings.Builder
}

func pick[T any](w *walker, list []T) (none T) {
	if len(list) == 0 {
		return none
	}
	return list[w.IntN(len(list))]
}

func newWalker(t *testing.T, seed uint64) *walker {
	w := &walker{Rand: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2026, 9, 24, 7, 0, 0, 0, time.UTC)}
	w.dir = tempDir(t)
	w.git = func(args ...string) string { return git(t, w.dir, args...) }
	w.git("init", "--quiet")
	w.agent = connect(t, server.Options{Repos: []string{w.dir}, Now: func() time.Time { return w.now }})
	w.follower.call = func(tool string, arguments any) (string, error) {
		text, _ := w.try(tool, arguments)
		return text, nil
	}
	for _, name := range []string{"api/a.txt", "api/b.txt", "web/c.txt"} {
		w.write(name, w.text(20))
	}
	w.git("add", "--all")
	if w.IntN(4) > 0 {
		w.commit()
	}
	w.do(op.Setup{ReadableLines: 30, Invariants: "All lines differ."})
	w.do(op.DefineBlocks{Blocks: []op.BlockDefinition{
		{ID: "A", Title: "api", Goal: "Wrong lines", Paths: []string{"api"}},
		{ID: "W", Title: "web", Goal: "Wrong lines", Paths: []string{"web"}},
	}})
	return w
}

func (w *walker) text(n int) string {
	var b strings.Builder
	for range n {
		w.lines++
		fmt.Fprintf(&b, "line number %d;\n", w.lines)
	}
	return b.String()
}

func (w *walker) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.dir, name)) // a file that is gone is as good as empty
	return string(data)
}

func (w *walker) write(name, text string) {
	w.t.Logf("write %s, %d bytes", name, len(text))
	path := filepath.Join(w.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		w.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		w.t.Fatal(err)
	}
}

func (w *walker) commit() string {
	w.git("add", "--all")
	w.git("commit", "--quiet", "--allow-empty", "--message", "Change")
	return w.git("rev-parse", "HEAD")
}

func (w *walker) files() []string { return strings.Fields(w.git("ls-files", "api", "web")) }

// try makes a call that may be refused, though not for a fault of the server.
func (w *walker) try(tool string, arguments any) (text string, refused bool) {
	text, refused = w.send(tool, arguments)
	w.t.Logf("%s %s: %s", tool, must(op.Marshal(arguments)), gjson.Get(text, "refusals.0.code").Str)
	if refused && gjson.Get(text, "refusals.0.code").Str == op.CodeInternal {
		w.t.Fatal(text)
	}
	if tool == "read_source" {
		w.seen.WriteString(text)
	}
	return text, refused
}

func (w *walker) attempt(req op.Request) { w.try(req.Tool(), req) }

// step takes a step of next, if there is one. A wild actor takes any of them,
// finds defects and overturns fixes.
func (w *walker) step(wild bool) bool {
	next := w.do(op.Status{}).Get("next").Array()
	if len(next) == 0 {
		return false
	}
	step := next[0]
	if wild {
		step = pick(w, next)
	}
	arguments, _ := step.Get("arguments").Value().(map[string]any)
	for _, need := range step.Get("needs").Array() {
		arguments[need.Str] = w.answer(need.Str, step, wild)
	}
	text, refused := w.try(step.Get("tool").Str, arguments)
	if refused && gjson.Get(text, "refusals.0.code").Str == op.CodeDirtyTree {
		w.commit()
	} else if refused {
		w.t.Fatalf("a step of next was refused:\n%s\n%s", step.Raw, text)
	}
	return true
}

func (w *walker) answer(need string, step gjson.Result, wild bool) any {
	switch need {
	case "findings":
		if wild {
			return w.defects()
		}
	case "verdicts":
		if w.failFixes = 0; wild {
			w.failFixes = w.IntN(2)
		}
	case "commit":
		return w.fix(step.Get("arguments.ids.0").Str)
	case "status":
		return op.Todo
	case "file":
		w.write("api/moved.txt", w.read("api/moved.txt")+w.text(1))
		w.commit()
		return "api/moved.txt"
	case "rule":
		return "ci:lint/rule.yml"
	case "line":
		return 1
	case "pattern":
		return "number"
	}
	return w.supply(need, step)
}

func (w *walker) defects() []op.ReportedFinding {
	list := []op.ReportedFinding{}
	for range w.IntN(3) {
		name := pick(w, w.files())
		text := strings.Split(w.read(name), "\n")
		at := w.IntN(len(text))
		list = append(list, op.ReportedFinding{
			File: name, Line: at + 1, Snippet: text[at], Root: "typo", Claim: "Wrong: " + text[at], Scenario: "It fails.",
			Severity: pick(w, []op.Severity{op.Low, op.Medium, op.High}),
		})
	}
	return list
}

// fix commits a change to a finding's file, as the register names it.
func (w *walker) fix(id string) string {
	name := gjson.Get(w.read("docs/review/findings.jsonl"), `..#(id=="`+id+`").file`).Str
	if name == "" {
		return "elsewhere:4f2a9c1"
	}
	w.write(name, w.text(1)+w.read(name))
	return w.commit()
}

func (w *walker) disturbances() []func() {
	block, name := pick(w, []string{"A", "W"}), pick(w, w.files())
	role := op.Role(pick(w, op.Role("").Values()))
	open := pick(w, w.do(op.Status{}).Get("assignments.#.assignment").Array()).Str
	id := pick(w, w.do(op.ListFindings{}).Get("findings.#.id").Array()).Str
	text := strings.SplitAfter(w.read(name), "\n")
	at, fresh := w.IntN(len(text)), fmt.Sprintf("%s/new%d.txt", filepath.ToSlash(filepath.Dir(name)), w.lines)
	added := func() {
		w.write(fresh, w.text(1+w.IntN(40)))
		w.git("add", fresh)
	}
	return []func(){
		func() { w.attempt(op.PromptForRole{Role: role, Block: block}) },
		func() { w.attempt(op.PromptForRole{Role: role, Block: block, Restart: true}) },
		func() { w.attempt(op.PromptForRole{Role: op.RoleHunter}) },
		func() { w.attempt(op.PromptForRole{Role: op.RoleFixReview, Block: block, Scope: "tests"}) },
		func() { w.attempt(op.Abandon{Assignment: open, Reason: "It died."}) },
		func() { w.attempt(op.ReportFindings{Assignment: open, Findings: w.defects()}) },
		func() {
			w.attempt(op.SetStatus{Block: block, Status: op.BlockStatus(pick(w, op.BlockStatus("").Values())), Note: "Why."})
		},
		func() {
			status := pick(w, []op.FindingStatus{op.Open, op.Deferred, op.Rejected})
			w.attempt(op.SetFinding{IDs: []string{id}, Status: status, Reason: "Why."})
		},
		func() { w.attempt(op.SetFinding{IDs: []string{id}, Status: op.Fixed, Commit: w.fix(id)}) },
		func() { w.attempt(op.Restamp{Target: block}) },
		func() { w.attempt(op.ImportDraft{Block: block}) },
		func() { w.attempt(manifest(block)) },
		func() {
			w.attempt(op.DefineBlocks{Blocks: []op.BlockDefinition{pick(w, []op.BlockDefinition{
				{ID: "W", Paths: []string{"web", "api/*.txt"}}, {ID: "W", Proof: op.ProofMeasured}, {ID: block, Sweep: []string{"api"}},
			})}})
		},
		func() {
			w.attempt(manifest("W"))
			w.write("docs/review/reports/W-web.hunter.md", "Read web/c.txt.\n\n- W.1: refuted\n\n## Coverage limits\nNothing was run.\n")
			w.write("docs/review/reports/W-web.verify.md", "All is confirmed, and coverage is complete.\n")
			w.attempt(op.SetStatus{Block: "W", Status: pick(w, []op.BlockStatus{op.Hunted, op.Closed})})
		},
		func() { _ = os.Remove(pick(w, must(filepath.Glob(filepath.Join(w.dir, "docs/review/reports/*.md"))))) },
		func() { w.now = w.now.Add(30 * time.Hour) },
		func() { w.commit() },
		func() { w.write(name, strings.Join(slices.Replace(text, at, at+1, w.text(2)), "")) },
		func() { w.write(name, strings.Join(text[:at], "")) },
		func() { w.write(name, pick(w, []string{"", "\x00binary"})) },
		func() { w.git("mv", name, fresh); w.lines++ },
		func() { w.git("rm", "--quiet", "--force", name); added() },
		added,
	}
}

func (w *walker) finish() {
	w.t.Log("from here on, only next is followed")
	for steps := 0; w.step(false); steps++ {
		if steps == 300 {
			w.t.Fatalf("next goes in circles: %s", w.do(op.Status{}).Get("next").Raw)
		}
	}
	if check := w.do(op.Check{}); !check.Get("complete").Bool() {
		w.t.Fatalf("next is empty, but check says %s", check.Raw)
	}
	for _, name := range w.files() {
		for line := range strings.Lines(w.read(name)) {
			if strings.HasPrefix(name, "api/") && !strings.Contains(w.read(name), "\x00") && !strings.Contains(w.seen.String(), line) {
				w.t.Errorf("the audit is complete, but %q of %s was never served", line, name)
			}
		}
	}
}
