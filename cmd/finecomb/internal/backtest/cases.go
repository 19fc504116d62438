package backtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hint"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

// maxCount bounds the cases of one call, each of which is a whole checkout.
const maxCount = 1000

// AddCases mines up to count cases from a repository and adds them to the set,
// which need not exist yet. They share no defect with the cases that it has.
func (s Set) AddCases(ctx context.Context, from *state.Workspace, req op.MineCases, count int, out io.Writer) error {
	if count < 1 || count > maxCount {
		return fmt.Errorf("--count must be from 1 to %d", maxCount)
	}
	// Inside it, every checkout would lie below the history that holds its fixes.
	if isInside(s.Dir, from.Root()) {
		return fmt.Errorf("%s is inside the repository, where a reviewer could read the fixes: "+
			"give --out a directory outside it", s.Dir)
	}
	existing, err := s.cases()
	if err != nil {
		return err
	}
	number := 0
	for _, c := range existing {
		number = max(number, c.number)
		for _, defect := range c.Defects {
			req.UsedFixes = append(req.UsedFixes, defect.Fix)
		}
	}
	var names []string
	for len(names) < count {
		number++
		name := fmt.Sprintf(caseName, number)
		if s.hasRemainsOf(name) {
			continue
		}
		names = append(names, name)
		req.Dirs = append(req.Dirs, s.checkout(name))
	}

	mined, mineErr := from.MineCases(ctx, req)
	rows := []term.Row{{"CASE", "KIND", "FILES", "LINES", "KNOWN DEFECTS"}}
	for i, c := range mined {
		if err := writeJSON(s.answers(names[i]), c); err != nil {
			return err
		}
		rows = append(rows, term.Row{names[i], c.Kind, len(c.Files), c.Lines, len(c.Defects)})
	}
	if len(mined) == 0 {
		return mineErr
	}
	var page term.Page
	page.Table(rows)
	if len(mined) < count && mineErr == nil {
		page.Linef("The history gave %d of the %s wanted.", len(mined), plural.Count(count, "case"))
	}
	page.Linef("Next: finecomb backtest run %s", hint.Quote(s.Dir))
	_, err = io.WriteString(out, page.String())
	return errors.Join(mineErr, err)
}

// isInside reports whether dir, which is absolute and need not exist yet, is root or lies below it once links are followed.
func isInside(dir, root string) bool {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		parent := filepath.Dir(dir)
		return parent != dir && isInside(parent, root)
	}
	below, err := filepath.Rel(root, resolved)
	return err == nil && filepath.IsLocal(below)
}

// hasRemainsOf reports whether a stopped call, or a case that was dropped, has left something
// under a name. A new case of that name would be scored by the old one's reviews.
func (s Set) hasRemainsOf(name string) bool {
	c := testCase{name: name}
	return slices.ContainsFunc([]string{s.checkout(name), s.reviewsDir(c), s.judgingDir(c)}, func(dir string) bool {
		_, err := os.Stat(dir)
		return err == nil
	})
}
