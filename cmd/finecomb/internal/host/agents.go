package host

import (
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/prompts"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

// This file has what every host's subagents and skill have in common.

// toolNames are one host's names for tools.
type toolNames struct {
	// prefix comes before the name of each of finecomb's.
	prefix string
	// running are the host's own that read files and run commands, and editing those that write files.
	running, editing []string
}

// of returns the host's names for some of finecomb's tools.
func (n toolNames) of(list []*tools.Tool) []string {
	names := make([]string, len(list))
	for i, t := range list {
		names[i] = n.prefix + t.Name
	}
	return names
}

// builtins returns the host's own tools that an agent is given. One that cannot
// run code gets none, as only what finecomb serves counts as read.
func (n toolNames) builtins(a op.Agent) []string {
	var names []string
	if a.Runs {
		names = append(names, n.running...)
	}
	if a.Edits {
		names = append(names, n.editing...)
	}
	return names
}

// list returns all of an agent's tools, with commas between them.
func (n toolNames) list(a op.Agent) string {
	return strings.Join(slices.Concat(n.of(tools.For(a.Role)), n.builtins(a)), ", ")
}

// subagents returns a file for each agent. Its path is pathFormat with the agent's
// name, and settings gives the lines that this host adds to its header.
func subagents(pathFormat string, settings func(op.Agent) string) []file {
	var files []file
	for _, a := range op.Agents() {
		header := fmt.Sprintf("name: %s\ndescription: A finecomb worker that %s. Use only with a dispatch that names it.\n", a.Name, a.Duty)
		files = append(files, own(fmt.Sprintf(pathFormat, a.Name), header+settings(a), subagentBody+prompts.Instructions(a.Role)+"\n"))
	}
	return files
}

const subagentBody = `You carry out one assignment of a code review. Your prompt gives its id; without one, say so and stop.
If you lack finecomb's tools, say so and stop.

`

const skillHeader = `name: finecomb
description: Runs a code review with finecomb. Use to audit a whole repository, to review a branch or a pull request, to review and fix until clean, or to get the reviews that a task needs before it is done.
argument-hint: "[audit | change [PR] | loop | task NAME]"
`

const skillBody = `Lead a code review with the tools of the finecomb server. Subagents read the code; you do not.

Start with the tool for what the user wants. To go on with work under way, or if unsure, start with ` + "`status`" + `.

%s
Read that workflow's guide, a resource of the server. Then follow the steps in each result's ` + "`next`" + ` until there are none:

- A lead's step is yours. Call its tool with its arguments, and supply those that it needs.
- A worker's step has a dispatch, which names a subagent. Start a new subagent of that type, with the dispatch as its whole prompt.
- A person's step waits for the user's answer. Never give it for them.

In an audit that has its blocks, call advance to begin and after each worker: it takes all the steps that need no judgement.

For a change, pass depth standard, unless the user wants another.

If you cannot start subagents, or one says that it lacks finecomb's tools, do the work yourself: open the review with solo, after abandoning any that is open, and follow each dispatch in turn. Tell the user that the review was not independent.

A refusal changes nothing, and names the step that mends it.
`

// skill returns the skill for a lead, in the folder that a host keeps its settings in.
func skill(folder string) file {
	var list strings.Builder
	for _, name := range op.WorkflowAudit.Values() {
		if t := opener(op.Workflow(name)); t != nil {
			fmt.Fprintf(&list, "- %s: `%s`. %s%s\n", name, t.Name, t.Description, guide(op.Workflow(name)))
		}
	}
	return own(folder+"/skills/finecomb/SKILL.md", skillHeader, fmt.Sprintf(skillBody, &list))
}

// opener returns the tool that starts a workflow: the first that is its alone.
func opener(w op.Workflow) *tools.Tool {
	if w == op.WorkflowAudit {
		return tools.Lookup(op.Status{}.Tool())
	}
	for _, t := range tools.For(op.RoleLead) {
		if slices.Equal(t.Workflows(), []op.Workflow{w}) {
			return t
		}
	}
	return nil
}

func guide(w op.Workflow) string {
	topic := string(w)
	if w == op.WorkflowAudit {
		topic = "lead"
	}
	if _, ok := prompts.Guide(topic); !ok {
		return ""
	}
	return " Guide: review://guide/" + topic
}
