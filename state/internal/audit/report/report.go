package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/assignment"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/op"
)

// Input is what one report file shows.
type Input struct {
	Lang string
	// Passes are the submitted assignments that share the file, oldest first.
	Passes []*assignment.Assignment
	// Hypotheses are those that the passes answered, each once.
	Hypotheses []op.Hypothesis
	// Findings holds every finding that a pass names, by id.
	Findings map[string]op.Finding
	// Unread counts the block's unread lines.
	Unread int
}

type writer struct {
	strings.Builder
	Input
	words
}

// Render returns the generated part of a report.
func Render(in Input) string {
	w := &writer{Input: in, words: wordsOf(in.Lang)}
	first := in.Passes[0]
	title := w.titles[first.Role]
	if first.Role == op.RoleFix || first.Role == op.RoleFixReview {
		title = fmt.Sprintf(title, max(first.Round, 1))
	}
	// The block's id stays out of the title, where it could pass for a keyword.
	fmt.Fprintf(w, "# %s\n", title)
	w.writeSummaries()
	w.writeHypotheses()
	switch first.Role {
	case op.RoleHunter:
		w.writeFiles()
	case op.RoleFix:
		w.writeOutcomes()
	default:
		w.writeVerdicts()
	}
	w.writeFindings()
	w.writeStatements(w.criterion, "", func(r assignment.Report) string { return r.Acceptance })
	w.writeStatements(w.limits, w.noLimits, func(r assignment.Report) string { return r.CoverageLimits })
	if first.Role == op.RoleVerify {
		w.heading(w.coverage)
		if in.Unread == 0 {
			w.line("%s", w.complete)
		} else {
			w.line(w.incomplete, in.Unread)
		}
	}
	return w.String() + "\n"
}

func (w *writer) heading(text string) { fmt.Fprintf(w, "\n## %s\n", text) }

// line writes a paragraph outside the quotations. Ids are text from the record
// like any other, so it is kept from naming a hypothesis.
func (w *writer) line(format string, args ...any) {
	fmt.Fprintf(w, "\n%s\n", mute(w.Passes[0].Block, fmt.Sprintf(format, args...)))
}

func (w *writer) quote(text string) {
	if strings.TrimSpace(text) != "" {
		fmt.Fprintf(w, "\n%s\n", inert.Quote(text))
	}
}

func (w *writer) writeSummaries() {
	w.heading(w.summary)
	for _, a := range w.Passes {
		label := w.pass
		if a.CatchUp {
			label = w.catchUp
		}
		w.line(label, a.ID, a.Ended.Format(time.RFC3339))
		w.quote(a.Report.Summary)
		if a.Diff.Tip != "" {
			w.line(w.diff, a.Diff)
		}
		for _, run := range a.Ran {
			w.line(w.ran, inert.Code(run.Name), run.Outcome)
			if run.Rewritten != "" {
				w.line("%s", w.rewritten)
				w.quote(run.Rewritten)
			}
		}
	}
}

func (w *writer) writeHypotheses() {
	if len(w.Hypotheses) == 0 {
		return
	}
	w.heading(w.hypotheses)
	for _, h := range w.Hypotheses {
		verdict := w.answers[h.Verdict]
		findings := strings.Join(h.Findings, ", ")
		if h.Verdict == op.AnswerConfirmed && findings != "" {
			verdict = verdict + ": " + mute(w.Passes[0].Block, findings)
			findings = ""
		}
		name := h.ID
		if !plain(name) {
			name = w.hypothesis + " " + name[strings.LastIndexByte(name, '.')+1:]
		}
		fmt.Fprintf(w, "\n- %s — %s\n", name, verdict)
		w.quote(h.Evidence + "\n\n" + findings)
	}
}

func (w *writer) writeFiles() {
	served := map[string]string{}
	// Shards of one file each have a part of its receipt.
	read := map[assignment.Version]lines.Set{}
	var unread []string
	for _, a := range w.Passes {
		for _, path := range a.Unserved {
			served[path] = w.noLines
		}
		for _, s := range a.Files {
			v := assignment.Version{Path: s.Path, Blob: s.Blob}
			read[v] = read[v].Union(s.Read)
			served[s.Path] = fmt.Sprintf("%s / %d", cmp.Or(read[v].String(), "0"), s.Lines)
		}
		for _, u := range a.Report.Unread {
			unread = append(unread, fmt.Sprintf("- %s: %s", inert.Code(u.Path), inert.Line(u.Reason)))
		}
	}
	if len(served) == 0 {
		return
	}
	var list []string
	for _, path := range slices.Sorted(maps.Keys(served)) {
		list = append(list, fmt.Sprintf("- %s: %s", inert.Code(path), served[path]))
	}
	w.heading(w.files)
	w.line("%s", w.served)
	w.quote(strings.Join(list, "\n"))
	if len(unread) > 0 {
		w.line("%s", w.declaredUnread)
		w.quote(strings.Join(unread, "\n"))
	}
}

func (w *writer) writeVerdicts() {
	w.heading(w.verdicts)
	count := 0
	for _, a := range w.Passes {
		for _, j := range a.Judgements {
			count++
			w.line("- %s — %s %s %s", j.ID, j.Verdict, j.DupOf, j.Severity)
			w.quote(j.Evidence)
			if test := w.Findings[j.ID].Reproduction; test != nil {
				w.quote(fmt.Sprintf(w.reproduced, inert.Code(test.Files[0].Path)))
			}
		}
	}
	if count == 0 {
		w.line("%s", w.noVerdicts)
	}
}

func (w *writer) writeOutcomes() {
	w.heading(w.outcomes)
	for _, a := range w.Passes {
		for _, item := range a.Batch {
			f := w.Findings[item.ID]
			if f.Status == op.Open && f.NeedsPerson {
				w.line("- %s — %s%s", item.ID, f.Status, w.forPerson)
				w.quote(f.Claim + "\n\n" + f.Reasoning)
				continue
			}
			w.line("- %s — %s %s%s", item.ID, f.Status, item.Commit, w.proofOf(f))
			w.quote(f.Claim + "\n\n" + map[op.FindingStatus]string{op.Rejected: f.RejectReason, op.Deferred: f.DeferReason}[f.Status])
		}
	}
}

// proofOf tells a proven fix from an asserted one.
func (w *writer) proofOf(f op.Finding) string {
	switch {
	case f.Proven:
		return fmt.Sprintf(w.proven, inert.Code(f.Proof.Check))
	case f.Status == op.Fixed:
		return w.asserted
	}
	return ""
}

func (w *writer) writeFindings() {
	w.heading(w.findings)
	count := 0
	for _, a := range w.Passes {
		for _, id := range a.Findings {
			f, ok := w.Findings[id]
			if !ok {
				continue
			}
			count++
			place := f.File
			if f.Line > 0 {
				place += fmt.Sprint(":", f.Line)
			}
			w.line("- %s · %s", id, f.Severity)
			w.quote(inert.Code(place) + " " + inert.Line(f.Claim) + "\n\n" + f.Scenario)
		}
	}
	if count == 0 {
		w.line("%s", w.none)
	}
}

// writeStatements writes a section of what each pass stated. With no
// statement it says otherwise, or is left out if that is empty.
func (w *writer) writeStatements(heading, otherwise string, of func(assignment.Report) string) {
	stating := slices.DeleteFunc(slices.Clone(w.Passes), func(a *assignment.Assignment) bool { return of(a.Report) == "" })
	if len(stating) == 0 && otherwise == "" {
		return
	}
	w.heading(heading)
	for _, a := range stating {
		w.line(w.stated, a.ID)
		w.quote(of(a.Report))
	}
	if len(stating) == 0 {
		w.line("%s", otherwise)
	}
}
