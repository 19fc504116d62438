package pathspec

import "strings"

// A byteSet holds the bytes that a bracket expression matches.
type byteSet [256]bool

// cutBracket reads the bracket expression whose "[" came just before s. Under
// icase the set is meant for a path in lower case.
func cutBracket(s string, icase bool) (set byteSet, rest string, ok bool) {
	negated := strings.HasPrefix(s, "!") || strings.HasPrefix(s, "^")
	if negated {
		s = s[1:]
	}
	// A "]" in first place is a member, not the end.
	for first := true; first || !strings.HasPrefix(s, "]"); first = false {
		s, ok = set.addMember(s, icase)
		if !ok {
			return set, "", false
		}
	}
	if negated {
		for c := range set {
			set[c] = !set[c]
		}
	}
	return set, s[1:], true
}

// addMember adds the named class, range or single byte that s starts with.
func (set *byteSet) addMember(s string, icase bool) (rest string, ok bool) {
	if name, rest, ok := cutClassName(s); ok {
		ranges := classRanges(name)
		for i := 0; i < len(ranges); i += 2 {
			set.addRange(ranges[i], ranges[i+1], icase)
		}
		return rest, ranges != ""
	}
	lo, rest, ok := cutByte(s)
	if !ok {
		return "", false
	}
	set[lo] = true // git folds the case of ranges only
	if len(rest) < 2 || rest[0] != '-' || rest[1] == ']' {
		return rest, true
	}
	hi, rest, ok := cutByte(rest[1:])
	set.addRange(lo, hi, icase)
	return rest, ok
}

func (set *byteSet) addRange(lo, hi byte, icase bool) {
	for c := int(lo); c <= int(hi); c++ {
		set[c] = true
		if icase {
			set[lower(byte(c))] = true
		}
	}
}

// cutByte reads one byte, which may be escaped.
func cutByte(s string) (c byte, rest string, ok bool) {
	s = strings.TrimPrefix(s, `\`)
	if s == "" {
		return 0, "", false
	}
	return s[0], s[1:], true
}

// cutClassName reads a leading "[:name:]".
func cutClassName(s string) (name, rest string, ok bool) {
	s, opened := strings.CutPrefix(s, "[:")
	if !opened {
		return "", "", false
	}
	name, rest, closed := strings.Cut(s, "]")
	name, named := strings.CutSuffix(name, ":")
	return name, rest, closed && named
}

// classRanges returns a POSIX class as pairs of first and last byte, or "" if
// there is no such class.
func classRanges(name string) string {
	switch name {
	case "alnum":
		return "09AZaz"
	case "alpha":
		return "AZaz"
	case "blank":
		return "\t\t  "
	case "cntrl":
		return "\x00\x1f\x7f\x7f"
	case "digit":
		return "09"
	case "graph":
		return "!~"
	case "lower":
		return "az"
	case "print":
		return " ~"
	case "punct":
		return "!/:@[`{~"
	case "space":
		return "\t\n\r\r  " // git leaves out vertical tab and form feed
	case "upper":
		return "AZ"
	case "xdigit":
		return "09AFaf"
	}
	return ""
}
