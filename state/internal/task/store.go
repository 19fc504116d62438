package task

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/op"
)

// Store appends each of a call's packets as the next round of its type: all of them, or none.
func (ts *Tasks) Store(ctx context.Context, req op.StoreReview) (op.StoreResult, error) {
	var res op.StoreResult
	types, err := ts.catalogue()
	if err != nil {
		return res, err
	}
	packets, err := packetsOf(req, types, ts.Repo.Name)
	if err != nil {
		return res, err
	}
	id := packets[0].TaskID
	snapshot := ts.lazySnapshot(ctx)
	now, err := snapshot()
	if err != nil {
		return res, err
	}
	frozen, err := ts.runs.Snapshot(ctx, "")
	if err != nil {
		return res, err
	}
	found, err := ts.rows(ctx, now, packets)
	if err != nil {
		return res, err
	}
	head, branch, err := ts.Repo.Head(ctx)
	if err != nil {
		return res, err
	}
	begin, err := ts.beginning(ctx, id)
	if err != nil {
		return res, err
	}
	before, err := ts.load(ctx, id)
	if err != nil {
		return res, err
	}
	undone, err := ts.undone(ctx, before, now)
	if err != nil {
		return res, err
	}
	t, err := ts.edit(ctx, id, func(t *task) error {
		begin(t)
		t.reopen(undone)
		res = op.StoreResult{Task: t.ID}
		for i, p := range packets {
			carried := t.afterPacket(p.kind(), now, frozen.Commit, undone)
			stored := t.add(review{
				TaskReview:  op.TaskReview{Type: p.kind(), Severity: p.Severity, Summary: p.Summary, ReviewedAt: ts.stamp(), ReviewedSHA: head},
				SnapshotSHA: frozen.Commit, Branch: branch, Source: now.fingerprint, Findings: finding.IDs(carried),
			}, found[i])
			res.Round = stored.Round
			res.Reviews = append(res.Reviews, stored)
			res.Findings = append(res.Findings, briefs(found[i])...)
		}
		return nil
	})
	if err != nil {
		return op.StoreResult{}, err
	}
	res.Rest = new(op.Do(op.ListFindings{Task: t.ID}, "List the task's findings."))
	res.Progress = ts.progress(ctx, t, snapshot)
	return res, nil
}

// rows returns the findings of each packet, anchored in the source.
func (ts *Tasks) rows(ctx context.Context, now source, packets []packet) ([][]*finding.Finding, error) {
	var paths []string
	for _, p := range packets {
		for _, f := range p.Findings {
			paths = append(paths, f.File)
		}
	}
	code, err := ts.code(ctx, now, paths)
	found := make([][]*finding.Finding, len(packets))
	for i, p := range packets {
		// Like a run's, the ids are unique across tasks and branches.
		var prefix [4]byte
		rand.Read(prefix[:])
		for n, f := range p.Findings {
			found[i] = append(found[i], row(fmt.Sprintf("p%x-%03d", prefix, n+1), f, code[f.File]))
		}
	}
	return found, err
}

// code returns some files of the source, as findings are anchored in them.
func (ts *Tasks) code(ctx context.Context, now source, paths []string) (map[string]*finding.Code, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	if now.files == nil {
		return nil, gitrepo.ErrUnknownRevision
	}
	wanted := setOf(paths)
	contents, err := now.files.Files(ctx, func(path string) bool { return wanted[path] })
	code := map[string]*finding.Code{}
	for path, data := range contents {
		code[path] = finding.NewShownCode(path, data)
	}
	return code, err
}

// beginning returns what gives a task its origin, if it has none yet.
func (ts *Tasks) beginning(ctx context.Context, id string) (func(*task), error) {
	var o origin
	t, err := ts.load(ctx, id)
	if err == nil && t.Start == "" {
		o, err = ts.originOf(ctx, "", baseStep(id))
	}
	return func(t *task) {
		if t.Start == "" {
			t.Base = o.base
			t.Start = o.start
			t.StartAssumed = o.assumed
		}
	}, err
}
