package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// complaints gathers what is wrong with the items of one call, which is then
// refused whole, with one fix.
type complaints struct {
	fix  op.Step
	list []op.Refusal
}

func (c *complaints) add(code, format string, args ...any) {
	c.list = append(c.list, op.Refusal{Code: code, Message: fmt.Sprintf(format, args...), Fix: c.fix})
}

func (c *complaints) err() error {
	if len(c.list) == 0 {
		return nil
	}
	return &op.RefusedError{Refusals: c.list}
}

// AnswerHypotheses saves a worker's verdicts on hypotheses.
func (a *Audit) AnswerHypotheses(_ context.Context, req op.AnswerHypotheses) (op.VerdictsResult, error) {
	res := op.VerdictsResult{Recorded: len(req.Verdicts)}
	work, b, err := a.worker(req.Assignment, req)
	if err != nil {
		return res, err
	}
	wrong := complaints{fix: work.Step(op.AnswerHypotheses{Assignment: work.ID}, "Send all these verdicts again, corrected.", "verdicts")}
	for _, v := range req.Verdicts {
		id := strings.TrimSpace(v.ID)
		i := slices.IndexFunc(b.Hypotheses, func(h op.Hypothesis) bool { return h.ID == id || h.ID == b.ID+"."+id })
		if i < 0 {
			wrong.add(op.CodeHypothesisUnknown, "there is no hypothesis %q; block %s has %s", v.ID, b.ID,
				inert.Some(gate.HypothesisIDs(b.Hypotheses)))
			continue
		}
		v.ID = b.Hypotheses[i].ID
		v.Evidence = strings.TrimSpace(v.Evidence)
		for _, id := range v.Findings {
			if a.Register.Find(id) == nil && b.Draft.Find(id) == nil {
				wrong.add(op.CodeFindingUnknown, "%s names the finding %q, which does not exist; use the ids that report_findings returned", v.ID, id)
			}
		}
		if v.Verdict == op.AnswerConfirmed && len(v.Findings) == 0 {
			wrong.add(gate.CodeConfirmedUnfiled,
				"%s is confirmed, but names no finding: file the defect with report_findings, and give its id in findings", v.ID)
		}
		work.Answer(assignment.Answer{HypothesisVerdict: v, Text: b.Hypotheses[i].Text})
	}
	if err := wrong.err(); err != nil {
		return res, err
	}
	res.Remaining = gate.HypothesisIDs(gate.Unanswered(work, b))
	res.Progress, err = a.commitWork(work)
	return res, err
}

// Judge keeps a verifier's or fix reviewer's rulings, which apply when it submits.
func (j job) Judge(ctx context.Context, verdicts []op.Judgement) ([]string, error) {
	a := j.audit
	work := j.work
	b := j.block
	wrong := complaints{fix: judgeAgain(work)}
	allowed := []op.Ruling{op.RulingConfirmed, op.RulingPlausible, op.RulingRejected, op.RulingDuplicate}
	if work.Role == op.RoleFixReview {
		allowed = []op.Ruling{op.RulingHolds, op.RulingNotFixed}
	}
	for _, v := range verdicts {
		switch f := a.judged(work, b, v.ID); {
		case f == nil && a.Register.Find(v.ID) == nil && b.Draft.Find(v.ID) == nil:
			wrong.add(op.CodeFindingUnknown, "there is no finding %q", v.ID)
		case f == nil:
			left := cmp.Or(inert.Some(finding.IDs(gate.Left(work, b))), "none")
			wrong.add(op.CodeOutOfScope, "%s is not yours to judge, or no longer; left for you: %s", v.ID, left)
		case !slices.Contains(allowed, v.Verdict):
			wrong.add(op.CodeArgumentInvalid, "%s: the verdict of a %s assignment is one of %v, not %q", v.ID, work.Role, allowed, v.Verdict)
		default:
			work.Judge(v)
		}
	}
	if err := wrong.err(); err != nil {
		return nil, err
	}
	// Trying them on copies refuses now what submitting would refuse later.
	if _, err := a.rule(ctx, work, b, true); err != nil {
		return nil, err
	}
	return finding.IDs(gate.Left(work, b)), nil
}

func judgeAgain(work *assignment.Assignment) op.Step {
	return work.Step(op.JudgeFindings{Assignment: work.ID}, "Send these verdicts again, corrected.", "verdicts")
}

// judged returns the finding that a ruling applies to, or nil if it is not the
// worker's to judge, or no longer. A verifier may judge any open finding of its
// block, its own drafts too; a fix reviewer the fixes that it was handed.
func (a *Audit) judged(work *assignment.Assignment, b *snapshot.Block, id string) *finding.Finding {
	f := a.Register.Find(id)
	if f == nil && slices.Contains(work.Findings, id) {
		f = b.Draft.Find(id)
	}
	switch {
	case f == nil || f.Block != b.ID:
	case work.Role == op.RoleVerify && f.IsOpen():
		return f
	case work.Role == op.RoleFixReview && gate.UnderReview(work, f):
		return f
	}
	return nil
}

// rule applies a worker's rulings, or only tries them. It returns the findings
// that they reopened.
func (a *Audit) rule(ctx context.Context, work *assignment.Assignment, b *snapshot.Block, try bool) ([]*finding.Finding, error) {
	var changes []change
	var reopened []*finding.Finding
	for _, j := range work.Judgements {
		f := a.judged(work, b, j.ID)
		if f == nil {
			continue
		}
		c := change{f: f, SetFinding: op.SetFinding{Severity: j.Severity}}
		switch j.Verdict {
		case op.RulingConfirmed, op.RulingPlausible:
			c.Confidence = op.Confidence(j.Verdict)
		case op.RulingRejected:
			c.Status = op.Rejected
			c.Reason = j.Evidence
		case op.RulingDuplicate:
			c.Status = op.Duplicate
			c.DupOf = j.DupOf
		case op.RulingHolds:
			c.upheld = true
		case op.RulingNotFixed:
			c.Status = op.Open
			reopened = append(reopened, f)
		}
		changes = append(changes, c)
	}
	problems, err := a.apply(ctx, changes, b.Unimported, try)
	if err != nil {
		return nil, err
	}
	return reopened, problems.WithFix(func(gate.Problem) op.Step { return judgeAgain(work) }).Refuse()
}
