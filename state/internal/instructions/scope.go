package instructions

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxPatterns bounds the patterns of one file once their braces are expanded,
// because matching tries each alternative.
const maxPatterns = 1000

// A scope is what a file's front matter says of where it applies. The zero
// scope is the whole directory that the file governs.
type scope struct {
	globs         []string // relative to that directory
	manual        bool     // the host applies it only when a person or the agent asks
	notForReviews bool
}

// narrow reduces the paths that a rule file governs to those in its scope.
func (r *reader) narrow(rule *ruleFile) {
	text := r.contents[rule.path].text
	if rule.location.scope == nil || text == "" {
		return
	}
	front, _ := splitFrontMatter(text)
	scope := rule.location.scope(front)
	switch {
	case scope.notForReviews:
		rule.governs = nil
	case scope.manual:
		rule.governs = nil
		r.manualOnly = append(r.manualOnly, rule.path)
	case len(scope.globs) > 0:
		patterns := r.patternsOf(rule.path, scope.globs)
		rule.byGlob = true
		rule.governs = slices.DeleteFunc(slices.Clone(rule.governs), func(file string) bool {
			return !matchesAny(patterns, strings.TrimPrefix(file, rule.dir))
		})
	}
}

// patternsOf turns a file's globs into valid patterns for doublestar.
func (r *reader) patternsOf(file string, globs []string) []string {
	var patterns []string
	var expanded int
	for _, glob := range globs {
		pattern := strings.Trim(strings.TrimPrefix(glob, "./"), "/")
		if !doublestar.ValidatePattern(pattern) {
			r.note("The pattern %s in %s is not valid, and matches nothing.", shown(glob), shown(file))
			continue
		}
		expanded += alternatives(pattern)
		if expanded > maxPatterns {
			r.note("%s has more than %d patterns once braces are expanded; the rest match nothing.", shown(file), maxPatterns)
			break
		}
		patterns = append(patterns, pattern)
		// The name of a directory stands for the files in it.
		if !strings.HasSuffix(pattern, "*") {
			patterns = append(patterns, pattern+"/**")
		}
	}
	return patterns
}

// alternatives estimates how many patterns the braces in one expand to. It stops
// counting just past maxPatterns.
func alternatives(pattern string) int {
	count := 1
	for group := range strings.SplitSeq(pattern, "{") {
		count = min(count*(strings.Count(group, ",")+1), maxPatterns+1)
	}
	return count
}

func matchesAny(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, file) })
}
