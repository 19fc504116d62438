package gitrepo

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/internal/lines"
)

func numbered(word string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintln(&text, word, i+1)
	}
	return text.String()
}

func TestPatches(t *testing.T) {
	needUnix(t)
	t.Parallel()
	g := gittest.New(t, "--object-format=sha256")
	g.Write("calc", numbered("calc", 40))
	g.Write("gone", "-- a\n")
	g.Write("hidden", "a\n")
	g.Write("link", "a\nb\n")
	base := g.Commit("base")
	g.Remove("calc")
	g.Remove("gone")
	g.Remove("link")
	symlink(g, "target", "link")
	g.Write(".gitattributes", "hidden binary\n")
	g.Write("a \"ö\"\ndiff --git b", "diff --git a b\n@@ -1 +1 @@")
	g.Write("empty", "")
	g.Write("hidden", "a\nb\n")
	g.Write("image", "\x00")
	g.Write("sum", strings.NewReplacer("calc 20\n", "new\n", "calc 39\n", "").Replace(numbered("calc", 40)))
	g.Git("add", "--all")
	g.Git("update-index", "--add", "--cacheinfo", modeSubmodule, base, "module")
	g.Git("commit", "--message=tip")

	g.Write(".gitattributes", "sum -diff\n")
	g.Write(".git/info/attributes", "* binary\n")
	for key, value := range map[string]string{"diff.renames": "false", "diff.suppressBlankEmpty": "true", "core.bigFileThreshold": "1"} {
		g.Git("config", key, value)
	}
	ctx, r := t.Context(), open(t, g.Dir)
	patches := must(r.Patches(ctx, base, "HEAD"))
	var got []string
	for _, p := range patches {
		got = append(got, fmt.Sprintf("%s>%s +%d -%d %v %s binary=%t module=%t hidden=%t",
			p.OldPath, p.Path, p.Added, p.Deleted, p.Hunks, p.Shown, p.Binary, p.Submodule, p.Hidden))
	}
	equal(t, "patches", got, []string{
		">.gitattributes +1 -0 [{1 0 1 1}] 1 binary=false module=false hidden=false",
		">a \"ö\"\ndiff --git b +2 -0 [{1 0 1 2}] 1-2 binary=false module=false hidden=false",
		">empty +0 -0 []  binary=false module=false hidden=false",
		">gone +0 -1 [{1 1 1 0}]  binary=false module=false hidden=false",
		">hidden +1 -0 [{2 0 2 1}] 1-2 binary=false module=false hidden=true",
		">image +0 -0 []  binary=true module=false hidden=false",
		">link +1 -2 [{1 2 1 1}] 1 binary=false module=false hidden=false",
		">module +1 -0 []  binary=false module=true hidden=false",
		"calc>sum +1 -2 [{20 1 20 1} {39 1 39 0}] 17-23,36-39 binary=false module=false hidden=false",
	})
	equal(t, "a hidden line takes a comment", patches[4].Commentable(2, false), false)
	equal(t, "no change", must(r.Patches(ctx, base, base)), nil)
	_, err := r.Patches(ctx, "none", base)
	failsWith(t, "unknown base", err, ErrUnknownRevision)
}

func TestPatchesAgreeWithGit(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	t.Parallel()
	g, random := gittest.New(t), rand.New(rand.NewPCG(1, 2))
	words := []string{"", "}", "\treturn", "func f() {", "-- a", "++ b", "cr\r", `\ c`}
	files := make([][]string, 12)
	for round := range 6 {
		for i, file := range files {
			for range random.IntN(4) + max(0, 40-len(file)) {
				at := random.IntN(len(file) + 1)
				file = slices.Insert(file, at, words[random.IntN(len(words))])
				if at = random.IntN(2 * len(file)); at < len(file) {
					file = slices.Delete(file, at, at+1)
				}
			}
			files[i] = file
			g.Write(fmt.Sprint("file", i), strings.Join(file, "\n"))
		}
		if id := g.Commit("edit"); round > 0 {
			agreeWithGit(t, g, id+"~", id)
		}
	}
}

// agreeWithGit compares Patches with the counts and hunks that git diff prints,
// and returns them.
func agreeWithGit(t *testing.T, g *gittest.Repo, base, tip string) []Patch {
	t.Helper()
	patches := must(open(t, g.Dir).Patches(t.Context(), base, tip))
	var numstat strings.Builder
	for _, p := range patches {
		counts, names := fmt.Sprintf("%d\t%d\t", p.Added, p.Deleted), p.Path
		if p.Binary {
			counts = "-\t-\t"
		}
		if p.OldPath != "" {
			names = "\x00" + p.OldPath + "\x00" + p.Path
		}
		numstat.WriteString(counts + names + "\x00")

		paths := slices.DeleteFunc([]string{p.OldPath, p.Path}, func(path string) bool { return path == "" })
		shown, added, deleted := linesOfDiff(g.Git(append([]string{"diff", "-M", "-U3", base, tip, "--"}, paths...)...))
		equal(t, p.Path+": added", p.Hunks.Added().String(), added.String())
		for line := range 10_000 {
			if p.Commentable(line, false) != shown.Has(line) || p.Commentable(line, true) != deleted.Has(line) {
				t.Errorf("%s at %s: git disagrees about line %d", p.Path, tip, line)
			}
		}
	}
	equal(t, "numstat", numstat.String(), g.Git("diff", "--numstat", "-z", "-M", base, tip))
	return patches
}

func linesOfDiff(diff string) (shown, added, deleted lines.Set) {
	header := regexp.MustCompile(`^@@ -(\d+)\S* \+(\d+),?(\d*) @@`)
	inHunk, before, after := false, 0, 0
	for line := range strings.Lines(diff) {
		switch m := header.FindStringSubmatch(line); {
		case m != nil:
			inHunk, before, after = true, must(strconv.Atoi(m[1])), must(strconv.Atoi(m[2]))
			count := 1
			if m[3] != "" {
				count = must(strconv.Atoi(m[3]))
			}
			shown = shown.Union(lines.Span(after, after+count-1))
		case !inHunk:
		case line[0] == '-':
			deleted, before = deleted.Union(oneLine(before)), before+1
		case line[0] == '+':
			added, after = added.Union(oneLine(after)), after+1
		case line[0] == ' ':
			before, after = before+1, after+1
		}
	}
	return shown, added, deleted
}

func oneLine(n int) lines.Set { return lines.Span(n, n) }
