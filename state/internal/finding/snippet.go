package finding

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// minFragment is the least text that identifies part of a line. Anything
// shorter stands almost anywhere, and proves no reading.
const minFragment = 8

// maxCandidates is how many places of an ambiguous snippet are listed.
const maxCandidates = 12

// A CitationError says why a snippet was not accepted.
type CitationError struct{ Code, Message string }

func (e *CitationError) Error() string { return e.Message }

// A Quotation is an accepted snippet.
type Quotation struct {
	// Line is the line that the finding belongs on.
	Line int
	// Text is the snippet in the source's own characters, without any gutter.
	Text string
	// First and Last are the lines that it spans. Whole says that it has all of each.
	First, Last int
	Whole       bool
}

// Quote checks a snippet against a file's lines. The finding belongs on the
// stated line if the snippet is there, and else on the one place where it stands.
// Indentation, blank lines, line ends and the gutter of served source do not
// count, nor do the differences that fold removes.
func Quote(source []string, line int, snippet string) (Quotation, *CitationError) {
	if strings.TrimSpace(snippet) == "" {
		message := "snippet is needed: copy the faulty lines from the source. " + around(source, line)
		return Quotation{}, &CitationError{op.CodeSnippetMissing, message}
	}
	var elsewhere []match
	for found := range matches(source, snippet) {
		for _, m := range found {
			if m.first <= line && line <= m.last {
				return m.quotation(source, line), nil
			}
		}
		if len(elsewhere) == 0 {
			elsewhere = found
		}
	}
	switch len(elsewhere) {
	case 0:
		cause := "the snippet is nowhere in the file. "
		if tooShort(significant(withoutGutter(snippetLines(snippet)), fold)) {
			cause = "the snippet is no whole line of the file, and too short to identify part of one. "
		}
		return Quotation{}, &CitationError{op.CodeSnippetNotFound, cause + around(source, line)}
	case 1:
		return elsewhere[0].quotation(source, elsewhere[0].first), nil
	}
	var candidates []string
	for _, m := range elsewhere[:min(len(elsewhere), maxCandidates)] {
		candidates = append(candidates, strconv.Itoa(m.first))
	}
	return Quotation{}, &CitationError{op.CodeSnippetAmbiguous, fmt.Sprintf(
		"the snippet is not at line %d and stands %d times in the file, at lines %s; give the line that you mean",
		line, len(elsewhere), strings.Join(candidates, ", "))}
}

// Cite is Quote for a caller that needs only the line.
func Cite(source []string, line int, snippet string) (int, *CitationError) {
	quoted, wrong := Quote(source, line, snippet)
	return quoted.Line, wrong
}

// A reading is one way to compare a snippet with the source.
type reading struct {
	// typed is the snippet's lines, and want those that count, as they are compared.
	typed, want []string
	// folded says that both sides are folded, and not only trimmed.
	folded bool
	// whole says that the snippet may not begin or end inside a line.
	whole bool
}

// A match is a place where a reading stands, from its first line to its last.
type match struct {
	*reading
	first, last int
}

// matches yields the places of each reading of a snippet, the strictest first.
func matches(source []string, snippet string) iter.Seq[[]match] {
	return func(yield func([]match) bool) {
		typed := snippetLines(snippet)
		for _, folded := range []bool{false, true} {
			clean := strings.TrimSpace
			if folded {
				clean = fold
			}
			cleaned := mapLines(source, clean)
			for _, whole := range []bool{true, false} {
				for _, lines := range [][]string{typed, withoutGutter(typed)} {
					r := &reading{typed: lines, want: significant(lines, clean), folded: folded, whole: whole}
					if !yield(r.places(cleaned)) {
						return
					}
				}
			}
		}
	}
}

func (m match) quotation(source []string, line int) Quotation {
	return Quotation{Line: line, Text: m.text(source), First: m.first, Last: m.last, Whole: m.whole}
}

// text returns what the record keeps of a match. An exact copy is the source's text already.
func (m match) text(source []string) string {
	if !m.folded {
		return strings.Trim(strings.Join(m.typed, "\n"), "\n")
	}
	quoted := slices.Clone(source[m.first-1 : m.last])
	if m.whole {
		return strings.Join(quoted, "\n")
	}
	head := m.want[0]
	if len(m.want) == 1 {
		at := strings.Index(fold(quoted[0]), head)
		start, end := unfold(quoted[0], at, at+len(head))
		return quoted[0][start:end]
	}
	length := len(fold(quoted[0]))
	start, _ := unfold(quoted[0], length-len(head), length)
	quoted[0] = quoted[0][start:]
	last := len(quoted) - 1
	_, end := unfold(quoted[last], 0, len(m.want[len(m.want)-1]))
	quoted[last] = quoted[last][:end]
	return strings.Join(quoted, "\n")
}

func snippetLines(snippet string) []string {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(snippet), "\n")
}

func mapLines(lines []string, change func(string) string) []string {
	changed := make([]string, len(lines))
	for i, line := range lines {
		changed[i] = change(line)
	}
	return changed
}

// significant returns the lines that are not blank once they are cleaned.
func significant(lines []string, clean func(string) string) []string {
	return slices.DeleteFunc(mapLines(lines, clean), func(line string) bool { return line == "" })
}

func withoutGutter(lines []string) []string { return mapLines(lines, stripGutter) }

// HasGutter reports whether a line begins as those of served source do.
func HasGutter(line string) bool { return strings.Contains(line, "\t") && stripGutter(line) != line }

// stripGutter removes a leading "12\t", "+12\t" or "-12\t". A blank line's tab
// is often trimmed away, so a bare number counts too.
func stripGutter(line string) string {
	gutter, text, _ := strings.Cut(strings.TrimLeft(line, " "), "\t")
	number := strings.TrimSuffix(strings.TrimLeft(gutter, "+-"), "…")
	if number == "" || strings.Trim(number, "0123456789") != "" {
		return line
	}
	return text
}

// places returns where the reading stands in a source that was cleaned as it was.
func (r *reading) places(source []string) []match {
	if len(r.want) == 0 || !r.whole && tooShort(r.want) {
		return nil
	}
	var found []match
	for start := range source {
		if end, ok := matchAt(source, start, r.want, r.whole); ok {
			found = append(found, match{reading: r, first: start + 1, last: end + 1})
		}
	}
	return found
}

func tooShort(fragment []string) bool { return len(strings.Join(fragment, "")) < minFragment }

func matchAt(source []string, at int, want []string, whole bool) (end int, ok bool) {
	for i, w := range want {
		for i > 0 && at < len(source) && source[at] == "" {
			at++
		}
		if at == len(source) {
			return 0, false
		}
		line := source[at]
		first := i == 0
		last := i == len(want)-1
		switch {
		case whole, !first && !last:
			ok = line == w
		case first && last:
			ok = strings.Contains(line, w)
		case first:
			ok = strings.HasSuffix(line, w)
		default:
			ok = strings.HasPrefix(line, w)
		}
		if !ok {
			return 0, false
		}
		at++
	}
	return at - 1, true
}

// around shows what really stands at a line.
func around(source []string, line int) string {
	if len(source) == 0 {
		return "The file has no lines."
	}
	if line < 1 || line > len(source) {
		return fmt.Sprintf("The file has lines 1 to %d.", len(source))
	}
	var b strings.Builder
	b.WriteString("The source reads:")
	for n := max(line-2, 1); n <= min(line+2, len(source)); n++ {
		fmt.Fprintf(&b, "\n%d\t%s", n, inert.Clip(source[n-1], 120))
	}
	return b.String()
}
