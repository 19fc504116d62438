package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/robustio"
)

// A change is one file's part in a commit. Its exported fields are what the
// intent keeps, which is enough to undo it.
type change struct {
	Path   string  `json:"path"`
	Before version `json:"before"`
	// After is the digest of after, and Staged the modification time of its
	// staged file, which a rename keeps. Both are set once there is an intent.
	After  string `json:"after"`
	Staged int64  `json:"staged,omitempty"`
	// Linked says that the content of Before is not in the intent, but at keptPath.
	Linked bool `json:"linked,omitempty"`
	after  version
}

const stagedPrefix = "staged"

// stagedPath names the file in which the i-th change waits. While that is
// there, the change has not been made.
func (s *Store) stagedPath(i int) string {
	return filepath.Join(s.scratch, stagedPrefix+"-"+strconv.Itoa(i))
}

// keptPath names a hard link to the file that the i-th change replaces.
func (s *Store) keptPath(i int) string { return s.stagedPath(i) + "-old" }

// reached reports whether the i-th change may have been made.
func (s *Store) reached(i int) bool { return isAbsent(s.stagedPath(i)) }

// tempPath names the file beside the i-th change's own.
func tempPath(i int, c change) string {
	return path.Join(path.Dir(c.Path), tempPrefix+strconv.Itoa(i))
}

// commit makes all of the changes or none. It calls verify after the slow work
// of staging, to leave an editor the least time to slip a write in.
func (s *Store) commit(changes []change, verify func() error) error {
	if err := s.stage(changes); err != nil {
		return errors.Join(err, s.clearStage())
	}
	if err := s.apply(changes, verify); err != nil {
		return errors.Join(err, s.abort(changes))
	}
	_ = s.clearStage() // the next commit tries again
	return nil
}

// stage writes each new version to the scratch directory, so that a full disk
// stops a commit before the record is touched. A removal gets an empty file.
func (s *Store) stage(changes []change) error {
	if err := s.clearStage(); err != nil {
		return err
	}
	for i, c := range changes {
		if err := s.create(s.stagedPath(i), c.after); err != nil {
			return fmt.Errorf("write %s: %w", c.Path, err)
		}
	}
	return nil
}

func (s *Store) clearStage() error {
	entries, err := os.ReadDir(s.scratch)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), stagedPrefix) {
			err = errors.Join(err, s.disk.Remove(filepath.Join(s.scratch, e.Name())))
		}
	}
	return err
}

// apply moves the staged changes into the checkout.
func (s *Store) apply(changes []change, verify func() error) error {
	// One rename into a directory that is there already is atomic by itself.
	if len(changes) > 1 || isAbsent(s.abs(path.Dir(changes[0].Path))) {
		if err := s.saveIntent(changes); err != nil {
			return err
		}
	}
	for _, c := range changes {
		if err := s.makeRoom(c.Path, c.after); err != nil {
			return err
		}
	}
	if err := verify(); err != nil {
		return err
	}
	// A rename that fails may be waited for. What was verified is then old news, so each later file is compared again.
	fresh := true
	for i, c := range changes {
		if fresh && c.after.Exists {
			fresh = s.disk.Rename(s.stagedPath(i), s.abs(c.Path)) == nil
			if fresh {
				continue
			}
		}
		if err := s.installInSteps(changes, i); err != nil {
			return fmt.Errorf("write %s: %w", c.Path, err)
		}
	}
	if err := s.settle(changes); err != nil {
		return err
	}
	return s.dropIntent()
}

// makeRoom makes the directories that version v of name needs.
func (s *Store) makeRoom(name string, v version) error {
	if !v.Exists {
		return nil
	}
	// A symlink may have appeared since the transaction looked.
	_, err := s.stat(name)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = s.makeDirs(s.abs(path.Dir(name)))
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}

// installInSteps makes the i-th change where one rename will not do: it is a removal,
// a file is in use, or the scratch directory is on another file system.
// The first step gives up the staged file.
func (s *Store) installInSteps(changes []change, i int) error {
	c := changes[i]
	if err := s.saveIntent(changes); err != nil {
		return err
	}
	if err := s.disk.Remove(s.stagedPath(i)); err != nil {
		return err
	}
	if err := s.disk.SyncDir(s.scratch); err != nil {
		return err
	}
	c.after.modified = time.Unix(0, changes[i].Staged)
	return s.replace(c.Path, tempPath(i, c), c.Before.digest(), c.after)
}

// replace atomically turns name into version v, by way of the file temp beside
// it. It fails with [ErrConflict] unless what it replaces has the given digest.
func (s *Store) replace(name, temp, digest string, v version) error {
	if v.Exists {
		if err := s.create(s.abs(temp), v); err != nil {
			return err
		}
	}
	// Windows refuses while another program has the file open. That may be an
	// editor that is saving it, so each try compares anew.
	deadline := time.Now().Add(inUseTimeout)
	for {
		err := s.swap(name, temp, digest, v)
		if !v.Exists || !robustio.IsEphemeralError(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(inUsePause)
	}
}

// A file that is in use is tried again after inUsePause, for inUseTimeout in all.
const (
	inUsePause   = 20 * time.Millisecond
	inUseTimeout = 2 * time.Second
)

// swap is one try of replace, once temp is written.
func (s *Store) swap(name, temp, digest string, v version) error {
	switch now, err := s.load(name); {
	case err != nil:
		return err
	case now.digest() != digest:
		return conflict(name, nil)
	case v.Exists:
		return s.disk.Rename(s.abs(temp), s.abs(name))
	}
	return s.disk.Remove(s.abs(name))
}

// settle syncs the directories of the changes and removes those left empty.
func (s *Store) settle(changes []change) error {
	synced := map[string]bool{}
	for _, c := range changes {
		dir := path.Dir(c.Path)
		if synced[dir] {
			continue
		}
		synced[dir] = true
		info, err := s.stat(dir)
		if err == nil && info.IsDir() {
			err = s.disk.SyncDir(s.abs(dir))
		}
		// An undo may find the directory gone or replaced.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrUnsafePath) {
			return err
		}
	}
	for _, c := range changes {
		if !c.Before.Exists || !c.after.Exists {
			s.pruneDirs(c.Path)
		}
	}
	return nil
}
