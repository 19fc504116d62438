package report

import (
	"cmp"
	"slices"

	"github.com/finecomb/finecomb/state/op"
)

// headlines is how many findings and files the overview names.
const headlines = 3

// A page is a dossier with what the templates need worked out.
type page struct {
	op.Dossier
	// Ranked is the register with what is open first, and the worst first within that.
	Ranked       []*op.DossierFinding
	Worst, Risks []*op.DossierFinding
	Severities   []tally
	Statuses     map[op.FindingStatus]int
	Unreviewed   int

	Cover cover
	// Gaps are the files with the most unread lines.
	Gaps []gap
	// Measured counts the unread lines that no block was meant to read.
	Measured int
	Outside  struct{ Files, Lines int }

	Units  []unit
	Guards []op.DefectClass
	Spent  op.Spend
}

type tally struct {
	Severity op.Severity
	Count    int
}

func tallies(c op.SeverityCounts) []tally {
	return []tally{{op.Critical, c.Critical}, {op.High, c.High}, {op.Medium, c.Medium}, {op.Low, c.Low}}
}

type gap struct {
	Path   string
	Unread int
}

// A unit is a block with what the rest of the dossier says of it.
type unit struct {
	op.DossierBlock
	Cover          cover
	Findings, Open int
	Decisions      []op.Decision
}

// A cover splits lines by how they were read.
type cover struct{ Lines, Read, Claimed int }

// Unread counts the lines that are neither read nor claimed.
func (c cover) Unread() int { return max(c.Lines-c.Read-c.Claimed, 0) }

// Reached counts the lines that are read or claimed.
func (c cover) Reached() int { return c.Read + c.Claimed }

func newPage(d op.Dossier) page {
	p := page{
		Dossier:    d,
		Cover:      cover{d.Lines, d.LinesRead, d.LinesClaimed},
		Severities: tallies(d.Open),
		Units:      units(d),
		Guards:     guards(d),
		Spent:      op.TotalSpend(d.Spend),
	}
	p.rankFindings()
	p.findGaps()
	return p
}

// OpenCount counts the open findings, those of an unknown severity too.
func (p page) OpenCount() int { return p.Statuses[op.Open] }

func (p *page) rankFindings() {
	p.Statuses = map[op.FindingStatus]int{}
	for i, f := range p.Register {
		p.Ranked = append(p.Ranked, &p.Register[i])
		p.Statuses[f.Status]++
	}
	order := []op.FindingStatus{op.Open, op.Deferred, op.Fixed, op.Rejected, op.Duplicate}
	slices.SortStableFunc(p.Ranked, func(a, b *op.DossierFinding) int {
		return cmp.Or(slices.Index(order, a.Status)-slices.Index(order, b.Status), b.Severity.Rank()-a.Severity.Rank())
	})
	for _, f := range p.Ranked {
		switch {
		case f.Status == op.Open && len(p.Worst) < headlines:
			p.Worst = append(p.Worst, f)
		case f.Status == op.Deferred:
			p.Risks = append(p.Risks, f)
		case unreviewed(f):
			p.Unreviewed++
		}
	}
}

func unreviewed(f *op.DossierFinding) bool { return f.Status == op.Fixed && f.Unreviewed }

func (p *page) findGaps() {
	measured := map[string]bool{}
	for _, b := range p.Parts {
		measured[b.ID] = b.Proof == op.ProofMeasured
	}
	for _, f := range p.Map {
		unread := cover{f.Lines, f.LinesRead, f.LinesClaimed}.Unread()
		switch {
		case f.OutOfScope:
			p.Outside.Files++
			p.Outside.Lines += f.Lines
		case unread > 0:
			p.Gaps = append(p.Gaps, gap{f.Path, unread})
			if len(f.Blocks) > 0 && !slices.ContainsFunc(f.Blocks, func(id string) bool { return !measured[id] }) {
				p.Measured += unread
			}
		}
	}
	slices.SortStableFunc(p.Gaps, func(a, b gap) int { return b.Unread - a.Unread })
	p.Gaps = p.Gaps[:min(len(p.Gaps), headlines)]
}

func units(d op.Dossier) []unit {
	all := make([]unit, len(d.Parts))
	byID := map[string]*unit{}
	for i, b := range d.Parts {
		all[i] = unit{DossierBlock: b, Cover: cover{b.Lines, b.LinesRead, b.LinesClaimed}}
		byID[b.ID] = &all[i]
	}
	for _, f := range d.Register {
		if u := byID[f.Block]; u != nil {
			u.Findings++
			if f.Status == op.Open {
				u.Open++
			}
		}
	}
	for _, decision := range d.Decisions {
		if u := byID[decision.Block]; u != nil {
			u.Decisions = append(u.Decisions, decision)
		}
	}
	return all
}

// guards returns the defect classes, and then a class without a root for each
// guard that stands on findings outside them.
func guards(d op.Dossier) []op.DefectClass {
	classes := slices.Clone(d.Classes)
	classed := map[string]bool{}
	byRule := map[string]int{}
	for _, c := range classes {
		for _, instance := range c.Instances {
			classed[instance.ID] = true
		}
	}
	for _, f := range d.Register {
		if f.Rule == "" || classed[f.ID] {
			continue
		}
		at, ok := byRule[f.Rule]
		if !ok {
			at = len(classes)
			byRule[f.Rule] = len(classes)
			classes = append(classes, op.DefectClass{Guards: []string{f.Rule}})
		}
		classes[at].Instances = append(classes[at].Instances, op.Instance{ID: f.ID})
	}
	return classes
}
