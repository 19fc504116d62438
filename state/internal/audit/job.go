package audit

import (
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/assignment/desk"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/worker"
	"github.com/finecomb/finecomb/state/op"
)

// This file connects the audit to package worker.

// Desk returns the desk of a worker that may make the request. Reading is the
// most frequent call, so this loads the one assignment and nothing else.
func (env Env) Desk(id string, req op.Request) (desk.Desk, error) {
	work, err := env.Files.Assignment(id)
	if err != nil {
		return desk.Desk{}, err
	}
	d := desk.Desk{Repo: env.Repo, Tree: env.Repo.Tree, Assignment: work, PageBytes: env.PageBytes, Hidden: record.Holds}
	return d, work.Admit(req, env.Role, env.Now)
}

// AtDesk is as in worker.Engine.
func (env Env) AtDesk(id string, req op.Request, use func(desk.Desk) error) error {
	d, err := env.Desk(id, req)
	if err != nil {
		return err
	}
	if err := use(d); err != nil {
		return err
	}
	d.Assignment.Active = env.Now
	env.Files.SaveAssignment(d.Assignment)
	return nil
}

// AtWork is as in worker.Engine.
func (a *Audit) AtWork(id string, req op.Request, use func(worker.Job) error) error {
	work, block, err := a.worker(id, req)
	if err != nil {
		return err
	}
	return use(job{audit: a, work: work, block: block})
}

// A job is a worker.Job: one worker of a block.
type job struct {
	audit *Audit
	work  *assignment.Assignment
	block *snapshot.Block
}

func (j job) Desk() desk.Desk { return j.audit.desk(j.work) }

func (j job) Brief(ctx context.Context) (string, error) {
	return j.audit.renderBrief(ctx, j.work, op.PromptForRole{})
}

func (j job) Save(context.Context) (op.Progress, error) { return j.audit.commitWork(j.work) }

// Prepare builds a row for a block's draft, and lets the gates refuse it.
func (j job) Prepare(ctx context.Context, reported op.ReportedFinding) (worker.Filing, error) {
	a := j.audit
	place, err := j.cite(ctx, reported)
	if err != nil {
		return worker.Filing{}, err
	}
	b, err := a.home(ctx, j.work, j.block, place.File)
	if err != nil {
		return worker.Filing{}, err
	}
	row := desk.Row("block", b.ID, reported, place)
	if j.work.Role == op.RoleFixReview {
		row.SetFoundIn(op.FoundIn{Role: j.work.Role, Round: j.work.Round, Diff: j.work.Diff.String()})
	}
	row.SetID(record.FindingID(b.ID, a.Index().NextNumber(b.ID, b.Draft)))
	s, err := a.Take(ctx, snapshot.Want{Findings: []*finding.Finding{row}})
	if err != nil {
		return worker.Filing{}, err
	}
	if problems := gate.Guard(s, gate.File); len(problems) > 0 {
		return worker.Filing{}, op.Refuse(problems[0].Code, problems[0].Fix, "%s", problems[0].Detail)
	}
	code := a.Code(row.File)
	row.Anchor(code, row.Line, snapshot.FileHash(s.Tree, row.File))
	return worker.Filing{
		Row:     row,
		Place:   place,
		Code:    code,
		Earlier: slices.Concat(s.Register, a.verdictsOfOthers(ctx)),
		Known:   j.known(b),
		Correctable: finding.Filter(a.Index().Unimported(b.Draft), func(f *finding.Finding) bool {
			return f.IsOpen() && slices.Contains(j.work.Findings, f.ID)
		}),
		Add: func() error {
			b.Draft.Append(row)
			return nil
		},
	}, nil
}

// cite is the desk's Cite, with the audit's names for places that are no file.
func (j job) cite(ctx context.Context, reported op.ReportedFinding) (desk.Citation, error) {
	place, err := j.Desk().Cite(ctx, reported)
	// Only work that is not reading can find a defect in no file.
	if err != nil && strings.HasPrefix(reported.File, "(") && !j.block.Readable() {
		return desk.Citation{File: inert.Line(reported.File)}, nil
	}
	if place.Gone {
		place.File = "(removed) " + place.File
	}
	return place, err
}

// known returns the findings that a new one may repeat: the block's live ones, and all that this worker filed.
func (j job) known(b *snapshot.Block) []*finding.Finding {
	all := slices.Concat(b.Findings, j.audit.Index().Unimported(b.Draft))
	return finding.Filter(all, func(f *finding.Finding) bool {
		return f.ID != "" && (f.Status.Live() || slices.Contains(j.work.Findings, f.ID))
	})
}

// home returns the block whose draft takes a finding: the worker's own, or in a
// catch-up over several, the one that owns the file.
func (a *Audit) home(ctx context.Context, work *assignment.Assignment, b *snapshot.Block, file string) (*snapshot.Block, error) {
	if len(work.Across) > 0 {
		own, err := a.Ownership(ctx)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(own.Owners()[file], work.Covers); i >= 0 {
			b, err = a.outline(own.Owners()[file][i])
			if err != nil {
				return nil, err
			}
		}
	}
	// Saving a draft that could not be read at all would overwrite it.
	if i := slices.IndexFunc(b.Draft.Damage, func(d record.Damage) bool { return d.Line == 0 }); i >= 0 {
		return nil, b.Draft.Damage[i].Refusal()
	}
	return b, nil
}
