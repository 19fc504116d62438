package sourcetext

import (
	"strings"
	"testing"
)

func TestReplaceKeepsHowTheFileWasSaved(t *testing.T) {
	for _, c := range []struct {
		name, data, declared string
		line                 int
		with, want, wantErr  string
	}{
		{name: "CRLF", data: "a\r\nb\r\nc\r\n", line: 2, with: "x y", want: "a\r\nx\r\ny\r\nc\r\n"},
		{name: "mixed ends", data: "a\r\nb\nc\r\n", line: 2, with: "x y", want: "a\r\nx\ny\nc\r\n"},
		{name: "mark", data: "\ufeffa\nb\n", line: 1, with: "é", want: "\ufeffé\nb\n"},
		{name: "mark, deleting", data: "\ufeffa\nb\n", line: 1, want: "\ufeffb\n"},
		{name: "unended", data: "a\r\nb", line: 2, with: "x y", want: "a\r\nx\r\ny"},
		{name: "unended, deleting", data: "a\nb", line: 2, want: "a"},
		{name: "the only line", data: "a", line: 1, want: ""},
		{name: "UTF-16LE", data: "\xff\xfea\x00\n\x00b\x00", line: 2, with: "é", want: "\xff\xfea\x00\n\x00\xe9\x00"},
		{name: "UTF-16BE", data: "\xfe\xff\x00a\x00\n\x00b", line: 2, with: "é", want: "\xfe\xff\x00a\x00\n\x00\xe9"},
		{name: "declared", data: "\xe9\nb\n", declared: "ISO-8859-1", line: 2, with: "ü", want: "\xe9\n\xfc\n"},
		{name: "declared, and ASCII so far", data: "a\n", declared: "ISO-8859-1", line: 1, with: "ü", want: "\xfc\n"},
		{name: "beyond the declared", data: "\xe9\nb\n", declared: "ISO-8859-1", line: 2, with: "語", wantErr: "lacks a character"},
		{name: "undeclared", data: "\xe9\nb\n", line: 2, with: "x", want: "\xe9\nx\n"},
		{name: "undeclared, beyond ASCII", data: "\xe9\nb\n", line: 2, with: "ü", wantErr: "working-tree-encoding"},
	} {
		got, err := Replace([]byte(c.data), c.declared, c.line, c.line, strings.Fields(c.with))
		if string(got) != c.want || (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("%s: %q, %v; want %q, %s", c.name, got, err, c.want, c.wantErr)
		}
	}
}
