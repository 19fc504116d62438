// Package projectrules reads two rules of a project: whether its commits need a
// sign-off, and what its Claude Code settings forbid an agent to do. It does no I/O.
package projectrules

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/internal/textfile"
)

// SignOffPaths returns the tracked files whose content [SignOff] needs, with
// those that are written for people first.
func SignOffPaths(tracked []string) []string {
	var guides, workflows []string
	for _, name := range tracked {
		switch dir, base := path.Split(name); dir {
		case "", ".github/", "docs/":
			if strings.HasPrefix(strings.ToUpper(base), "CONTRIBUTING") || name == "AGENTS.md" {
				guides = append(guides, name)
			}
		case ".github/workflows/":
			if ext := path.Ext(base); ext == ".yml" || ext == ".yaml" {
				workflows = append(workflows, name)
			}
		}
	}
	return append(guides, workflows...)
}

// mentionsSignOff lets the certificate's name wrap, even inside a quotation or a comment.
var mentionsSignOff = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[^\pL\pN_])DCO($|[^\pL\pN_])|Signed-off-by|` +
		`Developer(['’]?s)?[\s>#]+Certificate[\s>#]+of[\s>#]+Origin`)
})

// SignOff returns the file that asks commits for a Signed-off-by line, or "".
// contents holds the files of [SignOffPaths] that could be read.
func SignOff(tracked []string, contents map[string][]byte) string {
	for _, name := range []string{".github/dco.yml", ".github/dco.sh"} {
		if slices.Contains(tracked, name) {
			return name
		}
	}
	for _, name := range SignOffPaths(tracked) {
		if mentionsSignOff().MatchString(textfile.Lenient(contents[name])) {
			return name
		}
	}
	return ""
}
