package store

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/disktest"
)

// A tree maps slash paths to contents. An empty directory ends in a slash.
type tree map[string]string

func newStore(t testing.TB, files tree) *Store {
	t.Helper()
	s := Open(t.TempDir(), filepath.Join(t.TempDir(), "git", "finecomb"))
	for name, content := range files {
		edit(t, s, name, content)
	}
	return s
}

// edit writes a file as a person's editor would, without the lock.
func edit(t testing.TB, s *Store, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(s.abs(name)), 0o777))
	must(t, os.WriteFile(s.abs(name), []byte(content), 0o666))
}

func symlink(t *testing.T, target, name string) {
	t.Helper()
	if err := os.Symlink(target, name); err != nil {
		t.Skipf("no symlinks here: %v", err)
	}
}

func onDisk(t *testing.T, s *Store) tree {
	t.Helper()
	files, root := tree{}, os.DirFS(s.root)
	must(t, fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if d.IsDir() {
			if entries, _ := fs.ReadDir(root, name); len(entries) == 0 {
				files[name+"/"] = ""
			}
		} else if d.Type().IsRegular() {
			data, err := fs.ReadFile(root, name)
			files[name] = string(data)
			return err
		}
		return nil
	}))
	return files
}

func wantTree(t *testing.T, s *Store, want tree) {
	t.Helper()
	if got := onDisk(t, s); !maps.Equal(got, want) {
		t.Fatalf("checkout holds %q, want %q", got, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantErr(t *testing.T, err, want error, mention string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), mention) {
		t.Errorf("got error %v, want %v mentioning %q", err, want, mention)
	}
}

func nothing(*Tx) error { return nil }

// writing returns a transaction that writes "new" to each path.
func writing(paths ...string) func(*Tx) error {
	return func(tx *Tx) error {
		for _, name := range paths {
			tx.Write(name, []byte("new"))
		}
		return nil
	}
}

func TestTransactionSeesItsOwnWrites(t *testing.T) {
	start := tree{"d/keep": "k", "d/old": "o", "d/sub/x": "x", "e/f/last": "l"}
	work := func(tx *Tx) error {
		tx.Write("./d/new", []byte("n"))
		tx.Write("d/empty", nil)
		tx.Write("d/keep", []byte("k"))
		tx.Write("d/brief", []byte("b"))
		for _, name := range []string{"d/brief", "d/old", "d/never", "e/f/last"} {
			tx.Remove(name)
		}

		if data, err := tx.Read("d/new"); err != nil || string(data) != "n" {
			t.Errorf("Read = %q, %v", data, err)
		}
		_, err := tx.Read("d/old")
		wantErr(t, err, fs.ErrNotExist, "d/old")
		for name, want := range map[string]bool{"d/new": true, "d/sub/x": true, "d/old": false, "d/sub": false, "d/keep/x": false} {
			if tx.Exists(name) != want {
				t.Errorf("Exists(%q) = %v", name, !want)
			}
		}
		for dir, want := range map[string][]string{"d/": {"empty", "keep", "new"}, "missing": nil, ".": nil} {
			if got, err := tx.List(dir); err != nil || !slices.Equal(got, want) {
				t.Errorf("List(%q) = %q, %v", dir, got, err)
			}
		}
		if got := tx.Changed(); !slices.Equal(got, []string{"d/empty", "d/new", "d/old", "e/f/last"}) {
			t.Errorf("Changed = %q", got)
		}
		return nil
	}

	s := newStore(t, start)
	must(t, s.View(t.Context(), work))
	wantTree(t, s, start)
	must(t, s.Update(t.Context(), work))
	wantTree(t, s, tree{"d/keep": "k", "d/new": "n", "d/empty": "", "d/sub/x": "x"})
}

func TestReadsAreMemoised(t *testing.T) {
	s := newStore(t, tree{"a": "old"})
	must(t, s.View(t.Context(), func(tx *Tx) error {
		first, _ := tx.Read("a")
		tx.Write("b", append(first, '1'))
		_ = append(first, '2')
		if b, _ := tx.Read("b"); string(b) != "old1" {
			t.Errorf("two appends share their bytes: %q", b)
		}
		edit(t, s, "a", "edited")
		second, err := tx.Read("a")
		if string(second) != "old" {
			t.Errorf("second Read = %q", second)
		}
		return err
	}))
}

func TestListShowsOnlyRegularFiles(t *testing.T) {
	s := newStore(t, tree{"a": "", ".git": "gitdir: x", tempPrefix + "0": "", "d/b": ""})
	symlink(t, "a", s.abs("link"))
	must(t, s.View(t.Context(), func(tx *Tx) error {
		names, err := tx.List("")
		if !slices.Equal(names, []string{"a"}) {
			t.Errorf("List = %q", names)
		}
		return err
	}))
}

func TestFailedUpdateWritesNothing(t *testing.T) {
	start := tree{"a": "old", "d/b": "old"}
	s := newStore(t, start)
	err := s.Update(t.Context(), func(tx *Tx) error {
		tx.Remove("a")
		return disktest.ErrInjected
	})
	wantErr(t, err, disktest.ErrInjected, "")

	ctx, cancel := context.WithCancel(t.Context())
	err = s.Update(ctx, func(tx *Tx) error {
		tx.Remove("a")
		cancel()
		return nil
	})
	wantErr(t, err, context.Canceled, "")

	for _, paths := range [][]string{{"d"}, {"a/x"}, {"a/x/y", "c"}, {"n", "n/x"}, {"n/" + strings.Repeat("x", 300)}} {
		if s.Update(t.Context(), writing(paths...)) == nil {
			t.Errorf("writing %q succeeded", paths)
		}
		must(t, s.View(t.Context(), nothing))
		wantTree(t, s, start)
	}
}

func TestWriteKeepsMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no permission bits")
	}
	for _, paths := range [][]string{{"a"}, {"a", "b"}} {
		s := newStore(t, tree{"a": "old"})
		must(t, os.Chmod(s.abs("a"), 0o772))
		must(t, s.Update(t.Context(), writing(paths...)))
		info, err := os.Stat(s.abs("a"))
		must(t, err)
		if info.Mode() != 0o772 {
			t.Errorf("writing %q left mode %v", paths, info.Mode())
		}
	}
}

func TestSizeLimit(t *testing.T) {
	s := newStore(t, tree{"big": ""})
	must(t, os.Truncate(s.abs("big"), maxFileSize+1))
	err := s.Update(t.Context(), func(tx *Tx) error {
		if !tx.Exists("big") {
			t.Error("a large file does not exist")
		}
		_, err := tx.Read("big")
		wantErr(t, err, ErrTooLarge, "big")
		tx.Write("small", nil)
		tx.Write("huge", make([]byte, maxFileSize+1))
		return nil
	})
	wantErr(t, err, ErrTooLarge, "huge")
	must(t, os.Remove(s.abs("big")))
	wantTree(t, s, tree{})
}

func TestUnsafePaths(t *testing.T) {
	start := tree{"real/a": "old", ".git/config": "old"}
	s, outside := newStore(t, start), newStore(t, tree{"a": "old"})
	symlink(t, outside.root, s.abs("out"))
	symlink(t, "real", s.abs("in"))
	symlink(t, "a", s.abs("real/link"))
	symlink(t, "nowhere", s.abs("dangling"))

	for _, name := range []string{
		"..", "../a", "real/../../a", "/a", ".git", ".git/config", "real/../.git/config", "sub/.git/config",
		".GIT/config", ".git. /config", "GIT~1/config", ".g\u200cit/config", "a\x00", tempPrefix + "0",
		"out/a", "out/new/a", "in", "in/a", "real/link", "dangling", "dangling/a",
	} {
		mention := strings.NewReplacer("\x00", `\x00`, "\u200c", `\u200c`).Replace(name)
		must(t, s.View(t.Context(), func(tx *Tx) error {
			_, err := tx.Read(name)
			wantErr(t, err, ErrUnsafePath, mention)
			_, err = tx.List(name)
			wantErr(t, err, ErrUnsafePath, mention)
			if tx.Exists(name) {
				t.Errorf("%q exists", name)
			}
			return nil
		}))
		wantErr(t, s.View(t.Context(), writing(name)), ErrUnsafePath, mention)
		wantErr(t, s.Update(t.Context(), writing("fine", name)), ErrUnsafePath, mention)
		wantErr(t, s.Update(t.Context(), func(tx *Tx) error { tx.Remove(name); return nil }), ErrUnsafePath, mention)
	}

	err := s.Update(t.Context(), func(tx *Tx) error {
		tx.Write("late/new/a", nil)
		return os.Symlink(outside.root, s.abs("late"))
	})
	wantErr(t, err, ErrUnsafePath, "late/new/a")
	wantTree(t, s, start)
	wantTree(t, outside, tree{"a": "old"})
}

func TestRootMayBeASymlink(t *testing.T) {
	s := newStore(t, nil)
	link := filepath.Join(t.TempDir(), "link")
	symlink(t, s.root, link)
	must(t, Open(link, s.scratch).Update(t.Context(), writing("a", "d/b")))
	wantTree(t, s, tree{"a": "new", "d/b": "new"})
}

func TestEditorForcesAnotherAttempt(t *testing.T) {
	read := func(name string) func(*Tx) string {
		return func(tx *Tx) string { data, _ := tx.Read(name); return string(data) }
	}
	for name, tt := range map[string]struct {
		look         func(*Tx) string
		edited, want string
	}{
		"read":        {read("d/a"), "d/a", "EDT"},
		"read absent": {read("d/b"), "d/b", "EDT"},
		"listed":      {func(tx *Tx) string { names, _ := tx.List("d"); return strings.Join(names, ",") }, "d/b", "a,b"},
		"probed":      {func(tx *Tx) string { return map[bool]string{true: "yes"}[tx.Exists("d/b")] }, "d/b", "yes"},
	} {
		for _, outputs := range [][]string{{"x"}, {"x", "y/z"}} {
			t.Run(name, func(t *testing.T) {
				s := newStore(t, tree{"d/a": "old"})
				want := tree{"d/a": "old"}
				want[tt.edited] = "EDT"
				must(t, s.Update(t.Context(), func(tx *Tx) error {
					for _, out := range outputs {
						tx.Write(out, []byte(tt.look(tx)))
						want[out] = tt.want
					}
					edit(t, s, tt.edited, "EDT")
					return nil
				}))
				wantTree(t, s, want)
			})
		}
	}
}

// A savingDisk refuses its first rename, as Windows does while a file is open. Meanwhile a person saves.
type savingDisk struct {
	osDisk
	save func()
}

func (d *savingDisk) Rename(from, to string) error {
	if d.save == nil {
		return d.osDisk.Rename(from, to)
	}
	d.save()
	d.save = nil
	return os.ErrPermission
}

func TestAnEditSavedWhileARenameIsHeldUpIsKept(t *testing.T) {
	if testing.Short() {
		t.Skip("a rare case")
	}
	s := newStore(t, tree{"a": "old", "b": "old"})
	ctx := WithDisk(t.Context(), &savingDisk{save: func() { edit(t, s, "b", "EDT") }})
	must(t, s.Update(ctx, func(tx *Tx) error {
		data, err := tx.Read("b")
		tx.Write("a", []byte("new"))
		tx.Write("b", []byte(string(data)+" and ours"))
		return err
	}))
	wantTree(t, s, tree{"a": "new", "b": "EDT and ours"})
}

func TestRestlessEditorIsAConflict(t *testing.T) {
	s := newStore(t, nil)
	typed := ""
	err := s.Update(t.Context(), func(tx *Tx) error {
		tx.Write("notes", []byte("ours"))
		tx.Write("d/b", nil)
		typed += "x"
		edit(t, s, "notes", typed)
		return nil
	})
	wantErr(t, err, ErrConflict, "notes")
	wantTree(t, s, tree{"notes": strings.Repeat("x", maxAttempts)})
}

func BenchmarkView(b *testing.B) {
	s := newStore(b, tree{"docs/review/a": "old"})
	for b.Loop() {
		must(b, s.View(b.Context(), func(tx *Tx) error { _, err := tx.Read("docs/review/a"); return err }))
	}
}

func BenchmarkUpdate(b *testing.B) {
	for name, paths := range map[string][]string{"one file": {"d/a"}, "three files": {"d/a", "d/b", "d/c"}} {
		b.Run(name, func(b *testing.B) {
			s := newStore(b, nil)
			for b.Loop() {
				must(b, s.Update(b.Context(), incrementing(paths...)))
			}
		})
	}
}
