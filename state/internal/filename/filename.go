// Package filename gives every file name a spelling that is valid UTF-8, so that
// JSON can hold it and a model can type it back.
//
// A byte that is not UTF-8 is spelled as U+FFFD and two hex digits: Latin-1
// "café" is "caf�e9". No two names share a spelling, and all others stay as they
// are, unless they look spelled already.
package filename

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

const mark = "\ufffd"

// Spell returns the spelling of a name, or of all the names in a text.
func Spell(raw string) string {
	if !Spelled(raw) && utf8.ValidString(raw) {
		return raw
	}
	var spelled []byte
	for raw != "" {
		r, size := utf8.DecodeRuneInString(raw)
		if _, ambiguous := spelledByte(raw); ambiguous || r == utf8.RuneError && size == 1 {
			for i := range size {
				spelled = hex.AppendEncode(append(spelled, mark...), []byte{raw[i]})
			}
		} else {
			spelled = append(spelled, raw[:size]...)
		}
		raw = raw[size:]
	}
	return string(spelled)
}

// Raw undoes Spell, for git and the operating system.
func Raw(spelled string) string {
	if !Spelled(spelled) {
		return spelled
	}
	var raw []byte
	for spelled != "" {
		if b, ok := spelledByte(spelled); ok {
			raw = append(raw, b)
			spelled = spelled[len(mark)+2:]
		} else {
			raw = append(raw, spelled[0])
			spelled = spelled[1:]
		}
	}
	return string(raw)
}

// Spelled reports whether s may hold a spelled byte, or the start of one.
func Spelled(s string) bool { return strings.Contains(s, mark) }

// spelledByte reads the spelling of a byte at the start of s. No ASCII byte has
// one, so that a spelling cannot hide a slash or a dot from a check.
func spelledByte(s string) (byte, bool) {
	const digits = "0123456789abcdef"
	s, ok := strings.CutPrefix(s, mark)
	if !ok || len(s) < 2 {
		return 0, false
	}
	high := strings.IndexByte(digits, s[0])
	low := strings.IndexByte(digits, s[1])
	return byte(high<<4 | low), high >= 8 && low >= 0
}
