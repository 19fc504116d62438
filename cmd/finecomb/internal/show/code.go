package show

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/internal/shown"
	"github.com/finecomb/finecomb/state/op"
)

// tab stands for a tab on a terminal, where the gutter would shift the tab stops.
const tab = "    "

// A codeLine is one line of a listing. A suggested line has no number.
type codeLine struct {
	number int
	// sign is ">" for a cited line, "-" or "+" for one of a suggestion, and else " ".
	sign string
	text string
}

var signLooks = map[string]look{" ": faint, ">": bold, "-": red, "+": green}

// listingOf returns a finding's code. A suggestion for the cited lines is shown in their place.
func listingOf(f op.ShownFinding) []codeLine {
	if f.Code == nil {
		return nil
	}
	var listing []codeLine
	for i, text := range f.Code.Lines {
		n := f.Code.Line + i
		switch {
		case n < f.CitedFrom || n > f.CitedTo:
			listing = append(listing, codeLine{n, " ", text})
		case !suggestsForCited(f):
			listing = append(listing, codeLine{n, ">", text})
		case n == f.CitedFrom:
			listing = append(listing, diffOf(f.Finding)...)
		}
	}
	isBlank := func(l codeLine) bool { return l.sign == " " && strings.TrimSpace(l.text) == "" }
	for len(listing) > 0 && isBlank(listing[0]) {
		listing = listing[1:]
	}
	for len(listing) > 0 && isBlank(listing[len(listing)-1]) {
		listing = listing[:len(listing)-1]
	}
	return listing
}

// suggestsForCited is false for a suggestion that came with a merged finding on other lines.
func suggestsForCited(f op.ShownFinding) bool {
	return f.Replaced != nil && f.Replaced.Line == f.CitedFrom && f.Replaced.EndLine() == f.CitedTo
}

// diffOf returns a suggestion as a listing.
func diffOf(f op.Finding) []codeLine {
	var listing []codeLine
	for _, l := range shown.Suggestion(f) {
		sign := ">"
		switch {
		case l.Old == 0:
			sign = "+"
		case l.New == 0:
			sign = "-"
		}
		listing = append(listing, codeLine{l.Old, sign, l.Text})
	}
	return listing
}

// listing prints lines of code beside their numbers. In a pipe each is as the file or the suggestion has it.
func (p *printer) listing(listing []codeLine) {
	digits := 0
	for _, l := range listing {
		digits = max(digits, len(strconv.Itoa(l.number)))
	}
	bar := faint.of(p.glyph(" │ ", " | "))
	for _, l := range listing {
		look := signLooks[l.sign]
		number := spaces(digits)
		if l.number > 0 {
			number = faint.of(fmt.Sprintf("%*d", digits, l.number))
		}
		gutter := []span{spaces(margin), look.of(l.sign + " "), number, bar}
		for _, row := range p.rowsOf(l.text, p.Width-columnsOf(gutter...)) {
			p.line(append(gutter, look.of(row))...)
			gutter = []span{spaces(margin + 2 + digits), faint.of(" ┆ ")}
		}
	}
	p.gap()
}

// rowsOf breaks a line of code where the terminal would, so that it stays out of the gutter.
func (p *printer) rowsOf(text string, room int) []string {
	if p.Width == 0 {
		return []string{text}
	}
	var rows []string
	var row strings.Builder
	used := 0
	for _, r := range strings.ReplaceAll(text, "\t", tab) {
		columns := columnsOf(normal.of(string(r)))
		if used+columns > max(room, minWidth/2) {
			rows = append(rows, row.String())
			row.Reset()
			used = 0
		}
		row.WriteRune(r)
		used += columns
	}
	return append(rows, row.String())
}
