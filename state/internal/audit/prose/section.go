package prose

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A pattern is a case-insensitive regular expression, compiled on first use.
type pattern func() *regexp.Regexp

func lazy(alternatives ...string) pattern {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?i)" + strings.Join(alternatives, "|"))
	})
}

func (p pattern) in(text string) bool { return p().MatchString(text) }

// Go's own \s, \w and \b know only ASCII.
const (
	space     = `[\s\v\x1c-\x1f\x85\pZ]`
	wordChar  = `[\pL\pN_]`
	wordStart = `(?:^|[^\pL\pN_])`
	wordEnd   = `(?:$|[^\pL\pN_])`
)

// A section is known by a keyword anywhere in its heading.
var (
	hypothesesHeading = lazy(`hypothes`, `гипотез`)
	acceptanceHeading = lazy(`acceptance criteri`, `критери`+wordChar+`* приёмки`)
	limitsHeading     = lazy(
		`coverage limit`, `not read`, `not checked`, `not covered`, `did not`, `skipped`, `limitations`,
		`ограничени`, `не проверено`, `не прочитано`, `не сделал`, `не смотрел`, `не дошёл`,
	)
)

// HeadsSection reports whether a heading with this text would be taken for the
// start of a manifest's hypotheses or of its acceptance criterion.
func HeadsSection(heading string) bool {
	return hypothesesHeading.in(heading) || acceptanceHeading.in(heading)
}

func (l line) heads(keyword pattern) bool { return l.level() > 0 && keyword.in(l.text) }

// isBare reports whether a heading has no words but its keyword's.
func (l line) isBare(keyword pattern) bool {
	at := keyword().FindStringIndex(l.text)
	rest := strings.TrimLeftFunc(l.text[at[1]:], isWordRune)
	return !strings.ContainsFunc(l.text[:at[0]]+rest, isWordRune)
}

// findSection returns the lines under the section's heading, up to the next
// heading that is not deeper.
func findSection(lines []line, keyword pattern) (body []line, found bool) {
	at := findHeading(lines, keyword)
	if at < 0 {
		return nil, false
	}
	return lines[at+1 : sectionEnd(lines, at)], true
}

func sectionEnd(lines []line, heading int) int {
	level := lines[heading].level()
	for i := heading + 1; i < len(lines); i++ {
		if l := lines[i].level(); 0 < l && l <= level {
			return i
		}
	}
	return len(lines)
}

// findHeading returns the index of the first heading with the keyword, or -1.
//
// A title such as "# H1 — Hypothesis engine" gives way to a later heading that
// is nested under it or bare. A bare title gives way only to a bare, nested
// one: "# Hypotheses" may well have "## Hypotheses about caching" in it.
func findHeading(lines []line, keyword pattern) int {
	first := slices.IndexFunc(lines, func(l line) bool { return l.heads(keyword) })
	title := slices.IndexFunc(lines, func(l line) bool { return l.level() > 0 })
	if first < 0 || first != title || lines[title].level() != 1 {
		return first
	}
	end := sectionEnd(lines, title)
	bareTitle := lines[title].isBare(keyword)
	for i := title + 1; i < len(lines); i++ {
		if !lines[i].heads(keyword) {
			continue
		}
		nested := i < end
		bare := lines[i].isBare(keyword)
		if nested && bare || !bareTitle && (nested || bare) {
			return i
		}
	}
	return title
}
