package gitrepo

import (
	"os"
	"path/filepath"
	"slices"
)

// indexReaders are the commands that only read the index. To expand a sparse
// one, git stores the trees of whatever is staged.
var indexReaders = []string{"ls-files", "status", "diff-files", "check-attr"}

// storesByReading reports whether c, which should only read, may store objects.
func (c command) storesByReading() bool {
	if c.repo == nil || !slices.Contains(indexReaders, c.args[0]) {
		return false
	}
	_, err := os.Stat(filepath.Join(c.repo.GitDir, "info", "sparse-checkout"))
	return err == nil
}

// storingIn returns the environment in which git reads r's objects, and stores new ones in dir.
func (r *Repo) storingIn(dir string) []string {
	// Quotes let the path hold the separator of this list.
	borrowed := `"` + escapePath.Replace(filepath.Join(r.CommonDir, "objects")) + `"`
	return []string{"GIT_OBJECT_DIRECTORY=" + dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + borrowed}
}
