package merge

import (
	"fmt"
	"strings"
)

// markerSize is the length of git's markers, unless an attribute raises it.
const markerSize = 7

// A hunk is a stretch of a file. Outside a conflict its three texts are one.
type hunk struct {
	base, ours, theirs string
	conflict           bool
	// hasBase says that the markers are in diff3 style.
	hasBase bool
}

// marker returns the character and length of the conflict marker that a line is.
func marker(line string) (char byte, size int) {
	line = strings.TrimSuffix(line, "\n")
	if len(line) < markerSize || strings.IndexByte("<|=>", line[0]) < 0 {
		return 0, 0
	}
	label := strings.TrimLeft(line, line[:1])
	size = len(line) - len(label)
	if size < markerSize || label != "" && label[0] != ' ' {
		return 0, 0
	}
	return line[0], size
}

// Marked returns the line of the first conflict marker in a file that has no
// other use for such lines, or 0.
func Marked(text string) int {
	if !strings.Contains(text, "<<<<<<<") && !strings.Contains(text, ">>>>>>>") {
		return 0
	}
	for i, line := range strings.Split(text, "\n") {
		if char, _ := marker(line); char == '<' || char == '>' {
			return i + 1
		}
	}
	return 0
}

// MarkedMarkdown is Marked for Markdown, in which markers may be quoted: only a
// whole conflict that begins outside a code block counts.
func MarkedMarkdown(text string) int {
	if !strings.Contains(text, "<<<<<<<") {
		return 0
	}
	fence := ""
	begin := 0
	divided := false
	for i, line := range strings.Split(text, "\n") {
		char, _ := marker(line)
		line = strings.TrimSpace(line)
		switch {
		case begin > 0 && divided && char == '>':
			return begin
		case begin > 0:
			divided = divided || char == '='
		case fence != "":
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == "" {
				fence = ""
			}
		case char == '<':
			begin = i + 1
		case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
			fence = strings.TrimSuffix(line, strings.TrimLeft(line, line[:1]))
		}
	}
	return 0
}

// split cuts a file at its conflict markers.
func split(text string) ([]hunk, error) {
	var hunks []hunk
	var part strings.Builder
	var h hunk
	// last is the marker that began the present part; size that of an open conflict.
	last := byte('>')
	size := 0
	begin := 0
	number := 0
	for line := range strings.Lines(text) {
		number++
		// The byte order mark of one side's file comes after the marker.
		line = strings.TrimPrefix(line, "\ufeff")
		char, n := marker(line)
		if char == 0 || last == '>' && char != '<' && char != '>' || last != '>' && n != size {
			part.WriteString(line)
			continue
		}
		switch string([]byte{last, char}) {
		case "><":
			hunks = append(hunks, clean(part.String()))
			h = hunk{conflict: true}
			size = n
			begin = number
		case "<|", "<=":
			h.ours = part.String()
		case "|=":
			h.base = part.String()
			h.hasBase = true
		case "=>":
			h.theirs = part.String()
			hunks = append(hunks, h)
		default:
			return nil, fmt.Errorf("line %d: this conflict marker is out of place", number)
		}
		last = char
		part.Reset()
	}
	if last != '>' {
		return nil, fmt.Errorf("line %d: the conflict that begins here has no end", begin)
	}
	return append(hunks, clean(part.String())), nil
}

func clean(text string) hunk { return hunk{base: text, ours: text, theirs: text} }

// Ours returns a file with our side of each conflict.
func Ours(f File) (string, error) {
	hunks, err := split(f.Text)
	return sidesOf(hunks)[ours], err
}

// Whole returns the text of a conflict that spans all of a file, for one that
// git could not mark because it took the file for binary.
func Whole(o Origin) string {
	part := func(marker, text string) string {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		return strings.Repeat(marker, markerSize) + "\n" + text
	}
	return part("<", o.Ours) + part("|", o.Base) + part("=", o.Theirs) + part(">", "")
}
