package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// A checkout is a working tree, and an agent that is served it.
type checkout struct {
	agent
	dir string
}

func serveCheckout(t *testing.T, dir string) checkout {
	t.Helper()
	c := checkout{connect(t, in(dir)), dir}
	t.Cleanup(func() { // an open run has a worktree elsewhere
		for _, link := range must(filepath.Glob(filepath.Join(dir, ".git", "worktrees", "finecomb-*", "gitdir"))) {
			_ = os.RemoveAll(filepath.Dir(string(must(os.ReadFile(link)))))
		}
	})
	return c
}

func (c checkout) git(args ...string) string { return git(c.t, c.dir, args...) }

func writeFile(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func (c checkout) replace(name, from, to string) {
	c.t.Helper()
	writeFile(c.t, c.dir, name, strings.Replace(string(must(os.ReadFile(filepath.Join(c.dir, name)))), from, to, 1))
}

// newShop returns a repository on branch topic, which has edited api/pay.txt and
// then merged main. Only main has touched web/page.txt.
func newShop(t *testing.T, initArgs ...string) string {
	t.Helper()
	dir := filepath.Join(tempDir(t), "shop")
	git(t, filepath.Dir(dir), append([]string{"init", "--quiet", "--initial-branch=main", "--template=", dir}, initArgs...)...)
	git(t, dir, "config", "uploadpack.allowFilter", "true")
	writeFile(t, dir, "web/page.txt", numbered("draft %d\n", 12))
	writeFile(t, dir, "api/pay.txt", numbered("pay %d\n", 30))
	git(t, dir, "add", ".")
	git(t, dir, "commit", "--quiet", "--message", "Start")
	git(t, dir, "branch", "topic")
	commit(t, dir, "web/page.txt", numbered("page %d\n", 12))
	git(t, dir, "switch", "--quiet", "topic")
	commit(t, dir, "api/pay.txt", strings.Replace(numbered("pay %d\n", 30), "pay 20\n", "pay twice\n", 1))
	git(t, dir, "merge", "--quiet", "--no-edit", "main")
	return dir
}

func cloneOf(t *testing.T, origin string, options ...string) string {
	t.Helper()
	dir := filepath.Join(tempDir(t), "shop")
	git(t, origin, "symbolic-ref", "HEAD", "refs/heads/main")
	git(t, origin, append(append([]string{"clone", "--quiet", "--template=", "--branch=topic"}, options...), "file://"+filepath.ToSlash(origin), dir)...)
	return dir
}

// layouts are ways in which one and the same shop can be checked out. Each costs
// a second, so they are combined where neither can hide a fault of the other.
var layouts = map[string]func(t *testing.T) string{
	"linked worktree, SHA-256, split index": func(t *testing.T) string {
		main, dir := newShop(t, "--object-format=sha256"), filepath.Join(tempDir(t), "shop")
		git(t, main, "config", "core.splitIndex", "true")
		git(t, main, "switch", "--quiet", "main")
		git(t, main, "worktree", "add", "--quiet", dir, "topic")
		git(t, dir, "update-index", "--split-index", "--index-version=4")
		return dir
	},
	"submodule, sparse index": func(t *testing.T) string {
		parent, origin := newRepo(t), newShop(t)
		git(t, origin, "switch", "--quiet", "main")
		git(t, parent, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", "-b", "topic", origin, "shop")
		dir := filepath.Join(parent, "shop")
		git(t, dir, "sparse-checkout", "set", "--sparse-index", "api", "docs")
		return dir
	},
	"shallow, autocrlf": func(t *testing.T) string {
		return cloneOf(t, newShop(t), "--depth=2", "--no-single-branch", "--config=core.autocrlf=true")
	},
	"blobless, sparse": func(t *testing.T) string {
		dir := cloneOf(t, newShop(t), "--filter=blob:none", "--sparse")
		git(t, dir, "sparse-checkout", "set", "api", "docs")
		return dir
	},
	"treeless": func(t *testing.T) string { return cloneOf(t, newShop(t), "--filter=tree:0") },
	"merge in progress": func(t *testing.T) string {
		dir := newShop(t)
		git(t, dir, "reset", "--quiet", "--hard", "HEAD^")
		git(t, dir, "merge", "--quiet", "--no-commit", "main")
		return dir
	},
}

func TestEveryLayoutAnswersAsAPlainRepository(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	plain := sync.OnceValue(func() []string { return serveCheckout(t, newShop(t)).answers() })
	for _, fact := range []string{"-20\tpay 20\n+20\tpay twice\n", `"outcome":"findings"`, "12\tpage 12\n", "+1\tfixed pay 1\n", `"complete":true`, `"lines":"25"`} {
		if !strings.Contains(strings.Join(plain(), "\n"), fact) {
			t.Errorf("the answers of a plain repository lack %q:\n%s", fact, strings.Join(plain(), "\n"))
		}
	}
	for name, build := range layouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sameAnswers(t, serveCheckout(t, build(t)).answers(), plain())
		})
	}
}

func sameAnswers(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("answer %d:\n got %s\nwant %s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d answers, want %d", len(got), len(want))
	}
}

var anyID = regexp.MustCompile(`\b[ar]?[0-9a-f]{8,64}\b`)

// answers reviews a shop's branch, audits it with one fix, and edits it again.
// It returns what was said on the way, but for ids.
func (c checkout) answers() []string {
	c.replace("api/pay.txt", "pay 10", "pay ten")
	said := c.reviewChange(op.ReportedFinding{File: "api/pay.txt", Line: 3, Snippet: "pay ten"})
	c.replace("api/pay.txt", "pay ten", "pay 10")

	said = append(said, c.do(op.Inventory{}).Raw)
	said = append(said, c.audit()...)
	c.replace("api/pay.txt", "pay 25", "pay later")
	said = append(said, c.do(op.Coverage{Block: "B1"}).Raw)
	for i := range said {
		said[i] = anyID.ReplaceAllString(said[i], "ID")
	}
	return said
}

// reviewChange has one reviewer file findings, which a verifier upholds.
func (c checkout) reviewChange(findings ...op.ReportedFinding) (said []string) {
	c.t.Helper()
	opened := c.do(op.OpenChange{Tier: op.TierDocs})
	run, id := opened.Get("run").Str, opened.Get("assignments.0.assignment").Str
	page, _ := c.send("read_source", op.ReadSource{Assignment: id})
	found := c.do(op.SearchSource{Assignment: id, Pattern: " 12$"})
	c.do(op.ReportFindings{Assignment: id, Findings: asDefects(findings)})
	c.do(op.SubmitReport{Assignment: id, Summary: "Read it."})

	for _, verifier := range c.do(op.PromptForRole{Role: op.RoleVerify, Run: run}).Get("assignments.#.assignment").Array() {
		judge := op.JudgeFindings{Assignment: verifier.Str}
		owed := c.refusal("submit_report", op.SubmitReport{Assignment: verifier.Str, Summary: "Scored."}, op.CodeUnjudged)
		for _, id := range runFinding.FindAllString(owed.Get("fix.why").Str, -1) {
			judge.Verdicts = append(judge.Verdicts, op.Judgement{ID: id, Score: new(90), Evidence: "Traced it."})
		}
		c.do(judge)
		c.do(op.SubmitReport{Assignment: verifier.Str, Summary: "Scored."})
	}
	done := c.do(op.FinishChange{Run: run})
	return []string{opened.Get("{changes,facts,files_changed}").Raw, page, found.Get("matches").Raw, done.Get("{outcome,findings}").Raw}
}

func asDefects(findings []op.ReportedFinding) []op.ReportedFinding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Severity, findings[i].Claim, findings[i].Scenario = op.High, fmt.Sprint("Defect ", i), "It fails."
	}
	return findings
}

// audit follows next to its end, and returns each step with the source that it served.
func (c checkout) audit() (said []string) {
	c.t.Helper()
	f := &follower{dir: c.dir, plant: true, git: c.git}
	f.call = func(tool string, arguments any) (string, error) {
		if given, _ := arguments.(map[string]any); given["role"] == "fix" && strings.Contains(c.git("status"), "still merging") {
			c.git("commit", "--quiet", "--no-edit")
		}
		text, refused := c.send(tool, arguments)
		if refused {
			return "", fmt.Errorf("%s was refused: %s", tool, text)
		}
		switch said = append(said, tool); tool {
		case "read_source":
			said = append(said, text)
		case "plan_blocks":
			said = append(said, gjson.Get(text, "blocks.#.{paths,files,lines}").Raw)
		}
		return text, nil
	}
	if err := f.finish(); err != nil {
		c.t.Fatal(err)
	}
	return append(said, c.do(op.Check{}).Get("{ok,complete}").Raw, c.do(op.ListFindings{}).Raw)
}

func mentions(t *testing.T, got gjson.Result, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(got.String(), word) {
			t.Errorf("%q is not in %s", word, got)
		}
	}
}
