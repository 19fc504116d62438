package finding

import (
	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/op"
)

// This file holds the changes that only a row from outside needs: one that a
// person or another tool wrote, with any keys and in any spelling.

// Tidy stores the row's words and its line in their clean form.
func (f *Finding) Tidy() {
	for _, key := range []string{"severity", "confidence", "status"} {
		if v := f.Get(key); v.Type == gjson.String && v.Str != Word(v.Str) {
			f.set(key, Word(v.Str))
		}
	}
	if line, ok := Integer(f.Get("line")); ok {
		f.SetLine(line)
	}
}

// FillDefaults adds the keys that every row of an audit's register has.
func (f *Finding) FillDefaults() {
	f.setIfAbsent("status", op.Open)
	if f.Status == op.Rejected {
		f.setIfAbsent("confidence", op.ConfidenceRejected)
	}
	f.setIfAbsent("confidence", op.ConfidencePlausible)
	f.setIfAbsent("fix_commit", nil)
	f.setIfAbsent("dup_of", nil)
}

// KeepGrade gives the finding the severity and the confidence of another, as they were written.
func (f *Finding) KeepGrade(of *Finding) {
	f.set("severity", of.Get("severity"))
	f.set("confidence", of.Get("confidence"))
}

// KeepLine gives the finding the line of another, as it was written.
func (f *Finding) KeepLine(of *Finding) { f.set("line", of.Get("line")) }

// Inherit takes from the row that f replaces what only the register knows. With
// keepFix, what the old row says of its fix stands even where f says otherwise.
func (f *Finding) Inherit(old *Finding, keepFix bool) {
	for key, value := range old.row.All {
		switch key {
		case "line", "invariant", "root", "fix", "snippet", "side", "base_line",
			"reject_reason", "defer_reason", "region_sha", "region_span", "code_sha":
			// Leaving these out of the new row removes them.
		case "imported_at", "updated_at", "restamped_at":
			f.set(key, value)
		case "fixed_in", "rule", "found_in":
			if keepFix || !f.Get(key).Exists() {
				f.set(key, value)
			}
		default:
			f.setIfAbsent(key, value)
		}
	}
}
