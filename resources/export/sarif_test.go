package export

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

func TestSARIF(t *testing.T) {
	d := sample()
	d.Scope = &op.Scope{Paths: []string{"src"}, Reason: "time"}
	const place = "results.#.locations.0.physicalLocation."
	wantJSON(t, gjson.Get(render(t, op.FormatSARIF, d), "runs.0").Raw, map[string]string{
		"tool.driver.[name,version,semanticVersion]":     `["finetooth","v1.2.3","1.2.3"]`,
		"tool.driver.rules.#.id":                         `["H1","lost error"]`,
		"tool.driver.rules.#.defaultConfiguration.level": `["error","error"]`,
		"tool.driver.rules.#.fullDescription.text":       `["Review block H1: Access","Defect class: lost error. Guards: a_test.go"]`,
		"tool.driver.rules.1.help.text":                  `"Findings: H1-001, H1-002"`,

		"results.#.ruleIndex":           `[1,1,0,0,0]`,
		"results.#.level":               `["note","error","warning","error","warning"]`,
		"results.0.partialFingerprints": `{"primaryLocationLineHash":"shop/H1-001","finetoothFinding/v1":"shop/H1-001"}`,
		"results.#.suppressions":        `[[{"kind":"external","status":"accepted","justification":"Goes with the rewrite"}]]`,
		"results.2.message.text":        `"Accepted risk: Claim of H1-003\n\nScenario: Scenario of H1-003\n\nDeferred because: Goes with the rewrite"`,
		"properties":                    `{"coverage":"partial","scope":{"paths":["src"],"reason":"time"}}`,

		// GitHub refuses a result without a location, a line below 1, and a fix that is only prose.
		place + "artifactLocation.uri": `["src/gr%C3%B6%C3%9Fe%20%231%2B.go","src/a.go","src/a.go","%28staging%29","docs/review/findings.jsonl"]`,
		place + "region.startLine":     `[7,1,1,1,1]`,
		"results.#.fixes":              `[]`,
		"results.1.message.text":       `"Claim of H1-002\n\nScenario: Scenario of H1-002\n\nFix: Check the error.\n\nReport: docs/review/reports/H1-access.verify.md"`,
	})
}

func TestSARIFEscapes(t *testing.T) {
	for text, want := range map[string]string{
		"map{0}":    "map{{0}}",
		"[here](1)": `\[here\](1)`,
		`\[a\] b\c`: `\\\[a\\\] b\c`,
	} {
		if got := escaped(text).Text; got != want {
			t.Errorf("%s became %s; want %s", text, got, want)
		}
	}
	got := description(strings.Repeat("{", 3*maxDescription)).Text
	if n := utf8.RuneCountInString(got); n > maxDescription || strings.Count(got, "{")%2 != 0 || !strings.HasSuffix(got, "{…") {
		t.Errorf("a long description has %d characters: %s", n, got)
	}
}

func TestSARIFKeepsTheWorst(t *testing.T) {
	limit := github
	limit.results, limit.shown = 3, 2
	doc, err := sarif(sample(), limit)
	if err != nil {
		t.Fatal(err)
	}
	wantJSON(t, gjson.GetBytes(doc.Data, "runs.0").Raw, map[string]string{
		"results.#.properties.finding": `["H1-002","H1-004","H1-005"]`,
		"properties.omitted":           `2`,
	})
	wantText(t, string(doc.Data), "worst 3 of 5")
	wantText(t, strings.Join(doc.Notes, " "), "worst 3 of 5", "only the 2 most severe")
}

func TestSARIFShrinksToFit(t *testing.T) {
	var d op.Dossier
	for i := range 200 {
		f := found(fmt.Sprintf("H1-%03d", i), op.Low, op.Open, "a.go", 1)
		f.Scenario = fmt.Sprintf("%x", sha256.Sum256([]byte(f.ID)))
		d.Register = append(d.Register, f)
	}
	d.Register[199].Severity = op.Critical
	for _, limit := range []limits{{1000, 1000, 5000, 1 << 30}, {1000, 1000, 1 << 30, 50_000}} {
		doc, err := sarif(d, limit)
		load, _ := limit.load(doc.Data)
		kept := gjson.GetBytes(doc.Data, "runs.0.results.#.properties.finding").Array()
		if err != nil || load > 1 || load < 0.7 || len(doc.Notes) != 1 || kept[len(kept)-1].Str != "H1-199" {
			t.Errorf("%+v: kept %v at a load of %.2f, with the notes %q and the error %v", limit, kept, load, doc.Notes, err)
		}
	}
}

func TestSARIFMeetsItsSchema(t *testing.T) {
	path := os.Getenv("FINECOMB_SARIF_SCHEMA")
	if path == "" {
		t.Skip("FINECOMB_SARIF_SCHEMA does not name a copy of the SARIF 2.1.0 schema")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(log string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(log))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
	cut, err := sarif(sample(), limits{2, 2, github.gzipped, github.plain})
	if err != nil {
		t.Fatal(err)
	}
	logs := []string{string(cut.Data), render(t, op.FormatSARIF, op.Dossier{}), render(t, op.FormatSARIF, sample())}
	logs = append(logs, render(t, op.FormatSARIF, suggesting()))
	for _, s := range hostile {
		logs = append(logs, render(t, op.FormatSARIF, poisoned(s)))
	}
	for _, log := range logs {
		if err := validate(log); err != nil {
			t.Errorf("%v\n%s", err, log)
		}
	}
	if validate(strings.Replace(logs[0], `"startLine": 1`, `"startLine": 0`, 1)) == nil {
		t.Errorf("%s accepts line 0, so it is not SARIF's schema", path)
	}
}
