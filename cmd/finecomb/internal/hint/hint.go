// Package hint writes a step as a command line that can be pasted into a POSIX
// shell.
package hint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/state/op"
)

const program = "finecomb"

// A Style is how commands are called in one repository.
type Style struct {
	// CLI is the project's own way to call finecomb, if it has one.
	CLI string
	// Repo, if set, is passed as --repo.
	Repo string
}

// Line returns the command that takes a step: the tool's own if that can carry
// all the arguments, and else call. A needed argument reads '<name>'.
func (s Style) Line(step op.Step) string {
	tool := step.Call.Tool()
	args := argumentsOf(step)
	options, operands, ok := native(tool, args)
	if !ok {
		options = []string{"call"}
		operands = []string{tool}
		if len(args) > 0 {
			operands = append(operands, args.json())
		}
	}
	// A cli that does not name finecomb may still run Finetooth.
	if !strings.Contains(s.CLI, program) && !inFinetooth(options, operands) {
		s.CLI = ""
	}
	return s.line(options, operands)
}

// Command returns the command line with these words.
func (s Style) Command(words ...string) string { return s.line(words, nil) }

// line puts operands after the first word, or last if one looks like a flag.
func (s Style) line(words, operands []string) string {
	if s.Repo != "" {
		words = slices.Concat(words, []string{"--repo", s.Repo})
	}
	if slices.ContainsFunc(operands, func(w string) bool { return strings.HasPrefix(w, "-") }) {
		words = slices.Concat(words, []string{"--"}, operands)
	} else {
		words = slices.Concat(words[:1], operands, words[1:])
	}
	for i, w := range words {
		words[i] = Quote(w)
	}
	return cmp.Or(s.CLI, program) + " " + strings.Join(words, " ")
}

// Quote returns s as one word of a shell.
func Quote(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+./:,", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// An argument is one member of a request.
type argument struct {
	name  string
	value gjson.Result
}

type arguments []argument

// argumentsOf returns a step's arguments, with a placeholder for each need.
func argumentsOf(step op.Step) arguments {
	data, _ := op.Marshal(step.Call) // requests are plain data
	var args arguments
	for name, value := range gjson.ParseBytes(data).ForEach {
		if !slices.Contains(step.Needs, name.Str) {
			args = append(args, argument{name.Str, value})
		}
	}
	for _, name := range step.Needs {
		args = append(args, argument{name, gjson.Parse(fmt.Sprintf("%q", "<"+name+">"))})
	}
	return args
}

func (args arguments) json() string {
	members := make([]string, len(args))
	for i, a := range args {
		members[i] = fmt.Sprintf("%q:%s", a.name, term.Line(a.value.Raw))
	}
	return "{" + strings.Join(members, ",") + "}"
}

// take removes an argument and returns its value.
func (args *arguments) take(name string) gjson.Result {
	i := slices.IndexFunc(*args, func(a argument) bool { return a.name == name })
	if i < 0 {
		return gjson.Result{}
	}
	value := (*args)[i].value
	*args = slices.Concat((*args)[:i], (*args)[i+1:])
	return value
}
