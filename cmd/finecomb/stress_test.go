package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

var (
	kills   = flag.Int("kills", 25, "how many writers to kill")
	writers = flag.Int("writers", 12, "how many processes write at once")
	seed    = flag.Uint64("seed", 1, "picks the moments of the kills")
)

// A ledger holds the writes that were acknowledged.
type ledger struct {
	mu sync.Mutex
	// claims are by the id that each finding was given.
	claims map[string]string
	notes  []string
}

func newLedger(t *testing.T) *ledger {
	enterRepo(t)
	output(t, 0, "call", "setup", `{"invariants":"None."}`)
	output(t, 0, "call", "define_blocks", `{"blocks":[{"id":"H1","title":"All","goal":"Defects","paths":["calc.txt"]}]}`)
	return &ledger{claims: map[string]string{}}
}

// write makes the n-th write in a process of its own, and reports whether it was acknowledged.
// One in three is to the journal; the others change the register, the draft and what is derived.
func (l *ledger) write(ctx context.Context, t *testing.T, n int) bool {
	text := fmt.Sprintf("Write number %d.", n)
	row := fmt.Sprintf(`{"file":"calc.txt","line":1,"severity":"low","claim":%q,"scenario":"It fails."}`, text)
	args := []string{"call", "import_draft", fmt.Sprintf(`{"block":"H1","text":%q}`, row)}
	if n%3 == 0 {
		args = []string{"call", "write_journal", fmt.Sprintf(`{"block":"H1","text":%q}`, text)}
	}
	// An answer that was printed counts, even if the kill came before the exit.
	out, _ := exec.CommandContext(ctx, "finecomb", args...).Output()
	if !gjson.ValidBytes(out) {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch id := gjson.GetBytes(out, "imported.0").Str; {
	case gjson.GetBytes(out, "refusals").Exists():
		t.Errorf("write %d was refused: %s", n, out)
	case n%3 == 0:
		l.notes = append(l.notes, text)
	case id == "" || l.claims[id] != "":
		t.Errorf("write %d got the id %q, which %q has", n, id, l.claims[id])
	default:
		l.claims[id] = text
	}
	return true
}

func (l *ledger) mustBeOnRecord(t *testing.T) {
	if problems := gjson.Get(output(t, 0, "call", "check"), `problems.#(level=="error")#`).Array(); len(problems) > 0 {
		t.Errorf("check says %v", problems)
	}
	stored := map[string]string{}
	for row := range strings.Lines(read(t, "docs/review/findings.jsonl")) {
		id := gjson.Get(row, "id").Str
		if stored[id] != "" {
			t.Errorf("%s is on record twice", id)
		}
		stored[id] = gjson.Get(row, "claim").Str
	}
	for id, claim := range l.claims {
		if stored[id] != claim {
			t.Errorf("%s was acknowledged as %q, and is on record as %q", id, claim, stored[id])
		}
	}
	journal := read(t, "docs/review/journal.md")
	if lost := slices.DeleteFunc(l.notes, func(note string) bool { return strings.Contains(journal, note) }); len(lost) > 0 {
		t.Errorf("the journal has lost %q", lost)
	}
}

func TestKillsLoseNothingAcknowledged(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	l, random := newLedger(t), rand.New(rand.NewPCG(*seed, 0))
	var life time.Duration
	n := 0
	for killed := 0; killed < *kills; n++ {
		// Every tenth write is left to finish, and says how long one takes now.
		if start := time.Now(); n%10 == 1 || life == 0 {
			if !l.write(t.Context(), t, n) {
				t.Fatalf("write %d failed after a kill", n)
			}
			life = time.Since(start)
			continue
		}
		// A process commits near its end.
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration((0.4+0.7*random.Float64())*float64(life)))
		if !l.write(ctx, t, n) {
			killed++
		} else {
			life = life * 9 / 10 // so that the kills land, however slow the timed write was
		}
		cancel()
	}
	t.Logf("%d of %d writes were killed", *kills, n)
	l.mustBeOnRecord(t)
}

func TestProcessesThatWriteAtOnceLoseNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	l := newLedger(t)
	var group sync.WaitGroup
	for n := range *writers {
		group.Go(func() {
			if !l.write(t.Context(), t, n) {
				t.Errorf("write %d failed", n)
			}
		})
	}
	group.Wait()
	l.mustBeOnRecord(t)
}
