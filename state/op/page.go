package op

import (
	"strings"
	"unicode/utf8"
)

// The size of a result, in encoded bytes, unless the server is told otherwise,
// and the least that it may be told.
const (
	DefaultPageBytes = 32000
	MinPageBytes     = 4000
)

// Limits on input.
const (
	MaxRequestBytes = 4 << 20
	MaxJSONDepth    = 64
	MaxFindings     = 200
	MaxBlocks       = 10000
	MaxClaim        = 220
	MaxScenario     = 700
)

// Paging is part of a request for a list.
type Paging struct {
	Cursor string `json:"cursor,omitzero" doc:"next_cursor of the previous page"`
}

// Page is part of a result whose lists are cut to fit. Package state returns
// the lists whole and leaves Page empty, but for Rest.
type Page struct {
	// Total counts the entries of all the result's lists, on all pages.
	Total      int    `json:"total"`
	NextCursor string `json:"next_cursor,omitzero"`
	// Rest, on a write that was cut, is the read-only call that shows all.
	Rest *Step `json:"rest,omitzero"`
	// Clipped says that one entry alone was too long, and was shortened.
	Clipped bool `json:"clipped,omitzero"`
}

// Text is a result that is plain text only.
type Text string

// EncodedLen is the size of s inside a JSON string, as encoding/json writes it.
func EncodedLen(s string) int {
	n := 0
	for _, r := range s {
		n += encodedRuneLen(r)
	}
	return n
}

func encodedRuneLen(r rune) int {
	switch r {
	case '"', '\\', '\n', '\r', '\t', '\b', '\f':
		return 2
	case '<', '>', '&', '\u2028', '\u2029', utf8.RuneError:
		return 6
	}
	if r < ' ' {
		return 6
	}
	return utf8.RuneLen(r)
}

// Fit returns the length of the longest prefix of s, in whole characters,
// whose EncodedLen is at most budget.
func Fit(s string, budget int) int {
	for i, r := range s {
		budget -= encodedRuneLen(r)
		if budget < 0 {
			return i
		}
	}
	return len(s)
}

// SplitPages cuts text into pages whose EncodedLen is at most budget, between
// lines where it can. There is always at least one page.
func SplitPages(text string, budget int) []string {
	var pages []string
	for {
		n := Fit(text, max(budget, 6))
		if n == len(text) {
			return append(pages, text)
		}
		if cut := strings.LastIndexByte(text[:n], '\n'); cut > 0 {
			n = cut + 1
		}
		pages = append(pages, text[:n])
		text = text[n:]
	}
}
