package backtest

import (
	"slices"
	"strings"
	"unicode"

	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

// This file says which files are source, and which of their lines are code.

// sampleDirs hold code that a project does not ship.
var sampleDirs = []string{"example", "examples", "benchmarks"}

// sourceFilter returns a test of whether a file that the landings touch is the
// project's own source: not a test, a document, a sample, vendored or generated.
func sourceFilter(landings []gitrepo.Landing) func(name string) bool {
	source := make(map[string]bool)
	var files []filekind.File
	for _, landing := range landings {
		for _, edit := range landing.Edits {
			for _, name := range []string{edit.OldPath, edit.Path} {
				if _, seen := source[name]; seen {
					continue
				}
				top, _, _ := strings.Cut(name, "/")
				source[name] = filekind.IsRuntime(name) && !filekind.IsDocument(name) && !slices.Contains(sampleDirs, top)
				files = append(files, filekind.File{Path: name})
			}
		}
	}
	excluded := filekind.Exclusions(files, nil)
	return func(name string) bool { return source[name] && excluded[name] == "" }
}

var (
	// notCode matches a comment, an import, or a line with only a closing word.
	notCode = lazily(`^(//|/\*|\*( |/|$)|#( |$)|-- |"""|#\s*(include|endif|else)|(import|from|package) |` +
		`(\w+ )?"[\w./-]+"$|\W*(else|end)\W*$)`)
	// prose matches the inside of a long comment: plain words, one after another.
	prose           = lazily(`^([\w'-]+[,.]? ){6}|^[^/]*\*/$`)
	trailingComment = lazily(`\s(//|# ).*$|/\*.*?\*/`)
)

// isCode guesses, for any language, whether a line can hold a defect.
func isCode(text string) bool {
	text = strings.TrimSpace(text)
	return strings.ContainsFunc(text, isWordChar) && !notCode().MatchString(text) && !prose().MatchString(text)
}

// codeOf returns what some lines say, without their comments and spaces.
func codeOf(texts []string) string {
	var code strings.Builder
	for _, text := range texts {
		if isCode(text) {
			code.WriteString(squeeze(trailingComment().ReplaceAllString(text, "")))
		}
	}
	return code.String()
}

// squeeze removes the spaces from a line.
func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// words returns the names and numbers in a line.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordChar(r) })
}

func isWordChar(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
