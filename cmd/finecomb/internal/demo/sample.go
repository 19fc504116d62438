package demo

import (
	_ "embed"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed sample.txtar
var sampleFiles []byte

// A sample is the repository under review. It is built in process, so that the
// user's git identity, hooks and signing play no part.
type sample struct {
	dir  string
	tree *git.Worktree
}

func newSample(dir string) (*sample, error) {
	repo, err := git.PlainInitWithOptions(dir, &git.PlainInitOptions{InitOptions: git.InitOptions{DefaultBranch: plumbing.Main}})
	if err != nil {
		return nil, err
	}
	s := &sample{dir: dir}
	s.tree, err = repo.Worktree()
	if err != nil {
		return nil, err
	}
	_, err = s.commit("base/", "Start the shop")
	return s, err
}

// switchTo checks a branch out, and creates it if create says so.
func (s *sample) switchTo(branch string, create bool) error {
	return s.tree.Checkout(&git.CheckoutOptions{Branch: plumbing.NewBranchReferenceName(branch), Create: create})
}

// embedded returns the embedded files under prefix, named from there.
func embedded(prefix string) []txtar.File {
	var files []txtar.File
	for _, file := range txtar.Parse(sampleFiles).Files {
		if name, ok := strings.CutPrefix(file.Name, prefix); ok {
			files = append(files, txtar.File{Name: name, Data: file.Data})
		}
	}
	return files
}

// write puts the embedded files under prefix in the working tree.
func (s *sample) write(prefix string) error {
	for _, file := range embedded(prefix) {
		path := filepath.Join(s.dir, file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, file.Data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// commit writes and commits the embedded files under prefix, and returns the commit.
func (s *sample) commit(prefix, message string) (string, error) {
	if err := s.write(prefix); err != nil {
		return "", err
	}
	for _, file := range embedded(prefix) {
		if _, err := s.tree.Add(file.Name); err != nil {
			return "", err
		}
	}
	return s.commitStaged(message)
}

// commitAll commits the whole working tree.
func (s *sample) commitAll(message string) error {
	if err := s.tree.AddWithOptions(&git.AddOptions{All: true}); err != nil {
		return err
	}
	_, err := s.commitStaged(message)
	return err
}

func (s *sample) commitStaged(message string) (string, error) {
	author := &object.Signature{Name: "finecomb demo", Email: "demo@example.com", When: time.Now()}
	id, err := s.tree.Commit(message, &git.CommitOptions{Author: author})
	return id.String(), err
}
