package export

import (
	"strings"

	"github.com/finecomb/finecomb/state/op"
)

// This file puts a suggestion into rdjson and SARIF. In both, a range of whole
// lines stops short of the last line's end, so the new text has none either.
// It is code, and is not escaped as messages are.

func suggestedText(f *op.DossierFinding) string {
	return strings.Join(f.SuggestedLines(), f.Edit.LineEnd)
}

type rdSuggestion struct {
	Range rdRange `json:"range"`
	Text  string  `json:"text"`
}

func rdSuggestionOf(f *op.DossierFinding) rdSuggestion {
	s := rdSuggestion{Text: suggestedText(f)}
	s.Range.Start.Line = f.Edit.Line
	s.Range.End.Line = f.Edit.EndLine()
	// reviewdog takes no text for a deletion of the lines. With columns it leaves a blank one.
	if s.Text == "" && *f.Suggestion != "" {
		s.Range.Start.Column = 1
		s.Range.End.Column = len(f.Edit.Lines[len(f.Edit.Lines)-1]) + 1
	}
	return s
}

type sarifFix struct {
	Changes [1]struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Replacements [1]sarifReplacement `json:"replacements"`
	} `json:"artifactChanges"`
}

type sarifReplacement struct {
	Deleted struct {
		StartLine int `json:"startLine"`
		EndLine   int `json:"endLine"`
		EndColumn int `json:"endColumn,omitzero"`
	} `json:"deletedRegion"`
	Inserted sarifText `json:"insertedContent"`
}

func sarifFixOf(f *op.DossierFinding) sarifFix {
	r := sarifReplacement{Inserted: sarifText{suggestedText(f)}}
	r.Deleted.StartLine = f.Edit.Line
	r.Deleted.EndLine = f.Edit.EndLine()
	// A deletion takes the last line's end too, by reaching to the start of the next.
	if *f.Suggestion == "" && !f.Edit.Unended {
		r.Deleted.EndLine++
		r.Deleted.EndColumn = 1
	}
	var fix sarifFix
	fix.Changes[0].Artifact.URI = uri(f.File)
	fix.Changes[0].Replacements[0] = r
	return fix
}
