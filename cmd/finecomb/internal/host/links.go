package host

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
)

// checkLinks refuses to write a file that, through a link, is also another host's
// and must differ from that one's. Claude Code's files are what such links are
// made to share, so it is the other host that is refused.
func (h Host) checkLinks(root string) error {
	if h.Name == claude.Name {
		return nil
	}
	for _, other := range All() {
		if other.Name == h.Name {
			continue
		}
		if ours, theirs := h.clash(root, other); ours != "" {
			return fmt.Errorf("%s and %s are one file, through a link, but %s and %s need different settings in it; "+
				"replace the link with a copy", ours, theirs, h.Title, other.Title)
		}
	}
	return nil
}

// clash returns a file of h and one of other that are the same but must differ, or "".
func (h Host) clash(root string, other Host) (ours, theirs string) {
	if h.servers == other.servers && samePlace(root, h.config, other.config) {
		return h.config, other.config
	}
	if h.more == nil || other.more == nil {
		return "", ""
	}
	otherFiles := other.more()
	for _, mine := range h.more() {
		for _, its := range otherFiles {
			if mine.content != its.content && samePlace(root, mine.path, its.path) {
				return mine.path, its.path
			}
		}
	}
	return "", ""
}

// samePlace reports whether two paths of a project lead to one file, which need not exist yet.
func samePlace(root, a, b string) bool {
	if SameFile(filepath.Join(root, a), filepath.Join(root, b)) {
		return true
	}
	return a != b && path.Base(a) == path.Base(b) && samePlace(root, path.Dir(a), path.Dir(b))
}

// SameFile reports whether two paths lead to one file that exists.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errors.Join(errA, errB) == nil && os.SameFile(first, second)
}
