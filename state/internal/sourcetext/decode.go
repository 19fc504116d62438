package sourcetext

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/finecomb/finecomb/state/internal/lines"
)

// decode returns data as UTF-8. If it has no known encoding, or does not fit
// the one that it claims, it is returned as it is, to be shown with escapes.
func decode(data []byte, declared string) []byte {
	if IsPlain(data) {
		return data // as is the blob of a file with a working-tree-encoding
	}
	from := encodingOf(data, declared)
	if from == nil {
		return data
	}
	decoded, err := from.NewDecoder().Bytes(data)
	if err != nil || !fits(data, decoded) {
		return data
	}
	return decoded
}

// fits reports whether decoding has hidden nothing. A decoder replaces what it
// cannot read, and a false claim of UTF-16 turns lines of code into one line of noise.
func fits(data, decoded []byte) bool {
	if bytes.Contains(decoded, []byte("\ufffd")) && !hasWideReplacement(data) {
		return false
	}
	before := bytes.Count(data, []byte("\n"))
	after := bytes.Count(decoded, []byte("\n"))
	if lines.Binary(data) {
		return after > 0 || before == 0 // other wide characters hold that byte too
	}
	return after == before
}

// hasWideReplacement reports whether UTF-16 or UTF-32 text spells out U+FFFD itself.
func hasWideReplacement(data []byte) bool {
	return lines.Binary(data) && (bytes.Contains(data, []byte("\xfd\xff")) || bytes.Contains(data, []byte("\xff\xfd")))
}

// encodingOf returns the encoding that a byte order mark names, or else the declared one, or nil.
func encodingOf(data []byte, declared string) encoding.Encoding {
	switch {
	case hasPrefix(data, "\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM)
	case hasPrefix(data, "\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.ExpectBOM)
	case hasPrefix(data, "\xff\xfe"):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case hasPrefix(data, "\xfe\xff"):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	// The first cases are names of iconv, which git uses, that the indexes lack.
	switch strings.ToLower(declared) {
	case "utf-32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case "utf-32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case "cp932":
		return japanese.ShiftJIS
	case "", "utf-8":
		return nil
	}
	if known, _ := ianaindex.IANA.Encoding(declared); known != nil {
		return known
	}
	known, _ := htmlindex.Get(declared) // nil for an unknown name
	return known
}
