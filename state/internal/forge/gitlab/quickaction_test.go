package gitlab

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"pgregory.net/rapid"

	"github.com/finecomb/finecomb/state/internal/forge"
)

func TestWithoutQuickActionsRendersTheSame(t *testing.T) {
	t.Parallel()
	render := func(text string) string {
		var page bytes.Buffer
		if err := goldmark.Convert([]byte(text), &page); err != nil {
			t.Fatal(err)
		}
		return page.String()
	}
	command := regexp.MustCompile(`(?m)^/\w`)
	lines := func(choices ...string) *rapid.Generator[[]string] {
		return rapid.SliceOfN(rapid.SampledFrom(choices), 1, 5)
	}
	prose := lines("/merge", "/label ~x", "words", "`code`", "```span```")
	code := lines("/merge", "/usr/bin/env", "// comment", "\tindented", "   spaces", "", "```", "~~~", "````go")
	paragraph := rapid.Custom(func(t *rapid.T) string {
		if rapid.Bool().Draw(t, "is code") {
			return forge.Fence("suggestion:-0+0", strings.Join(code.Draw(t, "code"), "\n"))
		}
		return strings.Join(prose.Draw(t, "prose"), "\n")
	})
	for seed := range 300 {
		text := strings.Join(rapid.SliceOfN(paragraph, 1, 4).Example(seed), "\n\n")
		safe := withoutQuickActions(text)
		if command.MatchString(safe) || render(safe) != render(text) || !command.MatchString(text) && safe != text {
			t.Fatalf("%q became %q", text, safe)
		}
	}
}
