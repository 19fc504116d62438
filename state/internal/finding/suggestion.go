package finding

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/sourcetext"
	"github.com/finecomb/finecomb/state/op"
)

// A suggestion is the text that is to replace a finding's cited lines. Those
// lines are kept with it, so that it is never put in the place of other code.
// This file stores the two, and finds the lines again in a later version.

// readSuggestion takes a suggestion only with the lines that it replaces.
func (f *Finding) readSuggestion() {
	text := f.row.Get("suggestion")
	if text.Type != gjson.String {
		return
	}
	var replaced op.Excerpt
	err := json.Unmarshal([]byte(f.row.Get("replaced").Raw), &replaced)
	if err == nil && replaced.Line > 0 && len(replaced.Lines) > 0 {
		f.Suggestion = &text.Str
		f.Replaced = &replaced
	}
}

// SetSuggestion keeps a suggestion as it was written, and the lines that it replaces.
func (f *Finding) SetSuggestion(text string, replaced op.Excerpt) {
	f.set("suggestion", text)
	f.set("replaced", replaced)
}

// FollowSuggestion moves the suggestion to where its lines stand now, or removes
// it if they have changed. before is the file that it was written for, or nil.
// Call it before the finding itself is moved.
func (f *Finding) FollowSuggestion(before, now *Code) {
	if f.Suggestion == nil {
		return
	}
	line, fit := f.PlaceSuggestion(before.shownLines(f.File), now.shownLines(f.File))
	if fit != Fits {
		f.remove("suggestion", "replaced")
	} else if line != f.Replaced.Line {
		f.SetSuggestion(*f.Suggestion, op.Excerpt{Line: line, Lines: f.Replaced.Lines})
	}
}

// A Fit says whether a suggestion can be applied to a version of its file.
type Fit int

// With Applied the file has the suggested lines already. With SpaceChanged only trailing space differs.
const (
	LinesChanged Fit = iota
	Fits
	Applied
	SpaceChanged
)

// PlaceSuggestion returns the line at which the replaced lines begin now. before is
// the file that the suggestion was written for, or nil. Trailing space does not count.
func (f *Finding) PlaceSuggestion(before, now []string) (int, Fit) {
	old := withoutTrailingSpace(f.Replaced.Lines)
	suggested := withoutTrailingSpace(f.SuggestedLines())
	today := withoutTrailingSpace(now)
	earlier := withoutTrailingSpace(before)

	line := f.Replaced.Line
	if standsAt(earlier, old, line) {
		line = followLines(earlier, today, old, line)
	} else {
		line = f.placeByAnchor(today, old)
	}
	if line > 0 && standsAt(today, old, line) {
		// A suggestion that only adds lines leaves the old ones standing.
		for _, inner := range placesOf(suggested, old) {
			if len(suggested) > len(old) && standsAt(today, suggested, line-inner+1) {
				return line, Applied
			}
		}
		return line, Fits
	}
	if before != nil && len(placesOf(today, suggested)) > len(placesOf(earlier, suggested)) || standsAt(today, suggested, line) {
		return 0, Applied
	}
	return 0, LinesChanged
}

// PlaceExactly is PlaceSuggestion for one who edits the file: trailing space counts too.
func (f *Finding) PlaceExactly(before, now []string) (int, Fit) {
	line, fit := f.PlaceSuggestion(before, now)
	if fit == Fits && !standsAt(now, f.Replaced.Lines, line) {
		return 0, SpaceChanged
	}
	return line, fit
}

// placeByAnchor finds the replaced lines without their earlier file. They hold the finding's own line.
func (f *Finding) placeByAnchor(today, old []string) int {
	anchor := f.ShownLine(NewCode([]byte(strings.Join(today, "\n") + "\n")))
	for line := anchor; line > anchor-len(old); line-- {
		if standsAt(today, old, line) {
			return line
		}
	}
	return anchor
}

// followLines returns where some lines of an earlier text begin today, or 0. Lines
// that stand more than once are followed only through the diff: once they
// are edited, their twin elsewhere must not be taken for them.
func followLines(earlier, today, wanted []string, line int) int {
	hunks := lines.Diff(earlier, today)
	edited := slices.ContainsFunc(hunks, func(h lines.Hunk) bool { return h.Old < line+len(wanted) && h.Old+h.Removed > line })
	if !edited {
		return hunks.Follow(line)
	}
	if moved := placesOf(today, wanted); len(moved) == 1 && len(placesOf(earlier, wanted)) == 1 {
		return moved[0]
	}
	return 0
}

// shownLines returns the lines as a reviewer is served them, less any trailing space.
func (c *Code) shownLines(path string) []string {
	if c == nil {
		return nil
	}
	shown, _ := sourcetext.Read(path, c.text, "")
	return shown.Lines
}

func withoutTrailingSpace(list []string) []string {
	return mapLines(list, func(line string) string { return strings.TrimRight(line, " \t\v\f") })
}

// standsAt reports whether a text has some lines from a line on.
func standsAt(text, wanted []string, line int) bool {
	end := line - 1 + len(wanted)
	return len(wanted) > 0 && line >= 1 && end <= len(text) && slices.Equal(text[line-1:end], wanted)
}

// placesOf returns each line of a text at which some lines begin.
func placesOf(text, wanted []string) []int {
	var found []int
	for line := 1; line <= len(text); line++ {
		if standsAt(text, wanted, line) {
			found = append(found, line)
		}
	}
	return found
}
