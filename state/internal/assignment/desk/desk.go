// Package desk is a worker's access to the code: it serves source against
// receipts, searches it, and checks what the worker cites.
package desk

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// frame is the room kept for a page's first and last lines and the protocol's envelope.
const frame = 700

// shellOutput is where agents' shell tools start to cut what a command prints.
// A page that was cut there would count as read all the same.
const shellOutput = 29000

// Budget is how many encoded bytes of source or brief fit in a result.
func Budget(pageBytes int) int {
	if pageBytes <= op.DefaultPageBytes {
		pageBytes = min(pageBytes, shellOutput)
	}
	return pageBytes - frame
}

// A Desk serves one assignment. It changes the assignment's receipts, and the
// caller saves them.
type Desk struct {
	Repo *gitrepo.Repo
	// Tree lists the checkout, which a page of the reading list does not need.
	Tree       func(context.Context) (*gitrepo.Tree, error)
	Assignment *assignment.Assignment
	PageBytes  int
	// Hidden, if set, accepts the paths that a search of everything leaves out.
	Hidden func(path string) bool
}

// head returns a tracked file's name and its lines in the working tree.
func (d Desk) head(ctx context.Context, typed string) (string, []string, error) {
	tree, err := d.Tree(ctx)
	if err != nil {
		return "", nil, err
	}
	name := tree.Name(typed)
	text, err := tree.Text(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return name, nil, op.Refuse(op.CodeSourceUnknown, d.search(), "%q is not a tracked file%s", typed, hint(ctx, tree, name))
	case errors.Is(err, gitrepo.ErrNotText):
		return name, nil, op.Refuse(op.CodeSourceNotText, d.search(), "%q is a binary file or a link, and has no lines to serve", name)
	}
	return name, text.Lines, err
}

// base returns the list's entry for a changed file, and its lines before the change.
func (d Desk) base(ctx context.Context, typed string) (*assignment.Source, []string, error) {
	tree, err := d.Tree(ctx)
	if err != nil {
		return nil, nil, err
	}
	s := d.Assignment.Source(tree.Name(typed))
	if s == nil || s.Base == nil || s.Base.Blob == "" {
		fix := d.Assignment.Step(op.ReadSource{Assignment: d.Assignment.ID, Path: typed}, "Read the file as it is now.")
		return nil, nil, op.Refuse(op.CodeSourceUnknown, fix, "%q has no earlier side in this assignment", typed)
	}
	texts, err := d.texts(ctx, s.Base.Blob)
	return s, texts[s.Base.Blob], err
}

// texts returns frozen contents, or refuses if git has lost one.
func (d Desk) texts(ctx context.Context, ids ...string) (assignment.Texts, error) {
	texts, err := Texts(ctx, d.Repo, d.Assignment.Files, ids)
	if errors.Is(err, assignment.ErrContentGone) {
		return nil, d.gone(err)
	}
	return texts, err
}

// Texts returns the lines of some blobs of a reading list, or assignment.ErrContentGone.
func Texts(ctx context.Context, repo *gitrepo.Repo, files []assignment.Source, ids []string) (assignment.Texts, error) {
	blobs, err := repo.Blobs(ctx, ids)
	if err != nil {
		return nil, err
	}
	forms := assignment.FormsOf(files)
	texts := assignment.Texts{}
	for _, id := range ids {
		data, ok := blobs[id]
		if !ok {
			return nil, assignment.ErrContentGone
		}
		texts[id] = forms[id].Lines(data)
	}
	return texts, nil
}

func (d Desk) gone(err error) error {
	a := d.Assignment
	restart := op.PromptForRole{Role: a.Role, Block: a.Subject(), Run: a.Run, Lens: a.Lens, Scope: a.Scope, Restart: true}
	return op.Refuse(op.CodeSourceGone, op.Do(restart, "Freeze the reading list again."), "%v", err)
}

func (d Desk) search() op.Step {
	return d.Assignment.Step(op.SearchSource{Assignment: d.Assignment.ID}, "Find the file by something in it.", "pattern")
}

// hint says why a name is not tracked, or suggests a file with the same base name.
func hint(ctx context.Context, tree *gitrepo.Tree, name string) string {
	submodules, _ := tree.Submodules(ctx) // the refusal stands without it
	for _, dir := range submodules {
		if strings.HasPrefix(name+"/", dir+"/") {
			return "; " + dir + " is a submodule, which is reviewed on its own"
		}
	}
	for _, other := range tree.Paths() {
		if path.Base(other) == path.Base(name) {
			return "; paths start at the repository's root, as in " + other
		}
	}
	return ""
}
