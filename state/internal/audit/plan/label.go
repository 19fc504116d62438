package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/finecomb/finecomb/state/internal/filekind"
)

const (
	maxSlug  = 32
	maxTitle = 80
	// maxName leaves room in a title for a part number.
	maxName  = 64
	topLevel = "top level"
)

// label names the block of files, which are in plan order.
func label(files []*member) (slug, title string) {
	if len(files) == 1 {
		return slugOf(files[0].Path), fit(files[0].Path, maxName)
	}
	dir := commonHome(files)
	areas := areasOf(dir, files)
	name := strings.TrimSuffix(dir, "/")
	switch {
	case len(areas) == 1:
		return slugOf(cmp.Or(name, "root")), fit(cmp.Or(name, topLevel), maxName)
	case dir != "":
		title = fit(name, maxName/2) + ": "
	}
	title += listWithin(areas, maxName-utf8.RuneCountInString(title))
	if areas[0] != topLevel {
		name = dir + areas[0]
	}
	return slugOf(cmp.Or(name, "root")), title
}

func commonHome(files []*member) string {
	return dirOf(commonPrefix(files[0].Home, files[len(files)-1].Home))
}

// areasOf names the parts of dir that hold files, largest first.
func areasOf(dir string, files []*member) []string {
	var parts []group
	for _, run := range runsBy(files, func(m *member) string { return childOf(dir, m.Home) }) {
		parts = append(parts, newGroup(run))
	}
	slices.SortStableFunc(parts, func(a, b group) int { return cmp.Compare(b.lines, a.lines) })
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = cmp.Or(strings.TrimSuffix(commonHome(part.files)[len(dir):], "/"), topLevel)
	}
	return names
}

// listWithin joins as many names as width allows and counts the others.
func listWithin(names []string, width int) string {
	more := func(shown int) string {
		if shown == len(names) {
			return ""
		}
		return fmt.Sprintf(" and %d more", len(names)-shown)
	}
	list := fit(names[0], width-len(more(1)))
	shown := 1
	for ; shown < len(names); shown++ {
		longer := list + ", " + fit(names[shown], width)
		if utf8.RuneCountInString(longer+more(shown+1)) > width {
			break
		}
		list = longer
	}
	return list + more(shown)
}

// fit makes name printable on one line, keeping its end if it is too wide.
func fit(name string, width int) string {
	runes := []rune(name)
	for i, r := range runes {
		if !unicode.IsPrint(r) || r == ' ' && (i == 0 || i == len(runes)-1) {
			runes[i] = '?'
		}
	}
	if len(runes) > width {
		return "…" + string(runes[len(runes)-width+1:])
	}
	return string(runes)
}

// slugOf joins the last words of name, which say the most.
func slugOf(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf || !isAlphanumeric(byte(r)) })
	slug := strings.ToLower(strings.Join(words, "-"))
	for len(slug) > maxSlug {
		_, rest, ok := strings.Cut(slug, "-")
		if !ok {
			return slug[:maxSlug]
		}
		slug = rest
	}
	return cmp.Or(slug, "files")
}

// numberRepeats tells apart the blocks that share a title or a slug.
func numberRepeats(blocks []Block) {
	titles := make(map[string][]int)
	slugs := make(map[string][]int)
	for i, b := range blocks {
		titles[b.Title] = append(titles[b.Title], i)
		slugs[b.Slug] = append(slugs[b.Slug], i)
	}
	for i := range blocks {
		b := &blocks[i]
		if same := titles[b.Title]; len(same) > 1 {
			b.Title = fit(fmt.Sprintf("%s (part %d/%d)", b.Title, slices.Index(same, i)+1, len(same)), maxTitle)
		}
		if same := slugs[b.Slug]; len(same) > 1 {
			b.Slug = fmt.Sprintf("%s-%d", b.Slug, slices.Index(same, i)+1)
		}
	}
}

// goal says what to look for, going by the kinds of file in the block.
func goal(title string, files []*member) string {
	var code, tests bool
	for _, m := range files {
		tests = tests || m.Test
		code = code || !m.Test && !filekind.IsMarkup(m.Path)
	}
	what := "statements that are wrong, out of date or at odds with the code"
	switch {
	case code && tests:
		what = "wrong results, mishandled errors, unsafe use of input, and tests that would miss them"
	case code:
		what = "wrong results, mishandled errors and unsafe use of input"
	case tests:
		what = "tests that cannot fail, assert the wrong thing or depend on timing or order"
	}
	return fmt.Sprintf("Review %s for %s.", title, what)
}
