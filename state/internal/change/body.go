package change

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/state/inert"
	"github.com/finecomb/finecomb/state/internal/finding"
	"github.com/finecomb/finecomb/state/internal/run"
	"github.com/finecomb/finecomb/state/op"
)

const (
	// maxSummary is the longest summary of a review that has no Block to explain.
	maxSummary = 600
	// maxBody stays below the 65,536 characters that every forge takes.
	maxBody = 60000
	// maxInline bounds the inline comments, where no reviewer is limited. The lesser findings go into the body.
	maxInline = 25
	// maxLinks leaves most of a body to the findings.
	maxLinks = 100
)

// A payload is one review as it is sent, less its record and its threads' markers.
type payload struct {
	Event    op.Event     `json:"event"`
	Body     string       `json:"body"`
	Comments []op.Comment `json:"comments"`
	// Omitted holds the ids of the findings that the lead keeps out of it.
	Omitted []string `json:"omitted,omitempty"`
}

// compose lays out the review. Without inline, every finding goes into the body.
func (r *review) compose(event op.Event, omit []string, inline bool) *payload {
	s := r.sift()
	p := &payload{Event: event, Comments: []op.Comment{}}
	var loose []op.Finding
	omitted := 0
	for _, f := range s.shown() {
		switch comment, ok := r.inlineComment(f); {
		case s.toldIn[f.ID] != "":
		case slices.Contains(omit, f.ID):
			omitted++
			p.Omitted = append(p.Omitted, finding.IDs(r.groupOf(f.ID))...)
		case ok && inline && (len(p.Comments) < maxInline || depthOf(&r.Header) == op.DepthPanel):
			p.Comments = append(p.Comments, comment)
		default:
			loose = append(loose, f)
		}
	}
	opening := inert.Clip(cmp.Or(r.Summary, r.Title), 4*maxSummary)
	if key := r.Facts.TicketKey; key != "" && !strings.HasPrefix(opening, key) {
		opening = key + ": " + opening
	}
	head := safeBlocks(opening) + "\n\n" + r.countLines(s, omitted)
	tail := r.coverageLines() + "\n\n" + marker(r.ID)
	p.Body = head + looseLines(loose, maxBody-len(head)-len(tail)) + "\n\n" + tail
	return p
}

// label grades a finding, and says if a test has reproduced it.
func label(f op.Finding) string {
	if f.Reproduced {
		return gradeLabel(f) + ", reproduced by a test"
	}
	return gradeLabel(f)
}

// gradeLabel grades a finding. A borderline one is a note, with what is known of it.
func gradeLabel(f op.Finding) string {
	switch {
	case f.Severity == "" && f.Score != nil:
		return fmt.Sprintf("**%s** (score %d)", gradeNote, *f.Score)
	case f.Unverified && f.PriorStatus == "":
		return "**" + grade(f) + "** (not verified)"
	case f.Verdict != "" && f.Verdict != op.RulingConfirmed && f.PriorStatus == "":
		return "**Borderline** (" + grade(f) + " if true)"
	}
	return "**" + grade(f) + "**"
}

// looseLines lists the findings that are not inline, within room bytes: each
// is shortened before any is left out.
func looseLines(list []op.Finding, room int) string {
	if len(list) == 0 {
		return ""
	}
	lines := make([]string, len(list))
	for limit := maxBody; limit > 0; limit /= 2 {
		for i, f := range list {
			lines[i] = looseLine(f, limit)
		}
		if all := strings.Join(lines, ""); len(all) <= room {
			return "\n" + all
		}
	}
	shown := 0
	for ; len(lines[shown]) <= room; shown++ {
		room -= len(lines[shown])
	}
	return fmt.Sprintf("\n%s\n- %d more, for which a review has no room", strings.Join(lines[:shown], ""), len(list)-shown)
}

// looseLine gives a finding's place, its grade and at most limit characters of the problem.
func looseLine(f op.Finding, limit int) string {
	place := f.File
	if citedLine(f) > 0 {
		place += fmt.Sprint(":", citedLine(f))
	}
	place = inert.Code(place)
	if f.Side == op.SideBase {
		place += " (before the change)"
	}
	problem := safeText(inert.Clip(strings.Join(append([]string{f.Claim}, f.Also...), " Also: "), limit))
	if f.PriorStatus.IsNews() {
		problem = string(f.PriorStatus) + " " + f.PriorURL + " " + problem
	}
	return fmt.Sprintf("\n- %s %s: %s", place, label(f), problem)
}

// countLines is the body's second part: the counts, the ticket and the earlier feedback.
func (r *review) countLines(s sifted, omitted int) string {
	c := s.counts()
	line := fmt.Sprintf("%d %s, %d %s, %d %s", c.Block, gradeBlock, c.ShouldFix, gradeShouldFix, c.Note, gradeNote)
	if c.Borderline > 0 {
		line += fmt.Sprintf(", %d borderline", c.Borderline)
	}
	if omitted > 0 {
		line += fmt.Sprintf(" (%d not shown)", omitted)
	}
	lines := []string{line + "."}
	switch t := r.ticket(); t.Status {
	case ticketRead:
		lines = append(lines, fmt.Sprintf("Ticket: %d covered, %d partial, %d left.", len(t.Covered), len(t.Partial), len(t.Left)))
	case ticketUnread:
		lines = append(lines, fmt.Sprintf("%s could not be read: %s", cmp.Or(t.Key, "The ticket"), safeText(inert.Clip(t.Reason, 200))))
	}
	var links []string
	concerns := r.concerns()
	if prior := r.priorCounts(); len(concerns) > 0 || prior.Fixed > 0 {
		lines = append(lines, fmt.Sprintf("Earlier feedback: %d fixed, %d still open, %d reopened.", prior.Fixed,
			prior.StillOpen, prior.Reopened))
		for _, concern := range concerns {
			if concern.Status.Stands() {
				links = appendNew(links, concern.URL)
			}
		}
	}
	for _, f := range s.shown() {
		if url := s.toldIn[f.ID]; url != "" {
			links = appendNew(links, url)
		}
	}
	if len(links) > 0 {
		lines = append(lines, "Still standing: "+strings.Join(links[:min(len(links), maxLinks)], " "))
	}
	return strings.Join(lines, "\n")
}

// coverageLines is the body's third part: who reviewed, who did not, and what was not looked at.
func (r *review) coverageLines() string {
	lines := []string{"Reviewers: " + cmp.Or(lensList(r.reviewers()), "none") + "."}
	add := func(lead string, items []string) {
		if len(items) > 0 {
			lines = append(lines, lead+": "+safeText(inert.Clip(strings.Join(items, ", "), 1000))+".")
		}
	}
	var skipped []string
	for _, skip := range r.Skipped {
		skipped = append(skipped, fmt.Sprintf("%s (%s)", skip.Reviewer, skip.Reason))
	}
	add("Skipped", skipped)
	add("Incomplete", r.Gaps())
	add("Limits", limits(r.Run))
	add("Only these paths were reviewed", r.Paths)
	if r.Base != r.pull.Base {
		add("Compared with", []string{r.Base})
	}
	if r.Since != nil && r.Since.Only {
		lines = append(lines, "Only the lines that are new since the last review were read.")
	}
	add("Dismissals that this change adds, which count only once merged", r.AddedDismissals)
	add("Not served", run.DescribeUnserved(run.Unserved(r.Changes())))
	return strings.Join(lines, "\n")
}

func lensList(list []op.Lens) string {
	names := make([]string, len(list))
	for i, lens := range list {
		names[i] = string(lens)
	}
	return strings.Join(names, ", ")
}
