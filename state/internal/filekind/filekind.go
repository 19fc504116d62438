// Package filekind says what kind of file a path is, for every workflow. It
// does no I/O. Paths are relative to the repository's root, with slashes.
//
// It answers three sorts of question:
//   - What is the file for? [IsTest], [IsDocument], [IsUI], [IsRuntime] and
//     [IsLock] go by the name alone.
//   - Should anybody have to read it? [Classify] and [Exclusions] also look at
//     the start of the file, to find vendored and generated files.
//   - What does it belong with? [Places] puts a test with the code that it tests.
//
// Two stored digests depend on these rules, and tests pin both: a task's source
// fingerprint on [IsProse], and the id of an audit's plan on [Classify],
// [Places] and [IsMarkup].
package filekind

import (
	"path"
	"slices"
	"strings"
)

var (
	lockFiles = []string{
		"go.sum", "go.work.sum", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml",
		"bun.lock", "bun.lockb", "deno.lock", "Cargo.lock", "Gemfile.lock", "composer.lock", "poetry.lock",
		"uv.lock", "pdm.lock", "Pipfile.lock", "Podfile.lock", "Package.resolved", "pubspec.lock", "mix.lock",
		"flake.lock", "packages.lock.json", "gradle.lockfile", ".terraform.lock.hcl",
	}
	uiExtensions     = []string{".tsx", ".jsx", ".vue", ".svelte", ".css", ".scss", ".html"}
	sourceExtensions = []string{
		".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte", ".py", ".go", ".rb",
		".java", ".cs", ".rs", ".kt", ".kts", ".swift", ".php", ".c", ".h", ".cc", ".cpp", ".hpp", ".m", ".mm",
		".scala", ".ex", ".exs", ".erl", ".dart", ".lua", ".sql", ".sh",
	}
)

// scriptExtensions are those of programs that do not make a change count as runtime code.
var scriptExtensions = []string{".ps1", ".psm1", ".bat", ".cmd", ".bash", ".zsh", ".pl", ".vb", ".vbs", ".ipynb"}

// IsProgram reports whether a file is, by its name, source code of any kind.
func IsProgram(file string) bool {
	return hasExtension(file, sourceExtensions) || hasExtension(file, scriptExtensions) || IsUI(file)
}

// IsLock reports whether a file is a package manager's lock file.
func IsLock(file string) bool {
	return slices.Contains(lockFiles, path.Base(file))
}

// IsUI reports whether a file is a component, a page or a style sheet.
func IsUI(file string) bool {
	return hasExtension(file, uiExtensions)
}

// IsRuntime reports whether a file is source code that runs outside tests.
func IsRuntime(file string) bool {
	return hasExtension(file, sourceExtensions) && !IsTest(file)
}

// hasExtension reports whether file has one of the extensions, in any case.
func hasExtension(file string, extensions []string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(file)))
}

// inDirNamed reports whether any directory above file has one of the names.
func inDirNamed(file string, names []string) bool {
	dir, _ := path.Split(file)
	for name := range strings.SplitSeq(dir, "/") {
		if slices.Contains(names, name) {
			return true
		}
	}
	return false
}

// suffixIn returns the first of the suffixes that s ends with, or "".
func suffixIn(suffixes []string, s string) string {
	for _, suffix := range suffixes {
		if strings.HasSuffix(s, suffix) {
			return suffix
		}
	}
	return ""
}

func startsWithAny(s string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
