package ojson

import (
	"fmt"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

// encode returns value as compact JSON. Record values are plain data, so a
// failure is a programming error.
func encode(value any) string {
	data, err := op.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("ojson: %T cannot be encoded: %v", value, err))
	}
	// Python splits lines at these three. Values read from a file may hold them raw.
	text := strings.ReplaceAll(string(data), "\u0085", `\u0085`)
	text = strings.ReplaceAll(text, "\u2028", `\u2028`)
	return strings.ReplaceAll(text, "\u2029", `\u2029`)
}

// Line returns value on one line, with a space after each comma and colon.
func Line(value any) string {
	var b strings.Builder
	for token := range tokens(encode(value)) {
		b.WriteString(token)
		if token == "," || token == ":" {
			b.WriteByte(' ')
		}
	}
	return b.String()
}

// Indented returns value with each element on its own line, two spaces a
// level, and a final newline.
func Indented(value any) string {
	var b strings.Builder
	depth := 0
	previous := ""
	for token := range tokens(encode(value)) {
		opened := previous == "{" || previous == "["
		closes := token == "}" || token == "]"
		if opened {
			depth++
		}
		if closes {
			depth--
		}
		switch {
		case opened != closes || previous == ",":
			b.WriteString("\n" + strings.Repeat("  ", depth))
		case previous == ":":
			b.WriteByte(' ')
		}
		b.WriteString(token)
		previous = token
	}
	return b.String() + "\n"
}

// tokens yields the punctuation, strings and other runs of JSON text. Every
// byte is in a token, and the text need not be valid.
func tokens(text string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for text != "" {
			n := 1
			switch text[0] {
			case '{', '}', '[', ']', ',', ':':
			case '"':
				for ; n < len(text) && text[n] != '"'; n++ {
					if text[n] == '\\' {
						n++
					}
				}
				n = min(n+1, len(text))
			default:
				n = strings.IndexAny(text, `{}[],:"`)
				if n < 0 {
					n = len(text)
				}
			}
			if !yield(text[:n]) {
				return
			}
			text = text[n:]
		}
	}
}

// tooDeep returns the offset at which text passes the depth limit, or -1.
func tooDeep(text string) int {
	if strings.Count(text, "{")+strings.Count(text, "[") <= op.MaxJSONDepth {
		return -1
	}
	for depth, quoted, at := 0, false, 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			at++
		case quoted:
		case c == '{' || c == '[':
			if depth++; depth > op.MaxJSONDepth {
				return at
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return -1
}
