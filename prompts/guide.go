package prompts

import (
	"io/fs"
	"path"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// Topics lists the guides.
func Topics() []string {
	// The pattern is well formed, and nothing else can fail.
	topics, _ := fs.Glob(files, "guide/*.md")
	for i, file := range topics {
		topics[i] = strings.TrimSuffix(path.Base(file), ".md")
	}
	return topics
}

// Guide returns a guide as Markdown, if there is one on the topic.
func Guide(topic string) (text string, ok bool) {
	data, err := files.ReadFile("guide/" + topic + ".md")
	return string(data), err == nil
}

// Instructions returns what a server tells its client at the handshake. Some
// hosts show only the first line, and others repeat all of it with every tool,
// so it is short.
func Instructions(role op.Role) string {
	switch {
	case op.Known(role):
		return "Code review tools for one worker: call briefing with your assignment id, and do what it says.\n" +
			"Only lines served by read_source count as read. End with submit_report."
	case role == op.RoleObserver:
		return "Read-only view of this repository's code review: call status for its progress, list_findings for its results."
	}
	return LeadInstructions(nil)
}

// openings say how each workflow starts, the commonest first.
var openings = []struct {
	workflow    op.Workflow
	text, guide string
}{
	{op.WorkflowChange, `To review a branch, uncommitted work or a pull request ("review PR 42"), call open_change with depth standard.`, "change"},
	{op.WorkflowAudit, "To audit a repository, call status.", "lead"},
	{op.WorkflowLoop, "To review and fix, call start_loop.", "loop"},
	{op.WorkflowTask, "To gate a task, call task_gate.", "task"},
}

// LeadInstructions returns the Instructions of a lead who has only some workflows.
func LeadInstructions(only op.Workflows) string {
	var starts, guides []string
	for _, o := range openings {
		if only.Has(o.workflow) {
			starts = append(starts, o.text)
			guides = append(guides, o.guide)
		}
	}
	return "Code review. " + strings.Join(starts, " ") + "\n" +
		"Then follow the next steps that every result gives. A step names its tool and arguments; supply those in needs. Ask the user before a step whose actor is person. " +
		"Hand each dispatch, unchanged, to a fresh subagent; if you have none, pass solo. A refusal changes nothing and names its fix. " +
		"Given an assignment id, call briefing instead. More: review://guide/" + strings.Join(guides, ", /") + "."
}

// StartAudit returns the message that starts an audit from a slash command.
func StartAudit(focus string) string {
	guide, _ := Guide("lead")
	text := "Lead an audit of this repository with the finecomb tools, or go on with the one that is under way. Begin with status.\n\n"
	focus = strings.TrimSpace(focus)
	if focus != "" {
		text += "The user's focus, which belongs in the invariants, or in the scope if it names a part of the code:\n\n" +
			inert.Fence(focus) + "\n\n"
	}
	return text + guide
}

// StartChange returns the message that starts a change review from a slash
// command. The target is a pull request, or empty for the working branch.
func StartChange(target string) string {
	if strings.TrimSpace(target) == "" {
		return opening("Lead a review of this branch with the finecomb tools. Begin with open_change, in mode self and at depth standard.", "", "change")
	}
	return opening("Lead a review of a pull request with the finecomb tools. Begin with open_change at depth standard, and pass its number or URL as pr.", target, "change")
}

// StartLoop returns the message that starts a fix loop from a slash command.
func StartLoop(name string) string {
	return opening("Lead a review-and-fix loop on this branch with the finecomb tools. Begin with start_loop.", name, "loop")
}

// StartTask returns the message that starts a task's reviews from a slash command.
func StartTask(task string) string {
	return opening("Get this task through its gate with the finecomb tools. Begin with task_gate.", task, "task")
}

func opening(text, named, topic string) string {
	guide, _ := Guide(topic)
	named = strings.TrimSpace(named)
	if named != "" {
		text += " The user named it so:\n\n" + inert.Fence(named)
	}
	return text + "\n\n" + guide
}
