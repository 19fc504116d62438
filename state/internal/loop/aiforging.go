package loop

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/internal/textfile"
	"github.com/finecomb/finecomb/state/op"
)

// An aiforging workspace keeps a folder for each feature, and may have the code in other repositories.
const featuresDir = "docs/features"

var workspaceMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`AI Forging( forge)? workspace`) })

// peek returns the start of a plain text file, or "".
func peek(path ...string) string {
	name := filepath.Join(path...)
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return textfile.Lenient(data)
}

func isDir(path ...string) bool {
	info, err := os.Stat(filepath.Join(path...))
	return err == nil && info.IsDir()
}

// IsWorkspace reports whether a checkout is an aiforging workspace.
func IsWorkspace(root string) bool {
	return isDir(root, featuresDir) && workspaceMark().MatchString(peek(root, "CLAUDE.md"))
}

// ActiveWorkspace returns the workspace that a user's aiforging settings name, or "".
func ActiveWorkspace(home string) string {
	return gjson.Get(peek(home, ".claude", "aiforging.json"), "active_workspace").Str
}

// feature returns the folder of the loop's feature, spelt as it is on disk.
func (s *session) feature() string {
	entries, _ := os.ReadDir(filepath.Join(s.root(), featuresDir)) // IsWorkspace has seen it
	if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), s.Name) }); i >= 0 {
		return featuresDir + "/" + entries[i].Name()
	}
	s.note("%s has no feature %s yet. If the work belongs to one of those that it has, abandon this loop and use that name.",
		featuresDir, s.Name)
	return featuresDir + "/" + s.Name
}

func (s *session) ifPresent(path string) string {
	if peek(s.root(), path) == "" {
		return ""
	}
	return path
}

// candidates returns the repositories of a loop that names none: this one, or a
// workspace's. Its settings are the repository's text, so they reach only what is served.
func (s *session) candidates(ctx context.Context) (repos []op.LoopRepo) {
	if !IsWorkspace(s.root()) {
		return []op.LoopRepo{{Path: "."}}
	}
	var paths []string
	for _, entry := range gjson.Get(peek(s.root(), ".claude", "settings.local.json"), "permissions.additionalDirectories").Array() {
		paths = append(paths, entry.Str)
	}
	ownCode := isDir(s.root(), ".aiforging")
	entries, _ := os.ReadDir(s.root()) // git has just read it
	for _, e := range entries {
		if !isDir(s.root(), e.Name(), ".aiforging") {
			continue
		}
		if _, err := os.Lstat(filepath.Join(s.root(), e.Name(), ".git")); err == nil {
			paths = append(paths, e.Name())
		} else {
			ownCode = true
		}
	}
	if ownCode {
		paths = append(paths, ".")
	}
	for _, path := range paths {
		if c, err := s.checkout(ctx, path); err != nil {
			s.note("The workspace lists %.200q, which is not served here and so is not reviewed. Start finecomb with a --repo for it.", path)
		} else if !slices.ContainsFunc(repos, func(r op.LoopRepo) bool { return r.Path == c.Repo.Root }) {
			repos = append(repos, op.LoopRepo{Path: c.Repo.Root})
		}
	}
	if len(repos) == 0 {
		return []op.LoopRepo{{Path: "."}}
	}
	return repos
}
