package hint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/state/op"
)

// A form is a command that runs a tool. Its fields are lists of words.
type form struct {
	command string
	// operands name the arguments given by position; "?" ends an optional one.
	operands string
	// flags name the arguments given as flags; "=" adds a flag's other name.
	flags string
}

// formOf returns the command for a tool, and takes from args those that the
// choice of command stands for.
func formOf(tool string, args *arguments) (form, bool) {
	switch tool {
	case "status", "check", "setup":
		return form{command: tool}, true
	case "sync":
		return form{command: "init"}, true
	case "coverage":
		return form{command: "coverage --no-write"}, true
	case "inventory":
		return form{"inventory", "", "under depth unassigned"}, true
	case "set_status":
		return form{"set-status", "block status", "note reports=report"}, true
	case "set_finding":
		return form{"set-finding", "ids status", "commit reason dup_of rule clear_rule severity confidence fixed_in"}, true
	case "import_draft":
		modes := map[string]string{"": "import --append", "append": "import --append", "replace": "import", "force": "import --force"}
		command, ok := modes[args.take("mode").Str]
		return form{command, "block", "dry_run round diff"}, ok
	case "prompt_for_role":
		args.take("preview")
		return form{"prompt", "block?", "role round diff scope"}, true
	case "restamp":
		if args.take("backfill").Bool() {
			return form{command: "backfill"}, true
		}
		return form{"restamp", "target", "file line reason"}, true
	case "open_change":
		// The command posts nothing, and takes a pull request as it was pushed.
		f := form{"review", "head?", "staged base depth focus"}
		source := args.take("source").Str
		if source == string(op.SourcePRHead) {
			f.operands = "pr"
		}
		return f, args.take("mode").Str != string(op.ModeReview) && source != string(op.SourceWorkspace)
	case "list_findings":
		isOneWhole := args.take("full").Bool() && len(*args) == 1 && len((*args)[0].value.Array()) == 1
		return form{"show", "ids", ""}, isOneWhole
	case "hypotheses":
		return form{"hypotheses", "block", ""}, true
	case "defect_classes":
		return form{"roots", "block?", ""}, true
	case "write_journal":
		return form{"log", "block text", ""}, true
	case "decide":
		return form{"decide", "block text", "round"}, true
	case "coupling":
		return form{"coupling", "", "since min_together min_share write"}, true
	case "seams":
		return form{"seams", "block", "top since min_together min_share"}, true
	case "block_order":
		return form{"order", "", "since"}, true
	case "drift":
		return form{"summary", "", "file=aged"}, len(*args) > 0
	case "export":
		format := args.take("format").Str
		if command, ok := map[string]string{"summary": "summary", "html": "summary --html"}[format]; ok {
			return form{command, "", "out"}, true
		}
		// Without out the command would print what the tool saves.
		return form{"export " + format, "", "out"}, op.Known(op.Format(format)) && len(*args) > 0
	}
	return form{}, false
}

// native returns the tool's own command with its flags, and its operands.
func native(tool string, args arguments) (options, operands []string, ok bool) {
	f, ok := formOf(tool, &args)
	if !ok || slices.ContainsFunc(args, func(a argument) bool { return !typeable(a.value) }) {
		return nil, nil, false
	}
	for name := range strings.FieldsSeq(f.operands) {
		name, optional := strings.CutSuffix(name, "?")
		value := args.take(name)
		if !value.Exists() && !optional {
			return nil, nil, false
		}
		for _, item := range value.Array() {
			operands = append(operands, item.String())
		}
	}
	options = strings.Fields(f.command)
	for name := range strings.FieldsSeq(f.flags) {
		name, other, _ := strings.Cut(name, "=")
		flag := "--" + cmp.Or(other, strings.ReplaceAll(name, "_", "-"))
		for _, item := range args.take(name).Array() {
			options = append(options, flag)
			if item.Type != gjson.True {
				options = append(options, item.String())
			}
		}
	}
	return options, operands, len(args) == 0
}

// inFinetooth reports whether Finetooth takes a command line too.
func inFinetooth(options, operands []string) bool {
	has := func(word string) bool { return slices.Contains(options, word) }
	switch options[0] {
	case "call", "export", "review", "show":
		return false
	case "restamp":
		return !has("--reason")
	case "prompt":
		return len(operands) > 0 && !has("plan") && (!has("fixreview") || has("--diff"))
	}
	return true
}

// typeable reports whether words can stand for a value. They cannot for an
// empty list, nor for text that a terminal must not be shown.
func typeable(value gjson.Result) bool {
	items := value.Array()
	return len(items) > 0 && !slices.ContainsFunc(items, func(item gjson.Result) bool { return term.Line(item.Str) != item.Str })
}
