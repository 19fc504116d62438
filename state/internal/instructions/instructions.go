// Package instructions finds the rules that a project has written for coding
// agents, wherever hosts keep them. It reads one commit and nothing else, so a
// change cannot write the rules that it is judged by.
//
// [Read] works in four steps:
//   - hosts.go looks in each host's locations, in every directory above a changed file.
//   - scope.go narrows each file to the changed paths that its front matter selects.
//   - imports.go finds the @imports, which are read a level at a time.
//   - result.go lists each file once, general before specific.
//
// tree.go gives them the commit as a file system with symlinks, and content.go
// its files as text. docs/change.md describes the behaviour for users.
package instructions

import (
	"context"
	"fmt"
	"slices"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/gitrepo"
)

const (
	maxFiles      = 500     // that are read, whether or not they turn out to apply
	maxFileBytes  = 1 << 20 // a larger file is left out
	maxFileChars  = 40_000  // a longer text is cut
	maxTotalChars = 200_000 // of all texts together
	maxNotes      = 10
)

// A File is a file of rules, or one that such a file imports.
type File struct {
	// Path is where the text is in the commit, after following symlinks.
	Path string
	// Text keeps its front matter, comments and @imports, so that its lines have
	// the numbers that they have in the file.
	Text string
	// AppliesTo lists the changed paths that the file governs, sorted. It is nil
	// if the file governs all of them.
	AppliesTo []string
}

// Read returns the rules in commit that govern any of the changed paths, general
// before specific. The notes are sentences that tell the user what was cut or
// left out. If a partial clone lacks a file that is needed, the error wraps
// [gitrepo.ErrMissingContent].
func Read(ctx context.Context, repo *gitrepo.Repo, commit string, changed []string) ([]File, []string, error) {
	tree, err := listTree(ctx, repo, commit)
	if err != nil {
		return nil, nil, err
	}
	r := &reader{
		repo:     repo,
		tree:     tree,
		changed:  slices.Compact(slices.Sorted(slices.Values(changed))),
		contents: make(map[string]*content),
	}
	level, err := r.readRuleFiles(ctx)
	for err == nil && len(level) > 0 {
		level, err = r.readImports(ctx, level)
	}
	if err != nil {
		return nil, nil, err
	}
	return r.files(), r.allNotes(), nil
}

// A reader holds the state of one call of Read.
type reader struct {
	repo    *gitrepo.Repo
	tree    *tree
	changed []string // sorted

	contents   map[string]*content // by real path
	uses       []*use
	totalChars int

	notes      []string
	overLimit  []string // files left out because there are too many rules
	manualOnly []string // files that their host applies only on request
}

// A use is one way in which a file comes to apply: as a rule file, or through a
// chain of imports from one. A file may have several.
type use struct {
	path     string
	rule     *ruleFile // where the chain starts
	importer *use      // nil for the rule file itself
	// position has the rule file's rank, and then each import's place in its importer.
	position []int
}

// readRuleFiles reads the files that hosts look for, and returns those that apply.
func (r *reader) readRuleFiles(ctx context.Context) ([]*use, error) {
	rules, err := r.findRuleFiles()
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(rules))
	for i, rule := range rules {
		paths[i] = rule.path
	}
	if err := r.load(ctx, paths); err != nil {
		return nil, err
	}
	rules = r.withoutOverridden(rules)
	for _, rule := range rules {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		r.narrow(rule)
	}
	slices.SortStableFunc(rules, generalFirst)

	var uses []*use
	for rank, rule := range rules {
		if len(rule.governs) > 0 {
			rule.reached = map[string]bool{rule.path: true}
			uses = append(uses, &use{path: rule.path, rule: rule, position: []int{rank}})
		}
	}
	return r.admit(uses), nil
}

// readImports reads the files that one level of files imports, and returns them
// as the next level. Reading by levels takes one git process for each, and lets
// the nearest files come first when the limits are reached.
func (r *reader) readImports(ctx context.Context, level []*use) ([]*use, error) {
	var next []*use
	var paths []string
	for _, importer := range level {
		if importer.rule.location.importHops == 0 {
			continue
		}
		imports, err := r.importsOf(importer.path)
		if err != nil {
			return nil, err
		}
		for i, imported := range imports {
			if r.follows(importer, imported) {
				importer.rule.reached[imported] = true
				position := append(slices.Clone(importer.position), i)
				next = append(next, &use{path: imported, rule: importer.rule, importer: importer, position: position})
				paths = append(paths, imported)
			}
		}
	}
	if err := r.load(ctx, paths); err != nil {
		return nil, err
	}
	return r.admit(next), nil
}

// follows reports whether an import leads to a new file within the host's depth.
func (r *reader) follows(importer *use, imported string) bool {
	for earlier := importer; earlier != nil; earlier = earlier.importer {
		if earlier.path == imported {
			r.note("%s imports %s in a circle; each file is read once.", shown(importer.path), shown(imported))
			return false
		}
	}
	if importer.rule.reached[imported] {
		return false
	}
	limit := importer.rule.location.importHops
	if len(importer.position) > limit {
		r.note("The import of %s in %s is not followed: it is more than %d imports away from %s.",
			shown(imported), shown(importer.path), limit, shown(importer.rule.path))
		return false
	}
	return true
}

// note tells the user something, once.
func (r *reader) note(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	// One more than is shown tells allNotes that there were others.
	if len(r.notes) <= maxNotes && !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// shown makes a path or a pattern from the repository fit for a note.
func shown(name string) string {
	return inert.Clip(inert.Name(name), 200)
}
