package surround

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/outline"
	"github.com/finecomb/finecomb/state/op"
)

const (
	// maxNames is how many changed definitions are searched for.
	maxNames = 150
	// minNameLength leaves out names that say nothing.
	minNameLength = 3
	// maxHits is the number of lines from which a name is dropped unseen.
	maxHits = 1000
	// commonName and commonWord are the numbers of uses from which a list is
	// noise: for a name of several words, and for a single word such as "open".
	commonName = 60
	commonWord = 8
	// maxNamesakes is how many other definitions may share a name, as overrides do.
	maxNamesakes = 2
	// maxPlaces is how many uses are listed of a definition that is removed or has
	// a new signature, and maxBodyPlaces of one that is only changed inside.
	maxPlaces     = 10
	maxBodyPlaces = 5
	// placeWidth is the most characters of a line that a place quotes.
	placeWidth = 140
	// maxHitBytes is the length from which a line is taken for data.
	maxHitBytes = 1000
)

var (
	word = regexp.MustCompile(`\w+`)
	// compound matches a name of several words, which seldom occurs by chance.
	compound = regexp.MustCompile(`[a-z0-9][A-Z]|[A-Z][A-Z][a-z]|[^_]_[^_]`)
	// implicit matches the functions that a language calls without naming them.
	implicit = regexp.MustCompile(`^(main|init|constructor|__\w+__)$`)
	// importLine matches a line that only brings a name into a file.
	importLine = regexp.MustCompile(`^\s*(import|from \S+ import|use|using|export \{)\s`)
)

// A hit is a line at the tip that holds a changed definition's name.
type hit struct {
	path string
	line int
	text string
	// inCode says that git has function patterns for the file's language.
	inCode bool
	// defines says that the line begins a definition of that name.
	defines bool
}

// findUses returns the uses of the definitions that the diff changes, in at most budget bytes.
func findUses(ctx context.Context, repo *gitrepo.Repo, tip string, files []*file, budget int) ([]op.Uses, error) {
	changed := slices.DeleteFunc(changes(files), func(c change) bool {
		return len(c.name) < minNameLength || implicit.MatchString(c.name) || filekind.IsDocument(c.file.Path)
	})
	changed = changed[:min(len(changed), maxNames)]
	if len(changed) == 0 {
		return nil, nil
	}
	hits, err := search(ctx, repo, tip, changed)
	if err != nil {
		return nil, err
	}
	if err := dropUnreviewed(ctx, repo, tip, hits); err != nil {
		return nil, err
	}
	if err := markDefinitions(ctx, repo, tip, hits); err != nil {
		return nil, err
	}
	added := make(map[string]lines.Set)
	for _, f := range files {
		added[f.Path] = f.Base.Added
	}
	var all []op.Uses
	for _, c := range changed {
		places := slices.DeleteFunc(c.uses(hits[c.name]), func(h hit) bool { return added[h.path].Has(h.line) })
		uses := c.list(places)
		if size := usesBytes(uses); len(uses.Places) > 0 && size <= budget {
			all = append(all, uses)
			budget -= size
		}
	}
	return all, nil
}

// search returns the lines of code that hold each changed name.
func search(ctx context.Context, repo *gitrepo.Repo, tip string, changed []change) (map[string][]hit, error) {
	hits := make(map[string][]hit)
	for _, c := range changed {
		hits[c.name] = nil
	}
	err := repo.GrepWords(ctx, tip, slices.Sorted(maps.Keys(hits)), func(file string, line int, data []byte) {
		if len(data) > maxHitBytes || filekind.IsDocument(file) {
			return
		}
		text := lines.Split(data)[0]
		if outline.IsComment(text) {
			return
		}
		words := word.FindAllString(text, -1)
		slices.Sort(words)
		for _, name := range slices.Compact(words) {
			if found, wanted := hits[name]; wanted && len(found) < maxHits {
				hits[name] = append(found, hit{path: file, line: line, text: text})
			}
		}
	})
	maps.DeleteFunc(hits, func(_ string, found []hit) bool { return len(found) == maxHits })
	return hits, err
}

// pathsOf returns the files that have hits.
func pathsOf(hits map[string][]hit) map[string]bool {
	paths := make(map[string]bool)
	for _, found := range hits {
		for _, h := range found {
			paths[h.path] = true
		}
	}
	return paths
}

// dropUnreviewed removes the hits in vendored, generated and lock files.
func dropUnreviewed(ctx context.Context, repo *gitrepo.Repo, tip string, hits map[string][]hit) error {
	wanted := pathsOf(hits)
	var tree []string
	contents, err := repo.FilesAt(ctx, tip, func(file string) bool {
		tree = append(tree, file)
		return wanted[file]
	})
	if err != nil {
		return err
	}
	var files []filekind.File
	for file, data := range contents {
		files = append(files, filekind.Sample(file, data))
	}
	excluded := filekind.Exclusions(files, tree)
	for name, found := range hits {
		hits[name] = slices.DeleteFunc(found, func(h hit) bool { return excluded[h.path] != "" })
	}
	return nil
}

// markDefinitions sets inCode and defines on the hits.
func markDefinitions(ctx context.Context, repo *gitrepo.Repo, tip string, hits map[string][]hit) error {
	drivers, err := repo.DriversAt(ctx, tip, slices.Collect(maps.Keys(pathsOf(hits))))
	if err != nil {
		return err
	}
	var candidates []gitrepo.CodeLine
	for _, found := range hits {
		for _, h := range found {
			if drivers[h.path] != "" {
				candidates = append(candidates, gitrepo.CodeLine{Driver: drivers[h.path], Text: h.text})
			}
		}
	}
	begins, err := repo.FunctionLines(ctx, candidates)
	if err != nil {
		return err
	}
	for name, found := range hits {
		for i, h := range found {
			found[i].inCode = drivers[h.path] != ""
			found[i].defines = begins[gitrepo.CodeLine{Driver: drivers[h.path], Text: h.text}] && outline.Name(h.text) == name
		}
	}
	return nil
}

// uses returns the hits that probably mean this definition. A name that is
// common, or that much else has too, is trusted only in the definition's own
// directory, or else its own file.
func (c change) uses(hits []hit) []hit {
	hits = slices.DeleteFunc(slices.Clone(hits), func(h hit) bool { return !c.visibleIn(h.path) || c.isOwn(h) })
	for _, outside := range []func(hit) bool{
		func(hit) bool { return false },
		func(h hit) bool { return path.Dir(h.path) != path.Dir(c.file.Path) },
		func(h hit) bool { return h.path != c.file.Path },
	} {
		hits = slices.DeleteFunc(hits, outside)
		if !c.isNoise(hits) {
			return hits
		}
		if c.kind == newBody && !compound.MatchString(c.name) {
			break // even nearby, a common word mostly means something else
		}
	}
	return nil
}

// visibleIn reports whether a file could use the definition. It knows the kinds of
// privacy that a first line shows: Go's lower case, C's static and JavaScript's #.
func (c change) visibleIn(file string) bool {
	home := c.file.Path
	switch {
	case c.file.driver == "golang" && c.name[:1] == strings.ToLower(c.name[:1]):
		return path.Dir(file) == path.Dir(home)
	case path.Ext(home) == ".c" && strings.HasPrefix(c.definition.Header, "static "),
		strings.Contains(c.definition.Header, "#"+c.name):
		return file == home
	}
	// Code does not use what its tests define.
	return !filekind.IsTest(home) || filekind.IsTest(file)
}

// isOwn reports whether a hit lies in the definition itself.
func (c change) isOwn(h hit) bool {
	return c.kind != removed && h.path == c.file.Path && c.definition.From <= h.line && h.line <= c.definition.To
}

// isNoise reports whether a list of hits says too little about this definition.
func (c change) isNoise(hits []hit) bool {
	namesakes := 0
	for _, h := range hits {
		if h.defines && path.Ext(h.path) != ".h" { // a C header only declares
			namesakes++
		}
	}
	switch {
	case namesakes > maxNamesakes, namesakes > 0 && c.kind == removed:
		return true
	case !compound.MatchString(c.name):
		return len(hits) > commonWord
	}
	return c.kind == newBody && len(hits) > commonName
}

// list returns the first few uses: code before tests, and one from each file before a second from any.
func (c change) list(hits []hit) op.Uses {
	limit := maxPlaces
	if c.kind == newBody {
		limit = maxBodyPlaces
	}
	if c.kind != removed {
		// While a name stays, its imports cannot break. A new body matters only to callers.
		hits = slices.DeleteFunc(slices.Clone(hits), func(h hit) bool {
			return importLine.MatchString(h.text) || c.kind == newBody && (h.defines || !h.inCode)
		})
	}
	rank := make(map[hit]int)
	inFile := make(map[string]int)
	for _, h := range hits {
		rank[h] = inFile[h.path]
		inFile[h.path]++
		if filekind.IsTest(h.path) {
			rank[h] += maxHits
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(rank[a], rank[b]) })

	uses := op.Uses{Name: c.name, Path: c.file.Path, Removed: c.kind == removed, More: max(len(hits)-limit, 0)}
	for _, h := range hits[:min(len(hits), limit)] {
		text := inert.Clip(strings.TrimSpace(h.text), placeWidth)
		uses.Places = append(uses.Places, op.Match{File: h.path, Line: h.line, Text: text})
	}
	slices.SortFunc(uses.Places, func(a, b op.Match) int {
		return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return uses
}

// usesBytes returns about how much room a list takes in a brief.
func usesBytes(uses op.Uses) int {
	const markup = 12
	size := len(uses.Name) + len(uses.Path) + markup
	for _, place := range uses.Places {
		size += len(place.File) + len(place.Text) + markup
	}
	return size
}
