package instructions

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A frontMatter is the lines between the two "---" that open a file.
//
// It is often not valid YAML: Cursor itself saves `globs: *.ts` and descriptions
// with colons, unquoted. So each key is parsed apart from the others, and a
// value that YAML refuses is taken as plain text.
type frontMatter []string

// splitFrontMatter returns a text's front matter, if it has one, and the rest.
func splitFrontMatter(text string) (frontMatter, string) {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	isFence := func(line string) bool { return strings.TrimRight(line, " \t\r") == "---" }
	if !isFence(lines[0]) {
		return nil, text
	}
	lines = lines[1:]
	end := slices.IndexFunc(lines, isFence)
	if end < 0 {
		return nil, text
	}
	return lines[:end], strings.Join(lines[end+1:], "\n")
}

// has reports whether a key has the value, in any case, alone or in a list.
func (f frontMatter) has(key, value string) bool {
	return slices.ContainsFunc(f.list(key), func(item string) bool { return strings.EqualFold(item, value) })
}

// list returns the items of a key whose value is a YAML list, or text with commas.
func (f frontMatter) list(key string) []string {
	var items []string
	for _, value := range parseValue(f.rawValue(key)) {
		for _, item := range splitAtCommas(value) {
			item = strings.Trim(item, " \t\r\"'")
			if item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

// rawValue returns what follows a key's colon, up to the next key.
func (f frontMatter) rawValue(key string) string {
	for i, line := range f {
		name, value, _ := strings.Cut(line, ":")
		if strings.Trim(strings.TrimRight(name, " "), `"'`) != key {
			continue
		}
		lines := []string{value}
		for _, next := range f[i+1:] {
			continuesValue := next == "" || strings.ContainsAny(next[:1], " \t\r-]#")
			if !continuesValue {
				break
			}
			lines = append(lines, next)
		}
		return strings.Join(lines, "\n")
	}
	return ""
}

// parseValue returns the strings in the raw value of one key.
func parseValue(raw string) []string {
	document := []byte("value: " + raw)
	var list struct{ Value []string }
	if yaml.Unmarshal(document, &list) == nil {
		return list.Value
	}
	var single struct{ Value string }
	if yaml.Unmarshal(document, &single) == nil {
		return strings.Split(single.Value, "\n")
	}

	var values []string
	for line := range strings.Lines(raw) {
		line, _, _ = strings.Cut(" "+line, " #")
		values = append(values, strings.TrimPrefix(strings.TrimSpace(line), "- "))
	}
	plain := strings.TrimSpace(strings.Join(values, "\n"))
	if strings.HasPrefix(plain, "[") && strings.HasSuffix(plain, "]") {
		plain = plain[1 : len(plain)-1]
	}
	return strings.Split(plain, "\n")
}

// splitAtCommas leaves the commas in braces alone, as in *.{ts,tsx}.
func splitAtCommas(text string) []string {
	var items []string
	var start, depth int
	for i, char := range text {
		switch {
		case char == '{':
			depth++
		case char == '}':
			depth--
		case char == ',' && depth <= 0:
			items = append(items, text[start:i])
			start = i + 1
		}
	}
	return append(items, text[start:])
}
