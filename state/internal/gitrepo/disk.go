package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/finecomb/finecomb/state/internal/filename"
)

const (
	bufferSize = 64 << 10
	maxPath    = 32 << 10 // the most that any system allows
)

// A disk gives one goroutine access to the working tree without following
// symlinks. It remembers the directories it has checked, so it must be short-lived.
type disk struct {
	root string
	dirs map[string]error
	buf  []byte // for its user to read into
}

func (r *Repo) disk() *disk {
	return &disk{root: r.Root, dirs: map[string]error{"": nil}}
}

// parallel calls fn for 0 to n-1 on several goroutines, until one call fails.
func (r *Repo) parallel(ctx context.Context, n int, fn func(d *disk, i int) error) error {
	workers := min(n, runtime.GOMAXPROCS(0))
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range workers {
		group.Go(func() error {
			// Neighbours share directories, so a worker takes a run of them.
			d := r.disk()
			run := min(64, 1+n/(8*workers))
			for ctx.Err() == nil {
				end := int(taken.Add(int64(run)))
				for i := end - run; i < min(end, n); i++ {
					if err := fn(d, i); err != nil {
						return err
					}
				}
				if end >= n {
					return nil
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// inWorktree reports whether a slash-separated path lies under the root and outside .git.
func inWorktree(name string) bool {
	if len(name) > maxPath || !filepath.IsLocal(name) || filepath.ToSlash(name) != name || strings.Contains(name, "\x00") {
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if runtime.GOOS == "windows" { // which has other names for the same directory
			part = strings.Replace(strings.ToLower(strings.TrimRight(part, ". ")), "git~1", ".git", 1)
		}
		if strings.EqualFold(part, ".git") {
			return false
		}
	}
	return true
}

func (d *disk) abs(name string) string {
	return d.root + string(filepath.Separator) + filepath.FromSlash(filename.Raw(name))
}

// find describes a file. It fails with ErrNotText if a symlink leads to it, and
// with fs.ErrNotExist if it is missing or a directory has taken its place.
func (d *disk) find(name string) (fs.FileInfo, error) {
	if !inWorktree(name) {
		return nil, fs.ErrNotExist
	}
	if err := d.checkDir(parent(name)); err != nil {
		return nil, err
	}
	info, err := d.lstat(name)
	if err == nil && info.IsDir() {
		return nil, fs.ErrNotExist
	}
	return info, err
}

// lstat is os.Lstat under the root. An index from another system can hold
// names that are too long to exist on this one.
func (d *disk) lstat(name string) (fs.FileInfo, error) {
	info, err := os.Lstat(d.abs(name))
	if errors.Is(err, syscall.ENAMETOOLONG) {
		return nil, fs.ErrNotExist
	}
	return info, err
}

// parent is path.Dir without the cleaning, which could hide a symlink.
func parent(name string) string {
	return name[:max(0, strings.LastIndexByte(name, '/'))]
}

// checkDir fails unless dir and all its parents are real directories.
func (d *disk) checkDir(dir string) (err error) {
	if err, checked := d.dirs[dir]; checked {
		return err
	}
	defer func() { d.dirs[dir] = err }()
	if err := d.checkDir(parent(dir)); err != nil {
		return err
	}
	switch info, err := d.lstat(dir); {
	case err != nil || info.IsDir():
		return err
	case info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0: // a Windows junction is irregular
		return fmt.Errorf("%w: %s is a symlink", ErrNotText, dir)
	}
	return fs.ErrNotExist
}

// checkRegular fails unless name is a regular file that no symlink leads to.
func (d *disk) checkRegular(name string) error {
	info, err := d.find(name)
	if err == nil && !info.Mode().IsRegular() {
		return ErrNotText
	}
	return err
}

// open opens what was found to be a regular file, provided it still is one,
// and returns its size.
func (d *disk) open(name string) (*os.File, int64, error) {
	file, err := os.OpenFile(d.abs(name), openFlags, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = ErrNotText
	}
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// noFile reports whether err means that there is no file to read at a path, as
// opposed to one that could not be read.
func noFile(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrNotText)
}
