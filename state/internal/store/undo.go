package store

import (
	"errors"
	"fmt"
	"path"
)

// A fate is what has become of one change of an unfinished transaction.
type fate int

const (
	unmade  fate = iota // the file is as it was before
	made                // it is the very file that the transaction put there
	alike               // it has the new content, but somebody may have rewritten it
	foreign             // somebody has changed it since, and it is theirs
)

func (s *Store) fateOf(i int, c change) (fate, error) {
	now, err := s.load(c.Path)
	switch {
	case isUnusable(err):
		return foreign, nil
	case err != nil:
		return foreign, err
	case now.sameContent(c.Before):
		return unmade, nil
	case !s.reached(i), now.digest() != c.After, !now.Exists && s.isBelowFile(c.Path):
		return foreign, nil
	case now.Exists && c.Staged != 0 && modified(s.abs(c.Path)) != c.Staged:
		return alike, nil
	}
	return made, nil
}

// isBelowFile reports whether a file stands where name needs a directory.
func (s *Store) isBelowFile(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := s.stat(dir); err == nil {
			return !info.IsDir()
		}
	}
	return false
}

// survey returns the numbers of the changes that an undo may revert, and
// whether the transaction got as far as making all of them.
func (s *Store) survey(changes []change) (ours []int, finished bool, err error) {
	fates := map[fate][]int{}
	finished = true
	for i, c := range changes {
		f, err := s.fateOf(i, c)
		if err != nil {
			return nil, false, err
		}
		fates[f] = append(fates[f], i)
		finished = finished && f != unmade && s.reached(i)
	}
	// A copy of the checkout changes files' times and nothing else. If contents
	// have changed too, git may have checked out a file that only looks like ours.
	if len(fates[foreign]) > 0 {
		return fates[made], finished, nil
	}
	return append(fates[made], fates[alike]...), finished, nil
}

// leftover returns the changes of a transaction that crashed, and the numbers
// of those to revert. One that had made all its changes stands, since a person
// may have built on it.
//
// Of any other, going back is safer than going on: a file that `git checkout`
// has restored looks exactly like one that the transaction has not reached.
func (s *Store) leftover() (changes []change, revert []int, err error) {
	changes, err = s.loadIntent()
	if err != nil {
		return nil, nil, err
	}
	ours, finished, err := s.survey(changes)
	if finished {
		ours = nil
	}
	return changes, ours, err
}

// undo reverts some of the changes, and removes every trace of the transaction.
// It can be interrupted and run again.
func (s *Store) undo(changes []change, revert []int) error {
	for i, c := range changes {
		if _, err := s.stat(tempPath(i, c)); err == nil {
			if err := s.disk.Remove(s.abs(tempPath(i, c))); err != nil {
				return err
			}
		}
	}
	for _, i := range revert {
		c := changes[i]
		if err := s.makeRoom(c.Path, c.Before); err != nil {
			return err
		}
		if err := s.replace(c.Path, tempPath(i, c), c.After, c.Before); err != nil {
			return err
		}
	}
	if err := s.settle(changes); err != nil {
		return err
	}
	if err := s.dropIntent(); err != nil {
		return err
	}
	return s.clearStage()
}

// abort undoes a commit that failed. If that fails too, it is left as a crash
// would leave it.
func (s *Store) abort(changes []change) error {
	for i, c := range changes {
		changes[i].After = c.after.digest()
	}
	ours, _, err := s.survey(changes)
	if err == nil && len(ours) > 0 {
		err = s.saveIntent(changes)
	}
	if err == nil {
		err = s.undo(changes, ours)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errUnsettled, err)
	}
	return nil
}

var errUnsettled = errors.New("the write could not be taken back, so the next call will find all of it or none")

// finishLeftover ends a transaction that crashed. It needs the exclusive lock.
func (s *Store) finishLeftover() error {
	if !s.hasIntent() {
		return nil
	}
	changes, revert, err := s.leftover()
	if err == nil {
		err = s.undo(changes, revert)
	}
	if err != nil {
		return fmt.Errorf("recover from an interrupted write: %w", err)
	}
	return nil
}

// maskLeftover undoes a crashed transaction in memory, for a reader that cannot
// write to the checkout.
func (t *Tx) maskLeftover() error {
	changes, revert, err := t.store.leftover()
	for _, i := range revert {
		c := changes[i]
		t.files[c.Path] = &file{before: c.Before, after: c.Before}
		t.written[c.Path] = t.files[c.Path] // so that List goes by it
	}
	return err
}
