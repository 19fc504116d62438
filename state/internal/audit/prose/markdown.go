// Package prose reads block manifests and reports that were written by hand, in
// English or Russian.
//
// It follows Finetooth's reading of Markdown rather than CommonMark's, because
// fingerprints and gates depend on it. Input is UTF-8 with LF line ends. Every
// function is pure and takes time linear in the text.
package prose

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A line is one line of a document. Quoted lines (code, comments and block
// quotes) are examples, and carry no meaning.
type line struct {
	text   string
	number int // from 1
	quoted bool
}

// speaks reports whether the line has text of the author's own.
func (l line) speaks() bool { return !l.quoted && !isBlank(l.text) }

// level returns the line's heading level, or 0 if it is no heading.
func (l line) level() int {
	if l.quoted {
		return 0
	}
	return len(l.text) - len(strings.TrimLeft(l.text, "#"))
}

// A dialect says what a fence that never closes means.
type dialect int

const (
	reportDialect   dialect = iota // it quotes the rest of the text
	manifestDialect                // it is ordinary text
)

func parse(text string, d dialect) []line {
	lines := make([]line, 0, strings.Count(text, "\n")+1)
	for s := range strings.SplitSeq(text, "\n") {
		lines = append(lines, line{text: s, number: len(lines) + 1})
	}
	markQuoted(lines, d)
	return lines
}

func join(lines []line) string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.text
	}
	return strings.Join(texts, "\n")
}

// Demote adds a '#' to every unquoted heading, so that a manifest can be pasted
// under a heading of another document.
func Demote(text string) string {
	lines := parse(text, manifestDialect)
	for i, l := range lines {
		if l.level() > 0 {
			lines[i].text = "#" + l.text
		}
	}
	return join(lines)
}

func markQuoted(lines []line, d dialect) {
	var unclosed []bool
	if d == manifestDialect {
		unclosed = unclosedFences(lines)
	}
	var q quoter
	for i, l := range lines {
		lines[i].quoted = q.next(l.text, d == reportDialect || !unclosed[i])
	}
}

// codeIndent is how far beyond its list item an indented code block stands.
const codeIndent = 4

// A quoter is fed a document line by line and tells which lines are quoted.
type quoter struct {
	open        fence // zero outside a fence
	inComment   bool
	inParagraph bool // indented code cannot begin here
	listColumn  int  // where the content of the latest list item begins
}

func (q *quoter) next(text string, mayOpenFence bool) (quoted bool) {
	f := parseFence(text)
	if q.open.length > 0 {
		if f.closes(q.open) {
			q.open = fence{}
		}
		return true
	}
	if f.length > 0 && mayOpenFence {
		q.open = f
		q.inParagraph = true
		if f.indent == 0 {
			q.listColumn = 0
		}
		return true
	}
	if q.isComment(text) {
		q.inParagraph = true
		return true
	}

	indent, rest := cutIndent(text)
	if rest == "" {
		q.inParagraph = false
		return false
	}
	blockQuote := rest[0] == '>'
	if !blockQuote && !q.inParagraph && indent >= q.listColumn+codeIndent {
		return true
	}
	q.inParagraph = true
	if it, ok := parseItem(text); ok {
		q.listColumn = it.column
	} else if indent == 0 {
		q.listColumn = 0
	}
	return blockQuote
}

// isComment reports whether a line holds nothing but HTML comments.
func (q *quoter) isComment(text string) bool {
	commented := q.inComment
	other := false
	for {
		var found bool
		if q.inComment {
			_, text, found = strings.Cut(text, "-->")
		} else {
			var before string
			before, text, found = strings.Cut(text, "<!--")
			other = other || !isBlank(before)
		}
		if !found {
			return commented && !other
		}
		q.inComment = !q.inComment
		commented = true
	}
}

// A fence is a line that begins with three or more backticks or tildes.
type fence struct {
	char           byte
	indent, length int
	bare           bool // nothing follows the run
}

// fenceSlack is how much deeper than its opener a closing fence may stand.
const fenceSlack = 3

func parseFence(text string) fence {
	indent, rest := cutIndent(text)
	if !strings.HasPrefix(rest, "```") && !strings.HasPrefix(rest, "~~~") {
		return fence{}
	}
	info := strings.TrimLeft(rest, rest[:1])
	return fence{char: rest[0], indent: indent, length: len(rest) - len(info), bare: isBlank(info)}
}

func (f fence) closes(open fence) bool {
	return f.bare && f.char == open.char && f.length >= open.length && f.indent <= open.indent+fenceSlack
}

// unclosedFences marks the fences that no later line could close. It works from
// the end, since looking ahead from each fence would take quadratic time.
func unclosedFences(lines []line) []bool {
	unclosed := make([]bool, len(lines))
	// least[c][n] is the least indent of a later closer of more than n times c.
	least := map[byte][]int{}
	for i := len(lines) - 1; i >= 0; i-- {
		f := parseFence(lines[i].text)
		if f.length == 0 {
			continue
		}
		indents := least[f.char]
		for len(indents) < f.length {
			indents = append(indents, math.MaxInt)
		}
		unclosed[i] = indents[f.length-1] > f.indent+fenceSlack
		if f.bare {
			for n := range f.length {
				indents[n] = min(indents[n], f.indent)
			}
		}
		least[f.char] = indents
	}
	return unclosed
}

// An item is the first line of a list item.
type item struct {
	indent  int
	column  int // where content begins
	content string
}

func parseItem(text string) (item, bool) {
	indent, rest := cutIndent(text)
	marks := "-*+"
	afterNumber := strings.TrimLeftFunc(rest, unicode.IsDigit)
	if len(afterNumber) < len(rest) {
		marks = ".)"
	}
	if afterNumber == "" || !strings.Contains(marks, afterNumber[:1]) {
		return item{}, false
	}
	gap, content := cutIndent(afterNumber[1:])
	column := utf8.RuneCountInString(text[:len(text)-len(content)])
	return item{indent: indent, column: column, content: content}, gap > 0 && content != ""
}

// cutIndent counts and removes leading white space. A tab counts as one.
func cutIndent(text string) (indent int, rest string) {
	rest = strings.TrimLeftFunc(text, isSpace)
	return utf8.RuneCountInString(text[:len(text)-len(rest)]), rest
}

// isSpace follows Python, which adds the four ASCII separators to Unicode's set.
func isSpace(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' }

func isBlank(text string) bool { return strings.TrimLeftFunc(text, isSpace) == "" }

func trim(text string) string { return strings.TrimFunc(text, isSpace) }
