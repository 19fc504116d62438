package shell

import (
	"math"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/resources/wire"
)

// JSON returns a whole result as --json prints it: on one line, and safe for a terminal.
func JSON(result any) (string, error) {
	whole, err := wire.Pager{Room: math.MaxInt, Size: wire.AsText}.Page(wire.Bind(result, ""), 0)
	if err != nil {
		return "", err
	}
	return term.Line(string(whole.JSON)) + "\n", nil
}
