package instructions

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/finecomb/finecomb/state/internal/filekind"
)

// importsOf returns the real paths of the files that a file imports, in order.
func (r *reader) importsOf(file string) ([]string, error) {
	content := r.contents[file]
	if content.importsKnown {
		return content.imports, nil
	}
	content.importsKnown = true
	_, body := splitFrontMatter(content.text)
	for _, mention := range mentions(body) {
		// A mention may end a sentence, or name a heading in the file.
		name, _, _ := strings.Cut(strings.TrimRight(mention, ".,;:!?)*_"), "#")
		target, kind, err := r.resolveImport(file, name)
		switch {
		case err != nil:
			return nil, err
		case kind == regularFile && !slices.Contains(content.imports, target):
			content.imports = append(content.imports, target)
		case kind.problem() != "" && looksLikeFile(name):
			r.note("The import of %s in %s is not followed: it %s.", shown(name), shown(file), kind.problem())
		}
	}
	return content.imports, nil
}

// resolveImport takes a name as relative to the file that imports it.
func (r *reader) resolveImport(importer, name string) (string, pathKind, error) {
	if path.IsAbs(name) || strings.HasPrefix(name, "~/") {
		return "", outside, nil
	}
	return r.tree.resolve(path.Dir(importer) + "/" + name)
}

// looksLikeFile tells an import that failed from @someone, @Override or @types/node.
func looksLikeFile(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return filekind.IsMarkup(name) || first == "." || first == ".." || first == "~"
}

var (
	// A mention starts a word, which may be in bold or italics. A backslash keeps a space in it.
	mentionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\s)[*_]*@((?:\\ |\S)+)`) })
	commentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<!--.*?-->`) })
)

// mentions returns what follows each @ in Markdown, outside code and comments.
func mentions(markdown string) []string {
	if !strings.Contains(markdown, "@") {
		return nil
	}
	prose := commentPattern().ReplaceAllString(withoutCode(markdown), " ")
	var names []string
	for _, match := range mentionPattern().FindAllStringSubmatch(prose, -1) {
		names = append(names, strings.ReplaceAll(match[1], `\ `, " "))
	}
	return names
}

// withoutCode replaces the text of code spans and code blocks with spaces.
func withoutCode(markdown string) string {
	source := []byte(markdown)
	document := goldmark.DefaultParser().Parse(text.NewReader(source))
	blank := func(segment text.Segment) {
		for i := segment.Start; i < segment.Stop; i++ {
			source[i] = ' '
		}
	}
	_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) { // the visitor never fails
		switch node := node.(type) {
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			for i := range node.Lines().Len() {
				blank(node.Lines().At(i))
			}
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				blank(node.Segment)
			}
		}
		return ast.WalkContinue, nil
	})
	return string(source)
}
