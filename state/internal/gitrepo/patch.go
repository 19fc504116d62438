package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/finecomb/finecomb/state/internal/lines"
)

// A Patch is a change to one file, line by line.
type Patch struct {
	Change
	Binary    bool // by its content, or over MaxDiffBytes; it has no counts or hunks
	Submodule bool // on either side, where it has no blob; it has no hunks
	// Hidden marks text that the tip's attributes call binary or -diff. Its counts
	// and hunks are given all the same, but git and forges show none.
	Hidden         bool
	Added, Deleted int
	Hunks          lines.Hunks // without context
	Shown          lines.Set   // the new lines in git's default diff, context included
}

// Commentable reports whether git's default diff shows a line: one of the new
// file, or if old is set, a deleted one.
func (p Patch) Commentable(line int, old bool) bool {
	if p.Hidden {
		return false
	}
	if !old {
		return p.Shown.Has(line)
	}
	return slices.ContainsFunc(p.Hunks, func(h lines.Hunk) bool { return h.Old <= line && line < h.Old+h.Removed })
}

// Patches compares two revisions as git does by default, with renames. An empty
// base is the empty tree.
func (r *Repo) Patches(ctx context.Context, base, tip string) ([]Patch, error) {
	revs := []string{cmp.Or(base, r.format.emptyID("tree")), tip}
	return withTrees(ctx, r, revs, func(trees []string) ([]Patch, error) {
		return r.treePatches(ctx, trees[0], trees[1])
	})
}

func (r *Repo) treePatches(ctx context.Context, base, tip string) ([]Patch, error) {
	plain, err := r.plain()
	if err != nil {
		return nil, err
	}
	defer plain.remove()
	// Without context git takes a shortcut that can place a change elsewhere.
	out, err := plain.git("diff-tree", "-r", "-z", "--raw", "--numstat", "--patch", "--unified=3", "--no-abbrev",
		"--find-renames", "-l1000", "--ignore-submodules=none", base, tip, "--").with(bigFilesAreBinary).output(ctx)
	if err != nil || out == "" {
		return nil, explainMissing(err)
	}
	patches, err := parsePatches(out)
	if err != nil {
		return nil, fmt.Errorf("git diff-tree: %w", err)
	}
	if err := r.markHidden(ctx, tip, patches); err != nil {
		return nil, err
	}
	return patches, nil
}

// markHidden sets Hidden by the attributes in tree.
func (r *Repo) markHidden(ctx context.Context, tree string, patches []Patch) error {
	var paths []string
	for _, patch := range patches {
		paths = append(paths, patch.Path, cmp.Or(patch.OldPath, patch.Path))
	}
	all, err := r.AttributesAt(ctx, tree, paths, "diff")
	if err != nil {
		return err
	}
	hidden := func(path string) bool { return all[path]["diff"] == "unset" }
	for i, patch := range patches {
		patches[i].Hidden = len(patch.Hunks) > 0 && !patch.Symlink && (hidden(patch.Path) || hidden(patch.OldPath))
	}
	return nil
}

// parsePatches reads every file's raw record, then every file's counts, then
// every file's diff. Only the first has paths that need no unquoting, so the
// others are matched by their order.
func parsePatches(out string) ([]Patch, error) {
	summary, text, _ := strings.Cut(out, "\x00\x00")
	fields := strings.Split(summary, "\x00")
	diffs := strings.Split("\n"+text, "\ndiff --git ")[1:]
	var patches []Patch
	for len(fields) > 0 && strings.HasPrefix(fields[0], ":") {
		width := 2
		parts := 1
		if strings.Contains(fields[0], " R") {
			width = 3
		} else if strings.HasSuffix(fields[0], " T") {
			parts = 2 // a change of type is printed as a deletion and an addition
		}
		if len(fields) < width || len(diffs) < parts {
			return nil, fmt.Errorf("unexpected record %q", fields[0])
		}
		patch, err := parsePatch(fields[:width], diffs[:parts])
		if err != nil {
			return nil, err
		}
		patches = append(patches, patch)
		fields = fields[width:]
		diffs = diffs[parts:]
	}
	for i := range patches {
		var err error
		fields, err = patches[i].readCounts(fields)
		if err != nil {
			return nil, err
		}
	}
	if len(fields)+len(diffs) > 0 {
		return nil, errors.New("more diffs than files")
	}
	return patches, nil
}

// parsePatch reads one file's raw record, with its paths, and its diffs.
func parsePatch(record, diffs []string) (Patch, error) {
	changes, _, err := parseChanges(record)
	if err != nil {
		return Patch{}, err
	}
	p := Patch{Submodule: slices.Contains(strings.Fields(record[0][1:]), modeSubmodule)}
	p.Path = record[len(record)-1]
	if len(changes) > 0 {
		p.Change = changes[0]
	} else if len(record) == 3 {
		p.OldPath = record[1]
	}
	if p.Submodule {
		return p, nil
	}
	for _, diff := range diffs {
		if err := p.readHunks(diff); err != nil {
			return Patch{}, err
		}
	}
	if len(diffs) == 2 && len(p.Hunks) == 2 {
		p.Hunks = lines.Hunks{{Old: 1, Removed: p.Hunks[0].Removed, New: 1, Added: p.Hunks[1].Added}}
	}
	return p, nil
}

// readCounts consumes "added\tdeleted\tpath", which for a rename has no path and
// is followed by two.
func (p *Patch) readCounts(fields []string) (rest []string, err error) {
	width := 1
	if p.OldPath != "" {
		width = 3
	}
	if len(fields) < width {
		return nil, fmt.Errorf("no counts for %q", p.Path)
	}
	if strings.HasPrefix(fields[0], "-\t") {
		p.Binary = true
		p.Hunks = nil
		p.Shown = nil
	} else if _, err := fmt.Sscan(fields[0], &p.Added, &p.Deleted); err != nil {
		return nil, fmt.Errorf("counts %q: %w", fields[0], err)
	}
	return fields[width:], nil
}

// readHunks adds each run of changed lines in one file's unified diff.
func (p *Patch) readHunks(diff string) error {
	for _, hunk := range strings.Split(diff, "\n@@ -")[1:] {
		header, body, _ := strings.Cut(hunk, "\n")
		oldSide, newSide, _ := strings.Cut(header, " +")
		oldStart, oldErr := firstLine(oldSide)
		newStart, newErr := firstLine(newSide)
		if err := cmp.Or(oldErr, newErr); err != nil {
			return fmt.Errorf("hunk %q: %w", header, err)
		}
		run := lines.Hunk{Old: oldStart, New: newStart}
		endRun := func() {
			if run.Removed+run.Added > 0 {
				p.Hunks = append(p.Hunks, run)
			}
			run = lines.Hunk{Old: run.Old + run.Removed + 1, New: run.New + run.Added + 1}
		}
		for line := range strings.Lines(body) {
			switch line[0] {
			case '-':
				run.Removed++
			case '+':
				run.Added++
			case ' ':
				endRun()
			}
		}
		// git joins hunks that touch, so these ranges never do.
		p.Shown = append(p.Shown, lines.Span(newStart, run.New+run.Added-1)...)
		endRun()
	}
	return nil
}

// firstLine reads one side of a hunk's header, "start" or "start,count". For an
// empty side git names the line before, and package lines the line after.
func firstLine(side string) (int, error) {
	side, _, _ = strings.Cut(side, " ")
	start, count, _ := strings.Cut(side, ",")
	line, err := strconv.Atoi(start)
	if count == "0" {
		line++
	}
	return line, err
}
