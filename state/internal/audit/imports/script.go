package imports

import (
	"cmp"
	"path"
	"strings"
)

func (f *finder) linkScripts() {
	configs := tsconfigs{finder: f, loaded: make(map[string]tsconfig)}
	sources := f.sources(".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
	parsed := parseAll(f, sources, parseScript)
	for _, from := range sources {
		config := configs.governing(from)
		for _, imp := range parsed[from] {
			if to, local := f.resolveScript(from, imp.specifier, config); to != "" {
				f.link(from, to, imp.names...)
			} else if local {
				f.unresolved++
			}
		}
	}
}

// resolveScript returns the file that specifier names, or else whether it was
// meant to name one of the repository's.
func (f *finder) resolveScript(from, specifier string, config tsconfig) (to string, local bool) {
	specifier, _, _ = strings.Cut(specifier, "?") // a bundler's options
	if specifier == "" {
		return "", true
	}
	var targets []string
	if isRelative(specifier) {
		targets = []string{path.Dir(from) + "/" + specifier}
		local = true
	} else {
		targets, local = config.targets(specifier)
	}
	typed := strings.Contains(path.Ext(from), "ts")
	for _, target := range targets {
		to = f.scriptAt(target, typed)
		if to != "" {
			break
		}
	}
	return to, local
}

func isRelative(specifier string) bool {
	first, _, _ := strings.Cut(specifier, "/")
	return first == "." || first == ".."
}

// scriptAt returns the file that an import of target loads, or "". TypeScript
// prefers a source to the file that is compiled from it.
func (f *finder) scriptAt(target string, typed bool) string {
	extensions := []string{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".json"}
	var file string
	if _, name := path.Split(target); name != "" && name != "." && name != ".." {
		ext := path.Ext(name)
		exact := f.firstTracked(target, "")
		twin := f.firstTracked(strings.TrimSuffix(target, ext), sourceExtensions(ext)...)
		// A declaration file describes the exact file and does not replace it.
		file = cmp.Or(exact, twin)
		if typed && twin != "" && !strings.Contains(path.Base(twin), ".d.") {
			file = twin
		}
		if file == "" {
			file = f.firstTracked(target, extensions...)
		}
	}
	if file == "" {
		file = f.firstTracked(target+"/index", extensions...)
	}
	return file
}

// sourceExtensions returns what TypeScript accepts for a file that it would emit.
func sourceExtensions(emitted string) []string {
	switch emitted {
	case ".js", ".jsx":
		return []string{".ts", ".tsx", ".d.ts"}
	case ".mjs":
		return []string{".mts", ".d.mts"}
	case ".cjs":
		return []string{".cts", ".d.cts"}
	}
	return nil
}
