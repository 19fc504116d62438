package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

// Order sorts blocks, given as declared, by phase, then by risk with the unstated
// last, then by how often they change, and fills in Changes and Moves. It fails
// on a risk that is no severity.
func (h *History) Order(blocks []op.OrderedBlock) ([]op.OrderedBlock, error) {
	changes := h.changesByBlock()
	declared := slices.Clone(blocks)
	for i, b := range declared {
		if b.Risk != "" && b.Risk.Rank() == 0 {
			return nil, fmt.Errorf("block %s: risk %q is not one of %s", b.ID, b.Risk, strings.Join(b.Risk.Values(), ", "))
		}
		declared[i].Changes = changes[b.ID]
	}
	slices.SortStableFunc(declared, func(a, b op.OrderedBlock) int { return cmp.Compare(a.Phase, b.Phase) })
	order := slices.SortedStableFunc(slices.Values(declared), func(a, b op.OrderedBlock) int {
		return cmp.Or(cmp.Compare(a.Phase, b.Phase), cmp.Compare(b.Risk.Rank(), a.Risk.Rank()), cmp.Compare(b.Changes, a.Changes))
	})
	for i, b := range order {
		order[i].Moves = b.Status != op.Closed && b.ID != declared[i].ID
	}
	return order, nil
}

func (h *History) changesByBlock() map[string]int {
	counts := make(map[string]int)
	touched := []string(nil)
	for _, change := range h.changes {
		touched = touched[:0]
		for _, file := range change {
			touched = append(touched, h.files[file].owners...)
		}
		slices.Sort(touched)
		for _, id := range slices.Compact(touched) {
			counts[id]++
		}
	}
	return counts
}
