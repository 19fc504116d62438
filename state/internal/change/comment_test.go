package change

import (
	"testing"

	"github.com/finecomb/finecomb/state/internal/forge"
	"github.com/finecomb/finecomb/state/internal/lines"
)

func TestPositionsHaveBothNumbers(t *testing.T) {
	before := []string{"a", "b", "c", "d", "e", "f"}
	after := []string{"a", "X", "Y", "Z", "d", "f", "G"}
	hunks := lines.Diff(before, after)
	for _, c := range []struct {
		side string
		line int
		want forge.Position
	}{
		{sideRight, 1, forge.Position{Kind: forge.Unchanged, Old: 1, New: 1}},
		{sideLeft, 3, forge.Position{Kind: forge.Removed, Old: 3, New: 2}},
		{sideRight, 3, forge.Position{Kind: forge.Added, Old: 4, New: 3}},
		{sideRight, 5, forge.Position{Kind: forge.Unchanged, Old: 4, New: 5}},
		{sideLeft, 5, forge.Position{Kind: forge.Removed, Old: 5, New: 6}},
		{sideRight, 6, forge.Position{Kind: forge.Unchanged, Old: 6, New: 6}},
		{sideRight, 7, forge.Position{Kind: forge.Added, Old: 7, New: 7}},
	} {
		if got := positionOf(hunks, c.side, c.line); got != c.want {
			t.Errorf("%s %d is %+v, want %+v", c.side, c.line, got, c.want)
		}
	}
}
