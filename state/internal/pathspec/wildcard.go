package pathspec

import (
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// Git and doublestar speak different dialects, so both the pattern and the
// path are respelled before doublestar sees them. Each byte becomes the rune of
// that value, because git's "?" matches one byte of a multi-byte character.
const (
	// flatSlash stands for "/" outside glob magic, where wildcards match it.
	// No path holds a NUL.
	flatSlash = 0
	// terminator ends both. Without it doublestar lets "a/**" match "a".
	terminator = '\u0100'
)

// A wildcard is the part of a pattern from its first special byte on.
type wildcard struct {
	glob     bool   // only "**" matches a slash
	pattern  string // for doublestar
	required string // a run of bytes that every match contains
	isSuffix bool   // it is just "any bytes, then required"
}

// newWildcard translates s. It returns nil when s matches nothing, which is
// how git treats an unclosed bracket or a final backslash.
func newWildcard(s string, m magic) *wildcard {
	t := translator{magic: m}
	for rest := s; rest != ""; {
		var ok bool
		rest, ok = t.next(rest)
		if !ok {
			return nil
		}
	}
	t.emit(string(terminator))
	tail := strings.TrimLeft(s, "*")
	return &wildcard{
		glob:     m.glob,
		pattern:  string(t.out),
		required: t.longest,
		isSuffix: !m.glob && !strings.ContainsAny(tail, wildcards),
	}
}

func (w *wildcard) match(s string) bool {
	if w.isSuffix {
		return strings.HasSuffix(s, w.required)
	}
	if !strings.Contains(s, w.required) {
		return false
	}
	name := make([]byte, 0, 256)
	for i := range len(s) {
		name = utf8.AppendRune(name, respell(s[i], w.glob))
	}
	return doublestar.MatchUnvalidated(w.pattern, string(utf8.AppendRune(name, terminator)))
}

func respell(c byte, glob bool) rune {
	if c == '/' && !glob {
		return flatSlash
	}
	return rune(c)
}

// A translator rewrites git's wildcards as doublestar's.
type translator struct {
	magic
	out     []byte
	run     []byte // the literal bytes since the last wildcard
	longest string // the longest such run
}

// next translates the first element of s and returns what follows it.
func (t *translator) next(s string) (rest string, ok bool) {
	switch c := s[0]; c {
	case '*':
		return t.stars(s), true
	case '?':
		t.emit("?")
	case '[':
		set, rest, ok := cutBracket(s[1:], t.icase)
		return rest, ok && t.oneOf(&set)
	case '\\':
		if len(s) == 1 {
			return "", false
		}
		t.plain(s[1]) // git does not fold an escaped letter
		return s[2:], true
	default:
		if t.icase {
			c = lower(c)
		}
		t.plain(c)
	}
	return s[1:], true
}

// stars translates the run of asterisks that s starts with. Under glob magic,
// two or more that fill a path component match across directories. Git strips
// the literal prefix first, so for it a component also starts where that ends.
func (t *translator) stars(s string) (rest string) {
	rest = strings.TrimLeft(s, "*")
	atStart := len(t.out) == 0 || t.out[len(t.out)-1] == '/'
	deep := t.glob && atStart && len(s)-len(rest) > 1
	switch {
	case deep && rest == "":
		t.emit("**/*")
	case deep && rest[0] == '/':
		t.emit("**/")
		return rest[1:]
	case deep && strings.HasPrefix(rest, `\/`):
		t.emit("*/**/") // an escaped slash is not optional
		return rest[2:]
	default:
		t.emit("*")
	}
	return rest
}

// oneOf emits a class for set and reports whether it can match at all.
func (t *translator) oneOf(set *byteSet) bool {
	var class []byte
	for c := 1; c < len(set); c++ {
		if set[c] && (c != '/' || !t.glob) {
			class = utf8.AppendRune(append(class, '\\'), respell(byte(c), t.glob))
		}
	}
	t.emit("[" + string(class) + "]")
	return len(class) > 0
}

func (t *translator) plain(c byte) {
	if strings.IndexByte(wildcards+"{}", c) >= 0 {
		t.out = append(t.out, '\\')
	}
	t.out = utf8.AppendRune(t.out, respell(c, t.glob))
	t.run = append(t.run, c)
}

// emit writes doublestar syntax, which ends the current run of literal bytes.
func (t *translator) emit(syntax string) {
	t.out = append(t.out, syntax...)
	if len(t.run) > len(t.longest) {
		t.longest = string(t.run)
	}
	t.run = t.run[:0]
}
