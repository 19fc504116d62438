package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// This file keeps a fixer from accepting a high or critical risk, and lets a
// person rule on it. Until then the finding is simply open, which every gate
// and report understands already.

// limitFixer returns a fixer's changes as they are recorded. A serious finding
// keeps its severity, and one that would be put aside is left for a person.
func (a *Audit) limitFixer(changes []change, drafts []*finding.Finding) []change {
	limited := slices.Clone(changes)
	for i := range limited {
		c := &limited[i]
		// Like a hunter, a fixer may withdraw or regrade what is only drafted.
		if slices.Contains(drafts, c.f) && a.filedByFixer(c.f.ID) && cmp.Or(c.Status, c.f.Status) != op.Deferred {
			continue
		}
		if finding.Serious(c.f.Severity) && c.Severity != "" && c.Severity.Rank() < c.f.Severity.Rank() {
			a.note("%s stays %s: a fixer cannot lower that. Give your reasons in your report.", c.f.ID, c.f.Severity)
			c.Severity = ""
		}
		if a.putsAsideSerious(*c) {
			c.forPerson = true
			a.note("%s stays open until a person decides: a fixer alone cannot put aside a high or critical finding. You are done with it.", c.f.ID)
		}
	}
	return limited
}

// filedByFixer reports whether the fixer at work reported a finding itself.
func (a *Audit) filedByFixer(id string) bool {
	w := a.fixer()
	return w != nil && a.filedFor(w, id)
}

// putsAsideSerious reports whether a change ends a serious finding without a fix.
func (a *Audit) putsAsideSerious(c change) bool {
	status := cmp.Or(c.Status, c.f.Status)
	if !finding.Serious(cmp.Or(c.Severity, c.f.Severity)) {
		return false
	}
	if status == op.Duplicate && (c.f.Status != op.Duplicate || c.DupOf != "") {
		// A duplicate shares the fate of its original, which must be as well guarded.
		original := a.Register.Find(cmp.Or(c.DupOf, c.f.DupOf))
		return original == nil || !finding.Serious(original.Severity) || original.Status == op.Deferred
	}
	alreadyRuled := status == c.f.Status && finding.Serious(c.f.Severity)
	return (status == op.Deferred || status == op.Rejected) && !alreadyRuled
}

// leaveForPerson applies a change that limitFixer has held back.
func (c change) leaveForPerson(now string) {
	proposed := cmp.Or(c.Status, c.f.Status)
	reason := cmp.Or(c.Reason, c.f.DeferReason, c.f.RejectReason)
	if proposed == op.Duplicate {
		reason = "it repeats " + cmp.Or(c.DupOf, c.f.DupOf)
	}
	reopen := op.SetFinding{Status: op.Open, Severity: c.Severity, Rule: c.Rule, ClearRule: c.ClearRule}
	change{f: c.f, SetFinding: reopen}.apply(now)
	c.f.LeaveForPerson(proposed, reason)
}

// decideFindings applies a person's decision to the findings that it names and
// that wait for one. It returns the decision's text for the record.
func (a *Audit) decideFindings(ctx context.Context, b *snapshot.Block, req op.Decide) (string, error) {
	named := finding.Filter(b.Findings, func(f *finding.Finding) bool {
		return f.WaitsForPerson() && slices.ContainsFunc(req.IDs, func(id string) bool { return strings.TrimSpace(id) == f.ID })
	})
	if len(named) < len(req.IDs) {
		a.note("A decision changes only the findings of block %s that wait for a person. Change any other with set_finding.", b.ID)
	}
	if len(named) == 0 {
		return req.Text, nil
	}
	edit := op.SetFinding{Status: finding.StatusOfAction[req.Action]}
	again := gate.DecideFindings(named)
	if edit.Status == "" {
		return "", op.Refuse(op.CodeArgumentInvalid, again, "a decision on findings needs the action apply, retain or defer")
	}
	if edit.Status != op.Open {
		edit.Reason = strings.TrimSpace(req.Text)
	}
	if err := a.Intact(); err != nil {
		return "", err
	}
	var changes []change
	for _, f := range named {
		changes = append(changes, change{SetFinding: edit, f: f})
	}
	problems, err := a.apply(ctx, changes, nil, false)
	if err != nil {
		return "", err
	}
	return string(req.Action) + " " + inert.Some(finding.IDs(named)) + ": " + req.Text, problems.Refuse()
}
