package audit

import (
	"context"
	"fmt"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/finding/intake"
	"github.com/finecomb/finecomb/state/op"
)

// This file decides where an imported result stands, and whether it is new.

// fitLines moves a tool's results from lines that their files lack to the nearest
// that exists, and says so. Tools report the end of a file as the line after its
// last, and nobody can correct a tool. A row that was written by hand is refused instead.
func (im *importer) fitLines(ctx context.Context, rows []*finding.Finding) error {
	results := finding.Filter(rows, func(f *finding.Finding) bool {
		return im.source.FromTool[f] && f.Line != 0 && im.tree.Has(f.File)
	})
	var files []string
	for _, f := range results {
		files = append(files, f.File)
	}
	if err := im.LoadCode(ctx, files...); err != nil {
		return err
	}
	var moved []string
	for _, f := range results {
		file, _ := im.tree.File(f.File)
		length := max(file.Lines, im.Code(f.File).Len()) // a file in UTF-16 has lines, but no Code
		if f.Line >= 1 && f.Line <= length {
			continue
		}
		moved = append(moved, fmt.Sprintf("%s:%d", f.File, f.Line))
		intake.AddDoubt(f, fmt.Sprintf("The report gives line %d, and the file has %d.", f.Line, length))
		if f.Line < 1 || length == 0 {
			f.ClearLine()
		} else {
			f.SetLine(length)
		}
	}
	if len(moved) > 0 {
		im.note("Results on a line that their file lacks were put on its last line, or on the whole file: %s. "+
			"See that the report is of this code, and that its paths start at the repository's root.", inert.Some(moved))
	}
	return nil
}

// addsNothing reports whether a row only says again what a recorded finding says.
// A result that comes back after its fix is news, and so is one whose code has
// changed since it was rejected.
func (im *importer) addsNothing(f, old *finding.Finding) bool {
	code := im.Code(f.File)
	if !f.Repeats(old, code) || !intake.SameReport(f, old) {
		return false
	}
	if old.Status == op.Rejected && old.RegionSHA != "" {
		_, stands := old.Locate(code)
		return stands
	}
	return old.Status != op.Fixed
}
