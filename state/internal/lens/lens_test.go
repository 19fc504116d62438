package lens_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/lens"
)

// A lens without a template would be assigned, and then have no brief.
func TestLensesAndTemplatesMatch(t *testing.T) {
	entries, err := os.ReadDir("../../../prompts/lens")
	if err != nil {
		t.Fatal(err)
	}
	var templates, names []string
	for _, entry := range entries {
		templates = append(templates, strings.TrimSuffix(entry.Name(), ".md"))
	}
	for _, l := range lens.All() {
		names = append(names, string(l.Name))
		if len(l.Panels) == 0 {
			t.Errorf("%s sits on no panel", l.Name)
		}
	}
	slices.Sort(templates)
	slices.Sort(names)
	if !slices.Equal(names, templates) {
		t.Errorf("the catalogue has\n%q\nand prompts/lens has\n%q", names, templates)
	}
}
