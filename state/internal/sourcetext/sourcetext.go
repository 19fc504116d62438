// Package sourcetext turns a source file, however it was saved, into the lines
// that a reviewer is shown and cites. It does no I/O.
//
// [IsBinary] tells images and archives from text (binary.go). [Read] decodes
// the text by its byte order mark or by the encoding that git's attributes
// declare, and guesses none (decode.go). It reduces a Jupyter notebook to its
// cells' source (notebook.go). [Diff] compares two results.
//
// A line always keeps the number that it has in the file. So comments, anchors
// and history need no translation.
package sourcetext

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/finecomb/finecomb/state/internal/lines"
)

// A Form says how a content becomes lines. A reading list stores it, so that its
// pages stay the same when attributes change. Plain UTF-8 has the zero Form.
type Form struct {
	// Encoding is the one that attributes declare, or else "utf-8". A byte order mark outranks it.
	Encoding string `json:"encoding,omitzero"`
	Notebook bool   `json:"notebook,omitzero"`
}

// A Text is a content as it is shown.
type Text struct {
	Form  Form
	Lines []string
	// decoded is the content before any byte was escaped.
	decoded []byte
}

// IsPlain reports whether data is UTF-8 without a NUL. No attribute changes how that is read.
func IsPlain(data []byte) bool {
	return bytes.IndexByte(data, 0) < 0 && utf8.Valid(data)
}

// Read returns the text of a file, or false if it is binary. encoding is what
// the file's attributes declare, or "".
func Read(path string, data []byte, encoding string) (Text, bool) {
	if IsBinary(path, data, encoding) {
		return Text{}, false
	}
	var form Form
	if !IsPlain(data) {
		form.Encoding = cmp.Or(encoding, "utf-8")
	}
	form.Notebook = IsNotebook(path)
	return form.read(data), true
}

func (f Form) read(data []byte) Text {
	decoded := decode(data, f.Encoding)
	if f.Notebook {
		if source, ok := cellSource(decoded); ok {
			return Text{Form: f, Lines: source}
		}
		f.Notebook = false
	}
	return Text{Form: f, Lines: lines.Split(decoded), decoded: decoded}
}

// Lines returns the lines of a content that [Read] gave this form.
func (f Form) Lines(data []byte) []string {
	if f != (Form{}) {
		return f.read(data).Lines
	}
	// Lists that were frozen before forms were stored have the zero Form for any
	// content. Their page cursors count the bytes of replacement characters.
	return lines.SplitUnescaped(bytes.ToValidUTF8(data, []byte("\ufffd")))
}

// Diff compares two texts. A byte differs here from an escape that is typed out.
func Diff(before, after Text) lines.Hunks {
	return lines.Diff(before.exactLines(), after.exactLines())
}

func (t Text) exactLines() []string {
	if t.Form.Notebook {
		return t.Lines
	}
	return lines.SplitUnescaped(t.decoded)
}

// Note tells a reader how the lines differ from the file's bytes, or is "".
func (f Form) Note() string {
	var notes []string
	if f.Notebook {
		notes = append(notes, "the cells' source only")
	}
	if f.Encoding != "" {
		notes = append(notes, `any byte that is not text is shown as \xNN`)
	}
	return strings.Join(notes, "; ")
}

// Texts holds texts by the id of their content.
type Texts map[string]Text

// Add reads a content, unless it is binary or known already. A content that is
// both a notebook and another file is read whole, so that the one hides nothing of the other.
func (t Texts) Add(id, path string, data []byte, encoding string) {
	if t.Has(id, path) {
		return
	}
	if text, ok := Read(path, data, encoding); ok {
		t[id] = text
	}
}

// Has reports whether a content is known in a form that suits the path.
func (t Texts) Has(id, path string) bool {
	text, ok := t[id]
	return ok && (!text.Form.Notebook || IsNotebook(path))
}

// AllPlain reports whether every content is plain, so that no attribute need be looked up.
func AllPlain(contents map[string][]byte) bool {
	for _, data := range contents {
		if !IsPlain(data) {
			return false
		}
	}
	return true
}

// hasPrefix reports whether data starts with any of the prefixes.
func hasPrefix(data []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) })
}
