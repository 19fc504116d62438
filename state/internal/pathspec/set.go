// Package pathspec matches git pathspecs without running git.
//
// A list of patterns selects what "git ls-files -- patterns..." lists at the
// root of a repository, with these differences:
//
//   - An empty list selects nothing.
//   - Absolute paths and attr magic are refused, since their meaning depends on
//     a checkout. A path outside the repository is refused under top magic too.
//   - An exclude pattern always applies whole, as git documents. ls-files can
//     skip its first bytes when the other patterns share a leading directory.
//
// Paths are relative to the root and separated by slashes on every system. Paths
// and patterns are spelled by package filename, and a wildcard sees the raw bytes.
package pathspec

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/finecomb/finecomb/state/internal/filename"
)

// A Set is the set of paths that a list of patterns names. The zero Set is
// empty. A Set is safe for concurrent use.
type Set struct {
	include, exclude union
}

// Compile reads a list of patterns as a whole: a path is in the set when some
// pattern matches it and no exclude pattern does. A list with only exclude
// patterns names every other path.
func Compile(patterns []string) (*Set, error) {
	var s Set
	for _, pattern := range patterns {
		m, path, err := parse(pattern)
		if err != nil {
			return nil, fmt.Errorf("pattern %q: %w", pattern, err)
		}
		if m.exclude {
			s.exclude.add(newRule(m, path))
		} else {
			s.include.add(newRule(m, path))
		}
	}
	if len(patterns) > 0 && len(s.include.rules) == 0 {
		s.include.add(newRule(magic{}, ""))
	}
	return &s, nil
}

// Match reports whether the file at path is in the set.
func (s *Set) Match(path string) bool {
	return s.include.match(path) && !s.exclude.match(path)
}

// Select returns the paths that are in the set, in a new slice and in the same
// order. The paths must be sorted by byte, which lets it skip most of them.
func (s *Set) Select(sorted []string) []string {
	var hits []int
	for _, r := range s.include.rules {
		start, end := r.candidates(sorted)
		for i := start; i < end; i++ {
			if r.match(sorted[i]) {
				hits = append(hits, i)
			}
		}
	}
	slices.Sort(hits)
	hits = slices.Compact(hits)

	paths := slices.Grow([]string(nil), len(hits))
	for _, i := range hits {
		if !s.exclude.match(sorted[i]) {
			paths = append(paths, sorted[i])
		}
	}
	return paths
}

// A union matches what any of its rules does. Plain names are looked up, so a
// long list of files costs no more than a short one.
type union struct {
	rules []*rule
	names map[string]bool // the plain rules, by text
	rest  []*rule         // the others
}

func (u *union) add(r *rule) {
	u.rules = append(u.rules, r)
	if r.wild != nil || r.icase || r.text == "" {
		u.rest = append(u.rest, r)
		return
	}
	if u.names == nil {
		u.names = make(map[string]bool)
	}
	u.names[r.text] = true
}

func (u *union) match(path string) bool {
	return u.named(path) || slices.ContainsFunc(u.rest, func(r *rule) bool { return r.match(path) })
}

// named reports whether a plain rule names path or a directory above it.
func (u *union) named(path string) bool {
	if u.names == nil {
		return false
	}
	for i := range len(path) {
		if path[i] == '/' && (u.names[path[:i]] || u.names[path[:i+1]]) {
			return true
		}
	}
	return u.names[path]
}

// A rule is one pattern without its magic. Like git, it is tried first as the
// name of a file or directory, even when it has wildcards.
type rule struct {
	text   string    // empty for the whole repository
	prefix string    // text up to its first wildcard
	wild   *wildcard // the remainder; nil if there is none or it is malformed
	icase  bool      // text and prefix are in lower case
}

func newRule(m magic, path string) *rule {
	r := &rule{text: path, icase: m.icase}
	if m.icase {
		r.text = lowerASCII(path)
	}
	r.prefix = r.text
	if i := strings.IndexAny(path, wildcards); i >= 0 && !m.literal {
		r.prefix = r.text[:i]
		r.wild = newWildcard(filename.Raw(path[i:]), m)
	}
	return r
}

func (r *rule) match(path string) bool {
	if r.icase {
		path = lowerASCII(path)
	}
	if rest, ok := strings.CutPrefix(path, r.text); ok {
		if rest == "" || rest[0] == '/' || r.text == "" || strings.HasSuffix(r.text, "/") {
			return true
		}
	}
	rest, ok := strings.CutPrefix(path, r.prefix)
	return ok && r.wild != nil && r.wild.match(filename.Raw(rest))
}

// candidates returns the range of sorted outside which r matches nothing.
func (r *rule) candidates(sorted []string) (start, end int) {
	if r.icase {
		return 0, len(sorted)
	}
	start, _ = slices.BinarySearch(sorted, r.prefix)
	rest := sorted[start:]
	return start, start + sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i], r.prefix) })
}

// lowerASCII folds case as git does, leaving all other bytes alone.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		b[i] = lower(c)
	}
	return string(b)
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
