package check

import (
	"path"
	"slices"
	"strings"
)

// This file keeps track of the directory in which a scriptFinder's commands run.

// directoryFlags are those with which make or a package manager runs elsewhere.
var directoryFlags = []string{"-C", "--directory", "--prefix", "--cwd", "--dir"}

// fromRoot returns a path as seen from the project's root. A variable at its start is taken for that root.
func (f *scriptFinder) fromRoot(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if strings.HasPrefix(name, "$") {
		_, rest, _ := strings.Cut(name, "/")
		return path.Clean(rest)
	}
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(f.dir, name)
}

// locate returns the file that a command means. A cd may not have been run, or may
// have been misread, so a file that is not in the directory is looked for at the root.
func (f *scriptFinder) locate(name string) string {
	if file := f.fromRoot(name); f.read(file) != nil {
		return file
	}
	return path.Clean(strings.ReplaceAll(name, `\`, "/"))
}

// changeDirectory follows cd, pushd and popd. Without a directory to go to, it goes back to the root.
func (f *scriptFinder) changeDirectory(args []string) {
	if i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
		f.dir = f.fromRoot(args[i])
	} else {
		f.dir = ""
	}
}

// enterByFlag goes where a program's flags send it, and returns its other arguments.
func (f *scriptFinder) enterByFlag(args []string) (rest []string) {
	for i := 0; i < len(args); i++ {
		flag, dir, joined := strings.Cut(args[i], "=")
		switch {
		case slices.Contains(directoryFlags, flag) && joined:
			f.dir = f.fromRoot(dir)
		case slices.Contains(directoryFlags, flag) && i+1 < len(args):
			i++
			f.dir = f.fromRoot(args[i])
		case strings.HasPrefix(args[i], "-C"):
			f.dir = f.fromRoot(strings.TrimPrefix(args[i], "-C"))
		default:
			rest = append(rest, args[i])
		}
	}
	return rest
}

// returnTo is deferred by whatever stands for a process of its own, whose cd ends with it.
func (f *scriptFinder) returnTo(dir string) { f.dir = dir }
