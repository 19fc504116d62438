package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/internal/audit/merge"
	"github.com/finecomb/finecomb/state/op"
)

// Damage is a part of the record that cannot be read.
type Damage struct {
	Path string
	// Line is 0 when the whole file is meant.
	Line  int
	Cause string
}

func (d Damage) String() string {
	if d.Line == 0 {
		return d.Path + ": " + d.Cause
	}
	return fmt.Sprintf("%s, line %d: %s", d.Path, d.Line, d.Cause)
}

// Fix is the step that mends the damage.
func (d Damage) Fix() op.Step {
	return op.Do(op.Sync{}, "Mend "+d.Path+" in an editor, or restore it from git; then sync.")
}

// Refusal turns a call down because of the damage.
func (d Damage) Refusal() error { return op.Refuse(op.CodeUnreadable, d.Fix(), "%s", d) }

// damageOf returns the damage for which the file at path was refused.
func damageOf(path string, err error) (Damage, bool) {
	refused, ok := errors.AsType[*op.RefusedError](err)
	if !ok || refused.Refusals[0].Code != op.CodeUnreadable {
		return Damage{}, false
	}
	return Damage{Path: path, Cause: strings.TrimPrefix(refused.Refusals[0].Message, path+": ")}, true
}

// decodingCause words an error of encoding/json for the person who edited text.
func decodingCause(text string, err error) string {
	line := func(offset int) int { return 1 + strings.Count(text[:min(max(offset, 0), len(text))], "\n") }
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Sprintf("line %d: %s cannot be this %s", line(int(wrong.Offset)), cmp.Or(wrong.Field, "the file"), wrong.Value)
	}
	if wrong, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Sprintf("line %d: %.40q is not a time of the form 2026-09-24T07:31:52Z", line(strings.Index(text, `"`+wrong.Value+`"`)), wrong.Value)
	}
	return err.Error()
}

// Intact refuses if any of the record is damaged. A write that went on would
// judge by part of the facts.
func (r *Record) Intact() error {
	if len(r.Damage) == 0 {
		return nil
	}
	d := r.Damage[0]
	if more := len(r.Damage) - 1; more > 0 {
		d.Cause += fmt.Sprintf(" (check lists %d more)", more)
	}
	return d.Refusal()
}

// Marked returns the line of the first conflict marker in a file's text, or 0.
func Marked(path, text string) int {
	if strings.HasSuffix(path, ".md") && path != JournalPath && path != FindingsPath {
		return merge.MarkedMarkdown(text)
	}
	return merge.Marked(text)
}

func unmerged(path string, line int) error {
	return op.Refuse(op.CodeUnmerged, op.Do(op.Sync{}, "Merge the two sides' records; it names what only you can settle."),
		"%s", Damage{path, line, "git left a merge conflict here"})
}

// merged refuses while a merge has left markers in a file that loading does
// not read. Such a record is half of each side's.
func (f Files) merged() error {
	for _, path := range []string{JournalPath, FindingsPath, CoveragePath, InvariantsPath} {
		if file, _, _ := f.decode(path); file.marked > 0 {
			return unmerged(path, file.marked)
		}
	}
	return nil
}

// A shapeError is a value of the wrong shape, and the keys that lead to it.
type shapeError struct {
	keys []string
	error
}

// at places an error at a key or an index, or at what it already names below that.
func at(key any, err error) error {
	if err == nil {
		return nil
	}
	keys := []string{gjson.Escape(fmt.Sprint(key))}
	if inner, ok := errors.AsType[shapeError](err); ok {
		keys = append(keys, inner.keys...)
	}
	return shapeError{keys, err}
}

// misshapen refuses a file for the shape of a value: at its line, or if it is
// missing, at that of what should hold it.
func misshapen(path, text string, err error) error {
	d := Damage{Path: path, Line: 1, Cause: err.Error()}
	shape, _ := errors.AsType[shapeError](err)
	for n := range slices.Backward(shape.keys) {
		if v := gjson.Get(text, strings.Join(shape.keys[:n+1], ".")); v.Exists() {
			d.Line += strings.Count(text[:v.Index], "\n")
			break
		}
	}
	return d.Refusal()
}
