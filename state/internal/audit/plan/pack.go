package plan

import (
	"cmp"
	"path"
	"slices"
	"sort"
	"strings"
)

type size struct {
	lines int
	bytes int64
}

func (s size) plus(t size) size {
	return size{s.lines + t.lines, s.bytes + t.bytes}
}

// A group is a block in the making.
type group struct {
	files []*member
	size
}

func newGroup(files []*member) group {
	g := group{files: slices.Clip(files)}
	for _, m := range files {
		g.size = g.plus(size{m.Lines, m.Bytes})
	}
	return g
}

func merge(groups ...group) group {
	var all group
	for _, g := range groups {
		all = group{append(all.files, g.files...), all.plus(g.size)}
	}
	return all
}

func (g group) paths() []string {
	paths := make([]string, len(g.files))
	for i, m := range g.files {
		paths[i] = m.Path
	}
	slices.Sort(paths)
	return paths
}

// pack shares files among groups, working up from the deepest directories.
// All the groups but one are at least half full.
func pack(files []*member, ceiling int) []group {
	p := packer{ceiling: ceiling}
	var rest []*member
	for _, m := range files {
		if g := newGroup([]*member{m}); p.load(g.size) > 1 {
			p.done = append(p.done, g)
		} else {
			rest = append(rest, m)
		}
	}
	slices.SortFunc(rest, inPlanOrder)
	if len(rest) > 0 {
		last := p.directory("", rest)
		p.done = append(p.done, last...)
	}
	for _, g := range p.done {
		slices.SortFunc(g.files, inPlanOrder)
	}
	slices.SortFunc(p.done, func(a, b group) int { return inPlanOrder(a.files[0], b.files[0]) })
	return p.done
}

func inPlanOrder(a, b *member) int {
	if a.Home != b.Home {
		return strings.Compare(a.Home, b.Home)
	}
	if a.Subject != b.Subject {
		return strings.Compare(a.Subject, b.Subject)
	}
	return cmp.Or(strings.Compare(path.Ext(a.Path), path.Ext(b.Path)), strings.Compare(a.Path, b.Path))
}

type packer struct {
	ceiling int
	done    []group
}

// load returns the share of a block that s fills, by the tighter limit.
func (p *packer) load(s size) float64 {
	return max(float64(s.lines)/float64(p.ceiling), float64(s.bytes)/maxBytes)
}

// directory packs the files at home in or below dir. It leaves at most one
// group for the parent to place: the whole directory if that fits a block, or
// else a remainder that fits nowhere here.
func (p *packer) directory(dir string, files []*member) []group {
	if whole := newGroup(files); p.load(whole.size) <= 1 {
		return []group{whole}
	}
	var parts []group
	for child, files := range runsBy(files, func(m *member) string { return childOf(dir, m.Home) }) {
		if child == dir {
			parts = append(parts, p.fill(p.units(files, bySubject, byExtension, byPath))...)
		} else {
			parts = append(parts, p.directory(child, files)...)
		}
	}

	full, small := p.sift(nil, parts)
	for len(small) > 1 { // any two fit together, so each pass leaves fewer
		full, small = p.sift(full, p.fill(small))
	}
	if len(small) == 1 {
		if i := slices.IndexFunc(full, func(g group) bool { return p.load(g.plus(small[0].size)) <= 1 }); i >= 0 {
			full[i] = merge(full[i], small[0])
			small = nil
		}
	}
	p.done = append(p.done, full...)
	return small
}

func bySubject(m *member) string   { return m.Subject }
func byExtension(m *member) string { return path.Ext(m.Path) }
func byPath(m *member) string      { return m.Path }

// units splits files by the first key, and by the later keys only where a unit
// would not fit a block.
func (p *packer) units(files []*member, keys ...func(*member) string) []group {
	var units []group
	for _, run := range runsBy(files, keys[0]) {
		if g := newGroup(run); p.load(g.size) <= 1 || len(keys) == 1 {
			units = append(units, g)
		} else {
			units = append(units, p.units(run, keys[1:]...)...)
		}
	}
	return units
}

// sift adds the groups that are at least half full to full and returns the
// others as small.
func (p *packer) sift(full, groups []group) (_, small []group) {
	for _, g := range groups {
		if p.load(g.size) >= 0.5 {
			full = append(full, g)
		} else {
			small = append(small, g)
		}
	}
	return full, small
}

// fill joins neighbouring parts into as few groups as it can, and evens them
// out by lowering the limit as far as that number allows.
func (p *packer) fill(parts []group) []group {
	fewest := len(p.cut(parts, 100))
	percent := sort.Search(100, func(percent int) bool { return len(p.cut(parts, percent)) <= fewest })
	var groups []group
	for _, run := range p.cut(parts, percent) {
		groups = append(groups, merge(run...))
	}
	return groups
}

// cut starts a new run at each part that would take the load above percent.
func (p *packer) cut(parts []group, percent int) [][]group {
	var runs [][]group
	start := 0
	sum := size{}
	for i, part := range parts {
		sum = sum.plus(part.size)
		if i > start && p.load(sum) > float64(percent)/100 {
			runs = append(runs, parts[start:i])
			start = i
			sum = part.size
		}
	}
	return append(runs, parts[start:])
}
