package gitrepo

import (
	"context"
	"strings"
)

// LocalOnly returns the sorted paths that a fresh checkout would lack or leave
// empty: what git ignores, and the submodules. An ignored directory is one path.
func (r *Repo) LocalOnly(ctx context.Context) ([]string, error) {
	out, err := r.git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").output(ctx)
	if err != nil {
		return nil, err
	}
	tree, err := r.Tree(ctx)
	if err != nil {
		return nil, err
	}
	paths, err := tree.Submodules(ctx)
	for _, path := range split(out, "\x00") {
		paths = append(paths, strings.TrimSuffix(path, "/"))
	}
	return sortedSet(paths), err
}
