package ojson

import (
	"encoding/json"

	"github.com/tidwall/gjson"
)

// Rewrite returns the indented text of value for a file that held previous,
// which was decoded as old. Keys that the decoding dropped are kept, at any depth.
func Rewrite(previous string, old, value any) string {
	known := Indented(old)
	if known == previous {
		return Indented(value)
	}
	return Indented(keepUnknown(gjson.Parse(Line(value)), gjson.Parse(previous), gjson.Parse(known)))
}

// keepUnknown returns now with the keys that previous has and known lacks.
// known is previous as this version would write it.
func keepUnknown(now, previous, known gjson.Result) any {
	switch {
	case now.IsObject() && previous.IsObject():
		merged := From(previous)
		understood := From(known)
		fresh := From(now)
		for key := range understood.All {
			if !fresh.Has(key) {
				merged.Delete(key)
			}
		}
		for key, value := range fresh.All {
			merged.Set(key, keepUnknown(value, merged.Get(key), understood.Get(key)))
		}
		return merged
	case now.IsArray() && now.Get("0").IsObject():
		before := previous.Array()
		understood := known.Array()
		places := map[string]int{}
		for i, entry := range understood[:min(len(understood), len(before))] {
			places[identity(entry)] = i
		}
		var merged []any
		for _, entry := range now.Array() {
			var value any = json.RawMessage(entry.Raw)
			if i, ok := places[identity(entry)]; ok {
				value = keepUnknown(entry, before[i], understood[i])
			}
			merged = append(merged, value)
		}
		return merged
	}
	return json.RawMessage(now.Raw)
}

// identity tells the entries of a list apart: each has one of these keys.
func identity(entry gjson.Result) string {
	return entry.Get("id").Raw + entry.Get("path").Raw + entry.Get("at").Raw + entry.Get("round").Raw
}
