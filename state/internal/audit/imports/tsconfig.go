package imports

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A tsconfig holds the path aliases of a tsconfig.json or jsconfig.json, with
// those that it inherits.
type tsconfig struct {
	dir      string // of the file that governs the importer
	baseURL  string // as written; "" if unset
	baseDir  string // of the file that set baseURL
	paths    map[string][]string
	pathsDir string // of the file that set paths
}

// targets returns where to look for specifier, in order, and whether an alias
// claims it for the repository.
func (c tsconfig) targets(specifier string) (targets []string, local bool) {
	base := c.pathsDir
	if c.baseURL != "" {
		base = c.locate(c.baseDir, c.baseURL)
	}
	pattern, star := c.match(specifier)
	for _, target := range c.paths[pattern] {
		targets = append(targets, c.locate(base, strings.Replace(target, "*", star, 1)))
		local = local || pattern != "*" && !strings.Contains(target, "node_modules")
	}
	if c.baseURL != "" {
		targets = append(targets, base+"/"+specifier)
	}
	return targets, local
}

// match returns the key of paths that fits specifier exactly, or else with the
// longest prefix, and what its asterisk stands for.
func (c tsconfig) match(specifier string) (pattern, star string) {
	if _, exact := c.paths[specifier]; exact {
		return specifier, ""
	}
	longest := -1
	for _, key := range slices.Sorted(maps.Keys(c.paths)) {
		prefix, suffix, wild := strings.Cut(key, "*")
		rest, starts := strings.CutPrefix(specifier, prefix)
		if middle, ends := strings.CutSuffix(rest, suffix); wild && starts && ends && len(prefix) > longest {
			pattern = key
			star = middle
			longest = len(prefix)
		}
	}
	return pattern, star
}

// locate interprets a path that a configuration file in dir gives.
func (c tsconfig) locate(dir, name string) string {
	if rest, ok := strings.CutPrefix(name, "${configDir}"); ok {
		return c.dir + "/" + rest
	}
	if path.IsAbs(name) {
		return name // which no tracked path equals
	}
	return dir + "/" + name
}

// override replaces each setting that other has.
func (c *tsconfig) override(other tsconfig) {
	if other.baseURL != "" {
		c.baseURL = other.baseURL
		c.baseDir = other.baseDir
	}
	if other.paths != nil {
		c.paths = other.paths
		c.pathsDir = other.pathsDir
	}
}

// tsconfigs loads each configuration file once.
type tsconfigs struct {
	*finder
	loaded map[string]tsconfig
}

// governing returns the configuration that is nearest to a source file.
func (cs tsconfigs) governing(source string) tsconfig {
	return cs.load(cs.nearest(path.Dir(source), "tsconfig.json", "jsconfig.json"))
}

func (cs tsconfigs) load(name string) tsconfig {
	if c, ok := cs.loaded[name]; ok || name == "" {
		return c
	}
	cs.loaded[name] = tsconfig{} // ends a cycle of extends
	doc := parseAll(cs.finder, []string{name}, parseLooseJSON)[name]
	dir := path.Dir(name)
	c := tsconfig{dir: dir}
	for _, parent := range doc.Get("extends").Array() {
		if isRelative(parent.Str) {
			c.override(cs.load(cs.firstTracked(dir+"/"+parent.Str, "", ".json")))
		}
	}
	own := tsconfig{baseDir: dir, pathsDir: dir}
	if baseURL := doc.Get("compilerOptions.baseUrl"); baseURL.Type == gjson.String {
		own.baseURL = cmp.Or(baseURL.Str, ".")
	}
	if paths := doc.Get("compilerOptions.paths"); paths.IsObject() {
		own.paths = make(map[string][]string)
		for pattern, targets := range paths.Map() {
			for _, target := range targets.Array() {
				own.paths[pattern] = append(own.paths[pattern], target.Str)
			}
		}
	}
	c.override(own)
	cs.loaded[name] = c
	return c
}

// parseLooseJSON reads JSON that may have comments and trailing commas, or be empty.
func parseLooseJSON(text string) (gjson.Result, bool) {
	ts, ok := lexScript(text)
	var strict []byte
	for i, t := range ts {
		if next := ts.at(i + 1); t != "," || next != "}" && next != "]" {
			strict = append(strict, t...)
		}
	}
	return gjson.ParseBytes(strict), ok && (len(strict) == 0 || json.Valid(strict))
}
