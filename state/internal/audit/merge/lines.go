package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/internal/ojson"
)

// Findings merges the register or a draft by finding id. It also takes a file
// without markers in which an id stands twice, as git's union merge leaves it.
func Findings(f File) (string, error) {
	hunks, err := split(f.Text)
	if err != nil {
		return "", err
	}
	v := sidesOf(hunks)
	for line := range strings.Lines(v[ours] + v[theirs]) {
		if row := strings.TrimSpace(line); row != "" && row[0] != '#' {
			if _, err := ojson.Parse(row); err != nil {
				before, _, _ := strings.Cut(f.Text, line)
				return "", fmt.Errorf("line %d: %s", 1+strings.Count(before, "\n"), err.Cause)
			}
		}
	}
	// A row outside the markers may be one side's change, so it is no ancestor.
	v[base] = sidesOf(slices.DeleteFunc(hunks, func(h hunk) bool { return !h.conflict }))[base]
	v = f.inform(v)
	m := &merger{blind: v[base] == "" && f.Origin == nil}
	tables := convert(v, rows)
	merged := m.table(tables, "finding", func(id, a, b string) string {
		switch known := tables[base].has(id); {
		case !known && !sameFinding(a, b):
			m.conflict("the id %s was given to two findings: %s", name(id), differences(a, b, "in one", "in the other"))
			return a
		case !known && asImported(a) && !asImported(b):
			return b
		case !known && asImported(b) && !asImported(a):
			return a
		}
		return m.whole("finding "+name(id), a, b)
	})
	var text strings.Builder
	for _, key := range merged.keys {
		text.WriteString(merged.one(key) + "\n")
	}
	return m.result(text.String())
}

// rows keys lines by finding id, and those that have none by their text.
func rows(text string) *table {
	t := new(table)
	for line := range strings.SplitSeq(text, "\n") {
		if id := gjson.Get(line, "id").Str; id != "" && strings.HasPrefix(strings.TrimSpace(line), "{") {
			t.add(id, line)
		} else if strings.TrimSpace(line) != "" {
			t.add(line, line)
		}
	}
	return t
}

func sameFinding(a, b string) bool {
	same := func(key string) bool { return gjson.Get(a, key).Str == gjson.Get(b, key).Str }
	return same("claim") && (same("file") || same("imported_at"))
}

// asImported reports whether no tool has changed a row since its import. Where
// no ancestor is known, such a row is the ancestor of one that was changed.
func asImported(row string) bool {
	return gjson.Get(row, "status").Str == "open" && !gjson.Get(row, "updated_at").Exists() && !gjson.Get(row, "restamped_at").Exists()
}

// Journal merges the journal: the entries of both sides, in order of time.
func Journal(f File) (string, error) {
	return log(f, func(line string) (string, bool) {
		rest, ok := strings.CutPrefix(line, "- **")
		stamp, _, _ := strings.Cut(rest, "**")
		return stamp, ok
	})
}

// Decisions merges the decisions as Journal does the journal.
func Decisions(f File) (string, error) {
	return log(f, func(line string) (string, bool) { return gjson.Get(line, "at").Str, true })
}

// An entry is a part of a log: a stamped line and those that continue it.
type entry struct{ stamp, text string }

// log merges a file that is only appended to. begins reports whether a line
// begins an entry, and at what time.
func log(f File, begins func(line string) (stamp string, ok bool)) (string, error) {
	hunks, err := split(f.Text)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, h := range hunks {
		if !h.conflict {
			text.WriteString(h.ours)
			continue
		}
		list := entries(h.ours, begins)
		have := map[entry]bool{}
		for _, e := range list {
			have[e] = true
		}
		list = append(list, slices.DeleteFunc(entries(h.theirs, begins), func(e entry) bool { return have[e] })...)
		slices.SortStableFunc(list, func(a, b entry) int { return strings.Compare(a.stamp, b.stamp) })
		for _, e := range list {
			text.WriteString(e.text)
		}
	}
	return text.String(), nil
}

func entries(text string, begins func(string) (string, bool)) []entry {
	var list []entry
	for line := range strings.Lines(text) {
		switch stamp, ok := begins(line); {
		case ok:
			list = append(list, entry{stamp, line})
		case len(list) == 0:
			list = append(list, entry{text: line})
		default:
			list[len(list)-1].text += line
		}
	}
	return list
}
