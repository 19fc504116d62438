package merge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/inert"
)

// stamps are the keys that say when a change was made, and not what it was.
var stamps = []string{"imported_at", "updated_at", "restamped_at", "started", "finished"}

// equal reports whether two JSON texts mean the same. The empty text is absence.
func equal(a, b string) bool { return a == b || equalValues(gjson.Parse(a), gjson.Parse(b)) }

func equalValues(a, b gjson.Result) bool {
	switch {
	case a.IsObject() && b.IsObject():
		return maps.EqualFunc(a.Map(), b.Map(), equalValues)
	case a.IsArray() && b.IsArray():
		return slices.EqualFunc(a.Array(), b.Array(), equalValues)
	case a.Type == gjson.String && b.Type == gjson.String:
		return a.Str == b.Str
	}
	return a.Exists() && a.Raw == b.Raw
}

func distinct(texts []string) []string {
	var list []string
	for _, text := range texts {
		if !slices.ContainsFunc(list, func(other string) bool { return equal(text, other) }) {
			list = append(list, text)
		}
	}
	return list
}

// members returns an object's values by key; nothing for any other text.
func members(text string) *table {
	t := new(table)
	if v := gjson.Parse(text); v.IsObject() {
		for key, value := range v.ForEach {
			t.add(key.Str, value.Raw)
		}
	}
	return t
}

// differences names the keys in which two objects differ, stamps aside, with
// both values.
func differences(a, b, inA, inB string) string {
	ma := members(a)
	mb := members(b)
	var list []string
	for _, key := range order(versions[*table]{base: new(table), ours: ma, theirs: mb}) {
		if va, vb := ma.one(key), mb.one(key); !equal(va, vb) && !slices.Contains(stamps, key) {
			list = append(list, fmt.Sprintf("%s is %s %s and %s %s", name(key), show(va), inA, show(vb), inB))
		}
	}
	if len(ma.keys) == 0 || len(mb.keys) == 0 {
		return fmt.Sprintf("it is %s %s and %s %s", show(a), inA, show(b), inB)
	}
	return strings.Join(list, "; ")
}

// latest returns an object's newest stamp.
func latest(text string) string {
	newest := ""
	for _, key := range stamps {
		newest = max(newest, gjson.Get(text, key).Str)
	}
	return newest
}

func show(value string) string {
	if value == "" {
		return "absent"
	}
	return inert.Clip(inert.Line(value), 240)
}

func name(key string) string { return inert.Clip(inert.Name(key), 100) }
