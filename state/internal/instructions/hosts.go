package instructions

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// How many imports in a row each host follows.
const (
	claudeImportHops = 4
	geminiImportHops = 5
)

// A location is a place where a host looks for rules.
type location struct {
	// path is relative to the directory that the rules govern.
	path string
	// suffix, if set, makes path a directory: each file below it with this ending counts.
	suffix     string
	rootOnly   bool
	importHops int
	// overriddenBy is the path of a location that replaces this one, unless it is empty.
	overriddenBy string
	// scope reads the front matter. Without it, a file governs its whole directory.
	scope func(frontMatter) scope
}

// locations is in the order in which the files of one directory are listed.
var locations = []location{
	{path: "CLAUDE.md", importHops: claudeImportHops},
	{path: ".claude/CLAUDE.md", importHops: claudeImportHops},
	{path: "CLAUDE.local.md", importHops: claudeImportHops},
	{path: ".claude/rules", suffix: ".md", importHops: claudeImportHops, scope: claudeScope},
	// Codex knows no imports, but Claude Code follows them when it reads AGENTS.md.
	{path: "AGENTS.md", importHops: claudeImportHops, overriddenBy: "AGENTS.override.md"},
	{path: "AGENTS.override.md"},
	{path: "GEMINI.md", importHops: geminiImportHops},
	{path: ".cursorrules", rootOnly: true},
	{path: ".cursor/rules", suffix: ".mdc", scope: cursorScope},
	{path: ".github/copilot-instructions.md", rootOnly: true},
	{path: ".github/instructions", suffix: ".instructions.md", rootOnly: true, scope: copilotScope},
	{path: "REVIEW.md"},
}

func claudeScope(front frontMatter) scope {
	return scope{globs: front.list("paths")}
}

func cursorScope(front frontMatter) scope {
	if front.has("alwaysApply", "true") {
		return scope{}
	}
	globs := front.list("globs")
	for i, glob := range globs {
		// Cursor's users write *.ts to mean every TypeScript file.
		if !strings.Contains(glob, "/") {
			globs[i] = "**/" + glob
		}
	}
	return scope{globs: globs, manual: len(globs) == 0}
}

func copilotScope(front frontMatter) scope {
	if front.has("excludeAgent", "code-review") {
		return scope{notForReviews: true}
	}
	globs := front.list("applyTo")
	return scope{globs: globs, manual: len(globs) == 0}
}

// A ruleFile is a file at one of the locations.
type ruleFile struct {
	path     string // after following symlinks
	location *location
	dir      string          // that it governs: "" for the root, or else with a final slash
	governs  []string        // changed paths, sorted
	byGlob   bool            // its front matter selects paths
	reached  map[string]bool // itself, and the files that its imports have led to
}

// generalFirst orders rule files by the depth of their directories, and within
// a directory puts those for some files after those for all.
func generalFirst(a, b *ruleFile) int {
	if order := shallowFirst(a.dir, b.dir); order != 0 || a.byGlob == b.byGlob {
		return order
	}
	if a.byGlob {
		return 1
	}
	return -1
}

func shallowFirst(a, b string) int {
	return cmp.Or(cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")), cmp.Compare(a, b))
}

// findRuleFiles looks in every location of each directory above a changed file.
func (r *reader) findRuleFiles() ([]*ruleFile, error) {
	changedBelow := groupByAncestor(r.changed)
	var rules []*ruleFile
	for _, dir := range slices.SortedFunc(maps.Keys(changedBelow), shallowFirst) {
		for i := range locations {
			location := &locations[i]
			if location.rootOnly && dir != "" {
				continue
			}
			paths, err := r.filesAt(dir+location.path, location.suffix, make(map[string]bool))
			if err != nil {
				return nil, err
			}
			for _, file := range paths {
				if len(rules) == maxFiles {
					r.overLimit = append(r.overLimit, file)
					continue
				}
				rules = append(rules, &ruleFile{path: file, location: location, dir: dir, governs: changedBelow[dir]})
			}
		}
	}
	return rules, nil
}

// groupByAncestor lists the files below each directory, the root included.
func groupByAncestor(files []string) map[string][]string {
	below := make(map[string][]string)
	for _, file := range files {
		below[""] = append(below[""], file)
		for i := range len(file) {
			if file[i] == '/' {
				dir := file[:i+1]
				below[dir] = append(below[dir], file)
			}
		}
	}
	return below
}

// filesAt returns the real path of the file at name or, given a suffix, of each
// such file below name. walked holds the directories that it has been through,
// since symlinks may lead back to them.
func (r *reader) filesAt(name, suffix string, walked map[string]bool) ([]string, error) {
	target, kind, err := r.tree.resolve(name)
	switch {
	case err != nil:
		return nil, err
	case kind == regularFile && strings.HasSuffix(name, suffix):
		return []string{target}, nil
	case kind == directory && suffix != "" && !walked[target]:
		walked[target] = true
		return r.filesBelow(target, suffix, walked)
	case kind.problem() != "" && (kind != absent || r.tree.isSymlink(name)):
		r.note("%s is not read: it %s.", shown(name), kind.problem())
	}
	return nil, nil
}

func (r *reader) filesBelow(dir, suffix string, walked map[string]bool) ([]string, error) {
	var files []string
	for _, entry := range r.tree.below(dir) {
		found, err := r.filesAt(entry.Path, suffix, walked)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// withoutOverridden drops the files that another in their directory replaces.
func (r *reader) withoutOverridden(rules []*ruleFile) []*ruleFile {
	hasText := make(map[string]bool)
	for _, rule := range rules {
		hasText[path.Join(rule.dir, rule.location.path)] = r.contents[rule.path].text != ""
	}
	return slices.DeleteFunc(rules, func(rule *ruleFile) bool {
		override := rule.location.overriddenBy
		return override != "" && hasText[path.Join(rule.dir, override)]
	})
}
