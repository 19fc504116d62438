package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// The umask narrows these.
const (
	newFileMode = 0o666
	newDirMode  = 0o777
)

// A Disk reads the record's files and makes every change to the file system.
type Disk interface {
	Open(name string) (io.ReadCloser, error)
	// Create opens a file that must not exist yet. A zero mode stands for the default.
	Create(name string, mode fs.FileMode) (File, error)
	Rename(from, to string) error
	Link(from, to string) error
	Remove(name string) error
	Mkdir(name string) error
	SyncDir(name string) error
}

// A File is a new file on a Disk.
type File = interface {
	io.WriteCloser
	Sync() error
}

type diskKey struct{}

// WithDisk returns a context whose transactions, on any store, run on d. It
// lets a test fail each file operation of a whole call.
func WithDisk(ctx context.Context, d Disk) context.Context {
	return context.WithValue(ctx, diskKey{}, d)
}

// on returns the store as ctx would have it.
func (s *Store) on(ctx context.Context) *Store {
	d, ok := ctx.Value(diskKey{}).(Disk)
	if !ok {
		return s
	}
	other := *s
	other.disk = d
	other.memory = nil // so that every read reaches d
	return &other
}

type osDisk struct{}

func (osDisk) Open(name string) (io.ReadCloser, error) { return os.Open(name) }
func (osDisk) Link(from, to string) error              { return os.Link(from, to) }
func (osDisk) Remove(name string) error                { return os.Remove(name) }
func (osDisk) Mkdir(name string) error                 { return os.Mkdir(name, newDirMode) }

// Rename tries once. [Store.replace] waits for a file that is in use, since it must compare that anew each time.
func (osDisk) Rename(from, to string) error { return os.Rename(from, to) } //nolint:forbidigo // see above

func (osDisk) Create(name string, mode fs.FileMode) (File, error) {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, cmp.Or(mode, newFileMode))
	if err == nil && mode != 0 {
		// This only gives back what the umask took, and some mounts refuse it.
		_ = f.Chmod(mode)
	}
	return f, err
}

func (osDisk) SyncDir(name string) error {
	if runtime.GOOS == "windows" { // cannot flush a directory opened for reading
		return nil
	}
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	defer dir.Close()

	err = dir.Sync()
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil // the file system has no such operation
	}
	return err
}

// create writes and syncs a file that must not exist yet.
func (s *Store) create(name string, v version) error {
	f, err := s.disk.Create(name, v.Mode)
	if err != nil {
		return err
	}
	if _, err = f.Write(v.Data); err == nil {
		if !v.modified.IsZero() {
			_ = os.Chtimes(name, time.Time{}, v.modified) // without it, an undo is more wary
		}
		err = f.Sync()
	}
	return cmp.Or(err, f.Close())
}

// makeDirs is [os.MkdirAll], with each new directory synced into its parent.
func (s *Store) makeDirs(dir string) error {
	dir = filepath.Clean(dir)
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := s.makeDirs(parent); err != nil {
		return err
	}
	if err := s.disk.Mkdir(dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return s.disk.SyncDir(parent)
}

// pruneDirs removes the empty directories above a clean path. It stops quietly
// at the first that stays: an empty directory harms nobody.
func (s *Store) pruneDirs(name string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		info, err := s.stat(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil || !info.IsDir() || s.disk.Remove(s.abs(dir)) != nil {
			return
		}
	}
}

func isAbsent(name string) bool {
	_, err := os.Lstat(name)
	return errors.Is(err, fs.ErrNotExist)
}

// modified returns a file's modification time in nanoseconds, or 0.
func modified(name string) int64 {
	info, err := os.Lstat(name)
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}
