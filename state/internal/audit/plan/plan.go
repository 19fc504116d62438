// Package plan cuts a repository into review blocks.
//
// It sets aside the files that nobody should have to read, packs the others
// along directories with tests beside their code, and describes both with git
// pathspecs. Package filekind says which file is which. The planner does no I/O,
// and equal inputs give equal plans.
package plan

import (
	"math/big"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/filekind"
)

const (
	defaultCeiling = 6000
	// maxBytes bounds a block whose lines are long.
	maxBytes = 300_000
)

// A File is a tracked file that no block owns.
type File = filekind.File

// Input is what the planner knows of a repository.
type Input struct {
	// Files are the files to plan, sorted by path.
	Files []File
	// Others are the tracked files that are neither excluded nor being planned,
	// sorted. No proposed pattern matches one.
	Others []string
	// Ceiling is the most lines a block may hold; 6000 unless it is positive.
	Ceiling int
	// Taken lists the block ids in use.
	Taken []string
}

// A Block is a share of the files that one reviewer can read. It stays within
// the ceiling and 300 KB, unless it is a single file.
type Block struct {
	ID, Slug, Title, Goal string
	// Paths are pathspecs. They may also match excluded files.
	Paths        []string
	Files, Lines int
	Bytes        int64
}

// An Exclusion is a pathspec for files to leave out of the review.
type Exclusion struct {
	Pattern, Reason string
	// Files counts the matches that no earlier exclusion has.
	Files int
}

// A Plan either excludes each file of its input or gives it to one block.
type Plan struct {
	Blocks     []Block
	Exclusions []Exclusion
}

// Propose plans in.Files. Blocks come in path order.
func Propose(in Input) Plan {
	if in.Ceiling <= 0 {
		in.Ceiling = defaultCeiling
	}
	exclusions, kept := exclude(in.Files, in.Others)
	groups := pack(pairTests(kept), in.Ceiling)
	reviewed := newTree(allPaths(kept, in.Others))
	nextID := idsAbove(in.Taken)

	var blocks []Block
	for _, g := range groups {
		b := Block{ID: nextID(), Paths: reviewed.cover(g.paths()), Files: len(g.files), Lines: g.lines, Bytes: g.bytes}
		b.Slug, b.Title = label(g.files)
		blocks = append(blocks, b)
	}
	numberRepeats(blocks)
	for i, g := range groups {
		blocks[i].Goal = goal(blocks[i].Title, g.files)
	}
	return Plan{Blocks: blocks, Exclusions: exclusions}
}

func allPaths(files []File, others []string) []string {
	paths := slices.Grow(slices.Clone(others), len(files))
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	slices.Sort(paths)
	return paths
}

// idsAbove returns a source of ids B1, B2 and so on, starting above the taken
// ones. A taken "b1" counts, since ids name files and a disk may ignore case.
func idsAbove(taken []string) func() string {
	last := new(big.Int)
	for _, id := range taken {
		digits, ok := strings.CutPrefix(strings.ToUpper(id), "B")
		if !ok || strings.Trim(digits, "0123456789") != "" {
			continue
		}
		if n, ok := new(big.Int).SetString(digits, 10); ok && n.Cmp(last) > 0 {
			last = n
		}
	}
	return func() string { return "B" + last.Add(last, big.NewInt(1)).String() }
}
