package prompts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/template"
	"unicode/utf8"

	"github.com/finecomb/finecomb/internal/plural"
	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// A view is a brief, with what templates need worked out from it.
type view struct{ op.Brief }

// functions keep the repository's text from being read as the brief's own.
func functions() template.FuncMap {
	return template.FuncMap{
		// Any type, since a record edited by hand can hold anything as a status.
		"line": func(v any) string { return inert.Line(fmt.Sprint(v)) },
		// item is line at the start of a list item, where a # would open a heading.
		"item":  func(s string) string { return inert.Block(inert.Line(s)) },
		"code":  inert.Code,
		"name":  inert.Name,
		"fence": inert.Fence,
		"count": plural.Count,
		"clip":  func(n int, s string) string { return inert.Clip(inert.Line(s), n) },
		"join":  func(list []string) string { return inert.Line(strings.Join(list, ", ")) },
		"some":  someOf,
		"place": func(f op.Finding) string {
			if f.Line > 0 {
				return inert.Code(fmt.Sprintf("%s:%d", f.File, f.Line))
			}
			return inert.Code(f.File)
		},
		"first": func(n int, list []string) []string { return list[:min(n, len(list))] },
	}
}

// someOf joins as many whole names as fit in about n characters, and says how many more there are.
// The first is always shown, if need be in part.
func someOf(n int, names []string) string {
	var shown []string
	room := n
	for _, name := range names {
		name = inert.Clip(inert.Line(name), n)
		room -= utf8.RuneCountInString(name)
		if room < 0 {
			return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-len(shown))
		}
		shown = append(shown, name)
		room -= len(", ")
	}
	return strings.Join(shown, ", ")
}

// ID is the assignment, or what stands for it in a preview.
func (v view) ID() string { return cmp.Or(v.Assignment, "ASSIGNMENT") }

// Command is how a shell calls finecomb here. A cli that is left over from
// another tool would not know call.
func (v view) Command() string {
	if strings.Contains(v.CLI, "finecomb") {
		return inert.Line(v.CLI)
	}
	return "finecomb"
}

// OpenerArgument is the call that opens the assignment, as one word of a shell.
func (v view) OpenerArgument() (string, error) {
	data, err := op.Marshal(v.Opener)
	return "'" + strings.ReplaceAll(string(data), "'", `'\''`) + "'", err
}

// Kind is how the block is covered: read, measured or live.
func (v view) Kind() string {
	if len(v.Block.Paths) == 0 {
		return "live"
	}
	return string(v.Block.Proof)
}

func total(files []op.BriefFile) int {
	n := 0
	for _, f := range files {
		n += f.Lines
	}
	return n
}

// Lines is the size of the block, and ListedLines of the reading list.
func (v view) Lines() int       { return total(v.Files) }
func (v view) ListedLines() int { return total(v.Reading) }

// Tokens estimates the reading list at 40 characters a line and 4 a token.
func (v view) Tokens() int { return v.ListedLines() * 10 }

// ClaimMax and ScenarioMax are the limits on a finding's texts.
func (view) ClaimMax() int    { return op.MaxClaim }
func (view) ScenarioMax() int { return op.MaxScenario }

func only(list []op.Finding, keep func(op.Finding) bool) []op.Finding {
	return slices.DeleteFunc(slices.Clone(list), func(f op.Finding) bool { return !keep(f) })
}

// Known are the findings on these files that are not the worker's to handle.
func (v view) Known() []op.Finding {
	return only(slices.Concat(v.Findings, v.Earlier), func(f op.Finding) bool {
		return f.ID != "" && f.Status != op.Duplicate && !slices.ContainsFunc(v.Batch, func(b op.Finding) bool { return b.ID == f.ID })
	})
}

// Live are the block's open and deferred findings, by id.
func (v view) Live() []op.Finding {
	live := only(v.Findings, func(f op.Finding) bool { return f.Status.Live() && !f.Draft })
	slices.SortFunc(live, func(a, b op.Finding) int { return strings.Compare(a.ID, b.ID) })
	return live
}

// Open are the block's open findings, worst first.
func (v view) Open() []op.Finding {
	open := only(v.Live(), func(f op.Finding) bool { return f.Status == op.Open })
	slices.SortStableFunc(open, func(a, b op.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	return open
}

// Roots are the defect classes to reuse: the largest, as many as are worth listing.
func (v view) Roots() []op.DefectClass { return v.Classes[:min(len(v.Classes), 20)] }

// BatchClasses are the repeated classes that the batch belongs to.
func (v view) BatchClasses() []op.DefectClass {
	return slices.DeleteFunc(slices.Clone(v.Classes), func(c op.DefectClass) bool {
		return c.Count < 2 || !slices.ContainsFunc(v.Batch, func(f op.Finding) bool { return f.Root == c.Root })
	})
}

// TestChecks are the checks that can run a proof's test.
func (v view) TestChecks() []string {
	return slices.DeleteFunc(slices.Clone(v.Checks), func(name string) bool { return name == "build" })
}

// HasSaved reports whether any work was filed before this page was fetched.
func (v view) HasSaved() bool {
	return len(v.Saved.Findings)+len(v.Saved.Answers)+len(v.Saved.Judgements) > 0
}
