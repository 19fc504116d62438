package untracked

import (
	"path"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
)

// maxDataBytes is the size of the largest data file that is taken.
const maxDataBytes = 1 << 20

// dataExtensions are those of text that is not written by hand once it is large.
// Text of any other kind may be source, in a language that we do not know.
var dataExtensions = []string{
	".csv", ".tsv", ".psv", ".json", ".jsonl", ".ndjson", ".geojson", ".xml", ".har", ".sarif",
	".txt", ".log", ".out", ".dat", ".data", ".dump", ".trace", ".lcov", ".cpuprofile", ".heapsnapshot",
}

func isLargeData(file gitrepo.UntrackedFile) bool {
	if file.Size <= maxDataBytes || filekind.IsLock(file.Path) {
		return false
	}
	extension := strings.ToLower(path.Ext(file.Path))
	return slices.Contains(dataExtensions, extension) || IsBinary(file.Path, file.Head)
}

// IsBinary reports whether a file that begins with head is surely no text. Source
// with a NUL in it is text, and so is UTF-16.
func IsBinary(file string, head []byte) bool {
	return sourcetext.IsBinary(file, head, "") && !filekind.IsProgram(file)
}
