package dismissal

import (
	"reflect"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/finding"
)

// A file is a dismissal or a note of one line. A dismissal is saved without loss, and stands only on a line that exists.
func FuzzFile(f *testing.F) {
	f.Add(format1, "one\ntwo\n")
	f.Add(strings.Replace(format1, "[3, 3]", "[9223372036854775807, 9223372036854775807]", 1), "one\ntwo\n")
	f.Add(strings.Replace(format1, `"line": 10`, `"line": -9223372036854775808`, 1), strings.Repeat("one\n", 20))
	f.Fuzz(func(t *testing.T, text, code string) {
		set := parseOne(text)
		if len(set.Dismissals)+len(set.Notes) != 1 || strings.ContainsAny(strings.Join(set.Notes, ""), "\n\r\x1b") {
			t.Fatalf("read as %v, with notes %q", set.Dismissals, set.Notes)
		}
		for _, dismissal := range set.Dismissals {
			_, saved := encode(dismissal)
			if again, err := decode(saved); err != nil || !reflect.DeepEqual(again.Finding, dismissal.Finding) {
				t.Fatalf("%s is saved as %s: %v", dismissal, saved, err)
			}
			line, stands := dismissal.DismissalStands(finding.NewDismissalCode(dismissal.File, []byte(code)))
			if stands && dismissal.RegionSHA != "" && (line < 1 || line > strings.Count(code, "\n")+1) {
				t.Fatalf("%s stands at line %d", dismissal, line)
			}
		}
	})
}
