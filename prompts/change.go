package prompts

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/op"
)

// What a brief shows of a list or a text that may be of any length.
const (
	maxListed = 200
	maxPosts  = 10
	maxPost   = 6000
	// maxAside is for a thread on a file that a verifier has no finding in.
	maxAside = 400
)

// A run's brief has two parts. Its frame says how to work and how to report, and
// depends on the workflow and the role. Its duties say what to look for, and are
// the template of its lens, lens/NAME.md, which is the same in every frame.

// sharedParts holds the definitions that frames and lenses may use, parsed on first use.
var sharedParts = sync.OnceValues(func() (*template.Template, error) {
	return template.New("run").
		Funcs(functions()).
		Funcs(template.FuncMap{"quote": quote, "cited": cited}).
		ParseFS(files, "change/shared.md", "change/short.md", "common/owned.md", "en/parts.md")
})

// changeBrief returns the brief of a run's worker.
func changeBrief(b op.Brief) (string, error) {
	v := changeView{view: view{b}, ChangeBrief: b.Change}
	if b.Role == op.RoleReviewer {
		duties, err := v.dutiesOf(b.Change.Lens)
		if err != nil {
			return "", err
		}
		// A project's own review type has no template: its configuration describes it.
		if duties == "" && b.Change.Owner.Task == "" {
			return "", fmt.Errorf("there is no brief for the lens %q", b.Change.Lens)
		}
		v.Duties = duties
		v.FocusDuties, err = v.dutiesOf(op.Lens(v.Focus))
		if err != nil {
			return "", err
		}
	}
	return v.fill(v.frame())
}

// frame returns the file of the brief's frame.
func (v changeView) frame() string {
	switch {
	case v.Role == op.RoleFix:
		return "loop/fixer.md"
	case v.Role == op.RoleVerify && v.isPanel():
		return "change/scorer.md"
	case v.Role == op.RoleVerify:
		return "change/verifier.md"
	case v.Owner.Loop != "":
		return "loop/reviewer.md"
	case v.Owner.Task != "":
		return "task/reviewer.md"
	case v.isPanel():
		return "change/panel.md"
	}
	return "change/reviewer.md"
}

func (v changeView) isPanel() bool { return v.Depth == "" || v.Depth == op.DepthPanel }

// dutiesOf fills in the template of a lens. It returns "" if there is none.
func (v changeView) dutiesOf(lens op.Lens) (string, error) {
	text, err := v.fill("lens/" + string(lens) + ".md")
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(text), err
}

// fill executes one file as a template.
func (v changeView) fill(file string) (string, error) {
	source, err := files.ReadFile(file)
	if err != nil {
		return "", err
	}
	shared, err := sharedParts()
	if err != nil {
		return "", err
	}
	set, err := shared.Clone()
	if err != nil {
		return "", err
	}
	page, err := set.New(file).Parse(string(source))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = page.Execute(&text, v)
	return text.String(), err
}

// quote fences at most n characters of untrusted text. Its lines are indented
// too, so that they stay quoted on a page that begins inside the fence.
func quote(n int, s string) string {
	lines := strings.Split(inert.Fence(inert.Clip(s, n)), "\n")
	for i := 1; i < len(lines)-1; i++ {
		if lines[i] != "" {
			lines[i] = "    " + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}

// cited returns where a finding's snippet is.
func cited(f op.Finding) string {
	switch {
	case f.BaseLine > 0:
		return inert.Code(fmt.Sprintf("%s:%d", f.File, f.BaseLine)) + " of the base"
	case f.Line > 0:
		return inert.Code(fmt.Sprintf("%s:%d", f.File, f.Line))
	}
	return inert.Code(f.File)
}

// A changeView is a run's brief, with what its templates need worked out.
type changeView struct {
	view
	*op.ChangeBrief
	// Duties is the filled template of a reviewer's lens.
	Duties string
	// FocusDuties is that of the run's focus, if the focus is a review type that has one.
	FocusDuties string
}

// Verified reports whether a verifier will check the findings.
func (v changeView) Verified() bool { return v.Depth != op.DepthQuick }

// Judging reports whether the worker's report must have that argument.
func (v changeView) Judging(argument string) bool { return slices.Contains(v.Owes, argument) }

// Verifier reports whether the worker judges findings, and has no lens.
func (v changeView) Verifier() bool { return v.Role == op.RoleVerify }

// Posted reports whether the findings go on a pull request.
func (v changeView) Posted() bool { return v.Mode == op.ModeReview }

// Listed are the changed files that the brief names, and Unlisted counts the rest.
func (v changeView) Listed() []op.ChangedFile { return v.Changes[:min(len(v.Changes), maxListed)] }
func (v changeView) Unlisted() int            { return len(v.Changes) - len(v.Listed()) }

// Blamed is as much of the blame as is worth listing.
func (v changeView) Blamed() []op.BlamedLine { return v.Blame[:min(len(v.Blame), maxListed)] }

// lapses reports whether a finding of an earlier run counts in this one only
// if it is filed again: it was not carried over, and has no thread to stand in.
func (v changeView) lapses(f op.Finding) bool {
	return !v.Posted() && f.Status == op.Open && f.Run != "" && f.Run != v.Run
}

// OnRecord are the earlier findings that need not be filed again.
func (v changeView) OnRecord() []op.Finding {
	list := only(v.Known(), func(f op.Finding) bool { return !v.lapses(f) })
	return list[:min(len(list), maxListed)]
}

// Lapsing are the findings that this reviewer must look at again. Only the lens
// that found one is shown it, or filing it twice would pass for agreement.
func (v changeView) Lapsing() []op.Finding {
	return only(v.Earlier, func(f op.Finding) bool {
		adopted := v.Lens == op.LensBugs && slices.Contains(f.Reviewers, op.Lens(op.RoleVerify))
		return v.lapses(f) && (adopted || slices.Contains(f.Reviewers, v.Lens))
	})
}

// Judges reports whether the verifier has a finding from the lens.
func (v changeView) Judges(lens op.Lens) bool {
	return slices.ContainsFunc(v.Batch, func(f op.Finding) bool { return slices.Contains(f.Reviewers, lens) })
}

// A thread is earlier feedback, cut to size.
type thread struct {
	op.Thread
	// Omitted counts the posts left out after the first, and Room bounds each.
	Omitted, Room int
}

// Threads returns the feedback. A long thread keeps its first post, which has
// the concern, and its last ones, which have the outcome.
func (v changeView) Threads() []thread {
	list := make([]thread, len(v.Feedback))
	for i, t := range v.Feedback {
		shown := thread{Thread: t, Omitted: max(len(t.Posts)-maxPosts, 0), Room: maxPost}
		if shown.Omitted > 0 {
			shown.Posts = slices.Concat(t.Posts[:1], t.Posts[1+shown.Omitted:])
		}
		bears := func(f op.Finding) bool { return f.File == t.Path || f.PriorURL == t.URL }
		if v.Verifier() && t.Path != "" && !slices.ContainsFunc(v.Batch, bears) {
			shown.Room = maxAside
		}
		list[i] = shown
	}
	return list
}

// Asked are the earlier findings on which this reviewer is asked for a verdict.
func (v changeView) Asked() []op.Finding {
	return only(v.Charge.History, func(f op.Finding) bool { return slices.Contains(v.Charge.Concerns, f.ID) })
}

// Settled are the other findings of earlier rounds. None is left out: a
// verdict that a reviewer does not see is argued again.
func (v changeView) Settled() []op.Finding {
	return only(v.Charge.History, func(f op.Finding) bool {
		handed := slices.ContainsFunc(v.Batch, func(b op.Finding) bool { return b.ID == f.ID })
		return f.Status != op.Duplicate && !handed && !slices.Contains(v.Charge.Concerns, f.ID)
	})
}
