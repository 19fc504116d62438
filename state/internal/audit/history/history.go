// Package history finds what a repository's past changes say about its review
// blocks: which files change together, which block to read first, and how far
// the code has moved since a review. It does no I/O.
package history

import (
	"iter"
	"maps"
	"slices"

	"github.com/finecomb/finecomb/state/op"
)

// A History is a list of changes, reduced to the files that blocks own and
// without the mass changes, such as a reformatting, that tie unrelated files.
type History struct {
	op.Sample

	files   []file  // sorted by path, so that indexes compare as paths do
	changes [][]int // indexes into files
}

type file struct {
	path    string
	owners  []string
	changes []int // indexes into History.changes
}

// New prepares changes for analysis. Each change lists distinct paths, and owners
// maps a path to the sorted ids of its blocks.
func New(changes [][]string, owners map[string][]string) *History {
	h := &History{Sample: op.Sample{Cutoff: massCutoff(changes)}}
	index := make(map[string]int, len(owners))
	for _, path := range slices.Sorted(maps.Keys(owners)) {
		if len(owners[path]) > 0 {
			index[path] = len(h.files)
			h.files = append(h.files, file{path: path, owners: owners[path]})
		}
	}
	for _, paths := range changes {
		var owned []int
		for _, path := range paths {
			if i, ok := index[path]; ok {
				owned = append(owned, i)
			}
		}
		if len(owned) > h.Cutoff {
			h.MassChanges++
		} else if len(owned) > 0 {
			for _, i := range owned {
				h.files[i].changes = append(h.files[i].changes, len(h.changes))
			}
			h.changes = append(h.changes, owned)
		}
	}
	h.Changes = len(h.changes)
	return h
}

// massCutoff returns the size above which a change is unusually large for this
// repository: the 95th percentile, or Tukey's upper fence where there are so few
// changes that the percentile would be the largest of them.
func massCutoff(changes [][]string) int {
	const least, enough = 2, 20
	if len(changes) == 0 {
		return least
	}
	sizes := make([]int, len(changes))
	for i, change := range changes {
		sizes[i] = len(change)
	}
	slices.Sort(sizes)
	percentile := func(p int) int { return sizes[(p*len(sizes)+99)/100-1] }
	if len(sizes) >= enough {
		return max(least, percentile(95))
	}
	q1 := percentile(25)
	q3 := percentile(75)
	return max(least, q3+3*(q3-q1)/2)
}

// Thresholds say how often two files must change together to count as tied.
type Thresholds struct {
	Together int     // joint changes, 1 or more
	Share    float64 // of the changes of at least one of the two
}

// Usual returns the thresholds to use when none are given.
func Usual() Thresholds { return Thresholds{Together: 3, Share: 0.5} }

// A Joint is two files and how often they changed together.
type Joint struct {
	A, B           string // A sorts first
	Together       int
	ShareA, ShareB float64 // Together over each file's own counted changes
}

func (j Joint) largerShare() float64 { return max(j.ShareA, j.ShareB) }

// A tie is a Joint by file index.
type tie struct{ a, b, together int }

func (h *History) joint(t tie) Joint {
	a := &h.files[t.a]
	b := &h.files[t.b]
	return Joint{
		A: a.path, B: b.path, Together: t.together,
		ShareA: float64(t.together) / float64(len(a.changes)),
		ShareB: float64(t.together) / float64(len(b.changes)),
	}
}

// ties yields each pair of wanted files that changed together at least the given
// number of times. It counts for one file at a time, because a history of a few
// huge commits has more pairs than fit in memory.
func (h *History) ties(least int, wanted func(file int) bool) iter.Seq[tie] {
	return func(yield func(tie) bool) {
		eligible := make([]bool, len(h.files))
		for i, f := range h.files {
			eligible[i] = len(f.changes) >= least && wanted(i)
		}
		counts := make([]int, len(h.files))
		var partners []int
		for a := range h.files {
			if !eligible[a] {
				continue
			}
			partners = h.countPartners(a, counts, partners[:0])
			for _, b := range partners {
				if counts[b] >= least && eligible[b] && !yield(tie{a, b, counts[b]}) {
					return
				}
				counts[b] = 0
			}
		}
	}
}

// countPartners counts the joint changes of file a with each later file, and
// appends those that have any to partners.
func (h *History) countPartners(a int, counts, partners []int) []int {
	for _, change := range h.files[a].changes {
		for _, b := range h.changes[change] {
			if b <= a {
				continue
			}
			if counts[b]++; counts[b] == 1 {
				partners = append(partners, b)
			}
		}
	}
	return partners
}
