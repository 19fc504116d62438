package store

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/finecomb/finecomb/state/internal/disktest"
	"github.com/finecomb/finecomb/state/internal/gittest"
)

// Wherever the crash came, and whichever file is then edited, the edit stays
// and the other files are all old or all new.
func TestRecoverySparesLaterEdits(t *testing.T) {
	t.Parallel()
	m := move{tree{"a": "old a", "b": "old b"}, tree{"a": "new a", "c": "new c"}}
	for _, name := range []string{"a", "b", "c"} {
		for _, apart := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/apart=%v", name, apart), func(t *testing.T) {
				t.Parallel()
				s := newStore(t, nil)
				before, after := maps.Clone(m.from), maps.Clone(m.to)
				before[name], after[name] = "edited", "edited"
				everyFault(t, disktest.Crash, apart, func(d *disktest.Disk, _ func()) {
					reset(t, s, m.from)
					_ = s.Update(WithDisk(t.Context(), d), m.run) // it dies
					edit(t, s, name, "edited")
					must(t, s.View(healthy(t), nothing))
					if got := filesOnly(onDisk(t, s)); !maps.Equal(got, before) && !maps.Equal(got, after) {
						t.Errorf("the record is %q", got)
					}
				})
			})
		}
	}
}

// Each branch has some files just as the crashed transaction would leave them.
func TestRecoverySparesWhatGitChecksOut(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	t.Parallel()
	m := move{
		from: tree{"a": "old a", "b": "old b", "y": "old y"},
		to:   tree{"a": "new a", "b": "new b", "x": "new x"},
	}
	g := gittest.New(t)
	s := Open(g.Dir, filepath.Join(g.Dir, ".git", "finecomb"))
	branches := map[string]tree{
		"done":      m.to,
		"done-else": {"a": "new a", "b": "other b", "y": "old y"},
		"no-record": {},
		"start":     m.from,
	}
	for name, files := range branches {
		g.Git("switch", "--quiet", "--orphan", name)
		for path, content := range files {
			g.Write(path, content)
		}
		g.Commit(name)
	}
	for name := range branches {
		for _, at := range []string{"a", "b", "x"} {
			g.Git("checkout", "--quiet", "--force", "start")
			wantErr(t, s.Update(dyingAt(t, "rename", s.abs(at)), m.run), errUnsettled, "")
			// Some file systems' clocks are coarse.
			for staged := modified(s.intentPath()); modified(s.abs(".git/tick")) <= staged; {
				g.Write(".git/tick", "tick")
			}
			g.Git("checkout", "--quiet", "--force", name)
			must(t, s.View(healthy(t), nothing))
			if status := g.Git("status", "--porcelain"); status != "" {
				t.Fatalf("after a crash before %s, and a checkout of %s:\n%s", at, name, status)
			}
		}
	}
}

func TestFinishedTransactionStands(t *testing.T) {
	s := newStore(t, severalFiles.from)
	wantErr(t, s.Update(dyingAt(t, "remove", s.intentPath()), severalFiles.run), errUnsettled, "")
	must(t, s.View(healthy(t), nothing))
	wantTree(t, s, severalFiles.to)
}

func TestCopyOfACrashedCheckoutRecovers(t *testing.T) {
	s := crashed(t)
	for name := range filesOnly(onDisk(t, s)) {
		must(t, os.Chtimes(s.abs(name), time.Time{}, time.Now().Add(time.Hour)))
	}
	must(t, s.View(healthy(t), nothing))
	wantTree(t, s, severalFiles.from)
}

// The first release staged its files in the checkout, and noted no times.
func TestIntentOfTheFirstReleaseIsUndone(t *testing.T) {
	s := newStore(t, tree{"a": "new", "b": "old", tempPrefix + "1": "new"})
	must(t, s.View(healthy(t), nothing))
	const rest = `"before": {"exists": true, "mode": 420, "data": "b2xk"},
		"after": "11507a0e2f5e69d5dfa40a62a1bd7b6ee57e6bcd85c67c9b8431b36fff21c437"`
	text := []byte(`{"format": 1, "changes": [{"path": "a", ` + rest + `}, {"path": "b", ` + rest + `}]}`)
	must(t, os.WriteFile(s.intentPath(), text, 0o600))
	must(t, s.View(healthy(t), nothing))
	wantTree(t, s, tree{"a": "old", "b": "old"})
}

func TestRecoverySparesAnotherCheckout(t *testing.T) {
	s, outside := crashed(t), newStore(t, tree{"b": "new b"})
	for _, name := range []string{"a", "d", "gone", "made"} {
		must(t, os.RemoveAll(s.abs(name)))
	}
	symlink(t, outside.root, s.abs("d"))
	edit(t, s, "a/now-a-directory", "theirs")
	edit(t, s, "gone", "now a file")

	must(t, s.View(t.Context(), nothing))
	wantTree(t, s, tree{"a/now-a-directory": "theirs", "gone": "now a file", "z": "old z"})
	wantTree(t, outside, tree{"b": "new b"})
}
