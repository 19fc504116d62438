package plan_test

import (
	"flag"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/finecomb/finecomb/state/internal/audit/plan"
	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/internal/pathspec"
)

// TestMain fixes the seed, which -rapid.seed overrides.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// testingT is what testing.T and rapid.T have in common.
type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

func tracked(in plan.Input) []string {
	paths := slices.Clone(in.Others)
	for _, f := range in.Files {
		paths = append(paths, f.Path)
	}
	slices.Sort(paths)
	return paths
}

// matcher returns a function that lists the files of in that patterns match.
func matcher(t testingT, in plan.Input) func(patterns ...string) []string {
	paths := tracked(in)
	return func(patterns ...string) []string {
		set, err := pathspec.Compile(patterns)
		if err != nil {
			t.Fatalf("%v", err)
		}
		return set.Select(paths)
	}
}

// verify checks what every plan promises, going by its patterns alone. It
// returns the id of each file's block, or "excluded".
func verify(t testingT, in plan.Input, p plan.Plan, match func(...string) []string) map[string]string {
	t.Helper()
	files := make(map[string]plan.File)
	for _, f := range in.Files {
		files[f.Path] = f
	}
	owners := make(map[string]string)
	claim := func(owner string, patterns ...string) (sum plan.Block) {
		if slices.ContainsFunc(patterns, func(p string) bool { return pathspec.Excludes(p) || !utf8.ValidString(p) }) {
			t.Fatalf("%s: bad pattern in %q", owner, patterns)
		}
		for _, path := range match(patterns...) {
			f, planned := files[path]
			switch {
			case owners[path] == "excluded":
				continue
			case !planned, owners[path] != "":
				t.Fatalf("%s: %q matches %q, which is not its own", owner, patterns, path)
			}
			owners[path] = owner
			sum.Files, sum.Lines, sum.Bytes = sum.Files+1, sum.Lines+f.Lines, sum.Bytes+f.Bytes
		}
		return sum
	}
	for _, e := range p.Exclusions {
		if n := claim("excluded", e.Pattern).Files; n != e.Files || n == 0 || e.Reason == "" {
			t.Fatalf("%+v matches %d files", e, n)
		}
	}
	for _, b := range p.Blocks {
		verifyBlock(t, b, claim(b.ID, b.Paths...), in.Ceiling)
	}
	if len(owners) != len(files) {
		t.Fatalf("the plan covers %d of %d files", len(owners), len(files))
	}
	return owners
}

func verifyBlock(t testingT, b, matched plan.Block, ceiling int) {
	t.Helper()
	switch {
	case b.Files == 0, b.Files != matched.Files, b.Lines != matched.Lines, b.Bytes != matched.Bytes:
		t.Fatalf("%+v matches %+v", b, matched)
	case b.Files > 1 && (b.Lines > ceiling || b.Bytes > 300_000):
		t.Fatalf("%+v is too large", b)
	case !regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`).MatchString(b.Slug), len(b.Slug) > 40:
		t.Fatalf("bad slug %q", b.Slug)
	case strings.TrimSpace(b.Title) == "", utf8.RuneCountInString(b.Title) > 80, strings.ContainsAny(b.Title+b.Goal, "\n\u2028"):
		t.Fatalf("bad title %q or goal %q", b.Title, b.Goal)
	}
}

// genInput draws a repository with awkward names. None differs from another
// only by case, and no directory has a file's name.
func genInput(least int) *rapid.Generator[plan.Input] {
	dir := rapid.SampledFrom([]string{
		"a", "b", "a.b", "ab", "c", "d", "tests", "src", "vendor", "[id]", "i", "*", "a*", "?", ":x", ":!a", "-r",
		" ", "a b", `\`, "{a,b}", "код", "кот", "new\nline\u2028", strings.Repeat("long", 20),
	})
	stem := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "a_test", "test_a", "a_b", "a_c", "*", "[a]", "?", ":", "-", "ж", "з", ""})
	extension := rapid.SampledFrom([]string{".go", ".ts", ".test.ts", ".pb.go", ".png", ".*", ".go2"})
	return rapid.Custom(func(t *rapid.T) plan.Input {
		dirs := []string{""}
		for range rapid.IntRange(least/4, 30).Draw(t, "dirs") {
			parent := rapid.SampledFrom(dirs).Draw(t, "parent")
			if len(parent) < 200 {
				dirs = append(dirs, parent+dir.Draw(t, "dir")+"/")
			}
		}
		paths := rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) string {
			return rapid.SampledFrom(dirs).Draw(t, "dir") + stem.Draw(t, "stem") + extension.Draw(t, "extension")
		}), least, 150, rapid.ID).Draw(t, "paths")
		slices.Sort(paths)

		in := plan.Input{Ceiling: rapid.IntRange(50, 1500).Draw(t, "ceiling")}
		for _, path := range paths {
			f := source(path, rapid.IntRange(0, 200).Draw(t, "lines"))
			f.Binary = strings.HasSuffix(path, ".png")
			switch rapid.IntRange(0, 19).Draw(t, "kind") {
			case 7:
				in.Others = append(in.Others, path)
				continue
			case 8, 9:
				f.Head = []byte(marker)
			case 10:
				f.Bytes *= 100
			}
			in.Files = append(in.Files, f)
		}
		return in
	})
}

func TestEveryPlanIsSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := genInput(rapid.IntRange(0, 60).Draw(t, "least")).Draw(t, "input")
		p := plan.Propose(in)
		owners := verify(t, in, p, matcher(t, in))
		for _, f := range in.Files {
			plain := !f.Binary && f.Head == nil && !strings.HasSuffix(f.Path, ".pb.go") && !strings.Contains(f.Path, "vendor/")
			if plain && owners[f.Path] == "excluded" {
				t.Fatalf("%q is hidden from review", f.Path)
			}
		}
		small := slices.DeleteFunc(slices.Clone(p.Blocks), func(b plan.Block) bool { return 2*b.Lines >= in.Ceiling || b.Bytes >= 150_000 })
		if len(small) > 1 {
			t.Fatalf("several blocks are under half full: %+v", small)
		}
		if again := plan.Propose(in); !reflect.DeepEqual(again, p) {
			t.Fatalf("the same input gave %+v, then %+v", p, again)
		}
	})
}

func TestPatternsMeanTheSameToGit(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	if runtime.GOOS == "windows" {
		t.Skip("Windows forbids these file names")
	}
	for seed := range 4 {
		in := genInput(100).Example(seed)
		repo := gittest.New(t)
		for _, path := range tracked(in) {
			repo.Write(path, "")
		}
		repo.Git("add", "--all")
		verify(t, in, plan.Propose(in), func(patterns ...string) []string {
			// The status tag keeps a leading space from being trimmed.
			out := repo.Git(append([]string{"ls-files", "-t", "-z", "--"}, patterns...)...)
			return strings.Split(strings.TrimSuffix("\x00"+out, "\x00"), "\x00H ")[1:]
		})
	}
}
