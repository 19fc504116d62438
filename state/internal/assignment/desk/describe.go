package desk

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/outline"
	"github.com/finecomb/finecomb/state/op"
)

const (
	// maxContext is the most lines that a search shows on each side of a match.
	maxContext = 20
	// maxDescribed is how many matches of one search get a function and context.
	maxDescribed = 500
	// maxBody is the most lines of a function that a search shows for one match.
	maxBody = 120
	// headerWidth is the most characters of a function's first line that a match repeats.
	headerWidth = 120
)

// describe gives matches, which are in order, their Function and the Context that req asks for.
func describe(ctx context.Context, tree *gitrepo.Tree, matches []op.Match, req op.SearchSource) error {
	if len(matches) == 0 {
		return nil
	}
	var paths []string
	for _, match := range matches {
		paths = append(paths, match.File)
	}
	paths = slices.Compact(paths)
	drivers, err := tree.Drivers(ctx, paths)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	files := make([]outline.File, len(paths))
	err = tree.EachText(ctx, paths, nil, func(path string, text []string) {
		file := outline.File{Driver: drivers[path], Lines: text}
		mu.Lock()
		defer mu.Unlock()
		files[slices.Index(paths, path)] = file
	})
	if err != nil {
		return err
	}
	outlines, err := outline.Of(ctx, tree.Repo(), files)
	if err != nil {
		return err
	}

	shown := make([]lines.Set, len(paths))
	for i := range matches {
		match := &matches[i]
		file := slices.Index(paths, match.File)
		text := files[file].Lines
		var wanted lines.Set
		if req.Context > 0 {
			wanted = lines.Span(match.Line-req.Context, match.Line+req.Context)
		}
		if enclosing := outlines[file].Enclosing(match.Line); len(enclosing) > 0 {
			function := enclosing[0]
			header := inert.Clip(strings.TrimSpace(function.Header), headerWidth)
			match.Function = fmt.Sprintf("%d-%d: %s", function.From, function.To, header)
			if req.Body {
				wanted = wanted.Union(body(function, match.Line))
			}
		} else if req.Body && req.Context == 0 {
			wanted = lines.Span(match.Line-maxContext/2, match.Line+maxContext/2)
		}
		wanted = wanted.Intersect(lines.Span(1, len(text))).Minus(shown[file])
		if len(wanted) > 0 {
			wanted = wanted.Minus(lines.OmittedIn(text))
		}
		match.Context = numbered(text, wanted)
		shown[file] = shown[file].Union(wanted)
	}
	return nil
}

// body returns the lines of a function, or of a long one its first line and those nearest to line.
func body(function outline.Definition, line int) lines.Set {
	from := max(function.From, min(line-maxBody/2, function.To-maxBody+1))
	to := min(function.To, from+maxBody-1)
	return lines.Span(from, to).Union(lines.Span(function.Line, function.Line))
}

// numbered returns some lines of a text with the gutter of a page.
func numbered(text []string, set lines.Set) string {
	var out strings.Builder
	for i, span := range set {
		if i > 0 {
			out.WriteString("...\n")
		}
		for line := span.From; line <= span.To; line++ {
			fmt.Fprintf(&out, "%d\t%s\n", line, inert.Clip(text[line-1], matchWidth))
		}
	}
	return out.String()
}
