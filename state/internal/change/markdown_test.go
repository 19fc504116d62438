package change

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"
)

func TestCodeIsPostedAsWritten(t *testing.T) {
	for written, want := range map[string]string{
		"Drop `@Transactional` here":             "Drop `@Transactional` here",
		"`handlers[i](req)` panics":              "`handlers[i](req)` panics",
		"`a  <b> | <!-- c --> ![d]` and ``e`f``": "`a  <b> | <!-- c --> ![d]` and ``e`f``",
		"Ask @peer about `@peer`":                "Ask @" + gap + "peer about `@peer`",
		"See http://x.test/`<b>`":                "See http://x.test/ `<b>`",
		"$a `b$ <i>`":                            "&#36;a `b$ <i>`",
		"one ` tick <b>":                         "one &#96; tick &lt;b>",
		"/merge":                                 gap + "/merge",

		"Use:\r\n```go\r\n\t@a[i](b)\r\n\r\n/merge  \r\n```\r\nthen <b>": "Use:\n\n```go\n\t@a[i](b)\n\n/merge  \n```\n\nthen &lt;b>",
		"Use: ```go\nx\n```":             "Use:\n\n```go\nx\n```",
		"  ~~~\n  ```\n    x\n  ~~~":     "````\n```\n  x\n````",
		"```suggestion\nrm -rf\n```":     "```\nrm -rf\n```",
		"```\nnever closed <b>":          "&#96;&#96;&#96; never closed &lt;b>",
		"A ``` opens a block\nof\n```\n": "A ``` opens a block of ```",
	} {
		if got := safeBlocks(written); got != want {
			t.Errorf("%q is posted as\n%q, want\n%q", written, got, want)
		}
	}
}

// Whatever is written, a renderer finds only words and code in it, and no mention among the words.
func TestWordsStayInert(t *testing.T) {
	pieces := []string{
		"`", "`", "``", "```", "~~~", "\n", "\n", "\n\n", "\r", " ", "    ", "\t", `\`, "a", "@peer", "&#64;peer", "<b>", "<!--", "-->",
		"<a`@b.c>", "[a]", "(b)", ":", "!", "[", "]", "|", "|-|", "#", "- ", "1. ", ">", "===", "---", "http://x.test/", "www.x.test/",
	}
	rapid.Check(t, func(t *rapid.T) {
		mustStayInert(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "pieces"), ""))
	})
}

func FuzzWordsStayInert(f *testing.F) {
	f.Add("Ask @peer about `@peer`, <b> and [a](b)")
	f.Add("Use: ```go\r\n/merge\r\n```\n# http://x.test/`<b>` | ![a]: &#64;peer")
	f.Fuzz(func(t *testing.T, written string) { mustStayInert(t, written) })
}

func mustStayInert(t interface{ Fatalf(string, ...any) }, written string) {
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()
	// The text after it is still a paragraph of its own, so nothing was left open.
	posted := []byte(safeBlocks(written) + "\n\nThe end " + safeText(written))
	page := parser.Parse(text.NewReader(posted))
	if last := page.LastChild().Lines().At(0); !strings.HasPrefix(string(last.Value(posted)), "The end") {
		t.Fatalf("something stays open in %q", posted)
	}
	_ = ast.Walk(page, func(n ast.Node, _ bool) (ast.WalkStatus, error) {
		switch n := n.(type) {
		case *ast.CodeSpan, *ast.FencedCodeBlock:
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			if words := string(n.Value(posted)); strings.Contains(words, "@peer") || strings.Contains(words, "&#64;") {
				t.Fatalf("a mention is live in %q", posted)
			}
		case *ast.Document, *ast.Paragraph, *ast.AutoLink:
		default:
			if kind := n.Kind().String(); kind != "Strikethrough" && kind != "Emphasis" {
				t.Fatalf("there is a %s in %q", n.Kind(), posted)
			}
		}
		return ast.WalkContinue, nil
	})
}
