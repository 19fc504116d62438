package export

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// rdjson and Code Quality annotate a change under review. Neither can mark a
// risk as accepted, so a deferred finding would come back on every change, and
// could fail it: they hold the open findings only.

type rdResult struct {
	Source struct {
		Name string `json:"name"`
		URL  string `json:"url"`
	} `json:"source"`
	Diagnostics []rdDiagnostic `json:"diagnostics"`
}

type rdDiagnostic struct {
	Message  string `json:"message"`
	Location struct {
		Path  string  `json:"path"`
		Range rdRange `json:"range"`
	} `json:"location"`
	Severity string `json:"severity"`
	Code     struct {
		Value string `json:"value"`
	} `json:"code"`
	Suggestions []rdSuggestion `json:"suggestions,omitzero"`
}

type rdRange struct {
	Start rdPosition `json:"start"`
	End   rdPosition `json:"end,omitzero"`
}

type rdPosition struct {
	Line   int `json:"line"`
	Column int `json:"column,omitzero"`
}

var rdSeverities = map[op.Severity]string{op.Critical: "ERROR", op.High: "ERROR", op.Medium: "WARNING", op.Low: "INFO"}

func rdjson(d op.Dossier) rdResult {
	res := rdResult{Diagnostics: []rdDiagnostic{}}
	res.Source.Name = op.Producer
	res.Source.URL = homeURL
	for _, f := range withStatus(d, op.Open) {
		diag := rdDiagnostic{
			Message:  message(wordsOf(d.Lang), f.ID+": "+f.Claim, f),
			Severity: cmp.Or(rdSeverities[f.Severity], "WARNING"),
		}
		diag.Location.Path, diag.Location.Range.Start.Line = position(f)
		if f.Edit != nil {
			diag.Suggestions = []rdSuggestion{rdSuggestionOf(f)}
			// reviewdog posts a suggestion only on the very lines of its diagnostic.
			diag.Location.Range = diag.Suggestions[0].Range
		}
		// reviewdog puts the code into its comment as it is.
		diag.Code.Value = inert.Inline(ruleID(f))
		res.Diagnostics = append(res.Diagnostics, diag)
	}
	return res
}

type qualityIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	EngineName  string `json:"engine_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

var qualitySeverities = map[op.Severity]string{op.Critical: "blocker", op.High: "critical", op.Medium: "major", op.Low: "minor"}

func codeQuality(d op.Dossier) []qualityIssue {
	issues := []qualityIssue{}
	for _, f := range withStatus(d, op.Open) {
		issue := qualityIssue{
			Description: paragraph(inert.Clip(f.ID+": "+f.Claim, maxParagraph)),
			CheckName:   inert.Inline(ruleID(f)),
			EngineName:  op.Producer,
			Fingerprint: fmt.Sprintf("%x", sha256.Sum256([]byte(identity(d, f)))),
			Severity:    cmp.Or(qualitySeverities[f.Severity], "major"),
		}
		issue.Location.Path, issue.Location.Lines.Begin = position(f)
		issues = append(issues, issue)
	}
	return issues
}
