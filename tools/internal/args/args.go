// Package args reads a tool's arguments as models send them, guided by the
// request's Go type. It accepts any spelling that has one clear meaning, and
// reports everything else at once.
package args

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools/internal/schema"
)

const (
	// maxItems bounds a list, whose items take far more memory than JSON.
	maxItems = 10 * op.MaxBlocks
	// maxItemProblems bounds the message about one item of a list.
	maxItemProblems = 12
)

// A Problem is one thing wrong with the arguments.
type Problem struct {
	Code    string
	Message string
	// Argument is the top-level argument to send, or send again, if there is one.
	Argument string
}

// Decode reads JSON into the request that req points to, and returns the
// argument "repo", which every tool takes. An argument with a problem is left
// zero. Empty data and null mean no arguments.
func Decode(data []byte, req op.Request) (repo string, problems []Problem) {
	given, problem := parseArguments(data)
	if problem != nil {
		return "", []Problem{*problem}
	}
	d := decoder{call: req, itemByItem: true}
	repo = d.request(given)
	if len(d.problems) == 0 {
		return repo, nil
	}
	// The call fails, so this is the only chance to report its bad items too.
	d = decoder{call: req}
	d.request(given)
	return repo, d.problems
}

type decoder struct {
	call op.Request
	// itemByItem keeps a bad item of a list tagged "each" from being a problem.
	itemByItem bool
	problems   []Problem
}

func (d *decoder) request(given map[string]any) (repo string) {
	v := reflect.ValueOf(d.call).Elem()
	fields := schema.Fields(v.Type())
	for _, f := range fields {
		d.argument(v.FieldByIndex(f.Index), given, f)
	}
	repoField := schema.Field{Name: "repo"}
	d.argument(reflect.ValueOf(&repo).Elem(), given, repoField)
	d.unknown("", given, append(fields, repoField))
	return strings.TrimSpace(repo)
}

func (d *decoder) fail(code, format string, args ...any) {
	d.problems = append(d.problems, Problem{Code: code, Message: fmt.Sprintf(format, args...)})
}

func (d *decoder) invalid(path, want string, got any) {
	d.fail(op.CodeArgumentInvalid, "%s must be %s, not %s", path, want, describe(got))
}

// argument reads a top-level member, which is kept whole or not at all.
func (d *decoder) argument(v reflect.Value, given map[string]any, f schema.Field) {
	before := len(d.problems)
	d.member(v, f.Name, given[f.Name], f)
	for i := before; i < len(d.problems); i++ {
		d.problems[i].Argument = f.Name
		v.SetZero()
	}
}

func (d *decoder) member(v reflect.Value, path string, got any, f schema.Field) {
	switch {
	case !absent(got, v.Type(), f):
		d.value(v, path, got, f)
	case f.Required:
		d.fail(op.CodeArgumentMissing, "%s is required (%s)", path, f.Doc)
	}
}

// absent reports whether got is a way of giving no value.
func absent(got any, t reflect.Type, f schema.Field) bool {
	s, isString := got.(string)
	if !isString {
		return got == nil
	}
	if t == reflect.TypeFor[*string]() {
		return s == "null" // here an empty text is a value
	}
	s = strings.TrimSpace(s)
	if t.Kind() == reflect.String && f.Enum == nil {
		return s == ""
	}
	return s == "" || s == "null"
}

func (d *decoder) value(v reflect.Value, path string, got any, f schema.Field) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.value(v.Elem(), path, got, f)
	case reflect.Struct:
		d.object(v, path, got)
	case reflect.Slice:
		d.list(v, path, got, f)
	default:
		if want := setScalar(v, got, f.Enum); want != "" {
			d.invalid(path, want, got)
		}
	}
}

func (d *decoder) object(v reflect.Value, path string, got any) {
	fields := schema.Fields(v.Type())
	given, ok := unquote(got).(map[string]any)
	if !ok {
		d.invalid(path, "an object with "+strings.Join(names(fields), ", "), got)
		return
	}
	for _, f := range fields {
		d.member(v.FieldByIndex(f.Index), path+"."+f.Name, given[f.Name], f)
	}
	d.unknown(path+".", given, fields)
}

func (d *decoder) list(v reflect.Value, path string, got any, f schema.Field) {
	ofObjects := v.Type().Elem().Kind() == reflect.Struct
	items, ok := listItems(got, ofObjects)
	switch {
	case !ok && ofObjects:
		d.invalid(path, `a JSON list of objects, such as [{...}, {...}]`, got)
		return
	case !ok:
		d.invalid(path, `a JSON list, such as ["a", "b"]`, got)
		return
	case len(items) > maxItems:
		d.fail(op.CodeLimit, "%s has %d items; no list may have more than %d", path, len(items), maxItems)
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), 0, len(items)))
	for i, got := range items {
		// Where items are refused by index, each must keep its place.
		if got == nil && !f.Each {
			continue
		}
		item := reflect.New(v.Type().Elem()).Elem()
		before := len(d.problems)
		d.value(item, fmt.Sprintf("%s[%d]", path, i), got, f)
		if f.Each && d.itemByItem && len(d.problems) > before {
			item.FieldByName("Malformed").Set(reflect.ValueOf(d.malformed(f, d.problems[before:])))
			d.problems = d.problems[:before]
		}
		v.Set(reflect.Append(v, item))
	}
}

// malformed makes one refusal of all that is wrong with an item.
func (d *decoder) malformed(list schema.Field, problems []Problem) *op.Refusal {
	var messages []string
	for _, p := range problems[:min(len(problems), maxItemProblems)] {
		messages = append(messages, p.Message)
	}
	// Only the arguments before the list are read by now, the assignment among them.
	call := reflect.New(reflect.TypeOf(d.call).Elem()).Elem()
	call.Set(reflect.ValueOf(d.call).Elem())
	call.FieldByIndex(list.Index).SetZero()
	req, _ := reflect.TypeAssert[op.Request](call)
	return &op.Refusal{
		Code:    problems[0].Code,
		Message: strings.Join(messages, "; "),
		Fix:     op.Do(req, "Send this item again, mended.", list.Name).By(op.Worker),
	}
}

// unknown reports the members of given that are not fields.
func (d *decoder) unknown(prefix string, given map[string]any, fields []schema.Field) {
	known := names(fields)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if slices.Contains(known, name) {
			continue
		}
		p := Problem{Code: op.CodeArgumentUnknown, Message: "unknown argument " + prefix + abridge(name)}
		if near := Nearest(name, known); near != "" {
			p.Message += "; did you mean " + near + "?"
			if given[near] == nil {
				p.Argument = near
			}
		} else {
			p.Message += "; the known ones are " + strings.Join(known, ", ")
		}
		d.problems = append(d.problems, p)
	}
}

func names(fields []schema.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}
