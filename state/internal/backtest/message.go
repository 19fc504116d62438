package backtest

import (
	"regexp"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

// This file reads a commit's message: is it a fix, and of which commit?

// How a defect was mined.
const (
	byTrailer = "trailer"
	byRevert  = "revert"
	byPhrase  = "phrase"
	byBlame   = "blame"
)

// commitName matches a commit's id, which may come as a link.
const commitName = `:?\s+(?:commit\s+)?(?:\S+/commit/)?([0-9a-f]{7,64})\b`

// accusations match the ways to name the commit at fault, the surest first.
var accusations = []struct {
	minedBy string
	pattern func() *regexp.Regexp
}{
	{byTrailer, lazily(`(?im)^fixes` + commitName)},
	{byRevert, lazily(`(?i)\breverts` + commitName)},
	{byPhrase, lazily(
		`(?i)\b(?:regress\w*|broken?|introduced|caused|bug)\s+(?:from|in|by|since|with)` + commitName)},
}

var (
	// followUp names a commit too, but is as often said of tidying as of a fix.
	followUp = lazily(`(?i)\bfollow[- ]?up(?:\s+(?:to|from|for))?` + commitName)

	// fixSubject matches a subject that speaks of a fault.
	fixSubject = anyWord(`(bug|hot)?fix(es|ed)?`, `bug`, `regression`, `crash\w*`, `panics?`, `segfault`, `(mem)?leaks?`,
		`(over|under)flows?`, `race`, `deadlock`, `hangs?`, `uaf`, `after[- ]free`, `double[- ]free`, `deref\w*`,
		`off[- ]by[- ]one`, `out[- ]of[- ]bounds`, `oob`, `uninitiali[sz]ed`, `infinite`, `incorrect(ly)?`, `wrong(ly)?`,
		`broken`, `prevent`, `correctly`, `properly`, `on (error|failure)`)
	// bugReport matches the trailers that credit a report of a bug. "Fixes #12" is
	// not one: it closes a request for a feature as well.
	bugReport = lazily(`(?im)^(reported-by|bug):`)

	// choreSubject matches a subject about something other than behaviour.
	choreSubject = anyWord(`typos?`, `spell\w*`, `grammar`, `wording`, `comments?`, `(js|go)?docs?`, `document\w*`,
		`readme`, `help`, `examples?`, `test(s|ing|case|suite)?`, `ci`, `(go|es)?lint\w*`, `warnings?`, `compil\w+`, `build(s|ing)?`,
		`gcc`, `clang\w*`, `msvc`, `W[a-z]+-[a-z-]+`, `tidy\w*`, `clean-?ups?`, `refactor\w*`, `renam\w+`, `simplif\w+`,
		`unused`, `redundant`, `unnecessary`, `dead code`, `style`, `formatting`, `indent\w*`, `whitespace`, `nits?`,
		`deprecat\w+`, `bump`, `typing`, `types`,
		`type (error|hint|annotation|definition|inference)s?`, `mypy`,
		`fix\(type`, `generics?`, `tsconfig`, `(trace|debug) (messages?|output|builds?)`, `\w*debugbuild`, `casts?`,
		`clarif\w+`, `pep8`, `not used`, `infer`, `bundle size`, `(parameters?|return) type`)
	// featureSubject matches a subject that announces something new or better,
	// whatever label stands before it. No review could have asked for that.
	featureSubject = lazily(`(?i)^(feat|perf|chore)\b|(^|: )(add(ed)?|implement|introduce|support|allows?|` +
		`accept|enable|export|expose|improve|suggest|mention|print|increase|widen|upgrade|better|make .* optional)\b`)
)

// lazily compiles a pattern at its first use, so that no other command pays for it when it starts.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func anyWord(patterns ...string) func() *regexp.Regexp {
	return lazily(`(?i)\b(` + strings.Join(patterns, "|") + `)\b`)
}

// A claim is what a message says of the defect that it fixes.
type claim struct {
	minedBy string
	// accused are the ids, perhaps short, of the commits that it blames.
	accused []string
}

// readClaim reports whether a landing says that it fixes a defect.
func readClaim(landing gitrepo.Landing) (claim, bool) {
	subject := subjectOf(landing)
	if choreSubject().MatchString(subject) {
		return claim{}, false
	}
	text := fullMessage(landing)
	for _, accusation := range accusations {
		if ids := namedCommits(accusation.pattern(), text); len(ids) > 0 {
			return claim{minedBy: accusation.minedBy, accused: ids}, true
		}
	}
	if !fixSubject().MatchString(subject) && !bugReport().MatchString(landing.Text) {
		return claim{}, false
	}
	if ids := namedCommits(followUp(), text); len(ids) > 0 {
		return claim{minedBy: byPhrase, accused: ids}, true
	}
	return claim{minedBy: byBlame}, !featureSubject().MatchString(subject)
}

func namedCommits(pattern *regexp.Regexp, text string) []string {
	var ids []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		ids = append(ids, strings.ToLower(match[1]))
	}
	return ids
}

// subjectOf returns the line that says what a landing does. The first line of a
// merge only names a branch: a forge puts the title of the request below it.
func subjectOf(landing gitrepo.Landing) string {
	subject, body, _ := strings.Cut(landing.Text, "\n")
	if len(landing.Merged) == 0 || !strings.HasPrefix(subject, "Merge ") {
		return subject
	}
	if strings.TrimSpace(body) == "" {
		body = landing.Merged[len(landing.Merged)-1].Text
	}
	subject, _, _ = strings.Cut(strings.TrimSpace(body), "\n")
	return subject
}

// fullMessage returns a landing's message, and those of the commits that it merged.
func fullMessage(landing gitrepo.Landing) string {
	texts := []string{landing.Text}
	for _, merged := range landing.Merged {
		texts = append(texts, merged.Text)
	}
	return strings.Join(texts, "\n\n")
}
