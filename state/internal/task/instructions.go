package task

import (
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/lens"
	"github.com/finecomb/finecomb/state/op"
)

const maxCriteria = 1500

// instructions say in words how to pass the gate, for a reader that may have
// no finecomb tools. changed lists what has changed since a review.
func (s *survey) instructions(changed func(*review) []op.ChangedFile) string {
	var b strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	if s.Title == "" {
		say("Task %s is not done.\n", s.ID)
	} else {
		say("Task %s, %s, is not done.\n", s.ID, inert.Code(inert.Clip(s.Title, op.MaxSummary)))
	}
	for _, m := range s.marks {
		for _, line := range s.complaints(m, changed) {
			say("%s", line)
		}
	}
	say("")
	if slices.ContainsFunc(s.marks, func(m mark) bool { return len(m.undisposed) > 0 && !m.stale }) {
		say("Check each finding in the source, and fix the real ones first. For any other, call set_finding with its id, a status and a reason: " +
			"rejected if it is no defect, deferred if it must stay, or open with needs_person. Difficulty, time and low priority are no reasons.\n")
	}
	if slices.ContainsFunc(s.marks, func(m mark) bool { return len(m.escalated) > 0 }) {
		say("Show the user each finding that waits for a person, and record their answer with decide.\n")
	}
	if slices.ContainsFunc(s.marks, func(m mark) bool { return m.unread }) {
		say("Ask the user to look at what could not be served, and whether to waive those reviews. " +
			"If so, call decide with the task, the action waive, the review types as ids, and their answer as text.\n")
	}
	if wanted := s.kinds(mark.wantsRound); len(wanted) > 0 {
		s.howToReview(wanted, say)
	}
	say(`Then check again with task_gate {"task":%q}. From a shell, each tool is: finecomb call TOOL 'JSON'`, s.ID)
	return b.String()
}

// complaints are the lines that say what is wrong with one type.
func (s *survey) complaints(m mark, changed func(*review) []op.ChangedFile) []string {
	var lines []string
	say := func(format string, args ...any) {
		lines = append(lines, "- "+inert.Name(string(m.kind))+" "+fmt.Sprintf(format, args...))
	}
	name := func(found []*finding.Finding) {
		for _, f := range found[:min(len(found), maxNamed)] {
			place := strings.TrimSuffix(fmt.Sprintf("%s:%d", f.File, f.Line), ":0")
			lines = append(lines, fmt.Sprintf("  - %s (%s) %s: %s", inert.Name(f.ID), f.Severity, inert.Code(place),
				inert.Code(inert.Clip(f.Claim, op.MaxClaim))))
		}
		if more := len(found) - maxNamed; more > 0 {
			lines = append(lines, fmt.Sprintf("  - and %d more, which list_findings shows", more))
		}
	}
	agent := inert.Name(lens.Find(m.kind).Agent())
	switch {
	case m.missing && m.claimed:
		say("is missing (agent %s): it has only a packet or a solo review, and this task is strict.", agent)
	case m.missing:
		say("is missing (agent %s).", agent)
	case m.stale && m.review.Terms != s.terms(m.kind):
		say("is stale (agent %s): the task's base or criteria have changed since round %d.", agent, m.review.Round)
	case m.stale:
		say("is stale (agent %s): the source has changed since round %d%s.", agent, m.review.Round, inFiles(changed(m.review)))
	case m.unfounded:
		say("blocks (agent %s): round %d is %s with no P0 or P1 to dispose of, so only a new round can pass. It said: %s",
			agent, m.review.Round, m.review.Severity, inert.Code(inert.Clip(m.review.Summary, op.MaxSummary)))
	}
	if m.unread {
		say("blocks: %s.", strings.Join(m.review.readingGaps(), "; "))
	}
	if len(m.undisposed) > 0 {
		say("blocks: round %d found", m.review.Round)
		name(m.undisposed)
	}
	if len(m.unruled) > 0 {
		say("blocks (agent %s): a round by assignment must take in what an unfinished or another review of this branch found", agent)
		name(m.unruled)
	}
	if len(m.escalated) > 0 {
		say("waits for a person to rule on")
		name(m.escalated)
	}
	return lines
}

func inFiles(files []op.ChangedFile) string {
	if len(files) == 0 {
		return ""
	}
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	return ", in " + inert.Some(paths)
}

func (s *survey) howToReview(wanted []op.Lens, say func(string, ...any)) {
	if !s.exists() {
		say(`First declare the task with require_reviews {"task":%q}, adding its title, criteria and types.`, s.ID)
	}
	say(`To have it reviewed, call prompt_for_role {"role":"reviewer","task":%q} and hand each dispatch, unchanged, to a fresh subagent. `+
		"Wait for their reports, and deal with every P0 and P1 (critical and high). Do not review your own work.\n", s.ID)
	if slices.ContainsFunc(wanted, checksCriteria) && len(s.Criteria) > 0 {
		say("The acceptance review checks these criteria:\n\n%s\n", inert.Quote(inert.Clip(s.criteriaText(), maxCriteria)))
	}
	if s.Strict {
		return
	}
	say(`With no subagents, add "solo":true to that call, and do the work yourself.` + "\n")
	say(`A reviewer that works without an assignment is given the brief that the same call returns with "lens":"TYPE" and "preview":true. `+
		"Pass its reply to store_review as text. The reply ends with:\n\n%s\n"+
		`{"task_id": %q, "review_type": "TYPE", "severity": "clean|minor|major|critical", "summary": "at most %d characters", `+
		`"findings": [{"file": "path", "line": 1, "priority": "P0|P1|P2|P3", "category": "kind", "description": "what is wrong"}]}`+"\n%[1]s\n",
		marker, s.ID, op.MaxSummary)
}
