package assignment_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

type testingT interface {
	Fatalf(format string, args ...any)
}

// must unwraps a result; the panic's trace points at the failed call.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// file adds a text to texts, and returns its entry with nothing listed.
func file(texts assignment.Texts, path string, text []string) assignment.Source {
	texts[path] = text
	return assignment.Source{Path: path, Blob: path, Lines: len(text)}
}

// change returns the entry of a changed file, as a fix reviewer must read it.
func change(texts assignment.Texts, path string, before, after []string) assignment.Source {
	s, hunks := file(texts, path, after), lines.Diff(before, after)
	texts["old "+path] = before
	s.Require(hunks.Changed(s.Lines))
	s.ShowChange(path, "old "+path, hunks)
	s.RequireRemoved()
	return s
}

func numbered(n int) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = "l" + strconv.Itoa(i+1)
	}
	return list
}

var someLine = rapid.Custom(func(t *rapid.T) string {
	unit := rapid.SampledFrom([]string{"a", "", "я", "😀", `"\`, "<\x01\u2028", "\t", "7\t", "=== x"}).Draw(t, "unit")
	return strings.Repeat(unit, rapid.SampledFrom([]int{1, 2, 3, 20, 5, 9, 150, 400}).Draw(t, "times"))
})

// drawFiles returns a reading list of every kind of entry.
func drawFiles(t *rapid.T) ([]assignment.Source, assignment.Texts) {
	var files []assignment.Source
	texts := assignment.Texts{}
	for i := range rapid.IntRange(1, 4).Draw(t, "files") {
		path, size := fmt.Sprint("f", i), rapid.IntRange(0, 30).Draw(t, "lines")
		text := rapid.SliceOfN(someLine, size, size).Draw(t, "text")
		s, edited := file(texts, path, text), slices.Clone(text)
		var some lines.Set
		for range rapid.IntRange(0, 3).Draw(t, "places") {
			at, n := rapid.IntRange(0, len(edited)).Draw(t, "at"), rapid.IntRange(0, 3).Draw(t, "n")
			some = some.Union(lines.Span(at+1, min(at+n, size)))
			edited = slices.Replace(edited, at, min(at+n, len(edited)), rapid.SliceOfN(someLine, 0, 2).Draw(t, "new")...)
		}
		switch rapid.SampledFrom([]string{"whole", "changed", "some", "offered", "deleted"}).Draw(t, "kind") {
		case "whole":
			s.Require(lines.Span(1, size))
		case "changed":
			s = change(texts, path, text, edited)
		case "some":
			s.Require(some)
		case "offered":
			s.Listed = some
		case "deleted":
			s = change(texts, path, text, nil)
			s.Blob = ""
		}
		files = append(files, s)
	}
	return files, texts
}

// A place is a line as the worker sees it; a removed line's number is negative.
type place struct {
	path string
	line int
}

type shown struct {
	place
	text      string
	continued bool
}

// look reads a page as a worker would, and checks its size.
func look(t testingT, p *assignment.Page, budget int) []shown {
	if size := len(must(json.Marshal(p.Text()))) - len(`""`); size > budget || !utf8.ValidString(p.Text()) {
		t.Fatalf("a page of %d bytes, with a budget of %d: %q", size, budget, p.Text())
	}
	var seen []shown
	path := ""
	for line := range strings.Lines(p.Text()) {
		if header, ok := strings.CutPrefix(line, "=== "); ok {
			path, _, _ = strings.Cut(header, " ")
		} else if gutter, text, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); ok {
			number, continued := strings.CutSuffix(gutter, "…")
			seen = append(seen, shown{place{path, must(strconv.Atoi(number))}, text, continued})
		}
	}
	return seen
}

func placesOf(path string, kept, removed lines.Set) (list []place) {
	for n := range kept.All {
		list = append(list, place{path, n})
	}
	for n := range removed.All {
		list = append(list, place{path, -n})
	}
	return list
}

func removedOf(s assignment.Source) (set lines.Set) {
	if s.Base != nil {
		for _, c := range s.Base.Cuts {
			set = set.Union(lines.Span(c.From, c.To))
		}
	}
	return set
}

func pendingOf(files []assignment.Source) (list []place) {
	for _, s := range files {
		var removed lines.Set
		if s.Base != nil {
			removed = s.Base.Pending
		}
		list = append(list, placesOf(s.Path, s.Pending, removed)...)
	}
	return list
}

// stored returns an assignment with this list, as it comes back from its file.
func stored(r assignment.Reading) *assignment.Assignment {
	a := assignment.Assignment{ID: "a1", Role: op.RoleHunter, State: assignment.Open, Reading: r}
	return must(assignment.Decode(a.ID, a.Encode("")))
}

// serve returns a page's parts, given only the contents that it asks for.
func serve(a *assignment.Assignment, page int, texts assignment.Texts, budget int) []assignment.Page {
	needed := maps.Clone(texts)
	maps.DeleteFunc(needed, func(blob string, _ []string) bool { return !slices.Contains(a.Blobs(page), blob) })
	return must(a.Serve(page, needed, budget))
}

// drawBudgets returns a budget to freeze with, and one to serve with.
func drawBudgets(t *rapid.T) (frozen, served int) {
	frozen = rapid.IntRange(120, 900).Draw(t, "budget")
	if rapid.Bool().Draw(t, "the same") {
		return frozen, frozen
	}
	return frozen, rapid.IntRange(120, frozen).Draw(t, "smaller")
}

// contents returns the listed lines with their context, and the removed ones.
func contents(files []assignment.Source, texts assignment.Texts) map[place]string {
	all := map[place]string{}
	for _, s := range files {
		for n := range s.Listed.Grow(5, s.Lines).All {
			all[place{s.Path, n}] = texts[s.Blob][n-1]
		}
		for n := range removedOf(s).All {
			all[place{s.Path, -n}] = texts[s.Base.Blob][n-1]
		}
	}
	return all
}

func TestPagesHoldEveryByteOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		files, texts := drawFiles(t)
		frozen, budget := drawBudgets(t)
		a := stored(must(assignment.Freeze(files, texts, frozen)))

		got := map[place]string{}
		for page := range len(a.Pages) {
			parts := serve(a, page+1, texts, budget)
			if len(parts) == 0 || budget == frozen && len(parts) > 1 {
				t.Fatalf("page %d comes in %d parts", page+1, len(parts))
			}
			for i := range parts {
				for _, s := range look(t, &parts[i], budget) {
					if _, begun := got[s.place]; begun != s.continued {
						t.Fatalf("%v is repeated, or continued without a start", s.place)
					}
					got[s.place] += s.text
				}
			}
		}
		if want := contents(files, texts); !maps.Equal(got, want) {
			t.Fatalf("served %v\nwant %v", got, want)
		}
	})
}

type part struct {
	page    int
	content assignment.Page
}

// allParts serves the whole list. Each line waits for the parts that show some of it.
func allParts(t testingT, a *assignment.Assignment, texts assignment.Texts, budget int) (parts []part, waits map[place][]int) {
	waits = map[place][]int{}
	for page := range len(a.Pages) {
		for _, p := range serve(a, page+1, texts, budget) {
			for _, s := range look(t, &p, budget) {
				waits[s.place] = append(waits[s.place], len(parts))
			}
			parts = append(parts, part{page + 1, p})
		}
	}
	return parts, waits
}

func TestDeliveryInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		files, texts := drawFiles(t)
		frozen, budget := drawBudgets(t)
		a, owed := stored(must(assignment.Freeze(files, texts, frozen))), pendingOf(files)
		parts, waits := allParts(t, a, texts, budget)
		for step, next := range rapid.Permutation(slices.Collect(lines.Span(0, len(parts)-1).All)).Draw(t, "order") {
			a.Deliver(&parts[next].content)
			if step%16 == 0 {
				a.Deliver(&parts[next].content)
				a = stored(a.Reading)
			}
			var pages []lines.Range
			owed = slices.DeleteFunc(owed, func(p place) bool {
				waits[p] = slices.DeleteFunc(waits[p], func(i int) bool { return i == next })
				for _, i := range waits[p] {
					pages = append(pages, lines.Range{From: parts[i].page, To: parts[i].page})
				}
				return len(waits[p]) == 0
			})
			if got := pendingOf(a.Files); !slices.Equal(got, owed) || !slices.Equal(a.PendingPages(), lines.Of(pages...)) {
				t.Fatalf("pending are %v on pages %v, want %v on pages %v", got, a.PendingPages(), owed, lines.Of(pages...))
			}
		}
		for i, s := range a.Files {
			if s.Owed() || len(s.Parts) > 0 || !slices.Equal(s.Read, files[i].Pending) {
				t.Fatalf("%+v is left of %+v", s, files[i])
			}
		}
	})
}

func TestPageText(t *testing.T) {
	texts := assignment.Texts{}
	before := numbered(30)
	renamed := change(texts, "new\nname", before, slices.Concat([]string{"first"}, before[1:29]))
	renamed.Base.Path = "old"
	deleted, added := change(texts, "gone", []string{"x"}, nil), change(texts, "made", nil, []string{""})
	deleted.Blob, added.Base.Blob = "", ""
	r := must(assignment.Freeze([]assignment.Source{file(texts, "empty", nil), renamed, deleted, added}, texts, 4000))

	want := `=== "new\nname" (29 lines, renamed from old)` + "\n-1\tl1\n+1\tfirst\n2\tl2\n3\tl3\n4\tl4\n5\tl5\n6\tl6\n" +
		"...\n24\tl24\n25\tl25\n26\tl26\n27\tl27\n28\tl28\n29\tl29\n-30\tl30\n" +
		"=== gone (deleted)\n-1\tx\n=== made (1 line, new)\n+1\t\n"
	if got := serve(stored(r), 1, texts, 4000)[0].Text(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if r.Source("old") != &r.Files[1] || r.Source("made") != &r.Files[3] || r.Source("other") != nil {
		t.Error("a file is not found by its old or new path")
	}
	if some, all := r.PendingPages("gone"), r.PendingPages("gone", "made", "new\nname"); some.String() != "1" || len(all) > 0 {
		t.Errorf("pages %q are pending without one file, and %q without all", some, all)
	}

	texts["old gone"] = nil
	if _, err := r.Serve(1, texts, 4000); !errors.Is(err, assignment.ErrContentGone) {
		t.Errorf("without a content: %v", err)
	}
}

func TestLongPathsLeaveRoomOnTheSmallestPage(t *testing.T) {
	const budget = 3000
	texts := assignment.Texts{}
	s := change(texts, strings.Repeat("<", 900), nil, []string{strings.Repeat("a", 5000)})
	s.Base.Path = strings.Repeat("&", 900)
	a := stored(must(assignment.Freeze([]assignment.Source{s}, texts, budget)))
	if look(t, &serve(a, 1, texts, budget)[0], budget); len(a.Pages) != 3 {
		t.Errorf("it takes %d pages", len(a.Pages))
	}
}

func TestExcerptsEarnOnlyWhatIsOwedAndUnchanged(t *testing.T) {
	frozen := numbered(10)
	frozen[8] = strings.Repeat("x", 300)
	s := change(assignment.Texts{}, "a", []string{"old 1", "old 2"}, frozen)
	s.Require(lines.Span(3, 10))
	deliver := func(text []string, from, to, page int, want string) {
		t.Helper()
		s.DeliverExcerpt(&assignment.Excerpt("a", text, lines.Span(from, to), 200)[page], lines.Diff(text, frozen))
		if s.Read.String() != want || !slices.Equal(s.Pending, lines.Span(3, 10).Minus(s.Read)) {
			t.Errorf("after %d-%d, read is %q and pending %q; want %q read", from, to, s.Read, s.Pending, want)
		}
	}
	deliver(frozen, 1, 3, 0, "3")
	edited := slices.Concat([]string{"inserted"}, frozen[:4], []string{"edited"}, frozen[5:])
	deliver(edited, 5, 7, 0, "3-4,6")
	deliver(frozen, 9, 9, 1, "3-4,6")
	deliver(frozen, 9, 9, 0, "3-4,6,9")
	deliver(frozen, 10, 99, 0, "3-4,6,9-10")

	s.Base.DeliverExcerpt(&assignment.Excerpt("a", []string{"old 1", "old 2"}, lines.Span(2, 2), 200)[0])
	if s.Base.Pending.String() != "1" {
		t.Errorf("removed lines %q are pending", s.Base.Pending)
	}
}

func TestSplitKeepsEveryLineOnce(t *testing.T) {
	tally := func(files []assignment.Source) (served, owed map[place]int) {
		served, owed = map[place]int{}, map[place]int{}
		for _, s := range files {
			for _, p := range placesOf(s.Path, s.Listed, removedOf(s)) {
				served[p]++
			}
		}
		for _, p := range pendingOf(files) {
			owed[p]++
		}
		return served, owed
	}
	rapid.Check(t, func(t *rapid.T) {
		files, texts := drawFiles(t)
		ceiling := rapid.IntRange(1, 25).Draw(t, "ceiling")
		wantServed, wantOwed := tally(files)
		lists := assignment.Split(files, ceiling)
		if served, owed := tally(slices.Concat(lists...)); !maps.Equal(served, wantServed) || !maps.Equal(owed, wantOwed) {
			t.Fatalf("%+v was split into %+v", files, lists)
		}
		for _, list := range lists {
			a := stored(must(assignment.Freeze(list, texts, 4000)))
			listed := 0
			for i, s := range a.Files {
				if listed += s.Listed.Len(); a.Source(s.Path) != &a.Files[i] {
					t.Fatalf("%s is in one list twice", s.Path)
				}
			}
			if listed > ceiling || len(lists) > 1 && len(a.Pages) == 0 {
				t.Fatalf("one of %d lists has %d lines on %d pages", len(lists), listed, len(a.Pages))
			}
		}
	})
}
