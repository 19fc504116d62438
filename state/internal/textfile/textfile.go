// Package textfile reads text as people save it: with a byte order mark, as
// UTF-16, or with any line ends.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Decode returns data as UTF-8 with LF line ends and no byte order mark.
func Decode(data []byte) (string, error) { return DecodeString(string(data)) }

// DecodeString is Decode, and copies nothing of a text that is plain already.
func DecodeString(data string) (string, error) {
	if order, ok := utf16Order(data); ok {
		if len(data)%2 != 0 {
			return "", errors.New("it is UTF-16 that ends in half a character")
		}
		var err error
		data, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().String(data)
		if err != nil {
			return "", fmt.Errorf("it is damaged UTF-16: %w", err)
		}
	}
	text := strings.TrimPrefix(data, "\ufeff")
	if strings.Contains(text, "\r") {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	if !utf8.ValidString(text) {
		for i, line := range strings.Split(text, "\n") {
			if !utf8.ValidString(line) {
				return "", fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", i+1)
			}
		}
	}
	return text, nil
}

// Lenient is Decode for a search for ASCII, which a legacy encoding keeps as it is.
func Lenient(data []byte) string {
	if text, err := Decode(data); err == nil {
		return text
	}
	return string(data)
}

// Encode returns text as UTF-8, with the line ends of the file that it replaces:
// a line that the file had keeps its own, and a new one takes the commoner.
func Encode(text string, old []byte) []byte {
	crlf := bytes.Count(old, []byte("\r\n"))
	if crlf == 0 {
		return []byte(text)
	}
	usual := "\r\n"
	other := "\n"
	if 2*crlf < bytes.Count(old, []byte("\n")) {
		usual, other = other, usual
	}
	unusual := map[string]bool{}
	for line := range strings.Lines(string(old)) {
		if body, end := cutEnd(line); end == other {
			unusual[body] = true
		}
	}
	var data []byte
	for line := range strings.Lines(text) {
		body, end := cutEnd(line)
		switch {
		case end == "":
		case unusual[body]:
			end = other
		default:
			end = usual
		}
		data = append(append(data, body...), end...)
	}
	return data
}

func cutEnd(line string) (body, end string) {
	if body, ok := strings.CutSuffix(line, "\r\n"); ok {
		return body, "\r\n"
	}
	body = strings.TrimSuffix(line, "\n")
	return body, line[len(body):]
}

// utf16Order recognises UTF-16 by its mark, or by a first character in ASCII.
func utf16Order(data string) (unicode.Endianness, bool) {
	switch {
	case len(data) < 2:
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, false
}
