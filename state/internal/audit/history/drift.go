package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/internal/textfile"
	"github.com/finecomb/finecomb/state/op"
)

// A Baseline is what a summary says was reviewed.
type Baseline struct {
	Commit string
	blocks []reviewed
}

// A reviewed block has patterns rather than files, so that deleted files count.
type reviewed struct {
	id, title string
	paths     *pathspec.Set
}

// ParseBaseline reads the machine block of a Markdown summary. That is the last
// line to begin with its mark, since the findings above it may quote one.
func ParseBaseline(summary []byte) (Baseline, error) {
	text, err := textfile.Decode(summary)
	if err != nil {
		return Baseline{}, err
	}
	lines := strings.Split(text, "\n")
	if strings.HasPrefix(strings.ToLower(lines[0]), "<!doctype html") {
		return Baseline{}, errors.New("it is HTML, and only the Markdown summary has a machine block")
	}
	for i, line := range slices.Backward(lines) {
		if block, ok := strings.CutPrefix(line, op.MachineBlockMark); ok {
			baseline, err := parseMachineBlock(block)
			if err != nil {
				err = fmt.Errorf("line %d: bad machine block: %w", i+1, err)
			}
			return baseline, err
		}
	}
	return Baseline{}, fmt.Errorf("it has no machine block: no line begins with %q", op.MachineBlockMark)
}

func parseMachineBlock(text string) (Baseline, error) {
	text, closed := strings.CutSuffix(strings.TrimSpace(text), "-->")
	if !closed {
		return Baseline{}, errors.New("the line does not end with -->")
	}
	var machine struct {
		Base   string `json:"base"`
		Blocks map[string]struct {
			Title string   `json:"title"`
			Paths []string `json:"paths"`
		} `json:"blocks"`
	}
	err := json.Unmarshal([]byte(text), &machine)
	switch bad, mistyped := errors.AsType[*json.UnmarshalTypeError](err); {
	case mistyped:
		return Baseline{}, fmt.Errorf("unexpected %s for %s", bad.Value, cmp.Or(bad.Field, "the whole"))
	case err != nil:
		return Baseline{}, err
	case machine.Base == "" || strings.Trim(machine.Base, "0123456789abcdefABCDEF") != "":
		// A branch or HEAD would have moved along, and show no drift.
		return Baseline{}, fmt.Errorf("base must be a commit id, not %q", inert.Clip(machine.Base, 80))
	case machine.Blocks == nil:
		return Baseline{}, errors.New("blocks is missing")
	}
	baseline := Baseline{Commit: machine.Base}
	for _, id := range slices.Sorted(maps.Keys(machine.Blocks)) {
		block := machine.Blocks[id]
		paths, err := pathspec.Compile(block.Paths)
		if err != nil {
			return Baseline{}, fmt.Errorf("paths of %q: %w", id, err)
		}
		if len(block.Paths) > 0 {
			baseline.blocks = append(baseline.blocks, reviewed{id, block.Title, paths})
		}
	}
	return baseline, nil
}

// Drift measures each block that has paths against the files of the commits since
// the baseline. The result is in descending order of commits, files and id.
func (b Baseline) Drift(commits [][]string) []op.BlockDrift {
	commitsOf := make(map[string][]int)
	for i, paths := range commits {
		for _, path := range paths {
			commitsOf[path] = append(commitsOf[path], i)
		}
	}
	touched := slices.Sorted(maps.Keys(commitsOf))
	drifts := make([]op.BlockDrift, len(b.blocks))
	for i, block := range b.blocks {
		files := block.paths.Select(touched)
		seen := make(map[int]bool)
		for _, path := range files {
			for _, commit := range commitsOf[path] {
				seen[commit] = true
			}
		}
		drifts[i] = op.BlockDrift{ID: block.id, Title: block.title, Commits: len(seen), Files: len(files)}
	}
	slices.SortFunc(drifts, func(a, b op.BlockDrift) int {
		return cmp.Or(cmp.Compare(b.Commits, a.Commits), cmp.Compare(b.Files, a.Files), cmp.Compare(b.ID, a.ID))
	})
	return drifts
}
