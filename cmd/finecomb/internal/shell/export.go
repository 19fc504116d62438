package shell

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

const outUsage = "write to `PATH`, absolute or from the repository's root"

func summaryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "summary",
		Short: "Write the audit's summary, or see how far the code has moved since",
		Long: `Write the summary to docs/review-summary.md, or the report to docs/review-summary.html.
With --aged, count the commits that have touched each block since a summary
was written. That needs no record.`,
		Example: `  finecomb summary
  finecomb summary --html --out /tmp/audit.html
  finecomb summary --aged docs/review-summary.md`,
	}
	out := cmd.Flags().String("out", "", outUsage)
	html := cmd.Flags().Bool("html", false, "write the HTML report")
	aged := cmd.Flags().String("aged", "", "measure the changes since the summary in `FILE`")
	cmd.MarkFlagsMutuallyExclusive("aged", "html")
	return define(cmd, func(s *session, _ []string) (any, error) {
		switch {
		case cmd.Flags().Changed("aged"):
			return drift(s, *aged)
		case *html:
			return save(s, op.FormatHTML, *out)
		}
		return save(s, op.FormatSummary, *out)
	})
}

func sarifCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sarif",
		Short: "Print the open and deferred findings as SARIF",
		Example: `  finecomb sarif | jq '.runs[0].results | length'
  finecomb sarif --out /tmp/review.sarif`,
	}
	out := cmd.Flags().String("out", "", outUsage)
	return define(cmd, func(s *session, _ []string) (any, error) { return export(s, op.FormatSARIF, *out) })
}

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export FORMAT",
		Short: "Print the audit for reviewdog, GitLab or another reader",
		Long:  "Print the audit in one of: " + strings.Join(op.Format("").Values(), ", ") + ".",
		Example: `  finecomb export rdjson | reviewdog -f=rdjson -diff='git diff main'
  finecomb export codequality --out gl-code-quality-report.json`,
		Args:      cobra.MatchAll(operands, cobra.OnlyValidArgs),
		ValidArgs: op.Format("").Values(),
	}
	out := cmd.Flags().String("out", "", outUsage)
	return define(cmd, func(s *session, args []string) (any, error) { return export(s, op.Format(args[0]), *out) })
}

// export prints the document, unless out names a file for it.
func export(s *session, format op.Format, out string) (any, error) {
	if out != "" {
		return save(s, format, out)
	}
	doc, err := tools.Render(s.ctx, s.box, format, "")
	for _, note := range doc.Notes {
		s.diagnostics.Linef("note: %s", note)
	}
	if s.out.Text(string(doc.Data)); json.Valid(doc.Data) {
		return nil, err
	}
	return struct {
		Text string `json:"text"`
	}{string(doc.Data)}, err
}

// save writes the audit to out, or to the format's usual file.
func save(s *session, format op.Format, out string) (any, error) {
	render := func() (op.Document, error) { return tools.Render(s.ctx, s.box, format, "") }
	return saveExport(s, op.Export{Format: format, Out: out}, render)
}

// saveExport writes an export. Inside the repository the tool does that, since a link
// or a file there may be anyone's. A path outside it is the choice of the shell's user
// alone, and gets what render makes.
func saveExport(s *session, req op.Export, render func() (op.Document, error)) (any, error) {
	w, err := s.workspace()
	if err != nil {
		return nil, err
	}
	var res op.ExportResult
	if path, outside := beyond(w.Root(), req.Out); outside {
		res, err = saveOutside(req, path, render)
	} else {
		req.Out = path
		res, err = run[op.ExportResult](s, req)
	}
	s.wrote(res.Path)
	s.notes(res.Notes)
	return res, err
}

func saveOutside(req op.Export, path string, render func() (op.Document, error)) (res op.ExportResult, err error) {
	doc, err := render()
	if err != nil {
		return res, err
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
		err = os.WriteFile(path, doc.Data, 0o666)
	}
	if err != nil {
		return res, op.Refuse(op.CodeArgumentInvalid, op.Do(op.Export{Format: req.Format, Run: req.Run}, "Export to another file.", "out"), "%v", err)
	}
	res.Path = path
	res.Notes = doc.Notes
	return res, nil
}

// beyond reports whether a path, absolute or from root, leaves the checkout. It
// returns the path as absolute if so, and else as from root.
func beyond(root, path string) (string, bool) {
	if path == "" || filepath.IsLocal(path) {
		return path, false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	// The checkout may have been reached by another name than root.
	top, err := os.Stat(root)
	for dir := filepath.Clean(path); err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, top) {
			rel, _ := filepath.Rel(dir, path) // dir is above path
			return rel, false
		}
	}
	return path, true
}
