// Package export renders an audit for people and for other tools: a Markdown
// summary, an HTML report, SARIF, reviewdog's rdjson and GitLab's Code Quality.
// All text in a Dossier is untrusted, and stays text in each.
package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/resources/report"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

const (
	homeURL = "https://github.com/finecomb/finecomb"

	// registerPath stands in for a finding's file when it has none to show.
	registerPath = "docs/review/findings.jsonl"

	// maxParagraph is well above what the gates allow, and bounds a row written by hand.
	maxParagraph = 2000
)

// Render lays a Dossier out in a format.
func Render(format op.Format, d op.Dossier) (op.Document, error) {
	var doc op.Document
	var err error
	switch format {
	case op.FormatSummary:
		doc.Data = summary(d)
	case op.FormatHTML:
		doc.Data, err = report.HTML(d)
	case op.FormatSARIF:
		doc, err = sarif(d, github)
	case op.FormatRDJSON:
		doc.Data, err = indented(rdjson(d))
	case op.FormatCodeQuality:
		doc.Data, err = indented(codeQuality(d))
	default:
		err = op.Refuse(op.CodeArgumentInvalid, op.Do(op.Export{}, "Call again with format corrected.", "format"),
			"format must be one of %s, not %q", strings.Join(format.Values(), ", "), format)
	}
	if len(d.Unserved) > 0 {
		doc.Notes = append(doc.Notes, "Reviewers were not served these: "+strings.Join(d.Unserved, "; ")+".")
	}
	if len(d.Problems) > 0 {
		doc.Notes = append(doc.Notes, fmt.Sprintf("The record was exported as it stands, but check reports errors: %d.", len(d.Problems)))
	}
	return doc, err
}

func indented(v any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	err := enc.Encode(v)
	return b.Bytes(), err
}

// withStatus returns the findings that have one of the statuses, in order.
func withStatus(d op.Dossier, statuses ...op.FindingStatus) []*op.DossierFinding {
	var list []*op.DossierFinding
	for i, f := range d.Register {
		if slices.Contains(statuses, f.Status) {
			list = append(list, &d.Register[i])
		}
	}
	return list
}

func worstFirst(a, b *op.DossierFinding) int { return b.Severity.Rank() - a.Severity.Rank() }

// ruleID groups a finding with its defect class, or else with its block.
func ruleID(f *op.DossierFinding) string {
	return cmp.Or(f.Root, f.Block, "review")
}

// identity stays the same while a finding's code moves and its words change.
func identity(d op.Dossier, f *op.DossierFinding) string {
	return d.ReviewID + "/" + cmp.Or(f.Key, f.ID)
}

// position returns a path inside the repository and a line from 1, which every
// consumer demands of every finding.
func position(f *op.DossierFinding) (file string, line int) {
	file = path.Clean(f.File)
	if file == "." || !fs.ValidPath(file) {
		return registerPath, 1
	}
	return file, max(f.Line, 1)
}

// paragraph returns text as one paragraph of Markdown that is no heading and
// holds no HTML.
func paragraph(text string) string { return inert.Block(inert.Line(text)) }

// message tells of a finding in paragraphs, beginning with lead. Hosts render
// messages as Markdown, whatever their formats say.
func message(w *words, lead string, f *op.DossierFinding) string {
	var parts []string
	add := func(label, text string) {
		if strings.TrimSpace(text) != "" {
			parts = append(parts, paragraph(label+inert.Clip(text, maxParagraph)))
		}
	}
	add("", lead)
	add(w.scenario, f.Scenario)
	add(w.reproduced, testsOf(f))
	add(w.remedy, f.Fix)
	if f.Status == op.Deferred {
		add(w.deferral, f.DeferReason)
	}
	add(w.report, f.Report)
	return strings.Join(parts, "\n\n")
}

// testsOf names the test files that reproduced a finding, or is "".
func testsOf(f *op.DossierFinding) string {
	if f.Reproduction == nil {
		return ""
	}
	var paths []string
	for _, file := range f.Reproduction.Files {
		paths = append(paths, file.Path)
	}
	return codes(paths)
}
