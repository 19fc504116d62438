package gitrepo

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/internal/filename"
)

// Relative returns an absolute path inside the checkout as a slash path from
// its root. Anything else, such as a pattern, comes back as it is.
func (r *Repo) Relative(name string) string {
	if !filepath.IsAbs(name) {
		return name
	}
	// The caller may have reached the checkout through a symlink above it.
	for dir := filepath.Clean(name); ; dir = filepath.Dir(dir) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved == r.Root {
			rest, _ := filepath.Rel(dir, name)
			return filepath.ToSlash(rest)
		}
		if dir == filepath.Dir(dir) {
			return name
		}
	}
}

// Name is [Tree.Name] for when there is no tree at hand: it asks the disk
// whether space or a backslash is part of a file's real name.
func (r *Repo) Name(typed string) string {
	name := strings.TrimSpace(typed)
	if needsDisk(typed) {
		if _, err := os.Lstat(filepath.Join(r.Root, filename.Raw(typed))); err == nil && filepath.IsLocal(typed) && runtime.GOOS != "windows" {
			return path.Clean(typed)
		}
	}
	name = path.Clean(strings.ReplaceAll(r.Relative(name), `\`, "/"))
	if name == "." {
		return typed
	}
	return name
}

// needsDisk reports whether a typed name has space or a backslash that may be part of it.
func needsDisk(typed string) bool {
	return strings.TrimSpace(typed) != typed || strings.Contains(typed, `\`)
}

// Name returns the path that git would use for a path as people type it:
// absolute, after "./", with backslashes, with space around it, or in quotes as
// git and our pages show an odd one. The root is "".
func (t *Tree) Name(typed string) string {
	if typed == "" || t.Has(typed) {
		return typed
	}
	if raw, err := strconv.Unquote(typed); err == nil && t.Holds(filename.Spell(raw)) {
		return path.Clean(filename.Spell(raw))
	}
	name := path.Clean(t.relative(strings.TrimSpace(typed)))
	if !t.Holds(name) {
		name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	}
	if name == "." {
		return ""
	}
	return name
}

// RelativeAll is Relative for each of some names or patterns.
func (r *Repo) RelativeAll(names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		names[i] = r.Relative(name)
	}
	return names
}
