package store

import (
	"io/fs"
	"sync"
	"time"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

// A memory spares a running server from reading again a file whose stamp shows
// that it is unchanged. A nil memory remembers nothing.
type memory struct {
	// files holds a remembered by clean path.
	files sync.Map
	// worth tells the paths that are remembered.
	worth func(path string) bool
}

// remembered is the version of a file that was last read or written.
type remembered struct {
	version
	// stamp vouches for it. It is zero if the file had only just been written,
	// when another edit could have left the stamp as it was.
	stamp gitrepo.Stamp
}

// Remembering has the store keep in memory the files that it reads and that are worth it, and returns it.
func (s *Store) Remembering(worth func(path string) bool) *Store {
	s.memory = &memory{worth: worth}
	return s
}

// recall returns the last version of a file, and whether info proves that it is the present one.
func (m *memory) recall(name string, info fs.FileInfo) (v version, certain bool) {
	if m == nil {
		return version{}, false
	}
	stored, _ := m.files.Load(name)
	known, _ := stored.(remembered)
	now, _ := gitrepo.StampOf(info, time.Time{})
	return known.version, known.stamp == now && now != gitrepo.Stamp{}
}

// keep remembers a version that was read after info was taken, which was at asked or later.
func (m *memory) keep(name string, info fs.FileInfo, asked time.Time, v version) {
	if stamp, settled := gitrepo.StampOf(info, asked); m != nil && settled && m.worth(name) {
		m.files.Store(name, remembered{v, stamp})
	} else {
		m.expect(name, v)
	}
}

// expect remembers a version that the next read must compare with the file.
func (m *memory) expect(name string, v version) {
	switch {
	case m == nil || !m.worth(name):
	case v.Exists:
		m.files.Store(name, remembered{version: v})
	default:
		m.files.Delete(name)
	}
}
