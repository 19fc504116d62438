// Package inert puts untrusted text into Markdown so that it stays text: it
// cannot open a heading, a comment or an HTML element, leave its table cell or
// start a line of its own.
//
// Deprecated: This package serves finecomb itself, and was exported by mistake.
// It keeps working, but other modules should not start to use it.
package inert

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s on one line, with each run of space or control characters
// turned into one space.
func Line(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}

// Clip shortens s to at most n characters, the last an ellipsis if it was cut.
func Clip(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	if n <= 0 {
		return ""
	}
	return string([]rune(s)[:n-1]) + "…"
}

// Inline returns s as one line without markup that reaches beyond it.
func Inline(s string) string { return disarm(Line(s), spansInDoubt(s)) }

// Cell returns s as the content of a table cell.
func Cell(s string) string {
	parts := strings.Split(Inline(s), "|")
	for i, part := range parts[:len(parts)-1] {
		// Backslashes before a bar are doubled, or one would cancel its escape.
		parts[i] += part[len(strings.TrimRight(part, `\`)):]
	}
	return strings.Join(parts, `\|`)
}

// Name returns a path or an id as it is, or quoted if it would break a line.
func Name(s string) string {
	if !utf8.ValidString(s) || strings.ContainsFunc(s, breaksLine) {
		return strconv.Quote(s)
	}
	return s
}

// Code returns s as a code span.
func Code(s string) string {
	s = noComment(Name(s))
	ticks := strings.Repeat("`", longestRun(s, '`')+1)
	if len(ticks) > 1 || s == "" {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// Fence returns s as a code block that nothing in s can close.
func Fence(s string) string {
	fence := strings.Repeat("`", max(3, longestRun(s, '`')+1))
	return fence + "\n" + strings.Join(split(s), "\n") + "\n" + fence
}

// Block returns s as paragraphs. Lists, tables and closed code blocks keep
// their form; headings and HTML do not.
func Block(s string) string {
	lines := split(strings.TrimSpace(s))
	doubt := spansInDoubt(s)
	fences := true
	for i := 0; i < len(lines); i++ {
		if fences && opensFence(lines[i]) {
			end := fenceEnd(lines, i)
			// After a block that does not close, no fence is sure to be an opener.
			fences = end > i
			if fences {
				for ; i < end; i++ {
					lines[i+1] = noComment(lines[i+1])
				}
				continue
			}
		}
		lines[i] = defuse(disarm(lines[i], doubt))
	}
	return strings.Join(lines, "\n")
}

// Quote returns Block(s) as a block quote, which report readers skip.
func Quote(s string) string {
	lines := strings.Split(Block(s), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight("> "+line, " ")
	}
	return strings.Join(lines, "\n")
}

func breaksLine(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029'
}

// split cuts s at everything that some reader takes for a line end.
func split(s string) []string {
	s = strings.Map(func(r rune) rune {
		if r != '\t' && breaksLine(r) {
			return '\n'
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
	return strings.Split(strings.TrimRight(s, "\n"), "\n")
}

// Some lists the first few names, and says how many more there are.
func Some(names []string) string {
	const shown = 5
	list := make([]string, 0, shown)
	for _, n := range names[:min(len(names), shown)] {
		list = append(list, Clip(Name(n), 200))
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(list, ", "), len(names)-shown)
	}
	return strings.Join(list, ", ")
}
