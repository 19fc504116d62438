package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/finecomb/finecomb/state/internal/disktest"
)

// healthy returns a context whose disk works, and spends no time on syncs.
func healthy(t *testing.T) context.Context { return WithDisk(t.Context(), new(disktest.Disk)) }

// A move is a transaction from one tree to another.
type move struct{ from, to tree }

func (m move) run(tx *Tx) error {
	for name := range m.from {
		tx.Remove(name)
	}
	for name, content := range m.to {
		tx.Write(name, []byte(content))
	}
	return nil
}

var severalFiles = move{
	from: tree{"a": "old a", "d/b": "old b", "gone/c": "old c", "z": "old z"},
	to:   tree{"a": "new a", "d/b": "new b", "made/e": "new e", "z": "new z"},
}

func filesOnly(files tree) tree {
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "/") })
	return files
}

// reset puts a store's directories back to their start. An empty record starts
// without a scratch directory, as before the first set-up.
func reset(t *testing.T, s *Store, files tree) {
	t.Helper()
	for _, dir := range []string{s.root, s.scratch} {
		entries, _ := os.ReadDir(dir) // the scratch directory is made on demand
		for _, e := range entries {
			if e.Name() != "lock" && e.Name() != "turnstile" {
				must(t, os.RemoveAll(filepath.Join(dir, e.Name())))
			}
		}
	}
	if len(files) == 0 {
		must(t, os.RemoveAll(s.scratch))
	} else {
		must(t, os.MkdirAll(s.scratch, 0o777))
	}
	for name, content := range files {
		edit(t, s, name, content)
	}
}

// everyFault calls try with a disk for each place at which a fault can strike,
// and for a power cut with some choices of what is lost, or with each. After
// its transaction, try calls stop. The last disks do not fail until then.
func everyFault(t *testing.T, fault disktest.Fault, apart bool, try func(d *disktest.Disk, stop func())) {
	tried, stride := 0, uint64(7)
	if *disktest.Exhaustive {
		stride = 1
	}
	for at, struck := 0, true; struck; at++ {
		for keep, unsynced := uint64(0), 0; keep < 1<<unsynced; keep += 1 + (keep+uint64(at))%stride {
			d := &disktest.Disk{Fault: fault, At: at, Apart: apart}
			try(d, func() {
				if fault == disktest.PowerCut {
					var err error
					unsynced, err = d.Lose(keep)
					must(t, err)
				}
			})
			if t.Failed() {
				t.Fatalf("that was at operation %d, keeping %b", at, keep)
			}
			struck = d.Struck()
			tried++
		}
	}
	t.Logf("%d cases", tried)
}

func TestFaultAtEveryOperation(t *testing.T) {
	t.Parallel()
	for name, m := range map[string]move{
		"set-up":      {tree{}, tree{"d/a": "new a", "d/e/b": "new b"}},
		"mixed":       {tree{"a": "old a", "gone/b": "old b"}, tree{"a": "new a", "made/c": "new c"}},
		"replace one": {tree{"d/a": "old"}, tree{"d/a": "new"}},
		"create one":  {tree{}, tree{"d/e/a": "new"}},
		"remove one":  {tree{"d/e/a": "old"}, tree{}},
	} {
		for _, fault := range disktest.Faults {
			for _, apart := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/%s/apart=%v", name, fault, apart), func(t *testing.T) {
					if testing.Short() && name != "replace one" {
						t.Skip("a long trial")
					}
					t.Parallel()
					s := newStore(t, nil)
					everyFault(t, fault, apart, func(d *disktest.Disk, stop func()) { survive(t, s, m, d, stop) })
				})
			}
		}
	}
}

// survive checks that a move on a failing disk is made wholly or not at all,
// that its answer is true, and that the next transactions need no help.
func survive(t *testing.T, s *Store, m move, d *disktest.Disk, stop func()) {
	reset(t, s, m.from)
	err := s.Update(WithDisk(t.Context(), d), m.run)
	if err != nil && !errors.Is(err, disktest.ErrInjected) && !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("the error hides its cause: %v", err)
	}
	stop()
	unsettled := errors.Is(err, errUnsettled)
	if unsettled && d.Fault != disktest.Full && !d.Fault.Fatal() {
		t.Errorf("one failure was enough: %v", err)
	}
	var shown tree
	switch {
	case d.Fault == disktest.Full:
		shown = seen(WithDisk(t.Context(), d), t, s, m) // it is still full
		fallthrough
	case unsettled && d.At%2 == 0:
		must(t, s.Update(healthy(t), nothing))
	case d.Fault.Fatal():
		must(t, s.View(healthy(t), nothing))
	}

	got := filesOnly(onDisk(t, s))
	committed, undone := maps.Equal(got, m.to), maps.Equal(got, m.from)
	if err == nil && !committed || err != nil && !undone && (!unsettled || !committed) {
		t.Errorf("Update returned %v and left %q", err, got)
	}
	if shown != nil && !maps.Equal(shown, got) {
		t.Errorf("a reader saw %q, and then the record was %q", shown, got)
	}
	if s.hasIntent() {
		t.Error("the intent remains")
	}
	must(t, s.Update(healthy(t), m.run))
	if got := filesOnly(onDisk(t, s)); !maps.Equal(got, m.to) {
		t.Errorf("trying again left %q", got)
	}
}

// seen returns those files of a move that a reader is shown.
func seen(ctx context.Context, t *testing.T, s *Store, m move) tree {
	t.Helper()
	got := tree{}
	must(t, s.View(ctx, func(tx *Tx) error {
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(m.from)), maps.Keys(m.to)) {
			dir, base := filepath.Split(name)
			names, err := tx.List(dir)
			must(t, err)
			if slices.Contains(names, base) {
				data, err := tx.Read(name)
				must(t, err)
				got[name] = string(data)
			}
		}
		return nil
	}))
	return got
}

// dyingAt returns a context whose disk stops for good at an operation on a file.
func dyingAt(t *testing.T, fatalOp, fatalName string) context.Context {
	dead := false
	return WithDisk(t.Context(), &disktest.Disk{Before: func(op, name string) error {
		if dead = dead || op == fatalOp && name == fatalName; dead {
			return disktest.ErrInjected
		}
		return nil
	}})
}

// crashed returns a store in which severalFiles died before its last file.
func crashed(t *testing.T) *Store {
	t.Helper()
	s := newStore(t, severalFiles.from)
	wantErr(t, s.Update(dyingAt(t, "rename", s.abs("z")), severalFiles.run), disktest.ErrInjected, "")
	if got := onDisk(t, s); got["a"] != "new a" || got["z"] != "old z" {
		t.Fatalf("the crash left %q", got)
	}
	return s
}

func TestFaultDuringRecovery(t *testing.T) {
	if testing.Short() {
		t.Skip("a long trial")
	}
	t.Parallel()
	m := move{tree{"a": "old a", "z": "old z"}, tree{"a": "new a", "made/e": "new e", "z": "new z"}}
	for _, fault := range disktest.Faults {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			s := newStore(t, nil)
			everyFault(t, fault, false, func(d *disktest.Disk, stop func()) {
				reset(t, s, m.from)
				wantErr(t, s.Update(dyingAt(t, "rename", s.abs("z")), m.run), errUnsettled, "")
				if err := s.Update(WithDisk(t.Context(), d), nothing); err != nil && !d.Struck() {
					t.Error(err)
				}
				stop()
				must(t, s.View(healthy(t), nothing))
				if got := filesOnly(onDisk(t, s)); !maps.Equal(got, m.from) {
					t.Errorf("the record is %q", got)
				}
			})
		})
	}
}

func TestFailedReadFailsTheTransaction(t *testing.T) {
	s := newStore(t, tree{"a": "old"})
	must(t, s.View(healthy(t), nothing))
	err := s.Update(WithDisk(t.Context(), &disktest.Disk{Fault: disktest.Error}), func(tx *Tx) error {
		data, _ := tx.Read("a")
		tx.Write("a", append(data, " and new"...))
		return nil
	})
	wantErr(t, err, disktest.ErrInjected, s.abs("a"))
	wantTree(t, s, tree{"a": "old"})
}

func TestReadOnlyCheckout(t *testing.T) {
	ctx := WithDisk(t.Context(), &disktest.Disk{Before: func(op, _ string) error {
		if op == "read" {
			return nil
		}
		return syscall.EROFS
	}})
	for name, s := range map[string]*Store{"no lock": newStore(t, severalFiles.from), "after a crash": crashed(t)} {
		if got := seen(ctx, t, s, severalFiles); !maps.Equal(got, severalFiles.from) {
			t.Errorf("%s: View saw %q", name, got)
		}
		wantErr(t, s.Update(ctx, writing("a")), syscall.EROFS, "")
	}
}

func TestUnusableIntentIsRefused(t *testing.T) {
	for text, mention := range map[string]string{
		`{"format": 3, "changes": {}}`:                 "format 3",
		`{"format": 1, "changes": [{"path": "../a"}]}`: "../a",
	} {
		s := newStore(t, nil)
		must(t, s.View(t.Context(), nothing))
		must(t, os.WriteFile(s.intentPath(), []byte(text), 0o666))
		if err := s.View(t.Context(), nothing); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("View with intent %s: %v", text, err)
		}
	}
}

// A sync is most of the cost of a write, so none may be added unnoticed.
func TestSyncsOfACommit(t *testing.T) {
	for _, tt := range []struct {
		paths []string
		want  string
	}{
		{nil, ""},
		{[]string{"same"}, ""},
		{[]string{"a"}, "staged-0 root"},
		{[]string{"a", "b"}, "staged-0 staged-1 intent.json finecomb root finecomb"},
	} {
		s := newStore(t, tree{"a": "old", "same": "new"})
		must(t, s.View(healthy(t), nothing))
		var synced []string
		must(t, s.Update(WithDisk(t.Context(), &disktest.Disk{Before: func(op, name string) error {
			if strings.HasPrefix(op, "sync") {
				synced = append(synced, filepath.Base(strings.Replace(name, s.root, "root", 1)))
			}
			return nil
		}}), writing(tt.paths...)))
		if got := strings.Join(synced, " "); got != tt.want {
			t.Errorf("writing %q synced %s, want %s", tt.paths, got, tt.want)
		}
	}
}
