package record

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
)

// Rows is a file of findings, one to a line: the register or a draft. Lines
// that are no finding stay as they are.
type Rows struct {
	Path string
	// Exists says whether the file was there.
	Exists bool
	Damage []Damage

	// Converted says that the text was in another shape than JSON lines.
	Converted bool
	// Notes say what of a converted text was left out, or is in doubt.
	Notes []string
	// FromTool holds the rows that were results in a tool's format.
	FromTool map[*finding.Finding]bool

	lines []rowLine
	// stored is the text of the rows as they were read or last saved.
	stored  string
	rewrite bool
	// sharedIndex is set while the findings are those of a Memo, which never change.
	sharedIndex func() *Index
}

type rowLine struct {
	// number is the line in the file as read; 0 for a new row. item counts the
	// findings of a converted text.
	number, item int
	text         string
	finding      *finding.Finding
	// tidied is the row with its paths as git spells them, if text has them
	// otherwise. The file keeps text until the row changes.
	tidied string
}

// ParseRows reads findings, one to a line. path names them in messages.
func ParseRows(path, text string) *Rows {
	return parseRows(path, text, func(_ int, line string) (*finding.Finding, *ojson.SyntaxError) { return finding.Parse(line) })
}

func parseRows(path, text string, parse func(i int, line string) (*finding.Finding, *ojson.SyntaxError)) *Rows {
	r := &Rows{Path: path, Exists: true}
	if strings.TrimSpace(text) == "" {
		return r
	}
	texts := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	r.lines = make([]rowLine, len(texts))
	r.stored = text
	errs := make([]*ojson.SyntaxError, len(texts))
	inParallel(len(texts), func(i int) {
		// Joining files that each have a byte order mark leaves one on a later line.
		r.lines[i] = rowLine{number: i + 1, text: strings.TrimPrefix(texts[i], "\ufeff")}
		if trimmed := strings.TrimSpace(r.lines[i].text); trimmed != "" && trimmed[0] != '#' {
			r.lines[i].finding, errs[i] = parse(i, r.lines[i].text)
		}
	})
	for i, err := range errs {
		if err != nil {
			r.Damage = append(r.Damage, Damage{Path: path, Line: i + 1, Cause: lineCause(r.lines[i].text, err.Cause)})
		}
	}
	if len(r.Damage) > 0 && ojson.Validate(text) == nil {
		r.Damage = []Damage{{Path: path, Line: r.Damage[0].Line,
			Cause: "this file holds one JSON object to a line, not a list or an object over several lines"}}
	}
	if !strings.HasSuffix(text, "\n") || strings.Contains(text, "\ufeff") {
		r.stored = r.text()
	}
	return r
}

// unshare gives the rows findings of their own, to change.
func (r *Rows) unshare() {
	r.sharedIndex = nil
	copies := make([]finding.Finding, len(r.lines)) // all in one allocation
	for i, l := range r.lines {
		if l.finding != nil {
			copies[i] = *l.finding
			r.lines[i].finding = &copies[i]
		}
	}
}

// lineCause explains a broken line better than its syntax error, where it can.
func lineCause(line, syntax string) string {
	if strings.Contains(line, "\x00") {
		return "it holds NUL bytes, as when PowerShell appends UTF-16 to UTF-8; save all of the file as UTF-8"
	}
	return syntax
}

// tidyPaths makes each row's paths mean the files that they name. It changes
// a copy of the finding, which may be shared.
func (r *Rows) tidyPaths(name func(string) string) {
	for i, l := range r.lines {
		f := l.finding
		if f == nil {
			continue
		}
		if file := name(f.File); f.HasFile() && file != f.File {
			f = f.Clone()
			f.SetFile(file)
		}
		if slices.ContainsFunc(f.FixedIn, func(path string) bool { return name(path) != path }) {
			paths := slices.Clone(f.FixedIn)
			for i := range paths {
				paths[i] = name(paths[i])
			}
			f = f.Clone()
			f.SetFixedIn(paths)
		}
		if f != l.finding {
			r.lines[i].finding = f
			r.lines[i].tidied = f.String()
			r.sharedIndex = nil
			if r.FromTool[l.finding] {
				r.FromTool[f] = true
			}
		}
	}
}

// typedFiles returns the file of each untouched row that spells it in its own way.
func (r *Rows) typedFiles() map[*finding.Finding]string {
	typed := map[*finding.Finding]string{}
	for _, l := range r.lines {
		if l.tidied != "" && l.tidied == l.finding.String() {
			typed[l.finding] = gjson.Get(l.text, "file").Str
		}
	}
	return typed
}

// Findings returns the readable rows, in order.
func (r *Rows) Findings() []*finding.Finding {
	list := make([]*finding.Finding, 0, len(r.lines))
	for _, l := range r.lines {
		if l.finding != nil {
			list = append(list, l.finding)
		}
	}
	return list
}

// ByID returns the first row of each id.
func (r *Rows) ByID() map[string]*finding.Finding {
	byID := make(map[string]*finding.Finding, len(r.lines))
	for _, l := range slices.Backward(r.lines) {
		if l.finding != nil && l.finding.ID != "" {
			byID[l.finding.ID] = l.finding
		}
	}
	return byID
}

// RepeatsID reports whether two rows have one id.
func (r *Rows) RepeatsID() bool {
	return len(finding.Filter(r.Findings(), func(f *finding.Finding) bool { return f.ID != "" })) > len(r.ByID())
}

// Find returns the first row with this id, or nil.
func (r *Rows) Find(id string) *finding.Finding {
	for _, l := range r.lines {
		if l.finding != nil && l.finding.ID == id && id != "" {
			return l.finding
		}
	}
	return nil
}

// Where names the file and line of a row, and its place in a converted text.
func (r *Rows) Where(f *finding.Finding) string {
	switch i := slices.IndexFunc(r.lines, func(l rowLine) bool { return l.finding == f }); {
	case i < 0 || r.lines[i].number == 0:
		return r.Path
	case r.lines[i].item > 0:
		return fmt.Sprintf("%s, line %d, item %d", r.Path, r.lines[i].number, r.lines[i].item)
	default:
		return fmt.Sprintf("%s, line %d", r.Path, r.lines[i].number)
	}
}

// Rewrite has the next save write the rows as JSON lines, changed or not.
func (r *Rows) Rewrite() { r.rewrite = true }

// Append adds rows at the end.
func (r *Rows) Append(list ...*finding.Finding) {
	for _, f := range list {
		r.lines = append(r.lines, rowLine{finding: f})
	}
}

// DeleteFunc removes the rows that drop accepts.
func (r *Rows) DeleteFunc(drop func(*finding.Finding) bool) {
	r.lines = slices.DeleteFunc(r.lines, func(l rowLine) bool { return l.finding != nil && drop(l.finding) })
}

func (r *Rows) text() string {
	var b strings.Builder
	b.Grow(len(r.stored) + len(r.stored)/64)
	for _, l := range r.lines {
		if l.finding != nil {
			if row := l.finding.String(); row != l.tidied {
				l.text = row
			}
		}
		b.WriteString(l.text)
		b.WriteByte('\n')
	}
	return b.String()
}

// highest returns the greatest number among each block's ids. A damaged row's
// id counts too, if it can be made out: mending it must not cause a clash.
func (r *Rows) highest() map[string]int {
	top := map[string]int{}
	for _, l := range r.lines {
		var id string
		if l.finding != nil {
			id = l.finding.ID
		} else {
			id = gjson.Get(l.text, "id").Str
		}
		if prefix, n, ok := SplitID(id); ok {
			top[prefix] = max(top[prefix], n)
		}
	}
	return top
}

// FindingID returns a block's n-th finding id.
func FindingID(block string, n int) string { return fmt.Sprintf("%s-%03d", block, n) }

// SplitID reads an id of the shape prefix-digits.
func SplitID(id string) (prefix string, n int, ok bool) {
	i := strings.LastIndexByte(id, '-')
	if i < 1 {
		return "", 0, false
	}
	number, err := strconv.ParseUint(id[i+1:], 10, 31)
	return id[:i], int(number), err == nil
}
