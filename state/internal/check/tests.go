package check

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/internal/config"
	"github.com/finecomb/finecomb/state/op"
)

// This file knows the tests of a proof by name. That lets a check run them
// alone, and tells their failure from any other.

// declarations holds, by extension, what declares a test. Its one group that matches is the name.
var declarations = sync.OnceValue(func() map[string]*regexp.Regexp {
	all := map[string]*regexp.Regexp{
		".go": regexp.MustCompile(`(?m)^func ((?:Test|Fuzz|Example)[\pL\pN_]*)\((?:\)|\s*\w* ?\*\w+\.[TF]\b)`),
		".py": regexp.MustCompile(`(?m)^\x{FEFF}?[ \t]*(?:async )?def (test[\pL\pN_]*)\(`),
		".rs": regexp.MustCompile(`#\[(?:\w+::)*(?:rs)?test\b[^\]]*\](?:\s*#\[[^\n]*\])*\s*(?:pub )?(?:async )?fn ([\pL\pN_]+)`),
	}
	// Of a name with an escape or a variable in it, only the start is known.
	script := regexp.MustCompile(`(?:^|[^.\w])(?:test|it)(?:\.\w+)?\(\s*(?:'([^'\\\n]+)|"([^"\\\n]+)|` + "`([^`\\\\$\\n]+))")
	for _, extension := range []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"} {
		all[extension] = script
	}
	return all
})

// A testSet is the tests in some files.
type testSet struct {
	// files are those that declare a test, or all if none is known to.
	files []string
	// names is empty for a language whose tests are not known by name.
	names []string
}

func testsIn(files []op.TestFile) testSet {
	var set testSet
	for _, file := range files {
		names := declaredIn(file)
		if len(names) > 0 {
			set.files = append(set.files, file.Path)
			set.names = append(set.names, names...)
		}
	}
	if len(set.files) == 0 {
		set.files = pathsOf(files)
	}
	return testSet{files: sortedSet(set.files), names: sortedSet(set.names)}
}

func declaredIn(file op.TestFile) []string {
	declaration := declarations()[path.Ext(file.Path)]
	if declaration == nil {
		return nil
	}
	var names []string
	for _, groups := range declaration.FindAllStringSubmatch(file.Text, -1) {
		if name := strings.TrimSpace(strings.Join(groups[1:], "")); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func pathsOf(files []op.TestFile) []string {
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// Only a plain path or name becomes an argument. No program takes one for a
// flag, a wildcard or a shell's syntax.
var (
	plainPath = sync.OnceValue(func() *regexp.Regexp {
		const part = `[\pL\pN_][\pL\pN_.+-]*`
		return regexp.MustCompile(`^` + part + `(/` + part + `)*$`)
	})
	plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_]+$`) })
)

func allMatch(list []string, pattern *regexp.Regexp) bool {
	return len(list) > 0 && !slices.ContainsFunc(list, func(item string) bool { return !pattern.MatchString(item) })
}

// An invocation is a check as a proof runs it.
type invocation struct {
	check string
	args  []string
	// focused says that args run some tests alone, and paths are those that they name.
	focused bool
	paths   []string
}

func (r *Runner) whole(check string) invocation {
	return invocation{check: check, args: r.conf.Checks[check]}
}

// focus returns the check's command for these tests alone. It is the whole
// check if there is no such command, or if the tests cannot be named in it.
func (r *Runner) focus(check string, tests testSet) invocation {
	template := r.conf.Focused[check]
	if len(template) == 0 {
		return r.whole(check)
	}
	call := invocation{check: check, focused: true}
	for _, arg := range template {
		switch arg {
		case config.Files, config.Dirs:
			if !allMatch(tests.files, plainPath()) {
				return r.whole(check)
			}
			for _, name := range tests.places(arg) {
				call.paths = append(call.paths, name)
				call.args = append(call.args, strings.TrimSuffix("./"+name, "/."))
			}
		case config.Names, config.Pattern:
			if !allMatch(tests.names, plainName()) {
				return r.whole(check)
			}
			if arg == config.Names {
				call.args = append(call.args, tests.names...)
			} else {
				call.args = append(call.args, "^("+strings.Join(tests.names, "|")+")$")
			}
		default:
			call.args = append(call.args, arg)
		}
	}
	return call
}

// places returns the paths that config.Files or config.Dirs stands for.
func (t testSet) places(placeholder string) []string {
	if placeholder == config.Files {
		return t.files
	}
	var dirs []string
	for _, file := range t.files {
		dirs = append(dirs, path.Dir(file))
	}
	return sortedSet(dirs)
}

// nameMark stands for a test's name in a line of output.
const nameMark = "\x00"

// failure matches a line in which a runner says that the marked test failed.
// The last two forms are a frame of Go's stack and of Python's, for a test that crashed.
var failure = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bfail(ed|ure)?\b.*\x00|\x00.*\bfail(ed)?\b|^\s*(not ok |[✖✕✗×●] |\d+\) ).*\x00` +
		`|^(created by )?\S+\.\x00|, in \x00`)
})

// excerpt matches a numbered line of source, which a runner shows around an error.
var excerpt = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\s>]*\d+ ?\|`) })

var colour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })

// failedIn reports whether a runner's output shows one of the tests failing.
func (t testSet) failedIn(log string) bool {
	// A committed test may be in a legacy encoding, and a pattern must be UTF-8.
	valid := func(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
	log = strings.ReplaceAll(colour().ReplaceAllString(valid(log), ""), nameMark, "")
	for _, file := range t.files {
		// A file that could not be loaded is reported by its path, in which a test's name may occur.
		log = regexp.MustCompile(`\S*`+regexp.QuoteMeta(valid(path.Base(file)))).ReplaceAllString(log, "")
	}
	for _, name := range t.names {
		whole := regexp.MustCompile(`(?m)(^|[^\pL\pN_])` + regexp.QuoteMeta(valid(name)) + `($|[^\pL\pN_])`)
		for line := range strings.Lines(whole.ReplaceAllString(log, "${1}"+nameMark+"${2}")) {
			if strings.Contains(line, nameMark) && failure().MatchString(line) && !excerpt().MatchString(line) {
				return true
			}
		}
	}
	return false
}
