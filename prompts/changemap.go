package prompts

import (
	"path"
	"slices"

	"github.com/finecomb/finecomb/state/op"
)

// This file gives a reviewer of one slice a short map of the whole change.

// maxMapped is the most entries in a map of the rest of the change.
const maxMapped = 40

func (v changeView) reads(file op.ChangedFile) bool {
	return slices.ContainsFunc(v.Reading, func(listed op.BriefFile) bool { return listed.Path == file.Path })
}

// Mine are the changed files on the reviewer's pages, as many as are worth listing.
func (v changeView) Mine() []op.ChangedFile {
	mine := slices.DeleteFunc(slices.Clone(v.Changes), func(f op.ChangedFile) bool { return !v.reads(f) })
	return mine[:min(len(mine), maxListed)]
}

func (v changeView) rest() []op.ChangedFile {
	return slices.DeleteFunc(slices.Clone(v.Changes), v.reads)
}

// Others are the rest of the changed files, if they are few.
func (v changeView) Others() []op.ChangedFile {
	if rest := v.rest(); len(rest) <= maxMapped {
		return rest
	}
	return nil
}

// OtherDirectories sums up the rest by directory, largest first, if it has too many files to name.
func (v changeView) OtherDirectories() []op.ChangedFile {
	rest := v.rest()
	if len(rest) <= maxMapped {
		return nil
	}
	var dirs []op.ChangedFile
	index := map[string]int{}
	for _, file := range rest {
		dir := path.Dir(file.Path) + "/"
		if _, seen := index[dir]; !seen {
			index[dir] = len(dirs)
			dirs = append(dirs, op.ChangedFile{Path: dir})
		}
		dirs[index[dir]].Added += file.Added
		dirs[index[dir]].Deleted += file.Deleted
	}
	slices.SortStableFunc(dirs, func(a, b op.ChangedFile) int { return b.Added + b.Deleted - a.Added - a.Deleted })
	return dirs[:min(len(dirs), maxMapped)]
}
