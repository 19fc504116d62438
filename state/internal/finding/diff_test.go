package finding

import (
	"fmt"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/op"
)

func TestDiffAroundAFinding(t *testing.T) {
	// Each letter is a line. A wanted line is its old number, its text and its new number.
	for _, c := range []struct {
		name, before, after string
		finding             op.Finding
		want                string
	}{
		{"replaced", "abcdefghi", "abcdXfghi", op.Finding{Line: 5, Snippet: "X"}, "2b2 3c3 4d4 5e0 >0X5 6f6 7g7 8h8"},
		{"new file", "", "abcdef", op.Finding{Line: 1, Snippet: "a\nb"}, ">0a1 >0b2 0c3 0d4 0e5"},
		{"removed", "abcd", "ad", op.Finding{Line: 2, BaseLine: 3, Side: op.SideBase, Snippet: "c"}, "1a1 2b0 >3c0 4d2"},
		{"deleted file", "ab", "", op.Finding{BaseLine: 2, Side: op.SideBase, Snippet: "b"}, "1a0 >2b0"},
		{"unchanged", "abcde", "Xabcde", op.Finding{Line: 6, Snippet: "e"}, "2b3 3c4 4d5 >5e6"},
		{"long removal", "abcdefghijklmno", "X", op.Finding{Line: 1, Snippet: "X"},
			"4d0 5e0 6f0 7g0 8h0 9i0 10j0 11k0 12l0 13m0 14n0 15o0 >0X1"},
		{"other code", "ab", "ac", op.Finding{Line: 2, Snippet: "z"}, ""},
		{"whole file", "ab", "ac", op.Finding{}, ""},
	} {
		before := strings.Split(c.before, "")
		after := strings.Split(c.after, "")
		f := op.ShownFinding{Finding: c.finding}
		if f.Side == op.SideBase {
			AddCode(&f, before)
		} else {
			AddCode(&f, after)
		}
		AddDiff(&f, WholeDiff(before, after))
		var got []string
		for _, l := range f.Diff {
			line := fmt.Sprint(l.Old, l.Text, l.New)
			if l.Cited {
				line = ">" + line
			}
			got = append(got, line)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
