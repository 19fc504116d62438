package sourcetext

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/internal/lines"
)

// lineBreak separates lines of source that share one line of a notebook's JSON.
const lineBreak = "␊"

// IsNotebook reports whether a file is named as a Jupyter notebook.
func IsNotebook(file string) bool { return strings.EqualFold(path.Ext(file), ".ipynb") }

// A notebook is being reduced to its source.
type notebook struct {
	// ends holds the offset of each line end of the JSON.
	ends []int
	// shown holds, for each line of the JSON, the lines of source that begin on it.
	shown [][]string
}

// cellSource returns a line for each line of a notebook's JSON: the source that
// it holds, a heading for a cell's type, or else [lines.Omitted]. It reports
// false for what is not a notebook of format 4, as after a merge conflict.
func cellSource(data []byte) ([]string, bool) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if !utf8.Valid(data) || !json.Valid(data) {
		return nil, false
	}
	var book notebook
	for at, b := range bytes.TrimSuffix(data, []byte("\n")) {
		if b == '\n' {
			book.ends = append(book.ends, at)
		}
	}
	book.shown = make([][]string, len(book.ends)+1)

	cells := members(gjson.ParseBytes(data), "cells")
	if len(cells) != 1 || !cells[0].IsArray() {
		return nil, false
	}
	for _, cell := range cells[0].ForEach {
		book.addCell(cell)
	}
	text := make([]string, len(book.shown))
	for i, source := range book.shown {
		text[i] = lines.Omitted
		if len(source) > 0 {
			joined := strings.Join(source, lineBreak)
			text[i] = lines.Split([]byte(joined + "\n"))[0]
		}
	}
	return text, true
}

// members returns every value of a key. Programs differ on which of several counts.
func members(object gjson.Result, name string) []gjson.Result {
	var values []gjson.Result
	for key, value := range object.ForEach {
		if key.Str == name {
			values = append(values, value)
		}
	}
	return values
}

func (n *notebook) addCell(cell gjson.Result) {
	for _, kind := range members(cell, "cell_type") {
		at := n.lineOf(kind)
		n.shown[at] = append(n.shown[at], "# %% ["+strings.ReplaceAll(kind.String(), "\n", lineBreak)+"]")
	}
	for _, source := range members(cell, "source") {
		n.addSource(source)
	}
}

// addSource takes a string, or a list of strings that are to be joined.
func (n *notebook) addSource(source gjson.Result) {
	at := 0
	unfinished := false
	for _, piece := range source.ForEach {
		for line := range strings.Lines(piece.String()) {
			if !unfinished {
				at = n.lineOf(piece)
				n.shown[at] = append(n.shown[at], "")
			}
			body, finished := strings.CutSuffix(line, "\n")
			n.shown[at][len(n.shown[at])-1] += body
			unfinished = !finished
		}
	}
}

// lineOf returns the line of the JSON, from 0, on which a value begins.
func (n *notebook) lineOf(value gjson.Result) int {
	line, _ := slices.BinarySearch(n.ends, value.Index)
	return line
}
