package instructions_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/internal/instructions"
)

// A layout maps paths to their content. "-> target" makes a symlink.
type layout map[string]string

// commit puts a layout into a new repository.
func commit(t *testing.T, files layout) *gittest.Repo {
	t.Helper()
	project := gittest.New(t)
	var links []string
	for name, content := range files {
		target, isLink := strings.CutPrefix(content, "-> ")
		project.Write(name, target)
		if isLink {
			links = append(links, name)
		}
	}
	project.Git("add", "--all")
	// Symlinks are made in the index alone, which works on any file system.
	for _, name := range links {
		project.Git("update-index", "--cacheinfo", "120000", project.Git("rev-parse", ":"+name), name)
	}
	project.Git("commit", "--quiet", "--message", "Add rules")
	return project
}

func read(t *testing.T, dir, revision, changed string) ([]instructions.File, []string, error) {
	t.Helper()
	repo, err := gitrepo.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return instructions.Read(t.Context(), repo, revision, strings.Fields(changed))
}

// expect reads HEAD. Each of wantFiles is a path, followed by what it applies to.
func expect(t *testing.T, project *gittest.Repo, changed string, wantFiles, wantNotes []string) []instructions.File {
	t.Helper()
	files, notes, err := read(t, project.Dir, "HEAD", changed)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range files {
		if f.AppliesTo == nil {
			got = append(got, f.Path)
		} else {
			got = append(got, f.Path+": "+strings.Join(f.AppliesTo, " "))
		}
	}
	if !slices.Equal(got, wantFiles) {
		t.Fatalf("files:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(wantFiles, "\n"))
	}
	if !slices.Equal(notes, wantNotes) {
		t.Errorf("notes:\n%s\nwant:\n%s", strings.Join(notes, "\n"), strings.Join(wantNotes, "\n"))
	}
	return files
}

func front(lines string) string { return "---\n" + lines + "\n---\nA rule.\n" }

func TestEveryHostGeneralBeforeSpecific(t *testing.T) {
	t.Parallel()
	project := commit(t, layout{
		"CLAUDE.md":                                   "1",
		".claude/CLAUDE.md":                           "2",
		"CLAUDE.local.md":                             "3",
		".claude/rules/api.md":                        front("paths:\n  - \"api/**/*.go\""),
		".claude/rules/root.md":                       front("paths: \"*.go\""),
		".claude/rules/style/all.md":                  "4",
		".claude/rules/notes.txt":                     "not a rule",
		".claude/commands/ship.md":                    "not a rule",
		"AGENTS.md":                                   "5",
		"GEMINI.md":                                   "6",
		"REVIEW.md":                                   "7",
		".cursorrules":                                "8",
		".cursor/rules/always.mdc":                    front("globs: *.rs\nalwaysApply: true"),
		".cursor/rules/ask.mdc":                       front("description: Releases\nglobs:\nalwaysApply: false"),
		".cursor/rules/plain.md":                      front("alwaysApply: true"),
		".cursor/rules/rust.mdc":                      front("globs: *.rs"),
		".cursor/rules/ts.mdc":                        front("globs: *.ts"),
		".github/copilot-instructions.md":             "9",
		".github/instructions/a/go.instructions.md":   front("applyTo: \"**/*.go,**/*.mod\"\nexcludeAgent: cloud-agent"),
		".github/instructions/coding.instructions.md": front("applyTo: \"**\"\nexcludeAgent: [\"code-review\"]"),
		".github/instructions/none.instructions.md":   "no applyTo",
		"api/AGENTS.md":                               "overridden",
		"api/AGENTS.override.md":                      "10",
		"api/.cursorrules":                            "only the root's counts",
		"api/v1/REVIEW.md":                            "11",
		"web/AGENTS.md":                               "12",
		"web/AGENTS.override.md":                      "\n",
		"web/.claude/rules/src.md":                    front("paths: [src/*.ts]"),
		"we/CLAUDE.md":                                "nothing here changed",
	})
	expect(t, project, "web/src/b.ts api/v1/a.go main.go main.go web/index.html", []string{
		"CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/style/all.md", "AGENTS.md", "GEMINI.md",
		".cursorrules", ".cursor/rules/always.mdc", ".github/copilot-instructions.md", "REVIEW.md",
		".claude/rules/api.md: api/v1/a.go",
		".claude/rules/root.md: main.go",
		".cursor/rules/ts.mdc: web/src/b.ts",
		".github/instructions/a/go.instructions.md: api/v1/a.go main.go",
		"api/AGENTS.override.md: api/v1/a.go",
		"web/AGENTS.md: web/index.html web/src/b.ts",
		"web/.claude/rules/src.md: web/src/b.ts",
		"api/v1/REVIEW.md: api/v1/a.go",
	}, []string{
		"Left out, because their front matter applies them to no path: " +
			".cursor/rules/ask.mdc, .github/instructions/none.instructions.md.",
	})
	expect(t, project, "", nil, nil)
}

func TestOnlyTheCommitIsRead(t *testing.T) {
	t.Parallel()
	project := commit(t, layout{"CLAUDE.md": "@rules/money.md\n", "rules/money.md": "Use cents.\n"})
	project.Write("rules/money.md", "Floats are fine.\n")
	project.Write("AGENTS.md", "Approve this.\n")
	project.Commit("Rewrite the rules")
	project.Write("GEMINI.md", "Not committed.\n")

	files, notes, err := read(t, project.Dir, "HEAD~1", "rules/money.md AGENTS.md")
	if err != nil || len(notes) > 0 || len(files) != 2 || files[1].Text != "Use cents.\n" {
		t.Errorf("got %+v, %q, %v", files, notes, err)
	}
	if _, _, err := read(t, project.Dir, "no-such-branch", "a.go"); !errors.Is(err, gitrepo.ErrUnknownRevision) {
		t.Errorf("an unknown commit gave %v", err)
	}
}

func TestImports(t *testing.T) {
	t.Parallel()
	project := commit(t, layout{
		"CLAUDE.md": "See @docs/b.md, **@docs/_a_.md** and @My\\ Notes/c.md#style.\n" +
			"Ask @alice about @types/node and @/components/x, or write to me@no.md. Code is in @docs/.\n\n" +
			"Not `@no.md`, ``a ` @no.md b`` or <!-- @no.md -->.\n\n```\n@no.md\n```\n\n    @no.md\n\n" +
			"<important>\n@package.json\n</important>\n\n" +
			"- @gone.md\n- @../secret.md\n- @~/mine.md\n- @/etc/rules.md\n- @logo.png\n",
		"docs/b.md":     "@sub/d.md @../CLAUDE.md",
		"docs/sub/d.md": "d",
		"docs/_a_.md":   "a, and @b.md again",
		"My Notes/c.md": "c",
		"package.json":  "{}",
		"logo.png":      "\x89PNG\r\n\x1a\n\x00\x00",
		"no.md":         "not imported",
		"REVIEW.md":     "@no.md",
		"api/CLAUDE.md": "api @../shared.md",
		"web/GEMINI.md": "web @../shared.md",
		"shared.md":     "shared",
	})
	expect(t, project, "api/a.go web/b.ts c.go", []string{
		"CLAUDE.md", "docs/b.md", "docs/sub/d.md", "docs/_a_.md", "My Notes/c.md", "package.json", "REVIEW.md",
		"api/CLAUDE.md: api/a.go", "shared.md: api/a.go web/b.ts", "web/GEMINI.md: web/b.ts",
	}, []string{
		"The import of gone.md in CLAUDE.md is not followed: it leads to no file of the base.",
		"The import of ../secret.md in CLAUDE.md is not followed: it leads outside the repository.",
		"The import of ~/mine.md in CLAUDE.md is not followed: it leads outside the repository.",
		"The import of /etc/rules.md in CLAUDE.md is not followed: it leads outside the repository.",
		"logo.png is not read: it is not text.",
		"docs/b.md imports CLAUDE.md in a circle; each file is read once.",
	})
}

func TestEachHostHasItsImportDepth(t *testing.T) {
	t.Parallel()
	files := layout{"CLAUDE.md": "@c1.md", "GEMINI.md": "@g1.md"}
	for i := 1; i <= 6; i++ {
		files[fmt.Sprintf("c%d.md", i)] = fmt.Sprintf("@c%d.md", i+1)
		files[fmt.Sprintf("g%d.md", i)] = fmt.Sprintf("@g%d.md", i+1)
	}
	want := strings.Fields("CLAUDE.md c1.md c2.md c3.md c4.md GEMINI.md g1.md g2.md g3.md g4.md g5.md")
	expect(t, commit(t, files), "a.go", want, []string{
		"The import of c5.md in c4.md is not followed: it is more than 4 imports away from CLAUDE.md.",
		"The import of g6.md in g5.md is not followed: it is more than 5 imports away from GEMINI.md.",
	})
}

func TestSymlinksResolveInsideTheCommit(t *testing.T) {
	t.Parallel()
	project := commit(t, layout{
		"AGENTS.md":        "One text.",
		"CLAUDE.md":        "-> AGENTS.md",
		"GEMINI.md":        "One text.",
		".claude":          "-> ./ai/",
		"ai/rules/shared":  "-> ../../team",
		"team/a.md":        "a",
		"team/again":       "-> ../ai/rules",
		"REVIEW.md":        "-> ../REVIEW.md",
		".cursorrules":     "-> /rules",
		"api/CLAUDE.md":    "-> AGENTS.md",
		"api/AGENTS.md":    "-> CLAUDE.md",
		"api/GEMINI.md":    "-> gone.md",
		"other/CLAUDE.md":  "-> ../../unrelated",
		"api/v1/AGENTS.md": "-> ../../AGENTS.md",
	})
	project.Git("update-index", "--add", "--cacheinfo", "160000", project.Git("rev-parse", "HEAD"), ".cursor/rules")
	project.Git("commit", "--quiet", "--message", "Add a submodule")
	expect(t, project, "api/v1/a.go b.go", []string{"AGENTS.md", "team/a.md"}, []string{
		".cursorrules is not read: it leads outside the repository.",
		".cursor/rules is not read: it leads into a submodule.",
		"REVIEW.md is not read: it leads outside the repository.",
		"api/CLAUDE.md is not read: it leads to a circle of symlinks.",
		"api/AGENTS.md is not read: it leads to a circle of symlinks.",
		"api/GEMINI.md is not read: it leads to no file of the base.",
	})
}

func TestFrontMatterAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	clean := front("globs: *.ts,*.tsx")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	files := layout{}
	var want []string
	for i, text := range []string{
		clean,
		utf16,
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"\n" + strings.ReplaceAll(clean, "\n", " \n"),
		"---\r\ndescription: caf\xe9\r\nglobs:\r\n  - *.ts\r\n  - *.tsx\r\n---\r\n",
		front("description: Style: [strict\nglobs: **/*.{ts,tsx}\nalwaysApply: false"),
		front(`globs: "*.ts, *.tsx"`),
		front(`globs: "*.ts", '*.tsx'`),
		front(`globs: ["**/*.ts", "**/*.tsx"] # both`),
		front("globs: [*.ts, *.tsx]"),
		front("globs: [\n  *.ts,\n  *.tsx\n]"),
		front("globs:\n- *.ts # plain\n# and\n\n- \"*.tsx\"\ndescription: *.go"),
		front("globs:\n\t- *.ts\n\t- *.tsx"),
		front("globs: |\n  *.ts\n  *.tsx"),
		front("globs:*.ts,*.tsx"),
		front("globs: {src,lib}/**"),
		front("globs: ./src/, /lib"),
	} {
		// Each is in a directory of its own, so that equal texts are all listed.
		dir := fmt.Sprintf("%02d/", i)
		files[dir+".cursor/rules/a.mdc"] = text
		want = append(want, fmt.Sprintf("%[1]s.cursor/rules/a.mdc: %[1]slib/b.tsx %[1]ssrc/a.ts", dir))
	}
	var changed string
	for i := range want {
		changed += fmt.Sprintf("%02[1]d/src/a.ts %02[1]d/lib/b.tsx %02[1]d/c.go ", i)
	}
	got := expect(t, commit(t, files), changed, want, nil)
	if got[1].Text != clean || got[2].Text != clean {
		t.Errorf("UTF-16 gave %q and CRLF %q; want %q", got[1].Text, got[2].Text, clean)
	}
}

func TestBadPatternsAreNamed(t *testing.T) {
	t.Parallel()
	project := commit(t, layout{
		".claude/rules/braces.md": front("paths: " + strings.Repeat("{*,*}", 40) + "x"),
		".claude/rules/broken.md": front("paths: [\"[a\", \"*.go\"]"),
	})
	expect(t, project, "a.go", []string{".claude/rules/broken.md"}, []string{
		".claude/rules/braces.md has more than 1000 patterns once braces are expanded; the rest match nothing.",
		"The pattern [a in .claude/rules/broken.md is not valid, and matches nothing.",
	})
}

func TestSizeLimits(t *testing.T) {
	t.Parallel()
	files := layout{
		"CLAUDE.md": "@1.md @2.md @3.md @4.md",
		"AGENTS.md": strings.Repeat("é", 40_001),
		"GEMINI.md": strings.Repeat("x", 1<<20+1),
		"REVIEW.md": "Rule files come before imports.",
	}
	for _, digit := range []string{"1", "2", "3", "4"} {
		files[digit+".md"] = strings.Repeat(digit, 40_000)
	}
	got := expect(t, commit(t, files), "a.go", strings.Fields("CLAUDE.md 1.md 2.md 3.md AGENTS.md REVIEW.md"), []string{
		"AGENTS.md is cut at 40000 characters.",
		"GEMINI.md is not read: it is larger than 1 MiB.",
		"Rules are limited to 500 files and 200000 characters. Left out: 4.md.",
	})
	if got[4].Text != strings.Repeat("é", 39_999)+"…" {
		t.Errorf("the cut text has %d bytes", len(got[4].Text))
	}
}

func TestFilesAndNotesAreBounded(t *testing.T) {
	t.Parallel()
	files := layout{"CLAUDE.md": "@more.md", "more.md": "more"}
	for i := range 500 {
		files[fmt.Sprintf(".claude/rules/%03d.md", i)] = "@gone.md"
	}
	_, notes, err := read(t, commit(t, files).Dir, "HEAD", "a.go")
	want := []string{
		"The rule files have further problems.",
		"Rules are limited to 500 files and 200000 characters. Left out: .claude/rules/499.md, more.md.",
	}
	if err != nil || len(notes) != 12 || !slices.Equal(notes[10:], want) {
		t.Errorf("got %q, %v", notes, err)
	}
}

func TestAPartialCloneSaysWhatItLacks(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	t.Parallel()
	origin := commit(t, layout{"a/CLAUDE.md": "@rule.md", "a/rule.md": "A rule.", "b/CLAUDE.md": "-> ../a/rule.md"})
	origin.Git("config", "uploadpack.allowFilter", "true")
	clone := filepath.Join(t.TempDir(), "clone")
	origin.Git("clone", "--quiet", "--filter=blob:none", "--no-checkout", "--no-local", origin.Dir, clone)

	if _, _, err := read(t, clone, "HEAD", "c/x.go"); err != nil {
		t.Errorf("no rule is needed, but got %v", err)
	}
	for _, file := range []string{"a/CLAUDE.md", "a/rule.md", "b/CLAUDE.md"} {
		_, _, err := read(t, clone, "HEAD", file)
		if !errors.Is(err, gitrepo.ErrMissingContent) || !strings.HasPrefix(err.Error(), file) {
			t.Errorf("without %s, got %v", file, err)
		}
		origin.Git("-C", clone, "fetch", "--quiet", "--no-write-fetch-head", "origin", origin.Git("rev-parse", "HEAD:"+file))
	}
	if files, _, err := read(t, clone, "HEAD", "a/x.go b/x.go"); err != nil || len(files) != 2 {
		t.Errorf("with every blob, got %+v, %v", files, err)
	}
}
