package audit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/internal/audit/plan"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/exempt"
	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/ojson"
	"github.com/finecomb/finecomb/state/op"
)

// PlanBlocks proposes blocks for the unowned files.
func (a *Audit) PlanBlocks(ctx context.Context, req op.PlanBlocks) (op.PlanResult, error) {
	var res op.PlanResult
	id, proposal, err := a.propose(ctx, req.Under)
	if err != nil {
		return res, err
	}
	if err := a.noteSubmodules(ctx, req.Under); err != nil {
		return res, err
	}
	if id == "" {
		res.Notes = append([]string{"Every file there has a block or is excluded."}, a.notes...)
		res.Next, err = a.next(ctx)
		return res, err
	}
	res.Plan = id
	for _, b := range proposal.Blocks {
		res.Blocks = append(res.Blocks,
			op.PlannedBlock{ID: b.ID, Slug: b.Slug, Title: b.Title, Paths: b.Paths, Files: b.Files, Lines: b.Lines, Bytes: b.Bytes})
	}
	for _, e := range proposal.Exclusions {
		res.Exclusions = append(res.Exclusions, op.PlannedExclusion(e))
	}
	res.Notes = []string{fmt.Sprintf("%s and %s are proposed. Nothing is written until the plan is accepted.",
		plural.Count(len(res.Blocks), "block"), plural.Count(len(res.Exclusions), "exclusion"))}
	res.Notes = append(res.Notes, a.notes...)
	res.Next = []op.Step{acceptStep(id)}
	a.rememberPlan(ctx, id)
	return res, nil
}

func acceptStep(plan string) op.Step {
	return op.Do(op.DefineBlocks{Plan: plan},
		"Show the person the plan from plan_blocks: how many blocks it takes, and what it excludes. Accept it once they agree.").By(op.Person)
}

// propose plans the unowned files under a directory. The id is a digest of the
// plan, followed by that directory, so accepting needs nothing stored.
func (a *Audit) propose(ctx context.Context, under string) (string, plan.Plan, error) {
	own, err := a.Ownership(ctx)
	if err != nil {
		return "", plan.Plan{}, err
	}
	tree, _ := a.Tree(ctx)
	under = tree.Name(under)
	if under != "" && !tree.Holds(under) {
		return "", plan.Plan{}, invalid(op.PlanBlocks{}, "under", "under: no tracked file is below %q", under)
	}
	paths := slices.DeleteFunc(own.Unowned(), func(path string) bool { return !below(path, under) })
	if len(paths) == 0 {
		return "", plan.Plan{}, nil
	}
	if err := tree.Scan(ctx, paths); err != nil {
		return "", plan.Plan{}, err
	}
	files := make([]plan.File, len(paths))
	for i, path := range paths {
		f, _ := tree.File(path)
		files[i] = plan.File{Path: path, Lines: max(f.Lines, f.IndexLines), Bytes: f.Size, Binary: f.Binary}
	}
	err = tree.Each(ctx, paths, filekind.HeadBytes, func(path string, head []byte) {
		i, _ := slices.BinarySearch(paths, path)
		files[i].Head = slices.Clone(head)
	})
	if err != nil {
		return "", plan.Plan{}, err
	}
	if err := a.addDeclarations(ctx, files); err != nil {
		return "", plan.Plan{}, err
	}
	// A new block with the id of a removed one would inherit its reports.
	taken := a.Def.IDs()
	for _, w := range a.Assignments {
		taken = append(taken, w.Blocks()...)
	}
	proposal := plan.Propose(plan.Input{Files: files, Others: snapshot.Minus(own.Included, paths), Ceiling: a.Def.Ceiling, Taken: taken})
	id := "p" + finding.Digest([]byte(ojson.Line(proposal)))[:10]
	if under != "" {
		id += ":" + under
	}
	return id, proposal, nil
}

// addDeclarations notes what the attributes and the ignore list at HEAD say of each file.
func (a *Audit) addDeclarations(ctx context.Context, files []plan.File) error {
	var paths []string
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	read := func(keep func(string) bool) (map[string][]byte, error) { return a.Repo.FilesAt(ctx, "HEAD", keep) }
	policy, err := exempt.Load(ctx, a.Repo, "HEAD", read, paths)
	if errors.Is(err, gitrepo.ErrUnknownRevision) || errors.Is(err, gitrepo.ErrMissingContent) {
		return nil // before the first commit, or in a partial clone, nothing is declared
	}
	if err != nil {
		return err
	}
	if policy.Fault != nil {
		a.note("The ignore list was not used: %v.", policy.Fault)
	}
	for i := range files {
		files[i].Declared = policy.Declared(files[i].Path)
	}
	return nil
}

// below reports whether path is dir or lies in it. Everything is below "".
func below(path, dir string) bool {
	return dir == "" || path == dir || strings.HasPrefix(path, dir+"/")
}

// The latest plan's id is kept beside the caches, so that status can offer to
// accept it. Losing it only means planning again, so errors are dropped.

func (a *Audit) planFile() string { return filepath.Join(a.Repo.Scratch(), "plan") }

func (a *Audit) planKey(ctx context.Context) string {
	own, err := a.Ownership(ctx)
	if err != nil {
		return ""
	}
	return finding.Digest([]byte(ojson.Line(a.Def.File()) + strings.Join(own.Unowned(), "\x00")))
}

func (a *Audit) rememberPlan(ctx context.Context, id string) {
	if os.MkdirAll(a.Repo.Scratch(), 0o777) == nil {
		_ = os.WriteFile(a.planFile(), []byte(a.planKey(ctx)+" "+id), 0o666)
	}
}

func (a *Audit) forgetPlan() { _ = os.Remove(a.planFile()) }

// pendingPlan returns the id of a plan that was proposed for today's unowned files.
func (a *Audit) pendingPlan(ctx context.Context) (string, bool) {
	data, _ := os.ReadFile(a.planFile())
	return strings.CutPrefix(string(data), a.planKey(ctx)+" ")
}
