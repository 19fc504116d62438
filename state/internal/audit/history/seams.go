package history

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/audit/imports"
	"github.com/finecomb/finecomb/state/op"
)

// Seams merges the links between a block's files with their joint changes, which
// count only if they reach the thresholds. Within a rank joint changes decide,
// then the number of names, then paths.
func (h *History) Seams(block string, links []imports.Link, least Thresholds) []op.Seam {
	seams := make(map[[2]string]op.Seam)
	for t := range h.ties(least.Together, func(file int) bool { return slices.Contains(h.files[file].owners, block) }) {
		if joint := h.joint(t); joint.largerShare() >= least.Share {
			seams[[2]string{joint.A, joint.B}] = op.Seam{A: joint.A, B: joint.B, Together: joint.Together}
		}
	}
	for _, link := range links {
		pair := [2]string{min(link.From, link.To), max(link.From, link.To)}
		s := seams[pair]
		s.A = pair[0]
		s.B = pair[1]
		s.Linked = true
		s.Names = append(s.Names, link.Names...)
		slices.Sort(s.Names)
		s.Names = slices.Compact(s.Names)
		seams[pair] = s
	}
	return slices.SortedFunc(maps.Values(seams), func(s, t op.Seam) int {
		return cmp.Or(cmp.Compare(rank(s), rank(t)), cmp.Compare(t.Together, s.Together),
			cmp.Compare(len(t.Names), len(s.Names)), cmp.Compare(s.A, t.A), cmp.Compare(s.B, t.B))
	})
}

// rank puts two kinds of evidence before one. Last come the joint changes that
// routine explains, which would otherwise fill the top of every list: those of
// a Go test, and then those with no code on either side.
func rank(s op.Seam) int {
	routine := func(name string) bool { return strings.HasSuffix(name, "_test.go") || path.Base(name) == "go.sum" }
	switch {
	case s.Linked && s.Together > 0:
		return 0
	case !s.Linked && !isCode(s.A) && !isCode(s.B):
		return 3
	case routine(s.A) || routine(s.B):
		return 2
	}
	return 1
}

// isCode takes a file for code unless it is known as prose, data or settings.
func isCode(name string) bool {
	base := path.Base(name)
	switch ext := path.Ext(base); strings.ToLower(ext) {
	case ".md", ".mdx", ".rst", ".adoc", ".txt", ".po", ".csv", ".svg", ".png", ".snap", ".golden",
		".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".xml", ".lock", ".mod", ".sum":
		return false
	case "":
		return base != strings.ToUpper(base) // README, LICENSE
	default:
		return ext != base // .gitignore
	}
}
