package gitrepo

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/finecomb/finecomb/state/internal/filename"
	"github.com/finecomb/finecomb/state/internal/gittest"
)

// contents collects what Each delivers for all tracked paths.
func contents(t *testing.T, tree *Tree, limit int) map[string]string {
	var mu sync.Mutex
	all := map[string]string{}
	check(tree.Each(t.Context(), append(tree.Paths(), "untracked"), limit, func(path string, data []byte) {
		mu.Lock()
		defer mu.Unlock()
		all[path] = string(data)
	}))
	return all
}

func TestFileHashVectors(t *testing.T) {
	t.Parallel()
	needUnix(t)
	g := gittest.New(t)
	g.Write("src/a.txt", "l1\nl2  \r\n\tl3\nl4\rl5\n\nl7\nl8\nl9")
	g.Write("src/b.bin", "\x00\x01\x02")
	g.Write("ref.txt", "hello\n")
	symlink(g, "a.txt", "src/link")
	want := []File{
		{Path: "src/a.txt", Hash: "c8041f154458c1e0a143285ccf7e722f01fc7b98", IndexLines: 8, Lines: 8, Size: 28},
		{Path: "src/b.bin", Hash: "8352675d67aed6625ece79af41c27fdb4ee2e867", Size: 3, Binary: true},
		{Path: "src/link", Hash: "link:cfc7b4885384957ae445bc14914d4588f607651c", IndexLines: 1, Lines: 1, Size: 5, Symlink: true},
		{Path: "ref.txt", Hash: "ce013625030ba8dba906f756967f9e9ca394464a", IndexLines: 1, Lines: 1, Size: 6},
	}
	compare := func(state string) {
		tree := scanned(t, open(t, g.Dir), "src/a.txt", "src/b.bin", "src/link", "./ref.txt")
		for _, file := range want {
			equal(t, state, fileOf(t, tree, file.Path), file)
		}
	}
	compare("untracked")
	g.Git("add", "--intent-to-add", ".")
	compare("intended")
	g.Commit("first")
	compare("tracked")
	g.Remove("src")
	g.Remove("ref.txt")
	g.Write("ref.txt/now a directory", "")
	compare("only in the index")
}

func TestShape(t *testing.T) {
	t.Parallel()
	window := strings.Repeat("\n", binaryWindow-1)
	for content, want := range map[string]shape{
		"":                {},
		"\n":              {size: 1, lines: 1},
		"a\r\nb":          {size: 4, lines: 2},
		window + "\x00":   {size: binaryWindow, binary: true},
		window + "\n\x00": {size: binaryWindow + 1, lines: binaryWindow + 1},
	} {
		for _, size := range []int{1, 1000, bufferSize} {
			equal(t, "shape", must(shapeOf(iotest.DataErrReader(strings.NewReader(content)), make([]byte, size), nil)), want)
		}
	}
}

func TestHasAndHolds(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	g.Write("src.go", "")
	g.Write("src/sub/a", "")
	g.Commit("first")
	tree := must(open(t, g.Dir).Tree(t.Context()))
	for path, want := range map[string][2]bool{
		"src/sub/a": {true, true}, "src": {false, true}, "./src/sub/": {false, true}, ".": {false, true},
		"": {}, "/": {}, "sr": {}, "src/*": {}, "SRC": {}, "src/sub/a/b": {}, "..": {},
	} {
		equal(t, path, [2]bool{tree.Has(path), tree.Holds(path)}, want)
	}
}

func TestEditedFilesWithOddNames(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	t.Parallel()
	names := []string{"-n", "a b", "größe", "[id]", "(group)/page"}
	if runtime.GOOS != "windows" {
		names = append(names, `"quoted"`, `back\slash`, "new\nline", "return\r", "tab\t", ":(glob)*")
	}
	if runtime.GOOS == "linux" {
		names = append(names, "latin�e9/�ff")
	}
	slices.Sort(names)
	for _, format := range []string{"sha1", "sha256"} {
		g := gittest.New(t, "--object-format="+format)
		for i, name := range names {
			g.Write(filename.Raw(name), strings.Repeat("old\n", i%2))
		}
		g.Commit("first")
		g.Git("update-index", "--split-index")
		for i, name := range names {
			g.Write(filename.Raw(name), strings.Repeat("new\n", 10_000*(i+1)))
		}

		ctx, r := t.Context(), open(t, g.Dir)
		tree := scanned(t, r)
		equal(t, "paths", tree.Paths(), names)
		equal(t, "dirty", must(r.Dirty(ctx)), names)
		check(tree.Keep(ctx, names))
		for i, name := range names {
			file := fileOf(t, tree, name)
			equal(t, name+" lines", [2]int{file.IndexLines, file.Lines}, [2]int{i % 2, 10_000 * (i + 1)})
			kept := must(r.Blobs(ctx, []string{file.Hash}))[file.Hash]
			equal(t, name+" is kept", bytes.Equal(kept, must(tree.Read(ctx, name))), true)
		}

		g.Write("a b", "newer\n")
		check(tree.Scan(ctx, names))
		if err := tree.Keep(ctx, names); err == nil || !strings.Contains(err.Error(), "a b has changed") {
			t.Errorf("Keep after an edit = %v", err)
		}
	}
}

func TestNothingOutsideTheWorkingTreeIsRead(t *testing.T) {
	t.Parallel()
	needUnix(t)
	g, outside := gittest.New(t), gittest.New(t)
	outside.Write("file", "secret\n")
	swapped := []string{"dir/file", "fifo", "link"}
	for _, name := range append(swapped, "plain") {
		g.Write(name, "ours\n")
	}
	g.Commit("first")
	ctx, r := t.Context(), open(t, g.Dir)
	g.Write("link", "edited\n")
	earlier := scanned(t, r)

	for _, name := range []string{"dir", "fifo", "link"} {
		g.Remove(name)
	}
	symlink(g, outside.Dir, "dir")
	symlink(g, filepath.Join(outside.Dir, "file"), "link")
	check(exec.CommandContext(ctx, "mkfifo", filepath.Join(g.Dir, "fifo")).Run())
	g.Write("untracked", "")

	nothing := []string{
		"", ".", "dir/.git/HEAD", ".git/HEAD", ".GIT/HEAD", "plain/../.git/HEAD", "plain/below", "missing", "nul\x00",
		filepath.Join(outside.Dir, "file"), "../" + filepath.Base(outside.Dir) + "/file",
		strings.Repeat("x", 5000), strings.Repeat("x/", 1<<20) + "x",
	}
	tree := scanned(t, r, nothing...)
	for _, path := range nothing {
		if file, ok := tree.File(path); ok {
			t.Errorf("scanned %+v", file)
		}
	}
	for _, path := range append(nothing, "untracked") {
		_, err := tree.Read(ctx, path)
		failsWith(t, "reading an untracked path", err, fs.ErrNotExist)
	}
	for _, path := range swapped {
		_, err := tree.Read(ctx, path)
		failsWith(t, path, err, ErrNotText)
	}
	equal(t, "behind a symlink", fileOf(t, tree, "dir/file").Hash, fileOf(t, tree, "plain").Hash)
	equal(t, "a FIFO", fileOf(t, tree, "fifo").Hash, fileOf(t, tree, "plain").Hash)
	equal(t, "each", contents(t, tree, 0), map[string]string{"plain": "ours\n"})
	failsWith(t, "keeping what became a symlink", earlier.Keep(ctx, swapped), ErrNotText)
}

func TestSparseCheckout(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	all := map[string]string{"in/a": "a\nb\n", "out/b": "c\nd\ne\n", "out/twin": "c\nd\ne\n", "out/z": ""}
	for path, content := range all {
		g.Write(path, content)
	}
	g.Commit("first")
	g.Git("sparse-checkout", "set", "--cone", "--sparse-index", "in")

	r := open(t, g.Dir)
	tree := scanned(t, r)
	equal(t, "lines", fileOf(t, tree, "out/twin").Lines, 3)
	equal(t, "read", string(must(tree.Read(t.Context(), "out/b"))), all["out/b"])
	equal(t, "each", contents(t, tree, 0), all)
	equal(t, "limited", contents(t, tree, 2), map[string]string{"in/a": "a\n", "out/b": "c\n", "out/twin": "c\n", "out/z": ""})
	equal(t, "dirty", must(r.Dirty(t.Context())), nil)

	blob := fileOf(t, tree, "out/b").Hash
	check(os.Remove(filepath.Join(r.GitDir, "objects", blob[:2], blob[2:])))
	if _, err := tree.Read(t.Context(), "out/b"); err == nil || !strings.Contains(err.Error(), "not in this clone") {
		t.Errorf("Read without the blob = %v", err)
	}
}

func TestConflictIsOneFile(t *testing.T) {
	t.Parallel()
	g := gittest.New(t)
	g.Write("a", "base\n")
	base := g.Commit("base")
	g.Write("a", "their\nthree\nlines\n")
	theirs := g.Commit("theirs")
	g.Git("switch", "--detach", base)
	g.Write("a", "our\nlines\n")
	g.Git("read-tree", "-m", base, g.Commit("ours"), theirs)

	r := open(t, g.Dir)
	tree := scanned(t, r)
	equal(t, "paths", tree.Paths(), []string{"a"})
	equal(t, "index lines", fileOf(t, tree, "a").IndexLines, 2)
	equal(t, "dirty", must(r.Dirty(t.Context())), []string{"a"})
}
