package report

import (
	"html/template"
	"path"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// longestLine keeps minified code from swelling the page.
const longestLine = 400

// data is what the script draws from.
type data struct {
	Project  string            `json:"project"`
	Phrases  map[string]string `json:"phrases"`
	Inside   files             `json:"inside"`
	Outside  files             `json:"outside"`
	Findings []finding         `json:"findings"`
}

// files is a table by column, which spares a key for each cell. An empty
// directory or list of blocks is "", and one that repeats the row above is null.
type files struct {
	Dir     []*string `json:"dir"`
	Name    []string  `json:"name"`
	Blocks  []*string `json:"blocks"`
	Lines   []int     `json:"lines"`
	Read    []int     `json:"read"`
	Claimed []int     `json:"claimed"`

	lastDir, lastBlocks string
}

type finding struct {
	ID         string           `json:"id"`
	Block      string           `json:"block"`
	File       string           `json:"file"`
	Line       int              `json:"line,omitzero"`
	Severity   op.Severity      `json:"severity"`
	Status     op.FindingStatus `json:"status"`
	Unreviewed bool             `json:"unreviewed,omitzero"`
	Proof      string           `json:"proof,omitzero"`
	Claim      string           `json:"claim"`
	// Tests are the files that reproduced the finding.
	Tests []string `json:"tests,omitzero"`

	Confidence op.Confidence `json:"confidence,omitzero"`
	Scenario   string        `json:"scenario,omitzero"`
	Fix        string        `json:"fix,omitzero"`
	Invariant  string        `json:"invariant,omitzero"`
	Rejected   string        `json:"rejected,omitzero"`
	Deferred   string        `json:"deferred,omitzero"`
	Root       string        `json:"root,omitzero"`
	Rule       string        `json:"rule,omitzero"`
	Commit     string        `json:"commit,omitzero"`
	Original   string        `json:"original,omitzero"`
	Precedent  string        `json:"precedent,omitzero"`
	Report     string        `json:"report,omitzero"`
	Verdicts   []verdict     `json:"verdicts,omitzero"`
	// Code starts at line From. Without From it is the reporter's quotation.
	Code []string `json:"code,omitzero"`
	From int      `json:"from,omitzero"`
}

type verdict struct {
	Ruling   op.Ruling     `json:"ruling"`
	Evidence template.HTML `json:"evidence"`
}

func newData(p page, lang language) (data, error) {
	d := data{Project: p.Project, Phrases: lang.phrases, Findings: make([]finding, len(p.Ranked))}
	for _, f := range p.Map {
		if f.OutOfScope {
			d.Outside.add(f)
		} else {
			d.Inside.add(f)
		}
	}
	for i, f := range p.Ranked {
		var err error
		d.Findings[i], err = newFinding(f)
		if err != nil {
			return d, err
		}
	}
	return d, nil
}

func (t *files) add(f op.DossierFile) {
	dir, name := path.Split(f.Path)
	t.Dir = append(t.Dir, changed(&t.lastDir, dir))
	t.Name = append(t.Name, name)
	t.Blocks = append(t.Blocks, changed(&t.lastBlocks, strings.Join(f.Blocks, ", ")))
	t.Lines = append(t.Lines, f.Lines)
	t.Read = append(t.Read, f.LinesRead)
	t.Claimed = append(t.Claimed, f.LinesClaimed)
}

func changed(last *string, value string) *string {
	if value == *last {
		return nil
	}
	*last = value
	return &value
}

func newFinding(f *op.DossierFinding) (finding, error) {
	out := finding{
		ID: f.ID, Block: f.Block, File: f.File, Line: f.Line, Severity: f.Severity, Status: f.Status,
		Unreviewed: unreviewed(f), Proof: proofOf(f), Claim: f.Claim, Confidence: f.Confidence, Scenario: f.Scenario, Fix: f.Fix,
		Invariant: f.Invariant, Rejected: f.RejectReason, Deferred: f.DeferReason, Root: f.Root, Rule: f.Rule,
		Commit: f.FixCommit, Original: f.DupOf, Report: f.Report, From: f.CodeFrom,
	}
	if f.Reproduction != nil {
		for _, test := range f.Reproduction.Files {
			out.Tests = append(out.Tests, test.Path)
		}
	}
	if f.Rejection != nil {
		out.Precedent = f.Rejection.ID
	}
	code := f.Code
	if len(code) == 0 && f.Snippet != "" {
		code = strings.Split(strings.TrimRight(f.Snippet, "\r\n"), "\n")
		out.From = 0
	}
	for _, line := range code {
		out.Code = append(out.Code, inert.Clip(strings.TrimRight(line, "\r\n"), longestLine))
	}
	for _, v := range f.Verdicts {
		evidence, err := markdown(v.Evidence)
		if err != nil {
			return out, err
		}
		out.Verdicts = append(out.Verdicts, verdict{v.Verdict, evidence})
	}
	return out, nil
}

// proofOf names the check that has proven a fix, if one has.
func proofOf(f *op.DossierFinding) string {
	if f.Proof == nil {
		return ""
	}
	return f.Proof.Check
}
