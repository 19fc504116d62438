package outline

import (
	"regexp"
	"strings"
)

// namePatterns find the name in a definition's first line. The first that matches decides.
var namePatterns = []*regexp.Regexp{
	// A Go method.
	regexp.MustCompile(`^func \([^)]*\) (\w+)`),
	// The name follows a keyword, as in most languages.
	regexp.MustCompile(`^\s*(?:\w+(?:\(\w+\))? )*?` +
		`(?:func|function\*?|fn|fun|defp?|sub|class|interface|trait|type|module|namespace) +(?:self\.)?(\w+)`),
	// A variable or a property that is given a value.
	regexp.MustCompile(`^\s*(?:\w+ )*(?:[\w$]+\.)*[#*]*(\w+)(?:\[\w*\])?(?:: | = )`),
	// The name stands before the parameters, as in C and Java. A string there makes it a call.
	regexp.MustCompile(`^[^(=]*?(\w+) *(?:<[^(]*>)?\((?:[^'"\x60*]|$)`),
	regexp.MustCompile(`^\s*(?:[\w()]+ )*(?:struct|enum|union) +(\w+) *(?:[{<:]|$)`),
}

// Name returns the name that a definition's first line gives it, or "".
func Name(header string) string {
	for _, pattern := range namePatterns {
		if match := pattern.FindStringSubmatch(header); match != nil {
			return match[1]
		}
	}
	return ""
}

// Signature returns the start of a definition, up to the line that closes its
// parameters, without any white space. text is the whole file.
func (d Definition) Signature(text []string) string {
	var signature strings.Builder
	open := 0
	for _, line := range text[d.Line-1 : d.To] {
		signature.WriteString(strings.Join(strings.Fields(line), ""))
		open += strings.Count(line, "(") - strings.Count(line, ")")
		if open <= 0 {
			break
		}
	}
	return signature.String()
}
