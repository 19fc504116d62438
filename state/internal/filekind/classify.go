package filekind

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// HeadBytes is how much of a file's start shows whether it was generated.
const HeadBytes = 2048

// A File is what [Classify] needs to know of a file.
type File struct {
	Path   string
	Lines  int
	Bytes  int64
	Binary bool   // it has no text to show
	Head   []byte // up to the first [HeadBytes]
	// Declared outranks all the rest.
	Declared Declaration
}

// Sample returns the File for a text.
func Sample(path string, data []byte) File {
	count := bytes.Count(data, []byte("\n"))
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		count++
	}
	return File{Path: path, Lines: count, Bytes: int64(len(data)), Head: data[:min(len(data), HeadBytes)]}
}

// A Declaration is what a project itself says of a file: a reason to leave it
// out, or that it is to be kept. The zero Declaration says nothing.
type Declaration struct {
	Reason Reason
	Keep   bool
}

// A Reason says why nobody should have to read a file. Its text is shown to
// users and stored in records.
type Reason string

// The reasons to leave a file out of a review.
const (
	Vendored  Reason = "vendored third-party code"
	LockFile  Reason = "lock file, written by a package manager"
	Generated Reason = "generated code"
	Minified  Reason = "minified code or its source map"
	Binary    Reason = "binary data"
	Ignored   Reason = "on the ignore list of .finecomb/config.json"
)

var (
	vendorDirs = []string{
		"node_modules", "bower_components", "site-packages", "_vendor", "vendored",
		"third_party", "third-party", "thirdparty", "3rdparty",
	}
	assetDirs         = []string{"assets", "static", "public", "js", "javascripts"}
	manifests         = []string{"go.mod", "composer.json", "Gemfile", "Cargo.toml", "package.json"}
	generatedSuffixes = []string{
		".pb.go", ".pb.gw.go", ".pb.cc", ".pb.h", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py",
		".pb.dart", ".g.dart", ".freezed.dart", ".g.cs", ".Designer.cs",
	}
	minifiedSuffixes = []string{".min.js", ".min.mjs", ".min.css", ".js.map", ".css.map"}
)

// A Class is the reason to leave a file out, with the evidence from which a
// pattern for similar files can be made. The zero Class keeps the file.
type Class struct {
	Reason     Reason
	VendorRoot string // the vendored directory, with a final slash
	Suffix     string // the ending that files of this kind share, if they do
}

// Classify says whether f should be left out of a review. It errs towards
// keeping a file, because nobody reads what is left out. sortedPaths lists the
// files of the tree that holds f.
func Classify(f File, sortedPaths []string) Class {
	isBinary := f.Binary
	if f.Declared.Reason != "" || f.Declared.Keep && !isBinary {
		return Class{Reason: f.Declared.Reason}
	}
	if root := vendorRoot(f.Path, sortedPaths); root != "" {
		return Class{Reason: Vendored, VendorRoot: root}
	}
	// Plans list a binary lock file, such as bun.lockb, with the binary files.
	if IsLock(f.Path) && !isBinary {
		return Class{Reason: LockFile}
	}
	if suffix := suffixIn(generatedSuffixes, f.Path); suffix != "" {
		return Class{Reason: Generated, Suffix: suffix}
	}
	if suffix := suffixIn(minifiedSuffixes, f.Path); suffix != "" {
		return Class{Reason: Minified, Suffix: suffix}
	}
	switch {
	case isBinary:
		return Class{Reason: Binary, Suffix: path.Ext(f.Path)}
	case hasGeneratedHeader(f):
		return Class{Reason: Generated}
	case looksMinified(f):
		return Class{Reason: Minified}
	}
	return Class{}
}

// Exclusions classifies files, and returns the reason for each path that should
// be left out. otherPaths lists the rest of the tree, in any order, and may
// repeat paths of files.
func Exclusions(files []File, otherPaths []string) map[string]string {
	paths := slices.Clone(otherPaths)
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	slices.Sort(paths)

	reasons := make(map[string]string)
	for _, f := range files {
		if reason := Classify(f, paths).Reason; reason != "" {
			reasons[f.Path] = string(reason)
		}
	}
	return reasons
}

// vendorRoot returns the outermost directory of vendored code that holds file,
// or "". Applications have vendors of their own, so that name counts only where
// dependencies are put: at the root, among web assets or beside a manifest.
func vendorRoot(file string, sortedPaths []string) string {
	parent := ""
	for {
		name, _, isDir := strings.Cut(file[len(parent):], "/")
		if !isDir {
			return ""
		}
		dir := file[:len(parent)+len(name)+1]
		if slices.Contains(vendorDirs, name) || name == "vendor" && holdsDependencies(parent, sortedPaths) {
			return dir
		}
		parent = dir
	}
}

// holdsDependencies takes a directory with a final slash, or "" for the root.
func holdsDependencies(dir string, sortedPaths []string) bool {
	if dir == "" || slices.Contains(assetDirs, path.Base(dir)) {
		return true
	}
	return slices.ContainsFunc(manifests, func(manifest string) bool {
		_, found := slices.BinarySearch(sortedPaths, dir+manifest)
		return found
	})
}

// looksMinified wants long lines throughout, and statements on one of them:
// an embedded image also makes a line long.
func looksMinified(f File) bool {
	const meanLine, longLine, statements = 500, 1000, 10
	if suffixIn([]string{".js", ".mjs", ".cjs", ".css"}, f.Path) == "" || f.Bytes < meanLine*int64(f.Lines) {
		return false
	}
	for line := range bytes.Lines(f.Head) {
		if len(line) >= longLine && bytes.Count(line, []byte(";"))+bytes.Count(line, []byte("{")) >= statements {
			return true
		}
	}
	return false
}
