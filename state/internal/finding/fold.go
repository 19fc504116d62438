package finding

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A model cannot be relied on to copy some characters: it straightens quotes
// and dashes, retypes white space and drops what has no width. Folding removes
// those differences from a line, and no others. Case, accents and compatibility
// forms (x² and x2) still count, and so does whether there is a space at all.

// fold returns a line as it is compared when a snippet is no exact copy.
func fold(line string) string {
	var folded strings.Builder
	eachFolded(line, func(piece string, _, _ int) { folded.WriteString(piece) })
	return folded.String()
}

// unfold returns the offsets in line of the bytes from..to of fold(line).
func unfold(line string, from, to int) (start, end int) {
	at := 0
	eachFolded(line, func(piece string, pieceStart, pieceEnd int) {
		if at <= from {
			start = pieceStart
		}
		if at < to {
			end = pieceEnd
		}
		at += len(piece)
	})
	return start, end
}

// eachFolded yields the folded line in pieces, each with the offsets in line of
// the character that it stands for. White space at either end yields nothing.
func eachFolded(line string, yield func(piece string, start, end int)) {
	begun := false
	spaceAt := -1 // where the white space before the next piece begins
	for start := 0; start < len(line); {
		// A segment is one character with its accents.
		end := start + norm.NFC.NextBoundaryInString(line[start:], true)
		for _, r := range norm.NFC.String(line[start:end]) {
			switch {
			case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			case unicode.IsSpace(r):
				if begun && spaceAt < 0 {
					spaceAt = start
				}
			default:
				if spaceAt >= 0 {
					yield(" ", spaceAt, start)
					spaceAt = -1
				}
				yield(plainForm(r), start, end)
				begun = true
			}
		}
		start = end
	}
}

// plainForm returns what is typed in place of a typographic character.
func plainForm(r rune) string {
	switch {
	case r <= unicode.MaxASCII:
	case strings.ContainsRune("‘’‚‛′ʼ", r):
		return "'"
	case strings.ContainsRune("“”„‟″«»", r):
		return `"`
	case r == '−', unicode.Is(unicode.Pd, r):
		return "-"
	case r == '…':
		return "..."
	}
	return string(r)
}
