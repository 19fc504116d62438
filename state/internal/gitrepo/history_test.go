package gitrepo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state/internal/gittest"
)

// A history has root and then left on main, right on topic, and their merge
// checked out. lone is unrelated to all of them.
type history struct {
	*gittest.Repo
	root, left, right, merge, lone string
}

func newHistory(t *testing.T, initArgs ...string) history {
	h := history{Repo: gittest.New(t, initArgs...)}
	h.Write("a", "a\n")
	h.Write("dir/b", "b\n")
	h.root = h.Commit("root")
	h.Git("switch", "-c", "topic")
	h.Git("mv", "a", "moved")
	h.right = h.Commit("right")
	h.Git("switch", "main")
	h.left = h.Commit("left")
	h.Git("merge", "topic")
	h.merge = h.Git("rev-parse", "HEAD")
	h.lone = importCommit(h.Repo, "refs/heads/lone", "", "1000")
	return h
}

func TestCommits(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		h := newHistory(t, "--object-format="+format)
		h.Git("tag", "-am", "tag", "v1", h.left)
		root := Commit{ID: h.root, Parents: []string{}, Files: []string{"a", "dir/b"}}
		right := Commit{ID: h.right, Parents: []string{h.root}, Files: []string{"a", "moved"}}
		want := map[string]Commit{
			h.root:     root,
			h.root[:9]: root,
			"topic":    right,
			":/right":  right,
			"v1":       {ID: h.left, Parents: []string{h.root}},
			"HEAD":     {ID: h.merge, Parents: []string{h.left, h.right}, Files: []string{"a", "moved"}},
		}
		revs := []string{
			"", "nothing", "--all", "HEAD\nHEAD", "HEAD\r", "HEAD\x00", "HEAD main", "HEAD~9", "HEAD:moved", "HEAD^{tree}",
			"main..topic", "^HEAD", "@{upstream}", "HEAD@{99}", "HEAD:../a", strings.Repeat("1", len(h.root)),
		}
		for rev := range want {
			revs = append(revs, rev)
		}
		equal(t, format, must(open(t, h.Dir).Commits(t.Context(), revs)), want)
	}
}

func TestRanges(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	ctx, r := t.Context(), open(t, h.Dir)

	for spec, want := range map[string][]any{
		"main~..topic":  {h.left, h.right, nil},
		"main~...topic": {h.root, h.right, nil},
		"topic..":       {h.right, h.merge, nil},
		"...topic":      {h.right, h.right, nil},
	} {
		base, tip, err := r.Range(ctx, spec)
		equal(t, spec, []any{base, tip, err}, want)
	}
	for _, spec := range []string{"", "main", "nothing..main", "main..--all", "lone...main", "main..topic..main"} {
		_, _, err := r.Range(ctx, spec)
		failsWith(t, spec, err, ErrUnknownRevision)
	}

	for name, c := range map[string]struct {
		bases, tips []string
		base, tip   string
	}{
		"one":       {[]string{h.root}, []string{h.left}, h.root, h.left},
		"nested":    {[]string{h.left, h.merge}, []string{h.root, h.right, h.right}, h.left, h.right},
		"diverged":  {[]string{h.left, h.right, h.merge}, []string{h.left, h.right}, h.root, h.merge},
		"from root": {[]string{h.left, ""}, []string{h.left}, "", h.left},
		"unrelated": {[]string{h.left, h.lone}, nil, "", h.merge},
	} {
		base, tip, err := r.Span(ctx, c.bases, c.tips)
		equal(t, name, []any{base, tip, err}, []any{c.base, c.tip, nil})
	}

	equal(t, "between", must(r.Between(ctx, h.left, h.merge)), []string{h.merge, h.right})
	equal(t, "from the root", must(r.Between(ctx, "", h.left)), []string{h.left, h.root})
	_, err := r.Between(ctx, "--all", h.left)
	failsWith(t, "an option as base", err, ErrUnknownRevision)
}

func TestFullIDsAnswerAsNamesDo(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	g.Write("a", "one\n")
	first := g.Commit("first")
	g.Write("a", "two\n")
	second := g.Commit("second")
	g.Git("tag", "--message", "tagged", "v2")
	ctx, r := t.Context(), open(t, g.Dir)
	all := func(string) bool { return true }
	for name, read := range map[string]func(base, tip string) (any, error){
		"Changes":     func(base, tip string) (any, error) { return r.Changes(ctx, base, tip) },
		"Patches":     func(base, tip string) (any, error) { return r.Patches(ctx, base, tip) },
		"FilesAt":     func(_, tip string) (any, error) { return r.FilesAt(ctx, tip, all) },
		"Fingerprint": func(_, tip string) (any, error) { return r.Fingerprint(ctx, tip, all) },
	} {
		want := must(read("HEAD~", "HEAD"))
		equal(t, name+" of a commit", must(read(first, second)), want)
		equal(t, name+" of a tag", must(read(first, g.Git("rev-parse", "v2"))), want)
		for _, id := range []string{strings.Repeat("1", 40), g.Git("rev-parse", "HEAD:a")} {
			_, err := read(first, id)
			failsWith(t, name+" of "+id, err, ErrUnknownRevision)
			_, err = read(id, id)
			failsWith(t, name+" from and to "+id, err, ErrUnknownRevision)
		}
	}
}

func TestHead(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	g.Write("a", "a\n")
	g.Git("add", "a")
	ctx, r := t.Context(), open(t, g.Dir)
	commit, branch, err := r.Head(ctx)
	equal(t, "unborn", []any{commit, branch, err}, []any{"", "main", nil})
	equal(t, "dirty while unborn", must(r.Dirty(ctx)), []string{"a"})

	id := g.Commit("first")
	g.Git("switch", "--detach")
	commit, branch, err = r.Head(ctx)
	equal(t, "detached", []any{commit, branch, err}, []any{id, "", nil})

	g.Git("switch", "--create", "topic/a")
	g.Write("HEAD", "a file\n")
	tip := g.Commit("second")
	commit, branch, err = r.Head(ctx)
	equal(t, "beside a file named HEAD", []any{commit, branch, err}, []any{tip, "topic/a", nil})

	g.Git("update-ref", "refs/tags/HEAD", id)
	commit, branch, err = r.Head(ctx)
	equal(t, "beside a tag named HEAD", []any{commit, branch, err}, []any{tip, "topic/a", nil})
}

func TestChangesAndBlobs(t *testing.T) {
	t.Parallel()
	needUnix(t)
	g := gittest.New(t)
	g.Write("edited", "old\n")
	g.Write("gone", "gone\n")
	g.Write("old", strings.Repeat("line\n", 20))
	base := g.Commit("base")
	g.Write("edited", "")
	g.Remove("gone")
	g.Git("mv", "old", "say \"hi\"\n")
	g.Write("say \"hi\"\n", strings.Repeat("line\n", 21))
	symlink(g, "edited", ":link")
	g.Git("clone", ".", "module")
	tip := g.Commit("tip")

	ctx, r := t.Context(), open(t, g.Dir)
	blob := func(rev, path string) string { return g.Git("rev-parse", rev+":"+path) }
	equal(t, "changes", must(r.Changes(ctx, base, tip)), []Change{
		{Path: ":link", Blob: blob(tip, ":link"), Symlink: true},
		{Path: "edited", Blob: blob(tip, "edited"), OldBlob: blob(base, "edited")},
		{Path: "gone", OldBlob: blob(base, "gone")},
		{Path: "say \"hi\"\n", OldPath: "old", Blob: blob(tip, "say \"hi\"\n"), OldBlob: blob(base, "old")},
	})
	equal(t, "files added from nothing", len(must(r.Changes(ctx, "", base))), 3)
	_, err := r.Changes(ctx, base, "--output=x")
	failsWith(t, "an option as tip", err, ErrUnknownRevision)

	gone, empty := blob(base, "gone"), blob(tip, "edited")
	ids := []string{gone, gone, empty, tip, gone[:10], "HEAD:edited", "", gone + "\n" + gone, strings.Repeat("1", 40)}
	equal(t, "blobs", must(r.Blobs(ctx, ids)), map[string][]byte{gone: []byte("gone\n"), empty: {}})
}

func TestShallowClone(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	r := open(t, clone(t, h.Repo, "--depth=1"))
	equal(t, "commits", must(r.Commits(t.Context(), []string{"HEAD", h.left})),
		map[string]Commit{"HEAD": {ID: h.merge, Parents: []string{}, Files: []string{"dir/b", "moved"}}})
	equal(t, "lag", must(r.Lag(t.Context())), Lag{Ref: "origin/main"})
}

func TestPartialCloneFetchesNothing(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	g.Git("config", "uploadpack.allowFilter", "true")
	g.Write("old", strings.Repeat("line\n", 20))
	g.Commit("base")
	g.Remove("old")
	g.Write("new", strings.Repeat("line\n", 21))
	g.Write("other", "1\n")
	g.Commit("tip")
	ctx, r := t.Context(), open(t, clone(t, g, "--filter=blob:none"))
	packs := func() int { return len(must(os.ReadDir(filepath.Join(r.GitDir, "objects", "pack")))) }
	before := packs()

	ids := strings.Fields(g.Git("rev-parse", "HEAD~:old", "HEAD:new", "HEAD:other"))
	equal(t, "blobs", must(r.Blobs(ctx, ids)), map[string][]byte{ids[1]: []byte(g.Read("new")), ids[2]: []byte("1\n")})
	equal(t, "changes", must(r.Changes(ctx, "HEAD~", "HEAD")),
		[]Change{{Path: "new", Blob: ids[1]}, {Path: "old", OldBlob: ids[0]}, {Path: "other", Blob: ids[2]}})
	equal(t, "a blob as a commit", len(must(r.Commits(ctx, append(ids, "HEAD")))), 1)
	equal(t, "packs", packs(), before)
}

func TestLag(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	r := open(t, g.Dir)
	lag := func() Lag { return must(r.Lag(t.Context())) }
	remote := func(name, parent, seconds string) {
		importCommit(g, "refs/remotes/"+name+"/trunk", parent, seconds)
		g.Git("symbolic-ref", "refs/remotes/"+name+"/HEAD", "refs/remotes/"+name+"/trunk")
	}
	equal(t, "no remote", lag(), Lag{})
	remote("fork", "", "5000")
	equal(t, "no commit", lag(), Lag{Ref: "fork/trunk"})
	root := importCommit(g, "refs/heads/main", "", "1000")
	importCommit(g, "refs/heads/main", root, "4000")
	equal(t, "unrelated", lag(), Lag{Ref: "fork/trunk", Behind: 1000 * time.Second})
	remote("origin", root, "3000")
	equal(t, "diverged", lag(), Lag{Ref: "origin/trunk", Behind: 2000 * time.Second})
	remote("origin", root, "500")
	equal(t, "skewed clock", lag(), Lag{Ref: "origin/trunk"})
}

func TestDirtyAndUntracked(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	for _, name := range []string{"clean", "deleted", "edited file", "renamed"} {
		g.Write(name, name)
	}
	g.Write(".gitignore", "*.log\n")
	g.Commit("first")
	g.Git("clone", ".", "module")
	g.Git("add", "module")
	g.Git("clone", ".", "nested")
	g.Remove("deleted")
	g.Write("edited file", "new")
	g.Git("mv", "renamed", "as")
	g.Write("dir/größe", "")
	g.Write("dir/a.log", "")

	r := open(t, g.Dir)
	equal(t, "dirty", must(r.Dirty(t.Context())), []string{"as", "deleted", "edited file", "renamed"})
	equal(t, "untracked", must(r.Untracked(t.Context())), []string{"dir/größe"})
	equal(t, "tracked", must(r.Tree(t.Context())).Paths(), []string{".gitignore", "as", "clean", "deleted", "edited file"})
}
