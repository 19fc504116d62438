package finding

import (
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

func TestPlaceSuggestion(t *testing.T) {
	for _, c := range []struct {
		name, before, suggestion, now string
		line                          int
		fit                           Fit
	}{
		{"unchanged", "a X b", "Y", "a X b", 2, Fits},
		{"pushed down", "a X b", "Y", "n n a X b", 4, Fits},
		{"its neighbours are gone", "a X b", "Y", "X", 1, Fits},
		{"moved far", "a X b c d e", "Y", "a b c d e X", 6, Fits},
		{"edited", "a X b", "Y", "a Z b", 0, LinesChanged},
		{"edited, and a twin is left", "a X b X c", "Y", "a Z b X c", 0, LinesChanged},
		{"a twin is added above", "a X b", "Y", "X n a X b", 4, Fits},
		{"applied", "a X b", "Y", "n a Y b", 0, Applied},
		{"applied, and it only adds", "a X b", "guard\nX", "a guard X b", 3, Applied},
	} {
		f := FromView(op.Finding{Line: 2, Suggestion: &c.suggestion, Replaced: &op.Excerpt{Line: 2, Lines: []string{"X"}}})
		line, fit := f.PlaceSuggestion(strings.Fields(c.before), strings.Fields(c.now))
		if line != c.line || fit != c.fit {
			t.Errorf("%s: line %d, fit %d; want %d, %d", c.name, line, fit, c.line, c.fit)
		}
	}
}

// The wanted values are what the upload action of github/codeql-action computes.
func TestLineHashesAreGitHubs(t *testing.T) {
	abcd := []string{"271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"}
	for text, want := range map[string][]string{
		"":                 {"c129715d7a2bc9a3:1"},
		"a\nb\nc\nd":       abcd,
		"\ta \r\nb\rc\n d": abcd,
		strings.Repeat("Lorem ipsum dolor sit amet.\n", 10): {"a7f2ff13bc495cf2:1", "a7f2ff13bc495cf2:2"},
	} {
		if got := lineHashes([]byte(text), len(want)); !slices.Equal(got, want) {
			t.Errorf("%q: %v; want %v", text, got, want)
		}
	}
}
