package lens

import (
	"maps"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

// TypeOf returns a review type's name as it is stored, however it was typed.
func TypeOf(typed string) op.Lens {
	word := strings.ToLower(strings.TrimSpace(typed))
	return op.Lens(strings.NewReplacer("_", "-", " ", "-").Replace(word))
}

// ReviewTypes returns the types that a task can require and a change review can
// focus on: those of the catalogue, and a project's own. Each comes with what
// the project says that it looks for, if it does.
func ReviewTypes(own map[string]string) map[op.Lens]string {
	types := map[op.Lens]string{}
	for _, name := range Task.Names() {
		types[name] = ""
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		types[TypeOf(name)] = own[name]
	}
	return types
}
