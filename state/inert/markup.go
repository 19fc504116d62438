package inert

import (
	"slices"
	"strings"
	"unicode"
)

// gap is a zero-width space. It breaks markup where an escape would show.
const gap = "\u200b"

// maxTicks is the longest run of backticks that may open code. Renderers
// disagree on very long ones.
const maxTicks = 16

func leadingTicks(s string) int { return len(s) - len(strings.TrimLeft(s, "`")) }

// opensFence reports whether every reader takes line for the start of a code
// block. They disagree on indented fences.
func opensFence(line string) bool {
	n := leadingTicks(line)
	return n >= 3 && n <= maxTicks && !strings.ContainsAny(line[n:], "`<")
}

// fenceEnd returns the line that closes the fence on line i, or i if there is
// none that every reader accepts.
func fenceEnd(lines []string, i int) int {
	n := leadingTicks(lines[i])
	for j := i + 1; j < len(lines); j++ {
		if t := strings.TrimSpace(lines[j]); len(t) >= n && leadingTicks(t) == len(t) {
			if strings.TrimRight(lines[j], " ") == t {
				return j
			}
			break
		}
	}
	return i
}

// defuse escapes what would make a line a heading, its underline or a fence,
// also behind list and quote markers.
func defuse(line string) string {
	rest := strings.TrimLeftFunc(line, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(">-*+0123456789.)", r)
	})
	markers := line[:len(line)-len(rest)]
	switch {
	case strings.HasPrefix(rest, "#"), strings.HasPrefix(rest, "~~~"):
		return markers + `\` + rest
	case strings.HasPrefix(rest, "```"):
		// This is a code span, which a backslash would undo.
		return markers + gap + rest
	}
	if t := strings.TrimLeft(line, " \t>"); t != "" && strings.Trim(t, "=- \t") == "" {
		return line[:len(line)-len(t)] + `\` + t
	}
	return line
}

// spansInDoubt reports whether a renderer may pair the backticks of text in
// another way than disarm: a link can swallow one, and a table can cut a span.
func spansInDoubt(text string) bool {
	return slices.ContainsFunc([]string{"|", "](", "][", "]:", "://", "www.", "@"}, func(mark string) bool {
		return strings.Contains(text, mark)
	})
}

// disarm escapes HTML and images outside code spans, and in doubt breaks them
// inside too. A stray backtick is escaped, so that no span reaches into another
// line.
func disarm(line string, doubt bool) string {
	var b strings.Builder
	var unclosed [maxTicks + 1]bool
	for line != "" {
		n := 1
		text := line[:1]
		switch {
		case strings.HasPrefix(line, "\\`"), strings.HasPrefix(line, `\\`):
			n = 2
			text = line[:2]
		case line[0] == '`':
			n = leadingTicks(line)
			text = strings.Repeat("\\`", n)
			if n > maxTicks || unclosed[n] {
				break
			}
			if end := spanEnd(line, n); end > 0 {
				n = end
				text = safeSpan(line[:end], doubt)
			} else {
				unclosed[n] = true
			}
		case opensTag(line):
			text = "&lt;"
		case strings.HasPrefix(line, "!["):
			text = "&#33;"
		}
		b.WriteString(text)
		line = line[n:]
	}
	return b.String()
}

func opensTag(s string) bool {
	if len(s) < 2 || s[0] != '<' {
		return false
	}
	letter := s[1] | 0x20
	return 'a' <= letter && letter <= 'z' || s[1] == '/' || s[1] == '!' || s[1] == '?'
}

// spanEnd returns the length of the code span that the first open backticks of
// line begin, or 0 if it does not close.
func spanEnd(line string, open int) int {
	for at := open; ; {
		i := strings.IndexByte(line[at:], '`')
		if i < 0 {
			return 0
		}
		n := leadingTicks(line[at+i:])
		at += i + n
		if n == open {
			return at
		}
	}
}

func safeSpan(span string, doubt bool) string {
	if !doubt {
		return noComment(span)
	}
	var b strings.Builder
	for i := range len(span) {
		b.WriteByte(span[i])
		if opensTag(span[i:]) || strings.HasPrefix(span[i:], "![") {
			b.WriteString(gap)
		}
	}
	return b.String()
}

// noComment breaks comment openers in code: some readers look for comments first.
func noComment(code string) string { return strings.ReplaceAll(code, "<!--", "<"+gap+"!--") }

func longestRun(s string, c byte) int {
	longest := 0
	run := 0
	for i := range len(s) {
		if s[i] != c {
			run = 0
			continue
		}
		run++
		longest = max(longest, run)
	}
	return longest
}
