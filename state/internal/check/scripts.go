package check

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/state/internal/textfile"
)

// This file finds the project's scripts that a command runs, as opposed to the
// files that it examines. It reads command lines as words and is no shell: it
// misses a script that is named by a variable, or imported by a program.

var (
	shells       = []string{"sh", "bash", "dash", "zsh", "ksh", "source", "."}
	interpreters = []string{"python", "node", "deno", "tsx", "ruby", "perl", "php", "lua", "pwsh", "powershell", "cmd"}
	// inspecting are the flags with which an interpreter runs something else than the file that follows.
	inspecting      = []string{"-c", "-l", "-m", "-n", "--check", "--test"}
	packageManagers = []string{"npm", "pnpm", "yarn", "bun"}
	// lead are the words that may stand before a program.
	lead = []string{"if", "then", "elif", "else", "while", "until", "do", "!", "{", "exec", "env", "time", "uv", "poetry", "run"}
	// taskFiles are where a task runner finds its commands.
	taskFiles = map[string][]string{
		"make": {"GNUmakefile", "makefile", "Makefile"},
		"just": {"justfile", "Justfile", ".justfile"},
		"task": {"Taskfile.yml", "Taskfile.yaml"},
		"tox":  {"tox.ini"},
		"nox":  {"noxfile.py"},
		"rake": {"Rakefile"},
	}
)

const packageFile = "package.json"

// A scriptFinder follows commands into the scripts that they run.
type scriptFinder struct {
	read source
	// found holds, by file, the text that is run.
	found map[string]string
	// followed holds the package's scripts and make's targets that were looked at.
	followed map[string]bool
}

// command follows one program and its arguments.
func (f *scriptFinder) command(words []string) {
	for len(words) > 0 && (slices.Contains(lead, words[0]) || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	if len(words) == 0 {
		return
	}
	program := strings.ReplaceAll(words[0], `\`, "/")
	args := words[1:]
	if strings.Contains(program, "/") {
		f.script(program, false)
	}
	name := strings.TrimSuffix(path.Base(program), ".exe")
	switch {
	case slices.Contains(shells, name):
		f.shellArguments(args)
	case slices.Contains(interpreters, strings.TrimRight(name, "0123456789.")): // as python3.12
		f.interpreterArguments(args)
	case slices.Contains(packageManagers, name):
		for _, arg := range args {
			f.packageScript("pre" + arg)
			f.packageScript(arg)
			f.packageScript("post" + arg)
		}
	case taskFiles[name] != nil:
		f.taskRunner(name, args)
	}
}

// shellArguments follows "sh -c TEXT", also with flags as in -ec, and "sh FILE".
// Flags after the file are its own, and with -n the shell only parses it.
func (f *scriptFinder) shellArguments(args []string) {
	for i, arg := range args {
		if strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.HasSuffix(arg, "c") {
			f.shellText(strings.Join(args[i+1:], " "))
			return
		}
		if arg == "-n" || f.script(arg, true) {
			return
		}
	}
}

// interpreterArguments takes the first argument that is a file. Those after it are its input.
func (f *scriptFinder) interpreterArguments(args []string) {
	for _, arg := range args {
		if slices.Contains(inspecting, arg) || f.script(arg, false) {
			return
		}
	}
}

// shellText follows each command of a shell's text.
func (f *scriptFinder) shellText(text string) {
	unquoted := strings.NewReplacer(`"`, "", "'", "", "$(MAKE)", "make", "${MAKE}", "make").Replace(text)
	endsCommand := func(r rune) bool { return strings.ContainsRune("\n;&|()`", r) }
	for _, line := range strings.FieldsFunc(unquoted, endsCommand) {
		f.command(strings.Fields(line))
	}
}

// script records a file that is run, and reports whether the project has it. A
// shell script is followed further.
func (f *scriptFinder) script(name string, shell bool) bool {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if _, known := f.found[name]; known {
		return true
	}
	data := f.read(name)
	// A compiled program changes with each build, and a sourced .env holds secrets, not commands.
	if data == nil || bytes.IndexByte(data, 0) >= 0 || strings.HasPrefix(path.Base(name), ".env") {
		return false
	}
	text := strings.ReplaceAll(textfile.Lenient(data), "\r\n", "\n")
	f.found[name] = text
	first, _, _ := strings.Cut(text, "\n")
	if shell || path.Ext(name) == ".sh" || strings.HasPrefix(first, "#!") && strings.Contains(first, "sh") {
		f.shellText(text)
	}
	return true
}

// packageScript follows one script of package.json. The rest of that file may change freely.
func (f *scriptFinder) packageScript(name string) {
	if !f.firstVisit(packageFile, name) {
		return
	}
	if script, ok := gjson.GetBytes(f.read(packageFile), "scripts").Map()[name]; ok {
		f.found[packageFile] += name + ": " + script.Str + "\n"
		f.shellText(script.Str)
	}
}

// taskRunner records a runner's file whole, and follows the recipes that make is asked for.
func (f *scriptFinder) taskRunner(runner string, args []string) {
	files := taskFiles[runner]
	if i := slices.Index(args, "-f"); i >= 0 && i+1 < len(args) {
		files = []string{path.Clean(args[i+1])}
	}
	for _, file := range files {
		if f.script(file, false) && runner == "make" {
			for _, target := range args {
				f.makeTarget(file, target)
			}
		}
	}
}

// makeTarget follows a target's prerequisites and recipe.
func (f *scriptFinder) makeTarget(file, target string) {
	if !f.firstVisit(file, target) {
		return
	}
	inRule := false
	for line := range strings.Lines(f.found[file]) {
		if recipe, ok := strings.CutPrefix(line, "\t"); ok {
			if inRule {
				f.shellText(strings.TrimLeft(recipe, "@-+"))
			}
			continue
		}
		targets, prerequisites, isRule := strings.Cut(line, ":")
		if !isRule {
			continue
		}
		inRule = slices.Contains(strings.Fields(targets), target)
		if inRule {
			for prerequisite := range strings.FieldsSeq(prerequisites) {
				f.makeTarget(file, prerequisite)
			}
		}
	}
}

func (f *scriptFinder) firstVisit(file, name string) bool {
	key := file + ":" + name
	first := !f.followed[key]
	f.followed[key] = true
	return first
}
