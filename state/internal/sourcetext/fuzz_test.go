package sourcetext

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// What is shown is text, keeps the file's line numbers, and can be made again from its form.
func FuzzRead(f *testing.F) {
	f.Add([]byte("{\"cells\": [\n{\"cell_type\": \"code\",\n\"source\": [\"a\\n\",\n\"b\"]}]}\n"), "")
	f.Add([]byte("\xff\xfea\x00\n\x00b\x00"), "")
	f.Add([]byte("\x93\xfa\r\nb"), "cp932")
	f.Add([]byte("\xe9\nb\n"), "ISO-8859-1")
	f.Fuzz(func(t *testing.T, data []byte, declared string) {
		plain, isText := Read("a.txt", data, declared)
		book, _ := Read("a.ipynb", data, declared)
		if !isText {
			return
		}
		if len(book.Lines) != len(plain.Lines) {
			t.Fatalf("the notebook has the lines %q, and its JSON %q", book.Lines, plain.Lines)
		}
		for _, text := range []Text{plain, book} {
			if slices.ContainsFunc(text.Lines, func(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\n") }) {
				t.Fatalf("%q are not lines of text", text.Lines)
			}
			if again := text.Form.Lines(data); !slices.Equal(again, text.Lines) {
				t.Fatalf("read as %q, and by its form as %q", text.Lines, again)
			}
		}
	})
}

// Replacing a line changes no other, and putting it back gives the very same bytes.
func FuzzReplace(f *testing.F) {
	f.Add([]byte("\ufeffa\r\nb\nc"), "", uint8(2))
	f.Add([]byte("a\nb\r"), "", uint8(0))
	f.Add([]byte("\ufeff"), "", uint8(0))
	f.Add([]byte("\xfe\xff\x00a\x00\n\x00b"), "", uint8(1))
	f.Add([]byte("\xe9\nb\n"), "ISO-8859-1", uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, declared string, index uint8) {
		text, _ := Read("a.txt", data, declared)
		line := int(index) + 1
		if line > len(text.Lines) || !text.IsVerbatim(line, line) {
			return
		}
		old := text.Lines[index]
		edited, err := Replace(data, declared, line, line, []string{old + "new"})
		if err != nil {
			return
		}
		want := slices.Clone(text.Lines)
		want[index] += "new"
		if got, isText := Read("a.txt", edited, declared); isText && !slices.Equal(got.Lines, want) {
			t.Fatalf("the lines are %q, want %q", got.Lines, want)
		}
		if back, err := Replace(edited, declared, line, line, []string{old}); err == nil && !bytes.Equal(back, data) {
			t.Fatalf("%q has become %q", data, back)
		}
	})
}
