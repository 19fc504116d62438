package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const intentFormat = 2

// An intent records a transaction that has begun and is not yet committed.
type intent struct {
	Format  int      `json:"format"`
	Changes []change `json:"changes"`
}

func (s *Store) intentPath() string { return filepath.Join(s.scratch, "intent.json") }

func (s *Store) hasIntent() bool {
	_, err := os.Lstat(s.intentPath())
	return err == nil
}

// saveIntent records the changes, unless it has done so already.
func (s *Store) saveIntent(changes []change) error {
	if s.hasIntent() {
		return nil
	}
	in := intent{Format: intentFormat}
	for i := range changes {
		changes[i].After = changes[i].after.digest()
		changes[i].Staged = modified(s.stagedPath(i))
		c := changes[i]
		// A link saves writing and syncing a copy, where the file system allows one.
		c.Linked = c.Before.Exists && !s.reached(i) && s.disk.Link(s.abs(c.Path), s.keptPath(i)) == nil
		if c.Linked {
			c.Before.Data = nil
		}
		in.Changes = append(in.Changes, c)
	}
	data, err := json.Marshal(in)
	if err != nil {
		return err
	}
	// It holds copies of files that may be private.
	if err := s.create(s.intentPath(), version{Mode: 0o600, Data: data}); err != nil {
		return err
	}
	return s.disk.SyncDir(s.scratch)
}

// loadIntent returns the changes of an unfinished transaction, if there is one.
func (s *Store) loadIntent() ([]change, error) {
	if !s.hasIntent() {
		return nil, nil
	}
	data, err := os.ReadFile(s.intentPath())
	if err != nil {
		return nil, err
	}
	// An intent and its links are synced before the checkout is touched, so a
	// torn one has nothing to undo.
	if !json.Valid(data) {
		return nil, nil
	}
	var in intent
	err = json.Unmarshal(data, &in)
	if in.Format > intentFormat {
		return nil, fmt.Errorf("%s has format %d and needs a newer finecomb", s.intentPath(), in.Format)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.intentPath(), err)
	}
	for i, c := range in.Changes {
		if _, err := clean(c.Path); err != nil {
			return nil, fmt.Errorf("%s: %w", s.intentPath(), err)
		}
		if !c.Linked {
			continue
		}
		if isAbsent(s.keptPath(i)) {
			return nil, nil
		}
		in.Changes[i].Before.Data, err = os.ReadFile(s.keptPath(i))
		if err != nil {
			return nil, err
		}
	}
	return in.Changes, nil
}

func (s *Store) dropIntent() error {
	if !s.hasIntent() {
		return nil
	}
	if err := s.disk.Remove(s.intentPath()); err != nil {
		return err
	}
	return s.disk.SyncDir(s.scratch)
}

// digest identifies a version's content. It is empty for an absent file.
func (v version) digest() string {
	if !v.Exists {
		return ""
	}
	sum := sha256.Sum256(v.Data)
	return hex.EncodeToString(sum[:])
}
