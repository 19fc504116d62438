package state_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

// An importLine is one import of one file. Packages of this module are named by
// their directory, such as state/internal/audit.
type importLine struct {
	file     string
	importer string
	imported string
}

// What the audit shares with other workflows belongs in a package below them all.
func TestOnlyTheAuditImportsTheAudit(t *testing.T) {
	t.Parallel()
	const audit = "state/internal/audit"
	for _, line := range importsOf(t, audit) {
		if isWithin(line.importer, "state/internal") && !isWithin(line.importer, audit) {
			t.Errorf("%s imports %s; move what it needs out of the audit", line.file, line.imported)
		}
	}
}

// A workflow talks to the forge interface, so that it works with every forge.
func TestNoWorkflowImportsAForgeClient(t *testing.T) {
	t.Parallel()
	clients := []string{
		"github.com/google/go-github", "state/internal/forge/github",
		"gitlab.com/gitlab-org/api/client-go", "state/internal/forge/gitlab",
	}
	for _, client := range clients {
		for _, line := range importsOf(t, client) {
			if line.importer != "state" && !isWithin(line.importer, "state/internal/forge") {
				t.Errorf("%s imports %s; use state/internal/forge instead", line.file, line.imported)
			}
		}
	}
}

// importsOf returns every import of a package, or of one below it, in the whole
// module: tests and the files of other systems included.
func importsOf(t *testing.T, target string) []importLine {
	t.Helper()
	module := os.DirFS("..")
	var lines []importLine
	err := fs.WalkDir(module, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := file != "." && strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && (hidden || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if entry.IsDir() || path.Ext(file) != ".go" {
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), path.Join("..", file), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range parsed.Imports {
			imported := strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/finecomb/finecomb/")
			if isWithin(imported, target) {
				lines = append(lines, importLine{file: file, importer: path.Dir(file), imported: imported})
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(lines) == 0 {
		t.Errorf("nothing imports %s; if it has moved, give this test its new name", target)
	}
	return lines
}

func isWithin(pkg, root string) bool {
	return pkg == root || strings.HasPrefix(pkg, root+"/")
}
