package snapshot

import (
	"context"
	"slices"
	"sync"

	"github.com/finecomb/finecomb/state/internal/audit/record"
)

// Ownership says which block owns which tracked file. All its lists are sorted.
// Calls may share one, so nothing that it returns may be changed.
type Ownership struct {
	def *record.Definition
	// key and tracked are all that it was worked out from.
	key     string
	tracked []string
	// Included are the tracked files that are not excluded.
	Included []string
	// files holds a []string by block id.
	files sync.Map
	// Owners returns the ids of each owned file's blocks, and Table renders coverage.tsv.
	Owners func() map[string][]string
	Table  func() string
}

// Ownership returns the ownership under the present definition.
func (l *Loader) Ownership(ctx context.Context) (*Ownership, error) {
	tree, err := l.Tree(ctx)
	if err != nil || l.ownersOf == l.Def {
		return l.owners, err
	}
	l.owners = l.lastOwners.Load()
	l.ownersOf = l.Def
	if key := l.Def.Fingerprint(); l.owners == nil || l.owners.key != key || !slices.Equal(l.owners.tracked, tree.Paths()) {
		l.owners = newOwnership(l.Def, key, tree.Paths())
		l.lastOwners.Store(l.owners)
	}
	return l.owners, nil
}

func newOwnership(def *record.Definition, key string, tracked []string) *Ownership {
	included := Minus(tracked, def.Excluded.Select(tracked))
	// Committing a summary must not undo the finished audit that it tells of.
	included = Minus(included, []string{record.SummaryHTMLPath, record.SummaryPath})
	o := &Ownership{def: def, key: key, tracked: tracked, Included: slices.Clip(slices.DeleteFunc(included, record.OfOthers))}
	o.Owners = sync.OnceValue(func() map[string][]string {
		owners := make(map[string][]string, len(o.Included))
		for _, id := range slices.Sorted(slices.Values(def.IDs())) {
			for _, path := range o.Files(def.Block(id)) {
				owners[path] = slices.Clip(append(owners[path], id))
			}
		}
		return owners
	})
	o.Table = sync.OnceValue(func() string { return def.CoverageTable(o.Owners(), len(o.Universe()), len(o.Included)) })
	return o
}

// Files returns a block's own files.
func (o *Ownership) Files(b *record.Block) []string {
	stored, ok := o.files.Load(b.ID)
	if !ok {
		stored, _ = o.files.LoadOrStore(b.ID, slices.Clip(b.Owns.Select(o.Included)))
	}
	files, _ := stored.([]string)
	return files
}

// Universe returns the files that need an owner.
func (o *Ownership) Universe() []string {
	if o.def.InScope == nil {
		return o.Included
	}
	return o.def.InScope.Select(o.Included)
}

// Unowned returns the files of the universe that no block owns.
func (o *Ownership) Unowned() []string {
	owners := o.Owners()
	return slices.DeleteFunc(slices.Clone(o.Universe()), func(path string) bool { return owners[path] != nil })
}

// Minus returns the paths of one sorted list that another lacks.
func Minus(list, drop []string) []string {
	kept := make([]string, 0, len(list))
	for _, path := range list {
		for len(drop) > 0 && drop[0] < path {
			drop = drop[1:]
		}
		if len(drop) == 0 || drop[0] != path {
			kept = append(kept, path)
		}
	}
	return kept
}
