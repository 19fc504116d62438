package imports

import "strings"

// A pythonImport is one module of an import statement, or a from statement.
type pythonImport struct {
	level  int      // leading dots
	module string   // with slashes for dots; "" in "from . import a"
	names  []string // nil for a plain import
}

// parsePython returns the imports of a file. It fails on an open string, on
// unmatched brackets and on a malformed import, and checks no other syntax.
func parsePython(text string) ([]pythonImport, bool) {
	ts, ok := lexPython(text)
	var found []pythonImport
	for i := 0; ok && i < len(ts); i++ {
		switch ts[i] {
		case "from":
			imp, end := fromClause(ts, i+1)
			if ts.at(end) == "import" { // or else it is "yield from" or "raise from"
				imp.names, i = importList(ts, end+1)
				found = append(found, imp)
				ok = len(imp.names) > 0
			}
		case "import":
			var modules []string
			modules, i = importList(ts, i+1)
			for _, module := range modules {
				found = append(found, pythonImport{module: module})
			}
			ok = len(modules) > 0
		}
	}
	return found, ok
}

func fromClause(ts tokens, i int) (imp pythonImport, end int) {
	for ; ts.at(i) == "."; i++ {
		imp.level++
	}
	imp.module, end = dottedName(ts, i)
	return imp, end
}

// importList reads "a.b as c, d", in parentheses or not, or "*".
func importList(ts tokens, i int) (names []string, end int) {
	switch ts.at(i) {
	case "*":
		return []string{"*"}, i
	case "(":
		i++
	}
	for {
		name, next := dottedName(ts, i)
		if name == "" {
			return names, i
		}
		names = append(names, name)
		if ts.at(next) == "as" {
			next += 2
		}
		if ts.at(next) != "," {
			return names, next
		}
		i = next + 1
	}
}

// dottedName reads a.b.c and returns it as a/b/c.
func dottedName(ts tokens, i int) (name string, end int) {
	var parts []string
	for ts.at(i).isWord() && ts[i] != "import" {
		parts = append(parts, string(ts[i]))
		if i++; ts.at(i) != "." {
			break
		}
		i++
	}
	return strings.Join(parts, "/"), i
}

// lexPython splits text into tokens, with "\n" at the end of each logical line.
func lexPython(text string) (ts tokens, ok bool) {
	depth := 0
	for text != "" && depth >= 0 {
		n := spaceLength(text)
		switch c := text[0]; {
		case c == '\n' && depth == 0:
			ts = append(ts, "\n")
		case n > 0:
		case c == '#':
			n = lineLength(text)
		case strings.HasPrefix(text, "\\\n"):
			n = 2
		default:
			var t token
			t, n = pythonToken(text, 0)
			if n == 0 {
				return nil, false
			}
			ts = append(ts, t)
			depth += bracketStep(t)
		}
		text = text[n:]
	}
	return ts, depth == 0
}

func bracketStep(t token) int {
	switch t {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// maxNesting bounds the replacement fields inside one another. Python allows fewer.
const maxNesting = 500

// pythonToken returns the word, mark or string that s starts with, and its
// length, which is 0 for a string that does not end.
func pythonToken(s string, nesting int) (token, int) {
	n := wordLength(s)
	if n == len(s) || s[n] != '\'' && s[n] != '"' {
		return token(s[:max(n, 1)]), max(n, 1)
	}
	prefix := strings.ToLower(s[:n])
	if n > 2 || strings.Trim(prefix, "bfrtu") != "" { // a keyword, as in if"a"
		return token(s[:n]), n
	}
	str := pythonString{
		quote:     s[n : n+1],
		raw:       strings.Contains(prefix, "r"),
		formatted: strings.ContainsAny(prefix, "ft"),
	}
	if triple := strings.Repeat(str.quote, 3); strings.HasPrefix(s[n:], triple) {
		str.quote = triple
	}
	rest, ok := str.skipBody(s[n+len(str.quote):], nesting)
	if !ok {
		return "", 0
	}
	return opaque, len(s) - len(rest)
}

// A pythonString is a kind of string literal.
type pythonString struct {
	quote          string
	raw, formatted bool
}

// skipBody returns what follows the closing quote.
func (str pythonString) skipBody(s string, nesting int) (rest string, ok bool) {
	for ok = true; ok && s != ""; {
		switch c := s[0]; {
		case c == str.quote[0] && strings.HasPrefix(s, str.quote):
			return s[len(str.quote):], true
		case c == '\n' && len(str.quote) == 1:
			return "", false
		case c == '\\' && !str.raw && strings.HasPrefix(s, `\N{`):
			s = s[3:]
		case c == '\\' && !strings.HasPrefix(s, `\{`), c == '{' && strings.HasPrefix(s, "{{"):
			s = s[min(2, len(s)):]
		case c == '{' && str.formatted:
			s, ok = skipField(s[1:], nesting+1)
		default:
			s = s[1:]
		}
	}
	return "", false
}

// skipField returns what follows the brace that ends a replacement field. The
// field is code, and may hold comments and strings in any quotes.
func skipField(s string, nesting int) (rest string, ok bool) {
	for depth := 0; s != "" && nesting <= maxNesting; {
		t, n := pythonToken(s, nesting)
		switch {
		case n == 0:
			return "", false
		case t == "#":
			n = lineLength(s)
		case t == "}" && depth == 0:
			return s[1:], true
		case t == ":" && depth == 0:
			return skipFormat(s[1:], nesting)
		}
		s = s[n:]
		depth += bracketStep(t)
	}
	return "", false
}

// skipFormat is skipField after the colon, where only braces have a meaning.
func skipFormat(s string, nesting int) (rest string, ok bool) {
	for {
		i := strings.IndexAny(s, "{}")
		if i < 0 || s[i] == '}' {
			return s[i+1:], i >= 0
		}
		s, ok = skipField(s[i+1:], nesting+1)
		if !ok {
			return "", false
		}
	}
}
