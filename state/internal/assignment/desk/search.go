package desk

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/pathspec"
	"github.com/finecomb/finecomb/state/op"
)

const (
	// maxMatches is more than anyone reads; a pattern that finds more is too wide.
	maxMatches = 20000
	// matchWidth keeps a minified line from filling a page.
	matchWidth = 300
	// longLine is the length from which matching one line can take long enough to be worth interrupting.
	longLine = 16 << 10
)

// Search returns the lines of tracked files that match, in order, each with its
// enclosing function and the context that was asked for. Without paths it
// leaves out the files that are Hidden.
func (d Desk) Search(ctx context.Context, req op.SearchSource) ([]op.Match, error) {
	req.Paths = d.Repo.RelativeAll(req.Paths)
	newPattern := d.Assignment.Step(op.SearchSource{Assignment: req.Assignment, Paths: req.Paths, Sweep: req.Sweep},
		"Search again with another pattern.", "pattern")
	newPaths := d.Assignment.Step(op.SearchSource{Assignment: req.Assignment, Pattern: req.Pattern, Sweep: req.Sweep},
		"Search again with other paths.", "paths")
	pattern, err := regexp.Compile(req.Pattern)
	if err != nil {
		return nil, op.Refuse(op.CodeArgumentInvalid, newPattern, "pattern: %v", err)
	}
	if req.Context < 0 || req.Context > maxContext {
		fix := req
		fix.Context = min(max(req.Context, 0), maxContext)
		return nil, op.Refuse(op.CodeArgumentInvalid, d.Assignment.Step(fix, "Search with a context in that range."),
			"context is %d, and must be from 0 to %d", req.Context, maxContext)
	}
	tree, err := d.Tree(ctx)
	if err != nil {
		return nil, err
	}
	paths := slices.Clone(tree.Paths())
	if d.Hidden != nil {
		paths = slices.DeleteFunc(paths, d.Hidden)
	}
	if len(req.Paths) > 0 {
		set, err := pathspec.Compile(req.Paths)
		if err != nil {
			return nil, op.Refuse(op.CodeArgumentInvalid, newPaths, "paths: %v", err)
		}
		// Finding nothing in no file would pass for evidence of absence.
		paths = set.Select(tree.Paths())
		if len(paths) == 0 {
			return nil, op.Refuse(op.CodeSourceUnknown, newPaths, "paths %q match no tracked file", req.Paths)
		}
	}
	var mu sync.Mutex
	var matches []op.Match
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	prefix, _ := pattern.LiteralPrefix()
	lacksPrefix := func(data []byte) bool { return !bytes.Contains(data, []byte(prefix)) }
	err = tree.EachText(ctx, paths, lacksPrefix, func(path string, text []string) {
		found := grep(ctx, pattern, path, text)
		mu.Lock()
		defer mu.Unlock()
		matches = append(matches, found...)
		if len(matches) > maxMatches {
			stop()
		}
	})
	if len(matches) > maxMatches {
		return nil, op.Refuse(op.CodeLimit, newPattern, "the pattern matches more than %d lines; narrow it, or give paths", maxMatches)
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if len(matches) > maxDescribed && (req.Context > 0 || req.Body) {
		return nil, op.Refuse(op.CodeLimit, newPattern,
			"the pattern matches %d lines, and context and body are given for at most %d; narrow it, or give paths",
			len(matches), maxDescribed)
	}
	slices.SortStableFunc(matches, func(a, b op.Match) int { return strings.Compare(a.File, b.File) })
	return matches, describe(ctx, tree, matches[:min(len(matches), maxDescribed)], req)
}

// grep returns the matches in one file. It gives up as soon as ctx ends.
func grep(ctx context.Context, pattern *regexp.Regexp, path string, text []string) []op.Match {
	var found []op.Match
	for i, line := range text {
		if ctx.Err() != nil {
			break
		}
		at := findIn(ctx, pattern, line)
		if at == nil || line == lines.Omitted {
			continue
		}
		if skip := at[0] - matchWidth/3; len(line) > matchWidth && skip > 0 {
			line = "…" + strings.ToValidUTF8(line[skip:], "")
		}
		found = append(found, op.Match{File: path, Line: i + 1, Text: strings.Clone(inert.Clip(line, matchWidth))})
		if len(found) > maxMatches {
			break
		}
	}
	return found
}

// findIn returns the place of the first match in a line. A pattern can take
// minutes over a long one, so that is fed to it only while ctx lasts.
func findIn(ctx context.Context, pattern *regexp.Regexp, line string) []int {
	if len(line) < longLine {
		return pattern.FindStringIndex(line)
	}
	if prefix, _ := pattern.LiteralPrefix(); !strings.Contains(line, prefix) {
		return nil
	}
	return pattern.FindReaderIndex(runesUntil{ctx.Err, strings.NewReader(line)})
}

// runesUntil reads runes until stopped gives an error.
type runesUntil struct {
	stopped func() error
	text    *strings.Reader
}

func (r runesUntil) ReadRune() (char rune, size int, err error) {
	if err := r.stopped(); err != nil {
		return 0, 0, err
	}
	return r.text.ReadRune()
}

// Script returns a shell script that repeats a search with git grep.
func Script(pattern string, paths []string, matches int) string {
	words := []string{"git grep -nIP -e", quote(pattern), "--"}
	for _, path := range paths {
		words = append(words, quote(path))
	}
	return fmt.Sprintf("# %s matched when this was recorded.\n%s\n", plural.Count(matches, "line"), strings.Join(words, " "))
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
