// Package doclinks tests that the links of the manual lead somewhere.
package doclinks

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var (
	// notInAnchor matches what GitHub drops from a heading to make its anchor.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	// htmlSource finds the file of an image that is written as HTML.
	htmlSource = regexp.MustCompile(`<img src="([^"]+)"`)
	// pageInCode finds a page that a comment, a message or a URL names.
	pageInCode = regexp.MustCompile(`(?:[^\w/.-]|/blob/main/)(docs/[a-z]+\.md(?:#[\w-]+)?)`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, link := range deadLinks(t, os.DirFS("../..")) {
		t.Errorf("dead link in %s", link)
	}
}

func TestDeadLinksAreFound(t *testing.T) {
	const readme = "[a](docs/a.md#the-fix-flag) [b](docs/b.md)\n\n| x |\n|---|\n| [c](docs/a.md#in-code) |\n\n<img src=\"gone.png\">\n"
	got := deadLinks(t, fstest.MapFS{
		"README.md":    {Data: []byte(readme)},
		"docs/a.md":    {Data: []byte("# The `fix` flag\n\n[up](../README.md) [self](#the-fix-flag)\n\n```\n# In code\n```\n")},
		"cmd/main.go":  {Data: []byte("// See docs/a.md and docs/old.md.\n")},
		"cmd/other.go": {Data: []byte("// A user's own/docs/notes.md is no page of ours.\n")},
	})
	want := []string{"README.md: docs/a.md#in-code", "README.md: docs/b.md", "README.md: gone.png", "cmd/main.go: docs/old.md"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// deadLinks returns each link that leads nowhere, as "file: link", sorted.
func deadLinks(t *testing.T, root fs.FS) []string {
	var dead []string
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "testdata" || entry.Name() == "dist"):
			return fs.SkipDir
		case entry.IsDir() || strings.HasSuffix(name, "_test.go"): // tests make up files
			return nil
		}
		source, err := fs.ReadFile(root, name)
		for _, link := range linksOf(name, source) {
			if !exists(root, link) {
				dead = append(dead, name+": "+link)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(dead)
	return dead
}

// linksOf returns a file's links into the repository, as paths from its root.
func linksOf(name string, source []byte) []string {
	var links []string
	if name != "README.md" && path.Dir(name) != "docs" {
		for _, match := range pageInCode.FindAllSubmatch(source, -1) {
			links = append(links, string(match[1]))
		}
		return links
	}
	if path.Ext(name) != ".md" {
		return nil
	}
	targets, _ := parse(source)
	for _, target := range targets {
		switch {
		case strings.HasPrefix(target, "#"):
			links = append(links, name+target)
		case !strings.Contains(target, "://"):
			links = append(links, path.Join(path.Dir(name), target))
		}
	}
	return links
}

// exists reports whether a link's file is there, and has its anchor if it names one.
func exists(root fs.FS, link string) bool {
	name, anchor, hasAnchor := strings.Cut(link, "#")
	source, err := fs.ReadFile(root, name)
	if err != nil || !hasAnchor {
		return err == nil
	}
	_, anchors := parse(source)
	return slices.Contains(anchors, anchor)
}

// parse returns the targets of a page's links and images, and the anchors of its headings.
func parse(source []byte) (targets, anchors []string) {
	var visit func(node ast.Node)
	visit = func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Link:
			targets = append(targets, string(node.Destination))
		case *ast.Image:
			targets = append(targets, string(node.Destination))
		case *ast.HTMLBlock:
			for _, match := range htmlSource.FindAllSubmatch(node.Lines().Value(source), -1) {
				targets = append(targets, string(match[1]))
			}
		case *ast.Heading:
			words := notInAnchor.ReplaceAll(bytes.ToLower(node.Lines().Value(source)), nil)
			anchors = append(anchors, strings.ReplaceAll(string(words), " ", "-"))
		}
		for child := node.FirstChild(); child != nil; child = child.NextSibling() {
			visit(child)
		}
	}
	visit(goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source)))
	return targets, anchors
}
