package record

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
)

// A Memo spares a running server from parsing again what it has parsed. It goes
// by the files' texts alone, so it cannot be out of date.
type Memo struct {
	// rows is the register as it was last read. It is never changed.
	rows atomic.Pointer[parsed[*Rows]]
	// definition and state are the same for those files.
	definition atomic.Pointer[parsed[*Definition]]
	state      atomic.Pointer[parsed[*State]]
	// texts holds the slot of each large file, by path.
	texts sync.Map
	// ended holds a parsed assignment by id.
	ended sync.Map
}

// memo returns the files' Memo, or one for a single use if they have none.
func (f Files) memo() *Memo {
	if f.Memo == nil {
		return new(Memo)
	}
	return f.Memo
}

// parsed is a text and what was made of it.
type parsed[T any] struct {
	text  string
	value T
}

// recall returns what slot holds for a text, after filling it with parse if it holds another's.
func recall[T any](slot *atomic.Pointer[parsed[T]], text string, parse func() (T, error)) (T, error) {
	if last := slot.Load(); last != nil && last.text == text {
		return last.value, nil
	}
	value, err := parse()
	if err == nil {
		slot.Store(&parsed[T]{text, value})
	}
	return value, err
}

// largeText is the size from which it pays to remember that a file is sound text.
const largeText = 64 << 10

// textSlot returns the slot for a file's text. That of a small or seldom read file is for a single use.
func (m *Memo) textSlot(path string, size int) *atomic.Pointer[parsed[decoded]] {
	slot := new(atomic.Pointer[parsed[decoded]])
	if size >= largeText && OftenRead(path) {
		stored, _ := m.texts.LoadOrStore(path, slot)
		slot, _ = stored.(*atomic.Pointer[parsed[decoded]])
	}
	return slot
}

// register is ParseRows for the register. Its findings and their index are shared.
func (m *Memo) register(text string) *Rows {
	rows, _ := recall(&m.rows, text, func() (*Rows, error) { return m.reparse(text), nil })
	own := *rows
	own.lines = slices.Clone(rows.lines)
	return &own
}

// reparse parses only those lines of the register that are not where they were before.
// Rows are changed in place and added at the end, so that is few.
func (m *Memo) reparse(text string) *Rows {
	var before []rowLine
	if last := m.rows.Load(); last != nil {
		before = last.value.lines
	}
	rows := parseRows(RegisterPath, text, func(i int, line string) (*finding.Finding, *ojson.SyntaxError) {
		if i < len(before) && before[i].text == line && before[i].finding != nil {
			return before[i].finding, nil
		}
		return finding.Parse(strings.Clone(line)) // or it would keep the whole text alive
	})
	rows.sharedIndex = sync.OnceValue(rows.index)
	return rows
}

// endedAssignment returns the assignment in a file with these bytes, if it is remembered.
func (m *Memo) endedAssignment(id, raw string) (*assignment.Assignment, bool) {
	stored, _ := m.ended.Load(id)
	known, ok := stored.(parsed[*assignment.Assignment])
	if !ok || known.text != raw {
		return nil, false
	}
	return new(*known.value), true
}

// keepIfEnded remembers an assignment that has ended: its lists no longer change.
func (m *Memo) keepIfEnded(id, raw string, a *assignment.Assignment) {
	if a.State != assignment.Open {
		m.ended.Store(id, parsed[*assignment.Assignment]{raw, new(*a)})
	}
}

// inParallel calls fn for 0 to n-1, a run of them on each processor.
func inParallel(n int, fn func(i int)) {
	var group sync.WaitGroup
	for from, run := 0, max(1, n/runtime.GOMAXPROCS(0)+1); from < n; from += run {
		group.Go(func() {
			for i := from; i < min(from+run, n); i++ {
				fn(i)
			}
		})
	}
	group.Wait()
}
