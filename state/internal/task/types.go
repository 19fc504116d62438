package task

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/op"
)

// checksCriteria reports whether a review type holds the work to the task's criteria.
func checksCriteria(kind op.Lens) bool { return lens.Find(kind).Uses(lens.Criteria) }

// A catalogue holds the review types of a project, each with what the
// project's configuration says that it looks for, if it does.
type catalogue map[op.Lens]string

func (ts *Tasks) catalogue() (catalogue, error) {
	conf, err := config.Load(ts.Repo.Root)
	return lens.ReviewTypes(conf.ReviewTypes), err
}

// check notes a type that the project does not have. field says where it was given.
func (c catalogue) check(kind op.Lens, field string, wrong *faults) {
	if _, ok := c[kind]; !ok {
		wrong.add(op.CodeTypeUnknown, "%s: there is no review type %.80q. The types are %s; review_types in %s adds more",
			field, kind, list(slices.Sorted(maps.Keys(c))), config.Path)
	}
}

func list[T any](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = fmt.Sprint(item)
	}
	return strings.Join(words, ", ")
}
