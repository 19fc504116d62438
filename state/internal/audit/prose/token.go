package prose

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' }

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

// tokenize cuts text into lower-case words and single punctuation marks. A word
// keeps its apostrophes, and the marks of emphasis and code are dropped.
func tokenize(text string) []string {
	text = strings.ReplaceAll(strings.ToLower(text), "’", "'")
	var tokens []string
	for at := 0; at < len(text); {
		token := text[at : at+tokenLength(text, at)]
		at += len(token)
		token = strings.Trim(token, "*_`")
		if !isBlank(token) {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

func tokenLength(text string, at int) int {
	// "n/a" is a word, unless it is part of a path.
	if after, ok := strings.CutPrefix(text[at:], "n/a"); ok {
		if next := firstRune(after); !isWordRune(next) && next != '/' && lastRune(text[:at]) != '/' {
			return len("n/a")
		}
	}
	r, size := utf8.DecodeRuneInString(text[at:])
	if !isWordRune(r) {
		return size
	}
	rest := strings.TrimLeftFunc(text[at:], isWordRune)
	for strings.HasPrefix(rest, "'") && isWordRune(firstRune(rest[1:])) {
		rest = strings.TrimLeftFunc(rest[1:], isWordRune)
	}
	return len(text) - at - len(rest)
}

// dropMentions blanks the code spans that hold just a verdict phrase: they talk
// about the phrase rather than use it.
func dropMentions(text string) string {
	runs := backtickRuns(text)
	var out strings.Builder
	copied := 0
	for i := 0; i < len(runs); i++ {
		open := runs[i]
		if open.closer == 0 {
			continue
		}
		i = open.closer
		content := strings.TrimFunc(text[open.end:runs[i].start], func(r rune) bool {
			return isSpace(r) || strings.ContainsRune(".,:;!?", r)
		})
		if _, ok := phraseOutcome(strings.ToLower(content)); ok {
			out.WriteString(text[copied:open.start])
			out.WriteByte(' ')
			copied = runs[i].end
		}
	}
	return out.String() + text[copied:]
}

// A run is a sequence of backticks.
type run struct {
	start, end int
	closer     int // the index of the next run of this length, or 0
}

func backtickRuns(text string) []run {
	var runs []run
	latest := map[int]int{} // by length
	for end := 0; ; {
		skip := strings.IndexByte(text[end:], '`')
		if skip < 0 {
			return runs
		}
		start := end + skip
		end = len(text) - len(strings.TrimLeft(text[start:], "`"))
		if i, ok := latest[end-start]; ok {
			runs[i].closer = len(runs)
		}
		latest[end-start] = len(runs)
		runs = append(runs, run{start: start, end: end})
	}
}
