package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

// Dossier returns a finished run as exports show it. A borderline finding is a low one there.
func (rs *Reviews) Dossier(ctx context.Context, id string) (op.Dossier, error) {
	r, err := rs.load(ctx, id)
	if err != nil {
		return op.Dossier{}, err
	}
	if !r.Finished() {
		fix := op.Do(op.Status{Run: r.ID}, "Finish the run first.")
		return op.Dossier{}, op.Refuse(op.CodeRunNotReady, fix, "run %s is %s, and has no verdict to export", r.ID, r.Phase)
	}
	d := op.Dossier{ReviewID: "change", Lang: "en", Head: r.HeadSHA, Branch: r.Branch, OK: true, Complete: r.Whole}
	d.Unserved = run.DescribeUnserved(run.Unserved(r.Changes()))
	gaps := strings.Join(r.Gaps(), "; ")
	if limited := strings.Join(limits(r.Run), "; "); !r.Whole || limited != "" {
		d.Scope = &op.Scope{Paths: append([]string{}, r.Paths...), Reason: cmp.Or(gaps, limited, "the run was narrowed to some paths")}
	}
	s := r.sift()
	shown := s.shown()
	for _, f := range shown {
		if s.isBorderline(f) {
			f.Severity = op.Low
		}
		f.Root = cmp.Or(f.Root, string(f.Reviewers[0]))
		f.Scenario = strings.Join(slices.Insert(slices.Clone(f.Also), 0, f.Scenario), " Also: ")
		d.Register = append(d.Register, op.DossierFinding{Finding: f, Key: keyOf(f, shown)})
	}
	// Not every format can say that it is partial, and an empty one would pass for clean.
	if gaps != "" {
		d.Register = append(d.Register, op.DossierFinding{Key: "incomplete", Finding: op.Finding{
			ID:       r.ID,
			File:     r.Files[0].Path,
			Severity: op.Medium,
			Status:   op.Open,
			Root:     "incomplete",
			Claim:    "This review is incomplete: " + gaps,
		}})
	}
	// Once git has collected the snapshot, the findings are still exported, without their edits.
	if tree, err := rs.Runs.Repo.TreeAt(ctx, r.Tip(), ""); err == nil {
		_ = finding.FitToFiles(ctx, d.Register, tree)
	}
	return d, nil
}

// keyOf names a finding by the code that it cites, which unlike its id, line
// and words is the same in the next run. Like citations are numbered from the top.
func keyOf(f op.Finding, all []op.Finding) string {
	cited := func(f op.Finding) string {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(f.Snippet), "\n")
		return fmt.Sprint(f.File, f.Side == op.SideBase, strings.Fields(firstLine))
	}
	n := 1
	for _, other := range all {
		if other.File == f.File && citedLine(other) < citedLine(f) && cited(other) == cited(f) {
			n++
		}
	}
	return fmt.Sprintf("%s:%d", finding.Digest([]byte(cited(f))), n)
}
