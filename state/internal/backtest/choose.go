package backtest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/finecomb/finecomb/state/internal/lines"
)

// noBase is the base of a tree: every line came in after it.
const noBase = beforeHistory - 1

// A long history has too many ranges to try, so their ends are sampled.
const (
	rangeHeads = 120
	rangeBases = 30 // for each head
	treeHeads  = 24
	// maxCandidates is how many of the best estimates are checked against git.
	maxCandidates = 40
)

// A candidate is a possible case: some files, between two steps.
type candidate struct {
	base, head int
	// sizes are the lines of each file, under its name at head.
	sizes   map[string]int
	defects []placedDefect
	// oldPaths are the names that renamed files had at base.
	oldPaths map[string]string
}

// A placedDefect is a defect with its faulty lines in a candidate, by file.
type placedDefect struct {
	*defect
	inFile map[string][]fault
}

func (c candidate) lines() int {
	total := 0
	for _, size := range c.sizes {
		total += size
	}
	return total
}

func (m *miner) acceptable(c candidate) bool {
	return len(c.defects) >= m.req.MinDefects && m.req.MinLines <= c.lines() && c.lines() <= m.req.MaxLines
}

// candidates returns the most promising cases, the best first. The sizes of a
// change are estimates.
func (m *miner) candidates(ctx context.Context) ([]candidate, error) {
	var all []candidate
	var err error
	switch m.req.Kind {
	case kindCommit:
		all = m.commits()
	case kindRange:
		all = m.ranges()
	case kindTree:
		all, err = m.trees(ctx)
	}
	all = slices.DeleteFunc(all, func(c candidate) bool { return len(c.defects) < m.req.MinDefects })
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(len(b.defects)-len(a.defects), a.lines()-b.lines())
	})
	return all[:min(len(all), maxCandidates)], err
}

// place returns the candidate with every defect between two steps, and no sizes yet.
func (m *miner) place(base, head int) candidate {
	c := candidate{base: base, head: head, sizes: make(map[string]int)}
	for _, d := range m.defects {
		faults := d.faultsIn(base, head)
		if len(faults) == 0 {
			continue
		}
		inFile := make(map[string][]fault)
		for _, f := range faults {
			name := f.file.pathAt(head)
			inFile[name] = append(inFile[name], f)
		}
		c.defects = append(c.defects, placedDefect{defect: d, inFile: inFile})
	}
	return c
}

// origins returns the steps that brought in a faulty line and have a parent, in order.
func (m *miner) origins() []int {
	var steps []int
	for _, d := range m.defects {
		for _, f := range d.faults {
			if f.origin != beforeHistory && m.history.landings[f.origin].Parent != "" {
				steps = append(steps, f.origin)
			}
		}
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

// heads returns the steps just before the fixes, where the most defects stand.
func (m *miner) heads() []int {
	var steps []int
	for _, d := range m.defects {
		if d.fixed > 0 {
			steps = append(steps, d.fixed-1)
		}
	}
	return steps
}

func (m *miner) commits() []candidate {
	var all []candidate
	for _, step := range m.origins() {
		c := m.place(step-1, step)
		for _, edit := range m.history.landings[step].Edits {
			for _, hunk := range edit.Hunks {
				c.sizes[cmp.Or(edit.Path, edit.OldPath)] += hunk.Added + hunk.Removed
			}
		}
		if m.acceptable(c) {
			all = append(all, c)
		}
	}
	return all
}

func (m *miner) ranges() []candidate {
	var all []candidate
	origins := m.origins()
	for _, head := range sample(m.heads(), rangeHeads) {
		upToHead, _ := slices.BinarySearch(origins, head+1)
		for _, first := range sample(origins[:upToHead], rangeBases) {
			c := m.place(first-1, head)
			for _, d := range c.defects {
				for name, faults := range d.inFile {
					if c.sizes[name] == 0 {
						c.sizes[name] = faults[0].file.changedLines(c.base, c.head)
					}
				}
			}
			all = append(all, m.narrow(c))
		}
	}
	return all
}

func (m *miner) trees(ctx context.Context) ([]candidate, error) {
	var all []candidate
	for _, head := range sample(m.heads(), treeHeads) {
		c := m.place(noBase, head)
		contents, err := m.repo.FilesAt(ctx, m.history.landings[head].ID, m.history.isSource)
		if err != nil {
			return nil, err
		}
		for name, content := range contents {
			c.sizes[name] = len(lines.Split(content))
		}
		all = append(all, m.narrow(c))
	}
	return all, nil
}

// narrow keeps those files of a candidate that give the most defects within the
// most lines allowed. It then adds others, until there are as many as the least.
func (m *miner) narrow(c candidate) candidate {
	kept := make(map[string]int)
	room := m.req.MaxLines
	keep := func(name string) {
		if _, isKept := kept[name]; !isKept {
			kept[name] = c.sizes[name]
			room -= c.sizes[name]
		}
	}

	waiting := slices.Clone(c.defects)
	c.defects = nil
	for {
		best := densest(waiting, c.sizes, kept, room)
		if best < 0 {
			break
		}
		for name := range waiting[best].inFile {
			keep(name)
		}
		c.defects = append(c.defects, waiting[best])
		waiting = slices.Delete(waiting, best, best+1)
	}
	slices.SortFunc(c.defects, func(a, b placedDefect) int { return a.fixed - b.fixed })

	for _, name := range slices.Sorted(maps.Keys(c.sizes)) {
		if m.req.MaxLines-room < m.req.MinLines && c.sizes[name] <= room {
			keep(name)
		}
	}
	c.sizes = kept
	return c
}

// densest returns the index of the defect whose files add the fewest lines for
// each defect that they hold, or -1 if none fits in room.
func densest(defects []placedDefect, sizes, kept map[string]int, room int) int {
	defectsIn := make(map[string]int)
	for _, d := range defects {
		for name := range d.inFile {
			defectsIn[name]++
		}
	}
	best := -1
	bestCost := 0
	for i, d := range defects {
		added := 0
		cost := 0
		for name := range d.inFile {
			if _, isKept := kept[name]; !isKept {
				added += sizes[name]
				cost += sizes[name] / defectsIn[name]
			}
		}
		if added <= room && (best < 0 || cost < bestCost) {
			best = i
			bestCost = cost
		}
	}
	return best
}

// sample returns at most n of some steps, evenly spread.
func sample(steps []int, n int) []int {
	if len(steps) <= n {
		return steps
	}
	picked := make([]int, n)
	for i := range picked {
		picked[i] = steps[i*len(steps)/n]
	}
	return picked
}
