package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

// This file reads from a clone that may be partial, and so lack some contents.

// fetching calls read. If the clone lacks content for it, it fetches the files
// that differ between two commits, and calls it again.
func (e *Engine) fetching(ctx context.Context, base, tip string, read func() error) error {
	err := read()
	if !errors.Is(err, gitrepo.ErrMissingContent) {
		return err
	}
	if err := e.Repo.FetchContent(ctx, base, tip); err != nil {
		return fmt.Errorf("%w, and could not be fetched: %w", gitrepo.ErrMissingContent, err)
	}
	return read()
}

// patches compares two commits.
func (e *Engine) patches(ctx context.Context, base, tip string) (patches []gitrepo.Patch, err error) {
	if base == tip {
		return nil, nil
	}
	err = e.fetching(ctx, base, tip, func() error {
		patches, err = e.Repo.Patches(ctx, base, tip)
		return err
	})
	return patches, err
}

// filesAt returns some files of a commit. have, unless empty, is a commit whose contents are here.
func (e *Engine) filesAt(ctx context.Context, have, commit string, keep func(string) bool) (files map[string][]byte, err error) {
	err = e.fetching(ctx, have, commit, func() error {
		files, err = e.Repo.FilesAt(ctx, commit, keep)
		return err
	})
	return files, err
}
