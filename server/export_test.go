package server_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
)

// exportable returns a committed audit with one open finding, on line 20 of calc.txt.
func exportable(t *testing.T) (a agent, repo string) {
	repo = newRepo(t)
	a = connect(t, in(repo))
	a.prepare("H1")
	a.hunt("H1")
	git(t, repo, "add", ".")
	git(t, repo, "commit", "--quiet", "--message", "Hunt")
	return a, repo
}

func (a agent) exported(repo string, req op.Export) string {
	a.t.Helper()
	return string(must(os.ReadFile(filepath.Join(repo, a.do(req).Get("path").Str))))
}

func TestExportWritesOneFileEach(t *testing.T) {
	skipIfShort(t)
	a, repo := exportable(t)
	next := a.do(op.Status{}).Get("next").Raw
	for format, path := range map[op.Format]string{
		op.FormatSummary: "docs/review-summary.md", op.FormatHTML: "docs/review-summary.html", op.FormatSARIF: "docs/review/findings.sarif",
		op.FormatRDJSON: "docs/review/findings.rdjson", op.FormatCodeQuality: "docs/review/gl-code-quality-report.json",
	} {
		if res := a.do(op.Export{Format: format}); res.Get("path").Str != path || res.Get("next").Raw != next {
			t.Errorf("%s: got %s; want %s, and the steps %s", format, res, path, next)
		}
		if text := a.exported(repo, op.Export{Format: format}); !strings.Contains(text, "Wrong entry") {
			t.Errorf("%s, written over itself, lacks the finding:\n%s", format, text)
		}
		if changed := git(t, repo, "status", "--porcelain"); changed != "?? "+path {
			t.Errorf("%s changed %s", format, changed)
		}
		git(t, repo, "add", path)
		git(t, repo, "commit", "--quiet", "--message", "Export")
	}
	if res := a.do(op.Check{}); !res.Get("ok").Bool() {
		t.Errorf("committed exports fail the check: %s", res)
	}
}

func TestExportsFollowTheCode(t *testing.T) {
	a, repo := exportable(t)
	a.do(op.Export{Format: op.FormatSummary})
	commit(t, repo, "calc.txt", "first\nsecond\n"+numbered("%d\n", 40))
	if res := a.call("drift", "{}"); res.Get("blocks.0.commits").Int() != 1 {
		t.Errorf("drift from the summary: %s", res)
	}
	log := a.exported(repo, op.Export{Format: op.FormatSARIF, Out: filepath.Join(repo, "build", "new", "a.sarif")})
	result := gjson.Get(log, "runs.0.results.0")
	if result.Get("locations.0.physicalLocation.region.startLine").Int() != 22 || result.Get("properties.report").Str != "docs/review/reports/H1-table.hunter.md" {
		t.Errorf("got %s", result)
	}
	if view := a.read("review://sarif"); view != log {
		t.Errorf("the view differs from the export:\n%s", view)
	}
	if view := a.read("review://summary"); !strings.Contains(view, "| H1-001 | medium | `calc.txt:22` | Wrong entry |") {
		t.Errorf("the summary view lacks the finding:\n%s", view)
	}
	observer := connect(t, server.Options{Repos: []string{repo}, Role: op.RoleObserver})
	observer.refusal("export", op.Export{Format: op.FormatSARIF}, op.CodeRoleForbidden)
}

func TestThePageShowsTheCodeOfARejectedFinding(t *testing.T) {
	skipIfShort(t)
	a, repo := exportable(t)
	a.do(op.SetFinding{IDs: []string{"H1-001"}, Status: op.Rejected, Reason: "The entry is meant."})
	if page := a.exported(repo, op.Export{Format: op.FormatHTML}); !strings.Contains(page, `"19","20","21"`) {
		t.Error("the page lacks the lines around the finding")
	}
}

func TestExportRefusesToDoHarm(t *testing.T) {
	skipIfShort(t)
	a, repo := exportable(t)
	commit(t, repo, "quotes.go", "package a\n\nconst mark = `\n<!-- finetooth-summary {} -->\n`\n")
	commit(t, repo, "codeql.sarif", `{"runs": [{"tool": {"driver": {"name": "CodeQL"}}}]}`)
	commit(t, repo, "list.json", `[{"fingerprint": "a"}]`)
	commit(t, repo, "index.html", "<!doctype html><head></head>"+`<meta name="generator" content="finetooth summary">`)
	commit(t, repo, "logo.png", "\x89PNG")
	commit(t, repo, "docs/review/decisions.jsonl", "")
	outside := tempDir(t)
	refused := map[string][]string{
		op.CodeExportOccupied: {"calc.txt", "quotes.go", "codeql.sarif", "list.json", "index.html", "logo.png", "docs", "docs/review", "calc.txt/a/b"},
		op.CodeUnsafePath: {
			"../a.md", filepath.Join(outside, "a.md"), ".git/a.md", "sub/.GIT/a.md", ".finecomb/config.json",
			"docs/review/decisions.jsonl", "docs/review/coupling.tsv", "docs/review/coupling.tsv/a", `.\Docs\Review\State.json`,
			"docs/review/prompts/hunter.md", "x/../docs/review/reports/H1-table.verify.md",
		},
		op.CodeArgumentInvalid: {".", "new/"},
	}
	if os.Symlink(outside, filepath.Join(repo, "away")) == nil && os.Symlink("docs/review/decisions.jsonl", filepath.Join(repo, "link")) == nil {
		refused[op.CodeUnsafePath] = append(refused[op.CodeUnsafePath], "away/a.md", "link")
	}
	before := git(t, repo, "status", "--porcelain")
	for code, paths := range refused {
		for _, out := range paths {
			if r := a.refusal("export", op.Export{Format: op.FormatSummary, Out: out}, code); r.Get("fix.needs.0").Str != "out" {
				t.Errorf("%s: the fix does not ask for another file: %s", out, r)
			}
		}
	}
	if after := git(t, repo, "status", "--porcelain"); after != before || len(must(os.ReadDir(outside))) > 0 {
		t.Errorf("a refusal wrote something: %s", after)
	}
}

func TestExportReplacesFinetoothsExports(t *testing.T) {
	skipIfShort(t)
	a, repo := exportable(t)
	for _, old := range []string{
		"", "[]\n",
		"# Summary\r\n\r\n" + `<!-- finetooth-summary {"base": "a", "blocks": {}} -->` + "\r\n",
		`<!doctype html><html><head><meta name="generator" content="finetooth summary"></head>`,
		"\ufeff" + `{"runs": [{"tool": {"driver": {"name": "finetooth"}}}]}`,
	} {
		commit(t, repo, "old", old)
		if got := a.exported(repo, op.Export{Format: op.FormatSARIF, Out: "./old"}); gjson.Get(got, "version").Str != "2.1.0" {
			t.Errorf("%q became %s", old, got)
		}
	}
}

func TestExportRefusesADamagedRegister(t *testing.T) {
	a, repo := exportable(t)
	const register = "docs/review/findings.jsonl"
	commit(t, repo, register, string(must(os.ReadFile(filepath.Join(repo, register))))+"{\"id\": \n")
	a.refusal("export", op.Export{Format: op.FormatSARIF}, op.CodeUnreadable, register, "line 2")
	if text, err := a.tryRead("review://summary"); err == nil {
		t.Errorf("the view shows a part of the register:\n%s", text)
	}
}
