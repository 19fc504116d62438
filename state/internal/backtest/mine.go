// Package backtest mines a repository's history for defects that were later
// fixed, and writes sealed checkouts of the changes that brought them in.
//
// It works in four steps, a file each:
//
//   - history.go replays the first-parent line, and so knows for every line of
//     source which commit wrote it and which removed it;
//   - defect.go takes the commits that message.go calls fixes, and notes the
//     lines that each one found at fault;
//   - choose.go looks for the commit, range or tree with the most defects;
//   - seal.go checks that choice against git's own diff, and writes it out.
//
// Commits are known by their step: their place on that line, oldest first.
package backtest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/op"
)

// The kinds of case.
const (
	kindCommit = "commit"
	kindRange  = "range"
	kindTree   = "tree"
)

// A miner finds the cases for one request.
type miner struct {
	repo    *gitrepo.Repo
	req     op.MineCases
	history *history
	// defects are those that no case has taken yet, in the order of their fixes.
	defects []*defect
}

// Mine writes the cases that req asks for, those with the most defects first. No
// two share a defect. Finding none is an error that says what to try.
func Mine(ctx context.Context, repo *gitrepo.Repo, req op.MineCases) ([]op.MinedCase, error) {
	if err := validate(req); err != nil {
		return nil, err
	}
	h, err := readHistory(ctx, repo, req)
	if err != nil {
		return nil, err
	}
	m := &miner{repo: repo, req: req, history: h, defects: h.defects}
	if len(m.defects) == 0 {
		return nil, fmt.Errorf("no usable fix in the last %s: none is a revert, names the commit that it fixes, "+
			"or is a small fix of source code; raise --back, widen --paths, or use a repository with a longer history",
			plural.Count(len(h.landings), "commit"))
	}
	m.drop(req.UsedFixes)
	unused := len(m.defects)

	var cases []op.MinedCase
	for _, dir := range req.Dirs {
		mined, found, err := m.nextCase(ctx, dir)
		if err != nil {
			return cases, err
		}
		if !found {
			break
		}
		cases = append(cases, mined)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("the last %s %s that no case has yet, but no %s of %d to %d lines "+
			"holds %d of their defects; widen --min-lines and --max-lines, lower --min-defects, raise --back, "+
			"or try another --kind",
			plural.Of(len(h.landings), "commit has", "commits have"), plural.Of(unused, "usable fix", "usable fixes"),
			req.Kind, req.MinLines, req.MaxLines, req.MinDefects)
	}
	return cases, nil
}

func validate(req op.MineCases) error {
	switch {
	case !slices.Contains([]string{kindCommit, kindRange, kindTree}, req.Kind):
		return fmt.Errorf("unknown kind %q: use commit, range or tree", req.Kind)
	case req.MinLines < 0 || req.MaxLines < max(req.MinLines, 1):
		return fmt.Errorf("no case can have %d to %d lines: check --min-lines and --max-lines", req.MinLines, req.MaxLines)
	case req.MinDefects < 1:
		return errors.New("--min-defects must be at least 1")
	case req.Back < 1:
		return errors.New("--back must be at least 1")
	}
	if _, err := pathspec.Compile(req.Paths); err != nil {
		return fmt.Errorf("--paths: %w", err)
	}
	return nil
}

func readHistory(ctx context.Context, repo *gitrepo.Repo, req op.MineCases) (*history, error) {
	if repo.Shallow() {
		return nil, errors.New("this clone is shallow, so it lacks the history to mine: run git fetch --unshallow")
	}
	tip, _, err := repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	if tip == "" {
		return nil, errors.New("this repository has no commits: run the command in one with a history")
	}
	landings, err := repo.Mainline(ctx, tip, req.Back, req.Paths)
	if errors.Is(err, gitrepo.ErrMissingContent) {
		return nil, fmt.Errorf("complete this partial clone with git fetch --refetch --no-filter: %w", err)
	}
	if err != nil {
		return nil, err
	}
	return replay(landings), nil
}

// nextCase seals the best case that the remaining defects allow.
func (m *miner) nextCase(ctx context.Context, dir string) (op.MinedCase, bool, error) {
	candidates, err := m.candidates(ctx)
	if err != nil {
		return op.MinedCase{}, false, err
	}
	for _, c := range candidates {
		if c.base != noBase {
			c, err = m.measureChange(ctx, c)
			if err != nil {
				return op.MinedCase{}, false, err
			}
		}
		if !m.acceptable(c) {
			continue
		}
		mined, err := m.seal(ctx, c, dir)
		if err != nil {
			return op.MinedCase{}, false, err
		}
		for _, known := range mined.Defects {
			m.drop([]string{known.Fix})
		}
		return mined, true, nil
	}
	return op.MinedCase{}, false, nil
}

// drop takes the defects that some commits fix out of the search.
func (m *miner) drop(fixes []string) {
	m.defects = slices.DeleteFunc(m.defects, func(d *defect) bool {
		return slices.Contains(fixes, m.history.landings[d.fixed].ID)
	})
}
