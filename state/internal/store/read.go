package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
)

// compareSize is how much of a file is compared at a time.
const compareSize = 64 << 10

var errNotRegular = errors.New("not a regular file")

// isUnusable reports whether err is about what stands at a path, not about the disk.
func isUnusable(err error) bool {
	return errors.Is(err, ErrUnsafePath) || errors.Is(err, ErrTooLarge) || errors.Is(err, errNotRegular)
}

// A version is the state of one file. The zero version is an absent file.
type version struct {
	Exists bool        `json:"exists"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	Data   []byte      `json:"data,omitempty"`

	modified time.Time // if set, the time to give a file that is made of it
}

func (v version) sameContent(w version) bool {
	return v.Exists == w.Exists && bytes.Equal(v.Data, w.Data)
}

// load reads the current version of the file at a clean path.
func (s *Store) load(name string) (version, error) {
	asked := time.Now()
	info, err := s.stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.memory.expect(name, version{})
		return version{}, nil
	case err != nil:
		return version{}, err
	case !info.Mode().IsRegular():
		return version{}, fmt.Errorf("%s: %w", name, errNotRegular)
	case info.Size() > maxFileSize:
		return version{}, tooLarge(name)
	}
	known, certain := s.memory.recall(name, info)
	if certain {
		return known, nil
	}
	// Comparing costs no memory, and callers go on sharing one copy.
	if known.Exists && int64(len(known.Data)) == info.Size() {
		if same, _ := s.holds(name, known, make([]byte, compareSize)); same {
			s.memory.keep(name, info, asked, known)
			return known, nil
		}
	}

	f, err := s.disk.Open(s.abs(name))
	if errors.Is(err, fs.ErrNotExist) { // an editor is replacing it
		return version{}, nil
	} else if err != nil {
		return version{}, err
	}
	defer f.Close()

	buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(f, maxFileSize+1)); err != nil {
		return version{}, err
	}
	if buf.Len() > maxFileSize {
		return version{}, tooLarge(name)
	}
	v := version{Exists: true, Mode: info.Mode().Perm(), Data: buf.Bytes()}
	s.memory.keep(name, info, asked, v)
	return v, nil
}

// holds reports whether version v is at a clean path, reading through buf.
func (s *Store) holds(name string, v version, buf []byte) (bool, error) {
	info, err := s.stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return !v.Exists, nil
	}
	if err != nil || !v.Exists || !info.Mode().IsRegular() || info.Mode().Perm() != v.Mode {
		return false, err
	}
	if known, certain := s.memory.recall(name, info); certain {
		return known.sameContent(v), nil
	}
	f, err := s.disk.Open(s.abs(name))
	if err != nil {
		return false, err
	}
	defer f.Close()

	for rest, same := v.Data, true; same; {
		n, err := f.Read(buf)
		rest, same = bytes.CutPrefix(rest, buf[:n])
		if errors.Is(err, io.EOF) {
			return same && len(rest) == 0, nil
		} else if err != nil {
			return false, err
		}
	}
	return false, nil
}

// isFile reports whether a regular file is at a clean path.
func (s *Store) isFile(name string) (bool, error) {
	info, err := s.stat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrUnsafePath) {
		return false, nil
	}
	return err == nil && info.Mode().IsRegular(), err
}

// list returns the sorted names of the regular files in a clean directory.
func (s *Store) list(dir string) ([]string, error) {
	info, err := s.stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s: not a directory", dir)
	}

	entries, err := os.ReadDir(s.abs(dir))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		// A linked worktree's .git is a regular file.
		if e.Type().IsRegular() && !strings.HasPrefix(e.Name(), tempPrefix) && !isDotGit(e.Name()) {
			names = append(names, e.Name())
		}
	}
	return names, nil
}

func tooLarge(name string) error {
	return fmt.Errorf("%s: %w", name, ErrTooLarge)
}
