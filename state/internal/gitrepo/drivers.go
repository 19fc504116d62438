package gitrepo

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A diff driver is git's name for the rules of one language, among them the
// pattern of a line that begins a function. git ships many drivers but applies
// none until an attribute names it, and few repositories do.

// driverExtensions gives the driver for files on which a repository's own
// attributes are silent. With "default", or a driver that this git lacks, any
// line that starts with a letter begins a function.
var driverExtensions = map[string]string{
	"ada":        "adb ads",
	"bash":       "sh bash zsh",
	"cpp":        "c h cc cpp cxx hh hpp hxx cu ino",
	"csharp":     "cs",
	"default":    "swift scala dart lua zig nim jl groovy",
	"elixir":     "ex exs",
	"fortran":    "f90 f95 f03 f08",
	"golang":     "go",
	"java":       "java",
	"javascript": "js jsx mjs cjs vue svelte",
	"kotlin":     "kt kts",
	"objc":       "m mm",
	"pascal":     "pas",
	"perl":       "pl pm",
	"php":        "php",
	"python":     "py pyi",
	"ruby":       "rb rake",
	"rust":       "rs",
	"scheme":     "scm rkt",
	"typescript": "ts tsx mts cts",
}

// scriptFunctions is the xfuncname for JavaScript and TypeScript, for which git
// has no driver. Each line is a POSIX extended expression. The first that
// matches decides, and one that starts with "!" says no.
var scriptFunctions = strings.NewReplacer(
	"NAME", `[#A-Za-z_$][A-Za-z0-9_$]*`,
	"MODIFIERS", `((export|default|declare|abstract|public|private|protected|static|readonly|override|async|get|set) +)*`,
	"INDENT", `^[[:blank:]]*`,
).Replace(strings.Join([]string{
	`!INDENT(if|else|for|while|do|switch|case|catch|return|throw|await|new|import|super)[ (]`,
	// function f(, class C, interface I, enum E, type T =
	`INDENTMODIFIERS(function[ *(]|(class|interface|(const )?enum|namespace) +NAME|type +NAME *[<=]).*`,
	// Any variable at the top level.
	`^(export +)?(const|let|var) +NAME.*`,
	// A function as the value of a variable, a field or a property.
	`INDENTMODIFIERS((const|let|var) +)?(NAME\.)*NAME *(:[^=]+=|[:=]) *(async +)?` +
		`(function[ *(].*|(NAME|(<.*>)?\(.*\)(:.*)?) *=> *[{(]?|(<.*>)?\()$`,
	// A method, with its parameters on this line.
	`INDENTMODIFIERS\*?NAME *(<.*>)?\([^'"()]*\)(:.*)? *\{$`,
	// A method with a modifier, whose parameters may go on over several lines.
	`INDENT((public|private|protected|static|override|async) +)+\*?NAME *(<.*>)?\(.*`,
	`INDENTconstructor *\(.*`,
	// A test, or a group of them.
	`INDENT(describe|it|test)(\.NAME)*\(.*\{$`,
}, "\n"))

// withDrivers returns c with our attributes and patterns switched on. It keeps
// the attributes in p's directory. A repository's own attributes outrank them.
func (p plainRepo) withDrivers(c command) (command, error) {
	var attributes strings.Builder
	for _, driver := range slices.Sorted(maps.Keys(driverExtensions)) {
		for extension := range strings.FieldsSeq(driverExtensions[driver]) {
			fmt.Fprintf(&attributes, "*.%s diff=%s\n", extension, driver)
		}
	}
	file := filepath.Join(p.dir, "drivers")
	c = c.with(
		"core.attributesFile="+file,
		"diff.javascript.xfuncname="+scriptFunctions,
		"diff.typescript.xfuncname="+scriptFunctions,
	)
	return c, os.WriteFile(file, []byte(attributes.String()), 0o600)
}

// DriversAt returns the diff driver of each path by the attributes in a commit,
// or else by its extension. A path with no driver is absent.
func (r *Repo) DriversAt(ctx context.Context, commit string, paths []string) (map[string]string, error) {
	files, err := r.attributeFiles(ctx, commit, paths)
	if err != nil {
		return nil, err
	}
	plain, err := r.plain()
	if err != nil {
		return nil, err
	}
	defer plain.remove()
	if err := plain.index(ctx, files); err != nil {
		return nil, err
	}
	return plain.drivers(ctx, plain.git("check-attr", "--cached", "-z", "--stdin", "diff"), paths)
}

// Drivers is [Repo.DriversAt] by the attributes of the working tree.
func (r *Repo) Drivers(ctx context.Context, paths []string) (map[string]string, error) {
	plain, err := r.plain()
	if err != nil {
		return nil, err
	}
	defer plain.remove()
	return plain.drivers(ctx, r.git("check-attr", "-z", "--stdin", "diff"), paths)
}

// drivers runs a check-attr command on paths.
func (p plainRepo) drivers(ctx context.Context, checkAttr command, paths []string) (map[string]string, error) {
	checkAttr, err := p.withDrivers(checkAttr)
	if err != nil {
		return nil, err
	}
	all, err := checkAttributes(ctx, checkAttr, paths)
	if err != nil {
		return nil, err
	}
	drivers := make(map[string]string)
	for path, attributes := range all {
		if driver := attributes.text("diff"); driver != "" {
			drivers[path] = driver
		}
	}
	return drivers, nil
}
