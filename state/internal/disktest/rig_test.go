package disktest_test

import (
	"context"
	"flag"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/prompts"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/internal/disktest"
	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/tools"
)

var seed = flag.Uint64("seed", 1, "picks the faults that are tried without -exhaustive")

func TestMain(m *testing.M) { gittest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A rig plays a workflow on a real repository, and each of its calls again on
// disks that fail.
type rig struct {
	*gittest.Repo
	t      *testing.T
	random *rand.Rand
	now    time.Time
	getenv func(string) string
	// afterTrial, if set, checks what a failed call and its repeat did elsewhere.
	afterTrial func()
	// spanning says that a call is a transaction on the checkout's record, with others on its runs around it.
	spanning bool

	calls, trials int
}

func newRig(t *testing.T) *rig {
	if testing.Short() {
		t.Skip("plays each call of a workflow several times")
	}
	t.Parallel()
	name := fnv.New64()
	name.Write([]byte(t.Name()))
	r := &rig{Repo: gittest.New(t), t: t, random: rand.New(rand.NewPCG(*seed, name.Sum64())), now: time.Date(2026, 9, 24, 7, 0, 0, 0, time.UTC)}
	r.Write("calc.txt", "one\ntwo\nthree\n")
	r.Commit("Start")
	t.Cleanup(func() { t.Logf("%d faults in %d calls", r.trials, r.calls) })
	return r
}

// send makes a call as a new process would. It also returns the record as each
// of the call's transactions left it.
func (r *rig) send(ctx context.Context, tool, arguments string) (reply tools.Reply, commits []string) {
	options := state.Options{
		Brief: prompts.Brief, Getenv: r.getenv, AllowExec: true,
		Now:     func() time.Time { return r.now },
		OnWrite: func(string, []string) { commits = append(commits, r.record()) },
	}
	if tool == "apply" {
		reply = r.apply(ctx, options, arguments)
		return reply, []string{r.record()} // an edit of the source is not announced
	}
	box := &tools.Box{Locator: state.NewLocator([]string{r.Dir}, options)}
	reply = box.Call(ctx, tool, []byte(arguments), nil)
	return reply, commits
}

// apply does what the command of that name does, for which there is no tool.
func (r *rig) apply(ctx context.Context, options state.Options, finding string) tools.Reply {
	w, err := state.Open(ctx, r.Dir, options)
	if err == nil {
		_, err = w.ApplySuggestion(ctx, finding)
	}
	if err != nil {
		return tools.Reply{Outcome: tools.Refused, Text: err.Error()}
	}
	return tools.Reply{Outcome: tools.Done}
}

// plain makes a call on a disk that works.
func (r *rig) plain(tool, format string, args ...any) gjson.Result {
	r.t.Helper()
	reply, _ := r.send(store.WithDisk(r.t.Context(), new(disktest.Disk)), tool, fmt.Sprintf(format, args...))
	if reply.Outcome == tools.Refused {
		r.t.Fatalf("%s was refused: %s", tool, reply.Text)
	}
	return gjson.Parse(reply.Text)
}

// A write is a call, and what it does when nothing fails.
type write struct {
	tool, arguments string
	start           image
	// records are the one before the call, and those after each transaction.
	records []string
	// next holds the tools of the steps after it.
	next string
}

// write makes a call that changes the record, and tries faults on it.
func (r *rig) write(tool, format string, args ...any) gjson.Result {
	r.t.Helper()
	r.now = r.now.Add(time.Minute)
	w := write{tool: tool, arguments: fmt.Sprintf(format, args...), start: r.image(), records: []string{r.record()}}
	reply, commits, ops := r.watch(tool, w.arguments)
	if reply.Outcome == tools.Refused || len(commits) == 0 {
		r.t.Fatalf("%s wrote nothing: %s", tool, reply.Text)
	}
	w.records = append(w.records, commits...)
	w.next = r.plain("status", "{}").Get("next.#.tool").Raw
	end := r.image()
	for _, d := range r.disks(ops) {
		r.try(w, d)
		r.trials++
	}
	r.calls++
	r.restore(end)
	return gjson.Parse(reply.Text)
}

// watch is send on a disk that works, and also returns the call's file operations.
func (r *rig) watch(tool, arguments string) (reply tools.Reply, commits, ops []string) {
	watcher := &disktest.Disk{Before: func(op, _ string) error {
		ops = append(ops, op)
		return nil
	}}
	reply, commits = r.send(store.WithDisk(r.t.Context(), watcher), tool, arguments)
	return reply, commits, ops
}

// disks returns one for each fault at each of the operations, or a sample. A
// power cut can also come just after the answer.
func (r *rig) disks(ops []string) []*disktest.Disk {
	var all []*disktest.Disk
	for _, fault := range disktest.Faults {
		chances := len(slices.DeleteFunc(slices.Clone(ops), func(op string) bool { return !fault.Strikes(op) }))
		if fault == disktest.PowerCut {
			chances++
		}
		for at := range chances {
			all = append(all, &disktest.Disk{Fault: fault, At: at})
		}
	}
	if *disktest.Exhaustive {
		return all
	}
	return all[r.random.IntN(len(all)):][:1]
}

// try makes the call on a disk that fails, and then goes on as an agent would.
func (r *rig) try(w write, d *disktest.Disk) {
	r.t.Helper()
	r.restore(w.start)
	reply, _ := r.send(store.WithDisk(r.t.Context(), d), w.tool, w.arguments)
	if d.Fault == disktest.PowerCut {
		must(d.Lose(r.random.Uint64()))
	}
	fail := func(what, want string) {
		r.t.Helper()
		r.t.Errorf("%s, with a %s at operation %d: %s\nanswer: %s\n%s", w.tool, d.Fault, d.At, what, reply.Text, difference(r.record(), want))
		r.t.FailNow()
	}
	if status, _ := r.send(store.WithDisk(r.t.Context(), new(disktest.Disk)), "status", "{}"); status.Outcome != tools.Done {
		fail("status fails: "+status.Text, w.records[0])
	}
	got, before, after := r.record(), w.records[0], w.records[len(w.records)-1]
	switch {
	case r.spanning && slices.Contains(w.records, got):
		if r.goOn(w, reply); r.record() != after || r.plain("status", "{}").Get("next.#.tool").Raw != w.next {
			fail("going on does not lead to "+w.next+": "+r.plain("status", "{}").Raw, after)
		}
	case reply.Outcome != tools.Refused && got != after && !stoppedHalfWay(w.tool, reply):
		fail("it was acknowledged, and is not on record", after)
	case !slices.Contains(w.records, got):
		fail("the record is neither old nor new", before)
	case reply.Outcome == tools.Refused && got == after && !d.Fault.Fatal() && !strings.Contains(reply.Text, "all of it or none"):
		fail("it was refused, and is on record", before)
	case got != after:
		if r.plain(w.tool, "%s", w.arguments); r.record() != after {
			fail("repeating it gave another record", after)
		}
	}
	if r.afterTrial != nil {
		r.afterTrial()
	}
}

// stoppedHalfWay reports whether advance has answered with its first steps, and told of the fault that ended them.
func stoppedHalfWay(tool string, reply tools.Reply) bool {
	toldOf := func(fault error) bool { return strings.Contains(reply.Text, fault.Error()) }
	return tool == "advance" && (toldOf(disktest.ErrInjected) || toldOf(syscall.ENOSPC))
}

// goOn does what a lead would after a spanning call: it repeats one that
// failed, and assigns whatever worker next asks for in its place.
func (r *rig) goOn(w write, reply tools.Reply) {
	astray := func() bool {
		return r.record() != w.records[len(w.records)-1] || r.plain("status", "{}").Get("next.#.tool").Raw != w.next
	}
	if reply.Outcome == tools.Refused && astray() && r.record() == w.records[0] {
		r.send(store.WithDisk(r.t.Context(), new(disktest.Disk)), w.tool, w.arguments) // it may have been done by now
	}
	if step := r.plain("status", "{}").Get("next.0"); step.Get("tool").Str == "prompt_for_role" && astray() {
		r.plain("prompt_for_role", "%s", step.Get("arguments").Raw)
	}
}

// An image holds each file of a repository, and of its git directory.
type image map[string]string

func (r *rig) image() image {
	files, root := image{}, os.DirFS(r.Dir)
	must(0, fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case name == ".git/objects": // they only grow
			return fs.SkipDir
		case d.IsDir():
			files[name+"/"] = ""
		default:
			files[name] = string(must(fs.ReadFile(root, name)))
		}
		return err
	}))
	return files
}

func (r *rig) restore(want image) {
	got := r.image()
	for name := range got {
		if _, ok := want[name]; !ok {
			must(0, os.RemoveAll(filepath.Join(r.Dir, name)))
		}
	}
	for name, content := range want {
		if old, ok := got[name]; ok && old == content {
			continue
		}
		if strings.HasSuffix(name, "/") {
			must(0, os.MkdirAll(filepath.Join(r.Dir, name), 0o777))
		} else {
			r.Write(name, content)
		}
	}
}

// unstable matches what two runs of a call choose differently: ids, snapshots'
// commits, temporary directories, and a posted review's number and secret.
var unstable = regexp.MustCompile(`finecomb-r[0-9a-f]{8}-\w+|\b(finecomb-)?[a-z]?[0-9a-f]{8,}(-a?[0-9a-f]{6,})?|pullrequestreview-\d+|"secret": "\w+"`)

// record returns the checkout's files, and unless the calls span both the runs', as one text.
func (r *rig) record() string {
	var files []string
	for name, content := range r.image() {
		if !strings.HasSuffix(name, "/") && (!strings.HasPrefix(name, ".git/") || !r.spanning && strings.HasPrefix(name, ".git/finecomb-runs/")) {
			files = append(files, unstable.ReplaceAllString(name+": "+strings.ReplaceAll(content, "\n", "\n"+name+": "), "ID"))
		}
	}
	slices.Sort(files)
	return strings.Join(files, "\n")
}

// difference lists the lines that one record has more often than another.
func difference(got, want string) string {
	excess := map[string]int{}
	for text, sign := range map[string]int{got + "\n": 1, want + "\n\n": -1} {
		for line := range strings.Lines(text) {
			excess[line] += sign
		}
	}
	var b strings.Builder
	for _, line := range slices.Sorted(maps.Keys(excess)) {
		if n := excess[line]; n != 0 && line != "\n" {
			fmt.Fprintf(&b, "%+d %s", n, line)
		}
	}
	return b.String()
}
