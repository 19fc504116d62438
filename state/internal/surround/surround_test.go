package surround_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/surround"
)

type files = map[string]string

// A gathered is a diff between two commits, and its surroundings.
type gathered struct {
	surround.Result
	narrow []assignment.Source
	texts  assignment.Texts
}

// gather commits before, then edits on top of it. An empty edit deletes its file.
func gather(t *testing.T, before, edits files) gathered {
	t.Helper()
	git := gittest.New(t)
	for path, text := range before {
		git.Write(path, text)
	}
	base := git.Commit("Before")
	for path, text := range edits {
		git.Write(path, text)
		if text == "" {
			git.Remove(path)
		}
	}
	tip := git.Commit("After")
	repo, err := gitrepo.Open(t.Context(), git.Dir)
	check(t, err)
	patches, err := repo.Patches(t.Context(), base, tip)
	check(t, err)
	g := gathered{texts: assignment.Texts{}}
	for _, p := range patches {
		oldPath := cmp.Or(p.OldPath, p.Path)
		g.texts[p.OldBlob] = lines.Split([]byte(before[oldPath]))
		g.texts[p.Blob] = lines.Split([]byte(edits[p.Path]))
		version := assignment.Version{Path: p.Path, Blob: p.Blob, Lines: len(g.texts[p.Blob])}
		g.narrow = append(g.narrow, assignment.Change(version, oldPath, p.OldBlob, p.Hunks))
	}
	g.Result, err = surround.Gather(t.Context(), repo, tip, g.narrow, g.texts)
	check(t, err)
	return g
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// function returns a Go function of so many lines, and an empty line.
func function(name string, length int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "func %s() {\n", name)
	for line := 2; line < length; line++ {
		fmt.Fprintf(&text, "\tstep(\"%s %d\")\n", strings.ToLower(name), line)
	}
	return text.String() + "}\n\n"
}

func TestWhatIsShown(t *testing.T) {
	three := function("A", 30) + function("B", 30) + function("C", 30)
	long := function("A", 400)
	g := gather(t,
		files{"edit.go": three, "cut.go": three, "gone.go": three, "long.go": long, "plain.txt": three},
		files{
			"edit.go":   strings.Replace(three, `"b 15"`, "0", 1),
			"cut.go":    strings.Replace(three, "\tstep(\"b 29\")\n", "", 1),
			"gone.go":   function("A", 30) + function("C", 30),
			"long.go":   strings.Replace(long, `"a 200"`, "0", 1),
			"plain.txt": strings.Replace(three, `"b 15"`, "0", 1),
		})
	want := map[string]string{
		"edit.go":   "32-61",
		"cut.go":    "32-65",
		"gone.go":   "26-37", // the neighbours of a removed function did not change
		"long.go":   "1,180-220",
		"plain.txt": "41-51",
	}
	for _, s := range g.Diff {
		if got := s.Shown().String(); got != want[s.Path] {
			t.Errorf("%s shows %s, want %s", s.Path, got, want[s.Path])
		}
	}
	if !reflect.DeepEqual(assignment.Narrow(g.Diff), g.narrow) {
		t.Error("the widened diff differs from the given one in more than its context")
	}
}

func TestContextIsServedButNotOwed(t *testing.T) {
	text := function("A", 150)
	g := gather(t, files{"a.go": text}, files{"a.go": strings.Replace(text, `"a 140"`, "0", 1)})
	const budget = 1000
	frozen, err := assignment.Freeze(g.Diff, g.texts, budget)
	check(t, err)
	stored, err := json.Marshal(frozen)
	check(t, err)
	var reading assignment.Reading
	check(t, json.Unmarshal(stored, &reading))

	last := len(reading.Pages)
	if owed := reading.PendingPages(); last < 3 || !reflect.DeepEqual(owed, lines.Span(last, last)) {
		t.Errorf("pages %s of %d are owed, want only the last of several", owed, last)
	}
	served := ""
	for number := 1; number <= last; number++ {
		parts, err := reading.Serve(number, g.texts, budget)
		check(t, err)
		reading.Deliver(&parts[0])
		served += parts[0].Text()
	}
	if !strings.Contains(served, "\n1\tfunc A() {\n") || !strings.Contains(served, "\n150\t}\n") || strings.Contains(served, "...") {
		t.Errorf("the function is not served whole:\n%s", served)
	}
	if s := reading.Files[0]; s.Owed() || s.Read.String() != "140" {
		t.Errorf("the receipt is %s, want the changed line alone", s.Read)
	}
}

func TestPartsOfAFileKeepTheirOwnContext(t *testing.T) {
	text := function("A", 30) + function("B", 30)
	edited := strings.NewReplacer(`"a 15"`, "0", `"b 15"`, "0").Replace(text)
	lists := assignment.Split(gather(t, files{"a.go": text}, files{"a.go": edited}).Diff, 1)
	if len(lists) != 2 {
		t.Fatalf("%d lists, want 2", len(lists))
	}
	first := lists[0][0].Shown()
	second := lists[1][0].Shown()
	if !first.Has(1) || first.Has(46) || !second.Has(61) || second.Has(15) {
		t.Errorf("the parts show %s and %s; each wants its function, and not the other's change", first, second)
	}
}

func TestBudgetIsKeptAndShared(t *testing.T) {
	var before, after string
	for i := range 20 {
		text := function(fmt.Sprint("F", i), 150)
		before += text
		after += strings.Replace(text, " 75\"", "\"", 1)
	}
	g := gather(t, files{"a.go": before}, files{"a.go": after})
	size := func(diff []assignment.Source) int {
		reading := assignment.Reading{Files: diff, Pages: []assignment.Cursor{{}}}
		parts, err := reading.Serve(1, g.texts, 1<<20)
		check(t, err)
		return len(parts[0].Text())
	}
	if added := size(g.Diff) - size(g.narrow); added < 11_000 || added > 12_000 {
		t.Errorf("%d bytes were added, want nearly 12,000", added)
	}
	for i := range 20 {
		if first := 151*i + 1; !g.Diff[0].Shown().Has(first) {
			t.Errorf("line %d begins a changed function, and is not shown", first)
		}
	}
}

func TestUses(t *testing.T) {
	const calls = "func run() {\n\tOldTax()\n\tNetPrice(1, 2)\n\tSumAll()\n\tMovedFee()\n\tSameRate()\n\tFreshOne()\n\t// OldTax\n}\n"
	g := gather(t,
		files{
			"shop/cart.go": "func SumAll() {\n\ta()\n}\n\nfunc NetPrice(\n\ta int,\n\tb int,\n) {\n}\n\n" +
				"func SameRate() {\n}\n\nfunc Open() {\n\tc()\n}\n\nfunc roundUp() {\n\td()\n}\n",
			"shop/tax.go":      "func OldTax() {\n\tx()\n}\n\nfunc MovedFee() {\n}\n",
			"shop/near.go":     "var _ = roundUp()\n",
			"app/main.go":      calls + "var _ = roundUp()\n" + strings.Repeat("var _ = Open()\n", 30),
			"app/many_test.go": strings.Repeat("var _ = SumAll()\n", 9),
			"app/gen.go":       "// Code generated by a tool. DO NOT EDIT.\n\n" + calls,
			"vendor/x/x.go":    calls,
			"README.md":        calls,
		},
		files{
			"shop/cart.go": "func SumAll() {\n\tSumAll()\n}\n\nfunc NetPrice(\n\ta int,\n\tb uint,\n) {\n}\n\n" +
				"func SameRate() {\n}\n\nfunc Open() {\n\tNetPrice(3, 4)\n}\n\nfunc roundUp() {\n\te()\n}\n\n" +
				"func FreshOne() {\n}\n\nfunc MovedFee() {\n}\n",
			"shop/tax.go": "",
		})
	var got []string
	for _, uses := range g.Uses {
		first := uses.Places[0]
		got = append(got, fmt.Sprintf("%s in %s, removed %t: %d and %d more, %s:%d %s",
			uses.Name, uses.Path, uses.Removed, len(uses.Places), uses.More, first.File, first.Line, first.Text))
	}
	want := []string{
		"OldTax in shop/tax.go, removed true: 1 and 0 more, app/main.go:2 OldTax()",
		"NetPrice in shop/cart.go, removed false: 1 and 0 more, app/main.go:3 NetPrice(1, 2)",
		"SumAll in shop/cart.go, removed false: 5 and 5 more, app/main.go:4 SumAll()",
		"roundUp in shop/cart.go, removed false: 1 and 0 more, shop/near.go:1 var _ = roundUp()",
		"MovedFee in shop/cart.go, removed false: 1 and 0 more, app/main.go:5 MovedFee()",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
