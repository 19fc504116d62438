package gitrepo

import (
	"context"
	"io/fs"

	"github.com/finecomb/finecomb/state/internal/sourcetext"
)

// WorkingText returns a file of the checkout as it is shown, whether git tracks
// it or not. It fails with ErrNotText for a binary file, and if a symlink leads to it.
func (r *Repo) WorkingText(ctx context.Context, path string) (sourcetext.Text, error) {
	if !fs.ValidPath(path) {
		return sourcetext.Text{}, fs.ErrNotExist
	}
	data, err := r.disk().readRegular(path, 0)
	if err != nil {
		return sourcetext.Text{}, err
	}
	return (&Tree{repo: r}).textOf(ctx, path, data)
}
