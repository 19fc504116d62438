package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/op"
)

// These stand for a task's strictness and its base among the ids of a waiver.
const (
	strictness = "strict"
	baseline   = "base"
)

func requireStep(id string) op.Step {
	return op.Do(op.RequireReviews{Task: id}, "Declare the task, with its title, criteria and review types; the default is code-quality.")
}

// Require declares a task's reviews, or amends what is given. It takes nothing away.
func (ts *Tasks) Require(ctx context.Context, req op.RequireReviews) (op.GateResult, error) {
	var none op.GateResult
	types, err := ts.typesOf(req)
	if err != nil {
		return none, err
	}
	begin, err := ts.beginning(ctx, req.Task)
	if err != nil {
		return none, err
	}
	var named origin
	if base := strings.TrimSpace(req.Base); base != "" {
		retry := req
		retry.Base = ""
		named, err = ts.originOf(ctx, base, op.Do(retry, baseStep(req.Task).Why, "base"))
		if err != nil {
			return none, err
		}
	}
	before, err := ts.load(ctx, req.Task)
	if err != nil {
		return none, err
	}
	if err := before.mayBecome(types, req.Strict); err != nil {
		return none, err
	}
	if err := ts.mayStartAt(ctx, before, named); err != nil {
		return none, err
	}
	// A review that has come in was held to the old terms.
	before, err = ts.collect(ctx, before)
	if err != nil {
		return none, err
	}
	t, err := ts.edit(ctx, req.Task, func(t *task) error {
		if err := t.mayBecome(types, req.Strict); err != nil {
			return err
		}
		// Naming the same branch again must not move the start past work that has joined it.
		if begin(t); named.start != "" && (named.base == "" || named.base != t.Base) {
			t.Base = named.base
			t.Start = named.start
		}
		if named.start != "" {
			t.StartAssumed = false
		}
		t.amend(req, types)
		return nil
	})
	if err != nil {
		return none, err
	}
	notes := ts.recall(ctx, t, func(kind op.Lens) bool { return t.terms(kind) != before.terms(kind) })
	res := ts.standing(ctx, t, ts.lazySnapshot(ctx))
	res.Notes = append(res.Notes, notes...)
	if slices.ContainsFunc(t.Types, checksCriteria) && len(t.Criteria) == 0 {
		res.Notes = append(res.Notes, "The acceptance review has no criteria to check. Call again with criteria.")
	}
	return res, nil
}

// typesOf returns the types that a request names, once each; nil if it leaves them as they are.
func (ts *Tasks) typesOf(req op.RequireReviews) ([]op.Lens, error) {
	known, err := ts.catalogue()
	if err != nil || req.Types == nil {
		return nil, err
	}
	types := []op.Lens{}
	typed := req.Types
	req.Types = nil
	wrong := &faults{fix: op.Do(req, "Call again with types corrected.", "types")}
	for name := range strings.SplitSeq(strings.Join(typed, ","), ",") {
		if kind := lens.TypeOf(name); kind != "" && !slices.Contains(types, kind) {
			known.check(kind, "types", wrong)
			types = append(types, kind)
		}
	}
	return types, wrong.err()
}

// mayBecome refuses to make the gate easier, which is for a person to do.
func (t *task) mayBecome(types []op.Lens, strict *bool) error {
	var dropped []string
	for _, kind := range t.Types {
		if types != nil && !slices.Contains(types, kind) {
			dropped = append(dropped, string(kind))
		}
	}
	if t.Strict && strict != nil && !*strict {
		dropped = append(dropped, strictness)
	}
	if len(dropped) == 0 {
		return nil
	}
	waive := op.Do(op.Decide{Task: t.ID, Action: op.ActionWaive, IDs: dropped},
		"Ask the user whether the task may do without these. To add a type, list the old ones too.", "text")
	return op.Refuse(op.CodeNeedsDecision, waive.By(op.Person), "only a person can take %s from what task %s requires", list(dropped), t.ID)
}

// mayStartAt refuses a later start, which would take work out of review.
func (ts *Tasks) mayStartAt(ctx context.Context, before *task, named origin) error {
	if len(before.reviews.rows) > 0 && before.Start != "" && named.start != "" && (named.base == "" || named.base != before.Base) {
		if common, _ := ts.Repo.MergeBase(ctx, named.start, before.Start); common != named.start {
			waive := op.Do(op.Decide{Task: before.ID, Action: op.ActionWaive, IDs: []string{baseline}},
				"Ask the user whether the work before it may go unreviewed; then call again.", "text")
			return op.Refuse(op.CodeNeedsDecision, waive.By(op.Person),
				"task %s has been reviewed, so only a person can move its base forward", before.ID)
		}
	}
	return nil
}

func (t *task) amend(req op.RequireReviews, types []op.Lens) {
	if len(types) > 0 {
		t.Types = types
	}
	t.Types = t.required()
	t.Title = cmp.Or(inert.Line(req.Title), t.Title)
	t.Strict = t.Strict || req.Strict != nil && *req.Strict
	var criteria []string
	for _, text := range req.Criteria {
		text = strings.TrimSpace(text)
		if text != "" {
			criteria = append(criteria, text)
		}
	}
	if criteria != nil {
		t.Criteria = criteria
	}
}

// criteriaText numbers the criteria, so that a reviewer can answer each.
func (t *task) criteriaText() string {
	lines := slices.Clone(t.Criteria)
	for i, text := range lines {
		if len(lines) > 1 {
			lines[i] = fmt.Sprintf("%d. %s", i+1, text)
		}
	}
	return strings.Join(lines, "\n")
}

// Decide records a person's waiver of a requirement, or their ruling on findings.
func (ts *Tasks) Decide(ctx context.Context, req op.Decide) (op.DecideResult, error) {
	if _, err := ts.existing(ctx, req.Task); err != nil {
		return op.DecideResult{}, err
	}
	again := op.Do(op.Decide{Task: req.Task, Text: req.Text}, "Name what was decided: waive with review types or strict, or apply, retain or defer with findings.", "action", "ids").By(op.Person)
	status, rules := finding.StatusOfAction[req.Action]
	switch {
	case req.Block+req.Loop != "" || req.Round != nil:
		return op.DecideResult{}, op.Refuse(op.CodeArgumentInvalid, again, "block, loop and round are not for a task")
	case req.Action == "" || len(req.IDs) == 0:
		return op.DecideResult{},
			op.Refuse(op.CodeArgumentMissing, again, "a decision on a task needs action and ids: it lifts only what it names")
	case !rules && req.Action != op.ActionWaive:
		return op.DecideResult{}, op.Refuse(op.CodeArgumentInvalid, again, "action %s is for a loop", req.Action)
	}
	text := strings.TrimSpace(req.Text)
	t, err := ts.edit(ctx, req.Task, func(t *task) error {
		t.decisions.add(op.TaskDecision{At: ts.stamp(), Action: req.Action, IDs: req.IDs, Text: text})
		if !rules {
			return t.waive(req.IDs, again)
		}
		found, err := t.named(req.IDs)
		for _, f := range found {
			dispose(f, op.SetFinding{Status: status, Reason: text}, ts.stamp())
			t.revive(f)
		}
		return err
	})
	if err != nil {
		return op.DecideResult{}, err
	}
	notes := ts.recall(ctx, t, func(kind op.Lens) bool {
		return slices.ContainsFunc(req.IDs, func(id string) bool { return lens.TypeOf(id) == kind })
	})
	res := op.DecideResult{Progress: ts.progress(ctx, t, ts.lazySnapshot(ctx))}
	for _, r := range t.reviews.rows {
		res.Round = max(res.Round, r.Round)
	}
	res.Notes = append(res.Notes, notes...)
	return res, nil
}

func (t *task) waive(ids []string, again op.Step) error {
	required := t.required()
	strict := t.Strict
	t.Types = slices.Clone(required)
	for _, id := range ids {
		switch kind := lens.TypeOf(id); {
		case kind == strictness && strict:
			t.Strict = false
		case kind == baseline:
			t.Start = ""
			t.StartAssumed = false
		case slices.Contains(required, kind):
			t.Types = slices.DeleteFunc(t.Types, func(other op.Lens) bool { return other == kind })
		default:
			return op.Refuse(op.CodeArgumentInvalid, again, "ids: task %s does not require %.80q; it requires %s", t.ID, id,
				cmp.Or(list(required), "nothing"))
		}
	}
	return nil
}
