package export

import (
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

// suggesting returns a review with a suggestion of each kind, all for lines 3 and 4 of one file.
func suggesting() op.Dossier {
	var d op.Dossier
	for i, text := range []string{"\t{a[0]} <b>\n```\n", "", "\n", ""} {
		f := found("H1-00"+string(rune('1'+i)), op.High, op.Open, "a b.go", 4)
		f.Suggestion = &text
		f.LineHash = "abc:1"
		f.Edit = &op.Edit{Excerpt: op.Excerpt{Line: 3, Lines: []string{"x", "é"}}, LineEnd: "\r\n", Unended: i == 3}
		d.Register = append(d.Register, f)
	}
	return d
}

func TestSuggestionsInRDJSON(t *testing.T) {
	const lines = `{"start":{"line":3},"end":{"line":4}}`
	wantJSON(t, render(t, op.FormatRDJSON, suggesting()), map[string]string{
		"diagnostics.0.suggestions":    `[{"range":` + lines + `,"text":"\t{a[0]} <b>\r\n` + "```" + `"}]`,
		"diagnostics.0.location.range": lines,
		"diagnostics.1.suggestions":    `[{"range":` + lines + `,"text":""}]`,
		"diagnostics.2.suggestions":    `[{"range":{"start":{"line":3,"column":1},"end":{"line":4,"column":3}},"text":""}]`,
	})
}

func TestSuggestionsInSARIF(t *testing.T) {
	const change = "runs.0.results.#.fixes.0.artifactChanges.0."
	const lines = `{"startLine":3,"endLine":4}`
	wantJSON(t, render(t, op.FormatSARIF, suggesting()), map[string]string{
		change + "artifactLocation.uri":                `["a%20b.go","a%20b.go","a%20b.go","a%20b.go"]`,
		change + "replacements.0.deletedRegion":        `[` + lines + `,{"startLine":3,"endLine":5,"endColumn":1},` + lines + `,` + lines + `]`,
		change + "replacements.0.insertedContent.text": `["\t{a[0]} <b>\r\n` + "```" + `","","",""]`,
		// Findings of one rule on one line must stay apart.
		"runs.0.results.#.partialFingerprints.primaryLocationLineHash": `["abc:1","/H1-002","/H1-003","/H1-004"]`,
	})
}
