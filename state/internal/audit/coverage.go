package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// Coverage counts what is owned and read, in the audit or in one block.
func (a *Audit) Coverage(ctx context.Context, req op.Coverage) (op.CoverageResult, error) {
	var res op.CoverageResult
	want := snapshot.Want{Totals: req.Block == ""}
	if !want.Totals {
		if _, err := a.block(req.Block); err != nil {
			return res, err
		}
		want.Blocks = []string{req.Block}
	}
	s, err := a.Take(ctx, want)
	if err != nil {
		return res, err
	}
	if want.Totals {
		res.UnownedFiles = s.Whole.Unowned()
	} else {
		res.Unread = []op.UnreadLines{}
		for _, f := range s.Blocks[0].UnreadFiles() {
			res.Unread = append(res.Unread, op.UnreadLines{Path: f.Path, Lines: f.Unserved().String()})
		}
	}
	for _, b := range s.Blocks {
		c := op.BlockCoverage{
			ID: b.ID, Status: b.Status, Files: len(b.Files), Lines: b.Lines, LinesRead: b.Read, LinesClaimed: b.Claimed,
			OverCeiling: b.Readable() && b.Size > a.Def.Ceiling, TooBig: gate.TooBig(a.Def.Ceiling, b),
		}
		c.SweepLines, err = countLines(ctx, s, snapshot.Minus(b.Sweeps.Select(s.Tree.Paths()), b.Owns.Select(s.Tree.Paths())))
		if err != nil {
			return res, err
		}
		res.Blocks = append(res.Blocks, c)
	}
	res.Totals, err = totals(ctx, s, res.UnownedFiles)
	return res, err
}

// totals counts the snapshot's blocks and the unowned files, each file once.
func totals(ctx context.Context, s *snapshot.Snapshot, unowned []string) (op.Totals, error) {
	files := map[string]bool{}
	texts := map[string]*snapshot.FileCoverage{}
	for _, b := range s.Blocks {
		for _, path := range b.Files {
			files[path] = true
		}
		for i, f := range b.Texts {
			// A file of several blocks is claimed if any of them claims it.
			if f.Claimed || texts[f.Path] == nil {
				texts[f.Path] = &b.Texts[i]
			}
		}
	}
	t := op.Totals{Files: len(files) + len(unowned), Unowned: len(unowned)}
	var err error
	t.Lines, err = countLines(ctx, s, unowned)
	for _, f := range texts {
		t.Lines += f.Lines
		t.LinesRead += f.Read.Len()
		if f.Claimed {
			t.LinesClaimed += f.Lines - f.Read.Len()
		}
	}
	return t, err
}

func countLines(ctx context.Context, s *snapshot.Snapshot, paths []string) (int, error) {
	err := s.Tree.Scan(ctx, paths)
	n := 0
	for _, path := range paths {
		if v, ok := snapshot.VersionOf(s.Tree, path); ok {
			n += v.Lines
		}
	}
	return n, err
}

// Inventory sizes the repository by directory. It works before set-up too,
// when it helps to choose a scope.
// It sizes code, or the working tree if that is nil.
func Inventory(ctx context.Context, env Env, code *gitrepo.Tree, req op.Inventory) (op.InventoryResult, error) {
	var res op.InventoryResult
	env.Files.Create("", op.Setup{}) // the transaction is dropped
	a, err := Load(ctx, env)
	if err != nil {
		return res, err
	}
	if code != nil {
		a.UseTree(code)
	}
	own, err := a.Ownership(ctx)
	if err != nil {
		return res, err
	}
	tree, _ := a.Tree(ctx)
	under := tree.Name(req.Under)
	if under != "" && !tree.Holds(under) {
		return res, invalid(op.Inventory{Assignment: req.Assignment}, "under", "under: no tracked file is below %q", req.Under)
	}
	unowned := own.Unowned()
	paths := own.Included
	if req.Unassigned {
		paths = unowned
	}
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !below(path, under) || record.Holds(path) })
	if err := tree.Scan(ctx, paths); err != nil {
		return res, err
	}
	dirs := map[string]op.Directory{}
	for _, path := range paths {
		name := directoryOf(path, under, cmp.Or(req.Depth, 2))
		d := dirs[name]
		file, _ := tree.File(path)
		d.Path = name
		d.Files++
		d.Lines += file.Lines
		if file.Binary {
			d.Binaries++
		}
		if _, ok := slices.BinarySearch(unowned, path); ok {
			d.Unowned++
		}
		for _, id := range own.Owners()[path] {
			if !slices.Contains(d.Owners, id) {
				d.Owners = append(d.Owners, id)
			}
		}
		dirs[name] = d
	}
	for _, name := range slices.Sorted(maps.Keys(dirs)) {
		res.Directories = append(res.Directories, dirs[name])
	}
	return res, nil
}

// directoryOf returns a file's directory, cut to depth levels below under.
func directoryOf(file, under string, depth int) string {
	parts := strings.Split(file, "/")
	if under != "" {
		depth += strings.Count(under, "/") + 1
	}
	return cmp.Or(strings.Join(parts[:min(depth, len(parts)-1)], "/"), ".")
}
