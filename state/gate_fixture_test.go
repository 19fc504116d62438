package state_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/op"
)

// The files of the record that the gates' tests start from.
const (
	gateBlocks   = "docs/review/blocks.json"
	gateState    = "docs/review/state.json"
	gateRegister = "docs/review/findings.jsonl"
	gateTable    = "docs/review/findings.md"
	gateMap      = "docs/review/coverage.tsv"
	gateManifest = "docs/review/blocks/H1-core.md"
	gateHunter   = "docs/review/reports/H1-core.hunter.md"
	gateVerifier = "docs/review/reports/H1-core.verify.md"
	gateReviewer = "docs/review/reports/H1-core.fixreview-1.md"
	gateDraft    = "docs/review/reports/H1-findings.jsonl"
)

const gateManifestText = `# The block

## Why
This code adds up what customers owe, so a wrong sum is money lost or taken.

## Hypotheses
1. A negative amount is added as it is.
2. The total overflows.

## Acceptance criterion
A table of the inputs tried and the totals seen.
`

const gateHunterText = `# Hunt

Read: src/a.txt, src/b.txt.

## Hypotheses
- H1.1 — confirmed: H1-001
- H1.2 — refuted: the sum is bounded

## Acceptance criterion
Input -1 gives -1.

## Coverage limits
Nothing was run on Windows.
`

const gateTableText = "# Review findings\n\n" +
	"> This file is GENERATED from `findings.jsonl` by `python3 ~/kit/scripts/review.py findings`.\n" +
	"> Do not edit by hand — edit the jsonl and regenerate.\n\n" +
	"Open: **1** of 1 records.\n\n## low (1 open / 1)\n\n" +
	"| id | block | status | location | what is wrong |\n|---|---|---|---|---|\n" +
	"| H1-001 | H1 | open | `src/a.txt:10` | Negative amounts pass |\n\n"

// gateKeys are the keys to set in a JSON object; nil deletes one.
type gateKeys = map[string]any

// A gateAudit is a repository, its workspace and their clock.
type gateAudit struct {
	*gittest.Repo
	t   *testing.T
	w   *state.Workspace
	now time.Time
	// brief is the one last rendered: what the worker being played was told.
	brief op.Brief
}

func gateOpen(t *testing.T, files map[string]string) *gateAudit {
	t.Helper()
	g := &gateAudit{Repo: gittest.New(t), t: t, now: time.Date(2026, 9, 24, 12, 0, 0, 0, time.UTC)}
	for path, content := range files {
		g.Write(path, content)
	}
	var err error
	g.w, err = state.Open(t.Context(), g.Dir, state.Options{
		Now: func() time.Time { return g.now },
		Brief: func(b op.Brief) (string, error) {
			g.brief = b
			return "Review.", nil
		},
	})
	g.must(err)
	return g
}

// A gateStart is a repository without a problem, built once and then copied.
type gateStart struct {
	from  *gateStart
	build func(*gateAudit)

	once  sync.Once
	files map[string]string
}

// gateByHand has block H1 verified by hand, with one open finding, and V1 not begun.
var gateByHand = &gateStart{build: (*gateAudit).writeRecord}

// gateAssigned also has V1 closed through assignments, with one finding fixed and reviewed.
var gateAssigned = &gateStart{from: gateByHand, build: func(g *gateAudit) {
	g.hunt("V1", "lib/c.txt")
	g.do(op.PromptForRole{Role: op.RoleVerify, Block: "V1"})
	g.do(op.SetStatus{Block: "V1", Status: op.Verified})
	g.do(op.PromptForRole{Role: op.RoleFix, Block: "V1"})
	g.do(op.PromptForRole{Role: op.RoleFixReview, Block: "V1"})
	g.do(op.SetStatus{Block: "V1", Status: op.Closed})
}}

func (s *gateStart) open(t *testing.T) *gateAudit {
	t.Helper()
	if s == nil {
		return gateOpen(t, nil)
	}
	s.once.Do(func() {
		g := s.from.open(t)
		s.build(g)
		g.Commit("record")
		g.wantProblems()
		s.files = filesOf(t, g.Repo)
	})
	if s.files == nil {
		t.Fatal("the starting repository could not be built")
	}
	return gateOpen(t, s.files)
}

// filesOf returns what it takes to copy a repository: its files and git's, without our locks and caches.
func filesOf(t *testing.T, repo *gittest.Repo) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(repo.Dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !strings.HasPrefix(path, ".git/finecomb/") {
			files[path] = repo.Read(path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// writeRecord writes what Finetooth would have, fingerprints included, without
// help from the code under test.
func (g *gateAudit) writeRecord() {
	for path, text := range map[string]string{
		"src/a.txt": gateLines("a", 1, 20), "src/b.txt": gateLines("b", 1, 10),
		"lib/c.txt": gateLines("c", 1, 20), "lib/d.txt": gateLines("d", 1, 10),
	} {
		g.Write(path, text)
	}
	g.Git("update-ref", "refs/remotes/origin/main", g.Commit("code"))
	g.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
	file := func(path string) string { return path + g.Git("hash-object", path) }

	g.Write(gateBlocks, `{"review_id": "demo-review", "kit_version": "0.8.0", "project": "demo", "lang": "en", "gates": [],
  "exclusions": [{"pattern": "docs/review/**", "reason": "the record"}],
  "blocks": [
    {"id": "H1", "slug": "core", "phase": 1, "title": "Core", "role": "money", "goal": "Sums", "paths": ["src"], "ref_paths": ["lib/d.txt"]},
    {"id": "V1", "slug": "lib", "phase": 2, "title": "Library", "role": "money", "goal": "Sums", "paths": ["lib"]}]}`)
	g.Write(gateState, fmt.Sprintf(`{"review_id": "demo-review", "updated_at": "2026-09-24T08:00:00Z", "blocks": {
  "H1": {"status": "verified", "started": "2026-09-24T07:00:00Z", "finished": null, "reports": [], "note": "",
    "read_lines": 30, "reviewed_sha": %q, "refs_sha": %q, "hypotheses_sha": %q},
  "V1": {"status": "todo", "started": null, "finished": null, "reports": [], "note": ""}}}`,
		gateDigest(file("src/a.txt")+file("src/b.txt")), gateDigest(file("lib/d.txt")),
		gateDigest("A negative amount is added as it is.\nThe total overflows.")))
	g.Write(gateRegister, gateRow(nil))
	g.Write(gateDraft, gateRow(nil))
	g.Write(gateTable, gateTableText)
	g.Write(gateMap, "file\tblocks\nlib/c.txt\tV1\nlib/d.txt\tV1\nsrc/a.txt\tH1\nsrc/b.txt\tH1\n")
	g.Write("docs/review/invariants.md", "# Invariants\n\nA total is never negative.\n")
	g.Write(gateManifest, gateManifestText)
	g.Write("docs/review/blocks/V1-lib.md", gateManifestText)
	g.Write(gateHunter, gateHunterText)
	g.Write(gateVerifier, "# Verification\n\nH1-001 is confirmed by a run.\n\nCoverage is complete.\n")
}

func gateDigest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:16] }

// gateLines returns the lines "a1" to "a20" for ("a", 1, 20).
func gateLines(prefix string, from, to int) string {
	var b strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&b, "%s%d\n", prefix, n)
	}
	return b.String()
}

func gateSet(object, keys gateKeys) {
	maps.Copy(object, keys)
	maps.DeleteFunc(object, func(key string, _ any) bool {
		value, given := keys[key]
		return given && value == nil
	})
}

// gateRow returns the row of H1-001, with some keys changed.
func gateRow(keys gateKeys) string {
	row := gateKeys{
		"id": "H1-001", "block": "H1", "severity": "low", "confidence": "confirmed", "status": "open",
		"file": "src/a.txt", "line": 10, "claim": "Negative amounts pass", "scenario": "Add -1, and the total is -1.",
		"fix_commit": nil, "dup_of": nil, "imported_at": "2026-09-24T07:31:51Z",
		"region_sha": gateDigest(strings.TrimSpace(gateLines("a", 7, 13))), "region_span": []int{3, 3},
	}
	gateSet(row, keys)
	text, err := json.Marshal(row)
	if err != nil {
		panic(err)
	}
	return string(text) + "\n"
}

func (g *gateAudit) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// rows replaces the register: H1-001, H1-002 and so on, each with some keys changed.
func (g *gateAudit) rows(rows ...gateKeys) {
	var b strings.Builder
	for i, keys := range rows {
		row := gateKeys{"id": fmt.Sprintf("H1-%03d", i+1)}
		maps.Copy(row, keys)
		b.WriteString(gateRow(row))
	}
	g.Write(gateRegister, b.String())
}

func (g *gateAudit) editJSON(path string, edit func(gateKeys)) {
	g.t.Helper()
	var file gateKeys
	g.must(json.Unmarshal([]byte(g.Read(path)), &file))
	edit(file)
	text, err := json.Marshal(file)
	g.must(err)
	g.Write(path, string(text))
}

// define changes top-level keys of the definition.
func (g *gateAudit) define(keys gateKeys) {
	g.editJSON(gateBlocks, func(file gateKeys) { gateSet(file, keys) })
}

// block changes keys of a block's definition.
func (g *gateAudit) block(id string, keys gateKeys) {
	g.editJSON(gateBlocks, func(file gateKeys) {
		for _, b := range file["blocks"].([]any) {
			if b := b.(gateKeys); b["id"] == id {
				gateSet(b, keys)
			}
		}
	})
}

// entry changes keys of a block's state.
func (g *gateAudit) entry(id string, keys gateKeys) {
	g.editJSON(gateState, func(file gateKeys) { gateSet(file["blocks"].(gateKeys)[id].(gateKeys), keys) })
}

func (g *gateAudit) replace(path, from, to string) {
	g.t.Helper()
	text := g.Read(path)
	if !strings.Contains(text, from) {
		g.t.Fatalf("%s lacks %q", path, from)
	}
	g.Write(path, strings.Replace(text, from, to, 1))
}

func (g *gateAudit) add(path, text string) {
	g.Write(path, text)
	g.Git("add", "--", path)
}

// touch commits a change to a file's first line, and nothing else.
func (g *gateAudit) touch(path string) string {
	g.Write(path, "new "+g.Read(path))
	g.Git("commit", "--quiet", "--message", "fix", "--", path)
	return g.Git("rev-parse", "HEAD")
}

// advanceOrigin gives the remote a commit that is this much younger than HEAD.
func (g *gateAudit) advanceOrigin(by time.Duration) {
	var tree, head string
	var at int64
	_, err := fmt.Sscan(g.Git("show", "--no-patch", "--format=%T %H %ct"), &tree, &head, &at)
	g.must(err)
	who := fmt.Sprintf("Test <test@example.com> %d +0000", at+int64(by.Seconds()))
	g.Write(".git/later", fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\nlater\n", tree, head, who))
	g.Git("update-ref", "refs/remotes/origin/main", g.Git("hash-object", "-w", "-t", "commit", ".git/later"))
}

// problems returns what check reports, but for the codes in skip.
func (g *gateAudit) problems(skip ...string) []op.Problem {
	g.t.Helper()
	res, err := g.w.Check(g.t.Context(), op.Check{})
	g.must(err)
	failed := slices.ContainsFunc(res.Problems, func(p op.Problem) bool { return p.Level == op.LevelError })
	if res.OK == failed {
		g.t.Errorf("ok is %t, with the problems %+v", res.OK, res.Problems)
	}
	return slices.DeleteFunc(res.Problems, func(p op.Problem) bool { return slices.Contains(skip, p.Code) })
}

// wantProblems asserts all that check reports, each as "level code".
func (g *gateAudit) wantProblems(want ...string) {
	g.t.Helper()
	var got, messages []string
	for _, p := range g.problems() {
		got, messages = append(got, string(p.Level)+" "+p.Code), append(messages, p.Message)
	}
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		g.t.Fatalf("check reports %q, want %q\n%s", got, want, strings.Join(messages, "\n"))
	}
}
