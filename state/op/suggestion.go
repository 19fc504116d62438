package op

import "strings"

// CodeSuggestion refuses to apply a suggestion.
const CodeSuggestion = "finding/cannot-apply"

// An Excerpt is consecutive lines of a file, without their line ends.
type Excerpt struct {
	// Line is the number of the first of them.
	Line  int      `json:"line"`
	Lines []string `json:"lines"`
}

// EndLine is the number of the last line.
func (e Excerpt) EndLine() int { return e.Line + len(e.Lines) - 1 }

// SuggestedLines returns the lines that are to stand in place of Replaced, without
// their line ends. An empty suggestion has none. A last line need not be ended.
func (f Finding) SuggestedLines() []string {
	if f.Suggestion == nil {
		return nil
	}
	var lines []string
	for line := range strings.Lines(*f.Suggestion) {
		lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return lines
}

// An Edit is the lines that a suggestion replaces, as they stand in an exported file.
type Edit struct {
	Excerpt
	// LineEnd is the file's. Unended says that the last of the lines has none.
	LineEnd string
	Unended bool
}
