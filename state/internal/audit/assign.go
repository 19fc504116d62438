package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/assignment/desk"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/op"
)

// An order is a request for work, on its way to becoming assignments.
type order struct {
	op.PromptForRole
	snap  *snapshot.Snapshot
	block *snapshot.Block
	// work is what all its shards have in common.
	work assignment.Assignment
	// files is the whole reading list.
	files []assignment.Source
	// replaced are the open assignments that a restart ended.
	replaced []*assignment.Assignment
}

// PromptForRole returns a role's open assignments on a block, opening them if
// there are none. A preview must run in a transaction that is dropped.
func (a *Audit) PromptForRole(ctx context.Context, req op.PromptForRole) (op.PromptResult, error) {
	var res op.PromptResult
	if err := cmp.Or(a.Intact(), checkOrder(&req)); err != nil {
		return res, err
	}
	shards := slices.DeleteFunc(a.open(), func(w *assignment.Assignment) bool {
		return w.Role != req.Role || w.Subject() != req.Block && !w.Covers(req.Block) || w.Scope != req.Scope
	})
	var err error
	if len(shards) == 0 || req.Restart {
		shards, err = a.assign(ctx, &order{PromptForRole: req, replaced: shards})
		if err != nil {
			return res, err
		}
	} else if work := shards[0]; req.Round != 0 && req.Round != work.Round || req.Diff != "" && req.Diff != work.Diff.Typed {
		a.note("The open assignment has another round or range; pass restart to replace it.")
	}
	// Rendering now shows a broken template to the lead, not to the worker.
	brief, err := a.renderBrief(ctx, shards[0], req)
	if err != nil {
		return res, err
	}
	if req.Preview {
		return desk.Preview(req, brief, a.env.PageBytes)
	}
	for _, work := range shards {
		res.Assignments = append(res.Assignments, work.Info())
	}
	res.Rest = new(op.Do(op.Status{}, "List all the open assignments."))
	res.Progress, err = a.commit(ctx, nil)
	return res, err
}

// checkOrder refuses arguments that the role has no use for.
func checkOrder(req *op.PromptForRole) error {
	plain := op.Do(op.PromptForRole{Role: req.Role, Block: req.Block}, "Call again without it.")
	switch fixing := req.Role == op.RoleFix || req.Role == op.RoleFixReview; {
	case req.Role == op.RoleReviewer || req.Lens != "":
		return op.Refuse(op.CodeArgumentMissing,
			op.Do(op.OpenChange{}, "Open a change review, which assigns its reviewers."), "role reviewer and lens need run")
	case req.Role != op.RoleFixReview && req.Diff+req.Scope != "":
		return op.Refuse(op.CodeArgumentInvalid, plain, "diff and scope are for role fixreview only")
	case !fixing && req.Round > 1:
		return op.Refuse(op.CodeArgumentInvalid, plain, "round is for roles fix and fixreview only")
	case !fixing:
		req.Round = 0
	}
	if req.Scope != "" && !plainName(req.Scope) {
		req.Scope = slugOf(req.Scope)
	}
	return nil
}

// assign opens the assignments of an order.
func (a *Audit) assign(ctx context.Context, o *order) ([]*assignment.Assignment, error) {
	for _, old := range o.replaced {
		old.End(assignment.Replaced, a.Now, "")
		a.SaveAssignment(old)
	}
	o.work = assignment.Assignment{Role: o.Role, Block: o.Block, Scope: o.Scope, State: assignment.Open, Opened: a.Now, Seq: 1}
	if n := len(a.Assignments); n > 0 {
		o.work.Seq = a.Assignments[n-1].Seq + 1
	}
	if o.Role == op.RoleHunter && o.Block == "" {
		if err := a.prepareCatchUp(ctx, o); err != nil {
			return nil, err
		}
		return a.freeze(ctx, o)
	}
	var err error
	o.snap, o.block, err = a.take(ctx, o.Block)
	if err != nil {
		return nil, err
	}
	if o.Role != op.RolePlan {
		if err := guardBegun(o.snap, o.block, gate.Assign).Refuse(); err != nil {
			return nil, err
		}
	}
	prepare := map[op.Role]func(context.Context, *order) error{
		op.RolePlan: a.preparePlan, op.RoleHunter: a.prepareHunt, op.RoleVerify: a.prepareVerify,
		op.RoleFix: a.prepareFix, op.RoleFixReview: a.prepareFixReview,
	}[o.Role]
	if prepare == nil {
		return nil, invalid(op.PromptForRole{Block: o.Block}, "role", "role %q cannot be assigned", o.Role)
	}
	if err := prepare(ctx, o); err != nil {
		return nil, err
	}
	return a.freeze(ctx, o)
}

// freeze splits the order's reading list at the ceiling, and saves an
// assignment for each part.
func (a *Audit) freeze(ctx context.Context, o *order) ([]*assignment.Assignment, error) {
	lists := assignment.Split(o.files, a.Def.Ceiling)
	if o.Role != op.RoleHunter && o.Role != op.RoleFixReview {
		lists = lists[:1] // the others are served source for convenience only
	}
	texts, err := a.keep(ctx, o, slices.Concat(lists...))
	if err != nil {
		return nil, err
	}
	shards := make([]*assignment.Assignment, len(lists))
	for i, list := range lists {
		work := o.work
		a.SetForms(list)
		work.Reading, err = assignment.Freeze(list, texts, desk.Budget(a.env.PageBytes))
		if err != nil {
			return nil, err
		}
		work.ID = assignment.NewID()
		if len(lists) > 1 {
			work.Shard = i + 1
			work.Shards = len(lists)
			work.Batch = slices.DeleteFunc(slices.Clone(work.Batch), func(item assignment.Item) bool {
				return assignment.ShardOf(lists, o.snap.ByID[item.ID].File) != i
			})
		}
		if i == 0 {
			work.Unserved = o.work.Unserved
		}
		shards[i] = &work
		a.SaveAssignment(&work)
	}
	a.Assignments = append(a.Assignments, shards...)
	return shards, nil
}

// keep has git store the uncommitted contents of a list, so that they can be
// served and compared after the next edit, and returns all its texts.
func (a *Audit) keep(ctx context.Context, o *order, files []assignment.Source) (assignment.Texts, error) {
	var paths []string
	var versions []assignment.Version
	for _, s := range files {
		if file, ok := o.snap.Tree.File(s.Path); ok && file.Hash == s.Blob {
			paths = append(paths, s.Path)
		}
		for _, blob := range assignment.BlobsOf([]assignment.Source{s}) {
			versions = append(versions, assignment.Version{Path: s.Path, Blob: blob})
		}
	}
	if !o.Preview {
		if err := o.snap.Tree.Keep(ctx, paths); err != nil {
			return nil, err
		}
	}
	texts, err := a.Texts(ctx, versions)
	return texts, cmp.Or(err, checkUnfiltered(files, texts))
}

// Abandon ends an assignment without a report. Its findings stay in the draft,
// and its receipts and verdicts do not count.
func (a *Audit) Abandon(ctx context.Context, req op.Abandon) (op.Progress, error) {
	if req.Assignment == "" {
		return op.Progress{}, op.Refuse(op.CodeArgumentMissing, op.Do(op.Status{}, "See what is open."), "assignment or run is needed")
	}
	work, err := a.Assignment(req.Assignment)
	if err != nil {
		return op.Progress{}, err
	}
	if err := work.Abandon(a.Now, req.Reason); err != nil {
		return op.Progress{}, err
	}
	a.SaveAssignment(work)
	return a.commit(ctx, nil)
}
