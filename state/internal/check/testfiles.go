package check

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// This file admits the files that a verifier hands in, and holds a fix to them.

// A finding keeps its test, and a fixer's brief shows all of it.
const (
	maxTestFiles = 8
	maxTestBytes = 16 << 10
)

// newTests returns a request's files under git's names for them. It refuses
// any that is not a new test of the tree.
func (r *Runner) newTests(req op.ProveFinding, tree *gitrepo.Tree, defect Defect) ([]op.TestFile, error) {
	handed := req.Files
	req.Files = nil
	retry := again(req, req.Assignment, "files")
	if len(handed) == 0 {
		return nil, op.Refuse(op.CodeArgumentMissing, retry, "files is empty")
	}
	size := 0
	for _, file := range handed {
		size += len(file.Text)
	}
	if len(handed) > maxTestFiles || size > maxTestBytes {
		return nil, op.Refuse(op.CodeArgumentInvalid, retry,
			"files: %s of %d bytes in all, and the limit is %d files of %d bytes",
			plural.Count(len(handed), "file"), size, maxTestFiles, maxTestBytes)
	}
	var files []op.TestFile
	for _, file := range handed {
		file.Path = tree.Name(file.Path)
		if fault := placeFault(file.Path, tree, files); fault != "" {
			return nil, op.Refuse(op.CodeArgumentInvalid, retry, "files: %.200q %s", file.Path, fault)
		}
		files = append(files, file)
	}
	knownLanguage := func(file op.TestFile) bool { return declarations()[path.Ext(file.Path)] != nil }
	if len(testsIn(files).names) == 0 && slices.ContainsFunc(files, knownLanguage) {
		return nil, op.Refuse(op.CodeArgumentInvalid, retry,
			`files: no test is declared in %s. Write one as func TestX(t *testing.T), def test_x(), #[test] fn x() or test("x", ...)`,
			inert.Some(pathsOf(files)))
	}
	return files, MustNotClash(req, files, defect.OtherTests)
}

// MustNotClash refuses tests that one fixer could not add together with those of the other findings.
func MustNotClash(req op.ProveFinding, files, others []op.TestFile) error {
	req.Files = nil
	retry := again(req, req.Assignment, "files")
	for _, file := range files {
		for _, other := range others {
			if other == file {
				continue
			}
			if other.Path == file.Path {
				return op.Refuse(op.CodeArgumentInvalid, retry, "files: %q is the test of another finding; choose another name", file.Path)
			}
			if name := declaredTwice(file, other); name != "" {
				return op.Refuse(op.CodeArgumentInvalid, retry,
					"files: %s is declared in %q too, the test of another finding; choose another name", name, other.Path)
			}
		}
	}
	return nil
}

// declaredTwice returns a test of two Go files that would not compile together, or "".
func declaredTwice(a, b op.TestFile) string {
	if path.Ext(a.Path) != ".go" || path.Ext(b.Path) != ".go" || path.Dir(a.Path) != path.Dir(b.Path) {
		return ""
	}
	taken := declaredIn(b)
	for _, name := range declaredIn(a) {
		if slices.Contains(taken, name) {
			return name
		}
	}
	return ""
}

// placeFault says why no test may be added at a path, or returns "".
func placeFault(name string, tree *gitrepo.Tree, earlier []op.TestFile) string {
	switch {
	case path.IsAbs(name) || strings.HasPrefix(name+"/", "../"):
		return "leaves the tree"
	case tree.Holds(name):
		return "exists, and a proof only adds files; give the test a file of its own"
	case !plainPath().MatchString(name):
		return "is no plain path: each part must be letters, digits and _ . + -, and begin with a letter, a digit or _"
	case !filekind.IsTest(name):
		return "is no test by its path; name it like x_test.go, test_x.py or x.test.ts, or put it under tests/"
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if tree.Has(dir) {
			return "lies below " + inert.Name(dir) + ", which is a file, a link or a submodule"
		}
	}
	for _, other := range earlier {
		if strings.HasPrefix(name+"/", other.Path+"/") || strings.HasPrefix(other.Path, name+"/") {
			return "clashes with " + inert.Name(other.Path) + " of the same call"
		}
	}
	return ""
}

// writeTests writes files into a throwaway checkout. flag is os.O_EXCL or os.O_TRUNC.
func writeTests(dir string, files []op.TestFile, flag int) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if err := root.MkdirAll(path.Dir(file.Path), 0o777); err != nil {
			return err
		}
		out, err := root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|flag, 0o666)
		if err != nil {
			return err
		}
		_, err = out.WriteString(file.Text)
		if err := errors.Join(err, out.Close()); err != nil {
			return err
		}
	}
	return nil
}

// mustKeepTest refuses a fix that lacks the test which reproduced its finding,
// or that is to be judged by another check. A formatter may have moved white space.
func (r *Runner) mustKeepTest(ctx context.Context, req op.ProveFix, fix Fix) error {
	test := fix.Reproduction
	if _, exists := r.conf.Checks[test.Check]; exists && req.Check != test.Check {
		req.Check = test.Check
		return op.Refuse(op.CodeArgumentInvalid, again(req, req.Assignment, "check"),
			"%s was reproduced with the check %s, which must prove its fix too", req.ID, test.Check)
	}
	saved, err := r.filesAt(ctx, fix.Commit, pathsOf(test.Files))
	if err != nil {
		return err
	}
	for _, file := range test.Files {
		kept := func(other op.TestFile) bool {
			return other.Path == file.Path && withoutSpace(other.Text) == withoutSpace(file.Text)
		}
		if slices.ContainsFunc(saved, kept) {
			continue
		}
		step := again(req, req.Assignment, "test_files")
		step.Why = "Add that test to the fix as the brief and the finding have it; then call again. " +
			"If the test is wrong, record the fix without a proof, and say so."
		return op.Refuse(op.CodeTestNotKept, step, "%s was reproduced by %s, which the fix lacks or has changed", req.ID, inert.Name(file.Path))
	}
	return nil
}

func withoutSpace(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }), "")
}

// filesAt returns those of some files that a commit has.
func (r *Runner) filesAt(ctx context.Context, commit string, paths []string) ([]op.TestFile, error) {
	saved, err := r.Repo.FilesAt(ctx, commit, func(file string) bool { return slices.Contains(paths, file) })
	var files []op.TestFile
	for name, data := range saved {
		files = append(files, op.TestFile{Path: name, Text: string(data)})
	}
	return files, err
}
