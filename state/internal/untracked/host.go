package untracked

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

// A host file is known by a digest of its whole content, so any edit brings it
// back into review. connect leaves a marker for each file that it writes, which
// keeps working when a later version would write something else.

// released lists what the first release's connect wrote, which left no markers.
// It has sha256sum's format, and covers every host with and without --allow-exec.
//
//go:embed released.sha256
var released string

// programPath matches the program's name in a host file, where connect wrote its full path.
var programPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`("command": |command = )"[^"\n]*[/\\]finecomb(\.exe)?"`)
})

// RememberHostFile records that connect wrote all of a file's content.
func RememberHostFile(repo *gitrepo.Repo, path string, content []byte) error {
	marker := markerOf(repo, path, content)
	if err := os.MkdirAll(filepath.Dir(marker), 0o777); err != nil {
		return err
	}
	return os.WriteFile(marker, nil, 0o666)
}

// WrittenByConnect reports whether a file's content is exactly as connect wrote it.
func WrittenByConnect(repo *gitrepo.Repo, path string, content []byte) bool {
	if _, err := os.Stat(markerOf(repo, path, content)); err == nil {
		return true
	}
	portable := programPath().ReplaceAll(content, []byte(`$1"finecomb"`))
	return strings.Contains(released, fmt.Sprintf("%x  %s\n", sha256.Sum256(portable), path))
}

func isHostFile(repo *gitrepo.Repo, file gitrepo.UntrackedFile) bool {
	// Every host keeps its files under a name that begins with a dot.
	isWhole := int64(len(file.Head)) == file.Size
	return strings.HasPrefix(file.Path, ".") && isWhole && WrittenByConnect(repo, file.Path, file.Head)
}

func markerOf(repo *gitrepo.Repo, path string, content []byte) string {
	digest := sha256.Sum256(append([]byte(path+"\x00"), content...))
	return filepath.Join(repo.Scratch(), "connect", fmt.Sprintf("%x", digest))
}
