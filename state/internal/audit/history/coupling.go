package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/op"
)

// Coupling is what changes together across the borders of blocks, where no one
// reviewer sees both sides.
type Coupling struct {
	Pairs    []Pair       // most joint changes first
	Hubs     []op.Hub     // most blocks first
	Clusters []op.Cluster // most pairs first
}

// A Pair is two files that change together and have no block in common.
type Pair struct {
	Joint
	BlocksA, BlocksB []string
}

// Coupling finds the coupling in a review with the given number of blocks.
func (h *History) Coupling(blocks int, least Thresholds) Coupling {
	hubs := h.hubs(least.Together, max(3, (blocks+9)/10))
	c := Coupling{Hubs: slices.SortedFunc(maps.Values(hubs), func(a, b op.Hub) int {
		return cmp.Or(cmp.Compare(len(b.Blocks), len(a.Blocks)), cmp.Compare(a.Path, b.Path))
	})}
	for t := range h.ties(least.Together, func(file int) bool { _, hub := hubs[file]; return !hub }) {
		if joint := h.joint(t); h.crosses(t) && joint.largerShare() >= least.Share {
			c.Pairs = append(c.Pairs, Pair{joint, h.files[t.a].owners, h.files[t.b].owners})
		}
	}
	slices.SortFunc(c.Pairs, func(p, q Pair) int {
		return cmp.Or(cmp.Compare(q.Together, p.Together), cmp.Compare(q.largerShare(), p.largerShare()),
			cmp.Compare(p.A, q.A), cmp.Compare(p.B, q.B))
	})
	c.Clusters = clusters(c.Pairs, least.Together)
	return c
}

// crosses reports whether t's files have no owner in common.
func (h *History) crosses(t tie) bool {
	return !slices.ContainsFunc(h.files[t.a].owners, func(id string) bool {
		return slices.Contains(h.files[t.b].owners, id)
	})
}

// hubs returns, by index, the files whose partners lie in enough blocks.
func (h *History) hubs(together, blocks int) map[int]op.Hub {
	reached := make([][]string, len(h.files)) // sorted
	reach := func(file, partner int) {
		for _, id := range h.files[partner].owners {
			if i, found := slices.BinarySearch(reached[file], id); !found {
				reached[file] = slices.Insert(reached[file], i, id)
			}
		}
	}
	for t := range h.ties(together, func(int) bool { return true }) {
		if h.crosses(t) {
			reach(t.a, t.b)
			reach(t.b, t.a)
		}
	}
	hubs := make(map[int]op.Hub)
	for i, ids := range reached {
		if len(ids) >= blocks {
			hubs[i] = op.Hub{Path: h.files[i].path, Blocks: ids}
		}
	}
	return hubs
}

func clusters(pairs []Pair, least int) []op.Cluster {
	files := make(map[[2]string][]string) // two for each pair
	for _, p := range pairs {
		border := [2]string{p.BlocksA[0], p.BlocksB[0]}
		files[border] = append(files[border], p.A, p.B)
	}
	var found []op.Cluster
	for border, paths := range files {
		if n := len(paths) / 2; n >= least {
			slices.Sort(paths)
			found = append(found, op.Cluster{BlockA: border[0], BlockB: border[1], Pairs: n, Files: slices.Compact(paths)})
		}
	}
	slices.SortFunc(found, func(a, b op.Cluster) int {
		return cmp.Or(cmp.Compare(b.Pairs, a.Pairs), cmp.Compare(a.BlockA, b.BlockA), cmp.Compare(a.BlockB, b.BlockB))
	})
	return found
}

// Suggest addresses the block of the file that less often changes alone, since
// that one depends on the other. lang is "ru", or anything else for English.
func (p Pair) Suggest(lang string) op.Suggestion {
	block := p.BlocksA[0]
	own := p.A
	other := p.B
	if p.ShareB > p.ShareA {
		block = p.BlocksB[0]
		own = p.B
		other = p.A
	}
	wording := "%s relies on something in %s that nothing enforces, and the two no longer agree (joint changes: %d)."
	if lang == "ru" {
		wording = "%s полагается на что-то в %s без всякой проверки, и эти файлы уже разошлись (совместных изменений: %d)."
	}
	return op.Suggestion{
		Block:      block,
		RefPath:    pathspec.Literal(other),
		Hypothesis: fmt.Sprintf(wording, inert.Code(own), inert.Code(other), p.Together),
	}
}

// TSV returns the text of coupling.tsv.
func (c Coupling) TSV() string {
	var b strings.Builder
	b.WriteString("a\tblocks_a\tb\tblocks_b\ttogether\tshare_a\tshare_b\n")
	for _, p := range c.Pairs {
		fmt.Fprintf(&b, "%s\t%s\t%s\t%s\t%d\t%.2f\t%.2f\n",
			inert.Name(p.A), strings.Join(p.BlocksA, "+"), inert.Name(p.B), strings.Join(p.BlocksB, "+"),
			p.Together, p.ShareA, p.ShareB)
	}
	return b.String()
}
