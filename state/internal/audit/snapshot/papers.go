package snapshot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/prose"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/report"
	"github.com/finecomb/finecomb/state/op"
)

// Papers are what was written about a block. They need nothing from git.
type Papers struct {
	HasManifest  bool
	ManifestText string
	Manifest     prose.Manifest
	// Reports are in the order in which they override each other's verdicts.
	Reports []*Report
	// Assignments are the block's, oldest first.
	Assignments []*assignment.Assignment
	// Hypotheses carry the verdicts that stand.
	Hypotheses []op.Hypothesis
}

// A Report is a Markdown file under reports/ whose name begins with the block's id.
type Report struct {
	// Name has no role if the file is not one of the known kinds.
	Name record.ReportName
	// Label is that name as the file spells it.
	Label string
	Path  string
	Text  string
	// Hand is the text that no assignment accounts for, and Prose its reading.
	Hand  string
	Prose prose.Report
	// Passes are the submitted assignments that it shows.
	Passes []*assignment.Assignment
}

// assignmentsByBlock returns each block's assignments, oldest first.
func (l *Loader) assignmentsByBlock() map[string][]*assignment.Assignment {
	byBlock := map[string][]*assignment.Assignment{}
	for _, a := range l.Assignments {
		for _, id := range a.Blocks() {
			byBlock[id] = append(byBlock[id], a)
		}
	}
	return byBlock
}

func (l *Loader) papers(def *record.Block, assignments []*assignment.Assignment) (Papers, error) {
	p := Papers{Assignments: assignments}
	var err error
	p.ManifestText, p.HasManifest, err = l.Text(def.ManifestPath())
	if err != nil {
		return p, err
	}
	p.Manifest = prose.ReadManifest(p.ManifestText)
	if err := l.loadReports(def, &p); err != nil {
		return p, err
	}
	for i, h := range p.Manifest.Hypotheses {
		p.Hypotheses = append(p.Hypotheses, op.Hypothesis{ID: fmt.Sprintf("%s.%d", def.ID, i+1), Text: h.Text})
	}
	for _, r := range p.Reports {
		r.overrule(p.Hypotheses)
	}
	return p, nil
}

func (l *Loader) loadReports(def *record.Block, p *Papers) error {
	files, err := l.ListPrefix(record.ReportsDir, def.ID+"-")
	if err != nil {
		return err
	}
	for _, file := range files {
		base, ok := strings.CutSuffix(file, ".md")
		if !ok {
			continue
		}
		r := &Report{Path: record.ReportsDir + "/" + file}
		if name, ok := strings.CutPrefix(base, def.ID+"-"+def.Slug+"."); ok {
			r.Name, _ = record.ParseReportName(name)
			r.Label = name
		}
		r.Text, _, err = l.Text(r.Path)
		if err != nil {
			return err
		}
		r.Hand = r.Text
		r.Passes = p.Passes(r.Name)
		if len(r.Passes) > 0 {
			r.Hand = report.ByHand(r.Text)
		}
		r.Prose = prose.ReadReport(def.ID, r.Hand)
		p.Reports = append(p.Reports, r)
	}
	order := []op.Role{op.RoleHunter, op.RoleFix, op.RoleVerify, op.RoleFixReview}
	slices.SortStableFunc(p.Reports, func(a, b *Report) int {
		if d := slices.Index(order, a.Name.Role) - slices.Index(order, b.Name.Role); d != 0 {
			return d
		}
		return a.Name.Round - b.Name.Round
	})
	return nil
}

// NameOf is the report that an assignment's work goes into.
func NameOf(a *assignment.Assignment) record.ReportName {
	return record.ReportName{Role: a.Role, Round: a.Round, Scope: a.Scope}
}

// Passes returns the submitted assignments that share a report.
func (p *Papers) Passes(name record.ReportName) []*assignment.Assignment {
	return slices.DeleteFunc(p.Submitted(name.Role), func(a *assignment.Assignment) bool { return NameOf(a) != name })
}

// GivesVerdicts reports whether the report's kind can answer hypotheses.
func (r *Report) GivesVerdicts() bool { return r.Name.Role != "" && r.Name.Role != op.RoleFixReview }

// overrule puts the report's verdicts in place of those that stand.
func (r *Report) overrule(hypotheses []op.Hypothesis) {
	if !r.GivesVerdicts() {
		return
	}
	answers := map[prose.Outcome]op.Answer{
		prose.Checked: op.AnswerChecked, prose.Confirmed: op.AnswerConfirmed, prose.Refuted: op.AnswerRefuted,
		prose.NotChecked: op.AnswerNotChecked, prose.NotApplicable: op.AnswerNotApplicable,
	}
	for n, v := range r.Prose.First() {
		if n >= 1 && n <= len(hypotheses) {
			h := &hypotheses[n-1]
			*h = op.Hypothesis{ID: h.ID, Text: h.Text, Verdict: answers[v.Outcome], By: r.Name.Role}
		}
	}
	for i, h := range hypotheses {
		if answered, ok := Answered(h, r.Passes); ok {
			hypotheses[i] = answered
		}
	}
}

// Answered returns a hypothesis with the verdict that some passes give it. A
// later pass overrides an earlier one. But a shard, or a hunter who takes up what
// was left, saw a part of the code: a defect seen by one outweighs the others'
// not seeing it.
func Answered(h op.Hypothesis, passes []*assignment.Assignment) (op.Hypothesis, bool) {
	weight := []op.Answer{op.AnswerNotApplicable, op.AnswerRefuted, op.AnswerNotChecked, op.AnswerConfirmed}
	found := false
	seq := 0
	for _, a := range passes {
		partial := a.Seq == seq || a.Role == op.RoleHunter && !a.Redo
		for _, answer := range a.Answers {
			if answer.Text != h.Text || found && partial && slices.Index(weight, answer.Verdict) <= slices.Index(weight, h.Verdict) {
				continue
			}
			h.Verdict = answer.Verdict
			h.By = a.Role
			h.Evidence = answer.Evidence
			h.Findings = answer.Findings
			found = true
			seq = a.Seq
		}
	}
	return h, found
}

// Unanswered returns the hypotheses that have no verdict.
func (p *Papers) Unanswered() []op.Hypothesis {
	return slices.DeleteFunc(slices.Clone(p.Hypotheses), func(h op.Hypothesis) bool { return h.Verdict != "" })
}

// Submitted returns a role's submitted assignments, oldest first.
func (p *Papers) Submitted(role op.Role) []*assignment.Assignment {
	return slices.DeleteFunc(slices.Clone(p.Assignments), func(a *assignment.Assignment) bool {
		return a.Role != role || a.State != assignment.Submitted
	})
}

// Shards returns the assignments that were opened together with a, and a itself.
func (p *Papers) Shards(a *assignment.Assignment) []*assignment.Assignment {
	return slices.DeleteFunc(slices.Clone(p.Assignments), func(w *assignment.Assignment) bool { return w.Seq != a.Seq || w.Role != a.Role })
}

// AllSubmitted reports whether every shard of an assignment has reported.
func (p *Papers) AllSubmitted(a *assignment.Assignment) bool {
	return !slices.ContainsFunc(p.Shards(a), func(w *assignment.Assignment) bool { return w.State != assignment.Submitted })
}

// Assigned reports whether the block was hunted through assignments, and not
// by hand. Only then do the gates that need receipts count as errors.
func (p *Papers) Assigned() bool {
	return slices.ContainsFunc(p.Assignments, func(a *assignment.Assignment) bool { return isHunt(a) && !a.CatchUp })
}

// Sharded reports whether the block was hunted in several reading lists. A
// catch-up counts: a block that was verified by hand has no other way.
func (p *Papers) Sharded() bool {
	return slices.ContainsFunc(p.Assignments, func(a *assignment.Assignment) bool { return isHunt(a) && a.Shards > 1 })
}

func isHunt(a *assignment.Assignment) bool {
	return a.Role == op.RoleHunter && (a.State == assignment.Open || a.State == assignment.Submitted)
}

// Report returns a role's last report, or nil.
func (p *Papers) Report(role op.Role) *Report {
	for _, r := range slices.Backward(p.Reports) {
		if r.Name.Role == role {
			return r
		}
	}
	return nil
}

// HasReport reports whether a role has any report.
func (p *Papers) HasReport(role op.Role) bool { return p.Report(role) != nil }

// ByHand reports whether a role has a report that no assignment is behind.
func (p *Papers) ByHand(role op.Role) bool {
	return slices.ContainsFunc(p.Reports, func(r *Report) bool {
		return r.Name.Role == role && (len(r.Passes) == 0 || r.Prose.HasText)
	})
}

// Names reports whether a report names the file: any report, or one by hand.
func (p *Papers) Names(path string, byHand bool) bool {
	return slices.ContainsFunc(p.Reports, func(r *Report) bool {
		if byHand {
			return prose.Names(r.Hand, path)
		}
		return prose.Names(r.Text, path)
	})
}
