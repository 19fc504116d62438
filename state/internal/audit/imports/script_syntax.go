package imports

import "strings"

// A scriptImport is an import, a re-export or a require.
type scriptImport struct {
	specifier string // "" if it is computed
	names     []string
}

// parseScript returns the imports of a JavaScript or TypeScript file.
func parseScript(text string) ([]scriptImport, bool) {
	ts, ok := lexScript(text)
	var found []scriptImport
	for i, t := range ts {
		if t != "import" && t != "export" && t != "require" {
			continue
		}
		isProperty := ts.at(i-1) == "." && ts.at(i-2) != "." // three dots are a spread
		if isProperty || ts.at(i-1) == "#" || ts.at(i-1) == "function" {
			continue
		}
		read := importStatement
		if ts.at(i+1) == "(" {
			read = importCall
		}
		if imp, ok := read(ts, i); ok {
			found = append(found, imp)
		}
	}
	return found, ok
}

// importStatement reads the import or export statement at i, if it names a module.
func importStatement(ts tokens, i int) (scriptImport, bool) {
	if specifier, ok := ts.at(i + 1).text(); ok {
		return scriptImport{specifier: specifier}, ts[i] == "import"
	}
	var names []string
	for i++; ; i++ {
		t := ts.at(i)
		if specifier, ok := ts.at(i + 1).text(); ok && t == "from" {
			return scriptImport{specifier, names}, true
		}
		switch next := ts.at(i + 1); {
		case t == "import", t == "export", t == "require":
			return scriptImport{}, false
		case t == "{":
			list, end := bindings(ts, i)
			specifier, ok := ts.at(end + 2).text()
			return scriptImport{specifier, append(names, list...)}, ok && ts.at(end) == "}" && ts.at(end+1) == "from"
		case t == "*":
			names = append(names, "*")
		case t.isWord() && ts.at(i-1) != "as" && (next == "," || next == "from"):
			names = append(names, "default")
		case !t.isWord() && t != ",":
			return scriptImport{}, false
		}
	}
}

// bindings returns the original names in a list such as {a, b as c, type d} or
// {a, b: c} that opens at i, and the index of the brace that ends it.
func bindings(ts tokens, i int) (names []string, end int) {
	for end = i + 1; end < len(ts) && ts[end] != "}" && ts[end] != "{"; end++ {
		if end != i+1 && ts[end-1] != "," {
			continue
		}
		t := ts[end]
		if next := ts.at(end + 1); t == "type" && next.isWord() && next != "as" {
			t = next
		}
		if name, ok := t.text(); ok {
			names = append(names, name)
		} else if t.isWord() {
			names = append(names, string(t))
		}
	}
	return names, end
}

// importCall reads the call of import or require at i.
func importCall(ts tokens, i int) (scriptImport, bool) {
	specifier, ok := ts.at(i + 2).text()
	if after := ts.at(i + 3); !ok || after != ")" && after != "," {
		isMethod := after == ":" || after == ")" && ts.at(i+4) == "{" || ts.at(i+2) == ")"
		return scriptImport{}, ts[i] != "export" && !isMethod
	}
	imp := scriptImport{specifier: specifier}
	if member := ts.at(i + 5); ts.at(i+4) == "." && member.isWord() {
		if member != "then" && member != "catch" {
			imp.names = []string{string(member)}
		}
	} else {
		imp.names = destructured(ts, i)
	}
	return imp, ts[i] != "export"
}

// destructured returns the names in {a, b} = that precedes the call at i.
func destructured(ts tokens, i int) []string {
	if ts.at(i-1) == "await" {
		i--
	}
	if ts.at(i-1) != "=" || ts.at(i-2) != "}" {
		return nil
	}
	for i -= 3; i >= 0 && ts[i] != "}"; i-- {
		if ts[i] == "{" {
			names, _ := bindings(ts, i)
			return names
		}
	}
	return nil
}

// A scriptLexer splits JavaScript into tokens. It does not know JSX, so a quote
// or a slash that nothing closes on its line is taken for a mark in JSX text.
type scriptLexer struct {
	rest   string
	tokens tokens
	braces []bool // for each open brace, whether it opens a template's substitution
	// plainFor is the length of rest above which a slash opens no regular
	// expression. It keeps a line of unclosed ones from being searched for each.
	plainFor int
}

// lexScript fails if a comment or a template is left open.
func lexScript(text string) (tokens, bool) {
	l := scriptLexer{rest: text, plainFor: len(text), tokens: make(tokens, 0, len(text)/6)}
	if strings.HasPrefix(text, "#!") {
		l.rest = text[lineLength(text):]
	}
	for l.rest != "" {
		if !l.next() {
			return nil, false
		}
	}
	return l.tokens, true
}

func (l *scriptLexer) emit(n int) {
	l.tokens = append(l.tokens, token(l.rest[:n]))
	l.rest = l.rest[n:]
}

func (l *scriptLexer) next() bool {
	switch l.rest[0] {
	case '/':
		return l.slash()
	case '\'', '"':
		l.emit(max(1, quotedLength(l.rest)))
	case '`':
		return l.template()
	case '{':
		l.braces = append(l.braces, false)
		l.emit(1)
	case '}':
		if last := len(l.braces) - 1; last >= 0 {
			inTemplate := l.braces[last]
			l.braces = l.braces[:last]
			if inTemplate {
				return l.template()
			}
		}
		l.emit(1)
	case '\\':
		l.emit(min(2, len(l.rest)))
	default:
		if n := spaceLength(l.rest); n > 0 {
			l.rest = l.rest[n:]
		} else {
			l.emit(max(1, wordLength(l.rest)))
		}
	}
	return true
}

// slash reads a comment, a regular expression or a division sign.
func (l *scriptLexer) slash() (ok bool) {
	switch {
	case strings.HasPrefix(l.rest, "//"):
		l.rest = l.rest[lineLength(l.rest):]
		return true
	case strings.HasPrefix(l.rest, "/*"):
		_, l.rest, ok = strings.Cut(l.rest[2:], "*/")
		return ok
	case len(l.rest) <= l.plainFor && l.expectsValue():
		if n := regexpLength(l.rest); n > 0 {
			l.tokens = append(l.tokens, opaque)
			l.rest = l.rest[n:]
			return true
		}
		l.plainFor = len(l.rest) - lineLength(l.rest)
	}
	l.emit(1)
	return true
}

// expectsValue reports whether the tokens so far leave room for an operand.
func (l *scriptLexer) expectsValue() bool {
	last := len(l.tokens) - 1
	switch t, before := l.tokens.at(last), l.tokens.at(last-1); t {
	case "return", "typeof", "case", "in", "of", "void", "delete", "throw", "else", "do", "yield", "await", "default":
		return before != "."
	case ")", "]", "}", "<": // the last two as in <a b={c} /> and </a>
		return false
	case "+", "-":
		return before != t
	default:
		_, isString := t.text()
		return !isString && !t.isWord()
	}
}

// template reads from a backtick, or from the brace that ends a substitution,
// to the next of either.
func (l *scriptLexer) template() bool {
	for i := 1; i < len(l.rest); i++ {
		switch {
		case l.rest[i] == '\\':
			i++
		case l.rest[i] == '`' && l.rest[0] == '`':
			l.emit(i + 1)
			return true
		case l.rest[i] == '`':
			l.tokens = append(l.tokens, opaque)
			l.rest = l.rest[i+1:]
			return true
		case strings.HasPrefix(l.rest[i:], "${"):
			l.tokens = append(l.tokens, opaque, "(")
			l.rest = l.rest[i+2:]
			l.braces = append(l.braces, true)
			return true
		}
	}
	return false
}

// quotedLength measures the string that s starts with, or is 0 if its line ends first.
func quotedLength(s string) int {
	for i := 1; i < len(s) && s[i] != '\n'; i++ {
		switch s[i] {
		case '\\':
			i++
		case s[0]:
			return i + 1
		}
	}
	return 0
}

// regexpLength is quotedLength for a regular expression.
func regexpLength(s string) int {
	inClass := false
	for i := 1; i < len(s) && s[i] != '\n'; i++ {
		switch s[i] {
		case '\\':
			i++
		case '[', ']':
			inClass = s[i] == '['
		case '/':
			if !inClass {
				return i + 1
			}
		}
	}
	return 0
}
