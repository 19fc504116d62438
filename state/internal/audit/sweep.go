package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/assignment/desk"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/op"
)

// Sweep searches the tracked files, and records that search as its block's sweep.
func (a *Audit) Sweep(ctx context.Context, req op.SearchSource) (op.SearchResult, error) {
	var res op.SearchResult
	work, b, err := a.worker(req.Assignment, req)
	if err != nil {
		return res, err
	}
	req.Paths = a.Repo.RelativeAll(req.Paths)
	if len(req.Paths) == 0 {
		req.Paths = b.Sweep
	}
	res.Matches, err = a.desk(work).Search(ctx, req)
	if err != nil {
		return res, err
	}
	res.Sweep, err = a.recordSweep(ctx, work, b, req, len(res.Matches))
	if err != nil {
		return res, err
	}
	progress, err := a.commit(ctx, work)
	res.Next = progress.Next
	return res, err
}

// recordSweep adds a search to the block's sweep script, and declares the
// sweep if the block has none.
func (a *Audit) recordSweep(ctx context.Context, work *assignment.Assignment, b *snapshot.Block, req op.SearchSource, matches int) (string, error) {
	plain := work.Step(op.SearchSource{Assignment: work.ID, Pattern: req.Pattern, Paths: req.Paths}, "Search without recording.")
	if work.Role != op.RoleHunter && work.Role != op.RoleVerify {
		return "", op.Refuse(op.CodeRoleForbidden, plain, "only a hunter or a verifier records a sweep")
	}
	const head = "#!/bin/sh\n# Searches recorded by finecomb. Run this from the repository's root.\n"
	path := record.SweepsDir + "/" + b.ID + ".sh"
	script, _, err := a.Text(path)
	if err != nil {
		return "", err
	}
	if script != "" && !strings.HasPrefix(script, head) {
		return "", op.Refuse(op.CodeOutOfScope, plain, "%s was written by hand, and is left as it is", path)
	}
	area := req.Paths
	if len(area) == 0 {
		area = []string{".", ":(exclude)" + record.Dir}
	}
	search := desk.Script(req.Pattern, area, matches)
	if !strings.Contains(script, search) {
		a.SetText(path, cmp.Or(script, head)+"\n"+search)
	}
	if len(b.Sweep) > 0 {
		return path, nil
	}
	return path, a.define(ctx, op.DefineBlocks{Blocks: []op.BlockDefinition{{ID: b.ID, Sweep: gate.SweepArea(slices.Clone(req.Paths))}}})
}
