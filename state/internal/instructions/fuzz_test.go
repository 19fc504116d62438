package instructions

import (
	"slices"
	"strings"
	"testing"
)

// A rule file has the same scope and imports with CRLF and a byte order mark, and imports only what it names.
func FuzzRuleFile(f *testing.F) {
	f.Add("---\nglobs: *.ts, src/*.{a,b}\npaths:\n  - \"x/**\" # why\nalwaysApply: true\n---\nSee @docs/a\\ b.md, not `@c.md`.\n")
	f.Add("- **@a.md**\n\n\t@b.md\n\n<!-- @c.md -->\n```\n@d.md")
	f.Fuzz(func(t *testing.T, written string) {
		read := func(saved string) (scope, imports []string) {
			front, body := splitFrontMatter(decode([]byte(saved)).text)
			return slices.Concat(front.list("globs"), front.list("paths"), front.list("alwaysApply")), mentions(body)
		}
		scope, imports := read(written)
		if slices.Contains(scope, "") {
			t.Fatalf("the scope %q has an empty pattern", scope)
		}
		if strings.ContainsAny(written, "\r\x00\ufeff\ufffd") {
			return // it is not a clean file to compare with
		}
		if len(imports) > strings.Count(written, "@") {
			t.Fatalf("it imports %q", imports)
		}
		otherScope, otherImports := read("\ufeff" + strings.ReplaceAll(written, "\n", "\r\n"))
		if !slices.Equal(scope, otherScope) || !slices.Equal(imports, otherImports) {
			t.Fatalf("read as %q and %q, but from Windows as %q and %q", scope, imports, otherScope, otherImports)
		}
	})
}
