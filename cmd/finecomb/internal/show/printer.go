// Package show prints reviews and findings for a person: in colour and with
// links on a terminal, and as plain text anywhere else.
//
// All that it prints is untrusted. Text reaches the output only as a span
// (printer.go), which escapes it. report.go lays out a review, finding.go one
// finding, and code.go the lines that it cites.
package show

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	xterm "golang.org/x/term"
	"golang.org/x/text/width"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hint"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/internal/plural"
)

// The widths that text is laid out for, whatever the terminal's: longer lines are hard to read.
const (
	minWidth = 40
	maxWidth = 110
)

// A Style says how to print. The zero Style is plain text with unbroken lines.
type Style struct {
	// Width is the terminal's, or 0 if the output is none.
	Width int
	// Colour allows colours and links.
	Colour bool
	// Dir is the directory that paths are given from. If it is "", they start at the checkout's root.
	Dir string
	// Hints writes the commands that are offered.
	Hints hint.Style
}

// StyleOf returns the style that suits an output and the environment.
func StyleOf(w io.Writer) Style {
	var s Style
	if dir, err := os.Getwd(); err == nil {
		s.Dir, _ = filepath.EvalSymlinks(dir) // as git gives the root
	}
	file, ok := w.(*os.File)
	if !ok || !xterm.IsTerminal(int(file.Fd())) {
		return s
	}
	columns, _, _ := xterm.GetSize(int(file.Fd()))
	s.Width = cmp.Or(columns, 80)
	s.Colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return s
}

// A look is the parameters of an SGR sequence. The colours are the terminal's
// own, so they suit a light theme as well as a dark one.
type look string

const (
	normal look = ""
	bold   look = "1"
	faint  look = "2"
	red    look = "31"
	green  look = "32"
	yellow look = "33"
	cyan   look = "36"
)

// A span is text with one look.
type span struct {
	look look
	text string
	// link, if set, is a URL that the text leads to.
	link string
}

func (l look) of(text string) span { return span{look: l, text: text} }

func (l look) and(other look) look { return look(strings.Trim(string(l+";"+other), ";")) }

func spaces(n int) span { return normal.of(strings.Repeat(" ", max(n, 0))) }

// A printer collects the lines of one output.
type printer struct {
	Style
	root string
	out  strings.Builder
}

// line adds a line. It is the only way to the output.
func (p *printer) line(spans ...span) {
	for _, s := range spans {
		// Text keeps tabs, and line ends have no place in a line.
		text := strings.ReplaceAll(term.Text(s.text), "\n", `\u000a`)
		if p.Colour && s.look != normal && text != "" {
			text = "\x1b[" + string(s.look) + "m" + text + "\x1b[0m"
		}
		if p.Colour && s.link != "" {
			text = "\x1b]8;;" + term.Line(s.link) + "\x1b\\" + text + "\x1b]8;;\x1b\\"
		}
		p.out.WriteString(text)
	}
	p.out.WriteByte('\n')
}

// gap ends a paragraph.
func (p *printer) gap() {
	if p.out.Len() > 0 && !strings.HasSuffix(p.out.String(), "\n\n") {
		p.line()
	}
}

// glyph chooses between a terminal's sign and its stand-in for a pipe.
func (p *printer) glyph(onTerminal, plain string) string {
	if p.Width > 0 {
		return onTerminal
	}
	return plain
}

func (p *printer) textWidth() int { return min(max(p.Width, minWidth), maxWidth) }

// hanging adds a line that begins with lead. What does not fit goes on below the end of lead.
func (p *printer) hanging(lead []span, body ...span) {
	if p.Width == 0 {
		p.line(append(lead, body...)...)
		return
	}
	indent := columnsOf(lead...)
	row := lead
	used := indent
	var blank span
	for _, word := range wordsOf(body) {
		if strings.TrimSpace(word[0].text) == "" {
			blank = word[0]
			continue
		}
		if used > indent && used+columnsOf(blank)+columnsOf(word...) > p.textWidth() {
			p.line(row...)
			row = []span{spaces(indent)}
			used = indent
			blank = span{}
		}
		row = append(append(row, blank), word...)
		used += columnsOf(blank) + columnsOf(word...)
		blank = span{}
	}
	p.line(row...)
}

// wordsOf cuts spans into words and the blanks between them. A word may have several looks, and a link is one word.
func wordsOf(spans []span) [][]span {
	var words [][]span
	inWord := false
	for _, s := range spans {
		for rest := strings.ReplaceAll(s.text, "\t", tab); rest != ""; {
			isBlank := rest[0] == ' '
			end := strings.IndexFunc(rest, func(r rune) bool { return (r == ' ') != isBlank })
			if end < 0 || s.link != "" {
				end = len(rest)
			}
			piece := span{look: s.look, text: rest[:end], link: s.link}
			if inWord && !isBlank {
				words[len(words)-1] = append(words[len(words)-1], piece)
			} else {
				words = append(words, []span{piece})
			}
			inWord = !isBlank
			rest = rest[end:]
		}
	}
	return words
}

// columnsOf returns how much of a terminal's line some spans take.
func columnsOf(spans ...span) int {
	n := 0
	for _, s := range spans {
		for _, r := range term.Line(s.text) {
			switch kind := width.LookupRune(r).Kind(); {
			case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
			case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
				n += 2
			default:
				n++
			}
		}
	}
	return n
}

// prose returns a model's sentence, with what it has put in backticks set off.
func prose(l look, text string) []span {
	parts := strings.Split(text, "`")
	if len(parts)%2 == 0 || strings.Contains(text, "``") {
		return []span{l.of(text)}
	}
	var spans []span
	for i, part := range parts {
		if i%2 == 1 {
			spans = append(spans, l.and(cyan).of("`"+part+"`"))
		} else {
			spans = append(spans, l.of(part))
		}
	}
	return spans
}

// place returns "file:line" as editors and terminals take it: from the user's directory, and as a link.
func (p *printer) place(file string, line int) span {
	s := cyan.of(file)
	if filepath.IsLocal(file) && !strings.HasPrefix(file, "(") && p.root != "" {
		whole := filepath.Join(p.root, file)
		if relative, err := filepath.Rel(p.Dir, whole); err == nil {
			s.text = filepath.ToSlash(relative)
		}
		s.link = (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(whole), "/")}).String()
	}
	if line > 0 {
		s.text += fmt.Sprint(":", line)
	}
	return s
}

// joined puts a separator between spans.
func (p *printer) joined(spans ...span) []span {
	var all []span
	for i, s := range spans {
		if i > 0 {
			all = append(all, faint.of(p.glyph(" · ", ", ")))
		}
		all = append(all, s)
	}
	return all
}

func count(n int, noun string) string { return plural.Count(n, noun) }
