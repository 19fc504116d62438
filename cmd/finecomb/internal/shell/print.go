package shell

import (
	"fmt"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/hint"
	"github.com/finecomb/finecomb/cmd/finecomb/internal/term"
	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/state/op"
)

// hints returns how commands are called here.
func (s *session) hints() hint.Style {
	if s.style == nil {
		// A record that cannot be read has no cli, and is reported elsewhere.
		settings, _ := ask(s, (*state.Workspace).Settings)
		s.style = &hint.Style{CLI: settings.CLI, Repo: s.repo}
	}
	return *s.style
}

// step prints why to take a step, and then its command on a line of its own.
func (s *session) step(p *term.Page, step op.Step) {
	why := step.Why
	if step.Actor == op.Person {
		why = "For a person: " + why
	}
	if step.Dispatch != "" {
		p.Linef("  %s", why)
		p.Linef("  Dispatch: %s", step.Dispatch)
		return
	}
	line := s.hints().Line(step)
	if _, assigns := step.Call.(op.PromptForRole); assigns && !strings.Contains(line, " call ") {
		why = strings.Replace(why, "each dispatch", "the brief", 1) // which is what prompt prints
	}
	p.Linef("  %s", why)
	p.Linef("    %s", line)
}

// refusals prints each refusal, and a fix that several share after the last.
func (s *session) refusals(list []op.Refusal) {
	for i, r := range list {
		s.diagnostics.Linef("error: %s [%s]", r.Message, r.Code)
		shared := i+1 < len(list) && s.hints().Line(list[i+1].Fix) == s.hints().Line(r.Fix)
		// The fix of these two is status, which a shell's user would run in vain.
		if !shared && r.Code != op.CodeInternal && r.Code != op.CodeRepoNotFound {
			s.step(&s.diagnostics, r.Fix)
		}
	}
}

func (s *session) notes(notes []string) {
	for _, note := range notes {
		s.out.Linef("note: %s", strings.ReplaceAll(note, "\n", "; "))
	}
}

func (s *session) next(steps []op.Step) {
	if len(steps) == 0 {
		return
	}
	s.out.Gap()
	s.out.Linef("Next:")
	for _, step := range steps {
		s.step(&s.out, step)
	}
}

// progress ends the text of a write: its notes, and the first step after it.
func (s *session) progress(p op.Progress) {
	s.notes(p.Notes)
	s.next(p.Next[:min(len(p.Next), 1)])
}

func (s *session) wrote(paths ...string) {
	for _, path := range paths {
		s.out.Linef("Wrote %s", path)
	}
	if len(paths) == 0 {
		s.out.Linef("Nothing to write: the record is up to date.")
	}
}

func count(n int, noun string) string { return plural.Count(n, noun) }

// place returns "file:line", or the file if there is no line.
func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprint(file, ":", line)
}

// when returns text if the condition holds.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
