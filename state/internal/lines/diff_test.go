package lines

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type testingT interface {
	Fatalf(format string, args ...any)
}

// origins applies the hunks, and returns the old number of each new line: 0 if
// it was added. It fails unless they turn before into after.
func origins(t testingT, hunks Hunks, before, after []string) []int {
	var from []int
	next := 1
	keep := func(until int) {
		for ; next < until; next++ {
			if len(from) >= len(after) || before[next-1] != after[len(from)] {
				t.Fatalf("old line %d is kept as new line %d, which differs", next, len(from)+1)
			}
			from = append(from, next)
		}
	}
	for i, h := range hunks {
		touches := i > 0 && h.Old <= next
		if keep(h.Old); touches || h.New != len(from)+1 || h.Removed+h.Added == 0 {
			t.Fatalf("hunk %+v is empty or out of place", h)
		}
		from, next = append(from, make([]int, h.Added)...), next+h.Removed
	}
	if keep(len(before) + 1); len(from) != len(after) || next != len(before)+1 {
		t.Fatalf("the hunks make %d lines, want %d", len(from), len(after))
	}
	return from
}

func numbered(n int) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = strconv.Itoa(i)
	}
	return list
}

func TestSplit(t *testing.T) {
	for text, want := range map[string][]string{
		"":                 nil,
		"\n":               {""},
		"a":                {"a"},
		"a\n\nb\n":         {"a", "", "b"},
		"\ufeffa\r\nb\r\n": {"a", "b"},
		"a\rb\r\r\n":       {"a␍b␍"},
		"caf\xe9\n\xc3\nb": {`caf\xe9`, `\xc3`, "b"},
	} {
		if got := Split([]byte(text)); !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, want %q", text, got, want)
		}
	}
	if text := strings.Repeat("a", 8191); !Binary([]byte(text+"\x00")) || Binary([]byte(text+"a\x00")) {
		t.Error("only a NUL in the first 8192 bytes makes a file binary")
	}
}

func TestEdits(t *testing.T) {
	for _, c := range []struct {
		before, after, changed, carried string
		follow                          []int
	}{
		{"abc", "abc", "", "1-3", []int{1, 2, 3}},
		{"abc", "Xabc", "1", "2-4", []int{2, 3, 4}},
		{"abc", "aXc", "2", "1,3", []int{1, 2, 3}},
		{"abcde", "abde", "2-3", "1,4", []int{1, 2, 3, 3, 4}},
		{"abc", "bc", "1", "2", []int{1, 1, 2}},
		{"abc", "ab", "2", "1", []int{1, 2, 3}},
		{"abcde", "aXYe", "2-3", "1,4", []int{1, 2, 3, 3, 4}},
		{"abcde", "XbcYde", "1,4", "2-3,5-6", []int{1, 2, 3, 5, 6}},
		{"ab", "", "", "", []int{1, 1}},
		{"", "ab", "1-2", "", nil},
	} {
		before, after := strings.Split(c.before, ""), strings.Split(c.after, "")
		hunks := Diff(before, after)
		var follow []int
		for n := range before {
			follow = append(follow, hunks.Follow(n+1))
		}
		changed, carried := hunks.Changed(len(after)), hunks.Carry(Span(1, len(before)), len(after))
		if changed.String() != c.changed || carried.String() != c.carried || !slices.Equal(follow, c.follow) {
			t.Errorf("%s to %s: changed %q, carried %q, followed to %v", c.before, c.after, changed, carried, follow)
		}
	}
}

func TestCarryKeepsExactlyTheUntouched(t *testing.T) {
	line := rapid.SampledFrom([]string{"", "}", "a", "b", "c", "d", "я", "e", "f"})
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.SliceOfN(line, 0, universe-8).Draw(t, "before")
		after := slices.Clone(before)
		for range rapid.IntRange(0, 4).Draw(t, "edits") {
			at := rapid.IntRange(0, len(after)).Draw(t, "at")
			to := rapid.IntRange(at, min(at+3, len(after))).Draw(t, "to")
			after = slices.Replace(after, at, to, rapid.SliceOfN(line, 0, 2).Draw(t, "new")...)
		}
		hunks := Diff(before, after)
		from := origins(t, hunks, before, after)
		// With a kept line imagined at either end, every deletion has two neighbours.
		padded := slices.Concat([]int{-1}, from, []int{len(before) + 1})
		apart := func(a, b int) bool { return a != 0 && b != 0 && b != max(a, 0)+1 }
		touched := func(n int) bool {
			return padded[n] == 0 || apart(padded[n-1], padded[n]) || apart(padded[n], padded[n+1])
		}
		exists := func(n int) bool { return n >= 1 && n <= len(after) }

		read, wasRead := drawSet(t)
		agrees(t, "added", hunks.Added(), func(n int) bool { return exists(n) && padded[n] == 0 })
		agrees(t, "changed", hunks.Changed(len(after)), func(n int) bool { return exists(n) && touched(n) })
		agrees(t, "carried", hunks.Carry(read, len(after)), func(n int) bool { return exists(n) && !touched(n) && wasRead(padded[n]) })
		for i, old := range from {
			if old > 0 && hunks.Follow(old) != i+1 {
				t.Fatalf("line %d is followed to %d, want %d", old, hunks.Follow(old), i+1)
			}
		}
	})
}

// The library makes a character of each distinct line, so the edits lie where
// those characters are surrogates and where they outgrow 16 bits.
func TestManyDistinctLines(t *testing.T) {
	before := numbered(70_000)
	after := slices.Clone(before)
	places := []int{0, 55_295, 57_343, 63_484, 65_535, 69_998}
	for _, i := range places {
		after[i], after[i+1] = after[i+1], after[i]
	}
	hunks := diffWithin(before, after, time.Hour)
	origins(t, hunks, before, after)
	if got := hunks.Added().Len(); got != len(places) {
		t.Errorf("%d lines are new, want %d", got, len(places))
	}
}

func TestMoreLinesThanUnicodeHasCharacters(t *testing.T) {
	if testing.Short() {
		t.Skip("compares a million lines")
	}
	before := numbered(1_120_000)
	after := []string{"7", "new", "9"}
	if from := origins(t, Diff(before, after), before, after); !slices.Equal(from, []int{8, 0, 10}) {
		t.Errorf("the lines come from %v", from)
	}
}

func TestDiffOutOfTimeIsCoarseButTrue(t *testing.T) {
	before := numbered(2000)
	after := slices.Clone(before)
	for i := 0; i < len(after); i += 10 {
		after[i], after[i+1] = after[i+1], after[i]
	}
	coarse, exact := diffWithin(before, after, time.Nanosecond), diffWithin(before, after, time.Hour)
	origins(t, coarse, before, after)
	origins(t, exact, before, after)
	if exact.Added().Len() != 200 || coarse.Added().Len() <= 200 {
		t.Errorf("%d lines are new, and %d with no time", exact.Added().Len(), coarse.Added().Len())
	}
}

func FuzzDiff(f *testing.F) {
	f.Add([]byte("a\nb\na\n\n"), []byte("\nb\na\nb"))
	f.Add([]byte("\xff\r\n\r"), []byte("\ufeff\xfe\n"))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		before, after := Split(a), Split(b)
		origins(t, Diff(before, after), before, after)
	})
}

func BenchmarkRewrite(b *testing.B) {
	list := numbered(40_000)
	for b.Loop() {
		Diff(list[:20_000], list[20_000:])
	}
}
