package filekind

import (
	"path"
	"slices"
	"strings"
)

var (
	markupExtensions = []string{".md", ".mdx", ".rst", ".adoc"}
	// These are documentation only under docs/. Elsewhere they are as often data.
	docsOnlyExtensions = []string{".txt", ".png", ".jpg", ".gif", ".svg", ".pdf"}
	agentInstructions  = []string{"CLAUDE.md", "AGENTS.md", "GEMINI.md", "SKILL.md"}
	// An audit's manifests, prompts and invariants tell its workers what to do.
	auditInstructionDirs = []string{"docs/review/blocks/", "docs/review/prompts/"}
)

const auditInvariants = "docs/review/invariants.md"

// IsMarkup reports whether a file is Markdown, reStructuredText or AsciiDoc.
func IsMarkup(file string) bool {
	return hasExtension(file, markupExtensions)
}

// IsDocument reports whether a file is documentation: markup, a text file that
// no build reads, or a picture under docs/. A program there, such as conf.py, is code.
func IsDocument(file string) bool {
	isText := hasExtension(file, []string{".txt"}) && !isBuildInput(file)
	isPicture := hasExtension(file, []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".pdf"})
	return IsMarkup(file) || isText || isPicture && strings.HasPrefix(file, "docs/")
}

// isBuildInput spots the text files that CMake and pip read.
func isBuildInput(file string) bool {
	name := path.Base(file)
	return name == "CMakeLists.txt" || strings.Contains(file, "requirements") || strings.HasPrefix(name, "constraints")
}

// IsProse reports whether a file is a document that only people read: it is
// not code or test data, and it does not instruct an agent. Editing such a file
// leaves a task's reviews fresh.
//
// Stored fingerprints cover exactly the other files, so any change to this rule
// makes stored reviews stale.
func IsProse(file string) bool {
	readable := IsMarkup(file) || strings.HasPrefix(file, "docs/") && hasExtension(file, docsOnlyExtensions)
	return readable && !instructsAgents(file) && !inDirNamed(file, []string{"testdata"})
}

func instructsAgents(file string) bool {
	return slices.Contains(agentInstructions, path.Base(file)) ||
		strings.HasPrefix(file, ".") || // .claude/, .github/ and the like
		startsWithAny(file, auditInstructionDirs) ||
		file == auditInvariants
}
