// Package intake reads findings in the shapes that models and linters write
// them: JSON lines, an array, pretty-printed objects, any of those inside a
// fence or prose, SARIF, reviewdog's rdjson and GitLab's Code Quality.
//
// It reads all of a text or none of it. Whether a finding is sound is for the
// gates to say.
package intake

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/ojson"
)

// A Batch is what a text holds.
type Batch struct {
	Items []Item
	// LeftOut counts a tool's results that are suppressed or report no defect.
	LeftOut int
	// Incomplete names the tools that say their run failed part of the way.
	Incomplete []string
}

// An Item is one finding of a text.
type Item struct {
	*finding.Finding
	// Line is where it begins, and Number its place among the items, from 1.
	Line, Number int
	// Exported is zero unless one of our exports wrote the item.
	Exported Export
	// FromTool says that it was a result in a tool's format, and no row.
	FromTool bool
	// Doubt says why its file may be the wrong one, if so. Its scenario says it too.
	Doubt string
}

// An Export names the recorded finding behind an item. Only SARIF says in which review.
type Export struct{ Review, ID string }

// An Error says which part of a text cannot be read.
type Error struct {
	// Line is 0 when the whole text is meant.
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Cause
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
}

const shapes = "findings are JSON objects with file, line, severity, claim and scenario, one to a line or in an array; or SARIF; or rdjson"

// Read returns the findings in text, which has LF line ends. relative turns an
// absolute path inside the checkout into one from its root, and returns any
// other as it is.
func Read(text string, relative func(string) string) (Batch, *Error) {
	r := &reader{text: text, relative: relative, line: 1}
	values, err := scan(text)
	if err != nil {
		return Batch{}, err
	}
	if len(values) == 0 {
		return Batch{}, &Error{Cause: "it holds no findings in JSON; " + shapes + "; [] says that there are none"}
	}
	for _, v := range values {
		if err := r.value(v); err != nil {
			return Batch{}, err
		}
	}
	return r.Batch, nil
}

// IsRow reports whether an object stands for one finding as it is, as opposed
// to holding several or being in a tool's format.
func IsRow(get func(key string) gjson.Result) bool {
	diagnostic := get("message").Exists() && get("location").IsObject()
	return get("claim").Exists() || !diagnostic && !hasAny(get, "findings", "runs", "diagnostics", "check_name") && !get("source").IsObject()
}

func hasAny(get func(key string) gjson.Result, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return get(key).Exists() })
}

// A reader turns values into items. Every value's Index is its offset in text.
type reader struct {
	Batch
	text     string
	relative func(string) string
	// line is that of offset. Items come in order, so the text is counted once.
	offset, line int
	seen         int
}

func (r *reader) value(v gjson.Result) *Error {
	switch get := v.Get; {
	case v.IsArray():
		return each(v, r.value)
	case !v.IsObject():
		return r.fail(v, "%.40s is no finding; %s", v.Raw, shapes)
	case IsRow(get) && hasAny(get, "claim", "scenario", "file"):
		r.add(v, ojson.From(v))
		return nil
	case get("findings").Exists():
		return r.list(v, "findings", r.value)
	case get("runs").Exists():
		return r.list(v, "runs", r.sarifRun)
	case get("diagnostics").Exists():
		return r.list(v, "diagnostics", func(d gjson.Result) *Error { return r.diagnostic(d, v) })
	case get("check_name").Exists():
		return r.qualityIssue(v)
	case get("message").Exists() && get("location").IsObject():
		return r.diagnostic(v, gjson.Result{})
	case get("source.name").Exists() && !hasOtherKeys(v, "source", "severity"):
		return nil // protobuf's JSON leaves out an empty list of diagnostics
	}
	return r.fail(v, "this object is no finding; %s", shapes)
}

func hasOtherKeys(v gjson.Result, known ...string) bool {
	for key := range v.ForEach {
		if !slices.Contains(known, key.Str) {
			return true
		}
	}
	return false
}

// list reads the array under key, which must be there.
func (r *reader) list(of gjson.Result, key string, read func(gjson.Result) *Error) *Error {
	if v := of.Get(key); v.IsArray() {
		return each(v, read)
	}
	return r.fail(of, "%s must be a list; an empty one says that nothing was found", key)
}

func each(list gjson.Result, read func(gjson.Result) *Error) *Error {
	for _, v := range list.ForEach {
		if err := read(v); err != nil {
			return err
		}
	}
	return nil
}

// add returns the new item, which is valid until the next is added.
func (r *reader) add(at gjson.Result, row *ojson.Object) *Item {
	r.seen++
	// Parsing the row again drops the layout of a pretty-printed value.
	f := finding.New(ojson.From(ojson.Raw(ojson.Line(row))))
	r.line += lineAt(r.text[r.offset:], at.Index-r.offset) - 1
	r.offset = at.Index
	r.Items = append(r.Items, Item{Finding: f, Line: r.line, Number: r.seen})
	return &r.Items[len(r.Items)-1]
}

func (r *reader) leaveOut() {
	r.seen++
	r.LeftOut++
}

func (r *reader) fail(at gjson.Result, format string, args ...any) *Error {
	return &Error{lineAt(r.text, at.Index), fmt.Sprintf(format, args...)}
}
