package finding

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/op"
)

// regionReach is how many lines above and below a finding anchor it.
const regionReach = 3

// Digest returns the first 16 hex digits of the SHA-256 of data: the form of
// every short fingerprint in the record.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// Code is a file's text as region fingerprints see it. A nil *Code has no lines.
type Code struct {
	// text is the lines, without trailing space, each ended by LF.
	text []byte
	// starts holds the offset of each line, and the end of the text.
	starts  []int
	unmoved bool
}

// Unmoved stands for code in which every region was seen where it is recorded.
// It has no text, and answers only Locate.
func Unmoved() *Code { return &Code{starts: []int{0}, unmoved: true} }

// NewCode prepares a file's content. A lone CR ends a line here, unlike in git.
func NewCode(data []byte) *Code {
	if lines.Binary(data) {
		return nil
	}
	c := &Code{text: make([]byte, 0, len(data)+1), starts: make([]int, 1, bytes.Count(data, []byte("\n"))+2)}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	for line := range bytes.Lines(data) {
		if end := len(line) - 1; line[end] != '\n' || end > 0 && line[end-1] <= ' ' {
			c.text = append(append(c.text, bytes.TrimRight(line, " \t\v\f\n")...), '\n')
		} else {
			c.text = append(c.text, line...)
		}
		c.starts = append(c.starts, len(c.text))
	}
	return c
}

// NewShownCode is [NewCode], but also takes the text that git calls binary. An
// audit cannot use it: Finetooth anchors a finding in such a file to the whole file.
func NewShownCode(path string, data []byte) *Code {
	if !lines.Binary(data) {
		return NewCode(data)
	}
	text, ok := sourcetext.Read(path, data, "")
	if !ok {
		return nil
	}
	return NewCode([]byte(strings.Join(text.Lines, "\n")))
}

// Len is the number of lines.
func (c *Code) Len() int {
	if c == nil {
		return 0
	}
	return len(c.starts) - 1
}

// Line returns line n, which must exist.
func (c *Code) Line(n int) string { return string(c.window(n, n)) }

func (c *Code) window(from, to int) []byte { return c.text[c.starts[from-1] : c.starts[to]-1] }

// A Region is the fingerprint of the lines around a finding.
type Region struct {
	SHA          string
	Above, Below int
}

// Region returns the region around a line, if the line exists.
func (c *Code) Region(line int) (Region, bool) {
	if line < 1 || line > c.Len() {
		return Region{}, false
	}
	above := min(regionReach, line-1)
	below := min(regionReach, c.Len()-line)
	return Region{Digest(c.window(line-above, line+below)), above, below}, true
}

// Locate returns the line at which the region stands: of several, the one
// nearest to near, and the smaller on a tie.
func (c *Code) Locate(r Region, near int) (int, bool) {
	if c != nil && c.unmoved {
		return near, true
	}
	first := 1 + r.Above
	last := c.Len() - r.Below
	if first > last {
		return 0, false
	}
	near = min(max(near, first), last)
	at := func(line int) bool {
		return line >= first && line <= last && Digest(c.window(line-r.Above, line+r.Below)) == r.SHA
	}
	for d := 0; near-d >= first || near+d <= last; d++ {
		if at(near - d) {
			return near - d, true
		}
		if d > 0 && at(near+d) {
			return near + d, true
		}
	}
	return 0, false
}

// Locate returns the line at which the finding's region stands in code.
func (f *Finding) Locate(code *Code) (int, bool) {
	if f.RegionSHA == "" || f.RegionSpan == nil {
		return 0, false
	}
	return code.Locate(Region{f.RegionSHA, f.RegionSpan[0], f.RegionSpan[1]}, f.Line)
}

// ShownLine is the line to display: where the region stands now, or else where
// it was recorded.
func (f *Finding) ShownLine(code *Code) int {
	if f.Line >= 1 {
		if line, ok := f.Locate(code); ok {
			return line
		}
	}
	return f.Line
}

// Anchor fingerprints the finding at a line of code, or by the file's hash if
// that line does not exist. The fingerprint keys move to the end of the row.
func (f *Finding) Anchor(code *Code, line int, fileHash string) {
	f.remove("region_sha", "region_span", "code_sha")
	if r, ok := code.Region(line); ok {
		f.set("region_sha", r.SHA)
		f.set("region_span", []int{r.Above, r.Below})
	} else if fileHash != "" {
		f.set("code_sha", fileHash)
	} else {
		f.set("code_sha", nil)
	}
}

// KeepAnchor gives the finding the fingerprint of another, at the row's end.
func (f *Finding) KeepAnchor(of *Finding) {
	kept := of.Clone()
	f.remove("region_sha", "region_span", "code_sha")
	for _, key := range []string{"region_sha", "region_span", "code_sha"} {
		if v := kept.Get(key); v.Exists() {
			f.set(key, v)
		}
	}
}

// Anchored reports whether the finding has a fingerprint of either form.
func (f *Finding) Anchored() bool { return f.RegionSHA != "" || f.CodeSHA != "" }

// RejectionAt reports whether f is a rejection that still stands on a region
// of code that holds line. It stops standing once its region has changed.
func (f *Finding) RejectionAt(code *Code, line int) bool {
	if f.Status != op.Rejected {
		return false
	}
	at, ok := f.Locate(code)
	return ok && line >= at-f.RegionSpan[0] && line <= at+f.RegionSpan[1]
}

// Lines returns all the lines.
func (c *Code) Lines() []string {
	list := make([]string, c.Len())
	for i := range list {
		list[i] = c.Line(i + 1)
	}
	return list
}

// LocateSnippet returns the line at which the finding's snippet still stands.
// It tells where a finding is after an edit near it.
func (f *Finding) LocateSnippet(code *Code) (int, bool) {
	quoted, found := f.QuoteSnippet(code)
	return quoted.Line, found
}

// QuoteSnippet is LocateSnippet for a caller that needs to know how the snippet stands there.
func (f *Finding) QuoteSnippet(code *Code) (Quotation, bool) {
	// The snippet was copied from served text: a notebook's source, or bytes as escapes.
	var data []byte
	if code != nil {
		data = code.text
	}
	shown, _ := sourcetext.Read(f.File, data, "")
	quoted, wrong := Quote(shown.Lines, f.Line, f.Snippet)
	if wrong != nil {
		// Older snippets were copied from text without either.
		quoted, wrong = Quote(sourcetext.Form{}.Lines(data), f.Line, f.Snippet)
	}
	return quoted, wrong == nil && f.Side != op.SideBase
}

// StandingRejection returns a rejection, among others, that still stands on
// the region at which f stands: a line of code.
func (f *Finding) StandingRejection(others []*Finding, code *Code, line int) *op.Rejection {
	for _, other := range others {
		if other.File == f.File && other.ID != f.ID && other.RejectionAt(code, line) {
			return &op.Rejection{ID: other.ID, Claim: other.Claim, Reason: other.WhyRejected()}
		}
	}
	return nil
}
