package task

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// findingShape matches the id of a run's finding or a packet's.
var findingShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[rp][0-9a-f]{8}-\d+$`) })

// Holder returns the task that has the first of some findings, or "".
func (ts *Tasks) Holder(ctx context.Context, ids []string) (holder string) {
	if len(ids) == 0 || !findingShape().MatchString(ids[0]) {
		return ""
	}
	// A task that cannot be read holds nothing, and asking for it says why.
	_ = ts.view(ctx, func(f files) error {
		tasks, err := f.ids()
		for _, id := range tasks {
			if rows, _ := f.findings(id); slices.Contains(finding.IDs(rows), ids[0]) {
				holder = id
				break
			}
		}
		return err
	})
	return holder
}

// named returns the findings with these ids, if the task has them all.
func (t *task) named(ids []string) ([]*finding.Finding, error) {
	recorded := setOf(finding.IDs(t.findings))
	wanted := setOf(ids)
	if i := slices.IndexFunc(ids, func(id string) bool { return !recorded[id] }); i >= 0 {
		return nil, op.Refuse(op.CodeFindingUnknown, op.Do(op.ListFindings{Task: t.ID}, "List the task's findings."),
			"task %s has no finding %.80q", t.ID, ids[i])
	}
	return finding.Filter(t.findings, func(f *finding.Finding) bool { return wanted[f.ID] }), nil
}

func disposeStep(ids []string) op.Step {
	return op.Do(op.SetFinding{IDs: ids}, "Check each in the source. Fix the real ones, then call task_gate: that needs no disposition. "+
		"Otherwise give a status and a reason: rejected if it is no defect, deferred if it must stay, or open with needs_person. "+
		"Difficulty, time and low priority are no reasons.", "status", "reason")
}

func decideStep(id string, findings []string) op.Step {
	return op.Do(op.Decide{Task: id, IDs: findings}, "Show the user these findings. They may have them fixed (apply), call them no defect (retain) or accept them (defer).", "action", "text").By(op.Person)
}

// SetFinding gives findings of a task a disposition, or clears it.
func (ts *Tasks) SetFinding(ctx context.Context, id string, req op.SetFinding) (op.SetFindingResult, error) {
	var res op.SetFindingResult
	req, err := ts.disposition(ctx, req)
	if err != nil {
		return res, err
	}
	t, err := ts.edit(ctx, id, func(t *task) error {
		found, err := t.named(req.IDs)
		if err != nil {
			return err
		}
		if held := finding.IDs(finding.Filter(found, escalated)); len(held) > 0 && !req.NeedsPerson {
			return op.Refuse(op.CodeNeedsDecision, decideStep(t.ID, held), "only a person can rule on %s", list(held))
		}
		if original := t.finding(req.DupOf); req.Status == op.Duplicate && !covers(original, found) {
			return op.Refuse(op.CodeArgumentInvalid, op.Do(op.ListFindings{Task: t.ID}, "Find the one that it repeats."),
				"dup_of must be another finding of task %s that is as severe, and neither fixed nor a duplicate", t.ID)
		} else if req.Status == op.Duplicate {
			t.revive(original)
		}
		for _, f := range found {
			dispose(f, req, ts.stamp())
			t.revive(f)
		}
		res.Findings = briefs(found)
		return nil
	})
	if err != nil {
		return op.SetFindingResult{}, err
	}
	res.Rest = new(op.Do(op.ListFindings{Task: t.ID}, "List the task's findings."))
	res.Progress = ts.progress(ctx, t, ts.lazySnapshot(ctx))
	return res, nil
}

// covers reports whether one finding can stand for its duplicates at the gate.
func covers(original *finding.Finding, duplicates []*finding.Finding) bool {
	return original != nil && original.Status != op.Duplicate && original.Status != op.Fixed &&
		!slices.ContainsFunc(duplicates, func(f *finding.Finding) bool { return f == original || severe(f) && !severe(original) })
}

// disposition checks a request, and returns it with its status and commit spelt out.
func (ts *Tasks) disposition(ctx context.Context, req op.SetFinding) (op.SetFinding, error) {
	again := disposeStep(req.IDs)
	req.Reason = strings.TrimSpace(req.Reason)
	if req.NeedsPerson {
		req.Status = cmp.Or(req.Status, op.Open)
	}
	explained := req.Reason != "" || req.Status == op.Fixed && req.Commit != "" || req.Status == op.Duplicate
	switch {
	case req.Severity != "" || req.Confidence != "" || req.Rule != "" || req.ClearRule || len(req.FixedIn) > 0:
		return req, op.Refuse(op.CodeArgumentInvalid, again,
			"a task's finding keeps its reviewer's severity: it takes only status, reason, commit, dup_of and needs_person")
	case req.Status == "":
		return req, op.Refuse(op.CodeArgumentMissing, again, "status is required")
	case req.NeedsPerson && req.Status != op.Open:
		return req, op.Refuse(op.CodeArgumentInvalid, again, "needs_person is for a finding that stays open")
	case !explained && (req.Status != op.Open || req.NeedsPerson):
		return req, op.Refuse(op.CodeArgumentMissing, again, "reason is required of a disposition")
	case req.Commit == "":
		return req, nil
	}
	commits, err := ts.Repo.Commits(ctx, []string{req.Commit})
	if err == nil && commits[req.Commit].ID == "" {
		return req, op.Refuse(op.CodeRevision, again, "git does not know the commit %.80q", req.Commit)
	}
	req.Commit = commits[req.Commit].ID
	return req, err
}

// dispose replaces a finding's disposition. A fix is unreviewed until a later round upholds it.
func dispose(f *finding.Finding, to op.SetFinding, now string) {
	f.ClearDisposition()
	f.SetStatus(to.Status)
	f.SetUpdatedAt(now)
	switch to.Status {
	case op.Rejected:
		f.SetRejectReason(to.Reason)
	case op.Deferred:
		f.SetDeferReason(to.Reason)
	default:
		f.SetReasoning(to.Reason)
	}
	switch {
	case to.NeedsPerson:
		f.SetNeedsPerson(true)
	case to.Status == op.Duplicate:
		f.SetDupOf(to.DupOf)
	case to.Status == op.Fixed:
		f.SetUnreviewed(true)
		if to.Commit != "" {
			f.SetFixCommit(to.Commit)
		}
	}
}

func escalated(f *finding.Finding) bool { return f.NeedsPerson && f.IsOpen() }

// ListFindings lists the findings of all of a task's rounds, worst first, where they stand today.
func (ts *Tasks) ListFindings(ctx context.Context, req op.ListFindings) (op.FindingsResult, error) {
	var res op.FindingsResult
	t, err := ts.existing(ctx, req.Task)
	if err != nil {
		return res, err
	}
	if _, err := t.named(req.IDs); err != nil {
		return res, err
	}
	under := ts.Repo.Name(req.File)
	found := finding.Filter(t.findings, func(f *finding.Finding) bool {
		return f.Matches(req) && (under == "" || strings.HasPrefix(f.File+"/", under+"/"))
	})
	slices.SortStableFunc(found, finding.Compare)
	res.Findings = ts.today(ctx, found, ts.lazySnapshot(ctx))
	for i, f := range res.Findings {
		if !req.Full {
			res.Findings[i] = finding.Brief(f)
		}
	}
	if slices.ContainsFunc(t.reviews.rows, func(r review) bool { return r.Round > 1 }) {
		res.Notes = []string{"The gate goes by the latest round of each type, and the open P0 and P1 findings that it carries. With full, found_in gives a finding's round."}
	}
	return res, nil
}

// today returns findings with the lines that their code has moved to, as far as that can be told.
func (ts *Tasks) today(ctx context.Context, found []*finding.Finding, snapshot lazySnapshot) []op.Finding {
	if len(found) == 0 {
		return nil
	}
	shown := make([]op.Finding, len(found))
	paths := make([]string, len(found))
	for i, f := range found {
		shown[i] = f.Finding
		paths[i] = f.File
	}
	if now, err := snapshot(); err == nil {
		code, _ := ts.code(ctx, now, paths)
		for i, f := range found {
			shown[i].Line = f.ShownLine(code[f.File])
		}
	}
	return shown
}

func briefs(found []*finding.Finding) []op.Finding {
	shown := make([]op.Finding, len(found))
	for i, f := range found {
		shown[i] = finding.Brief(f.Finding)
	}
	return shown
}
