package show

import (
	"slices"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hint"
	"github.com/finecomb/finecomb/internal/shown"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// maxLogLines is how much of a failing test's output stands with its finding.
const maxLogLines = 6

// reproduction names the test that failed on a finding's code, and shows how its output begins.
func (p *printer) reproduction(test *op.Reproduction) {
	if test == nil {
		return
	}
	var paths, command []string
	for _, file := range test.Files {
		paths = append(paths, file.Path)
	}
	for _, word := range test.Command {
		command = append(command, hint.Quote(word))
	}
	p.field("Test", "With "+strings.Join(paths, ", ")+" added, `"+strings.Join(command, " ")+"` fails:")
	log := slices.DeleteFunc(shown.Lines(test.Log), func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(log) > maxLogLines {
		log = append(log[:maxLogLines], "...")
	}
	for _, line := range log {
		p.hanging([]span{spaces(margin + labelWidth), faint.of(p.glyph("│ ", "| "))}, faint.of(inert.Clip(line, maxAside)))
	}
}

// tests prints a reproduction's files whole.
func (p *printer) tests(test *op.Reproduction) {
	if test == nil {
		return
	}
	for _, file := range test.Files {
		p.line(spaces(margin), bold.of(file.Path))
		var listing []codeLine
		for i, text := range shown.Lines(file.Text) {
			listing = append(listing, codeLine{i + 1, "+", text})
		}
		p.listing(listing)
	}
}
