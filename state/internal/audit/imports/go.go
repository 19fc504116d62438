package imports

import (
	"cmp"
	"go/ast"
	"maps"
	"path"
	"slices"
	"strings"
)

// isGoSource leaves out tests: they use more names than any other file, and
// would crowd out the links between the parts of the program.
func isGoSource(name string) bool {
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
}

// A goPackage says where the names of a package are declared.
type goPackage struct {
	files  map[goName][]string // several, if build constraints choose among them
	owners map[string]string   // the type that has each member; "" if several do
}

func (p *goPackage) add(file string, declares []goName) {
	for _, n := range declares {
		p.files[n] = append(p.files[n], file)
		if n.member == "" {
			continue
		}
		if owner, seen := p.owners[n.member]; seen && owner != n.name {
			n.name = ""
		}
		p.owners[n.member] = n.name
	}
}

// A goDir is a directory with files of the block.
type goDir struct {
	module   goModule
	packages map[string]*goPackage // by name; a generator may sit beside the library
}

// A goModule is a go.mod file. The zero value stands for none.
type goModule struct{ dir, path string }

// importPath returns the name by which a directory of the module is imported.
func (m goModule) importPath(dir string) string {
	if m.dir != "." {
		dir = strings.TrimPrefix(dir, m.dir)
	}
	if m.path == "std" { // the standard library's paths have no prefix
		return strings.TrimPrefix(dir, "/")
	}
	return path.Join(m.path, dir)
}

// A goLinker links the Go files of a block.
type goLinker struct {
	*finder
	dirs     map[string]goDir
	imported map[string][]goDir // by import path
}

func (f *finder) linkGo() {
	l := goLinker{finder: f, dirs: make(map[string]goDir), imported: make(map[string][]goDir)}
	sources := slices.DeleteFunc(slices.Clone(f.block), func(name string) bool { return !isGoSource(name) })
	// Whole packages are parsed, since a file outside the block can make a member ambiguous.
	files := parseAll(f, l.addDirs(sources), parseGo)
	for name, file := range files {
		packages := l.dirs[path.Dir(name)].packages
		if packages[file.pkg] == nil {
			packages[file.pkg] = &goPackage{files: make(map[goName][]string), owners: make(map[string]string)}
		}
		packages[file.pkg].add(name, file.declares)
	}
	for _, name := range sources {
		if file := files[name]; file != nil {
			l.linkFile(name, file)
		}
	}
}

// addDirs adds the directories of sources, and returns all the Go sources in them.
func (l goLinker) addDirs(sources []string) (all []string) {
	modFiles := make(map[string]string) // by directory
	for _, name := range sources {
		modFiles[path.Dir(name)] = l.nearest(path.Dir(name), "go.mod")
	}
	distinct := slices.Compact(slices.Sorted(maps.Values(modFiles)))
	modules := parseAll(l.finder, slices.DeleteFunc(distinct, func(name string) bool { return name == "" }), modulePath)
	for dir, modFile := range modFiles {
		d := goDir{packages: make(map[string]*goPackage)}
		if module := modules[modFile]; module != "" {
			d.module = goModule{dir: path.Dir(modFile), path: module}
			importPath := d.module.importPath(dir)
			l.imported[importPath] = append(l.imported[importPath], d)
		}
		l.dirs[dir] = d
		for _, name := range l.under(dir) {
			if isGoSource(name) && path.Dir(name) == dir {
				all = append(all, name)
			}
		}
	}
	return all
}

// modulePath reads the module directive of a go.mod file, on one line or in parentheses.
func modulePath(text string) (string, bool) {
	opened := false
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "//")
		words := strings.Fields(strings.ReplaceAll(line, "(", " "))
		if !opened && len(words) > 0 && words[0] == "module" {
			opened = true
			words = words[1:]
		}
		if opened && len(words) > 0 {
			return strings.Trim(words[0], "\"`"), true
		}
	}
	return "", false
}

func (l goLinker) linkFile(from string, file *goFile) {
	dir := l.dirs[path.Dir(from)]
	own := dir.packages[file.pkg]
	visible := map[string][]*goPackage{"": {own}} // by qualifier
	for _, imp := range file.imports {
		for name, p := range l.resolve(dir.module, imp.path) {
			if qualifier := strings.TrimSuffix(cmp.Or(imp.alias, name), "."); name != "main" {
				visible[qualifier] = append(visible[qualifier], p)
			}
		}
	}
	for use := range file.uses {
		n := goName{name: use.name, member: use.member}
		// Only this package can have an unexported member, so the one type that
		// declares it is the receiver, whatever the expression.
		if owner := own.owners[use.member]; owner != "" && !ast.IsExported(use.member) {
			n.name = owner
		}
		for _, p := range visible[use.qualifier] {
			if n.name == "" || slices.Contains(p.files[n], from) || p != own && !ast.IsExported(cmp.Or(n.member, n.name)) {
				continue
			}
			for _, to := range p.files[n] {
				l.link(from, to, n.String())
			}
		}
	}
}

// resolve returns the block's packages at an import path, as seen from a module.
func (l goLinker) resolve(from goModule, importPath string) map[string]*goPackage {
	dirs := l.imported[importPath]
	if i := slices.IndexFunc(dirs, func(d goDir) bool { return d.module == from }); i >= 0 {
		return dirs[i].packages
	}
	rest, inModule := strings.CutPrefix(importPath+"/", from.path+"/")
	switch {
	case len(dirs) == 1 && (!inModule || dirs[0].module.path != from.path):
		return dirs[0].packages
	case inModule && len(l.under(path.Join(from.dir, rest))) > 0: // outside the block
	case inModule, len(dirs) > 1:
		l.unresolved++
	}
	return nil
}
