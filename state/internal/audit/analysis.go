package audit

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/history"
	"github.com/finecomb/finecomb/state/internal/audit/imports"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

const (
	// topSeams is how many seams a brief holds, and a list unless asked otherwise.
	topSeams = 10
	// briefPatience bounds a brief's wait for history, since it holds the
	// record's lock all the while.
	briefPatience = 5 * time.Second
)

// Coupling finds the files that change together across the borders of blocks.
func (a *Audit) Coupling(ctx context.Context, req op.Coupling) (op.CouplingResult, error) {
	var res op.CouplingResult
	retry := op.Coupling{Period: req.Period, Write: req.Write}
	least, err := thresholds(req.Thresholds, retry)
	if err != nil {
		return res, err
	}
	retry.Period = op.Period{}
	retry.Thresholds = req.Thresholds
	h, err := a.history(ctx, req.Period, retry)
	if err != nil {
		return res, err
	}
	found := h.Coupling(len(a.Def.Blocks), least)
	res.Sample = h.Sample
	res.Clusters = found.Clusters
	res.Hubs = found.Hubs
	res.Notes = a.notes
	for _, p := range found.Pairs {
		res.Pairs = append(res.Pairs, op.CoupledPair{
			A: p.A, BlocksA: p.BlocksA, B: p.B, BlocksB: p.BlocksB, Together: p.Together,
			ShareA: twoDecimals(p.ShareA), ShareB: twoDecimals(p.ShareB), Suggest: p.Suggest(a.Def.Lang),
		})
	}
	if !req.Write {
		return res, nil
	}
	a.SetText(record.CouplingPath, found.TSV())
	progress, err := a.commit(ctx, nil)
	res.Path = record.CouplingPath
	res.Next = progress.Next
	res.Notes = progress.Notes
	return res, err
}

// twoDecimals rounds as coupling.tsv does.
func twoDecimals(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'f', 2, 64), 64)
	return x
}

// Seams lists the pairs of a block's files that most depend on each other.
func (a *Audit) Seams(ctx context.Context, req op.Seams) (op.SeamsResult, error) {
	var res op.SeamsResult
	if _, err := a.admit(req.Assignment, req); err != nil {
		return res, err
	}
	b, err := a.block(req.Block)
	if err != nil {
		return res, err
	}
	retry := op.Seams{Block: b.ID, Assignment: req.Assignment}
	top := *cmp.Or(req.Top, new(topSeams))
	if top < 1 {
		return res, invalid(retry, "top", "top must be 1 or more, not %d", top)
	}
	least, err := thresholds(req.Thresholds, retry)
	if err != nil {
		return res, err
	}
	h, err := a.history(ctx, req.Period, retry)
	if err != nil {
		return res, err
	}
	graph, err := a.imports(ctx, b)
	if err != nil {
		return res, err
	}
	if len(graph.Unparsed) > 0 {
		a.note("Their imports are missing, because they could not be parsed: %s.", inert.Some(graph.Unparsed))
	}
	seams := h.Seams(b.ID, graph.Links, least)
	res.Sample = h.Sample
	res.Found = len(seams)
	res.Seams = seams[:min(top, len(seams))]
	res.Unresolved = graph.Unresolved
	res.Notes = a.notes
	return res, nil
}

// briefSeams returns the top seams, if the brief shows them. They only guide
// the reading, so whatever cannot be had is done without.
func (a *Audit) briefSeams(ctx context.Context, work *assignment.Assignment, template string) []op.Seam {
	if len(work.Across) > 0 || !shows(work.Role, template, "SEAMS", op.RolePlan, op.RoleHunter) {
		return nil
	}
	own, err := a.Ownership(ctx)
	if err != nil {
		return nil
	}
	graph, _ := a.imports(ctx, a.Def.Block(work.Block))
	ctx, cancel := context.WithTimeout(ctx, briefPatience)
	defer cancel()
	changes, _ := a.Repo.Log(ctx, "")
	seams := history.New(changes, own.Owners()).Seams(work.Block, graph.Links, history.Usual())
	if work.Role == op.RoleHunter && (work.Shards > 0 || work.CatchUp) {
		seams = slices.DeleteFunc(seams, func(s op.Seam) bool { return work.Source(s.A) == nil && work.Source(s.B) == nil })
	}
	return seams[:min(topSeams, len(seams))]
}

// shows reports whether a role's brief holds the value of a placeholder: by the
// project's template if there is one, or else by being one of the usual roles.
func shows(role op.Role, template, placeholder string, usual ...op.Role) bool {
	if strings.TrimSpace(template) == "" {
		return slices.Contains(usual, role)
	}
	return strings.Contains(template, "{{"+placeholder+"}}")
}

// BlockOrder suggests the order in which to review the blocks.
func (a *Audit) BlockOrder(ctx context.Context, req op.BlockOrder) (op.OrderResult, error) {
	h, err := a.history(ctx, req.Period, op.BlockOrder{})
	if err != nil {
		return op.OrderResult{}, err
	}
	blocks := make([]op.OrderedBlock, len(a.Def.Blocks))
	for i, b := range a.Def.Blocks {
		blocks[i] = op.OrderedBlock{ID: b.ID, Title: b.Title, Phase: *b.Phase, Risk: b.Risk, Status: a.State.Entry(b.ID).Status()}
	}
	blocks, err = h.Order(blocks)
	if err != nil {
		return op.OrderResult{}, record.Damage{Path: record.DefinitionPath, Cause: err.Error()}.Refusal()
	}
	return op.OrderResult{Sample: h.Sample, Blocks: blocks, Notes: a.notes}, nil
}

// Drift measures how far each block has moved since a summary was exported.
func Drift(ctx context.Context, env Env, req op.Drift) (op.DriftResult, error) {
	var res op.DriftResult
	tree, err := env.Repo.Tree(ctx)
	if err != nil {
		return res, err
	}
	res.File = cmp.Or(tree.Name(req.File), record.SummaryPath)
	another := op.Do(op.Drift{}, "Name a Markdown summary that lies in the repository; export writes one.", "file")
	data, err := env.Files.Read(res.File)
	if errors.Is(err, fs.ErrNotExist) {
		return res, op.Refuse(op.CodeNotFound, another, "there is no file %q", res.File)
	} else if err != nil {
		return res, op.Refuse(op.CodeBadSummary, another, "%v", err)
	}
	return DriftSince(ctx, env, res.File, data)
}

// DriftSince is Drift for a summary that has been read from file.
func DriftSince(ctx context.Context, env Env, file string, data []byte) (op.DriftResult, error) {
	res := op.DriftResult{File: file}
	baseline, err := history.ParseBaseline(data)
	if err != nil {
		return res, op.Refuse(op.CodeBadSummary, op.Do(op.Drift{}, "Name a Markdown summary; export writes one.", "file"), "%s: %v", file, err)
	}
	commits, err := env.Repo.Touched(ctx, baseline.Commit)
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		fetch := op.Do(op.Drift{File: file}, "Fetch that commit (in a shallow clone, git fetch --unshallow), then ask again.")
		return res, op.Refuse(op.CodeRevision, fetch, "%s was made at commit %s, whose history this clone lacks: %v",
			res.File, baseline.Commit, err)
	} else if err != nil {
		return res, err
	}
	res.Base = baseline.Commit
	res.Commits = len(commits)
	res.Blocks = baseline.Drift(commits)
	if env.Repo.Shallow() {
		res.Notes = []string{shallowNote}
	}
	return res, nil
}

const shallowNote = "This clone is shallow, so changes may be missing; git fetch --unshallow brings the rest."

// history returns the changes of owned files. retry is the call without its period.
func (a *Audit) history(ctx context.Context, period op.Period, retry op.Request) (*history.History, error) {
	changes, err := a.Repo.Log(ctx, period.Since)
	if errors.Is(err, gitrepo.ErrBadSince) {
		return nil, invalid(retry, "since", "since: %v", err)
	} else if err != nil {
		return nil, err
	}
	own, err := a.Ownership(ctx)
	if err != nil {
		return nil, err
	}
	if a.Repo.Shallow() {
		a.note(shallowNote)
	}
	return history.New(changes, own.Owners()), nil
}

// imports returns the links between a block's files.
func (a *Audit) imports(ctx context.Context, b *record.Block) (imports.Graph, error) {
	tree, err := a.Tree(ctx)
	if err != nil {
		return imports.Graph{}, err
	}
	own, err := a.Ownership(ctx)
	if err != nil {
		return imports.Graph{}, err
	}
	return imports.Find(own.Files(b), tree.Paths(), func(paths []string, fn func(string, []byte)) error {
		return tree.Each(ctx, paths, 0, fn)
	})
}

// thresholds fills in the defaults. retry is the call without its thresholds.
func thresholds(given op.Thresholds, retry op.Request) (history.Thresholds, error) {
	usual := history.Usual()
	least := history.Thresholds{Together: *cmp.Or(given.MinTogether, &usual.Together), Share: *cmp.Or(given.MinShare, &usual.Share)}
	if least.Together < 1 {
		return least, invalid(retry, "min_together", "min_together must be 1 or more, not %d", least.Together)
	}
	if inRange := least.Share >= 0 && least.Share <= 1; !inRange { // NaN is not
		return least, invalid(retry, "min_share", "min_share must be from 0 to 1, not %v", least.Share)
	}
	return least, nil
}
