package gitlab

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// withoutQuickActions returns Markdown that renders the same, and in which no line begins
// like a quick action. GitLab would run such a line, "/merge" for one, as the token's user.
//
// Code is no exception, since older versions of GitLab do not see through every fence. Such
// a block is indented by one space, fence and all, which Markdown takes off again.
func withoutQuickActions(text string) string {
	// GitLab drops carriage returns before it looks for commands.
	lines := strings.Split(strings.ReplaceAll(text, "\r", ""), "\n")
	if isCommand(lines[0]) {
		lines[0] = `\` + lines[0] // space at the very start might be trimmed
	}
	for rest := lines; len(rest) > 0; {
		block := rest[:blockLength(rest)]
		rest = rest[len(block):]
		if !slices.ContainsFunc(block, isCommand) {
			continue
		}
		for i := range block {
			block[i] = " " + block[i]
		}
	}
	return strings.Join(lines, "\n")
}

// isCommand takes any word for a command's name, since each version of GitLab adds some.
func isCommand(line string) bool {
	name, ok := strings.CutPrefix(line, "/")
	first, _ := utf8.DecodeRuneInString(name)
	return ok && unicode.IsLetter(first)
}

// blockLength returns the number of lines of the fenced code that lines begin with, or else 1.
func blockLength(lines []string) int {
	opening := strings.TrimLeft(lines[0], " ")
	if !strings.HasPrefix(opening, "```") && !strings.HasPrefix(opening, "~~~") {
		return 1
	}
	sign := opening[:1]
	tag := strings.TrimLeft(opening, sign)
	if sign == "`" && strings.Contains(tag, sign) {
		return 1 // a code span
	}
	fence := strings.TrimSuffix(opening, tag)
	for i, line := range lines[1:] {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, fence) && strings.Trim(line, sign) == "" {
			return i + 2
		}
	}
	return len(lines)
}
