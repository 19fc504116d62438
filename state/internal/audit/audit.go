// Package audit is the workflow of a whole-repository audit. Each operation
// changes the loaded record in memory, lets the gates refuse the result, and
// hands what changed to the transaction.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/assignment/desk"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/records"
	"github.com/finecomb/finecomb/state/op"
)

// Env is what one operation runs in.
type Env struct {
	Files record.Files
	Repo  *gitrepo.Repo
	Now   time.Time
	// Role, if set, is the only role whose assignments are accepted.
	Role      op.Role
	PageBytes int
	Render    func(op.Brief) (string, error)
	// Records knows what the other workflows have ruled.
	Records   *records.Index
	AllowExec bool
	// Owners, if set, keeps the ownership for the next call.
	Owners *atomic.Pointer[snapshot.Ownership]
}

// An Audit is the record, loaded for one operation. After an error it is in no
// defined state, and the transaction must be dropped.
type Audit struct {
	*snapshot.Loader
	env   Env
	notes []string
	// others holds the other workflows' verdicts, once they have been asked for.
	others *[]*finding.Finding
}

// Load reads the record.
func Load(ctx context.Context, env Env) (*Audit, error) {
	return env.load(ctx, func(f record.Files) (*record.Record, error) { return record.Load(f, env.Repo.Name) })
}

// LoadFor is Load for a worker's request. Filing a finding, which is the most
// frequent, leaves the register alone, and so needs no copy of it.
func LoadFor(ctx context.Context, env Env, req op.Request) (*Audit, error) {
	if _, files := req.(op.ReportFindings); !files {
		return Load(ctx, env)
	}
	return env.load(ctx, func(f record.Files) (*record.Record, error) { return record.LoadShared(f, env.Repo.Name) })
}

// LoadBlocks is Load for a question about history, which needs no findings and writes nothing.
func LoadBlocks(ctx context.Context, env Env) (*Audit, error) {
	return env.load(ctx, record.LoadBlocks)
}

func (env Env) load(ctx context.Context, read func(record.Files) (*record.Record, error)) (*Audit, error) {
	if err := env.checkedOut(ctx); err != nil {
		return nil, err
	}
	defer env.Repo.ListAhead(ctx)()
	rec, err := read(env.Files)
	if err != nil {
		return nil, err
	}
	return &Audit{Loader: snapshot.NewLoader(rec, env.Repo, env.Now, env.Owners), env: env}, nil
}

func (a *Audit) note(format string, args ...any) {
	a.notes = append(a.notes, fmt.Sprintf(format, args...))
}

func (a *Audit) stamp() string { return record.Stamp(a.Now) }

// block returns a defined block, or refuses.
func (a *Audit) block(id string) (*record.Block, error) {
	if b := a.Def.Block(id); b != nil {
		return b, nil
	}
	fix := op.Do(op.Coverage{}, "List the blocks.")
	if id == "" {
		return nil, op.Refuse(op.CodeArgumentMissing, fix, "block is needed")
	}
	if len(a.Def.Blocks) == 0 {
		return nil, op.Refuse(op.CodeBlockUnknown, op.Do(op.PlanBlocks{}, "Have blocks proposed."),
			"there is no block %q: none is defined yet", id)
	}
	return nil, op.Refuse(op.CodeBlockUnknown, fix, "there is no block %q; the blocks are %s", id, inert.Some(a.Def.IDs()))
}

// outline returns what the record says of a block, or refuses.
func (a *Audit) outline(id string) (*snapshot.Block, error) {
	def, err := a.block(id)
	if err != nil {
		return nil, err
	}
	return a.Outline(def)
}

// take returns a snapshot of one block, or refuses.
func (a *Audit) take(ctx context.Context, id string) (*snapshot.Snapshot, *snapshot.Block, error) {
	if _, err := a.block(id); err != nil {
		return nil, nil, err
	}
	return a.TakeBlock(ctx, id)
}

// admit returns the assignment behind a request, if it may make it. A request
// without one is the lead's, and gives nil.
func (a *Audit) admit(id string, req op.Request) (*assignment.Assignment, error) {
	if id == "" {
		return nil, nil
	}
	work, err := a.Assignment(id)
	if err != nil {
		return nil, err
	}
	return work, work.Admit(req, a.env.Role, a.Now)
}

// worker is admit for the tools that only workers have.
func (a *Audit) worker(id string, req op.Request) (*assignment.Assignment, *snapshot.Block, error) {
	work, err := a.admit(id, req)
	if err != nil {
		return nil, nil, err
	}
	if work == nil {
		return nil, nil, assignment.Unknown(id)
	}
	b, err := a.outline(work.Block)
	return work, b, err
}

func (a *Audit) desk(work *assignment.Assignment) desk.Desk {
	return desk.Desk{Repo: a.Repo, Tree: a.Tree, Assignment: work, PageBytes: a.env.PageBytes, Hidden: record.Holds}
}

// open returns the assignments in flight.
func (a *Audit) open() []*assignment.Assignment {
	return slices.DeleteFunc(slices.Clone(a.Assignments), func(w *assignment.Assignment) bool { return w.StateAt(a.Now) != assignment.Open })
}

// commit ends a write: it saves the record, renews the derived files, and says
// what comes next, for the worker if one made the call and else for the lead.
func (a *Audit) commit(ctx context.Context, work *assignment.Assignment) (op.Progress, error) {
	a.Save(a.Now)
	if err := a.derive(ctx); err != nil {
		return op.Progress{}, err
	}
	if work != nil {
		return a.commitWork(work)
	}
	next, err := a.next(ctx)
	return op.Progress{Next: next, Notes: a.notes}, err
}

// commitWork ends a worker's write that leaves the register and the state alone.
func (a *Audit) commitWork(work *assignment.Assignment) (op.Progress, error) {
	work.Active = a.Now
	a.SaveAssignment(work)
	a.SaveDrafts()
	b, err := a.outline(work.Block)
	if err != nil {
		return op.Progress{}, err
	}
	return op.Progress{Next: workerSteps(work, b), Notes: a.notes}, nil
}

func (a *Audit) derive(ctx context.Context) error {
	own, err := a.Ownership(ctx)
	if err != nil {
		return err
	}
	a.SetText(record.CoveragePath, own.Table())
	return a.deriveFindings(ctx)
}

func (a *Audit) deriveFindings(ctx context.Context) error {
	if len(a.Register.Damage) > 0 {
		return nil // rendering would drop the damaged rows from view
	}
	moved, _, err := a.Survey(ctx, "regions", finding.Filter(a.Register.Findings(), func(f *finding.Finding) bool { return f.RegionSHA != "" }))
	if err != nil {
		return err
	}
	// A file that cannot be decoded has nothing worth keeping.
	old, _, _ := a.Text(record.FindingsPath)
	a.SetText(record.FindingsPath, a.FindingsMarkdown(old, func(f *finding.Finding) int { return cmp.Or(moved[f], f.Line) }))
	return nil
}

// invalid refuses an argument. The fix is the same call, with it corrected.
func invalid(retry op.Request, argument, format string, args ...any) error {
	return op.Refuse(op.CodeArgumentInvalid, op.Do(retry, "Call again with "+argument+" corrected.", argument), format, args...)
}
