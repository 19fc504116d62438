package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"unicode/utf8"

	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/internal/forge/github"
	"github.com/finecomb/finecomb/state/internal/forge/gitlab"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/store"
	"github.com/finecomb/finecomb/state/internal/textfile"
	"github.com/finecomb/finecomb/state/internal/untracked"
)

// This file serves the commands that set up a host and examine it.

// GitVersion returns the version of the git program. It is an error if that is
// missing or too old.
func GitVersion(ctx context.Context) (string, error) { return gitrepo.Version(ctx) }

// GitHubVariables lists the environment variables that say where GitHub is and
// hold its token.
func GitHubVariables() []string { return github.Variables() }

// ForgeVariables is [GitHubVariables] for every forge.
func ForgeVariables() []string { return append(github.Variables(), gitlab.Variables()...) }

// CheckConfig reports what is wrong with .finecomb/config.json, if anything.
func (w *Workspace) CheckConfig() error {
	_, err := config.Load(w.Root())
	return err
}

// A TextFile is a file of the checkout, whatever its encoding and line ends.
type TextFile struct {
	Path string
	// Text has LF line ends. It is empty if there is no file.
	Text string
	// UTF16 says that the file is saved so.
	UTF16 bool
	// ByConnect says that connect is known to have written just this text: in this clone, or in the first release.
	ByConnect bool
}

// ReadText reads a file. It follows only links that stay in the checkout.
func (w *Workspace) ReadText(ctx context.Context, name string) (file TextFile, err error) {
	err = w.store.View(ctx, func(tx *store.Tx) error {
		file, _, err = w.readText(tx, name)
		return err
	})
	return file, err
}

// EditTexts replaces each file by what edit makes of it, and removes it if that
// is nothing. It changes all or none, and returns those that it changed. They
// are saved as UTF-8, with the line ends and the byte order mark that they had.
// Reviews leave out an untracked host file that holds only what was written this way.
func (w *Workspace) EditTexts(ctx context.Context, names []string, edit func(TextFile) (string, error)) (changed []string, err error) {
	err = w.store.Update(ctx, func(tx *store.Tx) error {
		changed = nil
		for _, name := range names {
			file, old, err := w.readText(tx, name)
			if err != nil {
				return err
			}
			text, err := edit(file)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			if text != file.Text {
				changed = append(changed, name)
				w.writeText(tx, name, text, old)
				if err := w.rememberHostFile(name, text, old); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return changed, err
}

// rememberHostFile lets reviews leave out a file in which nobody else has written anything.
func (w *Workspace) rememberHostFile(name, text string, old []byte) error {
	path := w.followLinks(name)
	whollyOurs := len(old) == 0 || untracked.WrittenByConnect(w.repo, path, old)
	if text == "" || !whollyOurs {
		return nil
	}
	return untracked.RememberHostFile(w.repo, path, []byte(text))
}

func (w *Workspace) readText(tx *store.Tx, name string) (TextFile, []byte, error) {
	data, err := tx.Read(w.followLinks(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return TextFile{}, nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return TextFile{}, nil, fmt.Errorf("%s: %w", name, err)
	}
	wide := !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0
	byConnect := untracked.WrittenByConnect(w.repo, name, []byte(text))
	return TextFile{Path: name, Text: text, UTF16: wide, ByConnect: byConnect}, data, nil
}

func (w *Workspace) writeText(tx *store.Tx, name, text string, old []byte) {
	const mark = "\ufeff"
	info, err := os.Lstat(filepath.Join(w.Root(), name))
	if linked := err == nil && info.Mode()&fs.ModeSymlink != 0; text == "" && !linked {
		tx.Remove(w.followLinks(name))
		return
	}
	data := textfile.Encode(text, old)
	if bytes.HasPrefix(old, []byte(mark)) {
		data = append([]byte(mark), data...)
	}
	tx.Write(w.followLinks(name), data)
}

// followLinks resolves the part of a path that exists. A link that leads out of
// the checkout stays, for the store to refuse.
func (w *Workspace) followLinks(name string) string {
	target, err := filepath.EvalSymlinks(filepath.Join(w.Root(), name))
	if dir := path.Dir(name); err != nil && dir != "." {
		return path.Join(w.followLinks(dir), path.Base(name))
	}
	if rel, err := filepath.Rel(w.Root(), target); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return name
}
