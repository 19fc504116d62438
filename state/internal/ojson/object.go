// Package ojson edits JSON objects without disturbing them: keys keep their
// order and untouched values their spelling. It writes the two layouts of the
// record, one line and indented.
package ojson

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// An Object is a JSON object in insertion order. The zero value is empty.
type Object struct {
	members []member
}

// A member is a key and its value. A server holds twenty for each finding of an
// audit, so the value stays as it is spelled until it is asked for.
type member struct {
	key, rawKey, raw string
}

func (m *member) value() gjson.Result { return gjson.Parse(m.raw) }

// A SyntaxError says where in a text the JSON breaks.
type SyntaxError struct {
	Line  int
	Cause string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Validate reports whether text is one JSON value within the depth limit.
func Validate(text string) *SyntaxError {
	if at := tooDeep(text); at >= 0 {
		return errorAt(text, at, fmt.Sprintf("JSON is nested more than %d deep", op.MaxJSONDepth))
	}
	if gjson.Valid(text) {
		return nil
	}
	// Only encoding/json can say what is wrong, and where.
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return errorAt(text, max(int(syntax.Offset)-1, 0), "invalid JSON: "+syntax.Error())
	}
	return errorAt(text, 0, "invalid JSON")
}

func errorAt(text string, offset int, cause string) *SyntaxError {
	return &SyntaxError{1 + strings.Count(text[:offset], "\n"), cause}
}

// Parse reads a text that is one JSON object.
func Parse(text string) (*Object, *SyntaxError) {
	if err := Validate(text); err != nil {
		return nil, err
	}
	value := gjson.Parse(text)
	if !value.IsObject() {
		return nil, &SyntaxError{1, "a JSON object was expected"}
	}
	return From(value), nil
}

// From returns the members of an object value. Of a repeated key, the first
// place and the last value count.
func From(value gjson.Result) *Object {
	o := new(Object)
	if !value.IsObject() {
		return o
	}
	o.members = make([]member, 0, min(strings.Count(value.Raw, `":`), 32))
	// Looking for a repeat by scanning is quadratic, so long objects get an index.
	var index map[string]int
	for key, v := range value.ForEach {
		i := -1
		if index == nil {
			i = o.index(key.Str)
		} else if at, ok := index[key.Str]; ok {
			i = at
		}
		if i >= 0 {
			o.members[i].raw = v.Raw
			continue
		}
		o.members = append(o.members, member{key.Str, key.Raw, v.Raw})
		if index != nil {
			index[key.Str] = len(o.members) - 1
		} else if len(o.members) == 64 {
			index = make(map[string]int)
			for at, m := range o.members {
				index[m.key] = at
			}
		}
	}
	return o
}

func (o *Object) index(key string) int {
	for i := range o.members {
		if o.members[i].key == key {
			return i
		}
	}
	return -1
}

// Get returns the value of key; it does not exist if the key is absent.
func (o *Object) Get(key string) gjson.Result {
	if i := o.index(key); i >= 0 {
		return o.members[i].value()
	}
	return gjson.Result{}
}

// Has reports whether key is present, even with a null.
func (o *Object) Has(key string) bool { return o.index(key) >= 0 }

// Text returns the value of key if it is a string, else "".
func (o *Object) Text(key string) string { return o.Get(key).Str }

// Texts returns the strings in the list under key.
func (o *Object) Texts(key string) []string {
	var list []string
	if v := o.Get(key); v.IsArray() {
		for _, item := range v.Array() {
			if item.Type == gjson.String {
				list = append(list, item.Str)
			}
		}
	}
	return list
}

// All yields the members in order.
func (o *Object) All(yield func(string, gjson.Result) bool) {
	for _, m := range o.members {
		if !yield(m.key, m.value()) {
			return
		}
	}
}

// Set gives key a value. A known key keeps its place and a new one goes last.
// The value is a gjson.Result, or anything that encoding/json can encode.
func (o *Object) Set(key string, value any) {
	v, ok := value.(gjson.Result)
	if !ok {
		v = gjson.Parse(encode(value))
	} else if v.Raw == "" {
		v = gjson.Parse(encode(v.Value()))
	}
	if i := o.index(key); i >= 0 {
		o.members[i].raw = v.Raw
		return
	}
	o.members = append(o.members, member{key, encode(key), v.Raw})
}

// Default sets key only if it is absent.
func (o *Object) Default(key string, value any) {
	if !o.Has(key) {
		o.Set(key, value)
	}
}

// Delete removes the keys.
func (o *Object) Delete(keys ...string) {
	o.members = slices.DeleteFunc(o.members, func(m member) bool { return slices.Contains(keys, m.key) })
}

// Clone returns a copy that can be changed on its own.
func (o *Object) Clone() *Object { return &Object{slices.Clone(o.members)} }

// MarshalJSON lets an Object be the value of another.
func (o *Object) MarshalJSON() ([]byte, error) {
	b := []byte{'{'}
	for i, m := range o.members {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(append(append(b, m.rawKey...), ':'), m.raw...)
	}
	return append(b, '}'), nil
}

// Raw returns valid JSON text as a value for Set.
func Raw(text string) gjson.Result { return gjson.Parse(text) }
