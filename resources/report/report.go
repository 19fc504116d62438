// Package report renders an audit, or a change review, as one HTML file that loads nothing.
//
// The answers that a maintainer wants first, the blocks and the short sections
// are plain HTML. The map and the findings can number thousands, so they travel
// as data and a script draws the part that is in view.
//
// A change review (change.go) is small, and all plain HTML. Its page is also an MCP App.
package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"

	"github.com/finecomb/finecomb/state/op"
)

//go:embed assets
var assets embed.FS

// HTML returns the report on d, in Russian if d.Lang is "ru" and else in English.
// If d has a Change, it is the page of that review.
func HTML(d op.Dossier) ([]byte, error) {
	if d.Change != nil {
		return renderChange("file", newChangePage(*d.Change, d.Version), "change/filter.js", "change/file.js")
	}
	out, err := render(d)
	if err != nil {
		return nil, fmt.Errorf("render the HTML report: %w", err)
	}
	return out, nil
}

// A document is a page with everything that is inlined in it.
type document struct {
	page
	inlined
	Data data
}

// inlined is a page's style and script, and the policy that admits them.
type inlined struct {
	Policy string
	Style  template.CSS
	Script template.JS
}

func inline(styles, scripts []string) (inlined, error) {
	style, err := join(styles...)
	if err != nil {
		return inlined{}, err
	}
	script, err := join(scripts...)
	return inlined{Policy: policy(style, script), Style: template.CSS(style), Script: template.JS(script)}, err
}

func render(d op.Dossier) ([]byte, error) {
	lang, err := languageOf(d.Lang)
	if err != nil {
		return nil, err
	}
	styles := []string{"base.css", "overview.css", "map.css", "lists.css"}
	code, err := inline(styles, []string{"common.js", "treemap.js", "map.js", "findings.js"})
	if err != nil {
		return nil, err
	}
	t, err := template.New("page.html").Funcs(functions(lang)).ParseFS(assets, "assets/*.html")
	if err != nil {
		return nil, err
	}
	d.Lang = lang.tag
	doc := document{page: newPage(d), inlined: code}
	doc.Data, err = newData(doc.page, lang)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, doc)
	return out.Bytes(), err
}

func join(names ...string) ([]byte, error) {
	var all []byte
	for _, name := range names {
		text, err := assets.ReadFile("assets/" + name)
		if err != nil {
			return nil, err
		}
		all = append(append(all, '\n'), text...)
	}
	return all, nil
}

// policy lets the browser use this style and this script, and nothing else.
func policy(style, script []byte) string {
	hash := func(text []byte) string {
		sum := sha256.Sum256(text)
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + hash(style) + "; script-src " + hash(script)
}

func functions(lang language) template.FuncMap {
	return template.FuncMap{
		"say":      lang.say,
		"term":     lang.term,
		"number":   lang.number,
		"percent":  lang.percent,
		"sum":      lang.sum,
		"markdown": markdown,
		"date":     func(timestamp string) string { return fmt.Sprintf("%.10s", timestamp) },
		"minus":    func(a, b int) int { return a - b },
		// A list shows this many rows and folds the rest away.
		"fold": func() int { return 12 },
	}
}
