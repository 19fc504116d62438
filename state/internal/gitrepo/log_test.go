package gitrepo

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state/internal/gittest"
)

func TestLogAndTouched(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		h := newHistory(t, "--object-format="+format)
		ctx, r := t.Context(), open(t, h.Dir)
		equal(t, "log", must(r.Log(ctx, "")), [][]string{{"moved"}, {"dir/b", "moved"}})
		equal(t, "touched", must(r.Touched(ctx, h.root)), [][]string{{"a", "moved"}})
		equal(t, "touched since HEAD", must(r.Touched(ctx, "HEAD")), nil)
		for _, base := range []string{"", "nowhere", "--all", strings.Repeat("1", len(h.root))} {
			_, err := r.Touched(ctx, base)
			failsWith(t, "base "+base, err, ErrUnknownRevision)
		}
	}
	equal(t, "unborn", must(open(t, gittest.New(t).Dir).Log(t.Context(), "")), nil)
}

func TestTouchedSeesAnEditMadeInAMerge(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	h.Write("dir/b", "edited while merging\n")
	h.Git("commit", "--all", "--amend", "--no-edit")
	equal(t, "touched", must(open(t, h.Dir).Touched(t.Context(), h.left)), [][]string{{"dir/b"}, {"a", "moved"}})
}

func TestLogFollowsRenames(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	g.Write("first", strings.Repeat("line\n", 50))
	g.Write("gone", "gone\n")
	g.Commit("add")
	g.Git("mv", "first", "second")
	g.Write("second", g.Read("second")+"more\n")
	g.Commit("rename and edit")
	g.Write("first", "another file under the old name\n")
	g.Remove("gone")
	g.Commit("reuse the name")
	g.Git("mv", "second", "third")
	id := g.Commit("rename again")
	g.Git("update-index", "--add", "--cacheinfo", modeSubmodule+","+id+",module")
	g.Git("commit", "--message", "only a submodule")

	equal(t, "log", must(open(t, g.Dir).Log(t.Context(), "")),
		[][]string{{"third"}, {"first", "gone"}, {"third"}, {"gone", "third"}})
}

func TestLogIgnoresSettingsAndOddNames(t *testing.T) {
	t.Parallel()
	needUnix(t)
	g := gittest.New(t)
	names := []string{"\nM", "1 2", "R100", "größe"}
	for _, name := range names {
		g.Write(name, strings.Repeat(name+"\n", 50))
	}
	base := g.Commit("add")
	g.Git("mv", "größe", "maß")
	g.Write("maß", g.Read("maß")+"more\n")
	g.Commit("rename")
	for key, value := range map[string]string{
		"diff.renames": "false", "diff.orderFile": "missing", "color.ui": "always", "log.showSignature": "true",
		"log.showRoot": "false", "log.decorate": "full", "format.pretty": "fuller", "i18n.logOutputEncoding": "UTF-16",
	} {
		g.Git("config", key, value)
	}
	r := open(t, g.Dir)
	equal(t, "log", must(r.Log(t.Context(), "")), [][]string{{"maß"}, {"\nM", "1 2", "R100", "maß"}})
	equal(t, "touched", must(r.Touched(t.Context(), base)), [][]string{{"größe", "maß"}})
}

func TestLogOfIncompleteClones(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	t.Parallel()
	g := gittest.New(t)
	g.Git("config", "uploadpack.allowFilter", "true")
	g.Write("old", strings.Repeat("line\n", 20))
	g.Write("same", "same\n")
	g.Commit("add")
	g.Git("mv", "old", "new")
	g.Git("mv", "same", "moved")
	g.Write("new", strings.Repeat("line\n", 21))
	g.Commit("rename")
	ctx := t.Context()

	partial := open(t, clone(t, g, "--filter=blob:none"))
	equal(t, "partial", must(partial.Log(ctx, "")), [][]string{{"moved", "new", "old"}, {"moved", "old"}})

	shallow := open(t, clone(t, g, "--depth=1"))
	equal(t, "shallow", must(shallow.Log(ctx, "")), nil)
	g.Git("-C", shallow.Root, "fetch", "--unshallow")
	equal(t, "deepened", must(shallow.Log(ctx, "")), [][]string{{"moved", "new"}, {"moved", "new"}})
}

// datedRepo has one commit for each year, which adds a file named after it.
func datedRepo(t *testing.T, years ...int) *gittest.Repo {
	g, parent := gittest.New(t), ""
	for _, year := range years {
		g.Write(fmt.Sprint(year), fmt.Sprint(year))
		g.Git("add", "--all")
		parent = importCommit(g, "HEAD", parent, fmt.Sprint(time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC).Unix()))
	}
	return g
}

func TestLogSinceIsTheSameWithAnyCache(t *testing.T) {
	t.Parallel()
	r := open(t, datedRepo(t, 2010, 2001, 2012, 2014).Dir)
	starts := []struct {
		since string
		want  [][]string
	}{
		{"2020-01-01", nil},
		{"2014-06-01T00:00:00Z", [][]string{{"2014"}}},
		{"2005-01-01", [][]string{{"2014"}, {"2012"}}},
		{"", [][]string{{"2014"}, {"2012"}, {"2001"}, {"2010"}}},
	}
	for _, cache := range []string{"too short", "complete"} {
		for _, test := range starts {
			equal(t, cache+" cache, since "+test.since, must(r.Log(t.Context(), test.since)), test.want)
		}
	}
	_, err := r.Log(t.Context(), "banana")
	failsWith(t, "since banana", err, ErrBadSince)
}

func TestLogCache(t *testing.T) {
	t.Parallel()
	g := datedRepo(t, 2010)
	ctx, r := t.Context(), open(t, g.Dir)
	want, file := must(r.Log(ctx, "")), ".git/finecomb/log-cache"
	intact := g.Read(file)
	for _, damaged := range []string{"", intact[:len(intact)-6], strings.Replace(intact, "2010\x00", "2011\x00", 1)} {
		g.Write(file, damaged)
		equal(t, "with a damaged cache", must(r.Log(ctx, "")), want)
		equal(t, "rebuilt cache", g.Read(file), intact)
	}

	g.Write("later", "")
	g.Commit("later")
	want = [][]string{{"later"}, {"2010"}}
	equal(t, "after a commit", must(r.Log(ctx, "")), want)

	tree := g.Git("rev-parse", "HEAD~^{tree}")
	g.Remove(".git/objects/" + tree[:2] + "/" + tree[2:])
	equal(t, "with only the cache to go by", must(r.Log(ctx, "")), want)
	g.Remove(file)
	if _, err := r.Log(ctx, ""); err == nil {
		t.Error("no error for a history with a missing tree")
	}
}

func TestParseSince(t *testing.T) {
	zone := time.FixedZone("", 2*60*60)
	now := time.Date(2024, 8, 20, 12, 0, 0, 0, zone)
	for since, want := range map[string]string{
		"2024-03-01":                "2024-03-01 00:00:00",
		" 2024/3/1 ":                "2024-03-01 00:00:00",
		"march 1, 2024":             "2024-03-01 00:00:00",
		"2024-03-01 10:30":          "2024-03-01 10:30:00",
		"2024-03-01T10:30:00Z":      "2024-03-01 12:30:00",
		"2024-03-01 10:30:00 +0100": "2024-03-01 11:30:00",
		"1960-01-01":                "1970-01-01 02:00:00",
		"yesterday":                 "2024-08-19 12:00:00",
		"last week":                 "2024-08-13 12:00:00",
		"2.weeks.ago":               "2024-08-06 12:00:00",
		"1 Year 6 months ago":       "2023-02-20 12:00:00",
		"1 day 2 hours 3 minutes":   "2024-08-19 09:57:00",
		"90 seconds":                "2024-08-20 11:58:30",
	} {
		equal(t, since, time.Unix(must(parseSince(since, now)), 0).In(zone).Format(time.DateTime), want)
	}
	for _, since := range []string{
		"banana", "3 mos ago", "30d", "2024", "2024-13-45", "2023-02-29", "03/04/2024", "1.5 years", "-2 days",
		"ago", ".", "v1.2.0", "HEAD~10", "99999999999999 hours", "2025-01-01",
	} {
		_, err := parseSince(since, now)
		failsWith(t, since, err, ErrBadSince)
	}
}

// BenchmarkLog runs on the repository that FINECOMB_BENCH_REPO names, or else
// on this one.
func BenchmarkLog(b *testing.B) {
	ctx := b.Context()
	r, err := Open(ctx, cmp.Or(os.Getenv("FINECOMB_BENCH_REPO"), "."))
	if err != nil {
		b.Skip(err)
	}
	b.Run("git alone", func(b *testing.B) {
		for b.Loop() {
			must(r.log("HEAD", "--first-parent", "--diff-merges=first-parent", "--find-renames").output(ctx))
		}
	})
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			os.Remove(filepath.Join(r.Scratch(), "log-cache"))
			must(r.Log(ctx, ""))
		}
	})
	b.Run("repeat", func(b *testing.B) {
		for b.Loop() {
			must(r.Log(ctx, ""))
		}
	})
}
