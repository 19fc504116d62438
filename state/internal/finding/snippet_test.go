package finding_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

var source = []string{
	1: "func load(name string) error {",
	2: "\tf, err := open(name)",
	3: "\tif err != nil {",
	4: "\t\treturn err",
	5: "\t}",
	6: "",
	7: "\tif err := f.Sync(); err != nil {",
	8: "\t\treturn err",
	9: "\t}",
	// These two look like served lines.
	10: "12\tapples",
	11: "42",
	12: "apples",
}[1:]

func TestCiteAccepts(t *testing.T) {
	for name, c := range map[string]struct {
		line    int
		snippet string
		want    int
		plain   string
	}{
		"exact":                    {2, "\tf, err := open(name)", 2, "\tf, err := open(name)"},
		"line corrected":           {9, "f, err := open(name)", 2, "f, err := open(name)"},
		"no line":                  {0, "f, err := open(name)", 2, "f, err := open(name)"},
		"line beyond the file":     {99, "f, err := open(name)", 2, "f, err := open(name)"},
		"repeated, at its line":    {8, "return err", 8, "return err"},
		"line inside the snippet":  {4, "if err != nil {\nreturn err", 4, "if err != nil {\nreturn err"},
		"indentation and CRLF":     {1, "\r\n  if err != nil {  \r\n return err\r\n", 3, "  if err != nil {  \n return err"},
		"blank line left out":      {1, "}\nif err := f.Sync(); err != nil {", 5, "}\nif err := f.Sync(); err != nil {"},
		"gutter":                   {3, "3\t\tif err != nil {\n4\t\t\treturn err", 3, "\tif err != nil {\n\t\treturn err"},
		"gutter of an added line":  {2, "+2\t\tf, err := open(name)", 2, "\tf, err := open(name)"},
		"gutter of a removed line": {1, "  -12\tf, err := open(name)", 2, "f, err := open(name)"},
		"gutter of a continuation": {2, "2…\topen(name)", 2, "open(name)"},
		"gutter of a blank line":   {5, "5\t}\n6\n7\tif err := f.Sync()", 5, "}\n\nif err := f.Sync()"},
		"source like a gutter":     {1, "12\tapples", 10, "12\tapples"},
		"the same, with a gutter":  {10, "10\t12\tapples\n11\t42", 10, "12\tapples\n42"},
		"the same, meant as one":   {12, "12\tapples", 12, "apples"},
		"source that is a number":  {1, "42", 11, "42"},
		"short whole line":         {9, "}", 9, "}"},
		"fragment":                 {1, "f.Sync()", 7, "f.Sync()"},
		"fragment over two lines":  {1, "open(name)\nif err", 2, "open(name)\nif err"},
		"fragment at its line":     {7, "err != nil {", 7, "err != nil {"},
	} {
		got, wrong := finding.Quote(source, c.line, c.snippet)
		if wrong != nil || got.Line != c.want || got.Text != c.plain {
			t.Errorf("%s: line %d, recorded as %q, %v; want line %d, %q", name, got.Line, got.Text, wrong, c.want, c.plain)
		}
	}
}

func TestCiteRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		line                int
		snippet, code, says string
	}{
		"none":            {1, " \r\n\t", op.CodeSnippetMissing, "\n1\tfunc load"},
		"invented":        {4, "return nil, err", op.CodeSnippetNotFound, "nowhere in the file. The source reads:\n2\t\tf, err"},
		"half invented":   {3, "if err != nil {\npanic(err)", op.CodeSnippetNotFound, "\n4\t\t\treturn err"},
		"a line left out": {3, "if err != nil {\n}", op.CodeSnippetNotFound, "nowhere"},
		"past the end":    {50, "apples\noranges", op.CodeSnippetNotFound, "lines 1 to 12"},
		"only a gutter":   {4, "4\t", op.CodeSnippetNotFound, "The source reads"},
		"short fragment":  {2, "open(", op.CodeSnippetNotFound, "too short"},
		"ambiguous":       {1, "return err\n}", op.CodeSnippetAmbiguous, "2 times in the file, at lines 4, 8;"},
		"ambiguous part":  {1, "err != nil", op.CodeSnippetAmbiguous, "at lines 3, 7;"},
	} {
		if line, wrong := finding.Cite(source, c.line, c.snippet); wrong == nil || wrong.Code != c.code || !strings.Contains(wrong.Message, c.says) {
			t.Errorf("%s: line %d, %#v; want %s with %q", name, line, wrong, c.code, c.says)
		}
	}
}

func TestServedLinesAreAlwaysAccepted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(rapid.SampledFrom(source), 1, 12).Draw(t, "text")
		from := rapid.IntRange(1, len(text)).Draw(t, "from")
		text[from-1] += ";"
		sign, end := rapid.SampledFrom([]string{"", "+", "-"}).Draw(t, "sign"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
		var served strings.Builder
		for i, line := range text[from-1 : rapid.IntRange(from, len(text)).Draw(t, "to")] {
			fmt.Fprintf(&served, "%s%d\t%s%s", sign, from+i, line, end)
		}
		stored, _ := finding.Quote(text, from, served.String())
		for _, snippet := range []string{served.String(), stored.Text} {
			if got, wrong := finding.Cite(text, from, snippet); wrong != nil || got != from {
				t.Fatalf("%q: line %d, %v", snippet, got, wrong)
			}
		}
	})
}

var typeset = []string{
	1: "\tsay(\u201cit\u2019s done\u201d) \u2014 at last\u2026",
	2: "total\t=  price\u00a0*\u202fcount",
	3: "is\u200bAdmin = \ufefftrue",
	4: "name = 'cafe\u0301 ferm\u00e9'",
	5: "area = side\u00b2 + margin",
	6: "mark(\u2018twin\u2019)",
	7: "mark('twin')",
	8: "\u200b",
	9: "bad \xff\xcc byte \u2013 here",
}[1:]

func TestQuoteForgivesWhatCannotBeCopied(t *testing.T) {
	for name, c := range map[string]struct {
		line    int
		snippet string
		want    finding.Quotation
	}{
		"quotes and dashes":     {1, `say("it's done") - at last...`, finding.Quotation{Line: 1, Text: typeset[0]}},
		"white space":           {2, "total = price * count", finding.Quotation{Line: 2, Text: typeset[1]}},
		"no width":              {1, "isAdmin = true", finding.Quotation{Line: 3, Text: typeset[2]}},
		"normal forms":          {4, "name = 'caf\u00e9 ferme\u0301'", finding.Quotation{Line: 4, Text: typeset[3]}},
		"with a gutter":         {2, "2\ttotal = price * count", finding.Quotation{Line: 2, Text: typeset[1]}},
		"part of a line":        {1, `"it's done"`, finding.Quotation{Line: 1, Text: "\u201cit\u2019s done\u201d"}},
		"part that has accents": {4, "= 'caf\u00e9", finding.Quotation{Line: 4, Text: "= 'cafe\u0301"}},
		"part of two lines":     {2, "* count\nisAdmin", finding.Quotation{Line: 2, Text: "*\u202fcount\nis\u200bAdmin"}},
		"the snippet is curly":  {7, "mark(\u2018twin\u2019)", finding.Quotation{Line: 7, Text: typeset[6]}},
		"the stated twin":       {6, "mark('twin')", finding.Quotation{Line: 6, Text: typeset[5]}},
		"else the exact twin":   {1, "mark('twin')", finding.Quotation{Line: 7, Text: typeset[6]}},
		"over an unseen line":   {7, "mark('twin')\nbad", finding.Quotation{Line: 7, Text: "mark('twin')\n\u200b\nbad"}},
		"after broken bytes":    {9, "byte - here", finding.Quotation{Line: 9, Text: "byte \u2013 here"}},
	} {
		if got, wrong := finding.Quote(typeset, c.line, c.snippet); wrong != nil || got.Line != c.want.Line || got.Text != c.want.Text {
			t.Errorf("%s: got %#v, %v; want %#v", name, got, wrong, c.want)
		}
	}
}

func TestQuoteRefusesWhatReallyDiffers(t *testing.T) {
	for _, snippet := range []string{
		`say('it's done')`, "total=price*count", "total = price + count", "is Admin = true", "isadmin = true",
		"name = 'cafe ferme'", "name = 'caf\u00e9 ferm\u00e8'", "area = side2 + margin", "\u200b\u200b\u200b",
	} {
		if got, wrong := finding.Quote(typeset, 1, snippet); wrong == nil || wrong.Code != op.CodeSnippetNotFound {
			t.Errorf("%q: got %#v, %v", snippet, got, wrong)
		}
	}
}
