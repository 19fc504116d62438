package sourcetext_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
)

func TestRead(t *testing.T) {
	const binary = "(binary)"
	for _, c := range []struct{ name, path, data, encoding, want string }{
		{"UTF-16BE", "a.ps1", "\xfe\xff\x00a\x00\r\x00\n\x00\xe9", "", "a|é"},
		{"UTF-32LE", "a.ps1", "\xff\xfe\x00\x00a\x00\x00\x00\n\x00\x00\x00", "", "a"},
		{"UTF-32BE", "a.ps1", "\x00\x00\xfe\xff\x00\x00\x00a", "", "a"},
		{"a wide character that holds a line feed's byte", "a.txt", "\xff\xfe\x0a\x4e\n\x00", "", "上"},
		{"UTF-16 that ends in half a character", "a.ps1", "\xff\xfea\x00b\x00c\x00d\x00e\x00f\x00g\x00h\x00i\x00j\x00k", "",
			`\xff\xfea\x00b\x00c\x00d\x00e\x00f\x00g\x00h\x00i\x00j\x00k`},
		{"UTF-16 without a mark is not guessed", "a.ps1", "a\x00b\x00", "", `a\x00b\x00`},
		{"a false mark", "a.sh", "\xff\xfe\nrm -r a\n\n", "", `\xff\xfe|rm -r a|`},
		{"a false attribute", "a.sh", "rm \xe9\nls\n", "UTF-16LE", `rm \xe9|ls`},
		{"an attribute on plain text", "a.sh", "é\n", "ISO-8859-1", "é"},
		{"a declared encoding", "a.py", "\x80\n", "cp1252", "€"},
		{"an unknown encoding", "a.py", "\x80\n", "klingon", `\x80`},
		{"bytes that the encoding lacks", "a.py", "\x95\x5c\xff\n", "SJIS", `\x95\\xff`},
		{"an image", "a.png", "PNG\x00", "", binary},
		{"an image that claims an encoding", "a", "\x89PNG\r\n\x1a\n\x00\x00\x00\x00\x00\x00\x00\x00\x01", "ISO-8859-1", binary},
		{"compressed data", "a", "\x1f\x8b\x08\x00\xd3\xf1\x9c", "", binary},
		{"a notebook on one line", "a.ipynb", `{"cells":[{"source":"a\nb"},{"source":["c"],"outputs":[1]}]}`, "", "a␊b␊c"},
		{"pieces of one line", "a.ipynb", "\ufeff {\"cells\":[{\"source\":[\r\n\"# a \",\r\n\"b()\\n\",\r\n\"\\n\"]}]}\r\n", "", "\r|# a b()|\r|"},
		{"a repeated key", "a.ipynb", "{\"cells\":[{\"source\":\"a\",\n\"s\\u006furce\":\"b\"}]}", "", "a|b"},
		{"a notebook in conflict", "a.ipynb", "<<<<<<<\n{\"cells\":[]}", "", `<<<<<<<|{"cells":[]}`},
		{"a notebook of format 3", "a.ipynb", `{"worksheets":[]}`, "", `{"worksheets":[]}`},
	} {
		text, ok := sourcetext.Read(c.path, []byte(c.data), c.encoding)
		got := strings.Join(text.Lines, "|")
		if !ok {
			got = binary
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
		if again := text.Form.Lines([]byte(c.data)); ok && !slices.Equal(again, text.Lines) {
			t.Errorf("%s: its form gives %q, want %q", c.name, again, text.Lines)
		}
	}
}

// A reading list without forms has cursors into these very bytes.
func TestTheZeroFormReadsAsOlderListsWereFrozen(t *testing.T) {
	got := sourcetext.Form{}.Lines([]byte("{\"cells\":[]}\ncaf\xe9\xe9 \x00\n"))
	if want := []string{`{"cells":[]}`, "caf\ufffd \x00"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDiffTellsAByteFromItsEscape(t *testing.T) {
	typed, _ := sourcetext.Read("a.ts", []byte(`end = "\x00"`), "")
	raw, _ := sourcetext.Read("a.ts", []byte("end = \"\x00\""), "")
	if got, want := sourcetext.Diff(typed, raw), (lines.Hunks{{Old: 1, Removed: 1, New: 1, Added: 1}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
