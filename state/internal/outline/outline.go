// Package outline finds the functions and types of source files, without parsing
// them. git's function patterns say which lines begin one. Indentation says
// where it ends (this file), and a few expressions find its name (name.go).
//
// The result is a good guess for code that is formatted as usual. Use it to
// choose what to show, never to decide what is true.
package outline

import (
	"context"
	"regexp"
	"sort"
	"strings"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
)

const (
	// maxLineBytes is the length from which a line is taken for data or minified code.
	maxLineBytes = 400
	// maxDepth is how deeply definitions may nest. It keeps the work linear.
	maxDepth = 16
)

// A File is a text to outline.
type File struct {
	// Driver is its diff driver in git. A file without one has no definitions.
	Driver string
	Lines  []string
}

// A Definition is a function, a method, a type or the like.
type Definition struct {
	// Header is the text of its first line, and Line the number of that.
	Header string
	Line   int
	// Range is all of it, with the comment and the decorators above Line.
	lines.Range
	// parent is the index in the outline of the definition that holds it, or -1.
	parent int
}

// An Outline is a file's definitions, in the order of their first lines.
type Outline []Definition

// Of returns the outline of each file. It runs git once.
func Of(ctx context.Context, repo *gitrepo.Repo, files []File) ([]Outline, error) {
	var candidates []gitrepo.CodeLine
	for _, file := range files {
		for _, text := range file.Lines {
			if file.Driver != "" && len(text) < maxLineBytes && !blank(text) && !IsComment(text) {
				candidates = append(candidates, gitrepo.CodeLine{Driver: file.Driver, Text: text})
			}
		}
	}
	functionLines, err := repo.FunctionLines(ctx, candidates)
	if err != nil {
		return nil, err
	}
	outlines := make([]Outline, len(files))
	for i, file := range files {
		outlines[i] = build(file.Lines, func(text string) bool {
			return functionLines[gitrepo.CodeLine{Driver: file.Driver, Text: text}]
		})
	}
	return outlines, nil
}

// Enclosing returns the definitions that hold a line, the innermost first.
func (o Outline) Enclosing(line int) []Definition {
	var found []Definition
	lastAbove := sort.Search(len(o), func(i int) bool { return o[i].From > line }) - 1
	for i := lastAbove; i >= 0; i = o[i].parent {
		if line <= o[i].To {
			found = append(found, o[i])
		}
	}
	return found
}

// build returns the outline of a text, in which begins accepts the first line of each definition.
func build(text []string, begins func(string) bool) Outline {
	var outline Outline
	var open []int // the definitions that hold the current line, the outermost first
	taken := 0     // the last line that cannot be part of the next definition's comment
	for i, header := range text {
		if !begins(header) {
			continue
		}
		d := Definition{Header: header, Line: i + 1, parent: -1}
		for len(open) > 0 {
			last := open[len(open)-1]
			if outline[last].To >= d.Line {
				d.parent = last
				break
			}
			taken = max(taken, outline[last].To)
			open = open[:len(open)-1]
		}
		if len(open) == maxDepth {
			continue
		}
		d.From = d.Line
		for d.From-1 > taken && leadsIn(text[d.From-2]) {
			d.From--
		}
		d.To = d.Line + bodyLength(header, text[d.Line:], begins)
		taken = d.Line
		open = append(open, len(outline))
		outline = append(outline, d)
	}
	return outline
}

var (
	// closer matches a line that only ends a block, perhaps naming a C type.
	closer = regexp.MustCompile(`^\s*(end|[})\]]+( ?\w+;|[;,]?))\s*(//.*|/\*.*|#.*)?$`)
	// statement matches the start of a line that is no bracket or directive.
	statement = regexp.MustCompile(`^\s*[\pL_$@]`)
	// label matches a line that may stand at the margin inside a function or a class.
	label = regexp.MustCompile(`^\s*\w+:\s*(//.*|/\*.*)?$`)
	// comment matches a line of a comment in the usual languages, but no C directive or pointer.
	comment = regexp.MustCompile(`^\s*(//|/\*|\*(\s|/|$)|#(\s|#|:|$)|--\s)`)
)

// bodyLength returns how many of the lines that follow a header belong to its definition.
func bodyLength(header string, rest []string, begins func(string) bool) int {
	if strings.HasSuffix(header, ";") || strings.HasSuffix(header, "}") {
		return 0
	}
	depth := indent(header)
	length := 0       // up to the last line that is surely code of the body
	unbracketed := -1 // the length, if no closing bracket turns up
	for i, line := range rest {
		if blank(line) || indent(line) <= depth && IsComment(line) {
			continue
		}
		if indent(line) > depth {
			length = i + 1
			continue
		}
		if indent(line) == depth && closesBody(rest[i:]) {
			return i + 1
		}
		if begins(line) || closesBody(rest[i:]) {
			break
		}
		// A statement out here ends a Python function. Between braces it may be part of a long string.
		if unbracketed < 0 && statement.MatchString(line) && !label.MatchString(line) {
			if !strings.HasSuffix(header, "{") {
				break
			}
			unbracketed = length
		}
		length = i + 1
	}
	if unbracketed >= 0 {
		return unbracketed
	}
	return length
}

// closesBody reports whether the first of some lines ends a block. A bracket
// that only ends the parameters is followed by the body's "{".
func closesBody(text []string) bool {
	opensNext := len(text) > 1 && strings.TrimSpace(text[1]) == "{"
	return closer.MatchString(text[0]) && !opensNext
}

// IsComment reports whether a line looks like a comment, or part of one.
func IsComment(line string) bool { return comment.MatchString(line) }

// leadsIn reports whether a line is a comment, a decorator or an attribute,
// which belong to the definition below them.
func leadsIn(line string) bool {
	code := strings.TrimSpace(line)
	return IsComment(line) || strings.HasPrefix(code, "@") || strings.HasPrefix(code, "#[")
}

func blank(line string) bool { return strings.TrimSpace(line) == "" }

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
