package filekind

import "strings"

// builtFromMarkup are the directories whose markup a build turns into pages, or a program loads.
var builtFromMarkup = []string{"src", "pages", "prompts", "templates"}

// IsOnlyRead reports whether a file is prose that no build or program reads. It
// narrows [IsProse], which takes docs/requirements.txt for prose, and MDX, which
// holds code. Editing such a file leaves a task's reviews fresh.
//
// Stored fingerprints cover exactly the other files. To change this rule, add
// another beside it; see the source rules of package task.
func IsOnlyRead(file string) bool {
	switch {
	case !IsProse(file), hasExtension(file, []string{".mdx"}):
		return false
	case hasExtension(file, []string{".txt"}):
		return !isBuildInput(file)
	}
	return strings.HasPrefix(file, "docs/") || !inDirNamed(file, builtFromMarkup)
}
