package plan

import (
	"iter"
	"slices"
	"sort"
	"strings"
)

// In this package a directory is written as the prefix that its files share:
// "a/b/", or "" for the root.

func dirOf(path string) string {
	return path[:strings.LastIndexByte(path, '/')+1]
}

// childOf returns the subdirectory of dir that holds path, or dir itself when
// path is directly in it.
func childOf(dir, path string) string {
	return path[:len(dir)+strings.IndexByte(path[len(dir):], '/')+1]
}

// ancestors yields the directories that hold path, from the root down.
func ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := ""; yield(dir) && dir != dirOf(path); {
			dir = childOf(dir, path)
		}
	}
}

func commonPrefix(a, b string) string {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

// withPrefix returns the part of sorted that starts with prefix.
func withPrefix(sorted []string, prefix string) []string {
	start, _ := slices.BinarySearch(sorted, prefix)
	rest := sorted[start:]
	return rest[:sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i], prefix) })]
}

func contains(sorted []string, s string) bool {
	_, ok := slices.BinarySearch(sorted, s)
	return ok
}

// runsBy yields each run of neighbours in list that have the same key.
func runsBy[T any](list []T, key func(T) string) iter.Seq2[string, []T] {
	return func(yield func(string, []T) bool) {
		for rest := list; len(rest) > 0; {
			k := key(rest[0])
			n := 1
			for n < len(rest) && key(rest[n]) == k {
				n++
			}
			if !yield(k, rest[:n:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// escape makes s stand for itself in a pattern with wildcards.
func escape(s string) string {
	var b strings.Builder
	for i := range len(s) {
		if strings.IndexByte(`*?[]\`, s[i]) >= 0 || i == 0 && s[i] == ':' {
			b.WriteByte('\\')
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
