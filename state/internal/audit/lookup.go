package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/audit/gate"
	"github.com/finecomb/finecomb/state/internal/audit/record"
	"github.com/finecomb/finecomb/state/internal/audit/snapshot"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/op"
)

// ListFindings lists the recorded findings and the drafted ones, worst first.
func (a *Audit) ListFindings(ctx context.Context, req op.ListFindings) (op.FindingsResult, error) {
	res := op.FindingsResult{Notes: a.damageNotes()}
	if req.Block != "" {
		if _, err := a.block(req.Block); err != nil {
			return res, err
		}
	}
	all, err := a.withDrafts()
	if err != nil {
		return res, err
	}
	for _, id := range req.IDs {
		if !slices.ContainsFunc(all, func(f *finding.Finding) bool { return f.ID == id }) {
			return res, op.Refuse(op.CodeFindingUnknown, op.Do(op.ListFindings{}, "List the findings."), "there is no finding %q", id)
		}
	}
	list := finding.Filter(all, func(f *finding.Finding) bool { return f.Matches(req) })
	slices.SortStableFunc(list, finding.Compare)
	if req.Full {
		res.Findings, err = a.show(ctx, list)
	} else {
		res.Findings, err = a.showBrief(ctx, list)
	}
	if err != nil || req.File == "" {
		return res, err
	}
	tree, err := a.Tree(ctx)
	res.Findings = slices.DeleteFunc(res.Findings, func(f op.Finding) bool { return err != nil || !below(f.File, tree.Name(req.File)) })
	return res, err
}

// withDrafts returns the register, and the drafted findings that have an id.
func (a *Audit) withDrafts() ([]*finding.Finding, error) {
	all := a.Register.Findings()
	index := a.Index()
	pending := a.Pending(a.Def.IDs(), index)
	for _, id := range a.Def.IDs() {
		draft := pending[id]
		if draft == nil {
			var err error
			draft, err = a.Draft(id)
			if err != nil {
				return nil, err
			}
		}
		all = append(all, finding.Filter(index.Unimported(draft), func(f *finding.Finding) bool { return f.ID != "" })...)
	}
	return all, nil
}

// show returns findings in full, where they stand today.
func (a *Audit) show(ctx context.Context, list []*finding.Finding) ([]op.Finding, error) {
	recorded := a.Index().ByID
	rejections := map[string][]*finding.Finding{}
	for _, f := range a.Register.Findings() {
		if f.Status == op.Rejected {
			rejections[f.File] = append(rejections[f.File], f)
		}
	}
	verdicts := map[string][]op.Judgement{}
	for _, w := range a.Assignments {
		for _, j := range w.Judgements {
			if w.State == assignment.Submitted {
				verdicts[j.ID] = append(verdicts[j.ID], j)
			}
		}
	}
	shown := make([]op.Finding, len(list))
	err := a.EachPlace(ctx, list, func(i int, places snapshot.Places) {
		f := list[i]
		v := places.Show(f)
		v.Draft = recorded[f.ID] == nil
		v.Verdicts = verdicts[f.ID]
		if f.IsOpen() {
			v.Rejection = f.StandingRejection(rejections[f.File], places.Code[v.File], v.Line)
		}
		shown[i] = v
	})
	return shown, err
}

func (a *Audit) showBrief(ctx context.Context, list []*finding.Finding) ([]op.Finding, error) {
	shown, err := a.show(ctx, list)
	for i := range shown {
		shown[i] = finding.Brief(shown[i])
	}
	return shown, err
}

// Hypotheses lists a block's hypotheses with the verdicts that stand.
func (a *Audit) Hypotheses(_ context.Context, req op.Hypotheses) (op.HypothesesResult, error) {
	b, err := a.outline(req.Block)
	if err != nil {
		return op.HypothesesResult{}, err
	}
	return op.HypothesesResult{Hypotheses: b.Hypotheses}, nil
}

// DefectClasses groups findings by root.
func (a *Audit) DefectClasses(ctx context.Context, req op.DefectClasses) (op.ClassesResult, error) {
	if req.Block != "" {
		if _, err := a.block(req.Block); err != nil {
			return op.ClassesResult{}, err
		}
	}
	classes, err := a.classes(ctx, req.Block)
	return op.ClassesResult{Classes: classes}, err
}

// classes returns the defect classes: all, or those seen in one block.
func (a *Audit) classes(ctx context.Context, block string) ([]op.DefectClass, error) {
	places, err := a.Locate(ctx, finding.Filter(a.Register.Findings(), func(f *finding.Finding) bool { return f.Root != "" }))
	var classes []op.DefectClass
	for _, c := range snapshot.Classes(a.Register.Findings()) {
		if block != "" && !c.Touches(block) {
			continue
		}
		class := op.DefectClass{Root: c.Root, Count: len(c.Instances), Guards: c.Guards(), NeedsGuard: c.Repeated() && len(c.Unguarded()) > 0}
		for _, f := range c.Instances {
			shown := places.Show(f)
			class.Instances = append(class.Instances, op.Instance{ID: f.ID, Status: f.Status, File: shown.File, Line: shown.Line, Rule: f.Rule})
		}
		classes = append(classes, class)
	}
	return classes, err
}

// Blocks summarises every block.
func (a *Audit) Blocks() ([]op.BlockSummary, error) {
	list := make([]op.BlockSummary, len(a.Def.Blocks))
	for i, def := range a.Def.Blocks {
		b, err := a.Outline(def)
		if err != nil {
			return nil, err
		}
		list[i] = summarize(b)
	}
	return list, nil
}

// Manifest returns the text of a block's manifest.
func (a *Audit) Manifest(block string) (string, error) {
	b, err := a.outline(block)
	if err != nil {
		return "", err
	}
	if !b.HasManifest {
		return "", op.Refuse(op.CodeNotFound, gate.Plan(b), "block %s has no manifest", block)
	}
	return b.ManifestText, nil
}

// Report returns the text of one of a block's reports.
func (a *Audit) Report(block, name string) (string, error) {
	b, err := a.outline(block)
	if err != nil {
		return "", err
	}
	for _, r := range b.Reports {
		if r.Label == name && name != "" {
			return r.Text, nil
		}
	}
	return "", op.Refuse(op.CodeNotFound, op.Do(op.Status{}, "See where the block stands."),
		"block %s has no report %q; it has: %s", block, name, cmp.Or(strings.Join(summarize(b).Reports, ", "), "none"))
}

// InvariantsText returns the invariants' file.
func (a *Audit) InvariantsText() (string, error) {
	text, _, err := a.Text(record.InvariantsPath)
	return text, err
}

// JournalText returns the journal, which is empty before its first entry.
func (a *Audit) JournalText() (string, error) {
	text, _, err := a.Text(record.JournalPath)
	return text, err
}
