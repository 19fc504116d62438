package plan

import "github.com/finecomb/finecomb/state/internal/filekind"

// A member is a file with its place in the plan. Members with the same home
// and subject stay together if they can.
type member struct {
	*File
	filekind.Place
}

// pairTests gives each test the home and subject of the code that it tests.
func pairTests(files []File) []*member {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	members := make([]*member, len(files))
	for i, place := range filekind.Places(paths) {
		members[i] = &member{File: &files[i], Place: place}
	}
	return members
}
