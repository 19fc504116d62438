package report

import (
	"bytes"
	"cmp"
	"fmt"
	"html/template"
	"path/filepath"
	"slices"

	"github.com/finecomb/finecomb/state/op"
)

// App returns the document that a host of MCP Apps shows for a change review.
// It holds no review: its script fetches an AppBody, and puts it in.
func App() ([]byte, error) {
	return renderChange("app", changePage{}, "change/filter.js", "change/host.js", "change/app.js")
}

// AppBody returns the part of App that shows a review, with buttons that act on its findings.
// repo is the argument by which their calls reach its repository, or empty if they need none.
func AppBody(r op.ChangeReport, version, repo string) ([]byte, error) {
	p := newChangePage(r, version)
	p.InApp = true
	p.RepoArgument = repo
	for i := range p.Rows {
		p.Rows[i].InApp = true
		p.Rows[i].Unfolded = p.Rows[i].Unfolded && i == 0 // a panel has little room
	}
	return renderChange("review", p)
}

// renderChange fills the named template, and inlines some scripts in it.
func renderChange(name string, p changePage, scripts ...string) ([]byte, error) {
	lang, err := languageOf("en")
	if err != nil {
		return nil, err
	}
	p.inlined, err = inline([]string{"base.css", "overview.css", "lists.css", "change/change.css"}, scripts)
	if err != nil {
		return nil, err
	}
	t, err := template.New("").Funcs(functions(lang)).Funcs(textFunctions).ParseFS(assets, "assets/parts.html", "assets/change/*.html")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := t.ExecuteTemplate(&out, name, p); err != nil {
		return nil, fmt.Errorf("render the page of review %s: %w", p.Run, err)
	}
	return bytes.ToValidUTF8(out.Bytes(), []byte("\ufffd")), nil
}

// unfoldedRows is how many findings are shown whole at first.
const unfoldedRows = 10

// A changePage is a review with what the templates need worked out.
type changePage struct {
	op.ChangeReport
	inlined
	Project string
	Version string

	// InApp says that the page has buttons, and RepoArgument is for their calls.
	InApp        bool
	RepoArgument string

	// Rows are all its findings, the open ones first.
	Rows       []findingRow
	Worst      []findingRow
	Severities []tally
	Reproduced int
	// Cited are the files that have a finding, sorted.
	Cited []string

	// Files are the changed ones, those with most open findings first.
	Files []fileRow
	// Cover counts changed lines. In an incomplete review none is known to be read, and they count as claimed.
	Cover          cover
	Added, Deleted int
	// Unread are the changed and the untracked files that no reviewer was given.
	Unread []op.LeftOutFile
}

type fileRow struct {
	op.ChangedFile
	Open int
	// Worst is the severity of its worst open finding.
	Worst op.Severity
}

func newChangePage(r op.ChangeReport, version string) changePage {
	p := changePage{
		ChangeReport: r,
		Project:      cmp.Or(r.Repo, filepath.Base(r.Root)),
		Version:      version,
		Severities:   tallies(r.Open),
	}
	p.addRows("open", r.Findings)
	p.addRows("fixed", r.Fixed)
	p.addRows("dismissed", r.Dismissed)
	p.addRows("dropped", r.Dropped)
	p.Worst = p.Rows[:min(len(r.Findings), headlines)]
	slices.Sort(p.Cited)
	p.Cited = slices.Compact(p.Cited)
	p.addFiles()
	return p
}

// Complete reports whether all of the review was done.
func (p changePage) Complete() bool { return len(p.Gaps) == 0 && p.Outcome != op.OutcomeFailed }

// UnreadCount counts Unread, and the untracked files that it does not name.
func (p changePage) UnreadCount() int { return len(p.Unread) + p.LeftOutTotal - len(p.LeftOut) }

func (p *changePage) addRows(group string, findings []op.ShownFinding) {
	for i, f := range findings {
		isOpen := f.Status == op.Open
		p.Rows = append(p.Rows, findingRow{ShownFinding: f, Group: group, Unfolded: isOpen && i < unfoldedRows})
		p.Cited = append(p.Cited, f.File)
		if isOpen && f.Reproduced {
			p.Reproduced++
		}
	}
}

func (p *changePage) addFiles() {
	open := map[string][]op.Severity{}
	for _, f := range p.Findings {
		open[f.File] = append(open[f.File], f.Severity)
	}
	for _, f := range p.Changes {
		row := fileRow{ChangedFile: f, Open: len(open[f.Path])}
		if row.Open > 0 {
			row.Worst = open[f.Path][0]
		}
		p.Files = append(p.Files, row)
		p.Added += f.Added
		p.Deleted += f.Deleted
		switch {
		case f.Unserved != "":
			p.Unread = append(p.Unread, op.LeftOutFile{Path: f.Path, Reason: f.Unserved})
		case p.Complete():
			p.Cover.Read += f.Added + f.Deleted
		default:
			p.Cover.Claimed += f.Added + f.Deleted
		}
	}
	p.Cover.Lines = p.Added + p.Deleted
	slices.SortStableFunc(p.Files, func(a, b fileRow) int { return b.Open - a.Open })
	for _, f := range p.LeftOut {
		p.Unread = append(p.Unread, op.LeftOutFile{Path: f.Path, Reason: "untracked: " + f.Reason})
	}
}
